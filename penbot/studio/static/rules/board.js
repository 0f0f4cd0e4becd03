// Draws the open form between its guide lines, with its control lines, stroke order and relations.
import { svg } from "../lib/dom.js";
import { at, boundsOf, pathOf, titleOf } from "./pictures.js";

const CELL = 6;
const GUIDES = [[2, "Capitals"], [1, "Small letters"], [0, "Baseline"], [-1, "Tails"]];
const ON_THE_SPOT = ["joined", "touching", "crossing", "apart"];
const GRIP_PX = matchMedia("(pointer: coarse)").matches ? 22 : 13;
const HELP = "Board. Arrow keys move the cursor or the selection. Space puts a point, and Enter ends the stroke.";

export class Board {
  cursor = null; // Where the keyboard would put a point.
  band = null; // The two ends of a line that is being drawn.
  lit = null; // The relation that is pointed at.
  #framed = {};

  constructor(work) {
    this.work = work;
    this.element = svg("svg", { class: "board", tabindex: 0, role: "application", "aria-label": HELP });
    new ResizeObserver(() => this.paint()).observe(this.element);
  }

  pointOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.element.getScreenCTM().inverse());
    return [x, -y];
  }

  paint() {
    const { view, drawing } = this.work;
    if (!view || !this.element.clientWidth) return;
    this.#frame(view);
    this.element.classList.toggle("drawing", drawing);
    const { children, relations } = view;
    this.element.replaceChildren(
      ...[
        this.#guides(view.square),
        (this.lit?.strokes ?? []).map((n) => svg("path", { class: "glow", d: pathOf(view.strokes[n - 1] ?? []) })),
        children.map((child, index) => this.#ink(child, index)),
        relations.filter((one) => ON_THE_SPOT.includes(one.kind)).map((one) => this.#relation(one, "")),
        children.flatMap((child) => child.starts).map((start) => this.#start(start)),
        children.map((child, index) => (child.part ? this.#box(child, index) : this.#points(child, index))),
        this.lit ? this.#relation(this.lit, "lit") : [],
        this.band ? svg("path", { class: "band", d: `M${this.band.map(at).join("L")}` }) : [],
        drawing && this.cursor ? this.#cross(this.cursor) : [],
      ].flat(Infinity),
    );
  }

  /** The frame holds still while one form is edited, unless ink has left it. */
  #frame(view) {
    const boxes = view.children.flatMap((child) => child.box);
    const [width, height] = [this.element.clientWidth, this.element.clientHeight];
    const key = [view.symbol, view.form, view.square, width, height].join();
    const inside = ([x, y]) => x > this.left && x < this.right && y > this.bottom && y < this.top;
    if (key === this.#framed.key && (this.work.dragging || boxes.every(inside))) return;
    const [inkLeft, , inkRight] = boundsOf(boxes.length ? boxes : [[0.5, 0]]);
    const middle = (inkLeft + inkRight) / 2;
    // The pack's parts lie about their own middle.
    const corner = [...view.symbol].length > 1 && inkLeft < -0.3 ? -CELL / 2 : 0;
    const cell = [[corner, corner], [corner + CELL, corner + CELL]];
    const room = view.square ? cell : [[middle - 1, -1], [middle + 1, 2.1]];
    const [left, bottom, right, top] = boundsOf([...room, ...boxes]);
    this.px = 1.16 * Math.max((right - left) / width, (top - bottom) / height);
    [this.left, this.right] = [-1, 1].map((side) => (left + right + side * width * this.px) / 2);
    [this.bottom, this.top] = [-1, 1].map((side) => (bottom + top + side * height * this.px) / 2);
    this.element.setAttribute("viewBox", [this.left, -this.top, width * this.px, height * this.px].join(" "));
    this.#framed = { key, corner };
  }

  #guides(square) {
    if (square) {
      const { corner } = this.#framed;
      const cell = { transform: `translate(${at([corner, corner + CELL])}) scale(${CELL})` };
      const cross = svg("path", { class: "guide", d: "M0 .5H1M.5 0V1M0 0 1 1M1 0 0 1" });
      return svg("g", cell, cross, svg("path", { class: "guide firm", d: "M0 0H1V1H0z" }));
    }
    return GUIDES.map(([y, name]) => [
      svg("path", { class: y ? "guide" : "guide firm", d: `M${at([this.left, y])}H${this.right}` }),
      this.#inPixels([this.left, y], {}, svg("text", { class: "guide-name", x: 12, y: -6 }, name)),
    ]);
  }

  #ink(child, index) {
    const look = `ink ${child.part ? "part" : ""} ${this.work.chosen.includes(index) ? "chosen" : ""}`;
    const d = pathOf(child.curves);
    return [svg("path", { class: look, d }), svg("path", { class: "grip line", d, "data-child": index })];
  }

  #points({ points }, index) {
    const chosen = this.work.chosen.includes(index);
    const lines = svg("path", { class: "control", d: `M${points.map(({ point }) => at(point)).join("L")}` });
    const handles = points.map(({ knot, point, corner }) => {
      const look = `knot ${chosen && knot === this.work.knot ? "chosen" : ""}`;
      const shape = corner ? svg("path", { class: look, d: "M-5-5H5V5H-5z" }) : svg("circle", { class: look, r: 5.5 });
      const grip = svg("circle", { class: "grip", r: GRIP_PX, "data-child": index, "data-knot": knot });
      return this.#inPixels(point, {}, shape, grip);
    });
    return [lines, handles];
  }

  #box({ box: [low, high], part }, index) {
    if (!this.work.chosen.includes(index)) return [];
    const pad = 14 * this.px;
    const [left, bottom, right, top] = [low[0] - pad, low[1] - pad, high[0] + pad, high[1] + pad];
    const grip = svg("circle", { class: "grip sizer", r: GRIP_PX, "data-child": index, "data-sizer": true });
    return [
      svg("path", { class: "box", d: `M${at([left, bottom])}H${right}V${-top}H${left}z` }),
      this.#inPixels([left, bottom], {}, svg("text", { class: "part-name", y: 16 }, titleOf(part))),
      this.#inPixels([right, top], {}, svg("path", { class: "knot chosen", d: "M-6-6H6V6H-6z" }), grip),
    ];
  }

  /** The stroke's number lies just behind its start, and points the way that the pen goes. */
  #start({ stroke, point, heading: [x, y] }) {
    const [backX, backY] = x || y ? [-24 * x, 24 * y] : [-24, 0];
    const arrow = svg("path", { d: "M7-6 15 0 7 6z", transform: `rotate(${(-Math.atan2(y, x) * 180) / Math.PI})` });
    const badge = [arrow, svg("circle", { r: 9 }), svg("text", { y: 4 }, stroke)];
    return this.#inPixels(point, { class: "start" }, svg("g", { transform: `translate(${backX} ${backY})` }, badge));
  }

  #relation({ kind, points }, look) {
    const link = svg("path", { class: `relation ${kind} ${look}`, d: `M${points.map(at).join("L")}` });
    const ring = (point) => this.#inPixels(point, {}, svg("circle", { class: `relation ${kind} ${look}`, r: 12 }));
    if (kind === "apart" && !look) return link;
    return [link, (["joined", "touching", "crossing"].includes(kind) ? [points[0]] : points).map(ring)];
  }

  #cross(point) {
    return this.#inPixels(point, {}, svg("path", { class: "cursor", d: "M-12 0H12M0-12V12" }));
  }

  #inPixels(point, attributes, ...children) {
    return svg("g", { transform: `translate(${at(point)}) scale(${this.px})`, ...attributes }, children);
  }
}
