"""The board's arithmetic. On every tick each motor's rate is added to its accumulator, and a carry is a step."""

import numpy as np

from penbot.ink.arrays import Floats, Ints, Points, run_index
from penbot.machine.profile import Profile

TICKS_PER_MS = 25
STEP = 2**31  # In the accumulator. A rate must be less, so a motor makes under 25,000 steps a second.
MOST_STEPS_S = 24_900  # Leaves room for a slice that is rounded to whole steps.


def steps_matrix(profile: Profile) -> Floats:
    """Takes a board's (X, Y) in millimetres to the steps of its two motors."""
    motors_mm = profile.geometry.to_motors(np.array([1, 1j]))
    return np.array([motors_mm.real * profile.x.steps_per_mm, motors_mm.imag * profile.y.steps_per_mm])


def to_steps(board_mm: complex, profile: Profile) -> Ints:
    return np.rint(steps_matrix(profile) @ [board_mm.real, board_mm.imag]).astype(np.int64)


def to_board(steps: Floats | Ints, profile: Profile) -> Points:
    return steps @ (np.array([1, 1j]) @ np.linalg.inv(steps_matrix(profile)))


def first_rate(rate: Ints, accel: Ints, jerk: Ints | int = 0) -> Ints:
    """The rate on a timed move's first tick. The board's divisions round towards zero."""
    return rate - np.sign(accel) * (np.abs(accel) // 2) + np.sign(jerk) * (np.abs(jerk) // 6) + accel


def gain(ticks: Ints, rate: Ints, accel: Ints, jerk: Ints | int = 0) -> Ints:
    """What the first `ticks` of a timed move add to the accumulator."""
    pairs = ticks * (ticks - 1) // 2
    return ticks * first_rate(rate, accel, jerk) + accel * pairs + jerk * (pairs * (ticks + 1) // 3)


def cleared(rate: Ints, accel: Ints, jerk: Ints | int = 0) -> Ints:
    """A cleared accumulator: a whole step away from a carry, whichever way the motor first turns."""
    first = first_rate(rate, accel, jerk)
    way = np.where(first != 0, first, np.where(accel + jerk != 0, accel + jerk, jerk))
    return np.where(way < 0, STEP - 1, 0)


def carry(gains: Ints, accumulators: Ints, starts: Ints) -> tuple[Ints, Ints]:
    """The steps that each move makes, and the accumulator before it. Each run of moves starts from one given."""
    run, total = run_index(starts), np.cumsum(gains, axis=0) - gains
    before = (total - total[starts[:-1]][run] + accumulators[run]) % STEP
    return (before + gains) // STEP, before
