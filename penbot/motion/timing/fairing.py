"""Fairing: moving a path, within a tolerance, to where it can be run more quickly.

Time goes in tight turns. So the path is timed roughly, and its *motion* is fitted by a cubic B-spline with knots at
equal times. The control points then descend on a measure of how hard that motion presses on its limits, each within
a ball about its first place. A spline moves no further than its control points do, so the tolerance holds
throughout. Turns widen, cusps shorten, and jumps of curvature go, as on a racing line.
"""

from collections.abc import Sequence

import numpy as np

from penbot.ink.arrays import Floats, Ints, Points, ranges, run_index, starts_of
from penbot.motion.timing.corners import round_corners
from penbot.motion.timing.grid import Path, dot, length
from penbot.motion.timing.limits import Acceleration, Limit, SpeedChange, gauges
from penbot.motion.timing.retime import Timing, retime

_ROUGH = 0.1  # The fineness of the first timing.
_STEPS = 50  # Of descent. More gain under 0.1 % of the time.
_FOR_CORNERS = 0.7  # Of the tolerance.
_ALONG = 0.13  # The weight of changes of speed, against turning.
_KNOT = 1.4  # Between knots, in the time that full acceleration takes to cross the tolerance.
_PROBES, _BETWEEN_PROBES = (0.3, 0.7), 1.5  # Where each span's fit is measured, and how much worse it may be elsewhere.
_TO_POWERS = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
_TO_BEZIER = np.array([[1, 4, 1, 0], [0, 4, 2, 0], [0, 2, 4, 0], [0, 1, 4, 1]]) / 6


def fair(controls_mm: Points, starts: Ints, limits: Sequence[Limit], tolerance_mm: float) -> Path:
    """Each stroke, moved by no more than the tolerance, for a timing under these limits."""
    rounded, strays_mm = round_corners(controls_mm, starts, _FOR_CORNERS * tolerance_mm)
    timing = retime(rounded, limits, _ROUGH)
    if not len(timing.grid.begin):
        return rounded
    accelerations = gauges(limits, Acceleration)
    knot_s = _KNOT * np.sqrt(2 * tolerance_mm * min(np.linalg.norm(gauge, 2) for gauge in accelerations))
    counts = np.maximum(np.ceil(timing.durations_s / knot_s), 2).astype(np.int64)
    knots = _Knots(counts)
    spans_s = (timing.durations_s / counts)[knots.piece]
    times_s = knots.number * spans_s

    fitted_mm = meant_mm = knots.mirror(timing.position_at(knots.piece, times_s).T.copy())
    for _ in range(6):  # Each round makes the spline pass more nearly through the points.
        fitted_mm = meant_mm - knots.bend(fitted_mm) / 6
    probes = ((t, timing.position_at(knots.piece, times_s + t * spans_s).T) for t in _PROBES)
    spent_mm = _BETWEEN_PROBES * np.max([_misfit(fitted_mm, *probe) for probe in probes], axis=0)
    spent_mm += _strays(timing, strays_mm, knots.piece, times_s)
    spent_mm[(knots.number < 0) | (knots.number >= counts[knots.piece])] = 0
    spent_mm = np.max([np.roll(spent_mm, by) for by in (-1, 0, 1, 2)], axis=0)  # A control point shapes four spans.
    radii_mm = knots.mirror(np.maximum(tolerance_mm - spent_mm, 1e-12))

    faired_mm = fitted_mm + _descend(fitted_mm, radii_mm, knots, knot_s, limits)
    windows = ranges(knots.starts[:-1], counts)[:, None] + np.arange(4)
    return Path((faired_mm[:, windows] @ _TO_BEZIER.T).transpose(1, 2, 0), starts_of(counts))


