"""The nearest points to each of many."""

from itertools import product

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints, Points

_FEW = 1000  # Comparing every pair of so many takes a tenth as long as importing SciPy's tree.
_SCATTER_MM = 1e-5


def nearest(points_mm: Points, count: int, to_mm: Points | None = None, within_mm: float = np.inf) -> Ints:
    """(points, count) the nearest to point k, or to `to_mm[k]`, in order. Where too few are within reach, k itself."""
    # Points that coincide would all name the same few, and no tree can split them.
    scatter_mm = _SCATTER_MM * np.random.default_rng(0).random(2 * len(points_mm)).view(np.complex128)
    to_mm, points_mm = (points_mm if to_mm is None else to_mm) + scatter_mm, points_mm + scatter_mm
    count, own = min(count, len(points_mm)), np.arange(len(points_mm))[:, None]
    if len(points_mm) <= _FEW:
        distance_mm = np.abs(to_mm[:, None] - points_mm)
        found = np.argpartition(distance_mm, count - 1, axis=1)[:, :count]
        found = np.take_along_axis(found, distance_mm[own, found].argsort(axis=1), axis=1)
        return np.where(distance_mm[own, found] < within_mm, found, own)
    from scipy.spatial import KDTree

    tree = KDTree(_pairs(points_mm), leafsize=16, balanced_tree=False, compact_nodes=False)
    found = np.empty((len(points_mm), count), np.int64)
    # Asking in the tree's own order keeps its nodes in the processor's cache.
    found[tree.indices] = tree.query(_pairs(to_mm[tree.indices]), count, distance_upper_bound=within_mm)[1]
    return np.where(found < len(points_mm), found, own)


def accompanied(points_mm: Points, within_mm: float) -> Flags:
    """True for each point that has another within that distance, and for a few more. It is quicker than `nearest`.

    Two such points share a square twice as wide, in at least one of four grids that are half a square apart.
    """
    x, y = np.floor(_pairs(points_mm) / within_mm).astype(np.int64).T
    found = np.zeros(len(points_mm), np.bool_)
    for shift_x, shift_y in product((0, 1), repeat=2):
        square = ((x + shift_x) >> 1 << 32) + ((y + shift_y) >> 1)
        order = np.argsort(square)
        shared = np.flatnonzero(np.diff(square[order]) == 0)
        found[order[shared]] = found[order[shared + 1]] = True
    return found


def _pairs(points_mm: Points) -> Floats:
    return points_mm.view(np.float64).reshape(-1, 2)
