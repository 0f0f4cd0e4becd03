"""Lifts of the pen that the drawing does not explain.

Nearness misses a short gap, a lost hook or a short added stroke: other ink, or the drawing, is within the tolerance.
But each leaves a tip of ink where the drawing goes on. So each tip is tried at the places of the drawing near it,
facing both ways, and each place has a cost: the squared misfit, in standard deviations, of the tip and of the ink
behind it. From a place, the drawing runs bare until its stroke ends or another tip takes it up. A tip is loose if
every account of it that leaves next to nothing bare costs far more than the best. Lengths are along the drawing,
so a hook or a cusp counts in full.
"""

from dataclasses import dataclass

import numpy as np

from penbot.check.nearest import NONE, Cloud
from penbot.check.outline import SPACING_MM, Outline
from penbot.check.sampling import Sampling, ends_of
from penbot.ink.arrays import Flags, Floats, Ints
from penbot.ink.trace import Trace
from penbot.read.preprocess import distance_along

_APART_MM = 10.0  # Put between strokes, so that one number gives a place in the drawing.
_BEHIND_MM = np.array([0.3, 0.7])  # The ink behind a tip that shows which line it is on.
_SLIDES_MM = np.linspace(-0.2, 0.3, 6)  # Noise lengthens that ink, and cut corners shorten it.
_SOUND_MM = 0.05  # What a sound machine may leave bare.
_LEAST_BARE_MM, _MOST_BARE_MM = 0.25, 1.2  # Longer runs are found by nearness.
_ODDS = 12.0  # Twice the log of how much likelier a fault must be than none.
_RIVALS = 9  # The nearest tips, of which one may take up a tip's line.
_MISFIT = 26.0  # The cost at which a tip fits nowhere.


@dataclass(frozen=True, eq=False)
class LooseTips:
    """The tips that leave the drawing bare, or fit it nowhere."""

    stroke: Ints  # (tips,) of the capture
    first: Ints  # (tips,) the run of the outline that the tip leaves bare; empty unless it is short
    count: Ints


@dataclass(frozen=True, eq=False)
class _Places:
    """Each array is (tips, places)."""

    at_mm: Floats
    way: Floats  # 1 if the drawing goes on past the tip towards its stroke's end, -1 if towards its start.
    cost: Floats
    left_mm: Floats  # Of the drawing's stroke, that way.


