"""One pen's strokes, and the ways to rearrange them that leave their ink as it is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints, Points, ranges, starts_of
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
    def dots(self) -> Flags:
        moves = np.abs(self.controls_mm[:, 1:] - self.controls_mm[:, :1]) > SAME_MM
        return ~np.logical_or.reduceat(moves.ravel(), 3 * self.starts[:-1])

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
        """Each stroke that `goes_on` becomes one with the next. A line bridges the gap, so that no ink moves."""
        if not goes_on.any():
            return self
        at = self.starts[1:][goes_on]
        controls_mm = self.controls_mm.copy()
        from_mm, to_mm = controls_mm[at - 1, 3], controls_mm[at, 0]
        apart = np.abs(to_mm - from_mm) > SAME_MM
        controls_mm[at[~apart], 0] = from_mm[~apart]
        at, bridges_mm = at[apart], np.linspace(from_mm[apart], to_mm[apart], 4, axis=1)
        starts = self.starts[np.append(True, ~goes_on)]
        return Strokes(
            np.insert(controls_mm, at, bridges_mm, axis=0),
            starts + np.searchsorted(at, starts),
            np.insert(self.pressure, at, np.column_stack([self.pressure[at - 1, 1], self.pressure[at, 0]]), axis=0),
            np.insert(self.character, at, NO_CHARACTER),
        )
