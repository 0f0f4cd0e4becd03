// The machine's state, which lives in the studio and so outlasts this tab. "change" follows each look at it.
import { call, latest, unpack } from "../lib/api.js";

const BUSY_MS = 100;
const IDLE_MS = 1000;

export class Machine extends EventTarget {
  state = null;
  /** Why the studio can't be reached, if it can't. */
  lost = "";
  /** The page that is shown, its sheet, and the simulator's ink on it: x and y, with NaNs before each stroke. */
  page = 0;
  sheet = null;
  inkMm = new Float32Array();
  inkPens = new Int32Array(); // Of each stroke.
  #held = {};
  #timer;

  look = latest(async () => {
    clearTimeout(this.#timer);
    try {
      while (!(await this.#fetch()));
      this.lost = "";
    } catch (error) {
      if (error.name !== "Refusal") throw error;
      this.lost = error.message;
    } finally {
      this.#timer = setTimeout(this.look, this.busy && !this.state.question && !this.lost ? BUSY_MS : IDLE_MS);
    }
    this.dispatchEvent(new Event("change"));
  });

  get busy() {
    return Boolean(this.state) && this.state.phase !== "idle";
  }

  order(name, body = {}) {
    return call(`drive/${name}`, body).finally(() => this.look());
  }

  turnTo(page) {
    this.page = page;
    return this.look();
  }

  /** False if the reply was for another job or page than is now wanted. */
  async #fetch() {
    const { page } = this;
    const since = this.#held.page === page ? this.#held.revision : 0;
    const state = await call(`drive/state?page=${page}&since=${since}`);
    const before = this.state;
    const newJob = state.serial !== before?.serial;
    if (newJob || (state.page !== before.page && page === before.page)) this.page = state.page;
    this.state = state;
    if (newJob) this.#held = {};
    if (this.page !== page || (newJob && since)) return false;
    if (this.#held.page !== page) this.sheet = await call(`drive/sheet?page=${page}`);
    if (!since || state.ink.revision !== since) {
      const added = unpack(state.ink.points_mm);
      const whole = new Float32Array(2 * state.ink.kept + added.length);
      whole.set(this.inkMm.subarray(0, 2 * state.ink.kept));
      whole.set(added, 2 * state.ink.kept);
      this.inkMm = whole;
      this.inkPens = unpack(state.ink.pen, Int32Array);
    }
    this.#held = { page, revision: state.ink.revision };
    return true;
  }
}

/** Gives a function that calls `draw` only when its arguments differ from the last, so that focus is not lost. */
export function onChange(draw) {
  let last;
  return (...given) => {
    const key = JSON.stringify(given);
    if (key !== last) draw(...given);
    last = key;
  };
}

export const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);
