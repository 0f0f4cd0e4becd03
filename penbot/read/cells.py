"""Finding the square characters of a known text in upright ink. Lengths are x-heights, with y down.

A square character is a run of whole strokes that fits in a cell. Each unit of the text takes one such
run, or none, in order, and gains by how much better than chance its templates fit the run. Ink between
two runs is paid for: a little where the text has Latin there, and more where it has nothing.

    best[unit, cut] = max(best[unit - 1, cut], best[unit - 1, start] + gain[start, cut], best[unit, cut - 1] - price)
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from penbot.grammar.square import CELL
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Floats, Ints, Points, boxes, ranges, starts_of
from penbot.ink.trace import Trace
from penbot.read.preprocess import Singles
from penbot.read.squares import WAY_POINTS, ways, write_squares

CHANCE = 0.3  # The rigid distance that an unrelated character seldom comes under.
LETTER_INK = 5.5  # The pen's way through a Latin letter.
_LEAST_GAIN = 0.01
_LATIN_PRICE, _STRAY_PRICE = 0.02, 0.15
_OVERLAP = 0.8
_WIDEST, _TALLEST, _DOUBLED_WIDTH = 1.4 * CELL, 1.4 * CELL, 2.6 * CELL
_MOST_CUTS = 24
_SIZE_WEIGHT = 0.5
_SLACK, _SLACK_SHARE = 1500, 0.04  # How far the ink may run ahead of the text, or behind it.
_BATCH = 4096
_NO_INK, _SKIPPED = -1, -2  # In the table, in place of a run.


@dataclass(frozen=True, eq=False)
class Found:
    """For each unit of the text."""

    first: Ints  # Stroke.
    end: Ints  # The same as `first`, if it has no ink.
    distance: Floats  # Rigid, and at most CHANCE.
    scale: Floats  # Its size over that of its templates.


class CellFinder:
    def __init__(self, labels: Sequence[str], writers: Sequence[Writer], vertical: bool) -> None:
        distinct, self._label = np.unique(labels, return_inverse=True)
        self.vertical = vertical
        written = [write_squares(distinct.tolist(), writer, vertical) for writer in writers]
        sizes = [np.abs(high - low) for low, high in (boxes(*one) for one in written)]
        self._size = np.mean(sizes, axis=0)
        self._templates = np.stack([_vectors(*one, size) for one, size in zip(written, sizes, strict=True)], axis=1)
        lengths = [np.diff(_gone(points)[[starts[:-1], starts[1:] - 1]], axis=0)[0] for points, starts in written]
        self.ink = np.mean(lengths, axis=0)[self._label] + CELL  # The pen's way through each unit, and on to the next.
        self._widest = _DOUBLED_WIDTH if self._size.max() > 1.5 * CELL else _WIDEST

    def find(self, trace: Trace, x_height_mm: float, letters: Ints) -> Found:
        """`letters` counts the Latin before each unit, and after the last. Units beyond it are not looked for."""
        points, count = trace.points_mm / x_height_mm, len(letters) - 1
        cuts, first, last, size = _runs(points, trace.stroke_starts, self._widest)
        vectors = _run_vectors(points, trace.stroke_starts[cuts[first]], trace.stroke_starts[cuts[last]], size)
        squares, gone = (vectors**2).sum(axis=1), _gone(points)
        along = np.append(gone[trace.stroke_starts[:-1]], gone[-1] + 1)[cuts]
        weight, paid = along[last] - along[first] + 1, along + cuts  # Even a dot is worth something.

        due = np.cumsum(self.ink[:count] + LETTER_INK * letters[:-1])
        lead, slack = along[-1] - due[-1] - LETTER_INK * letters[-1], _SLACK + _SLACK_SHARE * along[-1]
        lows = np.minimum(np.searchsorted(along, due + min(0, lead) - slack), len(cuts) - 1)
        highs = np.searchsorted(along, due + max(0, lead) + slack)
        prices = np.where(letters > 0, _LATIN_PRICE, _STRAY_PRICE)
        best, table = -prices[0] * paid, []
        for unit, (low, high) in enumerate(zip(lows.tolist(), highs.tolist(), strict=True)):
            templates, band = self._templates[self._label[unit]], slice(*np.searchsorted(last, [low, high]).tolist())
            products = (templates**2).sum(axis=1)[:, None] - 2 * templates @ vectors[band].T
            gain = weight[band] * np.maximum(CHANCE - squares[band] - products.min(axis=0), _LEAST_GAIN)
            through = best[first[band]] + gain
            np.maximum.at(best, last[band], through)
            won = np.flatnonzero(through == best[last[band]])
            came = np.full(high - low, _NO_INK, np.int32)
            came[last[band][won] - low] = band.start + won
            # Skipping ink is a running maximum, once what all the ink before would cost is added back.
            fare = prices[unit + 1] * paid[low:]
            carried = np.maximum.accumulate(best[low:] + fare)
            came[(carried > best[low:] + fare + 1e-9)[: high - low]] = _SKIPPED
            best[low:] = carried - fare
            table.append((low, came))

        found = Found(np.zeros(count, np.int64), np.zeros(count, np.int64), np.full(count, CHANCE), np.ones(count))
        cut = len(cuts) - 1
        for unit in reversed(range(count)):
            low, came = table[unit]
            if cut >= low and len(came):
                cut = low + int(np.flatnonzero(came[: cut - low + 1] != _SKIPPED)[-1])
            found.end[unit] = cuts[cut]
            if 0 <= cut - low < len(came) and (edge := came[cut - low]) >= 0:
                label, cut = self._label[unit], first[edge]
                found.distance[unit] = min(CHANCE, ((self._templates[label] - vectors[edge]) ** 2).sum(axis=1).min())
                found.scale[unit] = (size[edge] + 1e-3) / (self._size[label] + 1e-3)
            found.first[unit] = cuts[cut]
        return found


def _gone(points: Points) -> Floats:
    """Along the pen's way, where a hop to the next line counts like one to the next cell."""
    return np.cumsum(np.minimum(np.abs(np.diff(points, prepend=points[0])), CELL))


