"""An emulated junction-deviation planner and step generator. `firmware.gcode.timing` explains the planning.

The oldest block is cut into slices of at most 10 ms, and five slices are kept ready. So a block leaves the
planner, and braking takes effect, some 40 ms ahead of the motors, and a new block can raise the speed of the
one that is running.

Callers speak in the board's own count, as X, Y and Z. Only `motion` tells where the pen really is.
The inner loops compare numbers outright, since a call of `min` or `max` costs several times as much.
"""

import math
from array import array
from collections import deque
from typing import NamedTuple, Self

import numpy as np

from penbot.firmware.gcode.moves import ZERO, Vector, plus
from penbot.firmware.gcode.timing import Planner
from penbot.ink.arrays import Floats
from penbot.machine.geometry import Geometry
from penbot.machine.profile import Profile

_SLICE_S = 0.01
_READY_SLICES = 5


class Limits(NamedTuple):
    """Of the three motors."""

    steps_per_mm: Vector
    max_mm_s: Vector
    max_mm_s2: Vector

    @classmethod
    def of(cls, profile: Profile) -> Self:
        rows = [(motor.steps_per_mm, motor.max_rate_mm_min / 60, motor.acceleration_mm_s2) for motor in profile.motors]
        return cls(*zip(*rows, strict=True))


