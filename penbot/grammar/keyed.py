"""Random draws keyed by position, so that no draw depends on what else is in the batch.

A key is a 64-bit hash of a path such as (seed, word, character, attempt). The mixer is SplitMix64's.
"""

import hashlib
import zlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

from penbot.ink.arrays import Floats, Points

Keys = NDArray[np.uint64]

_ONE, _GOLDEN, _LAST_SHIFT = np.uint64(1), np.uint64(0x9E3779B97F4A7C15), np.uint64(31)
_ROUNDS = (np.uint64(30), np.uint64(0xBF58476D1CE4E5B9)), (np.uint64(27), np.uint64(0x94D049BB133111EB))
_REACH = 1.8  # In standard deviations. Hands vary a lot but have no outliers: those read as mistakes.


def root(*seeds: int) -> Keys:
    return branch(np.array([seed % 2**64 for seed in seeds], np.uint64), 0)


def offspring(seed: int, *path: int | str) -> int:
    """The seed of one part of a job, such as a box or a row."""
    return int.from_bytes(hashlib.blake2b(ascii((seed, *path)).encode(), digest_size=8).digest())


def branch(keys: Keys, step: ArrayLike | str) -> Keys:
    """The keys one step further down the path. `step` broadcasts against them."""
    index = step_named(step) if isinstance(step, str) else step
    mixed = keys + (np.array(index, ndmin=1).astype(np.uint64) + _ONE) * _GOLDEN
    for shift, factor in _ROUNDS:
        mixed ^= mixed >> shift
        mixed *= factor
    return mixed ^ (mixed >> _LAST_SHIFT)


def step_named(name: str) -> int:
    return zlib.crc32(name.encode())


def uniform(keys: Keys, purpose: ArrayLike | str, count: int) -> Floats:
    """(count, keys) draws from [0, 1)."""
    return (branch(branch(keys, purpose), np.arange(count)[:, None]) >> np.uint64(11)).astype(np.int64) / 2**53


def bell(keys: Keys, purpose: str, count: int) -> Floats:
    """(count, keys) bell-shaped draws of about unit spread, with the tails cut off."""
    draws = uniform(keys, purpose, 2 * count)
    return np.clip((draws[:count] + draws[count:] - 1) * 6**0.5, -_REACH, _REACH)


def bell_points(keys: Keys, purpose: str, count: int) -> Points:
    draws = bell(keys, purpose, 2 * count)
    return draws[:count] + 1j * draws[count:]
