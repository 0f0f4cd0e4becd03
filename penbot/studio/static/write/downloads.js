// The dialog that saves the shown piece, or every piece, in a format that the machine allows.
import { call, download } from "../lib/api.js";
import { button, h, icon } from "../lib/dom.js";
import { checkbox } from "./controls.js";

const FORMATS = {
  ".gcode": ["G-code", "For any sender"],
  ".ebb": ["EBB commands", "For an AxiDraw's board"],
  ".hpgl": ["HP-GL", "For a pen plotter"],
  ".csv": ["Joint angles", "A table of the arm's motion"],
  ".yaml": ["ROS 2 trajectory", "The arm's motion"],
  ".penbot": ["penbot job", "The same ink, for later"],
  ".svg": ["SVG", "Strokes, at true size"],
  ".png": ["PNG", "A picture of the sheet"],
  ".gif": ["GIF", "A film of the writing"],
  ".jsonl": ["JSON Lines", "Ink with its words"],
  ".inkml": ["InkML", "Ink with its words"],
};

const UNCHOSEN = "To run it on your machine, first choose that under Paper and machine. ";

function stemOf(design, everyRow) {
  const text = design.boxes.map((box) => box.text ?? "").join("\n").trim().split("\n")[0];
  const words = (everyRow ? design.table.name.replace(/\.\w+$/, "") : text).toLowerCase().match(/[\p{L}\p{N}]+/gu);
  return words?.slice(0, 4).join("-").slice(0, 40) ?? "sheet";
}

/** `row` is the spreadsheet's row that is shown, or 0. */
export async function offerDownloads(design, row) {
  const { formats, machine } = await call("write/figures", design);
  let everyRow = false;
  const problem = h("p", { class: "problem", role: "alert" });
  const progress = h("small", { role: "status" });

  async function save(format) {
    if (list.ariaBusy) return;
    [list.ariaBusy, progress.textContent, problem.textContent] = ["true", "Making the file…", ""];
    const name = `${stemOf(design, everyRow)}${row && !everyRow ? `-${row}` : ""}${format}`;
    try {
      await download(`write/download?${new URLSearchParams({ format, every_row: everyRow })}`, design, name);
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
    [list.ariaBusy, progress.textContent] = [null, ""];
  }

  const choice = (format) => {
    const words = h("span", {}, h("b", {}, FORMATS[format][0]), h("small", {}, FORMATS[format][1]));
    return h("button", { type: "button", class: "button", onclick: () => save(format) }, icon("download"), words);
  };
  const list = h("div", { class: "formats" }, Object.keys(FORMATS).filter((one) => formats.includes(one)).map(choice));
  const dialog = h(
    "dialog",
    { "aria-label": "Download", onclose: () => dialog.remove() },
    h(
      "div",
      { class: "stack" },
      h("h2", {}, "Download"),
      row > 0 && checkbox("Every piece, with a proof sheet, as a ZIP", (on) => (everyRow = on)),
      list,
      h("small", {}, `Made for ${machine}. ${design.machine ? "" : UNCHOSEN}Several files come as one ZIP.`),
      problem,
      h("div", { class: "row" }, progress, h("span", { class: "spacer" }), button("Close", () => dialog.close())),
    ),
  );
  document.querySelector(".view.write").append(dialog);
  dialog.showModal();
}
