// What the check found on the page that is shown, and checking a photo of it.
import { acceptDrops, button, filePicker, h } from "../lib/dom.js";
import { onChange, sentence } from "./machine.js";

const VERDICTS = { pass: ["good", "Passed"], fail: ["bad", "Failed"], unverified: ["warn", "Not verified"] };

function faultLine(fault, at, pointOut) {
  const subject = fault.character ? `“${fault.character}” in “${fault.word}”` : "Ink";
  const point = () => pointOut(at);
  const words = h("span", {}, h("b", {}, subject), " ", h("small", {}, `${sentence(fault.kind)}: ${fault.detail}`));
  const number = h("span", { class: "number" }, String(at + 1));
  const pointing = { onclick: point, onpointerenter: point, onfocus: point };
  return h("li", {}, h("button", { type: "button", ...pointing }, number, words));
}

export function findingsView(machine, paper, openJob) {
  const body = h("div", { class: "findings" });
  const pages = h("div", { class: "row" });
  const working = h("p", { class: "hint", role: "status" });

  async function take([file]) {
    if (/\.penbot$/i.test(file.name)) return openJob([file]);
    working.textContent = "Checking the photo…";
    await machine.order(`photo?page=${machine.page}`, file).finally(() => (working.textContent = ""));
  }
  const picker = filePicker("Check a photo", { accept: "image/jpeg,image/png,image/tiff", symbol: "image" }, take);
  acceptDrops(paper.element, take);

  const draw = onChange((report) => {
    if (!report) {
      const words = "Faults show here, and are ringed on the sheet. To check real ink, drop a photo on the sheet.";
      return body.replaceChildren(h("p", { class: "hint" }, words));
    }
    const [tone, word] = VERDICTS[report.verdict];
    const source = report.photo && h("span", { class: "chip" }, "From your photo");
    body.replaceChildren(
      h("div", { class: "row" }, h("b", { class: `chip ${tone}` }, word), source),
      h("p", {}, sentence(report.summary.replace(/^Check \w+: /, ""))),
      h("ol", { "aria-label": "Faults" }, report.faults.map((fault, at) => faultLine(fault, at, paper.pointOut))),
    );
  });
  const drawPages = onChange((failed) => {
    pages.hidden = !failed.length;
    const buttons = failed.map((page) => button(`Page ${page + 1}`, () => machine.turnTo(page), { kind: "danger" }));
    pages.replaceChildren(h("span", { class: "hint" }, "Faults on"), ...buttons);
  });

  machine.addEventListener("change", () => {
    const { state } = machine;
    if (!state) return;
    draw(state.report);
    drawPages(state.job?.pages > 1 ? state.failed_pages : []);
    picker.firstChild.disabled = !state.job;
  });
  const head = h("div", { class: "row" }, h("h2", {}, "Check"), h("span", { class: "spacer" }), picker);
  return h("section", { class: "group check", "aria-label": "Check" }, head, working, pages, body);
}
