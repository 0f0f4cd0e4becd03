"""From points that lack ink, and ink that lacks a point, to faults of characters."""

from collections.abc import Iterator

import numpy as np

from penbot.check.coverage import Coverage, short_strokes
from penbot.check.drift import Drift
from penbot.check.nearest import NONE, nearest_within
from penbot.check.outline import SPACING_MM, Outline, runs_of
from penbot.check.report import Fault, FaultKind, Stretch
from penbot.check.sampling import ends_of
from penbot.check.squares import in_cells
from penbot.ink.arrays import Flags, Ints, Points, run_index
from penbot.ink.drawing import NO_CHARACTER, Lettering
from penbot.ink.trace import Trace

_REACH_MM = 3.0  # Ink this near to where some is lacking is taken for that ink, displaced.
_MARK_MM = 0.7
_HIDDEN_MM = 1.8  # The most of a gap's end that is looked for under other ink.


def path_faults(
    outline: Outline,
    lettering: Lettering,
    lacking: Flags,
    seen: Trace,
    astray: Flags,
    tolerance_mm: float,
    drift: Drift | None = None,
) -> tuple[list[Fault], Flags]:
    """The faults, and the points of the outline whose ink is missing, not displaced."""
    # Blame goes to a character, or else to a piece of the drawing, or else to a stroke of the capture.
    count, owner, meant_mm = len(lettering.characters), outline.owner, outline.points_mm
    part = np.where(owner == NO_CHARACTER, count + np.arange(len(owner)), owner)[
        run_index(outline.pieces.stroke_starts)
    ]
    strays_mm = seen.points_mm[astray]
    blamed = count + len(owner) + run_index(seen.stroke_starts)[astray]
    every, short = np.ones(len(strays_mm), bool), short_strokes(seen)[run_index(seen.stroke_starts)[astray]]
    # A short mark on a character is that character's, unless ink is lacking close by.
    suspects = [
        (meant_mm[lacking], part[lacking], _MARK_MM, short),
        (meant_mm[part < count], part[part < count], _MARK_MM / 2, short),
        (meant_mm[lacking], part[lacking], _REACH_MM, every),
        (meant_mm[part < count], part[part < count], _REACH_MM, every),
    ]
    if drift is not None:  # Ink that slid on to a sound word is still the fault of its own.
        places_mm, point = drift.moved(outline)
        slid = np.isin(part[point], part[lacking]) & (np.abs(places_mm - meant_mm[point]) > tolerance_mm)
        suspects.insert(0, (places_mm[slid], part[point[slid]], SPACING_MM, every))
        suspects.insert(-1, (places_mm[slid], part[point[slid]], _REACH_MM, every))
    unexplained = every.copy()
    for places_mm, parts, reach_mm, concerned in suspects:
        near = nearest_within(places_mm, strays_mm[unexplained & concerned], reach_mm + tolerance_mm)
        explained = np.flatnonzero(unexplained & concerned)[near != NONE]
        blamed[explained], unexplained[explained] = parts[near[near != NONE]], False
    cell = in_cells(strays_mm[unexplained], lettering)
    blamed[unexplained] = np.where(cell == NONE, blamed[unexplained], cell)

    sizes = np.bincount(part)
    gaps, extras = _groups(meant_mm[lacking], part[lacking]), _groups(strays_mm, blamed)
    faults, missing = [], []
    for key in sorted(gaps.keys() | extras.keys()):
        gap, extra = gaps.get(key, ()), extras.get(key, ())
        kind: FaultKind
        if not len(gap):
            kind, detail = "stray", "the pen went where the drawing has nothing"
        elif len(extra) > 0.2 * len(gap):
            kind, detail = (
                "displaced",
                f"{_share(len(gap), sizes[key])} of it is over {tolerance_mm:.2g} mm out of place",
            )
        else:
            kind, detail = "missing", f"{_share(len(gap), sizes[key])} of it has no ink"
            missing.append(key)
        points_mm = gaps[key] if len(gap) else extras[key]
        place_mm = points_mm[len(points_mm) // 2]
        faults.append(Fault(kind, float(place_mm.real), float(place_mm.imag), detail, key if key < count else None))
    return faults, lacking & np.isin(part, missing)


def stretches(outline: Outline, missing: Flags, coverage: Coverage) -> Iterator[Stretch]:
    """A gap reaches a tolerance further than it shows, and runs on under other ink to where the pen was lifted."""
    grown = missing.copy()
    lifted = np.diff(outline.stroke, prepend=-1) != 0
    lifted |= np.roll(lifted, -1)
    tips = outline.cloud.nearest(coverage.seen.points_mm[ends_of(coverage.seen)], coverage.tolerance_mm)[1]
    lifted[tips[tips != NONE]] = True
    firsts, ends = runs_of(missing, outline.stroke)
    lifts = np.flatnonzero(lifted)
    for first, end, following in zip(firsts, ends, np.append(firsts, len(missing))[1:], strict=True):
        before = lifts[np.searchsorted(lifts, min(first + 1, end - 1), "right") - 1]
        after = min(lifts[np.searchsorted(lifts, max(end - 2, first))], following)
        grown[before:first] |= first - before < _HIDDEN_MM / SPACING_MM
        grown[end:after] |= after - end < _HIDDEN_MM / SPACING_MM
    for _ in range(int(coverage.tolerance_mm / SPACING_MM) + 3):
        joined = np.diff(outline.stroke) == 0
        grown |= np.append(False, grown[:-1] & joined) | np.append(grown[1:] & joined, False)
    for first, end in zip(*runs_of(grown, outline.stroke), strict=True):
        yield Stretch(int(outline.stroke[first]), outline.points_mm[first:end])


def _groups(points_mm: Points, keys: Ints) -> dict[int, Points]:
    order = np.argsort(keys, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(points_mm[order], firsts)[1:], strict=True))


def _share(count: int, total: int) -> str:
    return "all" if count == total else f"{np.clip(100 * count // total, 1, 99)} %"
