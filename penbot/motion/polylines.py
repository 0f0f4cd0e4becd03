"""Straight lines that follow a drawing's curves.

This is Douglas and Peucker's method, with every stroke advancing together: a chord that strays too far is
split at its worst point, until none does.
"""

from collections.abc import Callable

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints, Points, ranges, run_index, starts_of
from penbot.ink.drawing import Drawing
from penbot.motion.arcs import DECIMALS, Arcs

SAMPLING_MM = 0.002


def fit_lines(drawing: Drawing, tolerance_mm: float) -> Arcs:
    """Lines within `tolerance_mm` of the curves, with their ends rounded to DECIMALS."""
    trace = drawing.sample(SAMPLING_MM).trace
    chosen = np.zeros(len(trace.points_mm), np.bool_)
    return lines_through(trace.points_mm, trace.stroke_starts, trace.points_mm, chosen, tolerance_mm)


def lines_through(points_mm: Points, starts: Ints, corners_mm: Points, chosen: Flags, tolerance_mm: float) -> Arcs:
    """Lines through the chosen samples, and as many more as the tolerance needs.

    `points_mm` are samples within SAMPLING_MM of the curves. `corners_mm` says where each lies if it is a corner.
    """
    corners_mm, kept = np.round(corners_mm, DECIMALS) + 0j, chosen.copy()
    kept[starts[:-1]] = kept[starts[1:] - 1] = True
    at = np.flatnonzero(kept)
    first, last = at[:-1], at[1:]
    while (spanning := last - first > 1).any():
        first, last = first[spanning], last[spanning]
        inner = starts_of(last - first - 1)
        sample, chord = ranges(first + 1, last - first - 1), run_index(inner)
        along_mm, offset_mm = (
            (corners_mm[last] - corners_mm[first])[chord],
            points_mm[sample] - corners_mm[first][chord],
        )
        share = np.clip((offset_mm * along_mm.conj()).real / np.maximum(np.abs(along_mm) ** 2, 1e-18), 0, 1)
        error_mm = np.abs(offset_mm - share * along_mm)
        worst_mm = np.maximum.reduceat(error_mm, inner[:-1])
        middle = np.maximum.reduceat(np.where(error_mm == worst_mm[chord], sample, 0), inner[:-1])
        split = worst_mm > tolerance_mm - SAMPLING_MM
        kept[middle[split]] = True
        first, last = np.append(first[split], middle[split]), np.append(middle[split], last[split])

    return _through(corners_mm[kept], starts_of(kept)[starts])


def moved(lines: Arcs, move: Callable[[Points], Points]) -> Arcs:
    corners_mm, starts = corners_of(lines)
    return _through(move(corners_mm), starts)


def corners_of(lines: Arcs) -> tuple[Points, Ints]:
    """Each stroke's corners, its landing included, and where each stroke's start."""
    starts = lines.stroke_starts
    return np.insert(lines.end_mm, starts[:-1], lines.landing_mm), starts + np.arange(len(starts))


def no_longer_than(lines: Arcs, longest_mm: float) -> Arcs:
    """The same lines, with the long ones cut into equal parts."""
    along_mm = lines.end_mm - lines.start_mm
    counts = np.ceil(np.abs(along_mm) / longest_mm).astype(np.int64)
    line = run_index(starts_of(counts))
    ends_mm = lines.start_mm[line] + along_mm[line] * ranges(np.ones_like(counts), counts) / counts[line]
    starts = starts_of(counts)[lines.stroke_starts]
    return _through(np.insert(ends_mm, starts[:-1], lines.landing_mm), starts + np.arange(len(starts)))


def no_shorter_than(lines: Arcs, size: Callable[[Points, Points], Floats]) -> Arcs:
    """Drop or stretch each line whose `size`, from start to end, is under 1, whichever moves its end less.

    Firmware that skips short moves would otherwise cut a cusp or a stroke's end by up to twice as much.
    """
    corners_mm, starts = corners_of(lines)
    opens = np.isin(np.arange(len(corners_mm) + 1), starts)
    opens[-1] = True
    short = np.flatnonzero(size(lines.start_mm, lines.end_mm) < 1)
    at = short + run_index(lines.stroke_starts)[short] + 1
    # Moving a corner changes the next line too, so each round takes the first of every run and then looks on.
    while len(at):
        waiting = np.diff(at, prepend=-2) == 1
        now = at[~waiting]
        before_mm = corners_mm[now - 1]
        sizes = size(before_mm, corners_mm[now])
        now, before_mm, sizes = now[sizes < 1], before_mm[sizes < 1], sizes[sizes < 1]
        corners_mm[now] = before_mm + (corners_mm[now] - before_mm) * (sizes >= 0.5) / np.maximum(sizes, 0.5)
        at = np.union1d(at[waiting], (now + 1)[~opens[now + 1]])
    return _through(corners_mm, starts)


def _through(corners_mm: Points, starts: Ints) -> Arcs:
    corners_mm = np.round(corners_mm, DECIMALS) + 0j
    moves = np.diff(corners_mm, append=0) != 0
    moves[starts[1:] - 1] = False
    at = np.flatnonzero(moves)
    return Arcs(
        corners_mm[starts[:-1]], starts_of(moves)[starts], corners_mm[at], corners_mm[at + 1], np.zeros(len(at))
    )
