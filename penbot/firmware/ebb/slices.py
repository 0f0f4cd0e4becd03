"""From a timed path to moves that the board can make, each of a whole number of milliseconds.

A piece is sampled at the middle of equal slices of its time, and the samples are taken as the control points of a
quadratic B-spline, mirrored at both ends so that it starts and ends at rest. The spline's velocity and
acceleration are weighted means of the true ones, so their limits still hold, and no time is added. The price is a
pull of at most a t² / 8 towards the inside of each turn, for slices of length t.

To limit jerk, each control point is first replaced by the mean of n, and the spline is cubic. These are weighted
means too. An acceleration then takes n t to change, a piece lasts n t longer, and the pull is a t² (n² + 3) / 24.

Every piece clears the accumulators and starts on a whole step. So pieces are independent, and a job can be taken
up at any stroke.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from penbot.firmware.ebb.pace import LONGEST_MS, Pace, drawing_pace, travel_pace
from penbot.firmware.ebb.steps import STEP, TICKS_PER_MS, carry, cleared, gain, steps_matrix, to_board
from penbot.ink.arrays import Floats, Ints, ranges, run_index, starts_of
from penbot.ink.drawing import Drawing
from penbot.machine.ebb import Ebb
from penbot.machine.profile import Profile
from penbot.motion.timing.corners import plane_path
from penbot.motion.timing.fairing import fair
from penbot.motion.timing.retime import Timing, retime

_FINENESS = 1.0  # Of the timing of a faired path. Half as fine loses 0.4 %.
_BATCH_MM, _SEGMENT_MM = 5000, 0.5  # Timing needs much memory, so strokes go in batches. A segment counts as ink.
_BATCH_LINES = 4096
_PAST_STEPS = 0.01  # A travel aims this far beyond its last step, so that no rounding can lose it.


@dataclass(frozen=True, eq=False)
class Slices:
    starts: Ints  # (pieces + 1,) offsets into the moves
    ms: Ints
    rate: Ints  # (moves, 2), in the board's units
    accel: Ints
    jerk: Ints
    steps: Ints  # Exactly what the board makes of them.

    @property
    def piece_steps(self) -> Ints:
        return np.add.reduceat(self.steps, self.starts[:-1])

    def lines(self, generation: int) -> list[str]:
        """T3, not LT: firmware 2 would read an LT's signs in another way and run off, but it refuses a T3."""
        if generation == 2:
            return constant_speed_lines(self.ms, self.steps)
        motors = np.stack([self.rate, self.accel, self.jerk], axis=-1).reshape(-1, 6)
        table = np.column_stack([self.ms * TICKS_PER_MS, motors])
        lines = _commands("T3", table)
        for first in self.starts[:-1]:
            lines[first] += ",3"
        return lines


def constant_speed_lines(ms: Ints, steps: Ints) -> list[str]:
    return _commands("SM", np.column_stack([ms, steps]))


def _commands(name: str, table: Ints) -> list[str]:
    form = name + ",%d" * table.shape[1] + "\n"
    batches = np.split(table, range(_BATCH_LINES, len(table), _BATCH_LINES))
    return [line for rows in batches for line in (form * len(rows) % tuple(rows.ravel().tolist())).splitlines()]


