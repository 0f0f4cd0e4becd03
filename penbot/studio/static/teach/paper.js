// Teaching from the paper form: download it, and bring back its photo.
import { call, download } from "../lib/api.js";
import { button, field, filePicker, group, h, notify, select } from "../lib/dom.js";

export function paperForm(samples) {
  const paper = select({ a4: "A4", letter: "Letter" }, () => {});
  const only = h("input", { placeholder: "All", maxlength: 2000 });
  const report = h("div", { class: "report", role: "status" });
  const save = () =>
    download("teach/form", { paper: paper.value, characters: only.value.trim() || null }, "penbot-form.pdf");

  /** A photo that is added twice adds nothing the second time. */
  function take(found) {
    const merged = Object.entries(found).map(([symbol, inks]) => {
      const all = [...samples.of(symbol).filter((ink) => ink.length), ...inks];
      return [symbol, [...new Map(all.map((ink) => [JSON.stringify(ink), ink])).values()]];
    });
    samples.set(Object.fromEntries(merged));
  }

  async function read(files) {
    const [waiting, hand] = [h("p", { class: "hint" }), samples.picker.key];
    report.replaceChildren(waiting);
    for (const file of files) {
      waiting.textContent = `Reading ${file.name}…`;
      try {
        const found = await call("teach/photo", file);
        if (hand && hand !== samples.picker.key) throw new Error("You chose another hand meanwhile. Add it again.");
        take(found.samples);
        const count = Object.keys(found.samples).length;
        const done = `Found ${count} character${count === 1 ? "" : "s"} in ${file.name}.`;
        waiting.before(h("p", {}, done), ...found.remarks.map((remark) => h("p", { class: "hint" }, remark)));
        notify(done);
      } catch (error) {
        waiting.before(h("p", { class: "problem" }, `${file.name}: ${error.message}`));
      }
      report.scrollIntoView({ block: "nearest" });
    }
    waiting.remove();
  }

  const element = group(
    "Or write on paper",
    h("p", { class: "hint" }, "Print the form, fill it in with a dark pen, and photograph the whole page."),
    h("div", { class: "columns" }, field("Paper", paper), field("Characters", only)),
    h(
      "div",
      { class: "columns" },
      button("Get the form", save, { symbol: "download" }),
      filePicker("Add a photo", { accept: ".jpg,.jpeg,.png,.tif,.tiff", multiple: true, symbol: "image" }, read),
    ),
    report,
  );
  return { element, read };
}
