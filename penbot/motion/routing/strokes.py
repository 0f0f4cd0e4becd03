"""One pen's strokes, and the ways to rearrange them that leave their ink as it is."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints, Points, in_batches, ranges, starts_of
from penbot.ink.drawing import NO_CHARACTER

SAME_MM = 1e-6  # Points as near as this differ only by rounding.


@dataclass(frozen=True, eq=False)
class Strokes:
    """The fields are a Drawing's."""

    controls_mm: Points
    starts: Ints
    pressure: Floats
    character: Ints

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def ends_mm(self) -> Points:
        return np.column_stack(
            [self.controls_mm[self.starts[:-1], 0], self.controls_mm[self.starts[1:] - 1, 3]]
        ).ravel()

    @cached_property
    def closed(self) -> Flags:
        """Dots are closed too."""
        return np.abs(self.ends_mm[::2] - self.ends_mm[1::2]) <= SAME_MM

    @cached_property
    def reach_mm(self) -> Floats:
        """At least each stroke's length: the way through its control points."""
        legs_mm = in_batches(lambda controls_mm: np.abs(np.diff(controls_mm)), self.controls_mm)
        return np.add.reduceat(legs_mm.ravel(), 3 * self.starts[:-1])

    @property
    def dots(self) -> Flags:
        return self.reach_mm <= SAME_MM

    def entered_at(self, ends: Ints) -> "Strokes":
        """The strokes that have these ends, in this order, each drawn from that end."""
        stroke = ends // 2
        first, counts = self.starts[stroke], np.diff(self.starts)[stroke]
        backwards = np.repeat(ends % 2 == 1, counts)
        segment = ranges(first, counts)
        segment = np.where(backwards, np.repeat(2 * first + counts - 1, counts) - segment, segment)
        controls_mm, pressure = self.controls_mm.take(segment, axis=0), self.pressure.take(segment, axis=0)
        controls_mm[backwards], pressure[backwards] = controls_mm[backwards, ::-1], pressure[backwards, ::-1]
        return Strokes(controls_mm, starts_of(counts), pressure, self.character[segment])

    def run_together(self, goes_on: Flags) -> "Strokes":
        """Each stroke that `goes_on` becomes one with the next."""
        if not goes_on.any():
            return self
        reaching = self._extended(goes_on, self.ends_mm[2::2][goes_on[:-1]])
        return replace(reaching, starts=reaching.starts[np.append(True, ~goes_on)])

    def closed_up(self, which: Flags) -> "Strokes":
        return self._extended(which, self.ends_mm[::2][which]) if which.any() else self

    def _extended(self, which: Flags, to_mm: Points) -> "Strokes":
        """These strokes, ending at those points. A line bridges each gap, so that no ink moves."""
        ends, from_mm = self.starts[1:][which], self.ends_mm[1::2][which]
        apart = np.abs(to_mm - from_mm) > SAME_MM
        at = ends[apart]
        starts = self.starts + np.searchsorted(at, self.starts, "right")
        controls_mm = np.insert(self.controls_mm, at, np.linspace(from_mm[apart], to_mm[apart], 4, axis=1), axis=0)
        controls_mm[starts[1:][which] - 1, 3] = to_mm
        pressure = np.insert(self.pressure, at, self.pressure[at - 1, 1:], axis=0)
        return Strokes(controls_mm, starts, pressure, np.insert(self.character, at, NO_CHARACTER))
