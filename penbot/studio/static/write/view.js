// The Write view. Each change asks first for the ink, and only after a pause for what takes longer: the figures.
import { call, latest } from "../lib/api.js";
import { acceptDrops, button, clockTime, filePicker, h } from "../lib/dom.js";
import { SheetView } from "../lib/sheet.js";
import { contentGroup } from "./content.js";
import { counted, pager } from "./controls.js";
import { openDraft } from "./current.js";
import { offerDownloads } from "./downloads.js";
import { Editor, isLoneText, runsOn } from "./editor.js";
import { Frames } from "./frames.js";
import { handGroup, useHand } from "./hands.js";
import { paperGroup } from "./paper.js";
import { Player } from "./player.js";
import { spreadsheetGroup } from "./spreadsheet.js";

const PAUSE_MS = 300;
const LETTER_PAUSE_MS = 2000; // Planning several sheets would hold up the next key.
const NO_INK = { printed_mm: "", controls_mm: "", stroke_starts: "", pressure: "", pen: "" };

export async function start(root) {
  const [draft, options] = await Promise.all([openDraft(), call("write/options")]);
  const editor = new Editor(draft);
  let page = 0;
  let shown = null; // The last reply with ink, if the design has any.
  let inked = null; // The last design that had ink.
  let timer;

  const view = new SheetView("The sheet");
  const frames = new Frames(editor, view);
  const player = new Player(view, () => call(`write/motion?page=${page}`, editor.design));
  const content = contentGroup(editor);
  const hands = handGroup(editor);
  const spreadsheet = spreadsheetGroup(editor, content.insert);
  const pages = pager("Sheet", (to) => ((page = to), refresh()));

  const addText = () => (editor.addText(), content.querySelector("textarea").focus());
  const adding = [
    button("Add text", addText, { symbol: "text" }),
    filePicker("Add SVG", { accept: ".svg,image/svg+xml", symbol: "image" }, ([file]) => editor.addDrawing(file)),
  ];
  const save = button("Download", () => offerDownloads(editor.design, shown.row), { symbol: "download" });
  const send = button("Send to machine", () => (location.hash = "drive"), { kind: "primary", symbol: "pen" });
  const message = h("div", { class: "message", role: "status" });
  const figures = h("span", { class: "row figures", role: "group", "aria-label": "Figures" });
  const stage = h(
    "div",
    { class: "stage" },
    h("div", { class: "bar" }, draft.controls(root), adding, h("span", { class: "spacer" }), save, send),
    view.element,
    h("div", { class: "bar foot" }, player.element, spreadsheet.pager, pages, figures),
  );
  view.element.append(message);
  root.append(h("div", { class: "panel" }, content, hands, paperGroup(editor, options), spreadsheet), stage);
  acceptDrops(stage, ([file]) => (/\.svg$/i.test(file.name) ? editor.addDrawing(file) : spreadsheet.load(file)));

  /** Over the sheet and not beside it, so that the sheet stays still while one types or drags. */
  function say(kind, sentences, ...extras) {
    message.className = `message ${kind}`;
    message.replaceChildren(...sentences.map((sentence) => h("p", {}, sentence)), ...extras.filter(Boolean));
  }

  function remedy(design, wanted) {
    const act = () => (editor.set({ flows: true }), view.desk.focus());
    return wanted && isLoneText(design) && !runsOn(design) && button("Use more sheets", act);
  }

  function showInk(design, reply) {
    [page, inked] = [reply.page, design];
    view.show(reply.sheet);
    hands.showStyle(reply.style);
    const shrunk = reply.shrunk_to_mm ? [`Written smaller to fit, at ${reply.shrunk_to_mm.toFixed(1)} mm.`] : [];
    say("note", [...shrunk, ...reply.skipped], remedy(design, shrunk.length && !reply.row));
  }

  /** While a refusal is being mended the last ink stays, faint, unless it was for other paper or another row. */
  function showNone(design, refusal) {
    const { width_mm, height_mm } = design;
    const same = ["width_mm", "height_mm", "piece"].every((key) => inked?.[key] === design[key]);
    if (!refusal || !same) view.show({ ...NO_INK, width_mm, height_mm });
    const sentence = refusal?.message ?? "Type something, or add an SVG.";
    say(refusal ? "bad" : "note", [sentence], remedy(design, /doesn't fit/.test(sentence)));
    figures.replaceChildren();
  }

  const measure = latest(async () => {
    const { design } = editor;
    const job = shown && (await call("write/figures", design).catch((error) => ({ warning: error.message })));
    if (!job || design !== editor.design) return;
    const chips = [job.duration_s && clockTime(job.duration_s), job.pen_lifts && counted(job.pen_lifts, "pen lift")];
    figures.replaceChildren(...chips.filter(Boolean).map((words) => h("span", { class: "chip" }, words)));
    figures.ariaBusy = null;
    if (job.warning && !message.textContent.includes(job.warning)) message.prepend(h("p", {}, job.warning));
  });

  const draw = latest(async () => {
    const { design } = editor;
    let refusal;
    const blank = design.boxes.every((box) => !box.svg && !box.text.trim());
    shown = blank ? null : await call(`write/sheet?page=${page}`, design).catch((error) => void (refusal = error));
    player.reset(Boolean(shown));
    if (shown) showInk(design, shown);
    else showNone(design, refusal);
    // The words of a box that has gone meanwhile must not be clicked.
    frames.showWords(shown && design.boxes.length === editor.design.boxes.length ? shown.words : [], shown?.row);
    view.paper.classList.toggle("refused", Boolean(refusal));
    pages.set(page, shown?.pages ?? 0);
    save.disabled = !shown;
    send.disabled = !shown && !design.table; // The row that is shown may be one that is left out.
    clearTimeout(timer);
    timer = setTimeout(() => (measure(), spreadsheet.refresh()), shown?.pages > 1 ? LETTER_PAUSE_MS : PAUSE_MS);
  });

  function refresh() {
    clearTimeout(timer);
    figures.ariaBusy = "true";
    return draw();
  }

  draft.addEventListener("change", refresh);
  root.addEventListener("shown", async () => {
    const key = sessionStorage["penbot.use-hand"];
    sessionStorage.removeItem("penbot.use-hand");
    if (key) useHand(editor, key);
    await refresh(); // The hand may have been taught more meanwhile.
    hands.refresh();
  });
}
