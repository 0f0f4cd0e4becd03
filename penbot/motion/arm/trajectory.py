"""The Trajectory: an arm's joint angles at a steady rate."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Trajectory:
    """The arm is at rest in the first row and the last, and in the first and last `pen_down` row of each stroke.

    So any run of rows between two such places is a Trajectory too.
    """

    period_s: float
    joints_rad: Floats  # (rows, joints)
    pen_down: Flags  # (rows,) the tip is on a stroke, at its depth. It is False while it sinks in and rises out.
    stroke: Ints  # (rows,) the stroke that each row travels to or draws; -1 for none

    @classmethod
    def in_the_air(cls, period_s: float, joints_rad: Floats) -> Self:
        return cls(period_s, joints_rad, np.zeros(len(joints_rad), np.bool_), np.full(len(joints_rad), -1))

    def __len__(self) -> int:
        return len(self.joints_rad)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(self.period_s, self.joints_rad[rows], self.pen_down[rows], self.stroke[rows])

    def stroke_rows(self) -> tuple[Ints, Ints]:
        """Each stroke's first `pen_down` row, and the row after its last."""
        down = np.flatnonzero(self.pen_down)
        stroke = self.stroke[down]
        return down[np.diff(stroke, prepend=-1) != 0], down[np.diff(stroke, append=-1) != 0] + 1

    @property
    def size_bytes(self) -> int:
        return self.joints_rad.nbytes + self.pen_down.nbytes + self.stroke.nbytes

    @property
    def duration_s(self) -> float:
        return max(len(self) - 1, 0) * self.period_s