def loose_tips(sampling: Sampling, outline: Outline, tolerance_mm: float, machine_mm: float) -> LooseTips:
    """`machine_mm` is the standard deviation of a sound machine's own error."""
    sigma_mm = float(np.hypot(sampling.tip_noise_mm, machine_mm))
    line = Trace(outline.points_mm, np.flatnonzero(np.diff(outline.stroke, prepend=-1, append=-1)))
    along_mm = _along(line)
    places = _places(sampling, line, along_mm, outline.cloud, tolerance_mm + SPACING_MM, sigma_mm)
    tips, cloud = np.arange(len(sampling.tips_mm)), Cloud(sampling.tips_mm)
    distances_mm, rivals = cloud.nearest(sampling.tips_mm, _MOST_BARE_MM, _RIVALS)
    distances_mm[(rivals == NONE) | (rivals // 2 == tips[:, None] // 2)] = np.inf
    best = places.cost.min(axis=1)
    left_mm = places.left_mm[tips, places.cost.argmin(axis=1)]
    end_mm, split_mm = _habits_mm(left_mm, distances_mm.min(axis=1), np.isfinite(best), sampling)

    # A crumb has no direction and takes up no line. It only lengthens the stroke that it was split from.
    lengths_mm = np.diff(_along(sampling.trace)[ends_of(sampling.trace)]).repeat(2)
    crumb = lengths_mm < _SOUND_MM + 3 * sampling.tip_noise_mm
    touching = crumb[rivals] & (distances_mm < split_mm + 4 * sigma_mm)
    extra_mm = ((lengths_mm[rivals] + split_mm - _SOUND_MM) * touching).max(axis=1)
    distances_mm[crumb[rivals]] = np.inf

    at_end = np.where(places.left_mm <= (end_mm + extra_mm)[:, None], places.cost, np.inf).min(axis=1)
    doubtful = (at_end > best + _ODDS) & (distances_mm.min(axis=1) > _SOUND_MM + sampling.tip_noise_mm)
    found = [(tip // 2, 0, 0) for tip in np.flatnonzero(best > _MISFIT)]
    for tip in np.flatnonzero(doubtful & ~crumb):
        others = rivals[tip][np.isfinite(distances_mm[tip] + best[rivals[tip]])]
        way = places.way[tip, :, None]
        between_mm = (places.at_mm[others].ravel() - places.at_mm[tip, :, None]) * way
        facing = (places.way[others].ravel() != way) & (between_mm > -_LEAST_BARE_MM) & (between_mm < _MOST_BARE_MM)
        costs = places.cost[tip, :, None] + (places.cost[others] - best[others, None]).ravel()
        costs = np.where(facing, costs, np.inf)
        allowed_mm = split_mm + np.maximum(extra_mm[tip], extra_mm[others]).repeat(len(way))
        if costs[between_mm <= allowed_mm].min(initial=np.inf) <= best[tip] + _ODDS:
            continue
        # The bare run ends at the stroke's end, unless a tip fits well that takes it up before.
        place, bare_mm = places.cost[tip].argmin(), left_mm[tip]
        if costs.min(initial=np.inf) < best[tip] + _ODDS / 2:
            place, other = np.unravel_index(costs.argmin(), costs.shape)
            bare_mm = between_mm[place, other]
        run_mm = (bare_mm + 1e-6) * (_LEAST_BARE_MM < bare_mm < _MOST_BARE_MM) * places.way[tip, place]
        first, end = np.searchsorted(along_mm, np.sort(places.at_mm[tip, place] + np.array([0, run_mm])))
        found.append((tip // 2, first, end - first))
    return LooseTips(*np.array(found, np.int64).reshape(-1, 3).T)


def _along(trace: Trace) -> Floats:
    return distance_along(trace) + _APART_MM * np.repeat(np.arange(trace.stroke_count), np.diff(trace.stroke_starts))


def _habits_mm(left_mm: Floats, apart_mm: Floats, placed: Flags, sampling: Sampling) -> tuple[float, float]:
    """What this recorder leaves out of sound ink, at an end and where it splits a stroke: at most one step."""
    step_mm, noise_mm = sampling.step_mm, sampling.tip_noise_mm
    ends_mm = left_mm[placed & (left_mm < _MOST_BARE_MM)]
    end_mm = 3 * np.median(ends_mm) if len(ends_mm) else step_mm
    splits_mm = apart_mm[placed & (left_mm > 2 * step_mm) & (apart_mm < _MOST_BARE_MM)]
    usual_mm = float(np.median(splits_mm)) if len(splits_mm) else 0.0
    usual_mm *= usual_mm < 1.1 * step_mm + 2 * noise_mm  # Else most are gaps.
    split_mm = 1.5 * np.sqrt(max(usual_mm**2 - (2 * noise_mm) ** 2, 0))  # Less what noise alone puts between two tips.
    return _SOUND_MM + min(float(end_mm), step_mm), _SOUND_MM + min(float(split_mm), step_mm)


def _places(
    sampling: Sampling, line: Trace, along_mm: Floats, cloud: Cloud, reach_mm: float, sigma_mm: float
) -> _Places:
    """Three places at each of the twelve nearest points of the drawing, each facing both ways."""
    trace, tips_mm = sampling.trace, sampling.tips_mm
    near = cloud.nearest(tips_mm, reach_mm, 12)[1].repeat(6, axis=1)
    stroke = np.searchsorted(line.stroke_starts, np.maximum(near, 0), "right") - 1
    low_mm, high_mm = along_mm[line.stroke_starts[stroke]], along_mm[line.stroke_starts[stroke + 1] - 1]
    at_mm = np.clip(along_mm[near] + np.tile([-1, 0, 1], 24) * SPACING_MM / 3, low_mm, high_mm)
    way = np.broadcast_to(np.tile([1.0, -1.0], 36), near.shape)
    misfit = np.abs(np.interp(at_mm, along_mm, line.points_mm) - tips_mm[:, None]) ** 2

    ink_mm = _along(trace)
    ends = ends_of(trace)
    first, last = ends.repeat(2, axis=0).T
    rows, columns = np.nonzero(near != NONE)
    for behind_mm in _BEHIND_MM:
        later = np.searchsorted(ink_mm, ink_mm[ends[:, 0]] + behind_mm)
        earlier = np.searchsorted(ink_mm, ink_mm[ends[:, 1]] - behind_mm) - 1
        sample = np.clip(np.stack([later, earlier], axis=1).ravel(), first, last)
        back_mm = np.abs(ink_mm[sample] - ink_mm[ends.ravel()])[rows, None]
        back_mm = np.maximum(back_mm + _SLIDES_MM, 0) * way[rows, columns, None]
        there_mm = np.clip(
            at_mm[rows, columns, None] - back_mm, low_mm[rows, columns, None], high_mm[rows, columns, None]
        )
        off_mm = np.abs(np.interp(there_mm, along_mm, line.points_mm) - trace.points_mm[sample[rows], None]).min(axis=1)
        misfit[rows, columns] += np.maximum(off_mm - SPACING_MM / 2, 0) ** 2
    cost = np.where(near == NONE, np.inf, misfit / sigma_mm**2)
    return _Places(at_mm, way, cost, np.where(way > 0, high_mm - at_mm, at_mm - low_mm))
