"""What a timing must keep to. A limit bounds the length of a vector, so one form serves a motor and a pen tip."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from penbot.ink.arrays import Floats


@dataclass(frozen=True, eq=False)
class Limit:
    most: float  # In the path's units and seconds.
    axes: Floats  # (k, coordinates): takes a point of the path to the k components that are limited together.


class Speed(Limit):
    pass


class Acceleration(Limit):
    """Of the whole vector, so turning counts as much as speeding up."""


class SpeedChange(Limit):
    """Of the vector's length: speeding up and slowing down, but not turning. It needs an Acceleration beside it."""


def per_joint(kind: type[Limit], most: Sequence[float], axes: Floats | None = None) -> list[Limit]:
    """A limit for each row of `axes`. By default the joints are the path's own coordinates."""
    rows = np.eye(len(most)) if axes is None else axes
    return [kind(value, row[None]) for value, row in zip(most, rows, strict=True)]


def gauges(limits: Sequence[Limit], kind: type[Limit]) -> list[Floats]:
    """Matrices that must each map to a length of at most 1. Those that another implies are left out."""
    kept: list[Floats] = []
    for gauge in sorted((limit.axes / limit.most for limit in limits if isinstance(limit, kind)), key=_size)[::-1]:
        slack = (np.linalg.eigvalsh(other.T @ other - gauge.T @ gauge)[0] for other in kept)
        if all(least < -1e-12 * _size(gauge) for least in slack):
            kept.append(gauge)
    if not kept and kind is not SpeedChange:
        raise ValueError(f"A timing needs at least one {kind.__name__} limit.")
    return kept


def _size(gauge: Floats) -> float:
    return float(np.square(gauge).sum())
