// The panel's group for who writes: a picture of each hand, and its slant, variety and joining.
import { call, latest } from "../lib/api.js";
import { button, group, h, slider } from "../lib/dom.js";
import { thumbnail } from "../lib/ink.js";
import { freshSeed } from "./current.js";

const percent = (share) => `${Math.round(100 * share)} %`;
const SETTINGS = {
  slant_deg: ["Slant", { min: -30, max: 45, step: 1, show: (degrees) => `${Math.round(degrees)}°` }],
  variety: ["Variety", { min: 0, max: 1, step: 0.01, show: percent }],
  joining: ["Joining", { min: 0, max: 1, step: 0.01, show: percent }],
};
const AS_TAUGHT = { slant_deg: null, variety: null, joining: null };

export const useHand = (editor, hand) => editor.set({ hand, ...AS_TAUGHT });

/** The group has showStyle(style), for the settings that are left to the hand, and refresh(). */
export function handGroup(editor) {
  let style = {};
  let stale = true;
  let listed = "";
  const pictures = h("div", { class: "hands", role: "radiogroup", "aria-label": "Hand" });
  const sliders = Object.entries(SETTINGS).map(([key, [label, range]]) => [
    key,
    slider(label, range, (value) => editor.set({ [key]: value }, key)),
  ]);
  const again = button("Write it all again", () => editor.set({ seed: freshSeed() }), { symbol: "again" });
  const reset = button("Reset", () => (editor.set(AS_TAUGHT), again.focus()), { kind: "quiet" });
  const tools = h("div", { class: "row" }, again, h("span", { class: "spacer" }), reset);
  const settings = h("div", { class: "settings" }, sliders.map(([, one]) => one));
  const hint = h("small", {}, "Or click one word on the sheet to write only that again.");
  const whole = group("Hand", pictures, settings, tools, hint);

  function show() {
    const { design } = editor;
    for (const radio of pictures.querySelectorAll("input")) radio.checked = radio.value === design.hand;
    for (const [key, control] of sliders) control.set(design[key] ?? style[key] ?? 0);
    reset.hidden = sliders.every(([key]) => design[key] == null);
  }

  function card({ key, title, about }) {
    const radio = h("input", { type: "radio", name: "write-hand", value: key, onchange: () => useHand(editor, key) });
    return h("label", { title: about }, radio, h("span", { class: "picture" }), h("span", { class: "name" }, title));
  }

  const list = latest(async () => {
    const { offered } = await call("hands");
    const hands = [...offered.filter((hand) => hand.own), ...offered.filter((hand) => !hand.own)];
    const same = JSON.stringify(hands) === listed; // Then the cards stay, and one of them may keep the focus.
    listed = JSON.stringify(hands);
    if (!same) pictures.replaceChildren(...hands.map(card), h("a", { href: "#teach" }, "Teach it your own"));
    show();
    for (const [at, { key, own }] of hands.entries()) {
      const picture = pictures.children[at].querySelector(".picture");
      if (picture.firstChild && !own) continue;
      // One hand that can't write the sample must not hide the others.
      const sheet = await call(`write/sample?${new URLSearchParams({ hand: key })}`).catch(() => null);
      if (sheet) picture.replaceChildren(Object.assign(thumbnail(sheet, "", 120), { ariaHidden: "true" }));
    }
  });

  addEventListener("hands-changed", () => (stale = true));
  whole.refresh = () => {
    if (stale) list();
    stale = false;
  };
  whole.showStyle = (given) => ((style = given), show());
  editor.watch(show);
  return whole;
}
