// Drive: a job on a machine or the simulator. It is started with the page, since the top bar shows the machine.
import { call } from "../lib/api.js";
import { h, setText } from "../lib/dom.js";
import { Draft } from "../lib/draft.js";
import { controlBar, topBar } from "./controls.js";
import { findingsView } from "./findings.js";
import { jobView, unfinishedView } from "./job.js";
import { jogView } from "./jog.js";
import { Machine } from "./machine.js";
import { paperView } from "./paper.js";
import { questionView } from "./question.js";
import { setupView } from "./setup.js";

const FRESH = { machine: "grbl", port: "sim", rig: "ideal", check: "finish", rows: "left", step_mm: 10 };

export async function start(root) {
  const machine = new Machine();
  document.getElementById("machine-state").append(topBar(machine));
  await machine.look();
  // The rest waits until it is wanted: listing the machines would hold up the first preview.
  let built;
  root.addEventListener("shown", async () => (await (built ??= build(root, machine)))());
}

/** Gives what is to be done each time that the view is shown. */
async function build(root, machine) {
  const [draft, offers] = await Promise.all([Draft.open("drive", FRESH), call("drive/offers")]);
  const setup = setupView(machine, draft, offers);
  const job = jobView(machine, draft, offers);
  const unfinished = unfinishedView(machine, draft);
  const paper = paperView(machine);
  const problem = h("p", { class: "problem", role: "alert" });
  const toWrite = h("a", { href: "#write" }, "Go to Write");
  const empty = h("p", { class: "empty", hidden: true }, "There is nothing to write yet. ", toWrite);
  paper.element.append(empty);

  machine.addEventListener("change", () => {
    const { refused, message, job: loaded } = machine.state ?? {};
    const ofJob = loaded ? loaded.misfit || loaded.warning : job.problem;
    setText(problem, machine.lost || (refused && message) || ofJob || "");
    empty.hidden = Boolean(loaded) || !job.problem;
  });
  const middle = h("div", { class: "middle" }, paper.element, findingsView(machine, paper, job.open));
  root.append(
    h("div", { class: "panel" }, unfinished, setup, job, jogView(machine, draft, offers, job.refresh)),
    h("div", { class: "stage" }, problem, questionView(machine, root), middle, controlBar(machine, draft, job)),
  );
  await machine.look();
  return () => Promise.all([setup.lookForPorts(), job.refresh(), unfinished.refresh()]);
}
