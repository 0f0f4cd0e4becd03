"""From a profile to the limits of a timing, the length of its slices, and the shares of the ink's tolerance."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from penbot.firmware.ebb.steps import MOST_STEPS_S, steps_matrix, to_board
from penbot.machine.ebb import Ebb
from penbot.machine.profile import Profile
from penbot.motion.timing.limits import Acceleration, Limit, Speed, SpeedChange, per_joint

SHORTEST_MS, LONGEST_MS = 8, 14  # The slowest firmware needs 7 ms to take in a move.
PULL_MM = 0.014  # Towards the inside of a turn, where jerk is free. Firmware 2 runs along the chords, which doubles it.
_MACHINE_MM = 0.03  # What the ink may stray beyond `tolerance_mm`.
_LEAST_FAIRING_MM = 0.005
_MOST_BLENDED = 64


@dataclass(frozen=True, eq=False)
class Pace:
    limits: list[Limit]
    choices_ms: range  # For the length of a piece's slices.
    blended: int  # The slices over which each change of acceleration is spread; 0 where jerk is free.
    fairing_mm: float = 0.0  # What the slices and the steps leave of the tolerance.


def drawing_pace(profile: Profile) -> Pace:
    firmware = profile.firmware_as(Ebb)
    spare_mm = profile.tolerance_mm + _MACHINE_MM - profile.step_mm(of_both=True)
    most_mm_s2 = min(firmware.turning_mm_s2 or np.inf, _of_both_motors(profile))

    def pull_s2(ms: int, blended: int) -> float:
        """The pull of each mm/s²."""
        spline = (blended**2 + 3) / 24 if blended else 1 / 8
        return (ms / 1000) ** 2 * (spline + (firmware.generation == 2) / 8)

    if firmware.drawing_mm_s3:
        # An acceleration may turn right about, so the jerk is at most twice it over the time of the blend.
        pull_mm = max(spare_mm - _LEAST_FAIRING_MM, PULL_MM)
        most_mm_s2, _, longest_ms, blended = max(
            (min(most_mm_s2, firmware.drawing_mm_s3 * ms * n / 2000, pull_mm / pull_s2(ms, n)), -ms * n, ms, n)
            for ms in range(SHORTEST_MS, LONGEST_MS + 1)
            for n in range(1, _MOST_BLENDED)
        )
        shortest_ms = longest_ms
    else:
        most_mm_s2, blended = min(most_mm_s2, 8 * PULL_MM / (SHORTEST_MS / 1000) ** 2), 0
        longest_ms = int(np.clip(1000 * np.sqrt(8 * PULL_MM / most_mm_s2), SHORTEST_MS, LONGEST_MS))
        shortest_ms = max(SHORTEST_MS, longest_ms - 2)  # Where moves are rounded to whole steps, long ones shake less.
    limits = _limits(profile, profile.feed_mm_min, most_mm_s2)
    if firmware.drawing_mm_s2 < most_mm_s2:
        limits.append(SpeedChange(firmware.drawing_mm_s2, np.eye(2)))
    spare_mm -= most_mm_s2 * pull_s2(longest_ms, blended)
    if firmware.generation == 3:  # The board may yet prove to have firmware 2. Its chords may cost one step more.
        spare_mm -= max(most_mm_s2 * (longest_ms / 1000) ** 2 / 8 - profile.step_mm(), 0)
    return Pace(limits, range(shortest_ms, longest_ms + 1), blended, max(spare_mm, _LEAST_FAIRING_MM))


def travel_pace(profile: Profile) -> Pace:
    """A travel is straight, so no blend pulls it off its line."""
    firmware, shortest_ms = profile.firmware_as(Ebb), LONGEST_MS - 2
    most_mm_s2, blended = firmware.travel_mm_s2, 0
    if firmware.travel_mm_s3:
        blended = min(ceil(2000 * most_mm_s2 / firmware.travel_mm_s3 / shortest_ms), _MOST_BLENDED)
        most_mm_s2 = min(most_mm_s2, firmware.travel_mm_s3 * shortest_ms * blended / 2000)
    return Pace(_limits(profile, firmware.travel_mm_min, most_mm_s2), range(shortest_ms, LONGEST_MS + 1), blended)


def _limits(profile: Profile, feed_mm_min: float, most_mm_s2: float) -> list[Limit]:
    to_steps = steps_matrix(profile)
    rates = [min(motor.max_rate_mm_min / 60 * motor.steps_per_mm, MOST_STEPS_S) for motor in (profile.x, profile.y)]
    return [
        Speed(feed_mm_min / 60, np.eye(2)),
        *per_joint(Speed, rates, to_steps),
        *per_joint(Acceleration, _steps_s2(profile), to_steps),
        *[Acceleration(most_mm_s2, np.eye(2))] * (most_mm_s2 < _of_both_motors(profile)),
    ]


def _steps_s2(profile: Profile) -> list[float]:
    return [motor.acceleration_mm_s2 * motor.steps_per_mm for motor in (profile.x, profile.y)]


def _of_both_motors(profile: Profile) -> float:
    """The greatest acceleration that they can give the pen."""
    return float(np.abs(to_board(np.array([[1.0, 1], [1, -1]]) * _steps_s2(profile), profile)).max())
