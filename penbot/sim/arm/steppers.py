"""What the emulators of desktop arms share: stepper motors, steered along straight lines by a firmware's own sums."""

import math
from abc import abstractmethod
from collections.abc import Callable

from penbot.firmware.arm.route import planner_of
from penbot.firmware.gcode.moves import Vector, plus
from penbot.machine.geometry.cartesian import Cartesian
from penbot.sim.arm.controller import Servos
from penbot.sim.commands import CommandBoard
from penbot.sim.stepper import Limits, Stepper

_FINE = (1e6, 1e6, 1e6)  # The steps are in the joints, not along X, Y and Z.
_SLIP_RAD = 0.001
_SETTLING_LAGS = 10


def elevations_rad(out_mm: float, up_mm: float, rear_mm: float, fore_mm: float) -> tuple[float, float] | None:
    """Of the rear arm and the forearm above level, with the elbow up, if the wrist can be there."""
    span_mm, rise = math.hypot(out_mm, up_mm), math.atan2(up_mm, out_mm)
    if not abs(rear_mm - fore_mm) < span_mm < rear_mm + fore_mm:
        return None
    rear = rise + math.acos((rear_mm**2 + span_mm**2 - fore_mm**2) / (2 * rear_mm * span_mm))
    return rear, math.atan2(up_mm - rear_mm * math.sin(rear), out_mm - rear_mm * math.cos(rear))


class _Planner(Stepper):
    @property
    def unfinished(self) -> int:
        """The moves in the planner, and those that have left it but are not over."""
        return len(self.blocks) + sum(ends_block for _, _, ends_block in self._slices)

    def _limit_along(self, x: float, y: float, z: float, limits: Vector) -> float:
        """The limits are the tool's, the same in every direction."""
        return limits[0] / math.hypot(x, y, z)


class Steppers:
    """A planner of straight moves, and motors that follow it. One that is held or pushed loses steps for good."""

    def __init__(self, servos: Servos, lag_s: float, inverse: Callable[[Vector], Vector | None], blocks: int) -> None:
        self.planner = _Planner(planner_of(blocks, 1, 1), Limits(_FINE, _FINE, _FINE), Cartesian())
        self.counted_rad = self._aimed_rad = _three(servos.encoders(0.0))
        self._servos, self._lag_s, self._inverse = servos, lag_s, inverse
        self._moved_s = -math.inf

    def set_limits(self, acceleration_mm_s2: float, corner_mm_s: float) -> None:
        self.planner.planner = planner_of(self.planner.planner.blocks, corner_mm_s, acceleration_mm_s2)
        self.planner.limits = Limits(_FINE, _FINE, (acceleration_mm_s2, acceleration_mm_s2, acceleration_mm_s2))

    def recount(self, now_s: float, place_mm: Vector, joints_rad: Vector) -> None:
        """At rest, take the arm to be there. Nothing moves."""
        self.sense(now_s)
        self.planner.recount(place_mm)
        self.counted_rad = joints_rad

    def sense(self, now_s: float) -> Vector:
        """Where the motors are."""
        joints_rad = _three(self._servos.encoders(now_s))
        settled = not self.planner.running and now_s - self._moved_s >= _SETTLING_LAGS * self._lag_s
        if settled and math.dist(joints_rad, self._aimed_rad) > _SLIP_RAD:
            self._aimed_rad = joints_rad
            self._servos.aim(now_s, joints_rad)
        return joints_rad

    def start(self, now_s: float) -> None:
        if not self.planner.running:
            self.sense(now_s)
            self.planner.start(now_s)

    def advance(self, now_s: float) -> None:
        while self.planner.running and self._moved_s < now_s:
            self._moved_s = min(self.planner.next_event_s, now_s)
            self.planner.advance(self._moved_s)
            joints_rad = self._inverse(self.planner.position_mm(self._moved_s)) or self.counted_rad
            self._aimed_rad = plus(self._aimed_rad, plus(joints_rad, self.counted_rad, -1))
            self.counted_rad = joints_rad
            self._servos.aim(self._moved_s, self._aimed_rad)


class ArmBoard(CommandBoard):
    @abstractmethod
    def trip_alarm(self) -> None: ...


class SerialController:
    """A board as a Controller. It takes no notice of a host's coming and going."""

    ports: tuple[int, ...] = (0,)

    def __init__(self, board: ArmBoard) -> None:
        self._board = board

    @property
    def now_s(self) -> float:
        return self._board.now_s

    def open(self, port: int) -> None:
        pass

    def close(self, port: int) -> None:
        pass

    def write(self, port: int, data: bytes) -> None:
        self._board.write(data)

    def run(self, port: int, until_s: float) -> bytes:
        return self._board.run(until_s)

    def trip_alarm(self) -> None:
        self._board.trip_alarm()


def _three(joints_rad: tuple[float, ...]) -> Vector:
    return joints_rad[0], joints_rad[1], joints_rad[2]
