"""From a drawing's curves to the lines and arcs that a firmware takes.

Much artwork is lines and circles already. Such strokes are recognised and passed on as they are, with no sampling.
"""

import numpy as np

from penbot.ink import bezier
from penbot.ink.arrays import Flags, Floats, Ints, Points, ranges, run_index, starts_of
from penbot.ink.drawing import NO_CHARACTER, Drawing
from penbot.machine.profile import Profile
from penbot.motion.arcs import MAX_RADIUS_MM, MIN_CHORD_MM, MIN_SAGITTA_MM, ROUNDING_MM, Arcs, fit_arcs, rounded
from penbot.motion.polylines import fit_lines
from penbot.motion.step_lines import fit_step_lines

_BATCH_SEGMENTS = 8192  # Bounds the memory that samples take.
_SEGMENTS_A_CORNER = 5  # A circle that starts anywhere has so many.
_CORNER_RAD, _CORNER_MM = 0.2, 0.1  # The least turn, and the least that the turn moves a segment's far end.
_MAX_SWEEP = np.pi + 0.01
# A cubic's error from a circle is close to a polynomial of degree 6. At these points and the ends it shows
# at least half of its worst value.
_PROBES = (1 - np.cos(np.arange(1, 6) * np.pi / 6)) / 2
_PROBED_SHARE = 0.4


def fit(ink: Drawing, profile: Profile, *, arcs: bool, deviation_mm: float = 0.0) -> Arcs:
    """Moves within the profile's tolerance of the ink.

    Given the planner's `deviation_mm`, free curves become lines between whole steps, if the profile allows.
    """

    def sampled(part: Drawing) -> Arcs:
        stepped = fit_step_lines(part, profile, deviation_mm)
        return stepped or (fit_arcs if arcs else fit_lines)(part, profile.tolerance_mm)

    if (ink.character != NO_CHARACTER).all():
        return sampled(ink)
    parts, allowed_mm = [], _PROBED_SHARE * (profile.tolerance_mm - ROUNDING_MM)
    batch = ink.stroke_starts[:-1] // _BATCH_SEGMENTS
    for strokes in np.split(np.arange(ink.stroke_count), np.flatnonzero(np.diff(batch)) + 1):
        part = ink.taking(strokes)
        plain, moves = _as_they_are(part, allowed_mm, arcs)
        parts.append((strokes[plain], moves))
        if not plain.all():
            parts.append((strokes[~plain], sampled(part.taking(np.flatnonzero(~plain)))))
    return _in_order(parts)


def _as_they_are(ink: Drawing, allowed_mm: float, arcs: bool) -> tuple[Flags, Arcs]:
    """Which strokes are only lines and arcs, and their moves. Two segments on one circle make one move."""
    controls_mm, starts = ink.controls_mm, ink.stroke_starts
    counts, stroke = np.diff(starts), run_index(starts)
    start_mm, end_mm = controls_mm[:, 0].copy(), controls_mm[:, 3]
    chord_mm = end_mm - start_mm
    probes_mm = bezier.point_at(np.eye(4, dtype=np.complex128), _PROBES[:, None]) @ controls_mm.T
    sweep = _sweep(start_mm, probes_mm[2], end_mm) * arcs
    # Distance from a circle can't see a curve that doubles back along it.
    onward = ((np.diff(controls_mm) * chord_mm[:, None].conj()).real >= -1e-12).all(axis=1)
    good = onward & _fits(start_mm, end_mm, sweep, probes_mm, allowed_mm) & (ink.character == NO_CHARACTER)
    plain = np.logical_and.reduceat(good, starts[:-1]) & _has_few_joints(chord_mm, sweep, starts)

    kept = plain[stroke]
    second = np.flatnonzero(kept & (ranges(0 * counts, counts) % 2 == 1))
    second = second[sweep[second] * sweep[second - 1] > 0]
    both = _sweep(start_mm[second - 1], start_mm[second], end_mm[second])
    probes_mm = np.vstack([probes_mm[:, second - 1], probes_mm[:, second]])
    paired = _fits(start_mm[second - 1], end_mm[second], both, probes_mm, allowed_mm) & (both != 0)
    second = second[paired]
    start_mm[second], sweep[second], kept[second - 1] = start_mm[second - 1], both[paired], False

    start_mm, end_mm = rounded(start_mm), rounded(end_mm)
    kept &= start_mm != end_mm
    offsets = starts_of(np.add.reduceat(kept, starts[:-1], dtype=np.int64)[plain])
    return plain, Arcs(rounded(controls_mm[starts[:-1][plain], 0]), offsets, start_mm[kept], end_mm[kept], sweep[kept])


