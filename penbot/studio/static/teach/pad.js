// A box with guide lines to write in. Ink is strokes of [x, y], in x-heights with y down from the baseline.
import { h, svg } from "../lib/dom.js";

const TOP = -2.9;
const HEIGHT = 4.5;
const GUIDES = { tall: -1.9, short: -1, base: 0, deep: 0.9 };
const LEAST_STEP = 0.012;
const KEY_STEP = 0.1;
const PALM_PX = 80;
const PEN_NEAR_MS = 4000;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// There is one stroke at a time on the whole page, since a palm lands on one box while the pen is on the next.
let writing = null;
let penSeenMs = -Infinity;

for (const type of ["pointerdown", "pointermove"]) addEventListener(type, notePen, true);
// While the pen is down, the hand that holds it must not scroll the page or press a button.
addEventListener("touchstart", (event) => writing?.pointerType === "pen" && event.preventDefault(), { passive: false });

function notePen(event) {
  if (event.pointerType !== "pen") return;
  penSeenMs = event.timeStamp;
  if (writing?.pointerType === "touch") abandon();
}

function abandon() {
  writing.path.remove();
  writing = null;
}

const isPalm = (event) =>
  event.pointerType === "touch" &&
  (event.timeStamp - penSeenMs < PEN_NEAR_MS || Math.max(event.width, event.height) > PALM_PX);

const rounded = (value) => Math.round(value * 1000) / 1000;

export const pathOf = (ink) =>
  ink.map((stroke) => `M${stroke[0]}${stroke.map((point) => `L${point}`).join("")}`).join("");

export class Pad {
  #cursor = [0, -1];
  #frame;

  /** `onstroke(points)` is called as the pen lifts. A `square` box has a cross for a hanzi, in place of the lines. */
  constructor(label, { width, square = false }, onstroke) {
    this.#frame = { left: -width / 2, width };
    this.onstroke = onstroke;
    const across = (kind, y) => svg("path", { class: `guide ${kind}`, d: `M${-width / 2},${y}h${width}` });
    const cell = () => svg("path", { class: "guide", d: "M-1.5,-2.2h3v3h-3zM0,-2.2v3M-1.5,-.7h3" });
    const band = () => svg("rect", { class: "band", x: -width / 2, y: -1, width, height: 1 });
    this.ink = svg("path", { class: "ink" });
    this.dot = svg("circle", { class: "cursor", r: 0.08, cx: 0, cy: -1 });
    const guides = square ? cell() : [band(), Object.entries(GUIDES).map(([kind, y]) => across(kind, y))];
    this.surface = svg("svg", { viewBox: `${-width / 2} ${TOP} ${width} ${HEIGHT}` }, guides, this.ink, this.dot);
    this.element = h(
      "div",
      {
        class: "pad",
        tabindex: 0,
        role: "application",
        "aria-label": label,
        "aria-description": "Arrow keys move the pen. Space puts it down, and lifts it.",
        onpointerdown: (event) => this.#land(event),
        onpointermove: (event) => this.#move(event),
        onpointerup: (event) => writing?.pointerId === event.pointerId && this.#lift(),
        onpointercancel: (event) => writing?.pointerId === event.pointerId && abandon(),
        oncontextmenu: (event) => event.preventDefault(),
        onkeydown: (event) => this.#key(event),
        onblur: () => writing?.pad === this && !writing.pointerType && this.#lift(),
      },
      this.surface,
      h("small", { class: "keys", "aria-hidden": "true" }, "Arrows move · Space lowers and lifts"),
    );
  }

  show(ink) {
    this.ink.setAttribute("d", pathOf(ink));
  }

  #within([x, y]) {
    const { left, width } = this.#frame;
    return [Math.min(Math.max(x, left), left + width), Math.min(Math.max(y, TOP), TOP + HEIGHT)].map(rounded);
  }

  /** Ink may run over the box's edge, as it may on paper. */
  #pointOf(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.surface.getScreenCTM().inverse());
    return [rounded(x), rounded(y)];
  }

  #begin(point, { pointerId, pointerType } = {}) {
    writing = { pad: this, pointerId, pointerType, points: [point], path: svg("path", { class: "ink" }) };
    this.surface.append(writing.path);
    this.#extend([]);
  }

  #extend(points) {
    for (const point of points) {
      const [x, y] = writing.points.at(-1);
      if (Math.hypot(point[0] - x, point[1] - y) >= LEAST_STEP) writing.points.push(point);
    }
    writing.path.setAttribute("d", pathOf([writing.points]));
  }

  #lift() {
    const { points, pad } = writing;
    abandon();
    pad.onstroke(points);
  }

  #land(event) {
    if (writing && !(writing.path.isConnected && writing.pointerType)) this.#lift();
    if (writing || event.button !== 0 || isPalm(event)) return;
    this.element.setPointerCapture(event.pointerId);
    this.#begin(this.#pointOf(event), event);
  }

  #move(event) {
    if (writing?.pointerId !== event.pointerId) return;
    if (isPalm(event)) return abandon();
    // A stylus reports more often than the screen is drawn. Browsers give the rest only to a page that they trust.
    const between = event.getCoalescedEvents?.() ?? [];
    this.#extend((between.length ? between : [event]).map((one) => this.#pointOf(one)));
  }

  #key(event) {
    if (writing?.pointerType || !(event.key === " " || event.key in ARROWS)) return;
    event.preventDefault();
    if (event.key === " ") return writing ? this.#lift() : this.#begin(this.#cursor);
    this.#cursor = this.#within(this.#cursor.map((value, axis) => value + KEY_STEP * ARROWS[event.key][axis]));
    this.dot.setAttribute("cx", this.#cursor[0]);
    this.dot.setAttribute("cy", this.#cursor[1]);
    if (writing) this.#extend([this.#cursor]);
  }
}
