"""One job on a GRBL 1.1 board: look the board over, stream, and stop safely."""

import re

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance, Dialogue, PositionLost
from penbot.firmware.gcode.moves import ZERO, Vector, plus
from penbot.firmware.gcode.words import number
from penbot.firmware.grbl import board as grbl_board
from penbot.firmware.grbl.encoder import MODES, WORDS
from penbot.firmware.grbl.guard import pen_is_up, rehearse
from penbot.firmware.grbl.interpreter import Interpreter
from penbot.firmware.grbl.link import HOLD, RESET, SILENCE_S, GrblLink, LineRefused, Status, is_banner
from penbot.firmware.program import Program
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile

_FINISH = "G4P0"  # `ok` for a move means queued; for a dwell it means that all motion is over.
_AT_REST = ("Hold:0", "Door:0", "Door:1", "Alarm", "Sleep")
_BRAKING_S = 30.0


class GrblDriver:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._settings: grbl_board.Settings = {}
        self._options = ""
        self._link = GrblLink()
        self._report_unit_mm = 1.0
        self._zero_mm = ZERO
        self._position_lost = False
        self._closing: list[str] = []

    def connect(self) -> Dialogue[None]:
        # No reset, which would lose a G92 origin, and no wake-up newline, which would run a half-received line.
        status = yield from self._link.status()
        if status is None:
            heard = f"it said {self._link.last_words[:40]!a}" if self._link.last_words else "it is silent"
            raise MachineFault(
                f"No GRBL 1.1 board answers at {self._profile.firmware.baud} baud: {heard}. "
                "Check the port, the power and the baud rate, or reset the board."
            )
        grbl_board.require_idle(status.state)
        try:
            said = yield from self._link.stream(["$$"])
        except LineRefused:  # It was joined to half a line from an earlier sender, and spoiled that line too.
            said = yield from self._link.stream(["$$"])
        settings = self._settings = grbl_board.read_settings(said)
        grbl_board.check_settings(settings, self._profile)
        self._report_unit_mm = 25.4 if settings.get(grbl_board.REPORT_INCHES) else 1.0
        about = "".join((yield from self._link.stream(["$G", "$I", "$#"])))
        if found := re.search(r"\[GC:\S+ (G5[5-9])|\[TLO:-?[0.]*[1-9]", about):
            raise MachineFault(f"The board has {found[1] or 'a tool length offset'} in force. Send it G54 G49 first.")
        self._options = found[1] if (found := re.search(r"\[OPT:(\w*)", about)) else ""

    def admit(self, program: Program) -> Dialogue[None]:
        board = yield from self._locate()
        self._zero_mm = board.offset_mm
        moves = rehearse(program, self._profile, board)
        grbl_board.check_reach(moves, self._zero_mm, self._settings, self._options, self._profile)
        if not pen_is_up(board, self._profile):
            self._closing = [MODES, *WORDS.lift(self._profile.pen)]

    def run(self, program: Program, advance: Advance) -> Dialogue[None]:
        count = len(program.lines)

        def accepted(done: int) -> None:
            advance.accepted = min(done, count)

        try:
            yield from self._link.stream([*program.lines, *self._closing, _FINISH], accepted)
        except LineRefused as refused:
            raise MachineFault(
                f"The board refused {program.describe_line(min(refused.index, count - 1))}: {refused.reason}. "
                "Check the cable for noise, and that the machine is the one named."
            ) from refused
        except PositionLost:
            self._position_lost = True
            raise
        if any("G92" in line for line in program.lines):
            yield from self._restore_zero()

    def stop(self) -> Dialogue[None]:
        # A reset in motion loses the position, so brake first. Only a reset drops the queue and any half line.
        link = self._link
        yield from link.exchange(HOLD)
        deadline_s = link.now_s + _BRAKING_S
        while (status := (yield from link.status(1.0))) and status.state not in _AT_REST and link.now_s < deadline_s:
            pass
        replies = yield from link.exchange(RESET)
        deadline_s = link.now_s + SILENCE_S
        while not any(map(is_banner, replies)) and link.now_s < deadline_s:
            replies = yield from link.exchange()
        if (yield from self._status()).state == "Alarm":
            self._position_lost = True
            yield from link.stream(["$X"])
        pen = self._profile.pen
        lift = WORDS.lift(pen)
        if not self._position_lost:
            yield from self._restore_zero()
        elif isinstance(pen, ZPen):
            lift = [f"G91G0Z{number(pen.up_mm - pen.down_mm)}", "G90"]
        yield from link.stream([MODES, *lift, _FINISH])

    def _status(self) -> Dialogue[Status]:
        status = yield from self._link.status()
        if status is None:
            raise MachineFault("The board stopped answering. Check its cable and power.")
        return status

    def _locate(self) -> Dialogue[Interpreter]:
        """An interpreter in the board's place, with its offsets."""
        offsets = grbl_board.read_offsets((yield from self._link.stream(["$#"])))
        if not {54, 92} <= offsets.keys():
            raise MachineFault("The board didn't list its work offsets. Reset it and try again.")
        status = yield from self._status()
        board = Interpreter(self._in_mm(status.position), {54: self._in_mm(offsets[54])}, self._in_mm(offsets[92]))
        if not status.is_machine_position:
            board.position_mm = plus(board.position_mm, board.offset_mm)
        return board

    def _restore_zero(self) -> Dialogue[None]:
        """Put work zero back where the job found it, after a reset or the job's own G92 has moved it."""
        board = yield from self._locate()
        if board.offset_mm != self._zero_mm:
            x, y, z = map(number, plus(board.position_mm, self._zero_mm, -1))
            yield from self._link.stream([MODES, f"G92X{x}Y{y}Z{z}"])

    def _in_mm(self, reported: Vector) -> Vector:
        return plus(ZERO, reported, self._report_unit_mm)
