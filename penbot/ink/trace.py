"""The Trace: sampled pen-down positions, and what their source can observe."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from penbot.ink.arrays import Floats, Ints, Points, starts_of

# Paper and tablets see ink. Encoders see only joints, and a board's reports only the steps that it sent.
Sight = Literal["ink", "joints", "steps"]


@dataclass(frozen=True, eq=False)
class Trace:
    """Polylines in page coordinates, in the order that they were drawn. A stroke has at least one point."""

    points_mm: Points  # (points,)
    stroke_starts: Ints  # (strokes + 1,)
    time_s: Floats | None = None  # (points,)
    sees: Sight = "ink"

    @classmethod
    def from_strokes(cls, strokes: Sequence[Points]) -> Self:
        points_mm = np.concatenate([np.zeros(0, np.complex128), *strokes])
        return cls(points_mm, starts_of([len(stroke) for stroke in strokes]))

    @property
    def size_bytes(self) -> int:
        return self.points_mm.nbytes + (0 if self.time_s is None else self.time_s.nbytes)

    @property
    def stroke_count(self) -> int:
        return len(self.stroke_starts) - 1

    def since(self, time_s: float) -> "Trace":
        """The ink from that time on, with the whole of a leg that it falls in. The trace must have times."""
        assert self.time_s is not None
        at = int(np.searchsorted(self.time_s, time_s))
        at -= at not in self.stroke_starts
        starts = np.unique(np.maximum(self.stroke_starts - at, 0))
        return Trace(self.points_mm[at:], starts, self.time_s[at:], self.sees)

    def strokes(self) -> list[Points]:
        return np.split(self.points_mm, self.stroke_starts[1:-1]) if self.stroke_count else []
