// Which character is open, its forms, and what the hand already holds.
import { call } from "../lib/api.js";
import { button, field, group, h, select } from "../lib/dom.js";
import { ask } from "../lib/dialogs.js";
import { picture, redraw, titleOf } from "./pictures.js";
import { columns, numberBox } from "./steps.js";

const OPEN = "[aria-pressed=true]";
const PLACES = {
  alone: "On its own",
  start: "Starting a joined word",
  middle: "Joined on both sides",
  high: "Joined after o or v",
  end: "Ending a joined word",
};

async function askHand(work) {
  const hands = (await call("hands")).offered.filter(({ key }) => key !== "random" && key !== work.picker.key);
  const which = select(Object.fromEntries(hands.map(({ key, title }) => [key, title])), () => {});
  const fields = field("Hand", which, `Its forms of ${work.view.symbol} take the place of these.`);
  ask("Copy from a hand", "Copy", fields, () => work.startFrom(which.value));
}

function forms(work) {
  const { forms: all, form: shown } = work.view;
  const tiles = all.map(({ name, curves }, form) => {
    const label = `Form ${form + 1}${name ? `, ${name}` : ""}`;
    const attributes = { "aria-label": label, title: label, "aria-pressed": String(form === shown), "data-key": form };
    const onclick = () => work.open({ form });
    return h("button", { type: "button", class: "tile", onclick, ...attributes }, picture(curves));
  });
  const add = () => work.rearrange("add_form", {});
  return [tiles, button("Add another form", add, { symbol: "plus", bare: true, kind: "quiet", "data-key": "add" })];
}

export function characterGroup(work) {
  const box = h("input", { "aria-label": "Character", maxlength: 44, autocomplete: "off", autocapitalize: "off" });
  const onsubmit = (event) => (event.preventDefault(), work.open({ symbol: box.value, form: 0, trail: [] }));
  const opener = h("form", { class: "opener", onsubmit }, box, button("Open", null, { type: "submit" }));
  box.addEventListener("focus", () => box.select());
  const tiles = h("div", { class: "row forms", role: "group", "aria-label": "Forms" });
  const starts = [
    button("Start blank", () => work.rearrange("clear", {})),
    button("Copy from a hand", () => askHand(work)),
  ];
  let shown = null;
  work.addEventListener("shown", () => {
    if (!work.view) return;
    if (shown !== work.view.symbol) box.value = shown = work.view.symbol;
    redraw(tiles, forms(work));
  });
  return group("Character", opener, tiles, columns(starts));
}

export function formGroup(work) {
  const place = select(PLACES, (place) => work.open({ place }));
  const placing = field("Show it", place);
  const share = h("div", { class: "share" });
  const rule = h("pre", { tabindex: 0, role: "group", "aria-label": "The rule" });
  work.addEventListener("shown", () => {
    if (!work.view) return;
    const { forms: all, form, square } = work.view;
    const weigh = (weight) => work.edit("weigh", { weight });
    const weight = numberBox("How often, against the others", all[form].weight, weigh, { step: "any", min: 0.001 });
    const remove = button("Remove form", () => work.rearrange("remove_form", {}), { "data-key": "remove" });
    const copy = button("Duplicate form", () => work.rearrange("add_form", { copy: true }), { "data-key": "copy" });
    redraw(share, all.length > 1 && weight, columns(copy, all.length > 1 && remove));
    placing.hidden = square;
    place.value = work.draft.value.place;
    rule.textContent = work.view.rule;
  });
  return group("This form", share, placing, h("details", {}, h("summary", {}, "As a rule in the hand's file"), rule));
}

export function madeGroup(work) {
  const list = h("div", { class: "row" });
  const withdraw = button("", () => work.store("withdraw").then(() => list.querySelector(OPEN).focus()));
  const hint = h("p", { class: "hint" }, "What you save here is written in place of what you teach by hand.");
  const whole = group("Constructed in this hand", list, hint, withdraw);
  whole.hidden = true;
  work.addEventListener("shown", () => {
    if (!work.view) return;
    const { saved, changed, symbol: open } = work.view;
    const chips = [...new Set([...saved, ...changed])].map((symbol) => {
      const label = changed.includes(symbol) ? `${titleOf(symbol)} (not saved)` : titleOf(symbol);
      const attributes = { "aria-pressed": String(symbol === open), "data-key": symbol };
      return button(label, () => work.open({ symbol, form: 0, trail: [] }), attributes);
    });
    redraw(list, chips);
    withdraw.firstChild.textContent = `Take ${titleOf(open)} out of the hand`;
    [whole.hidden, withdraw.hidden] = [!chips.length, !saved.includes(open)];
  });
  return whole;
}
