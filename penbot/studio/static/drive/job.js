// Which job is at hand: the sheet from Write, an opened file, or one that was left unfinished.
import { call, download, latest } from "../lib/api.js";
import { confirmed } from "../lib/dialogs.js";
import { button, field, filePicker, group, h, notify, put, select, setText } from "../lib/dom.js";
import { currentDesign } from "../write/current.js";
import { onChange } from "./machine.js";

const CHECKS = {
  finish: "At the end",
  pause: "While writing, and pause at a fault",
  repair: "At the end, and redraw missing ink",
  none: "Never",
};
const ROWS = { left: "All not yet written", all: "All, even if written before", one: "Only the one in Write" };
const DATES = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });
const SOURCES = { write: "From Write", file: "From a file", unfinished: "Left unfinished" };

/** Tells whether Write has changed since a file was opened, or an unfinished job taken up. */
function digest(design) {
  let hash = 0;
  for (const letter of JSON.stringify(design)) hash = (hash * 65599 + letter.codePointAt(0)) % 68719476731;
  return hash;
}

export function jobView(machine, draft, offers) {
  const choose = (name) => (value) => draft.change((choice) => (choice[name] = value));
  const takeMachine = (profile) => {
    const found = offers.machines.find((one) => one.profile === profile);
    if (found) choose("machine")(found.name);
  };
  const markOf = (design) => digest([design, draft.value.machine, draft.value.rows]);
  const [title, about] = [h("p", { class: "title" }), h("small")];
  const checks = select(CHECKS, choose("check"));
  const rows = select(ROWS, (value) => (choose("rows")(value), refresh()));
  const saveRecord = () => download("drive/record", undefined, "record.csv");
  const record = button("Download the record of written rows", saveRecord, { symbol: "download", bare: true });
  const list = h("div", { class: "beside", hidden: true }, field("Spreadsheet rows", rows), record);

  /** Plans Write's sheet for the chosen machine. With `keep`, the result of writing the same ink stays on show. */
  async function load(keep = false) {
    const design = await currentDesign();
    const { machine: name, rows: which } = draft.value;
    const mark = markOf(design);
    whole.problem = "";
    try {
      const allRows = Boolean(design.table) && which !== "one";
      return await machine.order("load", { design, machine: name, all_rows: allRows, keep });
    } catch (error) {
      whole.problem = error.message;
      return null;
    } finally {
      choose("loaded")(mark);
      await machine.look();
    }
  }

  /** Results and opened files stay on show until the design or the machine is changed. */
  const refresh = latest(async () => {
    const design = await currentDesign();
    list.dataset.wanted = Boolean(design.table);
    if (machine.busy) return;
    if (design.machine !== draft.value.design_machine) {
      choose("design_machine")(design.machine);
      takeMachine(design.machine);
    }
    const { job, source } = machine.state;
    if (!job || source === "write" || markOf(design) !== draft.value.loaded) await load(true);
  });

  /** The serial to start, or null. Nothing is started that has not been on show. */
  async function settle() {
    if (machine.state.source !== "write") return machine.state.serial;
    const laid = await load(); // Even if unchanged: the machine's corner or pen heights may have been set since.
    if (laid?.changed) notify("The sheet has changed. Look at it, and start again.");
    return laid && !laid.changed ? laid.serial : null;
  }

  async function open([file]) {
    const name = await machine.order("open", file);
    await machine.look();
    takeMachine(name);
    whole.problem = "";
    choose("loaded")(markOf(await currentDesign()));
  }

  const back = button("Use the Write sheet", () => load(), { symbol: "text" });
  const opener = filePicker("Open a job file", { accept: ".penbot" }, open);
  const tools = h("div", { class: "row" }, opener, back);
  const whole = group("Job", h("div", {}, title, about), list, field("Check the writing", checks), tools);

  function draw() {
    const { job, source } = machine.state ?? {};
    setText(title, job ? job.title || "A drawing" : "No job yet");
    const turned = job?.rotate_deg ? `, turned ${job.rotate_deg}° anticlockwise` : "";
    const [x, y] = job?.origin_mm?.map((mm) => Number(mm.toFixed(1))) ?? [];
    const laid = x === undefined ? "" : ` Lay its bottom left corner at X ${x}, Y ${y}${turned}.`;
    setText(about, job ? `${SOURCES[source]}, for ${job.machine}.${laid}` : "Write something, or open a job file.");
    put(checks, draft.value.check);
    put(rows, draft.value.rows);
    back.hidden = source === "write";
    list.hidden = source !== "write" || list.dataset.wanted !== "true";
    for (const control of [back, opener.firstChild, checks, rows]) control.disabled = machine.busy;
    checks.querySelector("[value=repair]").disabled = draft.value.port !== "sim";
  }
  machine.addEventListener("change", draw);
  let chosenMachine = draft.value.machine;
  draft.addEventListener("change", () => {
    if (draft.value.port !== "sim" && draft.value.check === "repair") choose("check")("finish");
    if (chosenMachine !== draft.value.machine && machine.state.source === "write") refresh();
    chosenMachine = draft.value.machine;
    draw();
  });
  return Object.assign(whole, { settle, open, refresh, problem: "" });
}

export function unfinishedView(machine, draft) {
  const list = h("ul");
  const whole = group("Unfinished", list);
  whole.hidden = true;

  function line({ number, page, header }) {
    const name = header ? header.title || "A drawing" : "A damaged job";
    async function discard() {
      if (!(await confirmed("Discard job", `“${name}” can't be resumed after this.`, "Discard"))) return;
      await machine.order("discard", { number });
      await whole.refresh();
    }
    const when = header && DATES.format(header.started_s * 1000);
    const where = header && `${header.machine}, ${header.simulated ? "simulator" : header.port}`;
    const pages = header?.pages > 1 ? ` · page ${page + 1} of ${header.pages}` : "";
    const resume = () => machine.order("resume", { choice: draft.value, number });
    return h(
      "li",
      {},
      h("div", {}, h("p", { class: "title" }, name), header && h("small", {}, `${where} · ${when}${pages}`)),
      header && button(`Finish “${name}”`, resume, { symbol: "play", bare: true }),
      button(`Discard “${name}”`, discard, { symbol: "trash", bare: true, kind: "quiet" }),
    );
  }

  const draw = onChange((jobs) => list.replaceChildren(...jobs.map(line)));
  whole.refresh = latest(async () => {
    const jobs = machine.busy ? [] : await call("drive/unfinished");
    draw(jobs);
    whole.hidden = !jobs.length;
  });
  const follow = onChange(() => whole.refresh());
  machine.addEventListener("change", () => {
    if (machine.state?.phase !== "moving") follow(machine.busy, machine.state?.serial);
  });
  return whole;
}
