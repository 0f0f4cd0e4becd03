"""Where each closed stroke starts and ends.

A *place* on a stroke is the number of its segment, counted in the stroke, plus a parameter. The best place depends on
where the pen comes from and goes to, so odd and even strokes take turns. Each tries places all around itself, and
then ever nearer to its best.
"""

import numpy as np

from penbot.ink import bezier
from penbot.ink.arrays import Floats, Ints, Points, ranges, run_index, starts_of
from penbot.motion.routing.strokes import Strokes

_TRIED = np.array([0, 1 / 3, 2 / 3])  # In each segment.
_STEPS = 1 / 6, 1 / 12, 1 / 24
_PASSES = 2
_SAVING_MM = 0.02  # For less, no segment is cut in two.


class Seams:
    def __init__(self, strokes: Strokes) -> None:
        self._strokes, self._counts = strokes, np.diff(strokes.starts)
        self._movable = np.flatnonzero(strokes.closed & ~strokes.dots)
        self._place = np.zeros(len(strokes))
        self.ends_mm = strokes.ends_mm.copy()

    def suit(self, entries: Ints, home_mm: complex) -> None:
        """Move the seams to shorten a tour that enters the strokes at these ends."""
        if not len(self._movable):
            return
        turn_of = np.argsort(entries // 2)[self._movable]
        for parity in [0, 1] * _PASSES:
            turn = turn_of[turn_of % 2 == parity]
            stroke = entries[turn] // 2
            from_mm = np.append(home_mm, self.ends_mm[entries ^ 1])[turn]
            to_mm = np.append(self.ends_mm[entries], home_mm)[turn + 1]
            self._place[stroke] = self._best_places(stroke, from_mm, to_mm)
            self.ends_mm[2 * stroke] = self.ends_mm[2 * stroke + 1] = self._point_mm(stroke, self._place[stroke])

    def _point_mm(self, stroke: Ints, place: Floats) -> Points:
        whole = np.floor(place).astype(np.int64)
        segment = self._strokes.starts[stroke] + whole % self._counts[stroke]
        return bezier.point_at(self._strokes.controls_mm.take(segment, axis=0), place - whole)

    def _best_places(self, stroke: Ints, from_mm: Points, to_mm: Points) -> Floats:
        def cost_mm(place: Floats) -> Floats:
            at_mm = self._point_mm(stroke, place)
            return np.abs(at_mm - from_mm) + np.abs(at_mm - to_mm) + _SAVING_MM * (place != np.floor(place))

        counts = self._counts[stroke]
        owner, starts = run_index(starts_of(counts)), starts_of(counts * len(_TRIED))
        controls_mm = self._strokes.controls_mm.take(ranges(self._strokes.starts[stroke], counts), axis=0)
        tried_mm = controls_mm @ bezier.point_at(np.eye(4, dtype=np.complex128)[:, None], _TRIED)
        detour_mm = np.abs(tried_mm - from_mm[owner, None]) + np.abs(tried_mm - to_mm[owner, None])
        detour_mm = (detour_mm + _SAVING_MM * (_TRIED > 0)).ravel()
        least_mm = np.minimum.reduceat(detour_mm, starts[:-1])
        found = np.flatnonzero(detour_mm == np.repeat(least_mm, np.diff(starts)))
        place = (found[np.searchsorted(found, starts[:-1])] - starts[:-1]) / len(_TRIED)
        for step in _STEPS:
            for trial in place - step, place + step:
                trial_mm = cost_mm(trial)
                place, least_mm = np.where(trial_mm < least_mm, trial, place), np.minimum(trial_mm, least_mm)
        return np.where(least_mm < cost_mm(self._place[stroke]) - 1e-9, place % counts, self._place[stroke])

    def strokes(self) -> Strokes:
        """Each one opened at its seam."""
        old, whole = self._strokes, self._place.astype(np.int64)
        if not self._place.any():
            return old
        t = self._place - whole
        cut = t > 0
        counts = self._counts + cut
        starts = starts_of(counts)
        stroke = run_index(starts)
        segment = old.starts[stroke] + ranges(whole, counts) % self._counts[stroke]
        controls_mm, pressure = old.controls_mm.take(segment, axis=0), old.pressure.take(segment, axis=0)
        first, last, t = starts[:-1][cut], starts[1:][cut] - 1, t[cut]
        controls_mm[last] = bezier.between(controls_mm[last], np.zeros_like(t), t)
        controls_mm[first] = bezier.between(controls_mm[first], t, np.ones_like(t))
        pressure[first, 0] = pressure[last, 1] = pressure[first, 0] * (1 - t) + pressure[first, 1] * t
        return Strokes(controls_mm, starts, pressure, old.character[segment])
