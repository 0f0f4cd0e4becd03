"""What the simulator needs of an emulated arm controller. Each is the package that `firmware.kind` names."""

from collections.abc import Sequence
from typing import Protocol

from penbot.kinds import firmware_part
from penbot.machine.arm.profile import ArmProfile


class Servos(Protocol):
    """The motors and encoders, as a controller sees them. Times never go back."""

    def aim(self, time_s: float, joints_rad: Sequence[float]) -> None:
        """The setpoint goes straight from the last one, at the last time given to either call, to this at `time_s`."""

    def encoders(self, time_s: float) -> tuple[float, ...]:
        """The angles, lagging and in whole steps. The setpoint stands still from the last `aim` until then."""

    def release(self, time_s: float) -> None:
        """The motors lose their torque, which would let a real arm fall. The next `aim` restores it."""

    def set_lifter(self, time_s: float, down: bool) -> None:
        """A pen that has a lifter of its own starts to swing."""


class Controller(Protocol):
    """It is given bytes and time, and nothing else. Its clock starts at 0."""

    ports: tuple[int, ...]  # Its usual TCP ports, or (0,) for a serial link.

    @property
    def now_s(self) -> float: ...

    def open(self, port: int) -> None:
        """A host has connected."""

    def close(self, port: int) -> None:
        """The host has gone, or the cable is pulled."""

    def write(self, port: int, data: bytes) -> None: ...

    def run(self, port: int, until_s: float) -> bytes:
        """Let time pass until `until_s`, or until there are bytes for the host on `port`, and return those."""

    def trip_alarm(self) -> None:
        """Whatever stops this kind of arm dead: a protective stop, an overload."""


def power_up(profile: ArmProfile, servos: Servos) -> Controller:
    return firmware_part("penbot.sim.{}.controller", profile.firmware.kind, "power_up")(profile, servos)
