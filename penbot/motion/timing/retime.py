"""Time-optimal path parameterization, by reachability analysis (Pham and Pham, 2018), in bulk.

The unknown is x, the square of the rate at which the curve's parameter runs. It is linear over each interval of
the grid, from x0 to x1. The acceleration of a cubic q is then

    q' (x1 - x0) / 2 + q'' x,

a quadratic, which stays within the hull of its three Bernstein coefficients. Each of those is a vector
u x0 + w x1, so a limit holds *throughout* the interval if (x0, x1) lies within three ellipses. Speed is bounded
in the same way. A backward pass finds the greatest x at each point from which the next stop can still be made;
a forward pass then speeds up as hard as that allows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np

from penbot.ink.arrays import Floats, Ints
from penbot.motion.timing.grid import Grid, Path, cut, dot, length
from penbot.motion.timing.limits import Acceleration, Limit, Speed, SpeedChange, gauges

_TINY, _FREE = 1e-60, 1e60
_CHUNK = 64
_BLOCK = 2048  # Intervals that are set up at once: few enough to stay in the cache.
_AHEAD = 0.9  # The least cosine between an interval's tangents and its chord, for it to have one heading.
_RATIOS = 0.5, 4.0  # Of x1 to x0 at the greatest x0. With no floor, a little more x0 could cost all of x1.
# From the nine products of two quadratics' Bernstein coefficients to the coefficients of their product.
_PRODUCT = np.array(
    [[comb(2, i) * comb(2, j) / comb(4, k) * (i + j == k) for i in range(3) for j in range(3)] for k in range(5)]
)


@dataclass(frozen=True, eq=False)
class Timing:
    path: Path
    grid: Grid
    rates: Floats  # (2, intervals) of each interval's parameter, per second, at its ends.
    times_s: Floats  # (intervals + 1,) with the pieces end to end.

    @property
    def durations_s(self) -> Floats:
        return np.diff(self.times_s[self.grid.starts])

    def position_at(self, piece: Ints, time_s: Floats) -> Floats:
        """(n, coordinates), with each time counted from its piece's start. Outside its time a piece is at rest."""
        grid, points = self.grid, self.path.controls[self.path.starts[piece], 0]
        moves = grid.starts[piece + 1] > grid.starts[piece]
        first, end = grid.starts[piece[moves]], grid.starts[piece[moves] + 1]
        at_s = self.times_s[first] + time_s[moves]
        at = np.clip(np.searchsorted(self.times_s, at_s) - 1, first, end - 1)
        before, after = self.rates[:, at]
        lasts_s = 2 / (before + after)
        into_s = np.clip(at_s - self.times_s[at], 0, lasts_s)
        t = (grid.begin[at] + grid.width[at] * into_s * (before + (after - before) * into_s / lasts_s / 2))[:, None]
        hull = self.path.controls[grid.segment[at]].transpose(1, 0, 2)
        for _ in range(3):
            hull = hull[:-1] + t * np.diff(hull, axis=0)
        points[moves] = hull[0]
        return points


class _Ellipses(NamedTuple):
    """a x0² + 2 b x0 x1 + c x1² <= 1. Each is (ellipses, intervals)."""

    a: Floats
    b: Floats
    c: Floats


