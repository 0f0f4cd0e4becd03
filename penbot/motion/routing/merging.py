"""Strokes that touch become one.

Where more than two ends meet, the pen should go straight on. So each end is set a little way into its stroke, and
looks for a partner from as far outside it. Of the ends at one crossing, the nearest is then the straightest.
"""

import numpy as np

from penbot.ink.arrays import Points
from penbot.motion.routing.links import FREE, Linker, follow
from penbot.motion.routing.neighbours import accompanied, nearest
from penbot.motion.routing.strokes import SAME_MM, Strokes

_INSET_MM = 0.002
_CANDIDATES = 4
_STRAIGHT_ROUNDS = 2  # Ends that are left after these find their straightest partners taken, and take any.


def merged(strokes: Strokes, join_mm: float) -> Strokes:
    """In no useful order."""
    ends_mm, inset_mm = strokes.ends_mm, _INSET_MM * _inward(strokes)
    linker = Linker(len(ends_mm), loops=True)
    free, rounds = np.flatnonzero(~np.repeat(strokes.closed, 2)), 0
    free = free[accompanied(ends_mm[free], join_mm + 2 * SAME_MM)]
    while len(free) > 1:
        shift_mm = inset_mm * (rounds < _STRAIGHT_ROUNDS)
        inside_mm, outside_mm = ends_mm + shift_mm, ends_mm - shift_mm
        found = nearest(inside_mm[free], _CANDIDATES, outside_mm[free], join_mm + 3 * _INSET_MM)
        row, column = np.nonzero(free[found] // 2 != free[:, None] // 2)
        one, other = free[row], free[found[row, column]]
        touching = np.abs(ends_mm[one] - ends_mm[other]) <= join_mm + SAME_MM
        one, other = one[touching], other[touching]
        linker.link(one, other, np.abs(outside_mm[one] - inside_mm[other]))
        free, rounds = np.unique(one[linker.partner[one] == FREE]), rounds + 1
    if (linker.partner != FREE).any():
        chains = follow(linker.partner)
        strokes = strokes.entered_at(chains.entries).run_together(~chains.last)
    # A stroke that touches its own start is closed, unless it is only too short to have left it.
    touching = ~strokes.closed & (np.abs(strokes.ends_mm[::2] - strokes.ends_mm[1::2]) <= join_mm)
    return strokes.closed_up(touching & (strokes.reach_mm > 3 * join_mm))


def merged_in_turn(strokes: Strokes, join_mm: float) -> Strokes:
    """The pen stays down wherever the next stroke starts at the end of the last. A dot keeps its own landing."""
    touching = np.abs(strokes.ends_mm[2::2] - strokes.ends_mm[1:-1:2]) <= join_mm + SAME_MM
    return strokes.run_together(np.append(touching & ~strokes.dots[1:] & ~strokes.dots[:-1], False))


def _inward(strokes: Strokes) -> Points:
    """The unit heading into the stroke at each end. A control point may lie on its end, and then the next one tells."""
    controls_mm = strokes.controls_mm.ravel()
    at = np.column_stack([4 * strokes.starts[:-1], 4 * strokes.starts[1:] - 1]).ravel()
    way, room = np.tile([1, -1], len(strokes)), np.repeat(4 * np.diff(strokes.starts), 2)
    heading, unknown = np.zeros(len(at), np.complex128), np.arange(len(at))
    for step in range(1, 8):
        unknown = unknown[room[unknown] > step]
        heading[unknown] = controls_mm[at[unknown] + step * way[unknown]] - controls_mm[at[unknown]]
        unknown = unknown[np.abs(heading[unknown]) <= SAME_MM]
    return heading / np.maximum(np.abs(heading), SAME_MM)
