"""Tentative segmentation: every way in which a page of ink may fall into characters.

A character is a stretch of the ink in the order of writing, from one *cut* to a later one, together
with some *marks*: small strokes for which the pen went back, as it does for dots and crosses. Cuts
lie between strokes, and within one wherever the pen moves right and leaves little ink behind to
overlap what follows. A line's marks are given out from left to right, so a node of the lattice is a
cut and a count of the marks given out. A mark that lies near a cut makes two nodes, and the reader
decides which side it belongs to. Lengths without a unit are in x-heights.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints, Points, ranges, run_index, starts_of
from penbot.ink.trace import Trace
from penbot.read.lattice import Lattice
from penbot.read.preprocess import STEP, Glyphs, describe, opens_stroke, tidy

_MARK_BACK = 0.45  # A mark's middle lies at least this far left of the ink before it.
_MARK_HEIGHT = 0.9  # A taller one, such as the cross of an x, must lie further back.
_MARK_REACH = 0.6  # It may belong to either side of a cut that is this near.
_SHARED_BAR = 1.0  # A longer mark may cross two letters.
_OVERLAP = 0.2
_CUT_SPACING = 2  # Points.
_LEEWAY = 1.25  # Beyond the widest and the longest template.
_MOST_CUTS = 32
_MOST_MARKS = 4
_CLEARANCE = 0.25  # Characters that are not joined keep about this far apart, or more.
_CHARACTER_COST = 0.1
_AWKWARD_COST = 0.6


@dataclass(frozen=True, eq=False)
class Segmentation:
    lattice: Lattice
    glyphs: Glyphs  # One for each edge, on a guessed baseline.
    line: Ints  # Of each edge.
    awkwardness: Floats  # Ending against ink that it leaves out counts up to 1; spanning a clear gap counts a quarter.

    def costs(self, edges: Ints | slice, distance: Floats) -> Floats:
        """Distances weighted by the ink that they cover, so that paths of few and of many characters compare.

        The strokes of a "k" are a perfect "l" and a perfect "<": only their crowding tells against that.
        """
        return distance * self.weights(edges) + _CHARACTER_COST + _AWKWARD_COST * self.awkwardness[edges]

    def weights(self, edges: Ints | slice) -> Floats:
        return self.glyphs.length_mm[edges] / self.glyphs.x_height_mm[edges] + 2


@dataclass(frozen=True)
class _Habits:
    """What the templates tell about any character of this writer."""

    slant: float
    widest: float
    longest: float


def segment(trace: Trace, x_height_mm: float, mean_height: float, templates: Glyphs) -> Segmentation:
    """`mean_height` is how far above its baseline this ink lies on average."""
    slant, outlines = templates.slant, templates.points_mm / templates.x_height_mm[:, None]
    widest = np.ptp(outlines.real + slant * outlines.imag, axis=1).max()
    habits = _Habits(slant, _LEEWAY * widest + 1, _LEEWAY * (templates.length_mm / templates.x_height_mm).max() + 1)
    ink = tidy(trace, x_height_mm)
    points = ink.points_mm / x_height_mm
    lines, node_count = [], 0
    for first, end in pairwise(_line_starts(points, ink.stroke_starts)):
        starts = ink.stroke_starts[first : end + 1]
        own = Trace(ink.points_mm[starts[0] : starts[-1]], starts - starts[0])
        lattice, glyphs, awkwardness = _segment_line(own, x_height_mm, mean_height, habits)
        lines.append((lattice.first + node_count, lattice.last + node_count, glyphs, awkwardness))
        node_count += lattice.last.max()
    firsts, lasts, batches, awkwardnesses = zip(*lines, strict=True)
    line = run_index(starts_of([len(batch) for batch in batches]))
    lattice = Lattice(np.concatenate(firsts), np.concatenate(lasts))
    return Segmentation(lattice, Glyphs.join(batches), line, np.concatenate(awkwardnesses))


def _line_starts(points: Points, stroke_starts: Ints) -> list[int]:
    """A line starts with a stroke that lies well below the ink just written; less so if the pen went far back."""
    counts = np.diff(stroke_starts)
    lefts = np.minimum.reduceat(points.real, stroke_starts[:-1]).tolist()
    middles = (np.add.reduceat(points.imag, stroke_starts[:-1]) / counts).tolist()
    starts, level, weight, right = [0], middles[0], 0.0, lefts[0]
    for stroke, (left, middle, count) in enumerate(zip(lefts, middles, counts.tolist(), strict=True)):
        if middle - level > (1.6 if left < right - 3 else 2.4):
            starts.append(stroke)
            weight, right = 0, left
        weight = min(weight, 30 / STEP) + count
        level += (middle - level) * count / weight
        right = max(right, left)
    return [*starts, len(counts)]


def _segment_line(
    ink: Trace, x_height_mm: float, mean_height: float, habits: _Habits
) -> tuple[Lattice, Glyphs, Floats]:
    points = ink.points_mm / x_height_mm
    baseline = _running_mean(points.imag, round(40 / STEP)) + mean_height
    height = baseline - points.imag
    x = points.real - habits.slant * height
    opens = opens_stroke(ink)

    is_mark = _marks(x, height, ink.stroke_starts)
    body = np.flatnonzero(~is_mark[run_index(ink.stroke_starts)])
    mark_first, mark_count, mark_x = _mark_pieces(x, ink.stroke_starts, is_mark)
    # Loops above and below the small letters lean over their neighbours, so they count for less.
    outside = 2 * np.maximum(0, np.abs(height[body] - 0.5) - 0.6)
    behind, ahead = _fronts(x[body] - outside, x[body] + outside)
    cuts, cut_x = _cuts(x[body], height[body], opens[body], behind[1:], ahead[:-1])
    inside = np.append(~opens[body], False)[cuts]

    fewest, most = np.searchsorted(mark_x, cut_x - _MARK_REACH), np.searchsorted(mark_x, cut_x + _MARK_REACH)
    fewest[0], most[-1] = 0, len(mark_x)
    most[:-1] = np.maximum(most[:-1], fewest[1:] - _MOST_MARKS)
    node_cut = np.repeat(np.arange(len(cuts)), most - fewest + 1)
    node_marks = ranges(fewest, most - fewest + 1)

    nodes = np.arange(len(node_cut))
    reach = np.minimum(np.searchsorted(node_cut, node_cut + _MOST_CUTS, side="right") - nodes - 1, 4 * _MOST_CUTS)
    first, last = np.repeat(nodes, reach), ranges(nodes + 1, reach)
    start, end, marks = node_cut[first], node_cut[last], node_marks[last] - node_marks[first]
    along = np.append(0, np.cumsum(np.abs(np.diff(points[body], prepend=0)) * ~opens[body]))
    plausible = along[cuts[end]] - along[cuts[start]] <= habits.longest
    plausible &= behind[cuts[end]] - ahead[cuts[start]] <= habits.widest
    keep = (marks >= 0) & (marks <= _MOST_MARKS) & (plausible | (end <= start + 1))
    keep &= (end > start) | (marks == 1)
    first, last, start, end, marks = first[keep], last[keep], start[keep], end[keep], marks[keep]

    # Each edge takes its stretch and its marks, back in the order that they were written.
    stretch = cuts[end] - cuts[start] + (inside[end] & (end > start))
    taken = ranges(node_marks[first], marks)
    edges = np.arange(len(first))
    keys = np.concatenate(
        [
            np.repeat(edges, stretch) * len(x) + body[ranges(cuts[start], stretch)],
            ranges(np.repeat(edges, marks) * len(x) + mark_first[taken], mark_count[taken]),
        ]
    )
    keys.sort(kind="stable")
    starts = np.searchsorted(keys, np.arange(len(edges) + 1) * len(x))
    members = keys % len(x)
    breaks = np.diff(keys, prepend=-2) != 1
    loose_ends = breaks & ~opens[members], np.roll(breaks, -1) & ~np.roll(opens, -1)[members]
    joins = np.stack([np.logical_or.reduceat(ends, starts[:-1]) for ends in loose_ends], axis=1)
    frame = baseline[members[starts[:-1]]] * x_height_mm, np.full(len(edges), x_height_mm)
    mark_fronts = _fronts(*_sides(x, mark_first, mark_count))

    def overlap(body_fronts: tuple[Floats, Floats]) -> Floats:
        """At each node, how far the ink before it reaches past the ink after it."""
        at = cuts[node_cut]
        before = np.maximum(body_fronts[0][at], mark_fronts[0][node_marks])
        return before - np.minimum(body_fronts[1][at], mark_fronts[1][node_marks])

    lifted = ~(inside[node_cut] | np.append(~opens[mark_first], False)[node_marks])
    nearness = np.maximum(overlap((behind, ahead)), -_clearances(points[body], cuts, ~inside)[node_cut])
    crowded = np.clip(1 + nearness / _CLEARANCE, 0, 1) * lifted
    gaps = np.cumsum(lifted & (overlap(_fronts(x[body], x[body])) < -_CLEARANCE))
    awkwardness = np.maximum(crowded[last], start == end) + (gaps[last - 1] - gaps[first]) / 4
    return Lattice(first, last), describe(ink, members, starts, joins, *frame), awkwardness


def _clearances(points: Points, cuts: Ints, wanted: Flags) -> Floats:
    """How near the ink just before each wanted cut comes to the ink just after it."""
    wanted = wanted & (cuts > 0) & (cuts < len(points))
    near = np.arange(round(5 / STEP))
    before, after = (
        points.take(cuts[wanted, None] - 1 - near, mode="clip"),
        points.take(cuts[wanted, None] + near, mode="clip"),
    )
    clearances = np.full(len(cuts), np.inf)
    clearances[wanted] = np.abs(before[:, :, None] - after[:, None]).min(axis=(1, 2))
    return clearances


def _fronts(rights: Floats, lefts: Floats) -> tuple[Floats, Floats]:
    """At each place in a sequence, from its start to its end: the rightmost before it, and the leftmost after it."""
    return np.maximum.accumulate(np.append(-np.inf, rights)), np.minimum.accumulate(np.append(lefts, np.inf)[::-1])[
        ::-1
    ]


def _sides(x: Floats, first: Ints, count: Ints) -> tuple[Floats, Floats]:
    ends = x[first], x[first + count - 1]
    return np.maximum(*ends), np.minimum(*ends)


def _running_mean(values: Floats, reach: int) -> Floats:
    sums, index = np.concatenate([[0], np.cumsum(values)]), np.arange(len(values))
    low = np.clip(index - reach, 0, max(0, len(values) - 2 * reach))
    high = np.minimum(low + 2 * reach, len(values))
    return (sums[high] - sums[low]) / (high - low)


def _marks(x: Floats, height: Floats, stroke_starts: Ints) -> Flags:
    firsts = stroke_starts[:-1]
    middle = np.add.reduceat(x, firsts) / np.diff(stroke_starts)
    right_before = np.concatenate([[-np.inf], np.maximum.accumulate(np.maximum.reduceat(x, firsts))[:-1]])
    tall = np.maximum.reduceat(height, firsts) - np.minimum.reduceat(height, firsts) > _MARK_HEIGHT
    reaches_back = ~tall & (x[firsts] < right_before - 1.4 * _MARK_BACK)
    return reaches_back | (middle < right_before - _MARK_BACK * np.where(tall, 2.5, 1))


def _mark_pieces(x: Floats, stroke_starts: Ints, is_mark: Flags) -> tuple[Ints, Ints, Floats]:
    """The first point, point count and middle of each mark, from left to right. Long bars come in halves."""
    first, count = stroke_starts[:-1][is_mark], np.diff(stroke_starts)[is_mark]
    half = np.where(np.abs(x[first + count - 1] - x[first]) > _SHARED_BAR, count // 2, 0)
    first, count = np.append(first + half, first[half > 0]), np.append(count - half, half[half > 0])
    middle = (x[first] + x[first + count - 1]) / 2
    order = np.argsort(middle)
    return first[order], count[order], middle[order]


def _cuts(x: Floats, height: Floats, opens: Flags, behind: Floats, ahead: Floats) -> tuple[Ints, Floats]:
    """The points at which a character may start, then the end of the line; and how far along each lies."""
    closes = np.roll(opens, -1)
    clean = (behind - x < _OVERLAP) & (x - ahead < 2 * _OVERLAP) & (np.abs(height - 0.5) < 1)
    clean &= (np.roll(x, -1) - np.roll(x, 1) > 0.2 * STEP) & ~(closes | np.roll(closes, -1) | np.roll(opens, 1))
    index = np.arange(len(x))
    into_run = index - np.maximum.accumulate(np.where(clean, 0, index))
    chosen = clean & ((into_run % _CUT_SPACING == 0) | ((into_run == 1) & ~np.roll(clean, -1)))
    cuts = np.flatnonzero(opens | chosen)
    place = np.where(opens[cuts], (np.append(ahead[0], behind)[cuts] + ahead[cuts]) / 2, x[cuts])
    return np.append(cuts, len(x)), np.maximum.accumulate(np.append(place, x.max()))
