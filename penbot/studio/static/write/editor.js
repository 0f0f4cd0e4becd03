// What the parts of the view share: the draft, the chosen box, and the ways to add, move and remove boxes.
import { call } from "../lib/api.js";
import { TEXT_BOX } from "./current.js";

const LEAST_SIDE_MM = 4;
const tenths = (value) => Math.floor(value * 10 + 1e-6) / 10;
const within = (value, least, most) => Math.max(Math.min(value, most), least);

export const titleOf = (box) => box.name ?? "Text 1";
/** Only such a design can go on to more sheets, or follow printed rules. */
export const isLoneText = ({ boxes }) => boxes.length === 1 && !boxes[0].svg;
export const rulingOf = (design) => (isLoneText(design) ? design.ruling : "plain");
export const runsOn = (design) => isLoneText(design) && (design.flows || design.ruling !== "plain");
export const upload = async (file) => ({ key: await call("write/files", file), name: file.name.toWellFormed() });

/** The nearest place that lies on the sheet. */
export function onSheet(place, design) {
  const width_mm = tenths(within(place.width_mm, LEAST_SIDE_MM, design.width_mm));
  const height_mm = tenths(within(place.height_mm, LEAST_SIDE_MM, design.height_mm));
  const x_mm = tenths(within(place.x_mm, 0, design.width_mm - width_mm));
  return { x_mm, y_mm: tenths(within(place.y_mm, 0, design.height_mm - height_mm)), width_mm, height_mm };
}

/** It sends "change" when the design or the chosen box is another. */
export class Editor extends EventTarget {
  #chosen = 0;

  constructor(draft) {
    super();
    this.draft = draft;
    draft.addEventListener("change", () => this.dispatchEvent(new Event("change")));
  }

  get design() {
    return this.draft.value;
  }

  get chosen() {
    return Math.min(this.#chosen, this.design.boxes.length - 1);
  }

  get box() {
    return this.design.boxes[this.chosen];
  }

  /** Calls `show` now, and after each change. */
  watch(show) {
    this.addEventListener("change", show);
    show();
  }

  choose(index) {
    this.#chosen = index;
    this.dispatchEvent(new Event("change"));
  }

  set(values, kind) {
    this.draft.change((design) => Object.assign(design, values), kind);
  }

  setBox(values, kind) {
    this.draft.change((design) => Object.assign(design.boxes[this.chosen], values), kind && `${kind} ${this.chosen}`);
  }

  place(values) {
    this.setBox(onSheet({ ...this.box, ...values }, this.design), "place");
  }

  /** The boxes keep their shares of the sheet. */
  setPaper(width_mm, height_mm) {
    const [across, down] = [width_mm / this.design.width_mm, height_mm / this.design.height_mm];
    const boxes = this.design.boxes.map((box) => {
      const size = { width_mm: box.width_mm * across, height_mm: box.height_mm * down };
      const place = { x_mm: box.x_mm * across, y_mm: box.y_mm * down, ...size };
      return { ...box, ...onSheet(place, { width_mm, height_mm }) };
    });
    this.set({ width_mm, height_mm, boxes });
  }

  rewrite(box, word, row) {
    this.draft.change((design) => {
      const takes = ((design.boxes[box].takes ??= {})[row] ??= {});
      takes[word] = (takes[word] ?? 0) + 1;
    });
  }

  addText() {
    this.#add({ ...TEXT_BOX, ...this.#fresh("Text", [0.1, 0.76, 0.5, 0.18]) });
  }

  async addDrawing(file) {
    const svg = await upload(file);
    const centred = { svg, align: "center", valign: "middle" };
    const fresh = () => ({ ...this.#fresh("Drawing", [0.68, 0.62, 0.24, 0.3]), ...centred });
    await call("write/sheet", { ...this.design, boxes: [fresh()] }); // A file that can't be drawn is never added.
    this.#add(fresh());
  }

  remove() {
    this.set({ boxes: this.design.boxes.toSpliced(this.chosen, 1) });
  }

  #add(box) {
    this.#chosen = this.design.boxes.length;
    this.set({ boxes: [...this.design.boxes, box] });
  }

  /** A name, which keeps a box's ink when others go, and a place that hides no other box's label. */
  #fresh(kind, [x, y, width, height]) {
    const { boxes, width_mm: across, height_mm: down } = this.design;
    let number = 1;
    while (boxes.some((box) => titleOf(box) === `${kind} ${number}`)) number++;
    const stepMm = 7 * boxes.filter((box) => box.name?.startsWith(kind)).length;
    const place = { x_mm: x * across, y_mm: y * down - stepMm, width_mm: width * across, height_mm: height * down };
    return { name: `${kind} ${number}`, ...onSheet(place, this.design) };
  }
}