def retime(path: Path, limits: Sequence[Limit], fineness: float = 1.0) -> Timing:
    """The quickest timing of every piece. A finer grid comes nearer to the optimum; the limits hold on any."""
    speeds, accelerations, changes = (gauges(limits, kind) for kind in (Speed, Acceleration, SpeedChange))
    grid = cut(path, speeds, accelerations + changes, fineness)
    if not len(grid.begin):
        return Timing(path, grid, np.zeros((2, 0)), np.zeros(1))
    count = len(grid.begin)
    steps = min(_CHUNK, count)
    # Every table from here on is (steps, chunks), as the sweeps need it. The last interval fills the last chunk.
    dealt = np.minimum(np.arange(count + -count % steps), count - 1).reshape(-1, steps).T.copy()
    a, b, c = np.empty((3, 3 * len(accelerations) + 5 * len(changes), dealt.size))
    most0, most1, best1 = np.empty((3, dealt.size))
    for first in range(0, dealt.size, _BLOCK):
        block = np.s_[..., first : first + _BLOCK]
        derivative = grid.derivative.take(dealt.ravel()[block], axis=-1)
        a[block], b[block], c[block] = ellipses = _ellipses(derivative, accelerations, changes)
        most0[block], most1[block] = _speed_caps(derivative, speeds)
        best1[block] = _x1_at_greatest_x0(ellipses)
    a, b, c, most0, most1, best1 = (
        each.reshape(*each.shape[:-1], *dealt.shape) for each in (a, b, c, most0, most1, best1)
    )

    # Where the curve itself stands still, any rate is a stop.
    leaving, middle, arriving = dot(grid.derivative, grid.derivative)
    most0[(grid.stops[:-1] & (leaving > 1e-18 * middle))[dealt]] = 0
    most1[(grid.stops[1:] & (arriving > 1e-18 * middle))[dealt]] = 0
    # Neighbours have different parameters but one speed: x0 of the next interval is `onward` times x1 of this.
    onward = np.where(grid.stops[1:], 1, arriving / np.maximum(np.roll(leaving, -1), _TINY))
    loose = np.where(grid.stops, _FREE, 0.0)
    back, loose1 = 1 / onward[dealt], loose[1:][dealt]

    # Each pass has a hair more room than the last. At a cusp one ellipse bounds x0 alone, and an x0 that rounding
    # had put just outside it would leave no x1 at all.
    backwards = (each[..., ::-1, ::-1] for each in (a, b, c, back, loose1, np.minimum(most1, best1), most0))
    reach0 = _sweep(1 + 1e-8, *backwards)[1, ::-1, ::-1]
    reach1 = np.minimum(most1, np.vstack([reach0[1:], np.roll(reach0[0], -1)]) * back + loose1)
    x = _sweep(1 + 1e-6, c, b, a, onward[dealt - 1], loose[dealt], reach0, reach1)
    rates = np.sqrt(x.transpose(0, 2, 1).reshape(2, -1)[:, :count])
    return Timing(path, grid, rates, np.append(0, np.cumsum(2 / rates.sum(axis=0))))


def _ellipses(derivative: Floats, accelerations: list[Floats], changes: list[Floats]) -> _Ellipses:
    rows = [_squared(*_acceleration(gauge @ derivative)) for gauge in accelerations]
    rows += [_along_path(gauge @ derivative) for gauge in changes]
    a, b, c = (np.concatenate(each) for each in zip(*rows, strict=True))
    return _Ellipses(a + _TINY, b, c + _TINY)


def _acceleration(derivative: Floats) -> tuple[Floats, Floats]:
    """u and w, for each of its three coefficients."""
    w = derivative / 2
    u = -w
    early, late = derivative[1:] - derivative[:-1]
    u[0] += 2 * early
    u[1] += late
    w[1] += early
    w[2] += 2 * late
    return u, w


def _squared(u: Floats, w: Floats) -> _Ellipses:
    return _Ellipses(dot(u, u), dot(u, w), dot(w, w))


def _along_path(derivative: Floats) -> _Ellipses:
    """The speed changes at a · q' / |q'|. Above the line is a quartic, and |q'| is at least its part along the chord.

    So it is enough that each of the five coefficients of the one is within that of the other. An interval that turns
    sharply, as at a cusp, has its whole acceleration bounded instead.
    """
    u, w = _acceleration(derivative)
    chord = derivative.sum(axis=0)
    ahead = dot(derivative, chord / np.maximum(length(chord), _TINY))
    sharp = np.flatnonzero((ahead <= _AHEAD * length(derivative) + 1e-9 * ahead[1]).any(axis=0))
    ahead[:, sharp] = 1

    def quartic(one: Floats, other: Floats) -> Floats:
        pairs = np.einsum("ikn,jkn->ijn", one, other)
        return _PRODUCT @ pairs.reshape(9, -1)

    least = quartic(np.ones_like(ahead)[:, None], ahead[:, None])
    along = _squared(*((quartic(each, derivative) / least)[:, None] for each in (u, w)))
    for rows, whole in zip(along, _squared(u[..., sharp], w[..., sharp]), strict=True):
        rows[:, sharp] = whole[[0, 0, 1, 2, 2]]
    return along


