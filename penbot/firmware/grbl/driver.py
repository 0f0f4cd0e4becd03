"""Running a program on a board of the GRBL family, and stopping it safely."""

from contextlib import suppress
from dataclasses import dataclass

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance, Dialogue, PositionLost
from penbot.firmware.gcode.moves import Vector
from penbot.firmware.gcode.words import number
from penbot.firmware.grbl import board as grbl_board
from penbot.firmware.grbl.connection import FINISH, Connection
from penbot.firmware.grbl.course import Course
from penbot.firmware.grbl.encoder import MODES, WORDS
from penbot.firmware.grbl.guard import pen_is_up, rehearse
from penbot.firmware.grbl.interpreter import Interpreter
from penbot.firmware.grbl.link import RESUME, LineRefused, Silent, Status
from penbot.firmware.grbl.programs import restoring_lines
from penbot.firmware.grbl.timing import planner_for
from penbot.firmware.program import Program
from penbot.ink.arrays import Ints
from penbot.machine.grbl import Grbl
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile

_TOUCH_MM = 0.02  # A Z pen this near to the paper is on it.


@dataclass(frozen=True)
class _Rehearsal:
    program: Program
    start_mm: tuple[Vector, Vector]  # The board's position and work zero.
    course: Course
    ends_lifted: bool


