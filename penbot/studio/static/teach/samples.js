// The chosen hand's samples: those that it had when it was opened, under the edits in the draft.
// The draft is saved at once and the hand a moment later, so edits that a closed tab never sent are sent by the next.
import { call, latest } from "../lib/api.js";
import { announce } from "../lib/hand-picker.js";

const PAUSE_MS = 350; // Time for the pen to come down again, to cross a t.

const same = (one, other) => JSON.stringify(one ?? []) === JSON.stringify(other ?? []);
const differing = (one, other) => Object.keys({ ...one, ...other }).filter((key) => !same(one[key], other[key]));

/** Says "change" when ink or remarks change, with the `symbols` whose ink did, and "taught" when the hand has. */
export class Samples extends EventTarget {
  taught = [];
  remarks = {};
  problem = "";
  #opened = {};
  #sent = {};
  #shown = {};
  #timer = null;
  #making = false;
  #queue = Promise.resolve();

  constructor(draft, picker) {
    super();
    Object.assign(this, { draft, picker });
    this.save = latest(() => this.#inTurn(() => this.#send()));
    draft.addEventListener("change", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(this.save, PAUSE_MS);
      this.#tell();
    });
  }

  get all() {
    return { ...this.#opened, ...this.draft.value.edits };
  }

  get saved() {
    return !differing(this.all, this.#sent).length;
  }

  of(symbol) {
    return this.all[symbol] ?? [];
  }

  has(symbol) {
    return this.of(symbol).some((ink) => ink.length);
  }

  /** `changes` has all the samples of each symbol in it. */
  set(changes) {
    this.draft.change((value) => Object.assign(value.edits, changes));
  }

  /** Takes up the picker's hand, once the last one has all its edits. `newer` is another tab's draft. */
  open(newer) {
    if (this.#making) return this.#queue;
    return this.#inTurn(async () => {
      if (newer) this.draft.value = newer;
      const { hand, edits } = this.draft.value;
      if (hand) await this.#load(hand);
      if (Object.keys(edits).length) await this.#send();
      // Edits that their hand refused, or that came too late for it, wait until it is chosen again.
      const waiting = { ...this.draft.value.waiting };
      if (this.problem && !this.saved) waiting[this.draft.value.hand] = this.draft.value.edits;
      const { key } = this.picker;
      const { [key]: held = {}, ...others } = waiting;
      await this.#load(key);
      this.#shown = { ...this.#opened, ...held };
      this.draft.reset({ ...this.draft.value, hand: key, edits: held, waiting: others });
      this.dispatchEvent(new Event("taught"));
    });
  }

  async #load(key) {
    this.problem = "";
    const refused = (error) => void (this.problem = error.message);
    const found = key && (await call(`teach/samples/${key}`).catch(refused));
    Object.assign(this, { taught: found?.taught ?? [], remarks: found?.remarks ?? {} });
    this.#opened = this.#sent = found?.samples ?? {};
    this.#shown = this.all;
  }

  /** Another view may have drawn a rule that takes the place of some samples. */
  async review() {
    const { hand } = this.draft.value;
    if (hand && hand === this.picker.key) this.remarks = (await call(`teach/samples/${hand}`)).remarks;
    this.#tell();
  }

  #inTurn(work) {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  async #send() {
    const { all } = this;
    const changed = differing(all, this.#sent);
    this.problem = "";
    if (!changed.length) return this.#tell();
    try {
      const hand = this.draft.value.hand ?? (await this.#make());
      const changes = Object.fromEntries(changed.map((symbol) => [symbol, all[symbol] ?? []]));
      Object.assign(this, await call(`teach/samples/${hand}`, changes));
      this.#sent = all;
      this.dispatchEvent(new Event("taught"));
      announce();
    } catch (error) {
      this.problem = error.message;
    }
    this.#tell();
  }

  /** The first stroke makes the first hand. */
  async #make() {
    this.#making = true;
    const hand = await this.picker.ensure().finally(() => (this.#making = false));
    this.draft.amend((value) => (value.hand = hand));
    return hand;
  }

  #tell() {
    const symbols = differing(this.all, this.#shown);
    this.#shown = this.all;
    this.dispatchEvent(Object.assign(new Event("change"), { symbols }));
  }
}
