"""Control lines to Béziers, by Hobby's rule (Smooth, easy to compute interpolating splines, 1986)."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from penbot.ink import bezier
from penbot.ink.arrays import Flags, Ints, Points

_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Knots:
    """Strokes end to end. A control line runs from each knot to the next, unless that one opens a stroke."""

    point: Points
    arrive: Points  # Unit vectors.
    leave: Points
    opens: Flags

    @cached_property
    def closes(self) -> Flags:
        return np.append(self.opens[1:], True)

    @cached_property
    def stroke(self) -> Ints:
        return np.cumsum(self.opens) - 1

    @cached_property
    def stroke_starts(self) -> Ints:
        return np.append(np.flatnonzero(self.opens), len(self.opens))

    @cached_property
    def following(self) -> Ints:
        """The far end of each knot's control line. A stroke's last knot has itself."""
        return np.arange(len(self.opens)) + ~self.closes

    @cached_property
    def stops(self) -> Flags:
        """Where the pen comes to rest: at ends and corners."""
        return self.opens | self.closes | (np.abs(self.arrive - self.leave) > 0.4)

    def take(self, rows: Ints) -> "Knots":
        return Knots(self.point[rows], self.arrive[rows], self.leave[rows], self.opens[rows])

    def curves(self, roundness: float = 1.0) -> Points:
        """(knots, 4): the Bézier that leaves each knot. At a stroke's last knot it is a point."""
        end, arrive = self.point[self.following], self.arrive[self.following]
        chord = end - self.point
        out, into = self.leave * unit(chord).conj(), arrive.conj() * unit(chord)
        bow = 2**0.5 * (out.imag - into.imag / 16) * (into.imag - out.imag / 16) * (out.real - into.real)
        golden = (5**0.5 - 1) / 2
        reach = roundness * np.abs(chord) / 3
        # The floors keep the handles finite where a heading points back along its chord.
        leaving = reach * (2 + bow) / np.maximum(1 + golden * out.real + (1 - golden) * into.real, 0.4)
        arriving = reach * (2 - bow) / np.maximum(1 + golden * into.real + (1 - golden) * out.real, 0.4)
        return np.stack([self.point, self.point + leaving * self.leave, end - arriving * arrive, end], axis=1)


def unit(vectors: Points) -> Points:
    return vectors * (1 / np.maximum(np.abs(vectors), _TINY))


def along(curves: Points, count: int) -> Points:
    """(curves, count) points at equal steps of t, both ends included."""
    return curves @ _basis(count)


@cache
def _basis(count: int) -> Points:
    return bezier.point_at(np.eye(4, dtype=np.complex128)[:, None, :], np.linspace(0, 1, count))


def with_headings(knots: Knots, corner: Flags) -> Knots:
    """Fill in the headings that the teacher left out, which are 0.

    A smooth knot takes the tangent of the circle through it and its neighbours. At an end or a corner
    the heading mirrors the one at the line's other end, so that the line is a circular arc.
    """
    ahead = knots.point[knots.following] - knots.point
    behind = np.roll(ahead, 1)
    tangent = unit(unit(ahead) * np.abs(behind) + unit(behind) * np.abs(ahead))
    smooth = ~(corner | knots.opens | knots.closes) & (knots.leave == 0)
    arrive, leave = np.where(smooth, tangent, knots.arrive), np.where(smooth, tangent, knots.leave)
    mirrored_leave = np.where(np.roll(arrive, -1) == 0, unit(ahead), unit(ahead) ** 2 * np.roll(arrive, -1).conj())
    mirrored_arrive = np.where(np.roll(leave, 1) == 0, unit(behind), unit(behind) ** 2 * np.roll(leave, 1).conj())
    arrive, leave = np.where(arrive == 0, mirrored_arrive, arrive), np.where(leave == 0, mirrored_leave, leave)
    return Knots(knots.point, np.where(arrive == 0, leave, arrive), np.where(leave == 0, arrive, leave), knots.opens)
