"""How well a capture shows the ink: its noise, and what can hide between its samples."""

from dataclasses import dataclass, replace

import numpy as np

from penbot.check.nearest import spread
from penbot.check.outline import Outline
from penbot.ink.arrays import Flags, Floats, Ints, Points
from penbot.ink.trace import Trace
from penbot.read.preprocess import opens_stroke

_MAD = 1.4826  # Standard deviations in a median absolute deviation.
_CLEAN_MM = 0.02  # Less noise than this is only the steps of the motors.
_SMOOTHING_MM, _MOST_SMOOTHED = 0.13, 12.0  # The kernel's width along the ink, and its limit in samples.
_WIDEST_MM = 5.0  # Longer legs are the sides of a figure.
_STRAIGHT_COSINE = 0.9


@dataclass(frozen=True, eq=False)
class Sampling:
    trace: Trace  # With its noise smoothed, where the samples are dense enough.
    noise_mm: float  # What is left: the standard deviation on each axis.
    spacing_mm: float  # How far the pen may go between samples; 0 if the trace has a point at every corner.
    tip_noise_mm: float  # At the ends of strokes, where smoothing helps little.
    tips_mm: Points  # The first and last sample of each stroke, as recorded: smoothing would straighten a hook.
    step_mm: float  # The usual way between samples at full pace; 0 where `spacing_mm` is.

    @property
    def noisy(self) -> bool:
        """Whether the capture itself roughens the shape of the ink."""
        return self.noise_mm > _CLEAN_MM / 2 or self.spacing_mm > 0


def study(trace: Trace, outline: Outline) -> Sampling:
    """`trace` is on the page."""
    pauses, steady = _pauses(trace)
    if pauses.any():
        trace = _cut(trace, pauses & ~_lost_samples(trace, pauses, outline))
    inner = ~opens_stroke(trace)
    tips_mm = trace.points_mm[ends_of(trace).ravel()]
    if np.count_nonzero(inner & ~pauses) < 8:
        return Sampling(trace, 0.0, 0.0, 0.0, tips_mm, 0.0)
    run = np.cumsum(~inner | pauses)
    noise_mm = raw_mm = min(_roughness_mm(trace.points_mm, run), _scatter_mm(trace.points_mm, run, outline))
    if noise_mm > _CLEAN_MM:
        points_mm, kept = _smooth(trace.points_mm, run, noise_mm)
        trace, noise_mm = replace(trace, points_mm=points_mm), noise_mm * kept
    usual_mm, long_mm = np.quantile(np.abs(np.diff(trace.points_mm, prepend=0))[inner], [0.5, 0.9])
    sampled = steady or long_mm < 1.3 * usual_mm + 2 * noise_mm or _cuts_curves(trace, inner, outline, noise_mm)
    if not sampled or usual_mm >= _WIDEST_MM:
        return Sampling(trace, noise_mm, 0.0, raw_mm, tips_mm, 0.0)
    return Sampling(trace, noise_mm, float(long_mm), raw_mm, tips_mm, float(max(usual_mm, long_mm - 2 * noise_mm)))


def watched(trace: Trace) -> Trace:
    """Cut wherever the recorder saw nothing for a while, but not in a straight run, whose samples may be left out."""
    heading = np.sign(np.diff(trace.points_mm, prepend=0) * ~opens_stroke(trace))
    beside = np.stack([np.roll(heading, 1), np.roll(heading, -1)])
    straight = np.all((beside == 0) | ((beside * heading.conj()).real > _STRAIGHT_COSINE), axis=0)
    return _cut(trace, _pauses(trace)[0] & ~straight)


def ends_of(trace: Trace) -> Ints:
    """(strokes, 2) the first and last sample of each."""
    return np.stack([trace.stroke_starts[:-1], trace.stroke_starts[1:] - 1], axis=1)


def _cut(trace: Trace, opens: Flags) -> Trace:
    return replace(trace, stroke_starts=np.union1d(trace.stroke_starts, np.flatnonzero(opens)))


def _pauses(trace: Trace) -> tuple[Flags, bool]:
    """The points before which a steady clock skips, as it does where strokes were merged; and whether it is steady."""
    inner = ~opens_stroke(trace)
    if trace.time_s is not None and inner.any():
        spans_s = np.diff(trace.time_s, prepend=0)
        tick_s = np.median(spans_s[inner])
        if (np.abs(spans_s[inner] - tick_s) < 0.3 * tick_s).mean() > 0.75:
            return inner & (spans_s > 2.5 * tick_s), True
    return np.zeros_like(inner), False


