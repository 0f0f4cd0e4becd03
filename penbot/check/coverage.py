"""Which points of the drawing have ink, and which ink has a point of the drawing."""

from dataclasses import dataclass

import numpy as np

from penbot.check.lifts import loose_tips
from penbot.check.nearest import NONE, Cloud
from penbot.check.outline import SPACING_MM, Outline, off_line, runs_of
from penbot.check.sampling import Sampling, ends_of
from penbot.ink.arrays import Flags, Floats, Ints, Points, ranges, run_index, starts_of
from penbot.ink.trace import Trace
from penbot.read.preprocess import distance_along, headings, opens_stroke

LEAST_FAULT_MM = 0.5
_SURE_MM = 0.36  # With more slack than this, the least fault could hide.
_MACHINE_MM, _SIGMAS = 0.05, 4.5  # What a sound machine is off by, and the noise that no sample of a page exceeds.
_LEAST_SKIP_MM = 0.45  # Shorter skips are left to the test of loose tips, which weighs the noise.
_SHORT_MM = 0.9
_INKED = 0.75  # The share of a run that needs other ink on it for the paper to be whole.
_ALONG = 0.8  # The cosine within which ink runs the way of the drawing.


@dataclass(frozen=True, eq=False)
class Coverage:
    seen: Trace  # The ink as close points.
    ink: Cloud  # The same points.
    tolerance_mm: float
    lacking: Flags  # (outline points,)
    unseen: Flags  # (outline points,) the capture can't tell whether a fault is here
    astray: Flags  # (ink points,)
    offset_mm: Points  # (outline points,) to the ink beside each, or 0
    doubt: str  # Why points are unseen.


def cover(sampling: Sampling, outline: Outline, tolerance_mm: float) -> Coverage:
    trace, spacing_mm = sampling.trace, sampling.spacing_mm
    noisy_mm = _MACHINE_MM + _SIGMAS * sampling.noise_mm
    too_noisy = noisy_mm > max(_SURE_MM, tolerance_mm)
    machine_mm = tolerance_mm / 6  # A standard deviation, which grows with an arm's play.
    tolerance_mm = max(tolerance_mm, noisy_mm)
    seen, leg = _fill(trace)
    ink, heading = Cloud(seen.points_mm), _ways(seen)
    nowhere = np.zeros(len(outline.points_mm), bool)
    if not seen.stroke_count:
        return Coverage(seen, ink, tolerance_mm, ~nowhere, nowhere, nowhere[:0], 0j * nowhere, "")
    distance_mm, found = ink.nearest(outline.points_mm, tolerance_mm + spacing_mm + SPACING_MM)
    gap_mm, normal = off_line(seen.points_mm[found] - outline.points_mm, heading[found] * ~_tips(seen)[found])
    lacking = (found == NONE) | (gap_mm > tolerance_mm)
    offset_mm = np.where(lacking, 0, gap_mm * normal)
    allowed_mm = np.maximum(tolerance_mm, (_MACHINE_MM + _SIGMAS * sampling.tip_noise_mm) * _tips(trace))
    opens = opens_stroke(trace)
    leg_allowed_mm = np.maximum(allowed_mm, np.roll(allowed_mm, 1) * ~opens)
    astray = outline.gaps(seen.points_mm, 2 * allowed_mm.max())[0] > leg_allowed_mm[leg]

    # A leg between two samples that lie on the drawing may be only a short cut of the capture's.
    on_line = outline.gaps(trace.points_mm, 2 * allowed_mm.max())[0] <= allowed_mm
    legs_mm = np.abs(np.diff(trace.points_mm, prepend=0)) * ~opens
    innocent = on_line & (np.roll(on_line, 1) | opens) & (legs_mm <= 2 * spacing_mm)
    astray &= ~innocent[leg]
    unseen = nowhere | too_noisy
    if spacing_mm:
        may_hide_mm = np.where(_tips(seen)[found], spacing_mm, spacing_mm / 2) + tolerance_mm
        hidden = lacking & _whole_runs(lacking, (distance_mm <= may_hide_mm) & innocent[leg[found]], outline)
        hidden &= (np.bincount(outline.stroke, ~lacking) > 0)[outline.stroke]
        lacking &= ~hidden
        unseen |= hidden & (gap_mm > max(_SURE_MM, tolerance_mm) + SPACING_MM / 2)
    if tolerance_mm <= _SURE_MM:
        firsts, counts, lengths_mm = _skips(seen, ink, heading, outline, tolerance_mm)
        # Two strokes may be one that was split between samples.
        sure = lengths_mm > spacing_mm + max(5 * sampling.tip_noise_mm, SPACING_MM / 2)
        lacking[ranges(firsts[sure], counts[sure])] = True
        unsure = ~sure & (lengths_mm >= LEAST_FAULT_MM)
        unseen[ranges(firsts[unsure], counts[unsure])] = True
        loose = loose_tips(sampling, outline, tolerance_mm, machine_mm)
        # A run may have its ink from another pass of the pen, or from a repair.
        close_mm = 2 * (machine_mm + sampling.noise_mm * ~_tips(seen)[found])
        inked = np.append(0, np.cumsum((found != NONE) & (gap_mm <= close_mm)))
        bare = inked[loose.first + loose.count] - inked[loose.first] < _INKED * loose.count
        lacking[ranges(loose.first[bare], loose.count[bare])] = True
        # A short stroke that the drawing has no use for is given less room than ink that may be the drawing's.
        spare = np.intersect1d(loose.stroke, np.flatnonzero(short_strokes(seen)))
        rows = ranges(seen.stroke_starts[spare], np.diff(seen.stroke_starts)[spare])
        astray[rows] |= outline.gaps(seen.points_mm[rows], 1.0)[0] > 2 * (machine_mm + sampling.tip_noise_mm)
    sparse = spacing_mm > LEAST_FAULT_MM + SPACING_MM / 2 and unseen.any()
    doubt = (
        f"the capture's noise of {sampling.noise_mm:.2f} mm could hide a fault of {LEAST_FAULT_MM} mm"
        if too_noisy
        else f"samples {spacing_mm:.1f} mm apart could hide a fault of {LEAST_FAULT_MM} mm"
    )
    return Coverage(seen, ink, tolerance_mm, lacking, unseen | sparse, astray, offset_mm, doubt * bool(unseen.any()))


