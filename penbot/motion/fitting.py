"""From a drawing's curves to the lines and arcs that a firmware takes.

Much artwork is lines and circles already. Such strokes are recognised and passed on as they are, with no sampling.
Only the geometry decides: the same curves give the same moves, whether or not they are letters.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from penbot.ink import bezier
from penbot.ink.arrays import Flags, Floats, Ints, Points, ranges, run_index, starts_of
from penbot.ink.drawing import Drawing
from penbot.machine.profile import Profile
from penbot.motion.arcs import MAX_RADIUS_MM, MIN_CHORD_MM, MIN_SAGITTA_MM, ROUNDING_MM, Arcs, fit_arcs, rounded
from penbot.motion.polylines import fit_lines
from penbot.motion.step_lines import fit_step_lines

_BATCH_SEGMENTS = 8192  # Bounds the memory that samples take.
_CORNER_RAD, _KINK_MM = 0.2, 0.1  # The least turn, and the least that the turn moves a segment's far end.
_MAX_SWEEP = np.pi + 0.01
# A cubic's error from a circle is close to a polynomial of degree 6. At these points and the ends it shows
# at least half of its worst value.
_PROBES = (1 - np.cos(np.arange(1, 6) * np.pi / 6)) / 2
_PROBING = bezier.point_at(np.eye(4, dtype=np.complex128), _PROBES[:, None])
_PROBED_SHARE = 0.4


def fit(ink: Drawing, profile: Profile, *, arcs: bool, deviation_mm: float = 0.0) -> Arcs:
    """Moves within the profile's tolerance of the ink.

    Given the planner's `deviation_mm`, free curves become lines between whole steps, if the profile allows.
    """

    def sampled(part: Drawing) -> Arcs:
        stepped = fit_step_lines(part, profile, deviation_mm)
        return stepped or (fit_arcs if arcs else fit_lines)(part, profile.tolerance_mm)

    if not ink.stroke_count:
        return sampled(ink)
    parts, allowed_mm = [], _PROBED_SHARE * (profile.tolerance_mm - ROUNDING_MM)
    segments = len(ink.controls_mm)  # The batches are even, since a small last one takes as many rounds as a full one.
    batch = ink.stroke_starts[:-1] * max(1, segments // _BATCH_SEGMENTS) // segments
    for strokes in np.split(np.arange(ink.stroke_count), np.flatnonzero(np.diff(batch)) + 1):
        part = ink.taking(strokes)
        plain, moves = _as_they_are(part, allowed_mm, arcs)
        parts.append((strokes[plain], moves))
        if not plain.all():
            parts.append((strokes[~plain], sampled(part.taking(np.flatnonzero(~plain)))))
    return _in_order(parts)


def fit_pages(pages: Sequence[Drawing], profile: Profile, *, arcs: bool, deviation_mm: float = 0.0) -> Iterator[Arcs]:
    """As `fit`, for each. Small pages go together, since a fit takes as many rounds for one as for many."""
    batch = starts_of([len(page.controls_mm) for page in pages])[:-1] // _BATCH_SEGMENTS
    for numbers in np.split(np.arange(len(pages)), np.flatnonzero(np.diff(batch)) + 1):
        own = [pages[number] for number in numbers]
        whole = Drawing(
            own[0].sheet,
            np.concatenate([page.controls_mm for page in own]),
            starts_of(np.concatenate([np.diff(page.stroke_starts) for page in own])),
            np.concatenate([page.pressure for page in own]),
            np.concatenate([page.character for page in own]),
            np.concatenate([page.pen for page in own]),
        )
        moves = fit(whole, profile, arcs=arcs, deviation_mm=deviation_mm)
        for first, end in pairwise(starts_of([page.stroke_count for page in own])):
            starts = moves.stroke_starts[first : end + 1]
            kept = slice(starts[0], starts[-1])
            ways = moves.start_mm[kept], moves.end_mm[kept], moves.sweep[kept]
            yield Arcs(moves.landing_mm[first:end], starts - starts[0], *ways)


def _as_they_are(ink: Drawing, allowed_mm: float, arcs: bool) -> tuple[Flags, Arcs]:
    """Which strokes are only lines and arcs, and their moves."""
    controls_mm = ink.controls_mm
    start_mm, end_mm = controls_mm[:, 0], controls_mm[:, 3]
    probes_mm = _PROBING @ controls_mm.T
    sweep = _sweep(start_mm, probes_mm[2], end_mm) * arcs
    # Distance from a circle can't see a curve that doubles back along it.
    onward = ((np.diff(controls_mm) * (end_mm - start_mm)[:, None].conj()).real >= -1e-12).all(axis=1)

    offsets = _grouped(end_mm - start_mm, sweep, ink.stroke_starts)
    move, starts = run_index(offsets), np.searchsorted(offsets, ink.stroke_starts)
    start_mm, end_mm = start_mm[offsets[:-1]], end_mm[offsets[1:] - 1]
    chord_mm = end_mm - start_mm
    turned = np.append(0, np.cumsum(np.abs(sweep)))
    middle = np.searchsorted(turned, (turned[offsets[:-1]] + turned[offsets[1:]]) / 2) - 1
    through_mm = probes_mm[2, np.clip(middle, offsets[:-1], offsets[1:] - 1)]
    sweep = _sendable(_sweep(start_mm, through_mm, end_mm) * arcs, np.abs(chord_mm))
    fits = _error_mm(probes_mm - start_mm[move], chord_mm, sweep, move) <= allowed_mm
    plain = np.logical_and.reduceat(fits & onward, ink.stroke_starts[:-1])
    # Lines that meet gently stand for a curve, which is better fitted as one.
    kink_mm = _turns(chord_mm, sweep) * np.maximum(np.abs(chord_mm), np.abs(np.roll(chord_mm, 1)))
    gentle = (sweep == 0) & (np.roll(sweep, 1) == 0) & ((_turns(chord_mm, sweep) < _CORNER_RAD) | (kink_mm < _KINK_MM))
    gentle[starts[:-1]] = False
    plain &= ~np.logical_or.reduceat(gentle | (np.abs(sweep) > _MAX_SWEEP), starts[:-1])

    start_mm, end_mm = rounded(start_mm), rounded(end_mm)
    kept = plain[run_index(starts)] & (start_mm != end_mm)
    counts = np.diff(starts_of(kept)[starts])[plain]
    return plain, Arcs(start_mm[starts[:-1][plain]], starts_of(counts), start_mm[kept], end_mm[kept], sweep[kept])


def _sweep(start_mm: Points, through_mm: Points, end_mm: Points) -> Floats:
    return 2 * np.angle((end_mm - through_mm) * (through_mm - start_mm).conj())


def _grouped(chord_mm: Points, sweep: Floats, stroke_starts: Ints) -> Ints:
    """The offsets of the segments that may make one move: a smooth bend is cut after each third of a turn."""
    size = np.abs(sweep)
    opens = (sweep * np.roll(sweep, 1) < 1e-12) | (_turns(chord_mm, sweep) > _CORNER_RAD)
    opens[stroke_starts[:-1]] = True
    before = np.cumsum(size) - size
    third = (before - np.maximum.accumulate(before * opens) + size / 2) // (2 * np.pi / 3)
    return np.flatnonzero(np.append(opens | (third != np.roll(third, 1)), True))


def _turns(chord_mm: Points, sweep: Floats) -> Floats:
    """The angle at which each arc meets the one before."""
    return np.abs(np.angle(chord_mm * np.roll(chord_mm, 1).conj() * np.exp(-0.5j * (sweep + np.roll(sweep, 1)))))


def _sendable(sweep: Floats, span_mm: Floats) -> Floats:
    """0 where an arc is too flat or too small."""
    bowed = (np.abs(sweep) * span_mm / 8 >= MIN_SAGITTA_MM) & (2 * np.abs(np.sin(sweep / 2)) * MAX_RADIUS_MM >= span_mm)
    return np.where(bowed & (span_mm >= MIN_CHORD_MM), sweep, 0)


def _error_mm(probes_mm: Points, chord_mm: Points, sweep: Floats, move: Ints) -> Floats:
    """How far each segment strays from its move. The probes, (probes, segments), are measured from the move's start."""
    span_mm = np.abs(chord_mm)
    seen_mm = probes_mm * np.exp(1j * (sweep / 2 - np.angle(chord_mm)))[move]
    x, y = seen_mm.real, seen_mm.imag
    aside_mm = np.abs((np.sin(sweep / 2) / (span_mm + 1e-12))[move] * (x * x + y * y) - y)  # True near the arc.
    beyond_mm = np.abs(probes_mm - chord_mm[move] / 2).max(axis=0) - span_mm[move] / 2
    return np.maximum(aside_mm.max(axis=0), beyond_mm)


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