class _Knots:
    """Of all pieces, end to end. Each piece has a mirrored knot beyond each end, so that it starts and ends at rest."""

    def __init__(self, counts: Ints) -> None:
        self.starts = starts_of(counts + 3)
        self.piece = run_index(self.starts)
        self.number = ranges(0 * counts - 1, counts + 3)
        self._beyond = np.append(self.starts[:-1], self.starts[1:] - 1)
        self._within = np.append(self.starts[:-1] + 2, self.starts[1:] - 3)

    def mirror(self, values: Floats) -> Floats:
        values[..., self._beyond] = values[..., self._within]
        return values

    def bend(self, values: Floats) -> Floats:
        """Second differences."""
        bends = -2 * values
        bends[:, 1:] += values[:, :-1]
        bends[:, :-1] += values[:, 1:]
        return self.mirror(bends)


def _misfit(fitted_mm: Floats, t: float, meant_mm: Floats) -> Floats:
    """How far the path lies from the spline, at `t` in the span after each knot. Being early or late costs nothing."""
    powers = np.array([[1, t, t**2, t**3], [0, 1, 2 * t, 3 * t**2], [0, 0, 1, 3 * t]])
    window_mm = np.array([np.roll(fitted_mm, by, axis=1) for by in (1, 0, -1, -2)])
    at_mm, slope_mm, bend_mm = np.tensordot(powers @ _TO_POWERS, window_mm, 1)
    off_mm = meant_mm - at_mm
    late = np.clip(dot(off_mm, slope_mm) / np.maximum(dot(slope_mm, slope_mm), 1e-30), -0.2, 0.2)
    return np.minimum(length(off_mm), length(off_mm - late * (slope_mm + late * bend_mm)))


def _strays(timing: Timing, strays_mm: Floats, piece: Ints, times_s: Floats) -> Floats:
    """The most that rounding moved the path in the span after each knot."""
    at_s = timing.times_s[timing.grid.starts[piece]] + np.clip(times_s, 0, timing.durations_s[piece])
    at = np.searchsorted(timing.times_s[1:-1], at_s)
    of_interval = strays_mm[timing.grid.segment]
    return np.maximum(np.maximum.reduceat(of_interval, at), of_interval[np.roll(at, -1)])


def _descend(fitted_mm: Floats, radii_mm: Floats, knots: _Knots, knot_s: float, limits: Sequence[Limit]) -> Floats:
    """How far to move each control point: projected gradient descent with momentum (Beck and Teboulle, 2009).

    The measure is the fourth power of the share that is used of each acceleration limit, which picks out the turns
    that hold the pen back, and the square of that of each limit on speeding up, which shortens the way between them.
    """

    def single(values: Floats) -> Floats:
        return values.astype(np.float32)  # Twice as quick, and ample for such small moves.

    turning = [single(gauge / knot_s**2) for gauge in gauges(limits, Acceleration)]
    along = single(
        np.sqrt(_ALONG) * np.array([np.linalg.norm(gauge, 2) / knot_s**2 for gauge in gauges(limits, SpeedChange)])
    ).max(initial=0)
    heading = np.gradient(fitted_mm, axis=1)
    heading = single(along * heading / np.maximum(length(heading), 1e-30))
    stiffest = 16 * (3 * np.linalg.norm(np.vstack(turning), 2) ** 2 + along**2)

    bends_mm, radii_mm = single(knots.bend(fitted_mm)), single(radii_mm)
    moved_mm = ahead_mm = np.zeros_like(bends_mm)
    for step in range(_STEPS):
        bent_mm = bends_mm + knots.bend(ahead_mm)
        push = dot(bent_mm, heading) * heading
        for gauge in turning:
            used = np.dot(gauge, bent_mm)
            push += np.dot(gauge.T, used * np.minimum(dot(used, used), 1))
        new_mm = ahead_mm - knots.bend(knots.mirror(push)) / stiffest
        new_mm *= radii_mm / np.maximum(length(new_mm), radii_mm)
        moved_mm, ahead_mm = new_mm, new_mm + (new_mm - moved_mm) * (step / (step + 3))
    return moved_mm
