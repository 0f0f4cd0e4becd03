"""Moves: what a G-code program makes the machine do, in a form that can be bounded and timed."""

from dataclasses import dataclass

from penbot.ink.arrays import Flags, Floats, Points

Vector = tuple[float, float, float]
ZERO: Vector = (0.0, 0.0, 0.0)


def plus(a: Vector, b: Vector, times: float = 1) -> Vector:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@dataclass(frozen=True, eq=False)
class Moves:
    """Motion in the order that it runs. Row 0 of `xy_mm` and `z_mm` is the start; row k + 1 ends move k."""

    xy_mm: Points
    z_mm: Floats
    to_centre_mm: Points
    sweep: Floats  # Radians, anticlockwise; 0 for a line.
    feed_mm_min: Floats  # Infinite for a rapid move.
    from_rest: Flags  # Whether a dwell or a servo command comes just before.
    dwell_s: float  # In all.

    def part(self, first: int, end: int) -> "Moves":
        moves, corners = slice(first, end), slice(first, end + 1)
        arcs = self.to_centre_mm[moves], self.sweep[moves]
        return Moves(self.xy_mm[corners], self.z_mm[corners], *arcs, self.feed_mm_min[moves], self.from_rest[moves], 0)
