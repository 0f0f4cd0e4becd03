// The sheet as it is written: what is still to come is faint, and the check's faults are ringed.
import { svg } from "../lib/dom.js";
import { colourOf } from "../lib/ink.js";
import { SheetView } from "../lib/sheet.js";
import { onChange } from "./machine.js";

const FAINT = 0.16;
const RING_MM = 2.6;

export function paperView(machine) {
  const view = new SheetView("The sheet on the machine");
  const rings = svg("g");
  const pen = svg("circle", { class: "pen-tip", r: 0.9 });
  const outline = svg("rect", { class: "outline" });
  view.overlay.append(outline, rings, pen);
  let painted = [];

  const begun = ({ phase, done }) => done > 0 || phase === "writing";

  function drawnSegments(ink) {
    const { page, strokes } = machine.state;
    if (page === machine.page) return ink.strokeStarts[Math.min(strokes, ink.pen.length)];
    return page > machine.page ? ink.pressure.length : 0;
  }

  view.painter = (context, ink) => {
    if (!begun(machine.state)) return ink.paint(context);
    context.globalAlpha = FAINT;
    ink.paint(context);
    context.globalAlpha = 1;
    if (!machine.state.sees_ink) return ink.paint(context, ink.paths(drawnSegments(ink)));
    const at = machine.inkMm;
    const paths = new Map();
    for (let i = 0, stroke = 0, path; i < at.length; i += 2) {
      if (Number.isNaN(at[i])) {
        const pen = machine.inkPens[stroke++];
        paths.set(pen, (path = paths.get(pen) ?? new Path2D()));
        path.moveTo(at[i + 2] + 1e-3, at[i + 3]);
      } else path.lineTo(at[i], at[i + 1]);
    }
    for (const [pen, path] of paths) {
      Object.assign(context, { strokeStyle: colourOf(ink.sheet, pen), lineWidth: ink.sheet.pen_width_mm });
      context.stroke(path);
    }
  };

  function tipMm() {
    const { phase, page, sees_ink: seesInk, pen_on_page_mm: jogged } = machine.state;
    if (jogged && view.ink) return jogged;
    if (!view.ink || page !== machine.page || !["writing", "pausing", "paused"].includes(phase)) return [];
    const end = 8 * drawnSegments(view.ink);
    return seesInk ? machine.inkMm.slice(-2) : view.ink.controlsMm.slice(Math.max(end - 2, 0), end);
  }

  function showOutline(shown) {
    outline.setAttribute("visibility", shown ? "visible" : "hidden");
    if (!shown) return;
    const ends = (first) => view.ink.controlsMm.filter((_, at) => at % 8 === first || at % 8 === first + 6).sort();
    const [xs, ys] = [ends(0), ends(1)];
    const box = { x: xs[0], y: ys[0], width: xs.at(-1) - xs[0], height: ys.at(-1) - ys[0] };
    for (const [name, mm] of Object.entries(box)) outline.setAttribute(name, mm || 0);
  }

  const ring = onChange((faults) =>
    rings.replaceChildren(
      ...faults.map(({ x_mm: x, y_mm: y }, at) =>
        svg(
          "g",
          { class: "fault-mark" },
          svg("circle", { cx: x, cy: y, r: RING_MM }),
          svg("text", { x, y: y - RING_MM - 0.7, "font-size": RING_MM }, String(at + 1)),
        ),
      ),
    ),
  );

  machine.addEventListener("change", () => {
    const { state, sheet, inkMm } = machine;
    if (!state) return;
    const now = [sheet, state.sees_ink ? inkMm : state.strokes, state.page, begun(state)];
    if (sheet !== painted[0]) view.show(sheet);
    else if (now.some((value, at) => value !== painted[at])) view.paint();
    painted = now;
    const [cx, cy] = tipMm();
    pen.setAttribute("visibility", cx === undefined ? "hidden" : "visible");
    if (cx !== undefined) pen.setAttribute("transform", `translate(${cx} ${cy})`);
    pen.classList.toggle("down", state.pen_down);
    showOutline(sheet && state.framed && machine.busy && !state.done);
    ring(state.report?.faults ?? []);
  });

  view.pointOut = (chosen) => {
    [...rings.children].forEach((mark, at) => mark.classList.toggle("chosen", at === chosen));
    rings.children[chosen]?.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  return view;
}
