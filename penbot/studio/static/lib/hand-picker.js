// Chooses, makes, renames, imports and removes the user's own hands. Every picker on the page shows the same choice.
import { call, download } from "./api.js";
import { ask } from "./dialogs.js";
import { button, field, filePicker, group, h, notify, select } from "./dom.js";

const CHOSEN = "penbot.own-hand";
const FIRST_TITLE = "My hand";

export const announce = () => dispatchEvent(new Event("hands-changed"));

export function writeWith(key) {
  sessionStorage["penbot.use-hand"] = key;
  location.hash = "write";
}

/**
 * A .group for a panel. Its `key` is null while the user has no hand, and `await ensure()` then makes a first one.
 * `onchoose(key)` is called whenever the key changes, but not for the one that it starts with.
 */
export async function handPicker(onchoose) {
  let hands = { offered: [], removed: [] };
  let making = null;
  const own = () => hands.offered.filter((hand) => hand.own);
  const title = () => own().find((hand) => hand.key === picker.key).title;
  const nameBox = (value) => h("input", { value, required: true, maxlength: 60, autocomplete: "off" });

  async function choose(key) {
    if (key) localStorage[CHOSEN] = key;
    await refresh();
    announce();
  }

  function make() {
    const name = nameBox(own().length ? `${FIRST_TITLE} ${own().length + hands.removed.length + 1}` : FIRST_TITLE);
    const shipped = hands.offered.filter((hand) => !hand.own && hand.key !== "random");
    const base = select(Object.fromEntries(shipped.map((hand) => [hand.key, hand.title])), () => {});
    base.value = "print";
    const fields = [field("Name", name), field("Start from", base, "This hand writes whatever you don't teach.")];
    ask("New hand", "Make", fields, async () =>
      choose((await call("hands", { title: name.value, base: base.value })).key),
    );
  }

  function rename() {
    const name = nameBox(title());
    const act = () => call(`hands/${picker.key}/rename`, { title: name.value }).then(() => choose());
    ask("Rename hand", "Rename", field("Name", name), act);
  }

  function remove() {
    const words = h("p", {}, `“${title()}” will leave your list. You can bring it back later.`);
    ask("Remove hand", "Remove", words, () => call(`hands/${picker.key}/remove`, {}).then(() => choose()));
  }

  function restore() {
    const which = select(
      Object.fromEntries(hands.removed.toReversed().map((hand) => [hand.key, hand.title])),
      () => {},
    );
    const act = () => call(`hands/${which.value}/restore`, {}).then(() => choose(which.value));
    ask("Bring back a hand", "Bring back", field("Removed hands", which), act);
  }

  async function open([file]) {
    const name =
      file.name
        .replace(/\.hand$/i, "")
        .slice(0, 60)
        .toWellFormed() || FIRST_TITLE;
    const hand = await call(`hands/import?${new URLSearchParams({ title: name })}`, file);
    await choose(hand.key);
    notify(`“${hand.title}” is now one of your hands.`);
  }

  const list = h("select", { "aria-label": "Your hand", onchange: () => choose(list.value) });
  const bare = (symbol) => ({ symbol, bare: true, kind: "quiet" });
  const needOne = [
    button("Rename hand", rename, bare("pen")),
    button("Download hand", () => download(`hands/${picker.key}/file`, undefined, `${title()}.hand`), bare("download")),
    button("Remove hand", remove, bare("trash")),
  ];
  const back = button("Bring back a removed hand", restore, bare("undo"));
  const tools = [
    button("New", make, { symbol: "plus", "aria-label": "New hand" }),
    h("span", { class: "spacer" }),
    filePicker("Open a hand file", { accept: ".hand", ...bare("upload") }, open),
  ];
  const picker = group("Your hand", list, h("div", { class: "row hand-tools" }, tools, needOne, back));

  let asked = 0;
  async function refresh() {
    const turn = ++asked;
    const found = await call("hands");
    if (turn < asked && hands.offered.some((hand) => hand.key === localStorage[CHOSEN])) return;
    hands = found;
    const before = picker.key;
    picker.key = (own().find((hand) => hand.key === localStorage[CHOSEN]) ?? own().at(-1))?.key ?? null;
    const options = own().map((hand) =>
      h("option", { value: hand.key, selected: hand.key === picker.key }, hand.title),
    );
    list.replaceChildren(...(picker.key ? options : [h("option", {}, `${FIRST_TITLE} (not begun)`)]));
    for (const control of [list, ...needOne]) control.disabled = !picker.key;
    back.hidden = !hands.removed.length;
    if (before !== undefined && before !== picker.key) onchoose(picker.key);
  }

  picker.ensure = async () => {
    if (!picker.key) {
      making ??= call("hands", { title: FIRST_TITLE }).then((hand) => choose(hand.key));
      await making.finally(() => (making = null));
    }
    return picker.key;
  };
  await refresh();
  addEventListener("hands-changed", refresh);
  return picker;
}
