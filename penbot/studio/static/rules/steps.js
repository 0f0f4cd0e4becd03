// The form's strokes and parts in writing order, and the controls for whichever of them is selected.
import { call } from "../lib/api.js";
import { button, field, group, h, select } from "../lib/dom.js";
import { ask } from "../lib/dialogs.js";
import { openPart, removeSelection } from "./gestures.js";
import { picture, redraw, titleOf } from "./pictures.js";

const act = (label, onclick, options = {}) => button(label, onclick, { "data-key": label, ...options });
export const columns = (...children) => h("div", { class: "columns" }, children);
const nameOf = ({ part, strokes, continues }) =>
  part ? titleOf(part) : `Stroke ${strokes[0]}${continues ? ", continued" : ""}`;

function tick(label, checked, onchange) {
  const box = h("input", { type: "checkbox", checked, "data-key": label, onchange: () => onchange(box.checked) });
  return h("label", { class: "tick" }, box, label);
}

export function numberBox(label, value, onchange, { step = 0.05, ...more } = {}) {
  const box = h("input", { type: "number", step, value, "data-key": label, ...more });
  box.onchange = () => (box.value || more.placeholder) && onchange(box.value ? box.valueAsNumber : null);
  return field(label, box);
}

/** Runs an edit for a dialog, which shows the refusal itself. */
async function inDialog(work, edit) {
  if (await edit) return;
  const { problem } = work;
  Object.assign(work, { problem: "" }).select(work.chosen);
  throw new Error(problem);
}

function askName(work) {
  const name = h("input", { required: true, maxlength: 40, autocomplete: "off", placeholder: "bowl, stem, roof" });
  const children = work.chosen;
  const named = field("Name of the part", name, "Any character can then use it.");
  const make = () => work.rearrange("group", { children, name: name.value }, () => [Math.min(...children)]);
  ask("Group into a part", "Group", named, () => inDialog(work, make()));
}

async function askPart(work) {
  const name = h("input", { required: true, maxlength: 60, autocomplete: "off" });
  const tiles = (await call("rules/parts", work.opened)).map((part) => {
    const onclick = () => ((name.value = part.name), name.form.requestSubmit());
    const tile = { type: "button", class: "tile", title: part.name, onclick };
    return h("button", tile, picture(part.curves), h("span", {}, titleOf(part.name)));
  });
  const add = () => work.rearrange("add_part", { name: name.value }, (view) => [view.children.length - 1]);
  const fields = [
    field("Part or character", name, "Pick one below, or type any letter or Chinese character."),
    h("div", { class: "rules-parts" }, tiles),
  ];
  ask("Add a part", "Add", fields, () => ((work.drawing = false), inDialog(work, add())));
}

function row(work, child, index) {
  const chosen = work.chosen.includes(index);
  const count = child.points?.length;
  const [first, last] = [child.strokes[0], child.strokes.at(-1)];
  const about = child.part && (first === last ? `Part, stroke ${first}` : `Part, strokes ${first} to ${last}`);
  const label = nameOf(child);
  const onchange = () => ((work.drawing = false), work.toggle(index));
  const onclick = () => (Object.assign(work, { drawing: false, growing: null }), work.select([index]));
  const words = h("span", {}, label, h("small", {}, about || (count === 1 ? "1 point" : `${count} points`)));
  return h(
    "li",
    { class: chosen ? "chosen" : "" },
    h("input", { type: "checkbox", checked: chosen, "aria-label": `Select ${label}`, "data-key": index, onchange }),
    h("button", { type: "button", "data-key": `row${index}`, onclick }, picture(child.curves, { least: 0.8 }), words),
  );
}

