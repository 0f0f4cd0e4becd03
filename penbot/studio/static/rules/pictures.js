// Curves as SVG, and redrawing that keeps the focus. Rules have y up, and SVG has it down.
import { svg } from "../lib/dom.js";

export const at = ([x, y]) => `${x} ${-y}`;

/** Without the digest that ends the name of a shipped Chinese part. */
export const titleOf = (symbol) => symbol.replace(/(?<=\P{ASCII})[.-][0-9a-f]{5}$/u, "");

export const pathOf = (curves) => curves.map(([start, ...rest]) => `M${at(start)}C${rest.map(at).join(" ")}`).join("");

/** [left, bottom, right, top] */
export function boundsOf(points) {
  const fold = (pick, axis) => points.reduce((best, point) => pick(best, point[axis]), points[0][axis]);
  return [fold(Math.min, 0), fold(Math.min, 1), fold(Math.max, 0), fold(Math.max, 1)];
}

/** A small picture that is centred on its ink and at least `least` across. `span` is [bottom, top], if it is fixed. */
export function picture(curves, { label, least = 1.6, span, baseline = false } = {}) {
  const [left, bottom, right, top] = boundsOf(curves.length ? curves.flat() : [[0, 0]]);
  const [low, high] = span ?? [bottom, top];
  const [width, height] = [right - left, high - low].map((size) => 1.25 * Math.max(size, least));
  const viewBox = [(left + right - width) / 2, -(low + high + height) / 2, width, height].join(" ");
  const naming = label ? { role: "img", "aria-label": label } : { "aria-hidden": "true" };
  const line = baseline && svg("path", { class: "baseline", d: "M-200 0H200" });
  return svg("svg", { class: "picture", viewBox, ...naming }, line, svg("path", { d: pathOf(curves) }));
}

// Pressing a button ends the typing in a box. If that edit replaced the button before its release, no click would come.
const waiting = new Map();
let pressed = null;
addEventListener("pointerdown", (event) => (pressed = event.target.closest("button, label")), true);
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(release), true);

function release() {
  pressed = null;
  for (const [container, children] of waiting) redraw(container, children);
}

/** Replaces what a container holds. The focus returns to the control with the same data-key, or stays nearby. */
export function redraw(container, ...children) {
  if (container.contains(pressed)) return waiting.set(container, children);
  waiting.delete(container);
  const held = container.contains(document.activeElement) && document.activeElement;
  if (held) held.onchange = null; // Removing a box that has been typed in would send its change again.
  container.replaceChildren(...children.flat(Infinity).filter(Boolean));
  if (!held) return;
  const controls = [...container.querySelectorAll("[data-key]:not(:disabled)")];
  const heir = controls.find((one) => one.dataset.key === held.dataset.key) ?? controls[0];
  (heir ?? document.querySelector(".rules .board")).focus({ preventScroll: true });
}