def _speed_caps(derivative: Floats, speeds: list[Floats]) -> tuple[Floats, Floats]:
    """An x0 and an x1 that keep every speed: those that suit the two ends, lowered to suit what lies between."""
    gauged = [gauge @ derivative for gauge in speeds]
    squares = [dot(each, each) for each in gauged]
    first, middle, last = np.max(squares, axis=0)
    floor = np.maximum(np.maximum(first, last), middle) / 3 + _TINY
    most0, most1 = 1 / np.maximum(first, floor), 1 / np.maximum(last, floor)
    excess = np.ones(len(floor))
    for (d0, d1, d2), (g0, square, g4) in zip(gauged, squares, strict=True):
        # The squared speed is a quartic times x. These are the inner Bernstein coefficients of that quintic.
        quartic = g0, dot(d0, d1), (dot(d0, d2) + 2 * square) / 3, dot(d1, d2), g4
        for k in range(1, 5):
            np.maximum(excess, (1 - k / 5) * quartic[k] * most0 + k / 5 * quartic[k - 1] * most1, out=excess)
    return most0 / excess, most1 / excess


def _x1_at_greatest_x0(ellipses: _Ellipses) -> Floats:
    """Along the ray x1 = r x0, 1 / x0 is convex in r. Close in on its least value by intersecting tangents.

    Any ray gives a point within the ellipses, so an inexact one costs only time.
    """
    a, b, c = ellipses

    def tangent(ratio: Floats) -> Floats:
        half_slopes = b + c * ratio
        squares = a + (b + half_slopes) * ratio
        worst = squares.max(axis=0)
        active, height = squares == worst, np.sqrt(np.maximum(worst, _TINY))
        return np.array([ratio, height, dot(half_slopes, active * 1.0) / (active.sum(axis=0) * height)])

    best = latest = tangent(np.clip(-b.sum(axis=0) / c.sum(axis=0), *_RATIOS))  # Least squares: right for one limit.
    if len(a) > 3:
        other = tangent(np.where(latest[2] > 0, *_RATIOS))
        for _ in range(3):
            (r0, h0, s0), (r1, h1, s1) = latest, other
            meeting = (h1 - h0 + s0 * r0 - s1 * r1) / np.where(s0 == s1, 1, s0 - s1)
            new = tangent(np.clip(meeting, np.minimum(r0, r1), np.maximum(r0, r1)))
            latest, other = new, np.where(new[2] * s0 > 0, other, latest)
            best = np.where(new[1] < best[1], new, best)
    return best[0] / best[1]


def _sweep(
    most: float, a: Floats, b: Floats, c: Floats, scale: Floats, loose: Floats, most_in: Floats, most_out: Floats
) -> Floats:
    """(2, steps, chunks): carry x along, with a out² + 2 b out in + c in² <= most, in <= scale * last out + loose.

    Each step needs the last, so the intervals are dealt into chunks that step together. A chunk is run again if its
    neighbour then hands it another value, but only until that makes no difference: a braking distance at most.
    """
    x = np.full((2, *scale.shape), -1.0)
    handed = np.full(scale.shape[1], _FREE)
    live: Ints | slice = slice(None)
    while True:
        out = handed[live]
        for step in range(len(scale)):
            x_in = np.minimum(out * scale[step][live] + loose[step][live], most_in[step][live])
            if isinstance(live, np.ndarray):
                changed = np.abs(x_in - x[0, step][live]) > 1e-12 * x_in
                if not step and not changed.any():
                    return x
                live, x_in = live[changed], x_in[changed]
                if not len(live):
                    break
            a_now, b_now, c_now = (each[:, step, live] for each in (a, b, c))
            lean = b_now * x_in
            roots = np.sqrt(np.maximum(lean * lean + a_now * (most - c_now * (x_in * x_in)), 0))
            out = np.minimum(np.maximum(((roots - lean) / a_now).min(axis=0), 0), most_out[step][live])
            x[0, step][live], x[1, step][live] = x_in, out
        handed[1:], live = x[1, -1, :-1], np.arange(len(handed))
