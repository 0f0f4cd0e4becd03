// A view's work in progress, with undo. The studio keeps it on disk; the browser keeps a copy as well, written at once,
// since a tab can close before a request has left it.
import { call, latest } from "./api.js";
import { button, h } from "./dom.js";

const MOST_UNDOS = 200;
const MERGE_MS = 800;
const opened = [];

async function newestCopy(view) {
  const [kept, own] = [await call(`drafts/${view}`), JSON.parse(localStorage.getItem(`penbot.${view}`))];
  if (!own || own.saved_ms <= kept?.saved_ms) return kept;
  await call(`drafts/${view}`, own); // It was made while the studio was away.
  return own;
}

/** Takes in what other tabs and devices have done, which the next change here would otherwise write over. */
export async function catchUp() {
  for (const draft of opened) {
    const newest = await newestCopy(draft.view);
    if (!(newest?.saved_ms > draft.savedMs)) continue;
    draft.savedMs = newest.saved_ms;
    await draft.takeOver({ ...draft.value, ...newest.value });
  }
}

export class Draft extends EventTarget {
  #past = [];
  #future = [];
  #last = {};

  static async open(view, fresh) {
    const newest = await newestCopy(view);
    return new Draft(view, { ...fresh, ...newest?.value }, newest?.saved_ms ?? 0);
  }

  constructor(view, value, savedMs) {
    super();
    Object.assign(this, { view, value, savedMs });
    this.send = latest((stored) => call(`drafts/${view}`, stored));
    opened.push(this);
  }

  /** Shows a value that is already stored. Undo goes back to this tab's own. */
  takeOver(value) {
    this.#past.push(this.value);
    this.#future = [];
    this.#last = {};
    this.value = value;
    this.dispatchEvent(new Event("change"));
  }

  /** `edit` alters a copy of the value. Changes of one `kind` in quick succession are undone together. */
  change(edit, kind) {
    const value = structuredClone(this.value);
    edit(value);
    if (!kind || kind !== this.#last.kind || Date.now() - this.#last.timeMs > MERGE_MS) this.#past.push(this.value);
    this.#past = this.#past.slice(-MOST_UNDOS);
    this.#future = [];
    this.#set(value, kind);
  }

  /** A change that undo leaves alone, such as which thing is shown. `edit` alters every step in place. */
  amend(edit) {
    for (const value of [...this.#past, this.value, ...this.#future]) edit(value);
    this.#set(this.value);
  }

  /** Starts afresh, with nothing to undo. */
  reset(value) {
    this.#past = [];
    this.#future = [];
    this.#set(value);
  }

  undo() {
    this.#step(this.#past, this.#future);
  }

  redo() {
    this.#step(this.#future, this.#past);
  }

  /** Undo and redo buttons, with the usual keys while `root` is shown. */
  controls(root) {
    const undo = button("Undo", () => this.undo(), { kind: "quiet", symbol: "undo", bare: true, disabled: true });
    const redo = button("Redo", () => this.redo(), { kind: "quiet", symbol: "redo", bare: true, disabled: true });
    this.addEventListener("change", () => {
      undo.disabled = !this.#past.length;
      redo.disabled = !this.#future.length;
    });
    addEventListener("keydown", (event) => {
      const key = event.key?.toLowerCase();
      if (root.hidden || !(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
      event.preventDefault();
      if (event.target.closest("dialog")) return; // It would undo work that is out of sight.
      if (key === "y" || event.shiftKey) this.redo();
      else this.undo();
    });
    return h("span", { class: "row" }, undo, redo);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.value);
    this.#set(from.pop());
  }

  #set(value, kind) {
    this.value = value;
    this.#last = { kind, timeMs: Date.now() };
    this.dispatchEvent(new Event("change"));
    // Later than the copy that it came from, even if another device's clock wrote that.
    const stored = { value, saved_ms: (this.savedMs = Math.max(Date.now(), this.savedMs + 1)) };
    this.send(stored);
    try {
      localStorage.setItem(`penbot.${this.view}`, JSON.stringify(stored));
    } catch {
      // Too large for the browser: the studio's copy must do.
    }
  }
}
