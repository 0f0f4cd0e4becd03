"""Rounding a path's corners within a tolerance, so that the pen need not stop at each."""

import numpy as np

from penbot.ink import bezier
from penbot.ink.arrays import Floats, Ints, Points, starts_of
from penbot.motion.timing.grid import Path, is_smooth

_SPECK_MM = 1e-6
_PROBES = np.linspace(0, 1, 9)[1:-1]


def plane_path(controls_mm: Points, starts: Ints) -> Path:
    return Path(np.stack([controls_mm.real, controls_mm.imag], axis=-1), starts)


def round_corners(controls_mm: Points, starts: Ints, tolerance_mm: float) -> tuple[Path, Floats]:
    """Trim the two segments at each corner, and join them by a cubic that is tangent to both.

    Returns the path, and how far each of its segments strays.
    """
    kept = np.abs(np.diff(controls_mm)).sum(axis=1) > _SPECK_MM
    kept[starts[:-1]] |= np.diff(starts_of(kept)[starts]) == 0  # A dot keeps one segment.
    controls_mm, starts = controls_mm[kept], starts_of(kept)[starts]
    legs = np.diff(plane_path(controls_mm, starts).controls, axis=1).T
    sharp = ~is_smooth(legs[:, 2, :-1], legs[:, 0, 1:])
    sharp[starts[1:-1] - 1] = False
    at = np.flatnonzero(sharp)

    before, after = controls_mm[at], controls_mm[at + 1]
    lengths_mm = np.array([bezier.lengths(before), bezier.lengths(after)])
    shares, blends = lengths_mm.min(axis=0) / lengths_mm / 2, np.empty_like(before)
    todo, strays_mm = np.arange(len(at)), np.zeros(len(at))
    while len(todo):
        blends[todo], error_mm = _blend(before[todo], after[todo], *shares[:, todo])
        strays_mm[todo] = error_mm
        over = (error_mm > tolerance_mm) & (shares[:, todo].max(axis=0) > 1e-9)
        todo = todo[over]
        shares[:, todo] *= np.clip(0.98 * tolerance_mm / error_mm[over], 0.5, 0.9)

    begin, end = np.zeros(len(controls_mm)), np.ones(len(controls_mm))
    end[at], begin[at + 1] = 1 - shares[0], shares[1]
    handles_mm = (bezier.velocity_at(controls_mm, t) * (end - begin) / 3 for t in (begin, end))
    trimmed = _hermite(bezier.point_at(controls_mm, begin), bezier.point_at(controls_mm, end), *handles_mm)
    path = plane_path(np.insert(trimmed, at + 1, blends, axis=0), starts + np.searchsorted(at, starts))
    return path, np.insert(np.zeros(len(trimmed)), at + 1, strays_mm)


def _blend(before: Points, after: Points, back: Floats, on: Floats) -> tuple[Points, Floats]:
    """The cubics, and how far each strays from what it replaces. Between straight lines it is a parabola."""
    ends_mm, handles_mm = [], []
    for controls_mm, t in ((before, 1 - back), (after, on)):
        ends_mm.append(bezier.point_at(controls_mm, t))
        heading = np.exp(1j * np.angle(bezier.velocity_at(controls_mm, t)))
        handles_mm.append(heading * np.abs(ends_mm[-1] - after[:, 0]) * 2 / 3)
    blends = _hermite(*ends_mm, *handles_mm)
    replaced_mm = np.where(
        _PROBES < 0.5,
        bezier.point_at(before[:, None], 1 - back[:, None] * (1 - 2 * _PROBES)),
        bezier.point_at(after[:, None], on[:, None] * (2 * _PROBES - 1)),
    )
    return blends, np.abs(bezier.point_at(blends[:, None], _PROBES) - replaced_mm).max(axis=1)


def _hermite(first: Points, last: Points, leaving: Points, arriving: Points) -> Points:
    return np.column_stack([first, first + leaving, last - arriving, last])
