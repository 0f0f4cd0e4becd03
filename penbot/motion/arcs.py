"""Lines and arcs that follow a drawing's curves, fitted in bulk.

The curves are sampled finely and cut into spans at corners and cusps; joints between Béziers play no part.
Each span is covered by biarcs: pairs of arcs that meet each other, and the curve at both ends, without a
kink, since firmware brakes at every kink. The cover is greedy. From where the last biarc ended, a bisection
finds the farthest sample that the next can reach, judging each trial on a few probes. All spans advance
together, so the number of NumPy calls doesn't grow with the drawing. Each biarc is then judged on all of its
samples, and halved if the probes missed something. Where one arc or line will do for a pair, it is used.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints, Points, ranges, run_index, starts_of
from penbot.ink.drawing import Drawing
from penbot.ink.trace import Trace

DECIMALS = 3  # With two, a small arc's ends miss its circle by more than GRBL allows.
ROUNDING_MM = 0.0015  # How far rounding the ends and the centre can move an arc.
_SAMPLING_MM = 0.002
_SPAN_SAMPLES = 160  # Longer spans are cut, to bound the number of rounds.
_STRIDE_SAMPLES = 16
_PROBES = (np.arange(8) + 0.5) / 8
_MAX_SWEEP = 2.6
_MAX_KINK = 0.2  # Radians that a single arc may differ from the curve's heading. It costs no predicted time.
# Arcs beyond these become lines: rounding can turn a tiny arc into a full circle, and
# single-precision firmware can't follow a huge one.
MIN_SAGITTA_MM, MIN_CHORD_MM, MAX_RADIUS_MM = 0.001, 0.01, 1000.0


@dataclass(frozen=True, eq=False)
class Arcs:
    """Strokes of arcs, with rounded ends. A stroke with no arcs is a dot."""

    landing_mm: Points  # (strokes,)
    stroke_starts: Ints  # (strokes + 1,) offsets into the arcs
    start_mm: Points
    end_mm: Points
    sweep: Floats  # Radians, positive from +x towards +y; 0 for a line.

    @property
    def to_centre_mm(self) -> Points:
        """From each arc's start to its centre; 0 for a line."""
        curved = self.sweep != 0
        return rounded(
            curved * (self.end_mm - self.start_mm) * (0.5 + 0.5j / np.tan(np.where(curved, self.sweep, 1) / 2))
        )


@dataclass(frozen=True, eq=False)
class _Polyline:
    points_mm: Points
    stroke_starts: Ints
    along_mm: Floats
    gap_mm2: Floats  # The square of the longer chord beside each point.
    corner: Flags  # True at a stroke's ends too.
    arriving: Points  # Tangents, of any length.
    leaving: Points

    @classmethod
    def of(cls, trace: Trace) -> Self:
        keep = np.append(True, np.abs(np.diff(trace.points_mm)) > 1e-7)
        keep[trace.stroke_starts[:-1]] = True
        points_mm, starts = trace.points_mm[keep], starts_of(keep)[trace.stroke_starts]
        chords_mm = np.diff(points_mm, prepend=0, append=0)
        chords_mm[starts] = 1e-9  # Travels are no part of the curve.
        lengths_mm = np.abs(chords_mm)
        units = chords_mm * (1 / lengths_mm)
        before, after, before_mm, after_mm = units[:-1], units[1:], lengths_mm[:-1], lengths_mm[1:]
        turn = np.abs(after - before)
        # A smooth curve that turned this much within a chord would have been sampled more finely.
        corner = (turn > 1) | (turn * np.minimum(before_mm, after_mm) > 16 * _SAMPLING_MM)
        corner[starts[:-1]] = corner[starts[1:] - 1] = True
        # The tangent of the circle through three points. At a corner, mirror the neighbour's in the chord.
        smooth = before * after_mm + after * before_mm
        arriving, leaving = smooth.copy(), smooth.copy()
        at = np.flatnonzero(corner)
        for tangents, chords, beside in ((arriving, before[at], at - 1), (leaving, after[at], (at + 1) % len(corner))):
            tangents[at] = np.where(corner[beside], chords, chords * chords * smooth[beside].conj())
        gap_mm2 = np.where(corner, 0, np.maximum(before_mm, after_mm) ** 2)
        return cls(points_mm, starts, np.cumsum(before_mm), gap_mm2, corner, arriving, leaving)

    def end_angles(self, first: Ints, last: Ints) -> tuple[Floats, Floats]:
        """The curve's heading at both ends of each piece, measured from the piece's chord."""
        back = (self.points_mm[last] - self.points_mm[first]).conj()
        return np.angle(self.leaving[first] * back), np.angle(self.arriving[last] * back)


