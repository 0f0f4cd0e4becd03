"""Straight lines that follow a drawing's curves, for firmware with no usable arcs.

This is Douglas and Peucker's method, with every stroke advancing together: a chord that strays too far is
split at its worst point, until none does.
"""

import numpy as np

from penbot.ink.arrays import ranges, run_index, starts_of
from penbot.ink.drawing import Drawing
from penbot.motion.arcs import DECIMALS, Arcs

_SAMPLING_MM, _ROUNDING_MM = 0.002, 0.001


def fit_lines(drawing: Drawing, tolerance_mm: float) -> Arcs:
    """Lines within `tolerance_mm` of the curves, once their ends are rounded to DECIMALS."""
    trace = drawing.sample(_SAMPLING_MM).trace
    points_mm, first, last = trace.points_mm, trace.stroke_starts[:-1], trace.stroke_starts[1:] - 1
    kept = np.zeros(len(points_mm), np.bool_)
    kept[first] = kept[last] = True
    while len(first):
        starts = starts_of(last - first)
        sample, chord = ranges(first, last - first), run_index(starts)
        along_mm, offset_mm = (points_mm[last] - points_mm[first])[chord], points_mm[sample] - points_mm[first][chord]
        share = np.clip((offset_mm * along_mm.conj()).real / np.maximum(np.abs(along_mm) ** 2, 1e-18), 0, 1)
        error_mm = np.abs(offset_mm - share * along_mm)
        worst_mm = np.maximum.reduceat(error_mm, starts[:-1])
        middle = np.maximum.reduceat(np.where(error_mm == worst_mm[chord], sample, 0), starts[:-1])
        split = worst_mm > tolerance_mm - _SAMPLING_MM - _ROUNDING_MM
        kept[middle[split]] = True
        first, last = np.append(first[split], middle[split]), np.append(middle[split], last[split])

    corners_mm, starts = np.round(points_mm[kept], DECIMALS) + 0j, starts_of(kept)[trace.stroke_starts]
    moves = np.diff(corners_mm, append=0) != 0
    moves[starts[1:] - 1] = False
    at = np.flatnonzero(moves)
    return Arcs(
        corners_mm[starts[:-1]], starts_of(moves)[starts], corners_mm[at], corners_mm[at + 1], np.zeros(len(at))
    )
