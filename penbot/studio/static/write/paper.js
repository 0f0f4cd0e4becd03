// The panel's group for the sheet, and for the machine that times and files are made for.
import { button, field, group, h, put, select } from "../lib/dom.js";
import { numberField } from "./controls.js";
import { isLoneText, rulingOf } from "./editor.js";

const SIDE_MM = { min: 10, max: 5000 };
const RULINGS = { plain: "Plain", ruled: "Ruled", squared: "Squared" };
const USUAL_STEP_MM = { plain: 8, ruled: 8, squared: 10 };

function adviceOn(design) {
  if (!isLoneText(design)) return "Ruled and squared paper need a sheet with one text and nothing else.";
  const [{ y_mm: topMm, vertical }] = design.boxes;
  const first = vertical ? "one step inside the box" : `${+(topMm + design.ruling_mm).toFixed(1)} mm from the top`;
  return {
    plain: "",
    ruled: `The first rule is ${first}. Move the box to match your paper.`,
    squared: "A Chinese character takes one square. Fit the box to the squares on your paper.",
  }[design.ruling];
}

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

  const ruling = select(RULINGS, (kind) => editor.set({ ruling: kind, ruling_mm: USUAL_STEP_MM[kind] }));
  const step = numberField("Apart, mm", { min: 3, max: 100 }, (mm) => editor.set({ ruling_mm: mm }));
  const advice = h("small");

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
    put(ruling, rulingOf(editor.design));
    ruling.disabled = !isLoneText(editor.design);
    step.hidden = ruling.value === "plain";
    step.set(editor.design.ruling_mm);
    advice.hidden = !(advice.textContent = adviceOn(editor.design));
    put(machine, editor.design.machine);
  });
  return group(
    "Paper and machine",
    field("Paper", paper),
    h("div", { class: "columns sides" }, width, height, turn),
    h("div", { class: "columns" }, field("Printed lines", ruling), step),
    advice,
    field("Machine", machine, "The time and the files are for this one. Until you choose, it is grbl."),
  );
}
