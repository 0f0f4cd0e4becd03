"""GRBL's planner and step generator, one block at a time. `firmware.grbl_timing` explains the planning.

The oldest block is cut into slices of at most 10 ms, and five slices are kept ready. So a block leaves the
planner, and a hold takes effect, some 40 ms ahead of the motors, and a new block can raise the speed of the
one that is running.
"""

import math
from array import array
from collections import deque

from penbot.firmware.grbl import board as grbl_board
from penbot.firmware.grbl.interpreter import ZERO, Vector, plus
from penbot.firmware.grbl.timing import PLANNER_BLOCKS

_SLICE_S = 0.01
_READY_SLICES = 5


class Stepper:
    def __init__(self, settings: grbl_board.Settings) -> None:
        # What the motors were told: rows of seconds, X, Y, Z and spindle power, one for each block and no more.
        self.log = array("d", [0.0] * 5)
        self.power = 0.0
        self.speed_mm_s = 0.0  # At the end of the last slice that is ready.
        self.running = False
        self.braking = False
        self._slices: deque[tuple[float, Vector, bool]] = deque()  # End time, end place, whether to log it.
        self._blocks: deque[tuple[Vector, Vector, float, float, float, float]] = deque()
        self._junctions: deque[float] = deque()  # Speed limit squared, plus reach, between each pair of blocks.
        self._reach = self._done_mm = self._ready_until_s = self._passed_s = 0.0
        self._passed_mm = self._planned_mm = ZERO
        self.configure(settings)

    def configure(self, settings: grbl_board.Settings) -> None:
        def per_axis(first: int, scale: float = 1) -> Vector:
            x, y, z = (max(settings[first + axis] * scale, 1e-3) for axis in range(3))
            return x, y, z

        self._steps_per_mm = per_axis(grbl_board.STEPS_PER_MM)
        self._max_mm_s = per_axis(grbl_board.MAX_RATE, 1 / 60)
        self._max_mm_s2 = per_axis(grbl_board.ACCELERATION)
        self._deviation_mm = settings[grbl_board.JUNCTION_DEVIATION]

    @property
    def room(self) -> int:
        return PLANNER_BLOCKS - len(self._blocks)

    @property
    def next_event_s(self) -> float:
        return self._slices[0][0] if self._slices else math.inf

    def position_mm(self, now_s: float) -> Vector:
        if not self._slices:
            return self._whole_steps(self._passed_mm)
        end_s, end_mm, _ = self._slices[0]
        share = (now_s - self._passed_s) / (end_s - self._passed_s)
        return self._whole_steps(plus(self._passed_mm, plus(end_mm, self._passed_mm, -1), share))

    def set_power(self, power: float, now_s: float) -> None:
        self.power = power
        self.log.extend((now_s, *self.position_mm(now_s), power))

    def queue(self, target_mm: Vector, feed_mm_s: float) -> None:
        end_mm = self._whole_steps(target_mm)
        x, y, z = plus(end_mm, self._planned_mm, -1)
        length_mm = math.hypot(x, y, z)
        if not length_mm:
            return
        unit = x, y, z = x / length_mm, y / length_mm, z / length_mm
        acceleration = _limit_along(x, y, z, self._max_mm_s2)
        top_mm_s = min(feed_mm_s, _limit_along(x, y, z, self._max_mm_s))
        if self._blocks:
            _, before, _, _, top_before_mm_s, _ = self._blocks[-1]
            x, y, z = x - before[0], y - before[1], z - before[2]
            cap = min(top_mm_s, top_before_mm_s) ** 2
            if (change := math.hypot(x, y, z)) > 1e-3:
                cosine = math.sqrt(max(1 - change * change / 4, 0))
                turning = change * _limit_along(x, y, z, self._max_mm_s2)
                cap = min(cap, turning * self._deviation_mm * cosine / (1 - cosine))
            self._junctions.append(cap + self._reach)
        self._reach += 2 * acceleration * length_mm
        self._blocks.append((end_mm, unit, length_mm, acceleration, top_mm_s, self._reach))
        self._planned_mm = end_mm
        if self.running:
            self._prepare()

    def start(self, now_s: float) -> None:
        if self._blocks and not self.running and not self.braking:
            self.running, self._ready_until_s, self._passed_s = True, now_s, now_s
            self._prepare()

    def advance(self, now_s: float) -> None:
        slices = self._slices
        while slices and slices[0][0] <= now_s:
            self._passed_s, self._passed_mm, ends_block = slices.popleft()
            if ends_block:
                self.log.extend((self._passed_s, *self._passed_mm, self.power))
            self._prepare()
        self.running = bool(slices)

    def abandon(self, now_s: float) -> None:
        """Stop dead, and forget everything that is queued."""
        self._passed_mm = self._planned_mm = self.position_mm(now_s)
        self.log.extend((now_s, *self._passed_mm, self.power))
        for queue in (self._slices, self._blocks, self._junctions):
            queue.clear()
        self.running = self.braking = False
        self.speed_mm_s = self._done_mm = 0.0

    def _prepare(self) -> None:
        while len(self._slices) < _READY_SLICES and self._blocks and (self.speed_mm_s or not self.braking):
            end_mm, unit, length_mm, acceleration, top_mm_s, reach = self._blocks[0]
            left_mm = length_mm - self._done_mm
            if self.braking:
                seconds, moved_mm, self.speed_mm_s = _brake(self.speed_mm_s, left_mm, acceleration)
            else:
                exit_squared = min(min(self._junctions), self._reach) - reach if self._junctions else 0.0
                seconds, moved_mm, self.speed_mm_s = _drive(
                    self.speed_mm_s, exit_squared, top_mm_s, left_mm, acceleration
                )
            self._ready_until_s += seconds + 1e-9
            if moved_mm < left_mm - 1e-9:
                self._done_mm += moved_mm
                self._slices.append((self._ready_until_s, plus(end_mm, unit, moved_mm - left_mm), not self.speed_mm_s))
            else:
                self._done_mm = 0.0
                self._slices.append((self._ready_until_s, end_mm, True))
                self._blocks.popleft()
                if self._junctions:
                    self._junctions.popleft()

    def _whole_steps(self, place_mm: Vector) -> Vector:
        x, y, z = self._steps_per_mm
        return round(place_mm[0] * x) / x, round(place_mm[1] * y) / y, round(place_mm[2] * z) / z


