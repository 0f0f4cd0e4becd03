// Elements and common controls. Strings only ever become text nodes, so nothing that a user gives is markup.
let ids = 0;

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const ICONS = {
  undo: "M9 14 4 9l5-5M4 9h10a6 6 0 0 1 0 12h-3",
  redo: "m15 14 5-5-5-5m5 5H10a6 6 0 0 0 0 12h3",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5m6 0h5v5m0 6v5h-5m-6 0H4v-5",
  left: "m15 5-7 7 7 7",
  right: "m9 5 7 7-7 7",
  up: "m5 15 7-7 7 7",
  down: "m5 9 7 7 7-7",
  play: "M7 4v16l13-8z",
  pause: "M8 5v14m8-14v14",
  stop: "M6 6h12v12H6z",
  download: "M12 4v11m-5-5 5 5 5-5M5 20h14",
  upload: "M12 16V5m-5 5 5-5 5 5M5 20h14",
  again: "M20 12a8 8 0 1 1-3-6.200M18 2v5h-5",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  check: "m5 13 4 4L19 7",
  close: "M6 6l12 12M18 6 6 18",
  home: "m4 11 8-7 8 7M6 10v10h12V10",
  text: "M5 7V5h14v2m-7-2v14m-3 0h6",
  image: "M4 5h16v14H4zm0 11 5-5 4 4 2-2 5 5",
  table: "M4 5h16v14H4zm0 5h16M10 5v14",
  pen: "m4 20 1-5L16 4l4 4L9 19zM14 6l4 4",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

/** `kind` is primary, quiet or danger. With `bare`, the label is only for tooltips and screen readers. */
export function button(label, onclick, { kind = "", symbol, bare = false, ...attributes } = {}) {
  const naming = bare ? { "aria-label": label, title: label } : {};
  const common = { type: "button", class: `button ${kind} ${bare ? "bare" : ""}`, onclick, ...naming, ...attributes };
  return h("button", common, symbol && icon(symbol), !bare && h("span", {}, label));
}

/** Setting the same text again would have a screen reader say it again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Leaves the caret alone if the control already says so. */
export function put(control, value) {
  if (control.value !== String(value ?? "")) control.value = value ?? "";
}

export function field(label, control, hint) {
  control.id ||= `control-${++ids}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const help = hint && h("small", { id: `${control.id}-hint` }, hint);
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, help);
}

/** The field has set(value). */
export function slider(label, { min, max, step, show = String }, oninput) {
  const shown = h("span", { class: "value", "aria-hidden": "true" });
  const input = h("input", { type: "range", min, max, step });
  const whole = field(label, input);
  whole.set = (value) => {
    input.value = value;
    input.setAttribute("aria-valuetext", (shown.textContent = show(Number(value))));
  };
  input.addEventListener("input", () => {
    whole.set(input.value);
    oninput(input.valueAsNumber);
  });
  whole.append(shown);
  return whole;
}

/** `choices` maps each value to its label. */
export function select(choices, onchange) {
  const options = Object.entries(choices).map(([value, label]) => h("option", { value }, label));
  return h("select", { onchange: (event) => onchange(event.target.value) }, options);
}

/** The list has select(name), which calls nothing. */
export function tabs(label, choices, onchoose) {
  const names = Object.keys(choices);
  const choose = (name) => (list.select(name), onchoose(name));
  const buttons = names.map((name) =>
    h("button", { type: "button", role: "tab", onclick: () => choose(name) }, choices[name]),
  );
  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const next = (buttons.indexOf(event.target) + step + names.length) % names.length;
    buttons[next].focus();
    choose(names[next]);
  }
  const list = h("div", { class: "tabs", role: "tablist", "aria-label": label, onkeydown }, buttons);
  list.select = (chosen) =>
    buttons.forEach((one, at) => {
      one.setAttribute("aria-selected", names[at] === chosen);
      one.tabIndex = names[at] === chosen ? 0 : -1;
    });
  list.select(names[0]);
  return list;
}

export const group = (title, ...children) => h("section", { class: "group" }, h("h2", {}, title), children);

/** A button that opens the file chooser. */
export function filePicker(label, { accept, multiple = false, ...options }, onfiles) {
  const input = h("input", { type: "file", accept, multiple, hidden: true, "aria-label": label });
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = ""; // So that the same file can be chosen again.
    if (files.length) onfiles(files);
  });
  return h("span", { class: "picker" }, button(label, () => input.click(), { symbol: "upload", ...options }), input);
}

export function acceptDrops(element, onfiles) {
  element.addEventListener("dragover", () => element.classList.add("dropping"));
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", (event) => {
    element.classList.remove("dropping");
    if (event.dataTransfer.files.length) onfiles([...event.dataTransfer.files]);
  });
}

/** A passing message. A "bad" one stays until it is closed. */
export function notify(message, kind = "good") {
  const notices = document.getElementById("notices");
  [...notices.children].find((old) => old.textContent === message)?.remove();
  const close = button("Close", () => notice.remove(), { kind: "quiet", symbol: "close", bare: true });
  const role = kind === "bad" ? "alert" : null;
  const notice = h("div", { class: `notice ${kind}`, role }, h("p", {}, message), close);
  notices.append(notice);
  if (kind !== "bad") setTimeout(() => notice.remove(), 5000);
}

export function clockTime(seconds) {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}