class _Biarcs:
    """For each piece of a polyline, the biarc whose two chords are equal. Pairs are (2, pieces)."""

    def __init__(self, line: _Polyline, first: Ints, last: Ints, leave: Floats, arrive: Floats) -> None:
        self._line, self._first, self._last = line, first, last
        chord_mm = line.points_mm[last] - line.points_mm[first] + 1e-12
        span_mm, rise = np.abs(chord_mm), (leave - arrive) / 4
        self.joint_mm = line.points_mm[first] + chord_mm * (0.5 + 0.5j * np.tan(rise))
        self._to_joint_frame = (chord_mm / span_mm).conj() * np.exp(0.5j * (leave + arrive))
        half_sweep = np.array([rise - leave, rise + arrive])
        half_mm = span_mm / (2 * np.cos(rise))
        self._curvature = 2 * np.sin(half_sweep) / half_mm
        sagitta_mm = np.abs(np.tan(half_sweep / 2)) * half_mm / 2
        flat = (sagitta_mm < MIN_SAGITTA_MM) | (np.abs(self._curvature) < 1 / MAX_RADIUS_MM) | (half_mm < MIN_CHORD_MM)
        self.sweep = np.where(flat, 0, 2 * half_sweep)
        self._flattening_mm = (flat * sagitta_mm).max(axis=0)
        # Distance to a circle can't see a curve that doubles back along it, but length can.
        length_mm = (half_mm / np.sinc(half_sweep / np.pi)).sum(axis=0)
        detour_mm = np.abs(line.along_mm[last] - line.along_mm[first] - length_mm)
        turn = 2 * np.abs(half_sweep)
        self._floor_mm = np.where(turn.max(axis=0) > _MAX_SWEEP, np.inf, detour_mm / (1 + turn.sum(axis=0)))

    def probed_error_mm(self) -> Floats:
        sample = self._first + (_PROBES[:, None] * (self._last - self._first) + 0.5).astype(np.int64)
        return self._total_mm(self._distance_mm(sample, slice(None)).max(axis=0))

    def error_mm(self) -> Floats:
        counts = self._last - self._first
        starts = starts_of(counts)
        distance_mm = self._distance_mm(ranges(self._first, counts), run_index(starts))
        return self._total_mm(np.maximum.reduceat(distance_mm, starts[:-1]))

    def _total_mm(self, distance_mm: Floats) -> Floats:
        return np.maximum(distance_mm + self._flattening_mm, self._floor_mm)

    def _distance_mm(self, sample: Ints, piece: Ints | slice) -> Floats:
        seen = (self._line.points_mm[sample] - self.joint_mm[piece]) * self._to_joint_frame[piece]
        x, y = seen.real, seen.imag
        curvature = np.where(x < 0, self._curvature[0][piece], self._curvature[1][piece])
        power = curvature * (x * x + y * y) - 2 * y  # This form stays exact as the arc straightens.
        between_samples_mm = np.abs(curvature) * self._line.gap_mm2[sample] / 8
        return np.abs(power) / (1 + np.sqrt(np.abs(1 + curvature * power))) + between_samples_mm


