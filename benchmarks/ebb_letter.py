"""Write a text on the emulated AxiDraw V3, and measure the time, the ink and the limits of both kinds of move.

python benchmarks/ebb_letter.py TEXT_FILE [--seed 1]
"""

import argparse
from pathlib import Path

import numpy as np

from penbot.firmware.ebb.encoder import encode
from penbot.firmware.ebb.guard import rehearse
from penbot.firmware.ebb.steps import to_board
from penbot.grammar.writer import find_writer
from penbot.machine.profile import load_profile
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup
from penbot.run.streamer import stream
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import load_rig


def farthest_mm(points, line):
    start, step = line, np.diff(line, append=line[-1])
    offset = points[:, None] - start
    share = np.clip((offset * step.conj()).real / (np.abs(step) ** 2 + 1e-18), 0, 1)
    return np.abs(offset - share * step).min(axis=1).max()


def acceleration_shares(program, course, profile):
    """Of the limit, for each move. A constant-speed move has only its change of speed from the one before."""
    limits = np.where(course.pen_down, profile.firmware.drawing_mm_s2, profile.firmware.travel_mm_s2)
    if course.timed.any():
        accel = np.array([line.split(",")[3:7:3] for line in program.lines if line.startswith("T3")], float)
        return np.abs(to_board(accel * 25_000**2 / 2**31, profile)) / limits[course.timed]
    lasts_s = np.maximum(np.diff(course.times_ms), 1) / 1000
    jumps_mm_s = np.abs(np.diff(to_board(np.diff(course.steps, axis=0), profile) / lasts_s, prepend=0))
    return (jumps_mm_s / lasts_s / limits)[course.queued & ~course.moves_pen]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    writer, v3 = find_writer("cursive", seed=options.seed), load_profile("axidraw-v3")
    (drawing,) = lay_out(options.text.read_text("utf-8"), writer, PageSetup(paper="a5", size_mm=1.7))
    for generation in (3, 2):
        profile = v3.model_copy(update={"firmware": v3.firmware.model_copy(update={"generation": generation})})
        placement, machine = place(drawing, profile), SimulatedMachine(profile, load_rig())
        program = encode(plan_motion(drawing, profile, placement), profile)
        ran_s, course = stream(program, profile, machine, None, machine.clock), rehearse(program, profile)
        lasts_s, pen = np.diff(course.times_ms) / 1000, course.moves_pen
        pairs = zip(
            placement.trace_to_page(machine.paper()).strokes(), drawing.sample(0.002).trace.strokes(), strict=True
        )
        error_mm = max(max(farthest_mm(ink, meant), farthest_mm(meant, ink)) for ink, meant in pairs)
        shares = acceleration_shares(program, course, profile)
        print(
            f"Firmware {generation}: {len(program.lines)} lines, {drawing.stroke_count} lifts, ran in {ran_s:.1f} s, "
            f"planned {program.duration_s:.1f} s (lifts {lasts_s[pen].sum():.1f}, "
            f"travel {lasts_s[~pen & ~course.pen_down].sum():.1f}, "
            f"drawing {lasts_s[~pen & course.pen_down].sum():.1f}); "
            f"{len(machine.board.firmware.queue.gaps_s)} gaps; ink within {error_mm:.3f} mm; "
            f"acceleration at most {shares.max():.4f} of the limit, 99 % of moves under {np.quantile(shares, 0.99):.3f}"
        )


if __name__ == "__main__":
    main()
