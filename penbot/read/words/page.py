"""What can be told about ink before it is read: its size, its slant and its lines."""

from dataclasses import dataclass

import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import Floats, Points
from penbot.ink.trace import Trace
from penbot.read.lines import find_lines
from penbot.read.preprocess import STEP, distance_along, opens_stroke, resample

MOST_STROKES = 20_000
MOST_INK = 100_000  # In x-heights: about 20,000 characters.


@dataclass(frozen=True, eq=False)
class Page:
    """Lengths are in rough x-heights, here and in all that reads a Page."""

    strokes: list[Points]  # As they were recorded.
    even: list[Points]  # The same, at even steps and set upright.
    slant: float
    lines: list[list[int]]  # The strokes of each, in the order of writing.


def survey(trace: Trace) -> Page:
    """The trace has at least one stroke."""
    if trace.stroke_count > MOST_STROKES:
        raise BadInput(f"The ink has {trace.stroke_count:,} strokes, over the limit of {MOST_STROKES:,}. Split it up.")
    if not np.isfinite(trace.points_mm).all():
        raise BadInput("The ink has a point that is not a finite number. Leave it out.")
    ink = Trace((trace.points_mm - trace.points_mm[0]) / _rough_x_height(trace), trace.stroke_starts)
    even = _evenly(ink, STEP)
    legs = np.diff(even.points_mm, prepend=0) * ~opens_stroke(even)
    steep = legs[legs.imag > 1.2 * np.abs(legs.real)]
    # A few downstrokes say little: they may be those of a / or a 7.
    slant = float(np.median(-steep.real / steep.imag)) * len(steep) / (len(steep) + 15) if len(steep) else 0.0
    upright = Trace(even.points_mm + slant * even.points_mm.imag, even.stroke_starts).strokes()
    return Page(ink.strokes(), upright, slant, find_lines(even.strokes()))


def _evenly(trace: Trace, step: float) -> Trace:
    if distance_along(trace)[-1] * STEP / step > MOST_INK:
        raise BadInput(f"The ink is over {MOST_INK:,} times as long as its letters are high, the limit. Split it up.")
    return resample(trace, step)


def _rough_x_height(trace: Trace) -> float:
    """From the typical downstroke. Capitals and digits make it half as large again, which the search allows for."""
    firsts, points = trace.stroke_starts[:-1], trace.points_mm
    width, height = (
        np.maximum.reduceat(v, firsts) - np.minimum.reduceat(v, firsts) for v in (points.real, points.imag)
    )
    extent = np.maximum(height, np.minimum(width, np.median(width)) / 4)
    if not extent.any():
        return float(np.abs(points - points[0]).max()) / len(firsts) or 1.0
    stroke_height = _weighted_quantile(extent, np.sqrt(extent), 0.5)
    even = _evenly(trace, stroke_height / 6)  # Steps this long pass over a tablet's noise.
    falls = np.diff(even.points_mm.imag, prepend=0) * ~opens_stroke(even)
    turns = np.flatnonzero((np.diff(np.sign(falls), prepend=0) != 0) | opens_stroke(even))
    runs = np.abs(np.add.reduceat(falls, turns))
    return max(_weighted_quantile(runs, runs, 0.45), stroke_height / 3)


def _weighted_quantile(values: Floats, weights: Floats, share: float) -> float:
    order = np.argsort(values)
    sums = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(sums, share * sums[-1])]])