class Stepper:
    def __init__(
        self, planner: Planner, limits: Limits, geometry: Geometry, really_mm: Vector = ZERO, power: float = 0.0
    ) -> None:
        """The count starts at zero, with the pen at `really_mm`. `planner` and `limits` may be replaced at rest."""
        self.planner, self.limits = planner, limits
        self.power = power  # The output that drives a servo or a solenoid.
        self.speed_mm_s = 0.0  # At the end of the last slice that is ready.
        self.running = False
        self.next_event_s = math.inf  # When the running slice ends. Until then `advance` has nothing to do.
        self.braking = False
        self.miscount_mm = really_mm  # Where the pen really is, less the count.
        self._geometry, self._cartesian = geometry, geometry.kind == "cartesian"
        self._log = array("d", [0.0, *really_mm, power])  # A row for each block and no more.
        self._slices: deque[tuple[float, Vector, bool]] = deque()  # End time, end place, whether to log it.
        # End, mm of travel along each axis for a mm of planned length, length, acceleration, top speed, reach.
        self.blocks: deque[tuple[Vector, Vector, float, float, float, float]] = deque()
        self._junctions: deque[float] = deque()  # Speed limit squared, plus reach, between each pair of blocks.
        self._lowest: deque[float] = deque()  # Those of them with no lower one after, so the least is first.
        self._reach = self._done_mm = self._ready_until_s = self._passed_s = 0.0
        self._passed_mm = self._planned_mm = self._heading = ZERO

    @property
    def room(self) -> int:
        return self.planner.blocks - len(self.blocks)

    def has_room(self) -> bool:
        return len(self.blocks) < self.planner.blocks

    def position_mm(self, now_s: float) -> Vector:
        if not self._slices:
            return self._whole_steps(self._passed_mm)
        end_s, end_mm, _ = self._slices[0]
        share = (now_s - self._passed_s) / (end_s - self._passed_s)
        return self._whole_steps(plus(self._passed_mm, plus(end_mm, self._passed_mm, -1), share))

    def motion(self, now_s: float, z_pen: bool) -> Floats:
        """What `Board.motion` returns, the move in progress included."""
        rows = np.append(self._log, self._row(now_s, self.position_mm(now_s)))
        return rows.reshape(-1, 5)[:, [0, 1, 2, 3 if z_pen else 4]]

    def recount(self, position_mm: Vector) -> None:
        """At rest, take the pen to be there. Nothing moves."""
        position_mm = self._whole_steps(position_mm)
        self.miscount_mm = plus(self.miscount_mm, plus(self._passed_mm, position_mm, -1))
        self._passed_mm = self._planned_mm = position_mm

    def set_power(self, power: float, now_s: float) -> None:
        self._log.fromlist(self._row(now_s, self.position_mm(now_s)))
        self.power = power
        self._log.fromlist(self._row(now_s, self.position_mm(now_s)))

    def queue(self, target_mm: Vector, feed_mm_s: float) -> None:
        planner, limits = self.planner, self.limits
        end_mm = self._whole_steps(target_mm) if planner.whole_steps else target_mm
        start_mm, blocks, lowest = self._planned_mm, self.blocks, self._lowest
        x = x_mm = end_mm[0] - start_mm[0]
        y = y_mm = end_mm[1] - start_mm[1]
        z = z_mm = end_mm[2] - start_mm[2]
        if planner.along_motors and not self._cartesian:
            start, end = self._geometry.to_motors(np.array([complex(*start_mm[:2]), complex(*end_mm[:2])]))
            x, y = float((end - start).real), float((end - start).imag)
        length_mm = math.hypot(x, y, z)
        if length_mm < 1e-9:
            return
        heading = x, y, z = x / length_mm, y / length_mm, z / length_mm
        acceleration = self._limit_along(x, y, z, limits.max_mm_s2)
        if (top_mm_s := self._limit_along(x, y, z, limits.max_mm_s)) > feed_mm_s:
            top_mm_s = feed_mm_s
        if blocks:
            before, before_mm_s = self._heading, blocks[-1][4]
            x, y, z = x - before[0], y - before[1], z - before[2]
            cap = (before_mm_s if before_mm_s < top_mm_s else top_mm_s) ** 2
            if (change := math.hypot(x, y, z)) > 1e-3:
                cosine = math.sqrt(1 - change * change / 4) if change < 2 else 0.0
                turning = change * self._limit_along(x, y, z, limits.max_mm_s2)
                if (corner := turning * planner.deviation_mm * cosine / (1 - cosine)) < cap:
                    cap = corner
            self._junctions.append(limit := cap + self._reach)
            while lowest and lowest[-1] > limit:
                lowest.pop()
            lowest.append(limit)
        self._reach += 2 * acceleration * length_mm
        per_mm = 1 / length_mm
        unit = per_mm * x_mm, per_mm * y_mm, per_mm * z_mm
        blocks.append((end_mm, unit, length_mm, acceleration, top_mm_s, self._reach))
        self._planned_mm, self._heading = end_mm, heading
        if self.running and len(self._slices) < _READY_SLICES:
            self._prepare()

    def start(self, now_s: float) -> None:
        if self.blocks and not self.running and not self.braking:
            self._log.fromlist(self._row(now_s, self._passed_mm))
            self.running, self._ready_until_s, self._passed_s = True, now_s, now_s
            self._prepare()
            self.next_event_s = self._slices[0][0]

    def advance(self, now_s: float) -> None:
        slices = self._slices
        while slices and slices[0][0] <= now_s:
            self._passed_s, self._passed_mm, ends_block = slices.popleft()
            if ends_block:
                self._log.fromlist(self._row(self._passed_s, self._passed_mm))
            if self.blocks:
                self._prepare()
        if slices:
            self.next_event_s = slices[0][0]
        else:
            self.running, self.next_event_s = False, math.inf

    def abandon(self, now_s: float) -> None:
        """Stop dead, and forget everything that is queued."""
        self._passed_mm = self._planned_mm = self.position_mm(now_s)
        self._log.fromlist(self._row(now_s, self._passed_mm))
        for queue in (self._slices, self.blocks, self._junctions, self._lowest):
            queue.clear()
        self.running = self.braking = False
        self.speed_mm_s = self._done_mm = 0.0
        self.next_event_s = math.inf

    def _prepare(self) -> None:
        slices, blocks, lowest = self._slices, self.blocks, self._lowest
        while len(slices) < _READY_SLICES and blocks and (self.speed_mm_s or not self.braking):
            end_mm, unit, length_mm, acceleration, top_mm_s, reach = blocks[0]
            left_mm = length_mm - self._done_mm
            if self.braking:
                seconds, moved_mm, speed_mm_s = _brake(self.speed_mm_s, left_mm, acceleration)
            else:
                exit_squared = (lowest[0] if lowest[0] < self._reach else self._reach) - reach if lowest else 0.0
                seconds, moved_mm, speed_mm_s = _drive(self.speed_mm_s, exit_squared, top_mm_s, left_mm, acceleration)
            self.speed_mm_s = speed_mm_s
            self._ready_until_s += seconds + 1e-9
            if moved_mm < left_mm - 1e-9:
                self._done_mm += moved_mm
                slices.append((self._ready_until_s, plus(end_mm, unit, moved_mm - left_mm), not speed_mm_s))
            else:
                self._done_mm = 0.0
                slices.append((self._ready_until_s, end_mm, True))
                blocks.popleft()
                if self._junctions and self._junctions.popleft() == lowest[0]:
                    lowest.popleft()

    def _row(self, at_s: float, count_mm: Vector) -> list[float]:
        (x_mm, y_mm, z_mm), (a_mm, b_mm, c_mm) = count_mm, self.miscount_mm
        return [at_s, x_mm + a_mm, y_mm + b_mm, z_mm + c_mm, self.power]

    def _whole_steps(self, place_mm: Vector) -> Vector:
        (x_mm, y_mm, z_mm), (a, b, c) = place_mm, self.limits.steps_per_mm
        if self._cartesian:
            return round(x_mm * a) / a, round(y_mm * b) / b, round(z_mm * c) / c
        motors_mm = self._geometry.to_motors(np.array(complex(x_mm, y_mm)))
        stepped_mm = complex(round(float(motors_mm.real) * a) / a, round(float(motors_mm.imag) * b) / b)
        board_mm = self._geometry.to_board(np.array(stepped_mm))
        return float(board_mm.real), float(board_mm.imag), round(z_mm * c) / c

    def _limit_along(self, x: float, y: float, z: float, limits: Vector) -> float:
        """The largest multiple of a direction that keeps every axis within its limit."""
        if self.planner.isotropic:
            return 1 / max(math.hypot(x, y) / limits[0], abs(z) / limits[2])
        a, b, c = limits
        x, y, z = abs(x) / a, abs(y) / b, abs(z) / c
        return 1 / (x if x >= y and x >= z else y if y >= z else z)


def _drive(v0: float, exit_squared: float, top: float, left: float, a: float) -> Vector:
    """Seconds, distance and final speed of the next slice of a trapezoid from speed v0, at acceleration a."""
    gain = 2 * a * left
    least, most = v0 * v0 - gain if v0 * v0 > gain else 0.0, v0 * v0 + gain
    exit_squared = least if exit_squared < least else most if exit_squared > most else exit_squared
    v1, ends = math.sqrt(exit_squared), (v0 * v0 + exit_squared) / 2
    if (peak := math.sqrt(ends + a * left)) > top:
        peak = top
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
