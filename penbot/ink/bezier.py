"""Cubic Béziers in bulk. `controls` is (..., 4) complex; `t` broadcasts against its leading axes."""

import numpy as np

from penbot.ink.arrays import Floats, Ints, Points


def point_at(controls: Points, t: Floats | float) -> Points:
    s = 1 - t
    return (
        s * s * s * controls[..., 0]
        + 3 * s * s * t * controls[..., 1]
        + 3 * s * t * t * controls[..., 2]
        + t * t * t * controls[..., 3]
    )


def velocity_at(controls: Points, t: Floats | float) -> Points:
    s = 1 - t
    legs = np.diff(controls, axis=-1)
    return 3 * s * s * legs[..., 0] + 6 * s * t * legs[..., 1] + 3 * t * t * legs[..., 2]


def between(controls: Points, t0: Floats, t1: Floats) -> Points:
    """The controls of a part of each cubic."""
    first, last, third = point_at(controls, t0), point_at(controls, t1), (t1 - t0) / 3
    leaving, arriving = velocity_at(controls, t0), velocity_at(controls, t1)
    return np.stack([first, first + third * leaving, last - third * arriving, last], axis=-1)


def chord_counts(controls: Points, tolerance: float) -> Ints:
    """How many equal steps of t keep the chords within `tolerance` of each curve (Wang's bound)."""
    bend = np.abs(np.diff(controls, n=2, axis=-1)).max(axis=-1)
    return np.maximum(1, np.ceil(np.sqrt(0.75 * bend / tolerance))).astype(np.int64)


def lengths(controls: Points) -> Floats:
    nodes, weights = np.polynomial.legendre.leggauss(8)
    return np.abs(velocity_at(controls[..., None, :], (nodes + 1) / 2)) @ weights / 2
