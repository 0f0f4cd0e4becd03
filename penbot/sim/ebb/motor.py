"""One motor's part in one move, exact to the step and the tick. The sums that the board makes have closed forms."""

import math
from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

CARRY = 2**31
_NEVER = 2**32


class Run(NamedTuple):
    """On each tick the acceleration is added to the rate, the jerk to the acceleration and the rate to the sum."""

    accumulator: int
    rate: int = 0
    accel: int = 0
    jerk: int = 0
    way: int = 1  # -1 where the board counts up and sets a direction pin; else the rate has the sign.
    ticks: int = 0

    def total(self, tick: int) -> int:
        accumulator, rate, accel, jerk, _, ticks = self
        if tick > ticks:
            tick = ticks
        rises = tick * (tick + 1) // 2
        return accumulator + tick * rate + rises * accel + rises * (tick - 1) // 3 * jerk

    def steps(self, tick: int) -> int:
        return self.way * (self.total(tick) // CARRY)

    def for_steps(self, count: int) -> "Run":
        """Ended on the tick of its last step, counting both ways. One that never gets there runs for days."""
        if not count:
            return self
        if not self.accel and not self.jerk and self.rate > 0:
            return self._replace(ticks=-((self.accumulator - count * CARRY) // self.rate))
        endless = self._replace(ticks=_NEVER)
        for first, last in pairwise([0, *self._reversals(), _NEVER]):
            start = endless.steps(first)
            made = abs(endless.steps(last) - start)
            if made >= count:
                ticks = bisect_left(range(_NEVER), count, first, last, key=lambda at: abs(endless.steps(at) - start))
                return self._replace(ticks=ticks)
            count -= made
        return endless

    def _reversals(self) -> list[int]:
        a, b = self.jerk / 2, self.accel - self.jerk / 2
        if not a:
            roots = [-self.rate / b] if b else []
        else:
            square = b * b - 4 * a * self.rate
            roots = [(side * math.sqrt(square) - b) / (2 * a) for side in (-1, 1) if square > 0]
        return sorted(int(root) for root in roots if 0 < root < _NEVER)


def ramp(accumulator: int, clear: bool, rate: int, accel: int, jerk: int, signed: bool, ticks: int = 0) -> Run:
    """A low-level move. Firmware 3 adds signed rates. Firmware 2 takes the sign off the rate, and only off that."""
    way = -1 if rate < 0 and not signed else 1
    rate = way * rate - int(accel / 2) + int(jerk / 6)
    if clear:
        accumulator = (CARRY - 1) * (signed and (rate + accel or accel + jerk or jerk) < 0)
    return Run(accumulator, rate, accel, jerk, way, ticks)


def steady(accumulator: int, steps: int, ticks: float) -> Run:
    """An SM. It ends on its last step, so what the accumulator holds can make it a little short."""
    rate = min(max(int(abs(steps) * CARRY / ticks), 1), CARRY)
    return Run(accumulator, rate, way=-1 if steps < 0 else 1).for_steps(abs(steps))