def _has_few_joints(chord_mm: Points, sweep: Floats, starts: Ints) -> Flags:
    """Many gentle joints in a stroke, or any between two lines, stand for a curve. That is better fitted as one."""
    turn = np.abs(np.angle(chord_mm * np.roll(chord_mm, 1).conj() * np.exp(-0.5j * (sweep + np.roll(sweep, 1)))))
    span_mm = np.abs(chord_mm)
    corner = (turn > _CORNER_RAD) & (turn * np.maximum(span_mm, np.roll(span_mm, 1)) > _CORNER_MM)
    corner[starts[:-1]] = True
    gentle_lines = np.logical_or.reduceat(~corner & (sweep == 0) & (np.roll(sweep, 1) == 0), starts[:-1])
    return ~gentle_lines & (np.diff(starts) <= _SEGMENTS_A_CORNER * np.add.reduceat(corner, starts[:-1], dtype=int))


def _sweep(start_mm: Points, through_mm: Points, end_mm: Points) -> Floats:
    """Of the arc through three points; 0 where it is too flat or too small to send."""
    sweep, span_mm = 2 * np.angle((end_mm - through_mm) * (through_mm - start_mm).conj()), np.abs(end_mm - start_mm)
    bowed = (np.abs(sweep) * span_mm / 8 >= MIN_SAGITTA_MM) & (2 * np.abs(np.sin(sweep / 2)) * MAX_RADIUS_MM >= span_mm)
    return np.where(bowed & (span_mm >= MIN_CHORD_MM), sweep, 0)


def _fits(start_mm: Points, end_mm: Points, sweep: Floats, probes_mm: Points, allowed_mm: float) -> Flags:
    chord_mm = end_mm - start_mm + 1e-12
    span_mm = np.abs(chord_mm)
    seen_mm = (probes_mm - start_mm) * (chord_mm.conj() / span_mm * np.exp(0.5j * sweep))
    x, y = seen_mm.real, seen_mm.imag
    distance_mm = np.abs(np.sin(sweep / 2) / span_mm * (x * x + y * y) - y)  # True near the arc, and on a line.
    # A loop that ends where it starts has no chord to stray from.
    beside = np.abs(probes_mm - (start_mm + end_mm) / 2).max(axis=0) <= span_mm / 2 + allowed_mm
    return (distance_mm.max(axis=0) <= allowed_mm) & beside & (np.abs(sweep) <= _MAX_SWEEP)


def _in_order(parts: list[tuple[Ints, Arcs]]) -> Arcs:
    """One set of moves from several, each with the numbers of its strokes."""
    order = np.argsort(np.concatenate([strokes for strokes, _ in parts]), kind="stable")
    counts = np.concatenate([np.diff(moves.stroke_starts) for _, moves in parts])
    move = ranges(starts_of(counts)[order], counts[order])
    landing_mm, start_mm, end_mm, sweep = (
        np.concatenate([getattr(moves, name) for _, moves in parts])
        for name in ("landing_mm", "start_mm", "end_mm", "sweep")
    )
    return Arcs(landing_mm[order], starts_of(counts[order]), start_mm[move], end_mm[move], sweep[move])