def short_strokes(seen: Trace) -> Flags:
    """The strokes that are no more than a mark."""
    return np.diff(distance_along(seen)[ends_of(seen)]).ravel() < _SHORT_MM


def _fill(trace: Trace) -> tuple[Trace, Ints]:
    """The samples with close points between them, and for each point the sample that ends its leg."""
    legs_mm = np.diff(trace.points_mm, prepend=0) * ~opens_stroke(trace)
    counts = np.maximum(np.ceil(np.abs(legs_mm) / SPACING_MM), opens_stroke(trace)).astype(np.int64)
    starts = starts_of(counts)
    leg = run_index(starts)
    to_go = (starts[leg + 1] - 1 - np.arange(len(leg))) / counts[leg]
    return Trace(trace.points_mm[leg] - legs_mm[leg] * to_go, starts[trace.stroke_starts]), leg


def _ways(trace: Trace) -> Points:
    """Headings, but at a cusp that of the way in: the mean of both ways would run across the ink."""
    legs_mm = np.diff(trace.points_mm, prepend=0) * ~opens_stroke(trace)
    return np.where((legs_mm * np.roll(legs_mm, -1).conj()).real < 0, np.sign(legs_mm), headings(trace))


def _tips(trace: Trace) -> Flags:
    opens = opens_stroke(trace)
    return opens | np.roll(opens, -1)


def _whole_runs(flags: Flags, wanted: Flags, outline: Outline) -> Flags:
    """The runs of `flags` of which every point is `wanted`."""
    firsts, ends = runs_of(flags, outline.stroke)
    unwanted = np.append(0, np.cumsum(~wanted))
    good = unwanted[ends] == unwanted[firsts]
    chosen = np.zeros_like(flags)
    chosen[ranges(firsts[good], (ends - firsts)[good])] = True
    return chosen


def _skips(
    seen: Trace, ink: Cloud, heading: Points, outline: Outline, tolerance_mm: float
) -> tuple[Ints, Ints, Floats]:
    """Runs of the outline, beside a lift of the pen, with no ink abreast of them that runs their way.

    Each has its first point, its number of points and its length.
    Nearness alone misses a short gap: the ink at its ends, or a line that crosses it, is within the tolerance.
    """
    tips = Cloud(seen.points_mm[_tips(seen)])
    rows = np.flatnonzero(tips.near(outline.points_mm, 1.0))
    distance_mm, found = ink.nearest(outline.points_mm[rows], tolerance_mm + SPACING_MM / 2, 16)
    way = outline.heading[rows, None].conj()
    offsets_mm = (seen.points_mm[found] - outline.points_mm[rows, None]) * way
    abreast = (np.abs(offsets_mm.real) <= 0.6 * SPACING_MM) & (np.abs(offsets_mm.imag) <= tolerance_mm)
    along = (np.abs((heading[found] * way).real) >= _ALONG) | (heading[found] * way == 0)
    bare = np.zeros(len(outline.points_mm), bool)
    bare[rows] = ~(np.isfinite(distance_mm) & abreast & along).any(axis=1)
    firsts, ends = runs_of(bare, outline.stroke)
    # At a sharp turn sound ink need not run the drawing's way, so a run must lie between two lifts, or between a
    # lift and an end of the stroke.
    own_end = np.diff(outline.stroke, prepend=-1, append=-1) != 0
    edges_mm = outline.points_mm[np.stack([firsts, ends - 1])]
    own = np.stack([own_end[firsts], own_end[ends]])
    tip = tips.nearest(edges_mm, tolerance_mm + SPACING_MM)[1]
    lengths_mm = np.abs(np.diff(np.where(own, edges_mm, tips.points[tip]), axis=0))[0]
    lengths_mm = np.where(tip[0] == tip[1], lengths_mm * (tip[0] == NONE), lengths_mm)
    skipped = (own | (tip != NONE)).all(axis=0) & (lengths_mm > _LEAST_SKIP_MM) & (ends - firsts > 1)
    return firsts[skipped], (ends - firsts)[skipped], lengths_mm[skipped]
