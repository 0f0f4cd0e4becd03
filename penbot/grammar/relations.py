"""Relations between the strokes of a symbol, and the test of whether finished ink keeps them.

A *site* is a place on the ink: a knot's index, plus a fraction of the control line that leaves it.
"""

from dataclasses import dataclass, fields, replace
from enum import IntEnum

import numpy as np

from penbot.grammar.spline import Knots
from penbot.ink.arrays import Flags, Floats, Ints, Points

TOUCH = 0.1  # Taught ink this near is touching.
TOUCH_KEPT = 0.16  # Finished ink this near still looks so, given the width of a pen.
_WINDOW = np.arange(-8, 9, 2)  # Samples around a site, over which a contact may slide.
_NUDGES = 0.025 * np.exp(2j * np.pi * np.arange(3) / 3)  # A crossing that one of these undoes is a graze.
_SIDEWAYS_SWAY = 0.25
_PARALLEL_SWAY_RAD = np.radians(20)


class Kind(IntEnum):
    JOINED = 0  # An end or corner (first) meets another (second).
    TOUCHING = 1  # An end or corner (first) lies on a line (second).
    APART = 2  # An end or corner (first) comes near a line (second) and stays clear of it.
    CROSSING = 3
    BESIDE = 4  # The first site's stroke lies wholly to the right of the second's.
    ABOVE = 5
    PARALLEL = 6
    LONGER = 7  # The first site's stroke is longer than the second's, to which it is parallel.
    OVER = 8  # The first site's stroke is above the second's and not off to one side, as a dot is.


@dataclass(frozen=True, eq=False)
class Relations:
    """One row a relation, in the order that the pen comes to them."""

    kind: Ints
    first: Floats
    second: Floats
    taught: Floats  # The gap, the overhang of a crossing, or the angle.
    direction: Points  # From the second site to the first.

    def take(self, rows: Ints) -> "Relations":
        return Relations(*(getattr(self, column.name)[rows] for column in fields(self)))

    def shifted(self, knots: Ints) -> "Relations":
        return replace(self, first=self.first + knots, second=self.second + knots)


def nearest_on_chords(points: Points, polylines: Points) -> tuple[Points, Floats]:
    """For each point and each chord of its polyline: the vector from the chord's nearest place, and that place."""
    chord, offset = np.diff(polylines, axis=1), points[:, None] - polylines[:, :-1]
    share = np.clip((offset * chord.conj()).real / np.maximum(chord.real**2 + chord.imag**2, 1e-12), 0, 1)
    return offset - share * chord, share


def chords_cross(first: Points, second: Points) -> Flags:
    """(pairs, chords of the first, chords of the second) for two arrays of polylines."""

    def straddles(chords: Points, points: Points) -> Flags:
        along = np.diff(chords, axis=1)
        level = (along.conj() * chords[:, :-1]).imag[:, :, None]
        left = along.real[:, :, None] * points.imag[:, None] - along.imag[:, :, None] * points.real[:, None] > level
        return left[:, :, 1:] != left[:, :, :-1]

    return straddles(first, second) & straddles(second, first).transpose(0, 2, 1)


def stroke_bounds(low: Points, high: Points, starts: Ints) -> tuple[Points, Points]:
    """The bottom left and top right corners of each run."""
    return (
        np.minimum.reduceat(low.real, starts) + 1j * np.minimum.reduceat(low.imag, starts),
        np.maximum.reduceat(high.real, starts) + 1j * np.maximum.reduceat(high.imag, starts),
    )


def broken(relations: Relations, knots: Knots, ink: Points, knot_samples: Ints) -> Flags:
    """Which relations the ink breaks. `knots` are as taught; `knot_samples` says where each lies in `ink`."""
    opening, closing = knot_samples[knots.opens], knot_samples[knots.closes]
    sites = np.stack([relations.first, relations.second])
    knot = sites.astype(np.int64)
    span = knot_samples[knots.following[knot]] - knot_samples[knot]
    sample, stroke = knot_samples[knot] + np.rint((sites - knot) * span).astype(np.int64), knots.stroke[knot]

    def window(side: int, rows: Flags) -> Points:
        """The ink around one site, within its stroke and short of the other site."""
        here, halfway = sample[side, rows], sample[:, rows].sum(axis=0) // 2
        low, high = opening[stroke[side, rows]], closing[stroke[side, rows]]
        same = stroke[0, rows] == stroke[1, rows]
        low, high = (
            np.where(same & (halfway < here), halfway + 1, low),
            np.where(same & (halfway >= here), halfway, high),
        )
        return ink[np.clip(here[:, None] + _WINDOW, low[:, None], high[:, None])]

    kind, taught = relations.kind, relations.taught
    failed = np.zeros(len(kind), np.bool_)

    rows = kind <= Kind.APART
    gap = np.abs(nearest_on_chords(ink[sample[0, rows]], window(1, rows))[0]).min(axis=1)
    failed[rows] = np.where(kind[rows] == Kind.APART, gap < 0.35 * taught[rows], gap > TOUCH_KEPT)

    rows = kind == Kind.CROSSING
    one, other = window(0, rows), window(1, rows)
    failed[rows] = ~np.all([chords_cross(one + nudge, other).any(axis=(1, 2)) for nudge in _NUDGES], axis=0)

    rows = (kind == Kind.BESIDE) | (kind == Kind.ABOVE)
    padded = np.append(ink, 0)
    low, high = stroke_bounds(padded, padded, np.stack([opening, closing + 1], axis=1).ravel())
    gap = ((low[2 * stroke[0, rows]] - high[2 * stroke[1, rows]]) * relations.direction[rows].conj()).real
    failed[rows] = gap < np.minimum(0.35 * taught[rows], 0.15)

    rows = kind == Kind.OVER
    sideways = (low[2 * stroke[:, rows]] - high[2 * stroke[::-1, rows]]).real.max(axis=0)
    failed[rows] = sideways > taught[rows] + _SIDEWAYS_SWAY

    first, second = (ink[closing] - ink[opening])[stroke]
    sway_rad = np.abs(np.angle((first * second.conj() * np.exp(-1j * taught)) ** 2)) / 2
    failed |= (kind == Kind.PARALLEL) & (sway_rad > _PARALLEL_SWAY_RAD)
    return failed | (kind == Kind.LONGER) & (np.abs(first) < 1.05 * np.abs(second))