class GrblDriver(Connection):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._rehearsal: _Rehearsal | None = None
        self._advance: Advance | None = None  # Of a run that has not ended.
        self._since = 0  # The pen can't be on any line before this.
        self._stirred = False  # Some report of this connection has shown motion, or a place other than zero.
        self._faulted = False  # What is queued may not be what was meant.
        self._strayed = False  # A report was off the program's way, and the pen may be down.

    def admit(self, program: Program) -> Dialogue[None]:
        board = yield from self._survey()
        if self._lost:
            raise PositionLost(
                "The board is locked by an alarm, or has lost its position. Home it or set its zero with `penbot jog`."
            )
        self._zero_mm = board.offset_mm
        moves = self._rehearse(program, board).course.moves
        grbl_board.check_reach(moves, self._zero_mm, self._settings, self._options, self._profile)

    def run(self, program: Program, advance: Advance) -> Dialogue[None]:
        link, rehearsal = self._link, self._rehearsal
        try:
            if not advance.sent:
                rehearsal = self._rehearse(program, (yield from self._survey()))
            elif rehearsal is None or rehearsal.program is not program:
                rehearsal = self._rehearse(program, Interpreter())
            if self._lost:
                raise PositionLost("The board has lost its position since the job was checked. Check its power.")
            if advance.sent and not self._program_state_kept:
                yield from link.stream([*restoring_lines(program.lines[: advance.sent], self._profile), FINISH])
            self._advance, self._since = advance, advance.executed
            try:
                yield from link.stream(program.lines, advance, self._follow)
            except LineRefused as refused:
                raise MachineFault(
                    f"The board refused {program.describe_line(refused.index)}: {refused.reason}. "
                    "Check the cable for noise, and that the machine is the one named."
                ) from refused
            yield from link.stream([FINISH], watch=self._follow)
            self._since = advance.sent
            self._follow((yield from link.status()))
            advance.executed, self._advance, self._program_state_kept = advance.sent, None, True
            pen = self._profile.pen
            hops = isinstance(pen, ZPen) and pen.clear_mm  # A pause may come in a low hop.
            if not rehearsal.ends_lifted if advance.sent == len(program.lines) else hops:
                self._program_state_kept = False
                yield from link.stream([MODES, *WORDS.lift(pen), FINISH])
        except MachineFault as fault:
            self._faulted = True
            self._lost |= isinstance(fault, PositionLost)
            raise

    def stop(self) -> Dialogue[None]:
        try:
            yield from self._stop_through_noise()
        except Silent:
            if self._advance and self._advance.sent:
                yield from self._link.listen(0.1, "".join(f"{line}\n" for line in self._blind_lift()).encode("ascii"))
            raise

    def _blind_lift(self) -> list[str]:
        """A board that can't be heard may still hear. Its zero may be gone, so Z rises by as much as is always safe."""
        if not isinstance(pen := self._profile.pen, ZPen):
            return [MODES, *WORDS.lift(pen)]
        rise_mm = min(max(2 * pen.up_mm - pen.down_mm, pen.min_mm), pen.max_mm) - pen.up_mm
        return [f"G21G91G0Z{number(rise_mm)}", MODES]

    def _stop_through_noise(self) -> Dialogue[None]:
        for _ in range(2):  # The noise that spoiled a job may spoil its stop too.
            try:
                return (yield from self._stop())
            except Silent:
                raise
            except MachineFault:
                self._faulted = True
        return (yield from self._stop())

    def _stop(self) -> Dialogue[None]:
        # A reset in motion loses the position, so brake first. Only a reset drops the queue and any half line.
        link, pen = self._link, self._profile.pen
        status = yield from link.brake()
        drops = pen.levels[1] == 0 if pen.kind == "solenoid" else pen.kind == "servo" and pen.on_reset == "drops"
        drained = False
        if drops and status and status.state == "Hold" and not self._faulted and not self._on_ink(status):
            # A reset here would leave a dot. The travel ends where the pen is to go down anyway.
            yield from link.listen(0.02, RESUME)
            status = yield from link.wait_for_rest()
            if self._on_ink(status):
                status = yield from link.brake()
            else:
                status = yield from link.settle()
                drained = status.state == "Idle"
        if status and status.state != "Alarm" and not self._faulted:
            with suppress(MachineFault):
                self._follow(status)
        elif status and self._strayed and any(status.position) and self._passing(status) is None:
            self._report(status)  # One report may be garbled. This second one shows that the pen has left its way.
        self._strayed = False
        if not drained:
            yield from link.reset()
        board = yield from self._survey()
        level_now = None
        if not any(board.position_mm) and (self._lost or (status and self._advance and self._passing(status) is None)):
            self._lost = True  # It has restarted.
            level_now = pen.levels[pen.on_reset != "lifts"] if isinstance(pen, ZPen) else None
        self._advance = None
        yield from self.lift(level_now)
        self._faulted = False
        if self._pen_stuck:
            raise MachineFault("The pen can't be lifted until the machine is homed.")

    def _rehearse(self, program: Program, board: Interpreter) -> _Rehearsal:
        start_mm, last = (board.position_mm, board.offset_mm), self._rehearsal
        if last is None or last.program is not program or last.start_mm != start_mm:
            course = rehearse(program, self._profile, board)
            last = self._rehearsal = _Rehearsal(program, start_mm, course, pen_is_up(board, self._profile))
        return last

    def _passing(self, status: Status) -> Ints | None:
        if not self._advance or not self._rehearsal:
            return None
        tolerance_mm = self._settings.get(grbl_board.ARC_TOLERANCE, self._profile.firmware_as(Grbl).arc_tolerance_mm)
        planner = planner_for(self._dialect, 0, max(tolerance_mm, 0.001))
        course = self._rehearsal.course
        return course.passing(self._work_mm(status), self._since, self._advance.sent, planner, self._slack_mm)

    def _on_ink(self, status: Status) -> bool:
        moves = self._passing(status)
        return bool(moves is not None and self._rehearsal and self._rehearsal.course.inked[moves[moves >= 0]].any())

    def _report(self, status: Status) -> None:
        """A Z pen may still be on its way down, which its own height tells."""
        (x_mm, y_mm, z_mm), pen = self._work_mm(status), self._profile.pen
        if isinstance(pen, ZPen) and (1 - self._profile.pen_depth(z_mm)) * abs(pen.up_mm - pen.down_mm) > _TOUCH_MM:
            return
        if self._advance and self._advance.reported_mm is not None:
            self._advance.reported_mm.append(complex(x_mm, y_mm))

    def _follow(self, status: Status) -> None:
        """Hold a reported position against the program."""
        advance, rehearsal = self._advance, self._rehearsal
        self._stirred |= status.state != "Idle" or any(status.position)
        # A stand-in with no motors reports the same zero for ever, which is no sign of a restart.
        if not advance or not rehearsal or not self._stirred:
            return
        if (moves := self._passing(status)) is None:
            if not any(status.position):
                raise PositionLost("The board restarted, and has lost its position. Check its power.")
            x_mm, y_mm, _ = self._work_mm(status)
            lowered = self._dialect.tells_power and self._profile.pen_depth(status.power or 0.0) > 0.5
            self._strayed = self._profile.pen.kind == "z" or (status.power is not None and bool(lowered))
            raise MachineFault(
                f"The board reports X{x_mm:g} Y{y_mm:g}, which is off the drawing: a line was probably garbled. "
                "Check the cable for noise."
            )
        moving = status.state == "Run" and moves[0] >= 0
        if moving and status.power is not None and self._dialect.tells_power and self._profile.pen.kind != "z":
            down = self._profile.pen_depth(status.power) > 0.5
            if down not in rehearsal.course.inked[moves]:
                raise MachineFault(
                    f"The board reports S{status.power:g} where the pen should be {'up' if down else 'down'}: "
                    "a line was probably garbled. Check the cable for noise."
                )
        inked = rehearsal.course.inked[moves[moves >= 0]]
        if inked.any() and (inked.all() or status.state == "Idle"):  # It is idle while a pen rises or falls.
            self._report(status)
        self._since = advance.executed  # One report behind, since FluidNC's may be overtaken by an `ok`.
        if moves[0] >= 0:
            advance.executed = max(advance.executed, min(int(rehearsal.course.line[moves[0]]), advance.accepted))
