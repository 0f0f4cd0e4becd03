"""How long the machine takes over a text.

python -m benchmarks.machine_time real TEXT RUNNER.py FIRMWARE.elf FOLDER --vpype VPYPE CONFIG.toml
python -m benchmarks.machine_time texts TEXT... --vpype VPYPE CONFIG.toml
python -m benchmarks.machine_time machines TEXT MACHINE...

`real` runs on real GRBL firmware, as `step_trace` describes, and keeps the steps in FOLDER. `texts` predicts the time
over many seeds. `machines` runs each machine's emulator at each quality. VPYPE is the program, and CONFIG.toml its
profile for the bench machine.
"""

import argparse
import re
import tempfile
from pathlib import Path
from typing import get_args

import numpy as np

import penbot
from benchmarks.bench_letter import bench_page
from benchmarks.step_trace import read_motion, run_on_chip, split_s
from benchmarks.vpype_peer import vpype_gcode
from penbot.firmware.grbl.programs import load_gcode
from penbot.ink.arrays import Points
from penbot.ink.trace import Trace
from penbot.machine.profile import Profile, load_profile
from penbot.machine.quality import Quality
from penbot.sim.machine import simulate
from penbot.sim.paper import lay_ink
from penbot.sim.rig import Rig, ServoLag, load_rig
from tests.motion.shapes import farthest_mm

BENCH_MACHINE = "grbl-servo"


def written(text: str, hand: str, seed: int, machine: str, quality: str) -> penbot.Job:
    return penbot.write(text, hand=hand, seed=seed, page=bench_page(text, hand, seed), machine=machine, quality=quality)


def meant_strokes(job: penbot.Job) -> list[Points]:
    [page] = job.pages
    return [job.motion.placement.to_machine(stroke) for stroke in page.sample(0.0005).trace.strokes()]


def error_mm(ink: Trace, meant: list[Points]) -> float:
    """Both ways, so that ink which is dragged counts, and so does ink which is cut short."""
    pairs = zip(ink.strokes(), meant, strict=True)
    return max(max(farthest_mm(drawn, line), farthest_mm(line, drawn)) for drawn, line in pairs)


def slow_pen(profile: Profile) -> Rig:
    """A servo that takes all of `down_s` over its swing. Like any simulated pen, it marks in the lowest third."""
    return load_rig().model_copy(update={"servo_lag": ServoLag(swing_ratio=1.0)} if profile.pen.kind == "servo" else {})


def peer_font(hand: str) -> str:
    return "futural" if hand == "print" else "scripts"


def peer_seconds(gcode: bytes) -> float:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "vpype.gcode")).write_bytes(gcode)
        return load_gcode(path, load_profile(BENCH_MACHINE)).duration_s


def real(options: argparse.Namespace) -> None:
    def row(name: str, gcode: bytes, profile: Profile, meant: list[Points], predicted_s: float) -> None:
        seconds, steps = run_on_chip(gcode, options.runner, options.firmware, options.folder)
        motion = read_motion(steps, profile)
        shares = " | ".join(f"{share_s:.1f}" for share_s in split_s(motion, profile, seconds).values())
        worst_mm = error_mm(lay_ink(motion, profile, slow_pen(profile)), meant)
        ink = f"{len(meant)} | {worst_mm:.3f}"
        print(f"| {name} | {seconds:.1f} | {shares} | {ink} | {len(gcode):,} | {predicted_s:.1f} |", flush=True)

    text = options.text.read_text(encoding="utf-8")
    options.folder.mkdir(exist_ok=True)
    print("| | Seconds | Lifts | Travel | Curves | Stops | Strokes | Worst error, mm | Bytes | Predicted, s |")
    if options.vpype:
        gcode = vpype_gcode(*options.vpype, text, font := peer_font(options.hand))
        places = (re.findall(r"X([-.\d]+)Y([-.\d]+)", stroke) for stroke in gcode.decode().split("G0")[1:-1])
        meant = [np.array(stroke, float) @ [1, 1j] for stroke in places]
        row(f"vpype, {font}", gcode, load_profile(BENCH_MACHINE), meant, peer_seconds(gcode))
    job = written(text, options.hand, options.seed, options.machine, options.quality)
    name = f"{options.hand}, {job.profile.name}, {options.quality}"
    row(name, job.motion.programs[0].to_bytes(), job.profile, meant_strokes(job), job.duration_s)


def texts(options: argparse.Namespace) -> None:
    print("| Text | Least, s | Mean | Most | vpype | Mean, of vpype's |")
    for path in options.texts:
        text, seeds = path.read_text(encoding="utf-8"), range(options.seed, options.seed + options.seeds)
        times_s = [written(text, options.hand, seed, options.machine, options.quality).duration_s for seed in seeds]
        peer_s = peer_seconds(vpype_gcode(*options.vpype, text, peer_font(options.hand))) if options.vpype else np.nan
        figures = " | ".join(f"{seconds:.1f}" for seconds in (min(times_s), np.mean(times_s), max(times_s), peer_s))
        print(f"| {path.stem} | {figures} | {np.mean(times_s) / peer_s:.2f} |")


def machines(options: argparse.Namespace) -> None:
    text = options.text.read_text(encoding="utf-8")
    print("| Machine | Draft: s, worst error in mm, kB | Normal | Fine |")
    for machine in options.machines:
        cells = []
        for quality in get_args(Quality):
            job = written(text, options.hand, options.seed, machine, quality)
            [program] = job.motion.programs
            run = simulate(program, job.profile, load_rig(options.rig))
            worst_mm = error_mm(run.trace, meant_strokes(job))
            cells.append(f"{run.duration_s:.1f}, {worst_mm:.3f}, {len(program.to_bytes()) / 1000:.0f}")
        print(f"| `{Path(machine).stem}` | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    on_chip, predicted, emulated = parsers = [commands.add_parser(run.__name__) for run in (real, texts, machines)]
    for command, run in zip(parsers, (real, texts, machines), strict=True):
        command.set_defaults(run=run)
        command.add_argument("--hand", default="cursive")
        command.add_argument("--seed", type=int, default=1)
    for command in on_chip, predicted:
        command.add_argument("--machine", default=BENCH_MACHINE)
        command.add_argument("--quality", default="normal")
        command.add_argument("--vpype", nargs=2, type=Path, metavar=("VPYPE", "CONFIG"))
    for name in ("text", "runner", "firmware", "folder"):
        on_chip.add_argument(name, type=Path)
    predicted.add_argument("texts", nargs="+", type=Path)
    predicted.add_argument("--seeds", type=int, default=40, help="how many, from --seed on")
    emulated.add_argument("text", type=Path)
    emulated.add_argument("machines", nargs="+")
    emulated.add_argument("--rig", default="ideal")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