def _lost_samples(trace: Trace, pauses: Flags, outline: Outline) -> Flags:
    """The pauses in which the pen went on along the drawing at a fair pace, and so was not lifted."""
    assert trace.time_s is not None
    legs_mm = np.diff(trace.points_mm, prepend=0)
    speeds_mm_s = np.abs(legs_mm) / np.maximum(np.diff(trace.time_s, prepend=0), 1e-9)
    between_mm = trace.points_mm[pauses, None] - legs_mm[pauses, None] * np.linspace(0.1, 0.9, 9)
    lost = pauses & (speeds_mm_s > np.median(speeds_mm_s) / 2)
    lost[pauses] &= outline.cloud.near(between_mm, 0.12).all(axis=1)
    return lost


def _roughness_mm(points_mm: Points, run: np.ndarray) -> float:
    """Noise by fourth differences, which smooth motion hardly has. Sparse samples make it too high."""
    rough_mm = np.diff(points_mm, 4)[run[4:] == run[:-4]]
    return float(np.median(np.abs(rough_mm)) / np.sqrt(70 * 2 * np.log(2))) if len(rough_mm) else np.inf


def _scatter_mm(points_mm: Points, run: np.ndarray, outline: Outline) -> float:
    """Noise by how the offset from the drawing changes between samples. Displaced ink makes it too high."""
    firsts = spread(np.flatnonzero(np.diff(run) == 0), 3000)
    gap_mm, normal = outline.gaps(points_mm[firsts[:, None] + [0, 1]], 1.0)
    sides = np.sign((normal[:, 0] * normal[:, 1].conj()).real)
    changes_mm = np.abs(gap_mm[:, 0] - sides * gap_mm[:, 1])[gap_mm.max(axis=1) < 1.0]
    return float(_MAD * np.median(changes_mm) / np.sqrt(2)) if len(changes_mm) else np.inf


def _smooth(points_mm: Points, run: np.ndarray, noise_mm: float) -> tuple[Points, float]:
    """A line fitted around each sample, so that strokes keep their length. Also the share of the noise that stays."""
    step_mm = np.inf
    for stride in 1, 2, 4, 8, 16, 32:  # Noise lengthens short legs, so the pace is taken over enough of them.
        spans_mm = np.abs(points_mm[stride:] - points_mm[:-stride])[run[stride:] == run[:-stride]]
        if len(spans_mm):
            step_mm = float(np.quantile(spans_mm, 0.75)) / stride
            if step_mm * stride > 6 * noise_mm:
                break
    width = min(_SMOOTHING_MM / max(step_mm, 1e-9), _MOST_SMOOTHED)
    offsets = np.arange(-int(2.5 * width), int(2.5 * width) + 1)
    kernel = np.exp(-0.5 * (offsets / max(width, 0.1)) ** 2)
    index = np.arange(len(run))
    moments: Floats = np.zeros((3, len(run)))
    sums_mm = np.zeros((2, len(run)), np.complex128)
    for offset, weight in zip(offsets, kernel, strict=True):
        other = np.clip(index + offset, 0, len(run) - 1)
        weights = weight * ((run[other] == run) & (other == index + offset))
        moments += np.outer([1, offset, offset**2], weights)
        sums_mm += np.outer([1, offset], weights * points_mm[other])
    count, lean, reach = moments + np.array([[0], [0], [1e-6]])
    return (reach * sums_mm[0] - lean * sums_mm[1]) / (reach * count - lean**2), float(
        np.linalg.norm(kernel) / kernel.sum()
    )


def _cuts_curves(trace: Trace, inner: Flags, outline: Outline, noise_mm: float) -> bool:
    """Whether legs whose ends are on the drawing often leave it in between, and not on the way to another stroke."""
    ends_mm = trace.points_mm[spread(np.flatnonzero(inner), 3000)[:, None] - [1, 0]]
    stroke = outline.stroke[outline.cloud.nearest(ends_mm, 1.0)[1]]
    ends_off_mm = outline.gaps(ends_mm, 1.0)[0].max(axis=1)
    fair = (ends_off_mm < 0.04 + 2 * noise_mm) & (stroke[:, 0] == stroke[:, 1])
    sags = outline.gaps(ends_mm.mean(axis=1), 1.0)[0] > 0.1 + 2 * noise_mm
    return bool(fair.mean() > 0.5 and np.count_nonzero(sags & fair) > max(2, 0.02 * np.count_nonzero(fair)))
