// The panel's group for the sheet, and for the machine that times and files are made for.
import { button, field, group, h, select } from "../lib/dom.js";
import { numberField, put } from "./controls.js";

const SIDE_MM = { min: 10, max: 5000 };

function titled(name) {
  const words = name.replace("-", " ").replace(/\b([a-z]\d+|dl)\b/, (code) => code.toUpperCase());
  return words[0].toUpperCase() + words.slice(1) + (/^(c\d|dl|monarch)$/.test(name) ? " envelope" : "");
}

export function paperGroup(editor, { papers, plotters, arms }) {
  const names = Object.fromEntries(Object.keys(papers).map((name) => [name, titled(name)]));
  const paper = select(names, (name) => editor.setPaper(...papers[name]));
  paper.append(h("option", { value: "", disabled: true }, "Another size"));
  const width = numberField("Width, mm", SIDE_MM, (mm) => editor.setPaper(mm, editor.design.height_mm));
  const height = numberField("Height, mm", SIDE_MM, (mm) => editor.setPaper(editor.design.width_mm, mm));
  const swap = () => editor.setPaper(editor.design.height_mm, editor.design.width_mm);
  const turn = button("Turn", swap, { symbol: "again" });

  const machine = select({ "": "Not chosen yet" }, (name) => editor.set({ machine: name || null }));
  for (const [label, kind] of [["Plotters", plotters], ["Robot arms", arms]]) {
    machine.append(h("optgroup", { label }, kind.map((name) => h("option", {}, name))));
  }

  editor.watch(() => {
    const { width_mm: across, height_mm: down } = editor.design;
    const sized = (...sidesMm) => Object.keys(papers).find((name) => String(papers[name]) === String(sidesMm));
    put(paper, sized(across, down) ?? sized(down, across));
    width.set(across);
    height.set(down);
    put(machine, editor.design.machine);
  });
  return group(
    "Paper and machine",
    field("Paper", paper),
    h("div", { class: "columns sides" }, width, height, turn),
    field("Machine", machine, "The time and the files are for this one. Until you choose, it is grbl."),
  );
}
