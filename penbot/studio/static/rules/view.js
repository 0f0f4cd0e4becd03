// Construct: teach a character by its control lines and parts.
import { button, h, notify, tabs } from "../lib/dom.js";
import { Draft } from "../lib/draft.js";
import { handPicker, writeWith } from "../lib/hand-picker.js";
import { Board } from "./board.js";
import { listen } from "./gestures.js";
import { redraw, titleOf } from "./pictures.js";
import { results } from "./results.js";
import { steps } from "./steps.js";
import { characterGroup, formGroup, madeGroup } from "./symbol.js";
import { FRESH, Work } from "./work.js";

function advice(work) {
  if (work.growing !== null) return "Tap the next point. To end the stroke, tap the last again or press Enter.";
  if (work.drawing) return "Drag to draw a straight line, or tap point by point for a curve. Go in writing order.";
  if (!work.child && work.view.children.every((child) => child.part)) return "Tap a part to move or edit it.";
  if (work.child?.part) return "Drag the part to move it, or its corner to resize it.";
  return "Drag a point or a line to move it. Double-tap a point to make it a corner.";
}

function topBar(work, root) {
  const tools = tabs("Tool", { move: "Move", draw: "Draw" }, (tool) => work.useTool(tool === "draw"));
  const save = async () => (await work.store("save")) && notify("Saved in your hand.");
  const saver = button("Save in hand", save, { kind: "primary", symbol: "check" });
  const discard = button("Discard changes", () => work.discard(), { kind: "quiet" });
  const write = button("Write with it", () => writeWith(work.picker.key), { symbol: "pen" });
  work.addEventListener("shown", () => {
    const [unsaved, held] = [Boolean(work.state.unsaved), document.activeElement];
    tools.select(work.drawing ? "draw" : "move");
    [saver.hidden, discard.hidden, write.hidden] = [!unsaved, !unsaved, unsaved || !work.picker.key];
    if (held.hidden) (write.hidden ? tools.querySelector("[aria-selected=true]") : write).focus();
  });
  saver.hidden = discard.hidden = write.hidden = true;
  const spacer = h("span", { class: "spacer" });
  return h("div", { class: "bar" }, tools, work.draft.controls(root), spacer, discard, saver, write);
}

/** Shown while a part is open: who shares it, and the way back. */
function partBar(work) {
  const bar = h("div", { class: "shared", hidden: true });
  work.addEventListener("shown", () => {
    if (!work.view) return;
    const [{ trail }, { symbol, users }] = [work.draft.value, work.view];
    const back = () => work.open({ symbol: trail.at(-1), form: 0, trail: trail.slice(0, -1) });
    const sharers = users.length ? `: ${users.slice(0, 16).join(" ")}${users.length > 16 ? " and more" : ""}` : ".";
    const name = h("b", {}, titleOf(symbol));
    const words = h("p", {}, "Editing ", name, ` changes every character that uses it${sharers}`);
    const look = { symbol: "left", "data-key": "back" };
    const way = trail.length && button(`Back to ${titleOf(trail.at(-1))}`, back, look);
    redraw(bar, way, words);
    bar.hidden = !trail.length && !(users.length && [...symbol].length > 1);
  });
  return bar;
}

export async function start(root) {
  const work = new Work(await Draft.open("rules", FRESH));
  work.picker = await handPicker((key) => work.adopt(key));
  const board = new Board(work);
  listen(board, work);

  const problem = h("p", { class: "problem", role: "alert" });
  const hint = h("p", { class: "hint spacer" });
  const ender = button("End stroke", () => (work.lift(), board.element.focus()), { hidden: true });
  const foot = h("div", { class: "advice" }, hint, ender);
  const table = h("div", { class: "table" }, partBar(work), board.element, problem, foot);
  const panel = [work.picker, characterGroup(work), steps(work), formGroup(work), madeGroup(work)];
  root.append(
    h("div", { class: "panel" }, panel),
    h("div", { class: "stage" }, topBar(work, root), h("div", { class: "bench" }, table, results(work, board))),
  );
  work.addEventListener("shown", () => {
    problem.textContent = work.problem;
    if (!work.view) return;
    [hint.textContent, ender.hidden] = [advice(work), work.growing === null];
    board.paint();
  });
  root.addEventListener("shown", () => work.adopt(work.picker.key)); // The hand may have been taught meanwhile.
}
