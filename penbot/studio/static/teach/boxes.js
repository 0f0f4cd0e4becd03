// The boxes that hold one symbol's samples.
import { button, h } from "../lib/dom.js";
import { isHanzi, isNamed, nameOf } from "./alphabet.js";
import { Pad } from "./pad.js";

const USUAL_BOXES = 3;

export class Boxes {
  element = h("div", { class: "boxes" });
  #symbol = null;
  #boxes = [];
  #wanted = 0;

  constructor(samples) {
    this.samples = samples;
  }

  add() {
    this.#wanted = this.#boxes.length + 1;
    this.show(this.#symbol);
    this.#boxes.at(-1).pad.element.scrollIntoView({ block: "nearest" });
  }

  show(symbol) {
    if (symbol !== this.#symbol) {
      this.#symbol = symbol;
      this.#boxes = [];
      this.#wanted = isNamed(symbol) ? 1 : USUAL_BOXES;
      this.element.replaceChildren();
      this.element.classList.toggle("wide", isNamed(symbol));
    }
    const inks = this.samples.of(symbol);
    while (this.#boxes.length < Math.max(this.#wanted, inks.length))
      this.#boxes.push(this.#box(symbol, this.#boxes.length));
    this.#boxes.forEach(({ pad, clear }, at) => {
      pad.show(inks[at] ?? []);
      clear.hidden = !inks[at]?.length;
    });
  }

  #box(symbol, at) {
    const edit = (change) => {
      const inks = this.samples.of(symbol);
      const edited = Array.from({ length: Math.max(inks.length, at + 1) }, (_, slot) => inks[slot] ?? []);
      edited[at] = change(edited[at]);
      while (edited.at(-1)?.length === 0) edited.pop();
      this.samples.set({ [symbol]: edited });
    };
    const shape = { width: isNamed(symbol) ? 20 : 4.4, square: isHanzi(symbol) };
    const pad = new Pad(`Sample ${at + 1} of ${nameOf(symbol)}`, shape, (stroke) => edit((ink) => [...ink, stroke]));
    const wipe = () => (edit(() => []), pad.element.focus());
    const clear = button(`Clear sample ${at + 1}`, wipe, { symbol: "close", bare: true, kind: "quiet" });
    this.element.append(h("div", { class: "box" }, pad.element, h("span", { class: "number" }, at + 1), clear));
    return { pad, clear };
  }
}
