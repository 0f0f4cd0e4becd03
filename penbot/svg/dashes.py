"""Dashes, measured along the curves and cut out of them."""

from collections.abc import Sequence

import numpy as np

from penbot.errors import BadInput
from penbot.ink import bezier
from penbot.ink.arrays import Floats, Points, ranges
from penbot.svg.curves import Curves, steps

MOST_DASHES = 1_000_000
_ROUNDING = 1e-9  # Of the pattern's length.


def dash(curves: Curves, pattern: Sequence[float] | Floats, offset: float = 0.0) -> Curves:
    """The pattern is in the curves' own units and starts afresh on each subpath. A dash of no length is a dot."""
    lengths = np.tile(np.asarray(pattern, np.float64), 1 + len(pattern) % 2)
    if not len(curves) or not np.isfinite(lengths).all() or (lengths < 0).any() or not lengths[1::2].any():
        return curves
    edges = np.append(0, np.cumsum(lengths))
    period, ruler = edges[-1], _Ruler(curves)
    slack, phase = _ROUNDING * min(period, ruler.along[-1]), offset % period
    at_starts = ruler.along[np.searchsorted(ruler.row, curves.starts)]
    total = np.diff(at_starts)

    # Number the dashes of the endless pattern, and find the first and last that each subpath meets.
    on, off = edges[0:-1:2], edges[1::2]
    laps, rest = np.divmod(total + phase, period)
    first_dash = np.searchsorted(off, phase)
    counts = laps * len(on) + np.searchsorted(on, rest, side="right") - first_dash
    if not counts.sum() <= MOST_DASHES:
        raise BadInput(f"The drawing has over {MOST_DASHES:,} dashes. Make them longer, or make the lines solid.")
    subpath = np.repeat(np.arange(len(curves)), counts.astype(np.int64))
    lap, which = np.divmod(ranges(np.full(len(curves), first_dash), counts.astype(np.int64)), len(on))
    first = np.maximum(lap * period + on[which] - phase, 0)
    last = np.minimum(lap * period + off[which] - phase, total[subpath])
    kept = (last - first > slack) | (on == off)[which] | (total[subpath] == 0)
    subpath, first, last = subpath[kept], first[kept], last[kept]
    low, high = curves.starts[subpath], curves.starts[subpath + 1]
    places = (np.clip(ruler.place_at(at_starts[subpath] + end), low, high) for end in (first, last))
    return curves.stretches(subpath, *places)


class _Ruler:
    """Distance along all the curves, end to end: a table of short pieces, and Newton's method within a piece."""

    def __init__(self, curves: Curves) -> None:
        size = np.abs(np.diff(curves.controls)).sum(axis=1, keepdims=True)
        self.row, self.t0, self.t1 = steps((curves.controls - curves.controls[:, :1]) / np.where(size, size, 1), 0.002)
        self.pieces = bezier.between(curves.controls[self.row], self.t0, self.t1)
        self.lengths = _simpson(self.pieces, np.ones(len(self.row)))
        self.along = np.append(0, np.cumsum(self.lengths))

    def place_at(self, distance: Floats) -> Floats:
        index = np.clip(np.searchsorted(self.along, distance, side="right") - 1, 0, len(self.row) - 1)
        pieces, wanted, whole = self.pieces[index], distance - self.along[index], self.lengths[index]
        whole = np.where(whole > 0, whole, 1)
        t = np.clip(wanted / whole, 0, 1)
        for _ in range(3):
            speed = np.maximum(np.abs(bezier.velocity_at(pieces, t)), whole / 4)
            t = np.clip(t + (wanted - _simpson(pieces, t)) / speed, 0, 1)
        # Rounding keeps a dash that ends on a corner from leaving a sliver beyond it.
        return self.row[index] + np.round(self.t0[index] + t * (self.t1 - self.t0)[index], 8)


def _simpson(pieces: Points, t: Floats) -> Floats:
    """The length of each gently bent piece, up to t."""
    first, middle, last = (np.abs(bezier.velocity_at(pieces, t * share)) for share in (0, 0.5, 1))
    return t * (first + 4 * middle + last) / 6
