"""Where a program takes the pen, so that a reported position can be held against it.

GRBL has no checksum, and its `ok` means only that a line is queued. A position says more. If it lies on one of the
moves that may be running, all that comes before the first such move is done. If it lies on none, a line was garbled.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from penbot.firmware.gcode.moves import Moves, Vector
from penbot.firmware.gcode.timing import Planner, chords
from penbot.ink.arrays import Flags, Floats, Ints

_STRETCH_MOVES = 256


class _Chords(NamedTuple):
    """Row 0 is their start."""

    move: Ints
    ends_mm: Floats
    steps_mm: Floats
    squares_mm2: Floats


@dataclass(frozen=True, eq=False)
class Course:
    moves: Moves
    line: Ints  # (moves,) the index of the line that makes each.
    inked: Flags  # (moves,) whether the pen is down.
    _stretch: dict[tuple[int, int, Planner], _Chords] = field(default_factory=dict, init=False)

    def passing(self, place_mm: Vector, first: int, end: int, planner: Planner, slack_mm: float) -> Ints | None:
        """The moves of lines `first` to `end` that pass this place, with -1 for their start. None if it is on none."""
        first_move, end_move = self.line.searchsorted(first), self.line.searchsorted(end)
        # Reports come five times a second, so the chords are worked out for a whole stretch of moves at once.
        start = int(first_move) // _STRETCH_MOVES * _STRETCH_MOVES
        key = start, int(end_move) // _STRETCH_MOVES * _STRETCH_MOVES + _STRETCH_MOVES, planner
        if key not in self._stretch:
            self._stretch.clear()
            self._stretch[key] = self._chords(*key)
        move, ends_mm, steps_mm, squares_mm2 = self._stretch[key]
        rows = slice(move.searchsorted(first_move) - 1, move.searchsorted(end_move))
        gaps_mm, steps_mm = ends_mm[rows] - place_mm, steps_mm[rows]
        back = np.minimum(np.maximum(np.vecdot(gaps_mm, steps_mm) / squares_mm2[rows], 0), 1)
        back[0] = 0  # Of the chord before the first move, only the end counts.
        gaps_mm -= back[:, None] * steps_mm
        near = np.vecdot(gaps_mm, gaps_mm) <= slack_mm**2
        found = move[rows][near]
        if near[0]:
            found[0] = -1
        return found if len(found) else None

    def _chords(self, first_move: int, end_move: int, planner: Planner) -> _Chords:
        part = self.moves.part(first_move, end_move)
        xy_mm, z_mm, counts = chords(part, planner)
        ends_mm = np.column_stack([xy_mm.real, xy_mm.imag, z_mm])
        steps_mm = np.diff(ends_mm, axis=0, prepend=ends_mm[:1])
        move = np.append(-1, np.repeat(first_move + np.arange(len(counts)), counts))
        return _Chords(move, ends_mm, steps_mm, np.vecdot(steps_mm, steps_mm) + 1e-18)
