// Small controls that several groups of the panel use.
import { button, field, h, put } from "../lib/dom.js";

/** The field has set(value). `onchange` gets only numbers within the limits. */
export function numberField(label, { min, max }, onchange) {
  const input = h("input", { type: "number", min, max, step: "any", inputmode: "decimal" });
  let last;
  input.addEventListener("change", () => {
    if (input.value === "") put(input, last);
    else onchange(Math.min(Math.max(input.valueAsNumber, min), max));
  });
  const set = (value) => put(input, (last = value));
  return Object.assign(field(label, input), { set });
}

/** The label has set(checked). */
export function checkbox(label, onchange) {
  const input = h("input", { type: "checkbox", onchange: () => onchange(input.checked) });
  const set = (checked) => (input.checked = Boolean(checked));
  return Object.assign(h("label", { class: "checkbox" }, input, label), { set });
}

/** Back, a number and forward, shown only when there are several. It has set(index, count). */
export function pager(noun, onturn) {
  let [index, count] = [0, 1];
  const name = noun.toLowerCase();
  const turn = (to) => (to >= 0 && to < count ? onturn(to) : put(number, index + 1));
  const onchange = () => turn(Math.round(number.valueAsNumber) - 1);
  const number = h("input", { type: "number", min: 1, "aria-label": `${noun} number`, onchange });
  const total = h("span");
  const arrow = (label, symbol, step) => button(label, () => turn(index + step), { kind: "quiet", symbol, bare: true });
  const [back, forward] = [arrow(`Previous ${name}`, "left", -1), arrow(`Next ${name}`, "right", 1)];
  const whole = h("span", { class: "pager", hidden: true }, back, noun, number, total, forward);
  whole.set = (...given) => {
    [index, count] = given;
    whole.hidden = count < 2;
    put(number, index + 1);
    total.textContent = `of ${count}`;
    // Not disabled, which would drop the focus at either end.
    back.ariaDisabled = index === 0;
    forward.ariaDisabled = index === count - 1;
  };
  return whole;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
