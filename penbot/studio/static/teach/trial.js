// Some words in the hand as it now is.
import { call, latest } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { thumbnail } from "../lib/ink.js";

const WIDTH_PX = 900;

/** Words with the symbol in them. One that the base may lack is shown only once it is taught. */
function wordsFor(symbol, taught) {
  if (/^[a-z]$/.test(symbol)) return "the five boxing wizards jump quickly";
  if (/^[A-Z]$/.test(symbol)) return "THE FIVE BOXING WIZARDS JUMP QUICKLY";
  if (/^\d$/.test(symbol)) return "14 May 1987, 20:35 in room 6";
  return `With love ${taught.includes(symbol) ? symbol : ""}`.trim();
}

export function trial(samples, draft) {
  let seed = 1;
  const picture = h("div", { class: "trial-sheet" });
  const problem = h("p", { class: "problem", role: "alert" });
  const text = h("input", { "aria-label": "Words to try", maxlength: 120, value: draft.value.words });
  const refresh = latest(async () => {
    text.placeholder = wordsFor(draft.value.symbol, samples.taught);
    try {
      const asked = {
        hand: draft.value.hand,
        text: text.value.trim() || text.placeholder,
        seed,
        taught: samples.taught,
      };
      picture.replaceChildren(thumbnail(await call("teach/trial", asked), "The words in your hand", WIDTH_PX));
      problem.textContent = "";
    } catch (error) {
      problem.textContent = error.message;
    }
  });
  text.addEventListener("input", () => {
    draft.amend((value) => (value.words = text.value));
    refresh();
  });
  samples.addEventListener("taught", () => refresh());
  draft.addEventListener(
    "change",
    () => text.placeholder !== wordsFor(draft.value.symbol, samples.taught) && refresh(),
  );
  const again = button("Write it again", () => refresh(++seed), { symbol: "again", bare: true });
  const head = h("div", { class: "trial-head" }, h("h2", {}, "Try it"), text, again);
  const hint = h("small", {}, "Dark letters come from your samples. Grey ones have none yet.");
  return { element: h("section", { class: "card trial" }, head, picture, problem, hint), refresh };
}
