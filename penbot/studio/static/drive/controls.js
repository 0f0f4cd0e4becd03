// Start, pause and stop, with how far the job has got: under the sheet, and in short in the top bar of every view.
import { confirmed } from "../lib/dialogs.js";
import { button, clockTime, h, icon, setText } from "../lib/dom.js";

const PHASES = {
  moving: "Moving",
  writing: "Writing",
  pausing: "Pausing…",
  paused: "Paused",
  stopping: "Stopping…",
};
const ENDINGS = { finished: "Finished", stopped: "Stopped", failed: "Stopped by a problem" };

function standing({ state, lost }) {
  if (lost) return ["bad", "Studio not answering"];
  if (state.question && state.phase !== "paused") return ["warn", "Needs you"];
  if (state.phase === "writing" && state.done === 1) return ["good", "Finishing…"];
  if (state.phase === "writing") return ["good", `Writing ${Math.floor(100 * state.done)}%`];
  if (state.phase !== "idle") return [state.phase === "moving" ? "good" : "warn", PHASES[state.phase]];
  if (state.pen_down) return ["warn", "Pen is down"];
  if (state.ending === "finished" && state.failed_pages.length) return ["bad", "Finished with faults"];
  return [{ finished: "good", stopped: "warn", failed: "bad" }[state.ending] ?? "", ENDINGS[state.ending] ?? ""];
}

const canStop = (machine) => machine.busy || Boolean(machine.state?.position_mm);
const stopButton = (machine, more) =>
  button("Stop", () => machine.order("stop"), { kind: "danger", symbol: "stop", ...more });

export function topBar(machine) {
  const chip = h("a", { href: "#drive" });
  const stop = stopButton(machine, { "aria-label": "Stop the machine", hidden: true });
  machine.addEventListener("change", () => {
    const [tone, words] = standing(machine);
    Object.assign(chip, { className: `chip ${tone}`, hidden: !words });
    setText(chip, words);
    stop.hidden = !canStop(machine);
    document.title = `${machine.busy ? `${words} · ` : ""}penbot studio`;
  });
  return h("div", { class: "row" }, chip, stop);
}

export function controlBar(machine, draft, job) {
  let starting = false;

  async function start(frame) {
    if (starting) return;
    starting = true;
    try {
      // A click that was meant for Pause may come just after the end.
      const again = machine.state.ending === "finished" && draft.value.port !== "sim";
      if (again && !(await confirmed("Write it again", "Lay a fresh sheet first.", "Write again"))) return;
      const serial = await job.settle();
      const choice = draft.value;
      if (serial !== null) await machine.order("start", { choice, serial, frame, again: choice.rows === "all" });
    } finally {
      starting = false;
    }
  }

  async function startOver() {
    const { number } = machine.state;
    const words = "The half-written sheet is given up, and can't be resumed. Lay a fresh one first.";
    if (!(await confirmed("Start over", words, "Start over"))) return;
    await machine.order("discard", { number });
    await start(false);
  }

  /** One button, so that the focus stays on it from Start to Pause to Resume. */
  function next() {
    const { phase, question, number } = machine.state;
    if (phase === "paused") return ["Resume", () => machine.order("answer", { number: question.number, key: "go" })];
    if (phase === "writing" && !question) return ["Pause", () => machine.order("pause")];
    if (phase === "writing" || phase === "pausing") return ["Pause", false];
    if (number) return ["Resume", !machine.busy && (() => machine.order("resume", { choice: draft.value, number }))];
    return ["Start", !machine.busy && ready() && (() => start(false))];
  }

  // An unfinished job may be a list, which must not be begun again without its record.
  const ready = () => Boolean(machine.state.job) && !machine.state.job.misfit && machine.state.source !== "unfinished";
  // The second click of a double one would pause what the first has begun.
  function onclick(event) {
    const [, act] = next();
    if (act && event.detail < 2) return act();
  }
  const main = button("Start", onclick, { kind: "primary main" });
  const [playIcon, pauseIcon] = [icon("play"), icon("pause")];
  main.prepend(playIcon, pauseIcon);
  const over = button("Start over", startOver, { symbol: "again", hidden: true });
  const frameHint = "Go round the ink with the pen up, then ask whether to write";
  const frame = button("Frame first", () => start(true), { symbol: "fit", title: frameHint });
  const stop = stopButton(machine);
  const progress = h("progress", { max: 1, value: 0, "aria-label": "Progress" });
  const [said, time] = [h("span", { role: "status" }), h("span", { class: "hint" })];
  const turn = (label, symbol, by) =>
    button(label, () => machine.turnTo(machine.page + by), { symbol, bare: true, kind: "quiet" });
  const [before, after, pageNumber] = [turn("Page before", "left", -1), turn("Page after", "right", 1), h("span")];
  const pager = h("span", { class: "row pager", hidden: true }, before, pageNumber, after);

  machine.addEventListener("change", () => {
    const { state, busy, page } = machine;
    if (!state) return;
    const [label, act] = next();
    setText(main.lastChild, label);
    main.ariaDisabled = !act || Boolean(machine.lost);
    playIcon.toggleAttribute("hidden", label === "Pause");
    pauseIcon.toggleAttribute("hidden", label !== "Pause");
    over.disabled = Boolean(machine.lost);
    over.hidden = busy || !state.number || !ready();
    frame.hidden = !over.hidden;
    frame.disabled = busy || over.disabled || !ready();
    stop.disabled = !canStop(machine);
    progress.value = state.done;
    const waiting = state.question && "Waiting for you";
    const doing = state.phase === "paused" ? "Paused, with the pen up" : waiting || PHASES[state.phase];
    const words = machine.lost ? "Not connected" : doing;
    setText(said, words ?? ((!state.refused && state.message) || ENDINGS[state.ending] || (ready() ? "Ready" : "")));
    const left = state.done ? " left" : " of machine time";
    setText(time, state.left_s ? `${clockTime(state.left_s)}${left}` : "");
    pager.hidden = !(state.job?.pages > 1);
    setText(pageNumber, `Page ${page + 1} of ${state.job?.pages}`);
    [before.disabled, after.disabled] = [page === 0, page + 1 >= state.job?.pages];
  });
  const gauge = h("div", { class: "gauge" }, h("div", {}, said, time), progress);
  return h("div", { class: "bar foot controls" }, main, over, frame, stop, gauge, pager);
}
