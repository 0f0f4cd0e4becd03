// The characters to teach, set by set, with the writer's ink on those that are done.
import { call } from "../lib/api.js";
import { button, group, h, svg, tabs } from "../lib/dom.js";
import { pathOf } from "./pad.js";

const SMALL = [..."abcdefghijklmnopqrstuvwxyz"];
const SETS = {
  small: { tab: "a–z", name: "small letters", symbols: SMALL },
  capitals: { tab: "A–Z", name: "capitals", symbols: SMALL.map((letter) => letter.toUpperCase()) },
  digits: { tab: "0–9", name: "digits", symbols: [..."0123456789"] },
  signs: { tab: "More", name: "signs and others", symbols: [...`.,:;!?'"-()/&@#%+=*$`, ":signature:"] },
};
const USUAL = Object.values(SETS).flatMap((set) => set.symbols);
const COLUMNS = 7;
const STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -COLUMNS, ArrowDown: COLUMNS };

export const isNamed = (symbol) => [...symbol].length > 1;
export const isHanzi = (symbol) => /^\p{Script=Han}$/u.test(symbol);
export const nameOf = (symbol) => (isNamed(symbol) ? symbol.slice(1, -1) : symbol);

export class Alphabet {
  #added = [];
  #cells = new Map();

  constructor(samples, onchoose) {
    Object.assign(this, { samples, onchoose });
    const names = Object.fromEntries(Object.entries(SETS).map(([key, set]) => [key, set.tab]));
    this.tabs = tabs("Characters", names, (key) => {
      const symbols = this.#symbolsOf(key);
      onchoose(symbols.find((symbol) => !samples.has(symbol)) ?? symbols[0]);
    });
    this.grid = h("div", {
      class: "alphabet",
      role: "group",
      "aria-label": "Alphabet",
      onkeydown: (e) => this.#key(e),
    });
    const other = h("input", {
      "aria-label": "Another character",
      placeholder: "Another: é or :flower:",
      required: true,
    });
    const onsubmit = async (event) => {
      event.preventDefault();
      onchoose(await call("teach/symbol", { name: other.value }));
      other.value = "";
    };
    this.adder = h("form", { class: "adder", onsubmit }, other, button("Add", null, { type: "submit" }));
    this.element = group("Alphabet", this.tabs, this.grid, this.adder);
  }

  /** The symbol before or after it in the whole course, if any. */
  beside(symbol, step) {
    const course = Object.keys(SETS).flatMap((key) => this.#symbolsOf(key));
    return course[course.indexOf(symbol) + step];
  }

  /** Returns the progress through the symbol's set. */
  show(symbol) {
    const others = [...this.#added, ...Object.keys(this.samples.all), symbol].filter((one) => !USUAL.includes(one));
    this.#added = [...new Set(others)];
    const key = Object.keys(SETS).find((one) => this.#symbolsOf(one).includes(symbol));
    const symbols = this.#symbolsOf(key);
    this.tabs.select(key);
    this.adder.hidden = key !== "signs";
    if (String([...this.#cells.keys()]) !== String(symbols)) {
      this.#cells = new Map(symbols.map((one) => [one, this.#cell(one)]));
      this.grid.replaceChildren(...this.#cells.values());
    }
    for (const [one, cell] of this.#cells) this.#paint(cell, one, one === symbol);
    return { name: SETS[key].name, done: symbols.filter((one) => this.samples.has(one)).length, all: symbols.length };
  }

  #symbolsOf(key) {
    return [...SETS[key].symbols, ...(key === "signs" ? this.#added : [])];
  }

  #cell(symbol) {
    const picture = svg("svg", { "aria-hidden": "true" }, svg("path", { class: "ink" }));
    const attributes = {
      type: "button",
      class: isNamed(symbol) ? "named" : null,
      onclick: () => this.onchoose(symbol),
    };
    return h("button", attributes, h("span", {}, nameOf(symbol)), picture);
  }

  #paint(cell, symbol, chosen) {
    const inks = this.samples.of(symbol).filter((ink) => ink.length);
    const doubted = symbol in this.samples.remarks;
    const count = `${inks.length} sample${inks.length === 1 ? "" : "s"}`;
    cell.ariaLabel = `${nameOf(symbol)}: ${count}${doubted ? ", needs a look" : ""}`;
    cell.ariaCurrent = String(chosen);
    cell.tabIndex = chosen ? 0 : -1;
    cell.classList.toggle("done", inks.length > 0);
    cell.classList.toggle("doubted", doubted);
    cell.querySelector("path").setAttribute("d", pathOf(inks[0] ?? []));
    const across = inks[0]?.flat().map(([x]) => x) ?? [0];
    const [left, right] = [Math.min(...across) - 0.3, Math.max(...across) + 0.3];
    cell.querySelector("svg").setAttribute("viewBox", `${left} -2.4 ${right - left} 3.7`);
  }

  #key(event) {
    const cells = [...this.#cells.values()];
    const next = cells[cells.indexOf(event.target) + STEPS[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  }
}
