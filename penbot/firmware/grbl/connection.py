"""A GRBL board between jobs: what it is, where it stands, and the commands that set it up."""

import re
from contextlib import suppress

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Dialogue, Fix, PositionLost
from penbot.firmware.gcode.moves import ZERO, Vector, plus
from penbot.firmware.gcode.words import number
from penbot.firmware.grbl import board as grbl_board
from penbot.firmware.grbl.dialects import dialect_of, identify
from penbot.firmware.grbl.encoder import MODES, WORDS
from penbot.firmware.grbl.interpreter import Interpreter
from penbot.firmware.grbl.link import RESET, GrblLink, Silent, Status
from penbot.machine.grbl import Grbl
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile

FINISH = "G4P0"  # `ok` for a move means queued; for a dwell it means that all motion is over.
# Unlocking a board to lift its pen wipes out the alarm. This odd feed, left in force, tells the next sender.
_LOST_MARK, _LOST_MARK_SHOWN = "F1237", re.compile(r" F(1237|48\.7)\b")
_HOMING_S = 240.0  # GRBL answers nothing while it homes.
_MOST_RECEIVE_BYTES = 1024


class Connection:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._dialect, self._link = profile, dialect_of(profile), GrblLink()
        self._settings: grbl_board.Settings = {}
        self._options = ""
        self._report_unit_mm = 1.0
        self._zero_mm = ZERO  # Where work zero belongs on the machine, whatever a reset does to it.
        self._lost = self._found = False  # Since connecting.
        self._pen_stuck = False
        self._program_state_kept = False  # Nothing has been commanded since the last run.

    def connect(self) -> Dialogue[None]:
        # No reset unless there is no other way, since it drops a servo and a G92 origin.
        link = self._link
        yield from self._greet()
        status, held_zero = (yield from link.settle()), None
        if status.state not in ("Idle", "Alarm"):
            status = (yield from link.brake()) or status
            for _ in range(40):  # One report in thirty has the offset.
                if held_zero := status.offset:
                    break
                status = yield from link.status()
            status = yield from link.reset()
        if status.state not in ("Idle", "Alarm"):
            raise MachineFault(f"The board stays in its {status.state} state. Close its door or release its buttons.")
        yield from self._identify()
        self._settings = grbl_board.read_settings((yield from link.ask("$$")))
        grbl_board.check_settings(self._settings, self._profile)
        self._report_unit_mm = 25.4 if self._settings.get(grbl_board.REPORT_INCHES) else 1.0
        about = (yield from link.ask("$G")) + (yield from link.ask("$#"))
        if found := re.search(r"\[(?:GC:)?G\S+ (G5[5-9])|\[TLO:-?[0.]*[1-9]", about):
            raise MachineFault(f"The board has {found[1] or 'a tool length offset'} in force. Send it G54 G49 first.")
        self._lost = bool(_LOST_MARK_SHOWN.search(about))
        self._zero_mm = (yield from self._survey()).offset_mm
        if held_zero and status.state == "Idle":
            self._zero_mm = self._in_mm(held_zero)
            yield from self._restore_zero()

    def locate(self) -> Dialogue[Fix]:
        board = yield from self._survey()
        x_mm, y_mm, z_mm = plus(board.position_mm, board.offset_mm, -1)
        level: float | None = z_mm
        if not isinstance(self._profile.pen, ZPen):
            found = re.search(r" M[34] .* S(\d+)", (yield from self._link.ask("$G")))
            level = float(found[1]) if found else None if self._profile.pen.kind == "servo" else 0.0
        counted = any(board.position_mm[:2]) or (any(board.g92_mm[:2]) and not self._dialect.keeps_g92)
        # A restart leaves a count of zero, which an origin kept in the board's memory would disguise.
        if self._lost or (not self._found and not counted and (x_mm or y_mm)):
            return Fix(complex(x_mm, y_mm), level, "lost")
        held = self._settings.get(grbl_board.IDLE_DELAY, grbl_board.NEVER_IDLE) == grbl_board.NEVER_IDLE
        return Fix(complex(x_mm, y_mm), level, "kept" if self._found or (counted and held) else "unsure")

    def lift(self, level_now: float | None) -> Dialogue[None]:
        pen = self._profile.pen
        board = yield from self._survey()
        if isinstance(pen, ZPen):
            if level_now is not None:
                sprung = grbl_board.springs_to_zero(self._profile) and level_now == pen.up_mm
                self._zero_mm = *self._zero_mm[:2], 0.0 if sprung else board.position_mm[2] - level_now
            # Soft limits allow an unhomed Z no way up. Homing raises it first.
            self._pen_stuck = bool(self._settings.get(grbl_board.SOFT_LIMITS)) and pen.up_mm + self._zero_mm[2] > 0
            if self._pen_stuck and self._profile.homes and self._profile.firmware_as(Grbl).homes_z:
                return
            if self._pen_stuck:
                raise MachineFault("The board's soft limits keep the pen from rising. Set homes = true, or $20=0.")
        yield from self._restore_zero()
        yield from self._command(*WORDS.lift(pen))

    def set_pen(self, level: float) -> Dialogue[None]:
        pen = self._profile.pen
        if isinstance(pen, ZPen):
            yield from self._command(f"G1Z{number(level)}F{number(pen.lowering_mm_min)}")
        else:
            assert pen.kind != "carousel"
            yield from self._command(*WORDS.set_pen(pen, level, max(pen.up_s, pen.down_s)))

    def travel(self, board_mm: complex) -> Dialogue[None]:
        if self._pen_stuck:
            raise MachineFault("The pen can't be lifted until the machine is homed. Home it first.")
        yield from self._command(f"G0X{number(board_mm.real)}Y{number(board_mm.imag)}")
        x_mm, y_mm, _ = self._work_mm((yield from self._link.status()))
        if abs(complex(x_mm, y_mm) - board_mm) > self._slack_mm:
            raise MachineFault(f"The board went to X{x_mm:g} Y{y_mm:g} instead. Check the cable for noise.")

    def home(self) -> Dialogue[None]:
        pen = self._profile.pen
        if not (isinstance(pen, ZPen) and self._profile.firmware_as(Grbl).homes_z):
            yield from self.lift(None)
        self._lost = True
        yield from self._link.stream(["$H"], patience_s=_HOMING_S)
        board = yield from self._survey()
        homed_mm = grbl_board.homed_place_mm(self._settings, self._options, self._profile)
        stored_mm, zero_mm = board.stored_mm[54], list(self._zero_mm)
        for axis, place_mm in enumerate(homed_mm):  # An origin that the owner has stored on the board comes first.
            stored = stored_mm[2] if axis == 2 else any(stored_mm[:2])
            zero_mm[axis] = stored_mm[axis] if stored else board.position_mm[axis] - place_mm
        self._zero_mm = zero_mm[0], zero_mm[1], zero_mm[2]
        yield from self.lift(None)
        yield from self._vouch()

    def set_position(self, board_mm: complex) -> Dialogue[None]:
        x_mm, y_mm, _ = (yield from self._survey()).position_mm
        self._zero_mm = x_mm - board_mm.real, y_mm - board_mm.imag, self._zero_mm[2]
        yield from self._restore_zero()
        yield from self._vouch()

    def _vouch(self) -> Dialogue[None]:
        yield from self._unlock()
        self._lost, self._found = False, True
        yield from self._command(f"F{number(self._profile.feed_mm_min)}")

    @property
    def _slack_mm(self) -> float:
        """How far a reported position may honestly lie from the commanded path."""
        motors = self._profile.motors[: 2 + isinstance(self._profile.pen, ZPen)]
        steps = (
            self._settings.get(grbl_board.STEPS_PER_MM + at, motor.steps_per_mm) for at, motor in enumerate(motors)
        )
        return 0.03 + 2 / max(min(steps), 1)

    def _greet(self) -> Dialogue[None]:
        link = self._link
        with suppress(Silent):
            yield from link.status()
            return
        if not link.last_words or "Reset to continue" in link.last_words:
            yield from link.exchange(RESET)  # After a limit alarm, it heeds nothing else.
            with suppress(Silent):
                yield from link.status(2)
                return
        heard = f"it said {link.last_words[:40]!a}, but gave no status" if link.last_words else "it is silent"
        raise MachineFault(
            f"No {self._dialect.title} board answers at {self._profile.firmware.baud} baud: {heard}. "
            "Check the port, the power and the baud rate, or reset the board."
        )

    def _identify(self) -> Dialogue[None]:
        link = self._link
        said = yield from link.ask("$I")
        if identify(said) == "1.1":  # So says an iDraw, whose Z is upside down. To GRBL, `v` is a harmless error.
            said += "".join(reply for reply in (yield from link.listen(0.2, b"v\r")) if isinstance(reply, str))
            yield from link.settle()
        if found := re.search(r"\[OPT:([^,\]]*)(?:,\d+,(\d{3,6}))?", said):
            self._options, link.receive_bytes = found[1], min(int(found[2] or 128), _MOST_RECEIVE_BYTES) - 1
        grbl_board.check_build(said, self._options, self._profile)

    def _survey(self) -> Dialogue[Interpreter]:
        """An interpreter in the board's place, with its offsets."""
        try:
            offsets = grbl_board.read_offsets((yield from self._link.ask("$#")))
        except PositionLost:  # It restarted, or raised an alarm, while nobody was listening.
            self._lost = True
            yield from self._link.reset()
            offsets = grbl_board.read_offsets((yield from self._link.ask("$#")))
        status = yield from self._link.status()
        for _ in range(5):  # Noise may change a digit.
            before, status = status, (yield from self._link.status())
            if before.position == status.position:
                break
        self._lost |= status.state == "Alarm"
        stored_mm, g92_mm = (self._in_mm(offsets.get(code, ZERO)) for code in (54, 92))
        board = Interpreter(self._in_mm(status.position), {54: stored_mm}, g92_mm)
        if not status.is_machine_position:
            board.position_mm = plus(board.position_mm, board.offset_mm)
        return board

    def _restore_zero(self) -> Dialogue[None]:
        for _ in range(3):
            board = yield from self._survey()
            if max(map(abs, plus(board.offset_mm, self._zero_mm, -1))) < self._slack_mm / 4:
                return
            x, y, z = map(number, plus(board.position_mm, self._zero_mm, -1))
            yield from self._command(f"G92X{x}Y{y}Z{z}")
        raise MachineFault("The board doesn't keep the work zero that it is given. Check the cable for noise.")

    def _unlock(self) -> Dialogue[None]:
        if (yield from self._link.status()).state == "Alarm":
            self._lost = True
            yield from self._link.stream(["$X"])

    def _command(self, *lines: str) -> Dialogue[None]:
        """One line at a time, since grblHAL is deaf while it stores a G92."""
        self._program_state_kept = False
        yield from self._unlock()
        for line in (MODES, *lines, *[_LOST_MARK] * self._lost, FINISH):
            yield from self._link.stream([line])

    def _in_mm(self, reported: Vector) -> Vector:
        return plus(ZERO, reported, self._report_unit_mm)

    def _work_mm(self, status: Status) -> Vector:
        return plus(self._in_mm(status.position), self._zero_mm, -status.is_machine_position)
