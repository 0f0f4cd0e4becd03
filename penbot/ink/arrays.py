"""Array types, and helpers for ragged data kept flat with offsets.

A point is a complex number, x + iy. `starts` has one more entry than there are runs:
run k is `values[starts[k]:starts[k + 1]]`.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.complex128]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Scalar = TypeVar("Scalar", bound=np.generic)
_BATCH_ROWS = 4096


def starts_of(counts: ArrayLike) -> Ints:
    """The offsets of runs that have these lengths."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def run_index(starts: Ints) -> Ints:
    """For each element, the run that it lies in."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def ranges(firsts: Ints, counts: Ints) -> Ints:
    """`arange(first, first + count)` for each pair, end to end."""
    starts = starts_of(counts)
    return np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], counts)


def extremes(points: Points) -> Points:
    """Two opposite corners of the box round them, or none."""
    if not points.size:
        return points.ravel()
    return np.array([complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())])


def boxes(points: Points, starts: Ints) -> tuple[Points, Points]:
    """The corners of the box round each run of points: that of least x and y, and that of most."""
    low, high = (
        fold.reduceat(points.real, starts[:-1]) + 1j * fold.reduceat(points.imag, starts[:-1])
        for fold in (np.minimum, np.maximum)
    )
    return low, high


def in_batches(work: Callable[..., NDArray[Scalar]], *columns: NDArray[Any]) -> NDArray[Scalar]:
    """`work(*columns)`, for work that treats each row alone. Its temporary arrays then stay small, and in the cache."""
    firsts = range(0, max(len(columns[0]), 1), _BATCH_ROWS)
    return np.concatenate([work(*(column[first : first + _BATCH_ROWS] for column in columns)) for first in firsts])
