// Plays the pen's motion over the sheet.
import { unpack } from "../lib/api.js";
import { button, clockTime, h, select } from "../lib/dom.js";
import { colourOf } from "../lib/ink.js";

const SPEEDS = { 1: "1 ×", 3: "3 ×", 10: "10 ×", 30: "30 ×" };
const STEPS = 1000;
const TIP_PX = 6;
const TIP = "#e8612c";

export class Player {
  #way = null;
  #timeS = 0;
  #frame = null;
  #turn = 0; // So that a motion which arrives after an edit is dropped.

  /** `await fetchMotion()` gives the shown page's motion. */
  constructor(view, fetchMotion) {
    Object.assign(this, { view, fetchMotion });
    this.button = button("Play", () => (this.#frame ? this.#pause() : this.#play()), { symbol: "play" });
    this.speed = Object.assign(select(SPEEDS, () => {}), { ariaLabel: "Speed of play", value: 3 });
    const range = { type: "range", min: 0, max: STEPS, value: STEPS, "aria-label": "Moment of the writing" };
    this.scrubber = h("input", { ...range, oninput: () => this.#scrub() });
    this.element = h("span", { class: "player" }, this.button, this.scrubber, this.speed);
  }

  /** Back to the finished sheet. */
  reset(possible) {
    this.#turn++;
    this.#way = null;
    this.#finish();
    this.button.disabled = this.scrubber.disabled = !possible;
  }

  async #load() {
    const turn = this.#turn;
    const way = this.#way ? null : await this.fetchMotion();
    if (way && turn === this.#turn) {
      this.#way = { timeS: unpack(way.time_s), pageMm: unpack(way.page_mm), down: unpack(way.down, Uint8Array) };
    }
    return turn === this.#turn;
  }

  async #play() {
    if (!(await this.#load()) || this.#frame) return;
    let lastMs;
    const step = (nowMs) => {
      this.#frame = requestAnimationFrame(step);
      this.#seek(this.#timeS + (this.speed.value * (nowMs - (lastMs ?? nowMs))) / 1000);
      lastMs = nowMs;
    };
    this.#frame = requestAnimationFrame(step);
    this.#name("Pause", "pause");
  }

  #pause() {
    if (!this.#frame) return;
    cancelAnimationFrame(this.#frame);
    this.#frame = null;
    this.#name("Play", "play");
  }

  async #scrub() {
    this.#pause();
    if (await this.#load()) this.#seek((this.scrubber.valueAsNumber / STEPS) * this.#way.timeS.at(-1));
  }

  #seek(timeS) {
    const wholeS = this.#way.timeS.at(-1);
    if (timeS >= wholeS) return this.#finish();
    this.#timeS = timeS;
    this.scrubber.value = (STEPS * timeS) / wholeS;
    this.scrubber.ariaValueText = clockTime(timeS);
    this.view.painter = (context, ink) => this.#paint(context, ink);
    this.view.paint();
  }

  #finish() {
    this.#pause();
    [this.#timeS, this.scrubber.value, this.scrubber.ariaValueText] = [0, STEPS, "Finished"];
    if (!this.view.painter) return;
    this.view.painter = null;
    this.view.paint();
  }

  #name(label, symbol) {
    this.button.replaceChildren(...button(label, () => {}, { symbol }).children);
  }

  #paint(context, ink) {
    const { timeS, pageMm, down } = this.#way;
    context.globalAlpha = 0.12;
    ink.paint(context);
    context.globalAlpha = 1;
    const next = Math.max(timeS.findIndex((time) => time > this.#timeS), 1);
    const share = Math.min((this.#timeS - timeS[next - 1]) / (timeS[next] - timeS[next - 1] || 1), 1);
    const tipMm = [0, 1].map((axis) => pageMm[2 * next - 2 + axis] * (1 - share) + pageMm[2 * next + axis] * share);
    const inking = down[next - 1] && down[next];

    const paths = new Map();
    for (let row = 0, stroke = -1, path; row < next; row++) {
      if (!down[row]) continue;
      if (!down[row - 1]) {
        const colour = colourOf(ink.sheet, ink.pen[++stroke]);
        paths.set(colour, (path = paths.get(colour) ?? new Path2D()));
        path.moveTo(pageMm[2 * row] - 1e-3, pageMm[2 * row + 1]);
      }
      path.lineTo(pageMm[2 * row], pageMm[2 * row + 1]);
      if (row === next - 1 && inking) path.lineTo(...tipMm);
    }
    context.lineWidth = ink.sheet.pen_width_mm;
    for (const [colour, path] of paths) {
      context.strokeStyle = colour;
      context.stroke(path);
    }

    // A dot while the pen is down, and a ring while it is up.
    Object.assign(context, { strokeStyle: TIP, fillStyle: TIP, lineWidth: 1.5 / this.view.pxPerMm });
    context.beginPath();
    context.arc(...tipMm, (inking ? 0.6 * TIP_PX : TIP_PX) / this.view.pxPerMm, 0, 2 * Math.PI);
    if (inking) context.fill();
    context.stroke();
  }
}
