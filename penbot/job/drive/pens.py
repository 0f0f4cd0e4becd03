"""Which pen laid each stroke on the simulator's paper, which records only where there is ink."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from penbot.ink.arrays import Ints
from penbot.ink.bezier import point_at
from penbot.ink.drawing import Drawing
from penbot.ink.trace import Trace

if TYPE_CHECKING:
    from scipy.spatial import KDTree

_SHARES = np.linspace(0, 1, 5)  # Where along a stroke it is compared.


def pens_of(paper: Trace, page: Drawing) -> Ints:
    """The pen whose planned ink is nearest. Strokes can't be counted off: a fault splits, joins and drops them."""
    pens = np.unique(page.pen)
    if len(pens) < 2 or not paper.stroke_count:
        return np.full(paper.stroke_count, pens.max(initial=0))
    starts = paper.stroke_starts
    at_mm = paper.points_mm[starts[:-1, None] + np.rint((np.diff(starts)[:, None] - 1) * _SHARES).astype(np.int64)]
    gaps_mm = [np.sum(tree.query(np.stack([at_mm.real, at_mm.imag], axis=-1))[0], axis=1) for tree in _trees(page)]
    nearest: Ints = pens[np.argmin(gaps_mm, axis=0)]
    return nearest


@lru_cache(maxsize=1)
def _trees(page: Drawing) -> list["KDTree"]:
    from scipy.spatial import KDTree

    inks = [ink.controls_mm for _, ink in sorted(page.by_pen().items())]
    inks_mm = [np.concatenate([point_at(ink, float(t)) for t in np.linspace(0, 1, 17)]) for ink in inks]
    return [KDTree(np.column_stack([ink_mm.real, ink_mm.imag])) for ink_mm in inks_mm]
