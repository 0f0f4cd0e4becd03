// What penbot makes of the form: fresh variations, and the relations that it perceives.
import { call, latest } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { boundsOf, picture, redraw } from "./pictures.js";

function variations(work) {
  const grid = h("div", { class: "variations" });
  const note = h("p", { class: "hint" });
  const word = h("input", { "aria-label": "Try it in a word", placeholder: "Try it in a word", maxlength: 40 });
  let seed = 0;
  let asked = "";
  let character = null;
  const fetchAll = latest(async (trial) => {
    note.textContent = "";
    const found = await call("rules/variations", trial).catch((error) => ((note.textContent = error.message), []));
    note.textContent ||= found.length ? "" : "Draw a line to see how it will be written.";
    const [, bottom, , top] = boundsOf([[0, 0], ...found.flatMap((one) => one.curves.flat())]);
    const look = { span: [bottom, top], least: 1.9, baseline: !work.view.square };
    grid.classList.toggle("words", found.some((one) => one.word.length > 2 && !one.word.startsWith(":")));
    grid.replaceChildren(...found.map((one, n) => picture(one.curves, { ...look, label: `Variation ${n + 1}` })));
  });
  function refresh() {
    if (!work.view) return;
    const { unsaved, users } = work.view;
    const current = work.draft.value.trail[0] ?? work.view.symbol;
    if (current !== character) [character, word.value] = [current, ""];
    const text = word.value || (users.length ? "" : (work.draft.value.trail[0] ?? ""));
    const trial = { ...work.opened, unsaved, text, seed };
    if (asked === JSON.stringify(trial)) return;
    asked = JSON.stringify(trial);
    fetchAll(trial);
  }
  const afresh = () => (seed++, refresh());
  word.addEventListener("input", refresh);
  work.addEventListener("shown", refresh);
  addEventListener("hands-changed", () => (asked = ""));
  const again = button("Write them again", afresh, { symbol: "again", bare: true, kind: "quiet" });
  const head = h("div", { class: "row" }, h("h2", { class: "spacer" }, "Variations"), again);
  return h("section", { class: "group" }, head, grid, note, word);
}

function relations(work, board) {
  const list = h("ul", { class: "relations" });
  const note = h("p", { class: "hint" });
  const light = (relation) => () => {
    board.lit = relation;
    board.paint();
  };
  function row(relation, index) {
    const [on, off] = [light(relation), light(null)];
    const pointing = { onpointerenter: on, onpointerleave: off, onfocus: on, onclick: on, onblur: off };
    const attributes = { type: "button", class: relation.kind, "data-key": index, ...pointing };
    return h("li", {}, h("button", attributes, relation.sentence));
  }
  work.addEventListener("shown", () => {
    const found = work.view?.relations ?? [];
    board.lit = null;
    redraw(list, found.map(row));
    note.textContent = found.length
      ? "Variations keep these. Point to see one."
      : "Lines that meet, cross or lie side by side will be listed here.";
  });
  return h("section", { class: "group" }, h("h2", {}, "What penbot sees"), note, list);
}

export const results = (work, board) => h("aside", { class: "results" }, variations(work), relations(work, board));
