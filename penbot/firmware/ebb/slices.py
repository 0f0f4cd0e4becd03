"""From a timed path to moves that the board can make, each of one acceleration and a whole number of milliseconds.

A piece is sampled at the middle of equal slices of its time, and the samples are taken as the control points of a
quadratic B-spline, mirrored at both ends so that it starts and ends at rest. The spline's velocity and
acceleration are weighted means of the true ones, so every limit still holds, and no time is added. The price is a
pull of at most a t² / 8 towards the inside of each turn, for slices of length t.

Every piece clears the accumulators and starts on a whole step. So pieces are independent, and a job can be taken
up at any stroke.
"""

from dataclasses import dataclass

import numpy as np

from penbot.firmware.ebb.steps import MOST_STEPS_S, STEP, TICKS_PER_MS, carry, cleared, gain, steps_matrix, to_board
from penbot.ink.arrays import Floats, Ints, ranges, run_index, starts_of
from penbot.ink.drawing import Drawing
from penbot.machine.ebb import Ebb
from penbot.machine.profile import Profile
from penbot.motion.timing.corners import plane_path, round_corners
from penbot.motion.timing.limits import Acceleration, Limit, Speed, per_joint
from penbot.motion.timing.retime import Timing, retime

SHORTEST_MS, LONGEST_MS = 8, 14  # The slowest firmware needs 7 ms to take in a move.
PULL_MM = 0.014  # Firmware 2 runs along the chords, which doubles it.
_PAST_STEPS = 0.01  # A travel aims this far beyond its last step, so that no rounding can lose it.


@dataclass(frozen=True, eq=False)
class Slices:
    starts: Ints  # (pieces + 1,) offsets into the moves
    ms: Ints
    rate: Ints  # (moves, 2), in the board's units
    accel: Ints
    steps: Ints  # Exactly what the board makes of them.

    @property
    def piece_steps(self) -> Ints:
        return np.add.reduceat(self.steps, self.starts[:-1])

    def lines(self, generation: int) -> list[str]:
        """T3, not LT: firmware 2 would read an LT's signs in another way and run off, but it refuses a T3."""
        if generation == 2:
            return constant_speed_lines(self.ms, self.steps)
        table = np.column_stack(
            [self.ms * TICKS_PER_MS, self.rate[:, 0], self.accel[:, 0], self.rate[:, 1], self.accel[:, 1]]
        )
        lines = ("T3,%d,%d,%d,0,%d,%d,0\n" * len(table) % tuple(table.ravel().tolist())).splitlines()
        for first in self.starts[:-1]:
            lines[first] += ",3"
        return lines


def constant_speed_lines(ms: Ints, steps: Ints) -> list[str]:
    return ("SM,%d,%d,%d\n" * len(ms) % tuple(np.column_stack([ms, steps]).ravel().tolist())).splitlines()


def slice_strokes(ink: Drawing, profile: Profile) -> tuple[Slices, Ints]:
    """Each stroke's moves, and the step on which it starts."""
    most_mm_s2 = min(profile.firmware_as(Ebb).drawing_mm_s2, 8 * PULL_MM / (SHORTEST_MS / 1000) ** 2)
    longest_ms = int(np.clip(1000 * np.sqrt(8 * PULL_MM / most_mm_s2), SHORTEST_MS, LONGEST_MS))
    path = round_corners(ink.controls_mm, ink.stroke_starts, profile.tolerance_mm)
    timing = retime(path, _limits(profile, profile.feed_mm_min, most_mm_s2))
    starts, ms, points_mm = _sample(timing, longest_ms)
    points = points_mm @ steps_matrix(profile).T
    slices = _spline(starts, ms, points)
    # The first step comes after a whole step of travel, so start ahead of the curve and not behind it.
    first = starts[:-1]
    backwards = cleared(slices.rate[first], slices.accel[first]) > 0
    return slices, np.where(backwards, np.floor(points[first] + 1e-6), np.ceil(points[first] - 1e-6)).astype(np.int64)


def slice_travels(steps: Ints, profile: Profile) -> Slices:
    """Straight moves that make exactly these (travels, 2) steps."""
    firmware = profile.firmware_as(Ebb)
    aims = steps + _PAST_STEPS * np.sign(steps)
    spans_mm = to_board(aims, profile)
    # The spline stops short at both ends, so a longer line is timed. Shrinking it to fit breaks no limit.
    spare_mm = firmware.travel_mm_s2 * (LONGEST_MS / 1000) ** 2 / 4 * (spans_mm != 0)
    timed_mm = spans_mm + spare_mm * np.exp(1j * np.angle(spans_mm))
    path = plane_path(timed_mm[:, None] * np.linspace(0, 1, 4), np.arange(len(steps) + 1))
    timing = retime(path, _limits(profile, firmware.travel_mm_min, firmware.travel_mm_s2), fineness=2)
    starts, ms, points_mm = _sample(timing, LONGEST_MS)
    piece, along_mm = run_index(starts), np.hypot(*points_mm.T)
    along_mm -= along_mm[starts[:-1]][piece]
    shares = along_mm / np.maximum(along_mm[starts[1:] - 1], 1e-12)[piece]
    return _spline(starts, ms, shares[:, None] * aims[piece])


def _limits(profile: Profile, feed_mm_min: float, most_mm_s2: float) -> list[Limit]:
    motors, to_steps = (profile.x, profile.y), steps_matrix(profile)
    rates = [min(motor.max_rate_mm_min / 60 * motor.steps_per_mm, MOST_STEPS_S) for motor in motors]
    return [
        Speed(feed_mm_min / 60, np.eye(2)),
        Acceleration(most_mm_s2, np.eye(2)),
        *per_joint(Speed, rates, to_steps),
        *per_joint(Acceleration, [motor.acceleration_mm_s2 * motor.steps_per_mm for motor in motors], to_steps),
    ]


def _sample(timing: Timing, longest_ms: int) -> tuple[Ints, Ints, Floats]:
    """Each piece is slowed to fill its slices, and takes the length of slice that slows it least."""
    # Where moves are rounded to whole steps, long slices shake the pen less.
    choices_ms = np.arange(max(SHORTEST_MS, longest_ms - 2), longest_ms + 1)
    counts = np.maximum(np.ceil(1000 * timing.durations_s[:, None] / choices_ms), 2).astype(np.int64)
    best = (counts * choices_ms).argmin(axis=1)
    counts = counts[np.arange(len(best)), best]
    starts = starts_of(counts)
    piece = run_index(starts)
    times_s = (ranges(0 * counts, counts) + 0.5) * (timing.durations_s / counts)[piece]
    return starts, choices_ms[best][piece], timing.position_at(piece, times_s)


def _spline(starts: Ints, ms: Ints, points: Floats) -> Slices:
    ticks, first = ms[:, None] * TICKS_PER_MS, starts[:-1]
    before = np.diff(points, axis=0, prepend=0) * STEP
    before[first] = 0
    after = np.roll(before, -1, axis=0)
    accel = np.rint((after - before) / ticks**2).astype(np.int64)
    # Rounded up, a first acceleration would need a rate against it, and that would clear the accumulator the wrong way.
    accel[first] = np.trunc(after[first] / ticks[first] ** 2)
    # The rate makes up for the rounding of the acceleration, to within a ten-millionth of a step.
    rate = np.rint(((before + after) / 2 - gain(ticks, 0 * accel, accel)) / ticks).astype(np.int64)
    steps, _ = carry(gain(ticks, rate, accel), cleared(rate[first], accel[first]), starts)
    return Slices(starts, ms, rate, accel, steps)
