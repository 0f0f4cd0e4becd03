"""A path, and the intervals that it is cut into for timing.

The curves keep their own parameter. In arc length a cusp is a singularity and a near-cusp needs a very fine grid;
in the cubic's parameter both are smooth places, which the quickest motion passes at a steady rate.
"""

from dataclasses import dataclass

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints, ranges, run_index, starts_of

KINK_RAD = 1e-6  # A sharper join is a corner, where only a stop keeps the acceleration finite.
_NOTHING = 1e-9  # In the path's units.
_PER_BEND, _PER_RAMP, _MOST_INTERVALS = 24, 8, 1000


@dataclass(frozen=True, eq=False)
class Path:
    """Pieces that each start and end at rest: chains of cubic Béziers with any number of coordinates."""

    controls: Floats  # (segments, 4, coordinates)
    starts: Ints  # (pieces + 1,) offsets into the segments. No piece is empty.


@dataclass(frozen=True, eq=False)
class Grid:
    """Each interval has a parameter of its own, from 0 to 1."""

    starts: Ints  # (pieces + 1,) offsets into the intervals. A piece with no length has none.
    segment: Ints
    begin: Floats  # In the segment's parameter.
    width: Floats
    derivative: Floats  # (3, coordinates, intervals): the Bernstein coefficients of a quadratic.
    stops: Flags  # (intervals + 1,) whether the motion must rest before each interval.


def cut(path: Path, speeds: list[Floats], accelerations: list[Floats], fineness: float) -> Grid:
    legs = 3 * np.diff(path.controls, axis=1).transpose(1, 2, 0)
    kept = np.flatnonzero(length(legs).max(axis=0) > _NOTHING)
    legs, piece_starts = legs[..., kept], np.searchsorted(kept, path.starts)
    corner = np.ones(len(kept) + 1, np.bool_)
    corner[1:-1] = ~is_smooth(legs[2, :, :-1], legs[0, :, 1:])
    corner[piece_starts] = True

    # Time is lost where the limits change within an interval, which is in proportion to the bending, and where
    # full acceleration gives way to full speed. On a long segment that is near its ends, so points crowd there.
    bend = length(np.diff(legs, axis=0)).sum(axis=0) / length(legs).mean(axis=0)
    for_bend = _PER_BEND * fineness * bend
    per_speed, per_acceleration = (
        np.max([length(gauge @ legs).max(axis=0) for gauge in group], axis=0) for group in (speeds, accelerations)
    )
    ramps = per_speed**2 / np.maximum(per_acceleration, 1e-300)
    for_ramps = _PER_RAMP * fineness * np.sqrt(ramps)
    counts = np.clip(np.ceil(np.maximum(for_bend, for_ramps)), 1, _MOST_INTERVALS * fineness).astype(np.int64)
    counts = np.where(corner[:-1] | corner[1:], np.maximum(counts + counts % 2, 4), counts)

    starts = starts_of(counts)
    segment = run_index(starts)
    begin = ranges(0 * counts, counts) / counts[segment]
    crowded = np.flatnonzero(((for_ramps > for_bend) & (ramps > 1))[segment])
    begin[crowded] = np.sin(begin[crowded] * (np.pi / 2)) ** 2
    end = np.roll(begin, -1)
    end[starts[1:] - 1] = 1
    width = end - begin

    first, middle, last = np.repeat(legs, counts, axis=-1)
    early, late = middle - first, last - middle
    left, right = first + begin * early, middle + begin * late
    derivative = np.empty((3, *first.shape))
    derivative[0], derivative[1] = left + begin * (right - left), left + end * (right - left)
    derivative[2] = first + end * (2 * early + end * (late - early))
    derivative *= width
    stops = np.zeros(len(begin) + 1, np.bool_)
    stops[starts[corner]] = True
    # A cusp that falls on a grid point has no direction to carry a speed across.
    still = np.minimum(length(derivative[2, :, :-1]), length(derivative[0, :, 1:]))
    stops[1:-1] |= still <= _NOTHING * length(derivative[1, :, 1:])
    return Grid(starts[piece_starts], kept[segment], begin, width, derivative, stops)


def is_smooth(arriving: Floats, leaving: Floats) -> Flags:
    """Whether each pair of tangents, (coordinates, n), points the same way."""
    before, after = length(arriving), length(leaving)
    return length(arriving * after - leaving * before) < KINK_RAD * before * after


def dot(one: Floats, other: Floats) -> Floats:
    """Over the last axis but one."""
    return np.einsum("...kn,...kn->...n", one, other)


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))
