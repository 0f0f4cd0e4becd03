"""The nearest of many points, found on a grid in time proportional to their number."""

import numpy as np

from penbot.ink.arrays import Ints, Points, ranges

NONE = -1
_FINE = 8  # Of targets that share one cell of a grid this much finer, one is enough.
_COLUMN = 1 << 26
_BATCH = 8192


def nearest_within(targets: Points, queries: Points, radius: float) -> Ints:
    """For each query the index of the nearest target, or NONE if there is none within `radius`."""
    _, kept = np.unique(_cells(targets, radius / _FINE), return_index=True)
    cells = _cells(targets[kept], radius)
    order = np.argsort(cells, kind="stable")
    kept, cells = kept[order], cells[order]
    nearest = np.full(len(queries), NONE)
    for first in range(0, len(queries), _BATCH):
        batch = queries[first : first + _BATCH]
        # Three cells above one another are neighbours in the sorted order, so each query has three runs.
        middles = (_cells(batch, radius)[:, None] + np.array([-_COLUMN, 0, _COLUMN])).ravel()
        lows = np.searchsorted(cells, middles - 1)
        counts = np.searchsorted(cells, middles + 2) - lows
        candidates = kept[ranges(lows, counts)]
        query = np.repeat(np.arange(len(middles)) // 3, counts)
        distance = np.abs(targets[candidates] - batch[query])
        least = np.full(len(batch), radius)
        np.minimum.at(least, query, distance)
        wins = distance == least[query]
        nearest[first + query[wins]] = candidates[wins]
    return nearest


def _cells(points: Points, size: float) -> Ints:
    return np.floor(points.real / size).astype(np.int64) * _COLUMN + np.floor(points.imag / size).astype(np.int64)
