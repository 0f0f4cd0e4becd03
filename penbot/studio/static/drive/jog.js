// Moving the pen by hand, and what is stored for a machine.
import { confirmed } from "../lib/dialogs.js";
import { button, field, group, h, notify, put, select, setText } from "../lib/dom.js";

const WAYS = {
  up: ["Move away from you", 0, 1],
  left: ["Move left", -1, 0],
  right: ["Move right", 1, 0],
  down: ["Move towards you", 0, -1],
};

/** `replan` is called when a setting may have been stored, since the plan depends on them. */
export function jogView(machine, draft, offers, replan) {
  // Presses during a move are dropped, not queued: they would carry the machine on after the hand has left.
  const order = (name, body) => !machine.busy && machine.order(name, { choice: draft.value, ...body });
  const jog = (action, byMm) => order("jog", { action, by_mm: byMm });
  const step = (way) => jog("move_by", WAYS[way].slice(1).map((sign) => sign * draft.value.step_mm));

  let storing = false;
  async function store(name, body) {
    if ((await order(name, body)) === false) return;
    storing = true;
    draw();
  }

  async function forget() {
    const { machine: name } = draft.value;
    const words = `The pen heights, directions and sheet corner stored for ${name} go back to the shipped ones.`;
    if (!(await confirmed("Forget settings", words, "Forget"))) return;
    await machine.order("stop");
    await machine.order("forget", { machine: name });
    notify(`${name} has its shipped settings again.`);
    await replan();
  }

  function onkeydown(event) {
    const way = event.key.replace("Arrow", "").toLowerCase();
    if (!Object.hasOwn(WAYS, way)) return;
    event.preventDefault();
    step(way);
  }

  const arrows = Object.entries(WAYS).map(([way, [label]]) =>
    button(label, () => step(way), { symbol: way, bare: true, kind: way }),
  );
  const home = button("Go home", () => jog("home"), { symbol: "home", bare: true, kind: "home" });
  const pad = h("div", { class: "pad", role: "group", "aria-label": "Move the pen, also by arrow keys", onkeydown });
  pad.append(...arrows, home);
  const sizes = select({ 1: "1 mm", 10: "10 mm", 50: "50 mm" }, (size) =>
    draft.change((choice) => (choice.step_mm = Number(size))),
  );
  sizes.prepend(h("option", { value: 0.1 }, "0.1 mm"));
  const [up, down] = [button("Pen up", () => jog("lift")), button("Pen down", () => jog("lower"))];
  const where = h("output", { class: "chip", "aria-label": "Where the pen is" });
  const forPlotters = [
    button("Find pen heights", () => store("calibrate", { what: "heights" })),
    button("Test directions", () => store("calibrate", { what: "axes" })),
    button("Set zero here", () => jog("set_zero")),
  ];
  const settings = [button("Set corner here", () => store("jog", { action: "set_origin" })), ...forPlotters];
  const forgetting = button("Forget settings", forget, { kind: "quiet" });
  const beside = h("div", { class: "pen" }, field("Step", sizes), h("div", { class: "columns" }, up, down));
  const hint = h("small");
  const more = h("details", {}, h("summary", {}, "Set up this machine"));
  more.append(h("div", { class: "settings" }, settings), hint, forgetting);
  const whole = group("Move the pen", h("div", { class: "jog" }, pad, beside), where, more);

  function draw() {
    if (storing && !machine.busy) {
      storing = false;
      if (machine.state.message && !machine.state.refused) notify(machine.state.message);
      replan();
    }
    const { phase, position_mm: atMm, pen_down: penDown } = machine.state ?? {};
    // They stay enabled during a short move, or the one in use would lose the focus.
    const off = machine.busy && phase !== "moving";
    for (const control of [...arrows, home, up, down, ...settings, forgetting]) control.disabled = off;
    const { arm, sheet_corner: corner } = offers.machines.find((one) => one.name === draft.value.machine) ?? {};
    setText(hint, `The corner is the sheet's ${corner?.replace("-", " ") ?? "bottom left"}, as the sheet lies.`);
    for (const control of forPlotters) control.hidden = arm;
    up.ariaPressed = Boolean(atMm) && !penDown;
    down.ariaPressed = Boolean(atMm) && penDown;
    put(sizes, draft.value.step_mm);
    where.hidden = !atMm;
    if (atMm) setText(where, `X ${atMm[0].toFixed(1)} mm · Y ${atMm[1].toFixed(1)} mm`);
  }
  machine.addEventListener("change", draw);
  draft.addEventListener("change", draw);
  return whole;
}
