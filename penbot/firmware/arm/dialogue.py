"""How an arm's protocol talks without doing I/O. Unlike a plotter's, it keeps time, and may use several sockets."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from penbot.firmware.dialogue import Advance
from penbot.ink.arrays import Floats
from penbot.kinds import firmware_part
from penbot.machine.arm.profile import ArmProfile
from penbot.motion.arm.trajectory import Trajectory

T = TypeVar("T")


class Turn(NamedTuple):
    """Send `data`; then wait for bytes on the same port, but not past `until_s`, nor over a fraction of a second."""

    data: bytes = b""
    until_s: float = float("inf")
    port: int = 0  # The controller's usual TCP port, which is opened when first named. A serial link has only 0.


class HangUp(Turn):
    """A Turn with no data, at which the port is closed, to be opened afresh when it is next named.

    A UR's script port pours out status that nobody here reads, so that connection can't be kept.
    """


# Each yield is answered with the bytes heard on that port, which may be none, and the time in seconds.
ArmDialogue = Generator[Turn, tuple[bytes, float], T]


@dataclass
class Feedback:
    """What the encoders read while the arm moved."""

    time_s: list[float] = field(default_factory=list)
    joints_rad: list[tuple[float, ...]] = field(default_factory=list)


class ArmDriver(Protocol):
    """One connection to one arm. Every dialogue raises MachineFault if the arm fails or falls silent.

    No dialogue, and no loss of the link, ever lets the arm go limp. Between dialogues it holds still for any time.
    """

    def connect(self) -> ArmDialogue[None]:
        """Identify the arm, and refuse one that is not the profile's or is not ready. Nothing moves."""

    def measure(self) -> ArmDialogue[Floats]:
        """The joint angles now, by the encoders. A person may have moved the arm since the last dialogue."""

    def play(self, trajectory: Trajectory, advance: Advance, feedback: Feedback) -> ArmDialogue[None]:
        """Go through the rows from `advance.sent` up to `advance.limit`, and wait until the arm has settled there.

        The arm is at rest in the first of those rows, or is refused. `limit` may be lowered meanwhile, to just after
        another row of rest that has not been sent. A late setpoint or a tracking error raises MachineFault.
        """

    def stop(self) -> ArmDialogue[None]:
        """Halt as soon as may be, drop what is queued and hold the pose, wherever another dialogue was left.

        `measure` and `play` work afterwards, unless the arm itself has stopped for safety.
        """


@dataclass(frozen=True)
class ArmFamily:
    driver: Callable[[ArmProfile], ArmDriver]
    # A controller that takes points and does its own timing needs longer than the rows say.
    duration_s: Callable[[Trajectory, ArmProfile], float] = lambda trajectory, _: trajectory.duration_s


def arm_family_of(profile: ArmProfile) -> ArmFamily:
    """The package here that the profile's `firmware.kind` names."""
    return firmware_part("penbot.firmware.{}.family", profile.firmware.kind, "FAMILY")
