// What the machine asks. The dialog is not modal: Stop, the sheet and the other views stay within reach.
import { button, h } from "../lib/dom.js";
import { onChange, sentence } from "./machine.js";

function answerButton(words, onclick, kind) {
  const [label, ...picture] = words.split("\n");
  const one = button(sentence(label), onclick, { kind });
  if (picture.length) one.prepend(h("pre", { "aria-hidden": "true" }, picture.join("\n").replaceAll("#", "█")));
  return one;
}

export function questionView(machine, root) {
  const dialog = h("dialog", { class: "question", tabindex: -1, "aria-labelledby": "drive-question" });
  let pressed;

  const draw = onChange((question) => {
    if (!question) return;
    const keys = Object.keys(question.answers);
    const buttons = keys.map((key) => {
      function answer() {
        pressed = { key, keys: keys.join() };
        return machine.order("answer", { number: question.number, key });
      }
      return answerButton(question.answers[key], answer, keys.length === 1 || key === "enter" ? "primary" : "");
    });
    dialog.replaceChildren(h("p", { id: "drive-question" }, question.text), h("div", { class: "row" }, buttons));
    dialog.open = true;
    // Only a pen's steps are pressed again and again. Any other Enter must not agree to something unread.
    const stepping = keys.includes("enter") && pressed?.keys === keys.join() && pressed.key !== "enter";
    if (!root.hidden) (stepping ? buttons[keys.indexOf(pressed.key)] : dialog).focus();
  });

  machine.addEventListener("change", () => {
    const { question, phase } = machine.state ?? {};
    const asking = Boolean(question) && phase !== "paused";
    draw(asking ? question : null);
    // Between a pen's steps it stays, so that the buttons don't jump.
    dialog.open = asking || (dialog.open && phase === "moving" && Boolean(pressed?.keys.includes("enter")));
  });
  root.addEventListener("shown", () => dialog.open && dialog.focus());
  return dialog;
}
