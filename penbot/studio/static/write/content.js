// The panel's group for the chosen box: its text or drawing, and how that is set.
import { button, field, group, h, put, select, slider } from "../lib/dom.js";
import { checkbox, numberField } from "./controls.js";
import { isLoneText, rulingOf, runsOn, titleOf } from "./editor.js";

const PENS = { "": "Usual", black: "Black", blue: "Blue", red: "Red", green: "Green", gold: "Gold" };
const PLACE = { x_mm: "Left", y_mm: "Top", width_mm: "Width", height_mm: "Height" };
const USUAL_HATCH_MM = 0.5;

/** The group has insert(text), which types at the caret. */
export function contentGroup(editor) {
  const setting = (key) => (value) => editor.setBox({ [key]: value === "" ? null : value }, key);
  const which = h("select", { "aria-label": "Box", onchange: () => editor.choose(which.selectedIndex) });
  const remove = button("Remove this box", () => (editor.remove(), text.focus()), { symbol: "trash", bare: true });
  const boxes = h("div", { class: "which" }, which, remove);

  const oninput = () => editor.setBox({ text: text.value.toWellFormed() }, "text");
  const text = h("textarea", { rows: 6, "aria-label": "Text", placeholder: "Type what the pen should write", oninput });
  const size = slider("Size", { min: 1, max: 12, step: 0.1, show: (mm) => `${mm.toFixed(1)} mm` }, setting("size_mm"));
  const showTimes = (times) => `${times.toFixed(2)} ×`;
  const spacing = slider("Spacing", { min: 0.7, max: 2.5, step: 0.05, show: showTimes }, setting("line_spacing"));
  const flows = checkbox("Go on to more sheets when it is full", (on) => editor.set({ flows: on }));
  const vertical = checkbox("Write in columns, from the right", setting("vertical"));

  const file = h("p", { class: "file" });
  const fill = (on) => editor.setBox({ hatch_mm: on ? USUAL_HATCH_MM : null });
  const filled = checkbox("Fill its shapes with lines", fill);
  const hatch = slider("Between lines", { min: 0.2, max: 3, step: 0.1, show: (mm) => `${mm} mm` }, setting("hatch_mm"));
  const ownPens = checkbox("A pen for each colour or layer", setting("own_pens"));

  const align = select({ left: "Left", center: "Centre", right: "Right" }, setting("align"));
  const valign = select({ top: "Top", middle: "Middle", bottom: "Bottom" }, setting("valign"));
  const pen = select(PENS, setting("pen"));
  const place = Object.entries(PLACE).map(([key, label]) => [
    key,
    numberField(label, { min: 0, max: 5000 }, (value) => editor.place({ [key]: value })),
  ]);
  const more = h(
    "div",
    { class: "stack" },
    h("div", { class: "columns" }, field("Across", align), field("Down", valign), field("Pen", pen)),
    h("div", { class: "columns", role: "group", "aria-label": "Place, in mm" }, place.map(([, one]) => one)),
    h("small", {}, "In millimetres, from the sheet's top left corner."),
    flows,
    vertical,
  );
  const sliders = h("div", { class: "columns" }, size, spacing);
  const details = h("details", {}, h("summary", {}, "Alignment, pen and place"), more);
  const whole = group("Text", boxes, text, sliders, file, filled, hatch, ownPens, details);

  editor.watch(() => {
    const { box, design } = editor;
    const titles = design.boxes.map(titleOf);
    if (String(titles) !== String([...which.options].map((option) => option.text))) {
      which.replaceChildren(...titles.map((title) => h("option", {}, title)));
    }
    which.selectedIndex = editor.chosen;
    boxes.hidden = titles.length < 2;
    whole.firstChild.textContent = box.svg ? "Drawing" : "Text";
    for (const part of [text, sliders, vertical]) part.hidden = Boolean(box.svg);
    for (const part of [file, filled, ownPens]) part.hidden = !box.svg;
    hatch.hidden = !box.hatch_mm;
    flows.hidden = !isLoneText(design) || rulingOf(design) !== "plain";
    pen.disabled = Boolean(box.own_pens) || runsOn(design);
    size.querySelector("input").disabled = rulingOf(design) === "squared";
    file.textContent = box.svg?.name ?? "";
    for (const [key, control] of Object.entries({ text, align, valign, pen })) put(control, box[key]);
    const settings = { size_mm: size, line_spacing: spacing, vertical, hatch_mm: hatch, own_pens: ownPens };
    for (const [key, control] of [...Object.entries(settings), ...place]) control.set(box[key] ?? 0);
    filled.set(box.hatch_mm);
    flows.set(design.flows);
  });

  whole.insert = (words) => {
    if (editor.box.svg) {
      const first = editor.design.boxes.findIndex((box) => !box.svg);
      if (first < 0) editor.addText();
      else editor.choose(first);
    }
    text.setRangeText(words, text.selectionStart, text.selectionEnd, "end");
    text.focus();
    oninput();
  };
  return whole;
}