def _runs(points: Points, stroke_starts: Ints, widest: float) -> tuple[Ints, Ints, Ints, Floats]:
    """The strokes that may open a character; and of each run that fits a cell, its two cuts and its diagonal."""
    low, high = boxes(points, stroke_starts)
    apart = (low.real[1:] > high.real[:-1] - _OVERLAP) | (low.imag[1:] > high.imag[:-1])
    cuts = np.flatnonzero(np.concatenate([[True], apart, [True]]))
    low, high = boxes(points, stroke_starts[cuts])
    back = np.arange(len(low))[:, None] - np.arange(_MOST_CUTS)
    width, height = (
        np.maximum.accumulate(part(high).take(back, mode="clip"), axis=1)
        - np.minimum.accumulate(part(low).take(back, mode="clip"), axis=1)
        for part in (np.real, np.imag)
    )
    fits = (back >= 0) & (height < _TALLEST) & (width < np.where(height < CELL / 3, widest, _WIDEST))
    return cuts, back[fits], np.nonzero(fits)[0] + 1, np.hypot(width, height)[fits]


def _run_vectors(points: Points, firsts: Ints, ends: Ints, size: Floats) -> Singles:
    batches = []
    for start in range(0, max(1, len(size)), _BATCH):
        batch = slice(start, start + _BATCH)
        counts = ends[batch] - firsts[batch]
        batches.append(_vectors(points[ranges(firsts[batch], counts)], starts_of(counts), size[batch]))
    return np.concatenate(batches)


def _vectors(points: Points, starts: Ints, size: Floats) -> Singles:
    """Half the points of each way, and its size. Squared differences add up to the rigid distance."""
    if not len(size):
        return np.zeros((0, 2 * WAY_POINTS + 1), np.float32)
    pairs = ways(points, starts).reshape(len(size), -1, 2, 4).mean(axis=2)
    shape = pairs.reshape(len(size), -1) / np.sqrt(pairs.shape[1])
    return np.column_stack([shape, _SIZE_WEIGHT * np.log(size + 1)]).astype(np.float32)
