"""Time a page's strokes with penbot and with toppra, on the same curves and the same limits for each motor.

    python -m benchmarks.retime TEXT_FILE [--seed 1]

It needs `pip install toppra`. toppra can't stop at a corner, so both get the strokes with their corners rounded.
Each is run on grids of several sizes, and toppra on the one that it chooses too. It keeps the limits only at its
grid points, so beside its duration stands the duration once each stroke is slowed enough to keep them.
"""

import argparse
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import toppra
from scipy.interpolate import BPoly, PPoly

from benchmarks.bench_letter import bench_page
from penbot.grammar.writer import find_writer
from penbot.motion.timing.corners import round_corners
from penbot.motion.timing.limits import Acceleration, Speed, per_joint
from penbot.motion.timing.retime import retime
from penbot.page.layout import lay_out

SPEED_MM_S, ACCELERATION_MM_S2, DT_S = 50.0, 762.0, 2e-4


class Curve(toppra.interpolator.AbstractGeometricPath):
    """One stroke. Each segment gets the span of parameter that makes the first derivative continuous."""

    def __init__(self, controls):
        leaving, arriving = np.linalg.norm(np.diff(controls, axis=1)[:, ::2], axis=2).T
        knots = np.append(0, np.cumsum(np.cumprod(np.append(1, leaving[1:] / arriving[:-1]))))
        self.knots = knots / knots[-1]
        self.curve = PPoly.from_bernstein_basis(BPoly(controls.transpose(1, 0, 2), self.knots))

    def __call__(self, s, order=0):
        return self.curve(s, order)

    dof, path_interval = 2, np.array([0.0, 1.0])


def excess(points):
    """The greatest speed and acceleration, as shares of their limits."""
    speed, acceleration = (np.abs(np.diff(points, n, axis=0)).max() / DT_S**n for n in (1, 2))
    return speed / SPEED_MM_S, acceleration / ACCELERATION_MM_S2


def with_toppra(controls, per_segment):
    started_s, curve, count = time.process_time(), Curve(controls), len(controls)
    grid = None
    if per_segment:
        grid = np.interp(np.linspace(0, count, count * per_segment + 1), np.arange(count + 1), curve.knots)
    limits = [
        toppra.constraint.JointVelocityConstraint(np.full(2, SPEED_MM_S)),
        toppra.constraint.JointAccelerationConstraint(np.full(2, ACCELERATION_MM_S2)),
    ]
    solver = toppra.algorithm.TOPPRA(limits, curve, gridpoints=grid, parametrizer="ParametrizeConstAccel")
    trajectory = solver.compute_trajectory()
    cpu_s = time.process_time() - started_s
    if trajectory is None or not trajectory.duration < 60:
        return np.full(4, np.nan)
    speed, acceleration = excess(trajectory(np.arange(0, trajectory.duration, DT_S)))
    return trajectory.duration, trajectory.duration * max(1, speed, acceleration**0.5), acceleration, cpu_s


def with_penbot(path, fineness):
    started_s = time.process_time()
    limits = [*per_joint(Speed, [SPEED_MM_S] * 2), *per_joint(Acceleration, [ACCELERATION_MM_S2] * 2)]
    timing = retime(path, limits, fineness)
    cpu_s, durations_s = time.process_time() - started_s, timing.durations_s
    times_s = [np.arange(-2 * DT_S, each_s + 2 * DT_S, DT_S) for each_s in durations_s]
    worst = np.max([excess(timing.position_at(np.full(len(at_s), k), at_s)) for k, at_s in enumerate(times_s)], axis=0)
    print(f"penbot, fineness {fineness}: {len(timing.grid.begin)} intervals, {durations_s.sum():.2f} s,", end=" ")
    print(f"CPU {cpu_s:.3f} s, speed {worst[0]:.4f} and acceleration {worst[1]:.4f} of the limits")
    return durations_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    text = options.text.read_text("utf-8")
    ink = lay_out(text, find_writer("cursive", seed=options.seed), bench_page(text, "cursive", options.seed))[0]
    path, _ = round_corners(ink.controls_mm, ink.stroke_starts, 0.02)
    durations_s = [with_penbot(path, fineness) for fineness in (0.25, 0.5, 1)][1]

    # Rounding leaves specks where two blends meet. They have no direction, and toppra needs one.
    strokes = [path.controls[first:end] for first, end in pairwise(path.starts)]
    strokes = [stroke[np.ptp(stroke, axis=1).max(axis=1) > 1e-9] for stroke in strokes]
    for per_segment in (None, 5, 20, 80):
        rows = np.array([with_toppra(stroke, per_segment) if len(stroke) else [np.nan] * 4 for stroke in strokes])
        solved = ~np.isnan(rows[:, 0])
        its_s, kept_s, _, its_cpu_s = rows[solved].sum(axis=0)
        print(
            f"toppra, {per_segment or 'its own'} intervals a segment: solved {solved.sum()} of {len(solved)}; "
            f"{its_s:.2f} s ({kept_s:.2f} s within the limits) to penbot's {durations_s[solved].sum():.2f} s at 0.5; "
            f"acceleration {rows[solved, 2].max():.3f} of the limit; CPU {its_cpu_s:.2f} s"
        )


if __name__ == "__main__":
    main()
