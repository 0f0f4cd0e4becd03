"""Real GRBL firmware on an emulated chip, and what its steps show.

RUNNER.py is called as `time FIRMWARE.elf JOB.gcode --trace STEPS.csv`. It prints a JSON object with `seconds` and
`refused`, and writes a row for each step: seconds, X, Y and Z in steps, and the spindle's PWM out of 255.
"""

import hashlib
import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np

from penbot.ink.arrays import Floats, Points
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile

_TOUCHING = 2 / 3
_CRAWLING_MM_S, _TICK_S = 15, 0.004


def run_on_chip(gcode: bytes, runner: Path, firmware: Path, folder: Path) -> tuple[float, Path]:
    """The job's seconds, and its steps. A run is slow, so one that `folder` holds of the same bytes is used again."""
    job = folder / f"{hashlib.sha256(gcode).hexdigest()[:16]}.gcode"
    steps, result = job.with_suffix(".csv"), job.with_suffix(".json")
    if not result.exists():
        job.write_bytes(gcode)
        command = [sys.executable, runner, "time", firmware, job, "--trace", steps]
        result.write_bytes(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    real = json.loads(next(line for line in result.read_text().splitlines() if line.startswith("{")))
    if real["refused"]:
        sys.exit(f"The firmware refused {real['refused']}")
    return real["seconds"], steps


def read_motion(path: Path, profile: Profile) -> Floats:
    """Rows of seconds, the board's X and Y, and the pen's level."""
    time_s, x, y, z, pwm = np.loadtxt(path, delimiter=",", skiprows=1).T
    pen = profile.pen
    if isinstance(pen, ZPen):
        level = z / pen.steps_per_mm
    elif profile.firmware.variant == "0.9-servo":
        level = (pwm - 15) / 17 * profile.firmware.top_level  # Its pulses are 15 to 32 counts long.
    else:
        level = pwm / 255 * profile.firmware.top_level
    board_mm = profile.geometry.to_board(x / profile.x.steps_per_mm + 1j * y / profile.y.steps_per_mm)
    return np.column_stack([time_s, board_mm.real, board_mm.imag, level])


def stepped_strokes(path: Path, profile: Profile) -> list[Points]:
    _, x_mm, y_mm, level = read_motion(path, profile).T
    down = profile.pen_depth(level) > _TOUCHING
    runs = np.split(x_mm + 1j * y_mm, np.flatnonzero(np.diff(down)) + 1)
    return runs[2::2] if down[0] else runs[1::2]  # A Z pen starts on the paper.


def split_s(motion: Floats, profile: Profile, total_s: float) -> dict[str, float]:
    """Stops are ink laid at a crawl. Lifts are all the time in which X and Y wait, before and after each stroke."""
    time_s, xy_mm = motion[:, 0], motion[:, 1] + 1j * motion[:, 2]
    down, stepped = profile.pen_depth(motion[:, 3]) > _TOUCHING, np.diff(xy_mm, prepend=xy_mm[0]) != 0
    shares = {"travel": 0.0, "curves": 0.0, "stops": 0.0}
    for first, end in pairwise([0, *np.flatnonzero(np.diff(down)) + 1, len(down)]):
        steps = first + np.flatnonzero(stepped[first:end])
        if len(steps) < 2:
            continue
        moving_s = time_s[steps[-1]] - time_s[steps[0]]
        if down[first]:
            ticks_s = np.linspace(time_s[steps[0]], time_s[steps[-1]], int(moving_s / _TICK_S) + 2)
            speed_mm_s = np.abs(np.diff(np.interp(ticks_s, time_s[steps], xy_mm[steps]))) / np.diff(ticks_s)
            crawling_s = moving_s * (speed_mm_s < _CRAWLING_MM_S).mean()
            shares["stops"] += crawling_s
            shares["curves"] += moving_s - crawling_s
        else:
            shares["travel"] += moving_s
    return {"lifts": total_s - sum(shares.values()), **shares}
