// Questions that wait for an answer.
import { button, h } from "./dom.js";

/** A dialog that stays open, with the reason, if `act` is refused. */
export function ask(title, verb, fields, act, kind = "primary") {
  const problem = h("p", { class: "problem", role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    await act().then(
      () => dialog.close(),
      (error) => (problem.textContent = error.message),
    );
    confirm.disabled = false;
  }
  const confirm = button(verb, null, { kind, type: "submit" });
  const buttons = h(
    "div",
    { class: "row" },
    h("span", { class: "spacer" }),
    button("Cancel", () => dialog.close()),
    confirm,
  );
  const form = h("form", { onsubmit }, h("h2", {}, title), fields, problem, buttons);
  const dialog = h("dialog", { class: "asking", "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input")?.select();
  return dialog;
}

/** For what can't be undone. Cancel has the focus. */
export function confirmed(title, words, verb) {
  return new Promise((resolve) => {
    const dialog = ask(title, verb, h("p", {}, words), async () => resolve(true), "danger");
    dialog.addEventListener("close", () => resolve(false));
  });
}
