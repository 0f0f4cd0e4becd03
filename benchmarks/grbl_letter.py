"""Write a text, run its G-code on real GRBL firmware, and compare time and ink with what penbot expected.

python -m benchmarks.grbl_letter TEXT_FILE RUNNER.py FIRMWARE.elf --machine grbl-servo

RUNNER.py is called as `time FIRMWARE.elf JOB.gcode --trace STEPS.csv`. It prints a JSON object with `seconds` and
`refused`, and writes a row for each step: seconds, X, Y and Z in steps, and the spindle's PWM out of 255.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from penbot.firmware.grbl.encoder import encode
from penbot.grammar.writer import DEFAULT_HAND, find_writer
from penbot.ink.arrays import Points
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile, load_profile
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup
from penbot.sim.machine import simulate
from penbot.sim.rig import load_rig
from tests.motion.shapes import farthest_mm


def stepped_strokes(path: Path, profile: Profile) -> list[Points]:
    _, x, y, z, pwm = np.loadtxt(path, delimiter=",", skiprows=1).T
    pen = profile.pen
    if isinstance(pen, ZPen):
        level = z / pen.steps_per_mm
    elif profile.firmware.variant == "0.9-servo":
        level = (pwm - 15) / 17 * profile.firmware.top_level  # Its pulses are 15 to 32 counts long.
    else:
        level = pwm / 255 * profile.firmware.top_level
    down = profile.pen_depth(level) > 0.9
    points_mm = profile.geometry.to_board(x / profile.x.steps_per_mm + 1j * y / profile.y.steps_per_mm)
    runs = np.split(points_mm, np.flatnonzero(np.diff(down)) + 1)
    return runs[2::2] if down[0] else runs[1::2]  # A Z pen starts on the paper.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("text", "runner", "firmware"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--machine", default="grbl-servo")
    parser.add_argument("--hand", default=DEFAULT_HAND)
    parser.add_argument("--size", type=float, default=1.7, help="the x-height in millimetres")
    options = parser.parse_args()
    profile, writer = load_profile(options.machine), find_writer(options.hand, seed=1)
    [drawing] = lay_out(options.text.read_text(encoding="utf-8"), writer, PageSetup(size_mm=options.size))

    started_s = time.process_time()
    plan = plan_motion(drawing, profile, place(drawing, profile))
    program = encode(plan, profile)
    encoded_s = time.process_time()
    emulated_s = simulate(program, profile, load_rig()).duration_s
    print(f"{len(program.lines)} lines, {len(program.to_bytes())} bytes, {plan.pen_lifts} lifts")
    print(f"CPU: {encoded_s - started_s:.3f} s to plan and encode, {time.process_time() - encoded_s:.2f} s to simulate")

    with tempfile.TemporaryDirectory() as folder:
        job, steps = Path(folder, "job.gcode"), Path(folder, "steps.csv")
        job.write_bytes(program.to_bytes())
        command = [sys.executable, options.runner, "time", options.firmware, job, "--trace", steps]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
        real = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
        pairs = zip(stepped_strokes(steps, profile), plan.ink.sample(0.0005).trace.strokes(), strict=True)
        error_mm = max(max(farthest_mm(drawn, meant), farthest_mm(meant, drawn)) for drawn, meant in pairs)
    print(f"real {real['seconds']} s, predicted {program.duration_s:.1f} s, emulated {emulated_s:.1f} s")
    print(f"refused lines: {real['refused']}; steps at most {error_mm:.3f} mm from the drawing")


if __name__ == "__main__":
    main()
