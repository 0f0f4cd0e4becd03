// The pad that shows what each reader makes of the user's writing.
import { call, latest } from "../lib/api.js";
import { button, h, select } from "../lib/dom.js";
import { Pad } from "./pad.js";

const READERS = {
  neural: ["Neural", "Follows the pen, with a network"],
  template: ["Template", "Follows the pen, against models"],
  line: ["Line", "Sees a picture; knows Chinese"],
  fuzzy: ["Fuzzy", "Sees a picture, and says why"],
};
const ALPHABETS = { "": "Anything", lower: "Small letters", upper: "Capitals", letters: "Letters", digits: "Digits" };

function reading({ text, alternatives }) {
  if (!text) return [h("p", { class: "answer none" }, "–")];
  const share = ({ confidence }) => `${Math.round(100 * confidence)} %`;
  const others = alternatives.slice(1, 4).filter(({ confidence }) => confidence >= 0.01);
  return [
    h("p", { class: "answer" }, text),
    h("progress", { value: alternatives[0].confidence, "aria-label": "Confidence" }),
    h(
      "small",
      {},
      `Confidence ${share(alternatives[0])}`,
      others.map((one) => ` · ${one.text} ${share(one)}`),
    ),
  ];
}

export function readingPad(draft) {
  let asked = null;
  const pad = new Pad("Reading pad", { width: 16 }, (stroke) => draft.change((value) => value.scribble.push(stroke)));
  const alphabet = select(ALPHABETS, () => show());
  const clear = button("Clear", () => draft.change((value) => (value.scribble = [])), { symbol: "close" });
  const answers = Object.fromEntries(Object.keys(READERS).map((reader) => [reader, h("div", { class: "reading" })]));
  const cards = Object.entries(READERS).map(([reader, [name, about]]) =>
    h(
      "section",
      { class: "card", "aria-label": `${name} reader` },
      h("h2", {}, name),
      h("small", {}, about),
      answers[reader],
    ),
  );
  const reasons = h("ul", {});
  const why = h("section", { class: "card why", hidden: true }, h("h2", {}, "The fuzzy reader's reasons"), reasons);
  const problem = h("p", { class: "problem", role: "alert" });

  const read = latest(async (scribble) => {
    problem.textContent = "";
    const refused = (error) => void (problem.textContent = error.message);
    const found = scribble.ink.length ? await call("teach/read", scribble).catch(refused) : null;
    for (const [reader, answer] of Object.entries(answers)) answer.replaceChildren(...reading(found?.[reader] ?? {}));
    reasons.replaceChildren(...(found?.fuzzy.reasons ?? []).map((reason) => h("li", {}, reason)));
    why.hidden = !reasons.children.length;
  });

  function show() {
    const scribble = { ink: draft.value.scribble, alphabet: alphabet.value || null };
    if (element.hidden || JSON.stringify(scribble) === asked) return;
    asked = JSON.stringify(scribble);
    pad.show(scribble.ink);
    read(scribble);
  }

  const words = h(
    "div",
    { class: "spacer" },
    h("h2", {}, "Write a letter or a few words"),
    h("p", { class: "hint" }, "Four readers try to read it. This teaches your hand nothing."),
  );
  const element = h(
    "div",
    { class: "work", hidden: true },
    h("div", { class: "prompt" }, words, h("label", { class: "row" }, "Expect", alphabet), clear),
    h("div", { class: "box" }, pad.element),
    problem,
    h("div", { class: "readers", "aria-live": "polite" }, cards),
    why,
  );
  draft.addEventListener("change", show);
  return { element, show };
}