def stroke_batches(ink: Drawing) -> Iterator[Drawing]:
    """Parts that are small enough to slice."""
    sizes_mm = np.cumsum(np.abs(np.diff(ink.controls_mm)).sum(axis=1) + _SEGMENT_MM)
    _, firsts = np.unique(sizes_mm[ink.stroke_starts[:-1]] // _BATCH_MM, return_index=True)
    return (ink.taking(np.arange(*ends)) for ends in pairwise([*firsts, ink.stroke_count]))


def slice_strokes(ink: Drawing, profile: Profile) -> tuple[Slices, Ints]:
    """Each stroke's moves, and the step on which it starts."""
    pace = drawing_pace(profile)
    path = fair(ink.controls_mm, ink.stroke_starts, pace.limits, pace.fairing_mm)
    counts, ms, points_mm = _sample(retime(path, pace.limits, _FINENESS), pace)
    starts, points = starts_of(counts), points_mm @ steps_matrix(profile).T
    slices = _spline(starts, ms, points, pace.blended)
    # The first step comes after a whole step of travel, so start ahead of the curve and not behind it.
    first, at = slices.starts[:-1], points[starts[:-1]]
    backwards = cleared(slices.rate[first], slices.accel[first], slices.jerk[first]) > 0
    return slices, np.where(backwards, np.floor(at + 1e-6), np.ceil(at - 1e-6)).astype(np.int64)


def slice_travels(steps: Ints, profile: Profile) -> Slices:
    """Straight moves that make exactly these (travels, 2) steps."""
    pace, aims = travel_pace(profile), steps + _PAST_STEPS * np.sign(steps)
    spans_mm = to_board(aims, profile)
    # The spline stops short at both ends, so a longer line is timed. Shrinking it to fit breaks no limit.
    spare_mm = profile.firmware_as(Ebb).travel_mm_s2 * (LONGEST_MS / 1000) ** 2 / 4 * (spans_mm != 0)
    timed_mm = spans_mm + spare_mm * np.exp(1j * np.angle(spans_mm))
    path = plane_path(timed_mm[:, None] * np.linspace(0, 1, 4), np.arange(len(timed_mm) + 1))
    counts, ms, points_mm = _sample(retime(path, pace.limits, fineness=2), pace)
    starts = starts_of(counts)
    piece, along_mm = run_index(starts), np.hypot(*points_mm.T)
    along_mm -= along_mm[starts[:-1]][piece]
    shares = along_mm / np.maximum(along_mm[starts[1:] - 1], 1e-12)[piece]
    return _spline(starts, ms, shares[:, None] * aims[piece], pace.blended)


def _sample(timing: Timing, pace: Pace) -> tuple[Ints, Ints, Floats]:
    """The number and length of each piece's slices, and the middle of each slice.

    A piece is slowed to fill its slices, and takes the length that slows it least.
    """
    choices_ms = np.array(pace.choices_ms)
    counts = np.maximum(np.ceil(1000 * timing.durations_s[:, None] / choices_ms), 2).astype(np.int64)
    best = ((counts + pace.blended) * choices_ms).argmin(axis=1)
    counts = counts[np.arange(len(best)), best]
    piece = run_index(starts_of(counts))
    times_s = (ranges(0 * counts, counts) + 0.5) * (timing.durations_s / counts)[piece]
    return counts, choices_ms[best], timing.position_at(piece, times_s)


def _spline(starts: Ints, piece_ms: Ints, points: Floats, blended: int) -> Slices:
    before = np.diff(points, axis=0, prepend=0) * STEP
    before[starts[:-1]] = 0
    if blended:
        before = np.insert(before, np.repeat(starts[1:], blended), 0, axis=0)
        before = np.column_stack([np.convolve(motor, np.ones(blended))[: len(motor)] for motor in before.T]) / blended
        starts = starts + blended * np.arange(len(starts))
    ms, first, after = piece_ms[run_index(starts)], starts[:-1], np.roll(before, -1, axis=0)
    ticks = ms[:, None] * TICKS_PER_MS
    if blended:
        earlier = np.roll(before, 1, axis=0)
        exact, gains = (earlier - 2 * before + after) / ticks**3, (earlier + 4 * before + after) / 6
        accel, jerk = np.rint((before - earlier) / ticks**2).astype(np.int64), np.rint(exact).astype(np.int64)
        # From rest, only the jerk tells the board which way to clear the accumulator, so it mustn't round to nothing.
        jerk[first] = np.sign(exact[first]) * np.ceil(np.abs(exact[first]))
    else:
        gains, jerk = (before + after) / 2, np.zeros(before.shape, np.int64)
        accel = np.rint((after - before) / ticks**2).astype(np.int64)
        # Rounded up, a first acceleration would need a rate against it, which would clear the accumulator wrongly.
        accel[first] = np.trunc(after[first] / ticks[first] ** 2)
    # The rate makes up for the other roundings, to within a ten-millionth of a step.
    rate = np.rint((gains - gain(ticks, 0 * accel, accel, jerk)) / ticks).astype(np.int64)
    if blended:
        rate[first] = 0
    steps, _ = carry(gain(ticks, rate, accel, jerk), cleared(rate[first], accel[first], jerk[first]), starts)
    return Slices(starts, ms, rate, accel, jerk, steps)
