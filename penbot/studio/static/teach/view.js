// Teaching a hand by writing its letters, on the screen or on paper.
import { acceptDrops, button, h, setText, tabs } from "../lib/dom.js";
import { Draft } from "../lib/draft.js";
import { handPicker, writeWith } from "../lib/hand-picker.js";
import { Alphabet, isHanzi, isNamed, nameOf } from "./alphabet.js";
import { Boxes } from "./boxes.js";
import { paperForm } from "./paper.js";
import { readingPad } from "./readers.js";
import { Samples } from "./samples.js";
import { trial } from "./trial.js";

const FRESH = { hand: null, edits: {}, waiting: {}, symbol: "a", scribble: [], words: "" };

function adviceOn(symbol) {
  if (isNamed(symbol)) return `Write it on the solid line. In a text, type ${symbol} to use it.`;
  if (isHanzi(symbol)) return "Fill the square, in your usual stroke order.";
  const place = /[\p{Lu}\d]/u.test(symbol) ? "Reach up to the top line." : "The shaded band is as high as an x.";
  return `${place} One box is enough; more add variety.`;
}

export async function start(root) {
  const draft = await Draft.open("teach", FRESH);
  const picker = await handPicker(() => samples.open());
  const samples = new Samples(draft, picker);
  const choose = (symbol) => draft.amend((value) => (value.symbol = symbol));
  const alphabet = new Alphabet(samples, (symbol) => (showMode("letters"), choose(symbol)));
  const [boxes, paper, words, readers] = [
    new Boxes(samples),
    paperForm(samples),
    trial(samples, draft),
    readingPad(draft),
  ];

  const [model, title, advice] = [
    h("div", { class: "model", "aria-hidden": "true" }),
    h("h2", {}),
    h("p", { class: "hint" }),
  ];
  const [progress, count] = [h("progress", { "aria-label": "Progress" }), h("small", {})];
  const [remarks, problem] = [
    h("p", { class: "remarks", role: "status" }),
    h("p", { class: "problem", role: "alert" }),
  ];
  const state = h("span", { class: "chip", role: "status" });
  const step = (by) => choose(alphabet.beside(draft.value.symbol, by) ?? draft.value.symbol);
  const back = button("Back", () => step(-1), { symbol: "left" });
  const next = button("Next", () => step(1), { symbol: "right", kind: "primary next" });
  const more = button("Another box", () => boxes.add(), { symbol: "plus", kind: "quiet" });
  const prompt = h("div", { class: "spacer", "aria-live": "polite" }, title, advice);
  const letters = h(
    "div",
    { class: "work" },
    h("div", { class: "prompt" }, model, prompt, h("div", { class: "progress" }, count, progress)),
    boxes.element,
    h("div", { class: "row" }, more, h("span", { class: "spacer" }), back, next),
    remarks,
    problem,
    words.element,
  );

  function showMode(mode) {
    modes.select(mode);
    letters.hidden = mode !== "letters";
    readers.element.hidden = mode !== "readers";
    readers.show();
  }

  async function write() {
    await samples.save();
    if (!samples.problem) writeWith(picker.key);
  }

  const modes = tabs("Teach or read", { letters: "Letters", readers: "Reading pad" }, showMode);
  const use = button("Write with this hand", write, { symbol: "pen" });
  const bar = h("div", { class: "bar" }, modes, draft.controls(root), h("span", { class: "spacer" }), state, use);

  samples.addEventListener("change", ({ symbols }) => {
    const { symbol } = draft.value;
    if (symbols.length && !symbols.includes(symbol)) return choose(symbols[0]); // Show what was undone, or added.
    const { name, done, all } = alphabet.show(symbol);
    boxes.show(symbol);
    model.textContent = isNamed(symbol) ? "✎" : symbol;
    setText(title, symbol === ":signature:" ? "Write your signature" : `Write “${nameOf(symbol)}”`);
    setText(advice, adviceOn(symbol));
    setText(remarks, [symbol, ""].flatMap((key) => samples.remarks[key] ?? []).join("\n"));
    setText(problem, samples.problem);
    setText(state, samples.problem ? "Not taught" : samples.saved ? "Saved" : "Saving…");
    Object.assign(progress, { max: all, value: done });
    count.textContent = `${done} of ${all} ${name}`;
    state.hidden = use.disabled = !picker.key;
    back.ariaDisabled = String(!alphabet.beside(symbol, -1));
    next.ariaDisabled = String(!alphabet.beside(symbol, 1));
  });

  draft.takeOver = (value) => samples.open(value);
  await samples.open();
  const panel = h("div", { class: "panel" }, picker, alphabet.element, paper.element);
  root.append(panel, h("div", { class: "stage" }, bar, letters, readers.element));
  acceptDrops(root, paper.read);
  root.addEventListener("shown", () => Promise.all([samples.review(), words.refresh()]));
}
