// Choosing the machine, its port, and the simulator's faults and speed.
import { call } from "../lib/api.js";
import { button, field, group, h, put, select, setText } from "../lib/dom.js";
import { onChange, sentence } from "./machine.js";

const PACES = { 1: "Real time", 4: "4 × as fast", 16: "16 × as fast", fastest: "No waiting" };
const option = (value, label = value) => h("option", { value }, label);

export function setupView(machine, draft, offers) {
  const choose = (name) => (value) => draft.change((choice) => (choice[name] = value));
  const kinds = { Plotters: false, Arms: true };
  const machines = select({}, choose("machine"));
  for (const [label, arm] of Object.entries(kinds)) {
    const ofKind = offers.machines.filter((one) => one.arm === arm);
    machines.append(h("optgroup", { label }, ofKind.map((one) => option(one.name, one.profile))));
  }
  const ports = select({}, choose("port"));
  const rigs = select({ ideal: "None" }, choose("rig"));
  const faulty = Object.keys(offers.rigs).filter((name) => name !== "ideal");
  rigs.append(...faulty.map((name) => option(name, sentence(name.replaceAll("-", " ")))));
  const paces = select(PACES, (pace) => machine.order("pace", { pace: Number(pace) || null }));
  const [aboutMachine, aboutPort, aboutRig] = [h("small"), h("small"), h("small")];
  const simulator = h("div", { class: "columns" }, field("Simulated fault", rigs), field("Speed", paces));
  let seen = {};

  const listPorts = onChange((names, chosen) => {
    const gone = chosen !== "sim" && !names.includes(chosen) ? [option(chosen, `${chosen} (not found)`)] : [];
    ports.replaceChildren(option("sim", "Simulator"), ...names.map((name) => option(name)), ...gone);
  });

  function draw() {
    // Another tab or device may have begun the work.
    const active = machine.busy && machine.state.hookup;
    const chosen = active ? { ...active, rig: active.rig ?? draft.value.rig } : draft.value;
    const simulated = chosen.port === "sim";
    listPorts(Object.keys(seen), chosen.port);
    const pace = machine.state?.pace ?? "fastest";
    for (const [list, value] of [[machines, chosen.machine], [ports, chosen.port], [rigs, chosen.rig], [paces, pace]]) {
      put(list, value);
      list.disabled = machine.busy && list !== paces;
    }
    simulator.hidden = !simulated;
    aboutRig.hidden = !simulated || chosen.rig === "ideal";
    setText(aboutRig, `${offers.rigs[chosen.rig]}.`);
    setText(aboutMachine, offers.machines.find((one) => one.name === chosen.machine)?.description ?? "");
    const none = Object.keys(seen).length ? "" : " No machine is plugged in.";
    const real = sentence(`${seen[chosen.port] ?? "plug it in, and look again"}.`);
    setText(aboutPort, simulated ? `Nothing real moves.${none}` : real);
  }

  async function lookForPorts() {
    seen = await call("drive/ports");
    draw();
  }
  machine.addEventListener("change", draw);
  draft.addEventListener("change", draw);
  const again = button("Look for ports again", lookForPorts, { symbol: "again", bare: true });
  const port = h("div", { class: "beside" }, field("Port", ports), again);
  const whole = group("Machine", field("Model", machines), aboutMachine, port, aboutPort, simulator, aboutRig);
  return Object.assign(whole, { lookForPorts });
}