def _limit_along(x: float, y: float, z: float, limits: Vector) -> float:
    """The largest multiple of a direction that keeps every axis within its limit."""
    return 1 / max(abs(x) / limits[0], abs(y) / limits[1], abs(z) / limits[2])


def _drive(v0: float, exit_squared: float, top: float, left: float, a: float) -> Vector:
    """Seconds, distance and final speed of the next slice of a trapezoid from speed v0, at acceleration a."""
    gain = 2 * a * left
    exit_squared = min(max(exit_squared, v0 * v0 - gain, 0), v0 * v0 + gain)
    v1, ends = math.sqrt(exit_squared), (v0 * v0 + exit_squared) / 2
    peak = min(top, math.sqrt(ends + a * left))
    rising_s, falling_s = (peak - v0) / a, (peak - v1) / a
    total_s = rising_s + falling_s + (left - (peak * peak - ends) / a) / peak
    if total_s <= _SLICE_S:
        return total_s, left, v1
    if rising_s >= _SLICE_S:
        return _SLICE_S, (v0 + a * _SLICE_S / 2) * _SLICE_S, v0 + a * _SLICE_S
    if (rest_s := total_s - _SLICE_S) < falling_s:
        return _SLICE_S, left - (v1 + a * rest_s / 2) * rest_s, v1 + a * rest_s
    return _SLICE_S, peak * _SLICE_S - (peak - v0) * rising_s / 2, peak


def _brake(v0: float, left: float, a: float) -> Vector:
    v1 = max(v0 - a * _SLICE_S, math.sqrt(max(v0 * v0 - 2 * a * left, 0)))
    return (v0 - v1) / a, (v0 * v0 - v1 * v1) / (2 * a), v1
