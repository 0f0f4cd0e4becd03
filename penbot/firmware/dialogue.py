"""How a protocol talks without doing I/O: it yields bytes to send, and is sent what came back."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar

from penbot.errors import MachineFault
from penbot.firmware.program import Program

T = TypeVar("T")
# Each yield is answered with the bytes heard since, which may be none, and the time in seconds.
Dialogue = Generator[bytes, tuple[bytes, float], T]


class PositionLost(MachineFault):
    """The board restarted or raised an alarm, so what it says of its position can't be believed."""


@dataclass
class Advance:
    """How far a program has got, in lines. The driver keeps the counts up to date at every yield.

    `executed <= accepted <= sent <= limit`. The ink of the executed lines is certainly on the paper, even if the
    power fails this instant; no line beyond those sent can have run. Between the two lies the doubt.
    """

    limit: int  # Send no further. The streamer may lower it during a run, to the end of a stroke, to pause.
    sent: int = 0
    accepted: int = 0
    executed: int = 0
    pause_asked: bool = False  # Set by the driver when the machine's own button is pressed.
    # If it is a list, the driver adds each place that the board reports while the pen is surely on a stroke.
    reported_mm: list[complex] | None = None


@dataclass(frozen=True)
class Fix:
    """Where a board that is at rest says that the pen is."""

    board_mm: complex
    level: float | None  # Of the pen, if the board can tell.
    # Evidence about its count: "kept" since it was last homed or set, even across connections; "lost" to a restart
    # or an alarm; or "unsure", where a restart would leave no sign but a position of zero.
    count: Literal["kept", "lost", "unsure"]


class Driver(Protocol):
    """One connection to one board. Every dialogue raises MachineFault if the board fails or falls silent.

    Positions are board coordinates. All but `stop` expect the machine at rest, and leave it so.
    """

    def connect(self) -> Dialogue[None]:
        """Identify the board, read its limits, and refuse a mismatch that would spoil any job. Nothing moves.

        What a dead sender left behind, such as half a line or queued moves, must do no harm. A board that needs
        homing or unlocking is not refused here: `locate` reports it.
        """

    def admit(self, program: Program) -> Dialogue[None]:
        """Refuse a program that this board can't run from its present zero. Nothing moves."""

    def run(self, program: Program, advance: Advance) -> Dialogue[None]:
        """Send the lines from `advance.sent` to `advance.limit`, and wait until they have all been executed.

        At line 0 the pen may be anywhere. At any other, it is where the same program's last run left it.
        """

    def stop(self) -> Dialogue[None]:
        """Halt as soon as may be, drop what is queued and lift the pen, wherever another dialogue was left.

        The position is kept if the firmware allows. The last run's `advance.executed` is raised if more is known.
        """

    def locate(self) -> Dialogue[Fix]: ...

    def lift(self, level_now: float | None) -> Dialogue[None]:
        """Raise the pen without moving X or Y, on a board that is unhomed or locked too.

        `level_now` is where a Z pen is taken to be if the board has lost count; None to believe the board.
        """

    def set_pen(self, level: float) -> Dialogue[None]: ...

    def travel(self, board_mm: complex) -> Dialogue[None]:
        """Go straight there, leaving the pen as it is. The caller has checked the bounds."""

    def home(self) -> Dialogue[None]:
        """Find the position by the switches, with the pen up. Only for a profile that `homes`."""

    def set_position(self, board_mm: complex) -> Dialogue[None]:
        """Take the pen to be there now, unlocking the board if need be. It lasts until the board restarts."""