function pointControls(work, child) {
  const { points } = work.child;
  const choices = Object.fromEntries(points.map((one, n) => [one.knot, `Point ${n + 1}`]));
  const which = select(choices, (knot) => work.select([child], knot ? Number(knot) : null));
  which.prepend(h("option", { value: "" }, "The whole stroke"));
  Object.assign(which, { value: work.point?.knot ?? "", ariaLabel: "Point" }).dataset.key = "point";
  if (!work.point) return which;
  const { knot, point, corner, heading_deg: heading } = work.point;
  const move = (axis) => (value) => work.edit("move_point", { child, knot, to: point.with(axis, value) });
  const shape = (corner, heading_deg = null) => work.edit("shape_point", { child, knot, corner, heading_deg });
  const next = points[points.indexOf(work.point) + 1]?.point ?? [point[0] + 0.6, point[1]];
  const between = point.map((value, axis) => (value + next[axis]) / 2);
  const insert = () => work.edit("add_point", { child, point: between, after: knot }, { after: () => work.knot++ });
  const turning = { step: 5, placeholder: "Auto", disabled: corner };
  const boxes = [
    numberBox("Across", point[0], move(0)),
    numberBox("Up", point[1], move(1)),
    numberBox("Heading °", corner ? null : heading, (value) => shape(false, value), turning),
  ];
  const adder = act("Add a point after", insert, { symbol: "plus", kind: "quiet" });
  const last = h("div", { class: "row" }, tick("Corner", corner, shape), h("span", { class: "spacer" }), adder);
  return [which, columns(boxes), last];
}

function partControls(work, child) {
  const { scale, turn_deg } = work.child;
  const place = (changed) => work.edit("place_part", { child, scale, turn_deg, ...changed });
  const resize = (axis) => (percent) => place({ scale: scale.with(axis, percent / 100) });
  const size = (label, axis) => numberBox(label, Math.round(100 * scale[axis]), resize(axis), { step: 5 });
  const turn = numberBox("Turn °", turn_deg, (value) => place({ turn_deg: value }), { step: 5 });
  const buttons = [
    act("Edit part", () => openPart(work, work.child), { symbol: "pen" }),
    act("Ungroup", () => work.rearrange("ungroup", { child })),
  ];
  return [columns(size("Width %", 0), size("Height %", 1), turn), columns(buttons)];
}

function controls(work) {
  const [child] = work.chosen;
  const bare = (symbol, more) => ({ symbol, bare: true, kind: "quiet", ...more });
  const reorder = (to) => () => work.rearrange("reorder", { child, to }, () => [to]);
  const reverse = () => work.rearrange("reverse", { child }, () => [child]);
  const last = work.view.children.length - 1;
  const tools = [
    work.child && act("Write earlier", reorder(child - 1), bare("up", { disabled: child === 0 })),
    work.child && act("Write later", reorder(child + 1), bare("down", { disabled: child === last })),
    work.child?.points && act("Reverse direction", reverse, bare("again")),
    act(work.point ? "Remove point" : "Remove", () => removeSelection(work), bare("trash")),
  ];
  const title = h("h2", { class: "spacer" }, work.child ? nameOf(work.child) : `${work.chosen.length} selected`);
  const head = h("div", { class: "row tight" }, title, tools);
  if (!work.child) return head;
  const pen = (label, flag) => tick(label, work.child[flag], (value) => work.edit("set_pen", { child, flag, value }));
  const joins = work.child.points && !work.view.square;
  const ticks = [
    child > 0 && pen("Keep the pen down from the one before", "continues"),
    child > 0 && !work.view.square && !work.child.continues && pen("Write after the word, like an i's dot", "late"),
    joins && child === 0 && pen("The letter before may join here", "enters"),
    joins && !work.child.late && pen("The next letter may join from here", "exits"),
  ];
  return [head, (work.child.part ? partControls : pointControls)(work, child), h("div", {}, ticks)];
}

export function steps(work) {
  const list = h("ol", { class: "steps" });
  const blank = h("p", { class: "hint" }, "Nothing yet. Draw a line on the board, or add a part.");
  const grouper = button("Group into a part", () => askName(work));
  const buttons = columns(button("Add a part", () => askPart(work), { symbol: "plus" }), grouper);
  const inspector = h("section", { class: "group", "aria-label": "What is selected" });
  work.addEventListener("shown", () => {
    if (!work.view) return;
    redraw(list, work.view.children.map((child, index) => row(work, child, index)));
    redraw(inspector, work.chosen.length ? controls(work) : []);
    [blank.hidden, list.hidden] = [work.view.children.length > 0, !work.view.children.length];
    grouper.disabled = inspector.hidden = !work.chosen.length;
  });
  return [group("Writing order", list, blank, buttons), inspector];
}
