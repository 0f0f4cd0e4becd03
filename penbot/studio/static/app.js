// Shows one view at a time. A view is a folder with a view.js whose start(root) is called once.
import { latest } from "./lib/api.js";
import { h, notify, tabs } from "./lib/dom.js";
import { catchUp } from "./lib/draft.js";
import { announce } from "./lib/hand-picker.js";

const VIEWS = { write: "Write", teach: "Teach", rules: "Construct", drive: "Drive" };
const roots = {};
const started = {};

const picker = tabs("Views", VIEWS, (name) => (location.hash = name));
document.querySelector("nav").append(picker);
for (const [name, label] of Object.entries(VIEWS)) {
  roots[name] = h("section", { class: `view ${name}`, role: "tabpanel", "aria-label": label, hidden: true });
  document.querySelector("main").append(roots[name]);
}

function start(name) {
  return (started[name] ??= import(`./${name}/view.js`).then((view) => view.start(roots[name])));
}

async function show() {
  const name = Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "write";
  for (const [other, root] of Object.entries(roots)) root.hidden = other !== name;
  picker.select(name);
  await start(name);
  roots[name].dispatchEvent(new Event("shown"));
}

// Coming back to this tab. A hand may have been taught elsewhere too. Drive tells of a studio that has ended.
const comeBack = latest(() => catchUp().then(() => announce(), () => {}));
addEventListener("focus", comeBack);
document.addEventListener("visibilitychange", () => document.hidden || comeBack());
addEventListener("hashchange", show);
// The last samples reach the hand a moment after Teach is left.
addEventListener("hands-changed", () => (roots.write.hidden && roots.drive.hidden) || show());
addEventListener("unhandledrejection", (event) => notify(event.reason.message, "bad"));
// A file that misses its drop zone would replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
await show();
start("drive"); // A job may be running, and the top bar says so in every view.
