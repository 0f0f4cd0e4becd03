"""Curves: the subpaths of many shapes, as cubic Béziers in flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from penbot.errors import BadInput
from penbot.ink import bezier
from penbot.ink.arrays import Flags, Floats, Ints, Points, ranges, run_index, starts_of

_MOST_CHORDS = 10_000_000
_MOST_CHORDS_A_SEGMENT = 4096  # Enough for 0.002 mm on a curve that is tens of metres long.


@dataclass(frozen=True, eq=False)
class Curves:
    """Within a subpath each segment starts where the last one ended. Every subpath has a segment.

    A line is a cubic with its controls at thirds, and a dot is a subpath of no length.
    """

    controls: Points  # (segments, 4)
    starts: Ints  # (subpaths + 1,) offsets into the segments
    closed: Flags  # (subpaths,) The closing line is among the segments.
    owner: Ints  # (subpaths,) the shape that it came from
    vertex: Flags  # (segments,) whether it ends where a marker would stand: not so inside an arc

    @staticmethod
    def empty() -> "Curves":
        return Curves.separate(np.zeros((0, 4), np.complex128), np.zeros(0, np.int64))

    @staticmethod
    def separate(controls: Points, owner: Ints) -> "Curves":
        """Each segment as an open subpath."""
        count = len(controls)
        return Curves(controls, np.arange(count + 1), np.zeros(count, np.bool_), owner, np.ones(count, np.bool_))

    @staticmethod
    def concatenate(parts: Sequence["Curves"]) -> "Curves":
        """Owners keep their numbers."""
        parts = [part for part in parts if len(part)]
        if len(parts) < 2:
            return parts[0] if parts else Curves.empty()
        return Curves(
            np.concatenate([part.controls for part in parts]),
            starts_of(np.concatenate([np.diff(part.starts) for part in parts])),
            np.concatenate([part.closed for part in parts]),
            np.concatenate([part.owner for part in parts]),
            np.concatenate([part.vertex for part in parts]),
        )

    def __len__(self) -> int:
        """The number of subpaths."""
        return len(self.owner)

    def select(self, subpaths: Flags | Ints) -> "Curves":
        """By a mask, or by indices in any order and with repeats."""
        counts = np.diff(self.starts)[subpaths]
        rows = ranges(self.starts[:-1][subpaths], counts)
        return Curves(
            self.controls[rows], starts_of(counts), self.closed[subpaths], self.owner[subpaths], self.vertex[rows]
        )

    def owned_by(self, owners: Ints) -> "Curves":
        """Owner k becomes `owners[k]`."""
        return replace(self, owner=owners[self.owner])

    def in_owner_order(self) -> "Curves":
        return self if (np.diff(self.owner) >= 0).all() else self.select(np.argsort(self.owner, kind="stable"))

    def transformed(self, matrices: Floats) -> "Curves":
        """By one (2, 3) matrix, or by (owners, 2, 3): x' = m[0] · (x, y, 1) and y' = m[1] · (x, y, 1)."""
        columns = np.asarray(matrices[..., 0, :] + 1j * matrices[..., 1, :], np.complex128)
        if matrices.ndim == 3:
            columns = columns[np.repeat(self.owner, np.diff(self.starts))]
        controls = columns[..., 0, None] * self.controls.real
        controls += columns[..., 1, None] * self.controls.imag
        controls += columns[..., 2, None]
        return replace(self, controls=controls)

    def bounds(self, owners: int) -> Floats:
        """(owners, 4) the exact left, top, right and bottom. NaN for an owner with no curves."""
        boxes = np.full((4, owners), np.nan)
        owner = np.repeat(self.owner, np.diff(self.starts))
        for axis, values in enumerate([self.controls.real, self.controls.imag]):
            low, high = _extremes(values)
            np.fmin.at(boxes[axis], owner, low)
            np.fmax.at(boxes[axis + 2], owner, high)
        return boxes.T

    def stretches(self, subpath: Ints, first: Floats, last: Floats) -> "Curves":
        """A part of each of these subpaths, between two places. A place is a segment's row plus a t along it."""
        head = np.minimum(first.astype(np.int64), self.starts[subpath + 1] - 1)
        counts = np.maximum(np.ceil(last).astype(np.int64) - head, 1)
        rows = ranges(head, counts)
        t0, t1 = (np.clip(np.repeat(place, counts) - rows, 0, 1) for place in (first, last))
        controls, cut = self.controls[rows], (t0 > 0) | (t1 < 1)
        controls[cut] = bezier.between(controls[cut], t0[cut], t1[cut])
        whole = (first == self.starts[subpath]) & (last == self.starts[subpath + 1])
        return Curves(
            controls, starts_of(counts), self.closed[subpath] & whole, self.owner[subpath], self.vertex[rows] | (t1 < 1)
        )


def straight(first: Points, last: Points) -> Points:
    """(lines, 4) controls."""
    third = (last - first) / 3
    return np.stack([first, first + third, last - third, last], axis=-1)


def steps(controls: Points, tolerance: float) -> tuple[Ints, Floats, Floats]:
    """For chords within `tolerance` of the cubics: the row of each one's cubic, and its t at each end."""
    with np.errstate(invalid="ignore"):  # An absurd curve overflows the count, and is held to the limit.
        counts = np.minimum(bezier.chord_counts(controls, tolerance).view(np.uint64), _MOST_CHORDS_A_SEGMENT)
    starts = starts_of(counts.astype(np.int64))
    if starts[-1] > _MOST_CHORDS:
        raise BadInput("The drawing's curves are too many and too large to clip, dash or hatch. Simplify it.")
    row = run_index(starts)
    step = np.arange(starts[-1]) - starts[row]
    return row, step / counts[row], (step + 1) / counts[row]


def _extremes(values: Floats) -> tuple[Floats, Floats]:
    """The least and greatest value of each cubic in one coordinate."""
    low, high = np.minimum(values[:, 0], values[:, 3]), np.maximum(values[:, 0], values[:, 3])
    bulging = (np.minimum(values[:, 1], values[:, 2]) < low) | (np.maximum(values[:, 1], values[:, 2]) > high)
    values = values[bulging]
    first, middle, last = np.diff(values).T
    a, b = first - 2 * middle + last, middle - first
    with np.errstate(all="ignore"):
        # The roots of a t² + 2 b t + first, in the form that holds as `a` goes to 0.
        q = -b - np.copysign(np.sqrt(b * b - a * first), b)
        t = np.clip(np.nan_to_num([q / a, first / q]), 0, 1)
    turns = bezier.point_at(values.astype(np.complex128), t).real
    low[bulging] = np.minimum(low[bulging], turns.min(axis=0))
    high[bulging] = np.maximum(high[bulging], turns.max(axis=0))
    return low, high
