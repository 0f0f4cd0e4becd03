// A sheet from studio/sheets.py, painted on a canvas whose units are millimetres.
import { unpack } from "./api.js";
import { h } from "./dom.js";

const INK = "#101a54";
export const colourOf = (sheet, pen) => sheet.colours[pen] || INK;
const PRESSURE_STEPS = 8;
const USUAL_PRESSURE = 0.75;

export class Ink {
  constructor(sheet) {
    this.sheet = sheet;
    this.controlsMm = unpack(sheet.controls_mm); // Eight numbers a segment.
    this.strokeStarts = unpack(sheet.stroke_starts, Int32Array);
    this.pressure = unpack(sheet.pressure);
    this.pen = unpack(sheet.pen, Int32Array);
    this.whole = this.paths(this.pressure.length);
  }

  /** The first `end` segments, as one path for each pen and pressure. */
  paths(end) {
    const paths = new Map();
    const at = this.controlsMm;
    for (let stroke = 0; stroke < this.pen.length && this.strokeStarts[stroke] < end; stroke++) {
      const last = Math.min(end, this.strokeStarts[stroke + 1]);
      for (let segment = this.strokeStarts[stroke], before = -1; segment < last; segment++) {
        const key = this.pen[stroke] * (PRESSURE_STEPS + 1) + Math.round(this.pressure[segment] * PRESSURE_STEPS);
        if (!paths.has(key)) paths.set(key, new Path2D());
        const path = paths.get(key);
        const i = 8 * segment;
        if (key !== before) path.moveTo(at[i], at[i + 1]);
        // A canvas leaves out a curve of no length, and so a dot.
        path.bezierCurveTo(at[i + 2], at[i + 3], at[i + 4], at[i + 5], at[i + 6] + 1e-3, at[i + 7]);
        before = key;
      }
    }
    return paths;
  }

  paint(context, paths = this.whole) {
    context.lineCap = context.lineJoin = "round";
    for (const [key, path] of paths) {
      const pressure = (key % (PRESSURE_STEPS + 1)) / PRESSURE_STEPS;
      context.strokeStyle = colourOf(this.sheet, Math.floor(key / (PRESSURE_STEPS + 1)));
      context.lineWidth = this.sheet.pen_width_mm * (0.34 + (0.66 * pressure) / USUAL_PRESSURE);
      context.stroke(path);
    }
  }

  paintPrinted(context) {
    const ends = unpack(this.sheet.printed_mm);
    context.beginPath();
    for (let i = 0; i < ends.length; i += 4) {
      context.moveTo(ends[i], ends[i + 1]);
      context.lineTo(ends[i + 2], ends[i + 3]);
    }
    Object.assign(context, { strokeStyle: "#c9d3e6", lineWidth: 0.15 });
    context.stroke();
  }
}

/** A small picture of a whole sheet, as wide as its style makes it. */
export function thumbnail(sheet, label, widthPx = 240) {
  const canvas = h("canvas", { class: "thumbnail", role: "img", "aria-label": label });
  const pxPerMm = (widthPx * Math.max(2, devicePixelRatio)) / sheet.width_mm;
  Object.assign(canvas, { width: sheet.width_mm * pxPerMm, height: sheet.height_mm * pxPerMm });
  const context = canvas.getContext("2d");
  context.scale(pxPerMm, pxPerMm);
  new Ink(sheet).paint(context);
  return canvas;
}
