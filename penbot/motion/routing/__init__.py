"""The order and direction in which a drawing's strokes take the least lifting and travel.

Stroke k has the *ends* 2k, where it starts, and 2k + 1. A route is a set of *links*, each between two ends, kept as
`partner[end]`. That form has no order and no direction, so a change to it never has a stretch to reverse, and
thousands of changes can be made at once.
"""

from dataclasses import replace

import numpy as np

from penbot.ink.arrays import starts_of
from penbot.ink.drawing import NO_CHARACTER, Drawing
from penbot.motion.routing.merging import merged, merged_in_turn
from penbot.motion.routing.seams import Seams
from penbot.motion.routing.strokes import Strokes
from penbot.motion.routing.tour import shortest_tour

JOIN_MM = 0.05  # Well under the width of any pen's line.


def route(drawing: Drawing, *, join_mm: float = JOIN_MM, start_mm: complex = 0j) -> Drawing:
    """The same ink, pen by pen in the order of their numbers. Each pen sets out from `start_mm` and ends near it.

    Strokes whose ends are within `join_mm` become one. Those with lettering stay as they are, last in their pen.
    """
    if not drawing.stroke_count:
        return drawing
    strokes = Strokes(drawing.controls_mm, drawing.stroke_starts, drawing.pressure, drawing.character)
    lettered = np.maximum.reduceat(drawing.character, drawing.stroke_starts[:-1]) != NO_CHARACTER
    group = 2 * drawing.pen + lettered
    order = np.argsort(group, kind="stable")
    parts, pens = [], []
    for members in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        part = strokes.entered_at(2 * members)
        parts.append(part if lettered[members[0]] else _routed(part, join_mm, start_mm))
        pens.append(np.full(len(parts[-1]), drawing.pen[members[0]]))
    return replace(
        drawing,
        controls_mm=np.concatenate([part.controls_mm for part in parts]),
        stroke_starts=starts_of(np.concatenate([np.diff(part.starts) for part in parts])),
        pressure=np.concatenate([part.pressure for part in parts]),
        character=np.concatenate([part.character for part in parts]),
        pen=np.concatenate(pens),
    )


def _routed(strokes: Strokes, join_mm: float, start_mm: complex) -> Strokes:
    seams = Seams(merged(strokes, join_mm))
    entries = shortest_tour(seams.ends_mm, start_mm)
    seams.suit(entries, start_mm)
    return merged_in_turn(seams.strokes().entered_at(entries), join_mm)
