"""Turns careful curves into what a moving wrist makes of them.

A hand slows in turns (speed goes with the cube root of the radius) and stops at corners. The curves are
sampled evenly in that time, and low-passed, since muscles can't follow quick commands. Corners round a little,
and joins melt into their letters. The filter is a Gaussian applied twice over, G + G(1 - G), which shrinks
loops far less than G alone. Time is in units where a gentle curve is written at one x-height a unit.
"""

from dataclasses import dataclass

import numpy as np

from penbot.grammar.spline import Knots, along
from penbot.ink import bezier
from penbot.ink.arrays import Floats, Ints, Points, ranges, run_index, starts_of

TICK = 0.125
_CHORDS = 8
_TICKS_A_SEGMENT = 5
_ACCELERATION = 1.1
_STRAIGHT_CURVATURE = 0.25


@dataclass(frozen=True, eq=False)
class Motion:
    """The pen's position at every tick."""

    point: Points
    knot_samples: Ints  # (knots + 1,) the tick at which each knot is passed
    stroke_starts: Ints

    def velocity(self) -> Points:
        """In x-heights a tick."""
        first, last = self.stroke_starts[:-1], self.stroke_starts[1:] - 1
        velocity = np.gradient(self.point)
        velocity[first] = self.point[first + 1] - self.point[first]
        velocity[last] = self.point[last] - self.point[last - 1]
        return velocity

    def segments(self, knots: Knots) -> tuple[Ints, Ints, Ints]:
        """Ticks at which to start and end Béziers, and the knot whose control line each is part of."""
        ticks = np.diff(self.knot_samples)
        counts = np.where(knots.closes, 0, -(-ticks // _TICKS_A_SEGMENT))
        knot, index = run_index(starts_of(counts)), ranges(counts * 0, counts)
        start, end = (self.knot_samples[knot] + (index + step) * ticks[knot] // counts[knot] for step in (0, 1))
        return start, end, knot

    def curves(self, start: Ints, end: Ints) -> Points:
        velocity, third = self.velocity(), (end - start) / 3
        first, last = self.point[start], self.point[end]
        return np.stack([first, first + third * velocity[start], last - third * velocity[end], last], axis=1)


def move(knots: Knots, roundness: float, fluency: float, freedom: Floats, haste: Floats) -> Motion:
    """At each knot, `freedom` from 0 to 1 says how much of the smoothing applies, and `haste` scales the speed."""
    curves = knots.curves(roundness)
    elapsed = _elapsed(curves, knots) / haste[:, None]
    ticks = np.where(knots.closes, 1, np.maximum(np.rint(elapsed[:, -1] / TICK), 1)).astype(np.int64)
    knot_samples = starts_of(ticks)
    knot = run_index(knot_samples)
    # Each line's share of its time is offset by its number, so one interpolation inverts them all.
    numbers = np.arange(len(ticks))[:, None]
    when = knot + (np.arange(len(knot)) - knot_samples[knot]) / ticks[knot]
    shares = np.hstack([numbers, numbers + elapsed[:, :-1] / elapsed[:, -1:]]).ravel()
    t = np.interp(when, np.append(shares, len(ticks)), np.arange(len(shares) + 1) / _CHORDS) - knot
    point = bezier.point_at(curves[knot], t)

    stroke_starts = knot_samples[knots.stroke_starts]
    if fluency > 0:
        weight = freedom[knot] + (when - knot) * (freedom[knots.following] - freedom)[knot]
        point += weight * (_low_pass(point, stroke_starts, fluency / TICK) - point)
    return Motion(point, knot_samples, stroke_starts)


def _elapsed(curves: Points, knots: Knots) -> Floats:
    """(lines, chords): the time from the start of each line to the end of each of its chords."""
    chords = np.diff(along(curves, _CHORDS + 1), axis=1)
    length = np.abs(chords) + 1e-9
    turning = np.abs(np.diff(chords / length, axis=1))
    turn = np.hstack([turning[:, :1], (turning[:, 1:] + turning[:, :-1]) / 2, turning[:, -1:]])
    gone = np.cumsum(length, axis=1) - length / 2
    to_go = length.sum(axis=1, keepdims=True) - gone
    to_stop = np.minimum(
        np.where(knots.stops[:, None], gone, np.inf), np.where(knots.stops[knots.following, None], to_go, np.inf)
    )
    slowness = np.maximum(np.cbrt(turn / length + _STRAIGHT_CURVATURE), 1 / np.sqrt(2 * _ACCELERATION * to_stop))
    return np.cumsum(length * slowness, axis=1)


def _low_pass(point: Points, stroke_starts: Ints, sigma_ticks: float) -> Points:
    reach = int(4.5 * sigma_ticks) + 1
    offsets = np.arange(-reach, reach + 1)
    once, twice = (np.exp(-0.5 * (offsets / spread) ** 2) for spread in (sigma_ticks, sigma_ticks * 2**0.5))
    kernel = 2 * once / once.sum() - twice / twice.sum()
    # Each stroke is continued past its ends by its own reflection through them, which holds the ends in place.
    counts = np.diff(stroke_starts) + 2 * reach
    index = ranges(stroke_starts[:-1] - reach, counts)
    first, last = np.repeat(stroke_starts[:-1], counts), np.repeat(stroke_starts[1:] - 1, counts)
    held = np.clip(index, first, last)
    padded = 2 * point[held] - point[np.clip(2 * held - index, first, last)]
    smooth = np.convolve(padded.real, kernel, "same") + 1j * np.convolve(padded.imag, kernel, "same")
    return smooth[index == held]
