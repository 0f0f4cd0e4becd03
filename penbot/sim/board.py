"""What the simulator needs of an emulated board. Each is the package here that a profile's `firmware.kind` names."""

from typing import NamedTuple, Protocol

from penbot.ink.arrays import Floats
from penbot.kinds import firmware_part
from penbot.machine.profile import Profile


class Pose(NamedTuple):
    """Where the pen really is, whatever the board has counted: in the board coordinates of a well set-up machine."""

    board_mm: complex
    level: float


class Board(Protocol):
    """It is given bytes and time, and nothing else. Its clock starts at 0, at power-up."""

    restarts_on_open: bool  # As an Arduino does when a port is opened.

    @property
    def now_s(self) -> float: ...

    def write(self, data: bytes, delay_s: float = 0.0) -> None: ...

    def run(self, until_s: float) -> bytes:
        """Let time pass until `until_s`, or until some reply has reached the host, and return that."""

    def motion(self) -> Floats:
        """(rows, 4): seconds, X, Y and pen level of the real Pose, from power-up to this instant.

        The pen goes straight from row to row. There is a row for each move or so, never for each step.
        """

    def trip_alarm(self) -> None:
        """Whatever stops this kind of machine dead: a limit switch, a shutdown, a loss of motor power."""


def power_up(profile: Profile, pose: Pose) -> Board:
    """A board that is set up as the profile says, with the pen at `pose`, of which the board knows nothing."""
    return firmware_part("penbot.sim.{}.board", profile.firmware.kind, "power_up")(profile, pose)
