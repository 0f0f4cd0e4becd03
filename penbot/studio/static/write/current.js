// The design, which studio/write/design.py describes. Other views may ask for it before this one has been shown.
import { Draft } from "../lib/draft.js";

export const freshSeed = () => Math.floor(Math.random() * 1e9);

export const TEXT_BOX = { text: "", size_mm: 2.5, line_spacing: 1, align: "left", valign: "top", takes: {} };
const WELCOME = "Dear Ann,\n\nThank you for the lovely parcel. We opened it at once!\n\nWith love, Sam";

let opened;

export function openDraft() {
  return (opened ??= Draft.open("write", {
    width_mm: 148,
    height_mm: 105,
    boxes: [{ ...TEXT_BOX, size_mm: 3, x_mm: 14, y_mm: 12, width_mm: 120, height_mm: 81, text: WELCOME }],
    flows: false,
    ruling: "plain",
    ruling_mm: 8,
    hand: "cursive",
    seed: 1, // Not a fresh one: until something is changed nothing is stored, and a new tab must show the same ink.
    machine: null,
    table: null,
    rows: "",
    piece: 0,
  }));
}

export async function currentDesign() {
  return structuredClone((await openDraft()).value);
}
