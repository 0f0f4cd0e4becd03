// The panel's group for a piece from each row: the file, its columns, and the rows that can't be written.
import { call, latest } from "../lib/api.js";
import { button, clockTime, field, filePicker, group, h, put } from "../lib/dom.js";
import { counted, pager } from "./controls.js";
import { upload } from "./editor.js";

const ACCEPT = ".csv,.tsv,.txt,.xlsx";
const CHECK_AFTER_MS = 900;
// Unasked, no more rows than these are checked or timed: it would hold up the typing.
const MOST_ROWS_CHECKED = 300;
const MOST_ROWS_TIMED = 20;
const MOST_LISTED = 50;

/** The group has load(file), refresh(), and `pager` for the stage. `insert(text)` types into the text. */
export function spreadsheetGroup(editor, insert) {
  let table = null;
  let checked = null; // The design that the verdict is about.
  let timer;
  const subject = () => JSON.stringify({ ...editor.design, piece: 0 });
  const hasFields = () => editor.design.boxes.some((box) => box.text?.includes("{{"));

  /** Rewritten words belong to the rows of the file that they were chosen for. */
  function use(file) {
    const boxes = editor.design.boxes.map((box) => ({ ...box, takes: { 0: box.takes?.[0] ?? {} } }));
    editor.set({ table: file, worksheet: null, rows: "", piece: 0, boxes });
  }

  async function load(file) {
    const kept = await upload(file);
    const blank = { ...editor.design.boxes[0], svg: null, text: "", hatch_mm: null, own_pens: false };
    // A file that is no table is never taken. The text may be half typed, so it is tried without that too.
    const tried = { ...editor.design, table: kept, worksheet: null };
    await call("write/table", tried).catch(() => call("write/table", { ...tried, boxes: [blank] }));
    use(kept);
    whole.scrollIntoView({ block: "nearest" });
  }

  const name = h("p", { class: "file" });
  const columns = h("div", { class: "row columns-list", role: "group", "aria-label": "Columns" });
  const typed = (key, placeholder) =>
    h("input", { placeholder, onchange: (event) => editor.set({ [key]: event.target.value.toWellFormed() }) });
  const [rows, worksheet] = [typed("rows", "All, or 1-10, 15"), typed("worksheet", "Found by itself")];
  const worksheetField = field("Worksheet", worksheet);
  const verdict = h("div", { class: "stack verdict", role: "status", tabindex: -1 });
  const picker = filePicker("Load a spreadsheet", { accept: ACCEPT }, ([file]) => load(file));
  const unload = () => (use(null), picker.firstChild.focus());
  const invitation = h("small", {}, "Write a card or an envelope for each row of a CSV or Excel file.");
  const loaded = h(
    "div",
    { class: "stack" },
    h("div", { class: "which" }, name, button("Remove the spreadsheet", unload, { symbol: "trash", bare: true })),
    h("small", {}, "Choose a column to put it in the text."),
    columns,
    h("div", { class: "columns" }, field("Rows to write", rows), worksheetField),
    verdict,
  );
  const whole = group("Spreadsheet", invitation, loaded, picker);
  const leafing = pager("Piece", (piece) => editor.set({ piece }, "piece"));

  function showProblems(problems) {
    const item = ({ row, column, sentence }) => {
      const onclick = () => editor.set({ piece: table.rows.indexOf(row) }, "piece");
      const where = h("b", {}, `Row ${row}${column ? `, ${column}` : ""}. `);
      return h("li", {}, h("button", { type: "button", onclick }, where, sentence));
    };
    const count = counted(new Set(problems.map((problem) => problem.row)).size, "row");
    const unlisted = problems.length - MOST_LISTED;
    verdict.replaceChildren(
      h("p", { class: "bad" }, `${count} can't be written. Mend the file and load it again, or leave them out above.`),
      h("ul", {}, problems.slice(0, MOST_LISTED).map(item), unlisted > 0 && h("li", {}, `And ${unlisted} more.`)),
    );
  }

  const check = latest(async (timed) => {
    const about = (checked = subject());
    verdict.replaceChildren(h("small", {}, "Checking every row…"));
    const found = await call(`write/rows?timed=${timed}`, editor.design).catch(({ message }) => ({ refusal: message }));
    checked = about === subject() ? about : null;
    if (!checked) return;
    if (found.refusal) return verdict.replaceChildren(h("p", { class: "bad" }, found.refusal));
    if (found.problems) return showProblems(found.problems);
    const time = found.duration_s ? `, ${clockTime(found.duration_s)} in all` : "";
    const shrunk = found.shrunk ? [`${counted(found.shrunk, "row")} had to be written smaller.`] : [];
    const notes = [...shrunk, ...found.notes].map((note) => h("small", {}, note));
    verdict.replaceChildren(h("p", { class: "good" }, `${counted(found.pieces, "piece")} ready${time}.`), ...notes);
    if (!timed) verdict.append(asking("How long will they take?"));
  });
  const asking = (label) => button(label, () => (verdict.focus(), check(true)));

  function show() {
    const { design } = editor;
    [invitation.hidden, loaded.hidden] = [Boolean(design.table), !design.table];
    name.textContent = design.table?.name ?? "";
    worksheetField.hidden = !/\.xls.$/i.test(name.textContent);
    if (document.activeElement !== rows) put(rows, design.rows);
    if (document.activeElement !== worksheet) put(worksheet, design.worksheet);
    const count = design.table && hasFields() ? (table?.rows.length ?? 0) : 0;
    leafing.set(Math.min(design.piece, count - 1), count);
  }

  const refresh = latest(async () => {
    let refusal;
    table = editor.design.table && (await call("write/table", editor.design).catch((error) => void (refusal = error)));
    const headings = [...new Set(table?.columns)].filter(Boolean);
    if (!refusal && String(headings) !== String([...columns.children].map((one) => one.textContent))) {
      columns.replaceChildren(...headings.map((heading) => button(heading, () => insert(`{{${heading}}}`))));
    }
    show();
    if (checked === subject()) return;
    checked = null;
    if (refusal) verdict.replaceChildren(h("p", { class: "bad" }, refusal.message));
    else if (!table || !hasFields()) verdict.replaceChildren();
    else if (table.rows.length > MOST_ROWS_CHECKED) verdict.replaceChildren(asking("Check every row"));
    else {
      verdict.replaceChildren(h("small", {}, "Checking every row…"));
      clearTimeout(timer);
      timer = setTimeout(() => check(table.rows.length <= MOST_ROWS_TIMED), CHECK_AFTER_MS);
    }
  });

  editor.watch(show);
  editor.draft.addEventListener("change", () => clearTimeout(timer));
  return Object.assign(whole, { load, refresh, pager: leafing });
}
