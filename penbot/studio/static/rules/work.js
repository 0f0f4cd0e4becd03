// What is open, what is selected in it, and the requests that change it. Fires "shown" whenever any of these changes.
import { call, latest } from "../lib/api.js";
import { announce } from "../lib/hand-picker.js";

// `unsaved` holds rules as a hand file has them, by the hand's key. `trail` is the symbols that led to an open part.
export const FRESH = { symbol: "a", form: 0, place: "alone", trail: [], unsaved: {} };
const NO_HAND = "";

export class Work extends EventTarget {
  view = null; // Construction.describe()
  problem = "";
  chosen = []; // Children of the form.
  knot = null; // Of the one chosen stroke.
  drawing = false;
  growing = null; // The stroke that the next point is added to.
  #queue = Promise.resolve();
  #turn = 0;
  #own = false;

  constructor(draft) {
    super();
    this.draft = draft;
    draft.addEventListener("change", () => this.#own || this.load());
  }

  get state() {
    const { symbol, form, place, unsaved } = this.draft.value;
    return { hand: this.picker.key, symbol, form, place, unsaved: unsaved[this.picker.key ?? NO_HAND] ?? "" };
  }

  /** The open symbol's state, which is not the draft's if that one is a part that has gone. */
  get opened() {
    return { ...this.state, symbol: this.view?.symbol ?? this.state.symbol };
  }

  get child() {
    return this.chosen.length === 1 ? this.view.children[this.chosen[0]] : undefined;
  }

  get point() {
    return this.child?.points?.find((one) => one.knot === this.knot);
  }

  select(chosen, knot = null) {
    Object.assign(this, { chosen, knot });
    this.#tell();
  }

  toggle(child) {
    const others = this.chosen.filter((one) => one !== child);
    this.select(others.length < this.chosen.length ? others : [...others, child]);
  }

  useTool(drawing) {
    Object.assign(this, { drawing, growing: null });
    this.select([]);
  }

  load() {
    return this.#inTurn(async () => {
      const fallback = { ...this.state, symbol: this.draft.value.trail[0] ?? FRESH.symbol, form: 0 };
      this.growing = null;
      this.#show(await call("rules/open", this.state).catch(() => call("rules/open", fallback)));
    });
  }

  /** Shows another symbol, form or place in a word. */
  open(where) {
    return this.#inTurn(async () => {
      const view = await call("rules/open", { ...this.opened, ...where });
      Object.assign(this, { chosen: [], growing: null, drawing: false });
      this.#keep(view, where, "open");
    });
  }

  /** Resolves to whether it was done. */
  edit(action, given = {}, options = {}) {
    return this.editLater(() => [action, given], options);
  }

  /** `asked` gives the action and its values, once the edits before it have landed. */
  editLater(asked, { kind, after }) {
    return this.#inTurn(async () => {
      const [action, given] = asked();
      const view = await call("rules/edit", { ...this.opened, action, given });
      after?.(view);
      this.#keep(view, {}, kind);
    });
  }

  /** Shows an edit without keeping it, as during a drag. */
  preview = latest(async (action, given, turn = this.#turn) => {
    await this.#queue;
    if (!this.dragging) return;
    const view = await call("rules/edit", { ...this.opened, action, given }).catch(() => null);
    if (view && this.dragging && turn === this.#turn) this.#show(view);
  });

  /** Puts the pen down at a point, or goes on to it. */
  addPoint(point) {
    const asked = () =>
      this.growing === null ? ["add_stroke", { points: [point] }] : ["add_point", { child: this.growing, point }];
    const after = (view) => {
      this.chosen = [(this.growing ??= view.children.length - 1)];
      this.knot = view.children[this.growing].points.at(-1).knot;
    };
    return this.editLater(asked, { after });
  }

  lift() {
    return this.#inTurn(async () => {
      this.growing = null;
      this.#tell();
    });
  }

  /** An edit that renumbers the children. `chosen` says which to select afterwards. */
  rearrange(action, given, chosen = () => []) {
    const after = (view) => Object.assign(this, { chosen: chosen(view), knot: null, growing: null });
    return this.edit(action, given, { after });
  }

  startFrom(source) {
    return this.#inTurn(async () => {
      const view = await call("rules/start-from", { ...this.opened, source });
      Object.assign(this, { chosen: [], growing: null, drawing: false });
      this.#keep(view);
    });
  }

  /** "save" or "withdraw". */
  async store(action) {
    await this.picker.ensure();
    const done = await this.edit(action);
    if (done) announce();
    return done;
  }

  discard() {
    this.draft.change((value) => delete value.unsaved[this.picker.key ?? NO_HAND]);
  }

  /** What was drawn before there was any hand goes to the first one. */
  adopt(key) {
    if (!key || !this.draft.value.unsaved[NO_HAND] || this.draft.value.unsaved[key]) return this.load();
    this.draft.change(({ unsaved }) => {
      unsaved[key] = unsaved[NO_HAND];
      delete unsaved[NO_HAND];
    });
  }

  #inTurn(task) {
    const refused = (error) => {
      this.problem = error.message;
      this.#tell();
      return false;
    };
    this.#turn++;
    return (this.#queue = this.#queue.then(task).then(() => true, refused));
  }

  #keep(view, where = {}, kind) {
    this.#own = true;
    this.draft.change((value) => {
      Object.assign(value, where, { symbol: view.symbol, form: view.form });
      value.unsaved[this.picker.key ?? NO_HAND] = view.unsaved;
    }, kind);
    this.#own = false;
    this.#show(view);
  }

  #show(view) {
    Object.assign(this, { view, problem: "", chosen: this.chosen.filter((one) => one < view.children.length) });
    if (!view.children.length) this.drawing = true;
    this.#tell();
  }

  #tell() {
    this.dispatchEvent(new Event("shown"));
  }
}