def fit_arcs(drawing: Drawing, tolerance_mm: float) -> Arcs:
    """Arcs within `tolerance_mm` of the curves, once their ends and centres are rounded to DECIMALS."""
    if not drawing.stroke_count:
        nowhere = np.zeros(0, np.complex128)
        return Arcs(nowhere, starts_of([]), nowhere, nowhere, np.zeros(0))
    line = _Polyline.of(drawing.sample(_SAMPLING_MM).trace)
    allowed_mm = tolerance_mm - _SAMPLING_MM - ROUNDING_MM
    first, last = _verified(line, *_greedy_cover(line, 0.97 * allowed_mm), allowed_mm)
    leave, arrive = line.end_angles(first, last)
    biarcs = _Biarcs(line, first, last, leave, arrive)
    sweep = biarcs.sweep.T.copy()
    single = last - first == 1
    sweep[single] = 0
    for bow in (np.zeros(len(first)), (leave - arrive) / 2):  # A line, or else one arc.
        kink = np.maximum(np.abs(leave - bow) * ~line.corner[first], np.abs(arrive + bow) * ~line.corner[last])
        tried = np.flatnonzero(~single & (kink < _MAX_KINK) & (2 * np.abs(bow) < _MAX_SWEEP))
        simpler = _Biarcs(line, first[tried], last[tried], bow[tried], -bow[tried])
        good = (simpler.error_mm() <= allowed_mm) & ((bow[tried] == 0) | simpler.sweep.all(axis=0))
        single[tried[good]], sweep[tried[good], 1] = True, -2 * bow[tried[good]]

    knots_mm = rounded(np.column_stack([line.points_mm[first], biarcs.joint_mm, line.points_mm[last]]))
    knots_mm[single, 1] = knots_mm[single, 0]
    moves = knots_mm[:, :2] != knots_mm[:, 1:]
    return Arcs(
        rounded(line.points_mm[line.stroke_starts[:-1]]),
        starts_of(moves.sum(axis=1))[np.searchsorted(first, line.stroke_starts)],
        knots_mm[:, :2][moves],
        knots_mm[:, 1:][moves],
        sweep[moves],
    )


def _greedy_cover(line: _Polyline, allowed_mm: float) -> tuple[Ints, Ints]:
    corners = np.flatnonzero(line.corner)
    inked = ~np.isin(corners[1:], line.stroke_starts)
    opens, samples = corners[:-1][inked], np.diff(corners)[inked]
    parts = -(-samples // _SPAN_SAMPLES)
    span, part = run_index(starts_of(parts)), ranges(np.zeros_like(parts), parts)
    first, end = (opens[span] + samples[span] * k // parts[span] for k in (part, part + 1))
    firsts, lasts = [first[:0]], [first[:0]]
    # `good` is within reach and `bad` is not. One chord always fits, as a line.
    good, bad, trial = first + 1, end + 1, np.minimum(first + _STRIDE_SAMPLES, end)
    while len(first):
        fits = _Biarcs(line, first, trial, *line.end_angles(first, trial)).probed_error_mm() <= allowed_mm
        good, bad = np.where(fits, trial, good), np.where(fits, bad, trial)
        settled = bad - good <= 1
        firsts.append(first[settled])
        lasts.append(good[settled])
        first, good, bad = np.where(settled, good, first), good + settled, np.where(settled, end + 1, bad)
        going = first < end
        first, good, bad, end = first[going], good[going], bad[going], end[going]
        trial = np.where(bad > end, np.minimum(good + _STRIDE_SAMPLES, end), (good + bad) // 2)
    return np.concatenate(firsts), np.concatenate(lasts)


def _verified(line: _Polyline, first: Ints, last: Ints, allowed_mm: float) -> tuple[Ints, Ints]:
    firsts, lasts = [first], [last]
    while len(first):
        error_mm = _Biarcs(line, first, last, *line.end_angles(first, last)).error_mm()
        failed = ~(error_mm <= allowed_mm) & (last - first > 1)
        middle = (first + last)[failed] // 2
        firsts.append(middle)
        lasts.append(middle)
        first, last = np.append(first[failed], middle), np.append(middle, last[failed])
    return np.sort(np.concatenate(firsts)), np.sort(np.concatenate(lasts))


def rounded(points_mm: Points) -> Points:
    return np.round(points_mm, DECIMALS) + 0j  # The sum turns -0.0 into 0.0.
