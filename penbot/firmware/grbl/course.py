"""Where a program takes the pen, so that a reported position can be held against it.

GRBL has no checksum, and its `ok` means only that a line is queued. A position says more. If it lies on one of the
moves that may be running, all that comes before the first such move is done. If it lies on none, a line was garbled.
"""

from dataclasses import dataclass

import numpy as np

from penbot.firmware.gcode.moves import Moves, Vector
from penbot.firmware.gcode.timing import Planner, chords
from penbot.ink.arrays import Flags, Ints


@dataclass(frozen=True, eq=False)
class Course:
    moves: Moves
    line: Ints  # (moves,) the index of the line that makes each.
    inked: Flags  # (moves,) whether the pen is down.

    def passing(self, place_mm: Vector, first: int, end: int, planner: Planner, slack_mm: float) -> Ints | None:
        """The moves of lines `first` to `end` that pass this place, with -1 for their start. None if it is on none."""
        first_move, end_move = np.searchsorted(self.line, [first, end]).tolist()
        part = self.moves.part(first_move, end_move)
        xy_mm, z_mm, counts = chords(part, planner)
        xy_mm[0] = part.xy_mm[0]
        corners_mm = np.array([xy_mm.real, xy_mm.imag, z_mm]) - np.array(place_mm)[:, None]
        steps_mm = np.diff(corners_mm, prepend=corners_mm[:, :1])
        back = np.clip((corners_mm * steps_mm).sum(axis=0) / ((steps_mm * steps_mm).sum(axis=0) + 1e-18), 0, 1)
        near = ((corners_mm - back * steps_mm) ** 2).sum(axis=0) <= slack_mm**2
        return np.append(-1, np.repeat(np.arange(first_move, end_move), counts))[near] if near.any() else None
