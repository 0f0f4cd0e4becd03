// A sheet on the desk, which can be zoomed and scrolled. `overlay` is an SVG over it, in the sheet's millimetres.
import { button, h, svg } from "./dom.js";
import { Ink } from "./ink.js";

const MARGIN_PX = 28;
const MOST_ZOOM = 8;
const MOST_PIXELS = 16e6; // The most that a tablet's browser gives a canvas.

export class SheetView {
  ink = null;
  zoom = 1;
  /** If set, it is called with the context in millimetres, in place of painting all of the ink. */
  painter = null;

  constructor(label) {
    this.canvas = h("canvas", { role: "img", "aria-label": label });
    this.overlay = svg("svg", { class: "overlay" });
    this.paper = h("div", { class: "paper", hidden: true }, this.canvas, this.overlay);
    const naming = { role: "group", "aria-label": `${label}, on the desk` };
    this.desk = h("div", { class: "desk", tabindex: 0, ...naming }, this.paper);
    const zoomer = (name, symbol, zoom) =>
      button(name, () => this.zoomTo(zoom()), { kind: "quiet", symbol, bare: true });
    const zooms = [
      zoomer("Zoom out", "minus", () => this.zoom / 1.5),
      zoomer("Show the whole sheet", "fit", () => 1),
      zoomer("Zoom in", "plus", () => this.zoom * 1.5),
    ];
    this.element = h("div", { class: "sheet-view" }, this.desk, h("div", { class: "zoom" }, zooms));
    new ResizeObserver(() => this.paint()).observe(this.element);
  }

  show(sheet) {
    this.ink = sheet && new Ink(sheet);
    this.paint();
  }

  zoomTo(zoom) {
    const { desk } = this;
    const across = (desk.scrollLeft + desk.clientWidth / 2) / desk.scrollWidth;
    const down = (desk.scrollTop + desk.clientHeight / 2) / desk.scrollHeight;
    this.zoom = Math.min(Math.max(zoom, 1), MOST_ZOOM);
    this.paint();
    desk.scrollTo(across * desk.scrollWidth - desk.clientWidth / 2, down * desk.scrollHeight - desk.clientHeight / 2);
  }

  pointMm(event) {
    const box = this.paper.getBoundingClientRect();
    return [(event.clientX - box.left) / this.pxPerMm, (event.clientY - box.top) / this.pxPerMm];
  }

  paint() {
    this.paper.hidden = !this.ink;
    const [roomX, roomY] = [this.element.clientWidth - 2 * MARGIN_PX, this.element.clientHeight - 2 * MARGIN_PX];
    if (!this.ink || roomX <= 0 || roomY <= 0) return;
    const { width_mm: widthMm, height_mm: heightMm } = this.ink.sheet;
    this.pxPerMm = this.zoom * Math.min(roomX / widthMm, roomY / heightMm);
    Object.assign(this.paper.style, { width: `${widthMm * this.pxPerMm}px`, height: `${heightMm * this.pxPerMm}px` });
    this.overlay.setAttribute("viewBox", `0 0 ${widthMm} ${heightMm}`);
    const scale = Math.min(this.pxPerMm * devicePixelRatio, Math.sqrt(MOST_PIXELS / (widthMm * heightMm)));
    Object.assign(this.canvas, { width: Math.round(widthMm * scale), height: Math.round(heightMm * scale) });
    const context = this.canvas.getContext("2d");
    context.scale(this.canvas.width / widthMm, this.canvas.height / heightMm);
    this.ink.paintPrinted(context);
    if (this.painter) this.painter(context, this.ink);
    else this.ink.paint(context);
  }
}
