// What lies over the sheet: a frame for each box, to move and resize it, and a button on each word, to rewrite it.
import { h } from "../lib/dom.js";
import { titleOf } from "./editor.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const CORNERS = ["nw", "ne", "sw", "se"];
const DRAG_PX = 4; // Any less is a click.
const WORD_ROOM_MM = 0.6;

/** From the corner opposite the one that is held, which stays where it is. */
function stretched(start, length, shift, heldFirst, side) {
  const [fixed, held] = heldFirst ? [start + length, start] : [start, start + length];
  const moved = Math.min(Math.max(held + shift, 0), side);
  return [Math.min(fixed, moved), Math.abs(moved - fixed)];
}

export class Frames {
  #frames = [];
  #words = [];
  #row = 0;
  #dragged = false;

  constructor(editor, view) {
    Object.assign(this, { editor, view });
    this.frameLayer = h("div");
    this.wordLayer = h("div", { role: "toolbar", "aria-label": "Words", onkeydown: (event) => this.#walk(event) });
    view.paper.append(this.frameLayer, this.wordLayer);
    editor.watch(() => this.#showFrames());
  }

  /** The buttons are reused, so the focus stays on a word that is rewritten. */
  showWords(words, row) {
    [this.#words, this.#row] = [words, row];
    const buttons = this.wordLayer.children;
    while (buttons.length > words.length) this.wordLayer.lastChild.remove();
    while (buttons.length < words.length) this.wordLayer.append(this.#word(buttons.length));
    words.forEach(([, , text, x, y, width, height], at) => {
      buttons[at].ariaLabel = buttons[at].title = `Write “${text}” again`;
      this.#lay(buttons[at], x - WORD_ROOM_MM, y - WORD_ROOM_MM, width + 2 * WORD_ROOM_MM, height + 2 * WORD_ROOM_MM);
    });
    if (words.length && !this.wordLayer.querySelector("[tabindex='0']")) buttons[0].tabIndex = 0;
  }

  #word(at) {
    const onclick = (event) => {
      if (!(this.#dragged && event.detail)) this.editor.rewrite(...this.#words[at].slice(0, 2), this.#row);
    };
    const onpointerdown = (event) => this.#drag(event, this.#words[at][0]);
    return h("button", { type: "button", class: "word", tabindex: -1, onclick, onpointerdown });
  }

  #walk(event) {
    const step = ARROWS[event.key]?.find(Boolean);
    const next = step && (step > 0 ? event.target.nextSibling : event.target.previousSibling);
    if (!next) return;
    event.preventDefault();
    [event.target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  }

  #showFrames() {
    const { boxes } = this.editor.design;
    while (this.#frames.length > boxes.length) this.#frames.pop().remove();
    while (this.#frames.length < boxes.length) {
      this.#frames.push(this.frameLayer.appendChild(this.#frame(this.#frames.length)));
    }
    boxes.forEach((box, at) => {
      const frame = this.#frames[at];
      frame.classList.toggle("chosen", at === this.editor.chosen);
      // The smaller of two that overlap is on top, so that both can be reached.
      const larger = boxes.filter((other) => other.width_mm * other.height_mm > box.width_mm * box.height_mm);
      frame.style.setProperty("--layer", larger.length);
      frame.firstChild.textContent = titleOf(box);
      frame.firstChild.ariaLabel = `Move ${titleOf(box)}`;
      this.#lay(frame, box.x_mm, box.y_mm, box.width_mm, box.height_mm);
    });
  }

  #frame(at) {
    const grip = h("button", {
      type: "button",
      class: "grip",
      title: "Drag it, or use the arrow keys. With Shift they resize.",
      onfocus: () => this.editor.choose(at),
      onkeydown: (event) => this.#nudge(event),
    });
    const corners = CORNERS.map((corner) => h("span", { class: `corner ${corner}`, "data-corner": corner }));
    return h("div", { class: "frame", onpointerdown: (event) => this.#drag(event, at) }, grip, corners);
  }

  #nudge(event) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [[across, down], { x_mm, y_mm, width_mm, height_mm }] = [ARROWS[event.key], this.editor.box];
    if (event.shiftKey) this.editor.place({ width_mm: width_mm + across, height_mm: height_mm + down });
    else this.editor.place({ x_mm: x_mm + across, y_mm: y_mm + down });
  }

  #drag(first, at) {
    if (first.button) return;
    const { editor, view } = this;
    editor.choose(at);
    this.#dragged = false;
    // A finger anywhere else in the box scrolls the desk.
    if (first.pointerType === "touch" && !first.target.matches(".grip, .corner")) return;
    const [{ corner }, { box, design }] = [first.target.dataset, editor];
    const move = (event) => {
      const shiftPx = [event.clientX - first.clientX, event.clientY - first.clientY];
      if (event.pointerId !== first.pointerId || !(this.#dragged ||= Math.hypot(...shiftPx) > DRAG_PX)) return;
      const [across, down] = shiftPx.map((px) => px / view.pxPerMm);
      if (!corner) return editor.place({ x_mm: box.x_mm + across, y_mm: box.y_mm + down });
      const [x_mm, width_mm] = stretched(box.x_mm, box.width_mm, across, corner.includes("w"), design.width_mm);
      const [y_mm, height_mm] = stretched(box.y_mm, box.height_mm, down, corner.includes("n"), design.height_mm);
      editor.place({ x_mm, y_mm, width_mm, height_mm });
    };
    const ending = new AbortController();
    const { signal } = ending;
    addEventListener("pointermove", move, { signal });
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => ending.abort(), { signal });
  }

  #lay({ style }, xMm, yMm, widthMm, heightMm) {
    const { width_mm: across, height_mm: down } = this.editor.design;
    const share = (lengthMm, sideMm) => `${(100 * lengthMm) / sideMm}%`;
    Object.assign(style, { left: share(xMm, across), width: share(widthMm, across) });
    Object.assign(style, { top: share(yMm, down), height: share(heightMm, down) });
  }
}
