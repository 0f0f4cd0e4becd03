"""Write a text on the emulated AxiDraw V3, and measure the time, the ink and the limits.

    python -m benchmarks.ebb_letter TEXT_FILE [--seeds 1 2 3] [--hand cursive] [--cases default strict ...]

Each case is `axidraw-v3` with a few keys changed, on a rig.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.bench_letter import bench_page
from penbot.firmware.ebb.encoder import encode
from penbot.firmware.ebb.guard import rehearse
from penbot.firmware.ebb.steps import to_board
from penbot.grammar.writer import find_writer
from penbot.machine.profile import load_profile
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from penbot.page.layout import lay_out
from penbot.run.streamer import stream
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import ServoLag, load_rig

IDEAL, RINGING = load_rig(), load_rig("belt-resonance")
SLOW_PEN = IDEAL.model_copy(update={"servo_lag": ServoLag(swing_ratio=1.0)})  # It swings in all of `down_s`.
CASES = {
    "default": ("", IDEAL),
    "strict": ("firmware.turning_mm_s2 = 762", IDEAL),
    "firmware-2": ("firmware.generation = 2", IDEAL),
    "overlap": ("pen.clear_s = 0.05\npen.contact_s = 0.075", SLOW_PEN),
    "ringing": ("", RINGING),
    "ringing-gentle": ("firmware.turning_mm_s2 = 300\nfirmware.travel_mm_s2 = 300", RINGING),
    "ringing-jerk": ("firmware.drawing_mm_s3 = 20000\nfirmware.travel_mm_s3 = 20000", RINGING),
}


def farthest_mm(points, line):
    start, step = line, np.diff(line, append=line[-1])
    offset = points[:, None] - start
    share = np.clip((offset * step.conj()).real / (np.abs(step) ** 2 + 1e-18), 0, 1)
    return np.abs(offset - share * step).min(axis=1).max()


def accelerations(program, course, profile):
    """What the pen-down moves ask of a motor, along its own diagonal, and of the pen's speed."""
    table = np.array([line.split(",")[1:8] for line in program.lines if line.startswith("T3")], float)
    table = table[course.pen_down[course.timed]]
    lasts_s = table[:, 0] / 25_000
    rate, accel, jerk = (to_board(table[:, [n, n + 3]] * 25_000.0**n / 2**31, profile) for n in (1, 2, 3))
    along = np.abs(np.abs(rate + lasts_s * (accel + lasts_s * jerk / 2)) - np.abs(rate)) / lasts_s
    motor = np.abs(profile.geometry.to_motors(accel).view(float)).max() / 2**0.5
    return f"a motor {motor:.0f} mm/s², along the stroke {along.max():.0f} (99 % under {np.quantile(along, 0.99):.0f})"


def measure(drawing, profile, rig):
    placement, machine = place(drawing, profile), SimulatedMachine(profile, rig)
    program = encode(plan_motion(drawing, profile, placement), profile)
    ran_s, course = stream(program, profile, machine, None, machine.clock), rehearse(program, profile)
    lasts_s, pen = np.diff(course.times_ms) / 1000, course.moves_pen
    inked, drawn = placement.trace_to_page(machine.paper()).strokes(), drawing.sample(0.002).trace.strokes()
    errors_mm = [max(farthest_mm(ink, meant), farthest_mm(meant, ink)) for ink, meant in zip(inked, drawn, strict=True)]
    return (
        f"{ran_s:.1f} s ({drawing.stroke_count} lifts {lasts_s[pen].sum():.1f}, "
        f"travel {lasts_s[~pen & ~course.pen_down].sum():.1f}, drawing {lasts_s[~pen & course.pen_down].sum():.1f}); "
        f"{len(machine.board.firmware.queue.gaps_s)} gaps; ink within {max(errors_mm):.3f} mm "
        f"(the median stroke {np.median(errors_mm):.3f}); "
        + (accelerations(program, course, profile) if course.timed.any() else "")
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--hand", default="cursive")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    text = options.text.read_text("utf-8")
    for seed in options.seeds:
        pages = lay_out(text, find_writer(options.hand, seed=seed), bench_page(text, options.hand, seed))
        for case in options.cases:
            keys, rig = CASES[case]
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, f"{case}.toml")).write_text(f'extends = "axidraw-v3"\n{keys}')
                profile = load_profile(path)
            for drawing in pages:
                print(f"Seed {seed}, {case}: {measure(drawing, profile, rig)}", flush=True)


if __name__ == "__main__":
    main()
