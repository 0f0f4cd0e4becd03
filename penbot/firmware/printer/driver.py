"""What driving a printer comes to on any firmware."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

import numpy as np

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance, Dialogue, Fix, PositionLost
from penbot.firmware.gcode.words import number
from penbot.firmware.printer.asking import WHERE, Asking, stroke_ends
from penbot.firmware.printer.dialect import FINISH, HOME, MODES, Dialect
from penbot.firmware.printer.guard import Rehearsal, rehearse
from penbot.firmware.printer.link import SILENCE_S, Batch, LineRefused, Link
from penbot.firmware.program import Program
from penbot.machine.pens import SwitchedPen, ZPen

Count = Literal["kept", "lost", "unsure"]
DECIMAL = r"-?\d+\.\d+"
_HOMING_S = 120.0
_QUEUED_LINES = 32  # As many as may have to run before a line is answered.
_SLOWER = 3  # How much longer than at full speed moves may take.


class PrinterDriver(ABC):
    """Z is never homed. X and Y are homed once a connection, since a printer can't say whose count it holds."""

    def __init__(self, dialect: Dialect, link: Link) -> None:
        self._dialect, self._profile, self._link = dialect, dialect.profile, link
        self._located_at: int | None = None  # The link's count of restarts, when the position was last set.
        self._jolted = False  # An abrupt stop may have lost steps, so the next program homes again.
        self._lifted_at = 0  # The same, when the pen's height was last known.
        self._advance = Advance(0)
        self._run_at = 0
        self._answers_at_once = True  # Being asked for its position doesn't hold up the motion.
        self._patience_s: Callable[[int], float] = lambda _: SILENCE_S
        self._rehearsed: tuple[Program, Rehearsal] | None = None

    @abstractmethod
    def _identify(self) -> Dialogue[None]:
        """Get in step with the board, and refuse one that is not what the profile says."""

    @abstractmethod
    def _count(self, board_mm: complex) -> Dialogue[Count]:
        """The evidence for the X and Y that the board reports."""

    @abstractmethod
    def _unlock(self) -> Dialogue[None]:
        """Let the pen be raised, whatever state the board is in."""

    @abstractmethod
    def _declare(self, board_mm: complex) -> Dialogue[None]:
        """What must come before `G92` for the board to move freely from there."""

    @abstractmethod
    def _follow(self, batch: Batch, rehearsal: Rehearsal) -> Callable[[], None]:
        """What raises `executed` each time that a line of this batch is accepted."""

    @abstractmethod
    def _come_to_rest(self, patience_s: float) -> Dialogue[bool]:
        """Get in step, end the motion that is queued, and say whether all of it ran."""

    def connect(self) -> Dialogue[None]:
        yield from self._identify()
        targets = yield from self._link.ask("M105", rf"[TBC]\d?: ?{DECIMAL} ?/({DECIMAL})")
        if any(map(float, targets)):
            raise MachineFault("One of the printer's heaters is on, so it may be printing. Let it finish and cool.")

    def run(self, program: Program, advance: Advance) -> Dialogue[None]:
        link, rehearsal = self._link, self._rehearse(program)
        self._advance, self._run_at = advance, link.restarts
        if advance.sent == 0:
            yield from self._unlock()
            if self._profile.homes and (self._jolted or not self._located):
                yield from self.home()
            self._run_at = link.restarts
        else:
            yield from self._need_position("during the pause")
        # These serve a file that runs with no driver. Here the position is known already.
        opening, skipped = len(self._dialect.opening()), {*self._dialect.pen_on_paper(), HOME}
        lines = [MODES[-1] if line in skipped else line for line in program.lines[:opening]]
        self._patience_s = self._patience(rehearsal)
        batch = Batch([*lines, *program.lines[opening:]], advance, self._patience_s)
        batch.on_accepted = self._follow(batch, rehearsal)
        asking = None
        if advance.reported_mm is not None and self._answers_at_once:
            asking = Asking(batch, stroke_ends(rehearsal, self._profile), advance.reported_mm.append)
        try:
            yield from asking.stream(link) if asking else link.stream(batch)
        except LineRefused as refused:
            raise MachineFault(
                f"The printer refused {program.describe_line(refused.index)}, saying {refused.reason[:100]!a}. "
                "Check that it is the machine named, and that the profile's travel is the printer's."
            ) from refused
        yield from link.command([FINISH], self._patience_s(advance.accepted))
        yield from self._need_position("before the job's end")
        advance.executed = advance.accepted
        if asking:
            asking.release()
        if isinstance(pen := self._profile.pen, ZPen) and pen.clear_mm and advance.sent < len(program.lines):
            yield from self.lift(None)  # A pause may come in a low hop.

    def stop(self) -> Dialogue[None]:
        link, patience_s = self._link, self._patience_s(self._advance.accepted)
        if self._profile.homes and not self._located:
            patience_s = _HOMING_S
        try:
            all_ran = yield from self._come_to_rest(patience_s)
        except MachineFault as fault:
            pen = self._profile.pen
            # It may have restarted unheard, and call this height 0.
            rises = not isinstance(pen, ZPen) or pen.up_mm * (pen.up_mm - pen.down_mm) >= 0
            in_job = self._advance.executed < self._advance.sent and link.restarts == self._run_at
            if rises and in_job and not isinstance(fault, PositionLost):
                yield from link.shout([*MODES, *self._dialect.words.lift(pen)])
            raise
        if all_ran and link.restarts == self._run_at:
            self._advance.executed = self._advance.accepted
        # After a restart the pen's height is unknown. Taken to be on the paper, it can only rise.
        yield from self.lift(None if link.restarts == self._lifted_at else self._profile.pen.levels[1])

    def locate(self) -> Dialogue[Fix]:
        board_mm, z_mm = yield from self._position()
        count, pen = (yield from self._count(board_mm)), self._profile.pen
        if not isinstance(pen, ZPen):
            return Fix(board_mm, None, count)
        # penbot leaves Z no higher than this. Another program counts it from the bed, not from the pen's tip.
        foreign = count == "kept" and not self._located and z_mm > pen.up_mm + 0.01
        return Fix(board_mm, z_mm, "unsure" if foreign else count)

    def lift(self, level_now: float | None) -> Dialogue[None]:
        yield from self._unlock()
        pen, self._lifted_at = self._profile.pen, self._link.restarts
        declare = [f"G92 Z{number(level_now)}"] if isinstance(pen, ZPen) and level_now is not None else []
        yield from self._move([*declare, *self._dialect.words.lift(pen)])

    def set_pen(self, level: float) -> Dialogue[None]:
        yield from self._unlock()
        pen = self._profile.pen
        wait_s = max(pen.up_s, pen.down_s) if isinstance(pen, SwitchedPen) else 0.0
        yield from self._move(self._dialect.words.set_pen(pen, level, wait_s))

    def travel(self, board_mm: complex) -> Dialogue[None]:
        yield from self._move([self._dialect.travel(board_mm)])

    def home(self) -> Dialogue[None]:
        yield from self.lift(None)
        self._located_at, self._jolted = None, False
        yield from self._link.command([HOME, FINISH], _HOMING_S)
        yield from self.lift(None)  # Homing may have raised Z further.
        self._located_at = self._link.restarts

    def set_position(self, board_mm: complex) -> Dialogue[None]:
        yield from self._declare(board_mm)
        self._jolted = False
        yield from self._link.command([*MODES, f"G92 X{number(board_mm.real)} Y{number(board_mm.imag)}"])
        self._located_at = self._link.restarts

    @property
    def _located(self) -> bool:
        return self._located_at == self._link.restarts

    def _need_position(self, when: str) -> Dialogue[None]:
        if self._located_at is not None and (yield from self._count(0j)) == "lost":
            raise PositionLost(f"The printer lost its position {when}. Resume the job, to find it again.")

    def _position(self) -> Dialogue[tuple[complex, float]]:
        found = yield from self._link.ask(WHERE, rf"(?m)^X:{DECIMAL} ?Y:{DECIMAL}(?: ?Z:{DECIMAL})?")
        if not found:
            raise MachineFault("The printer didn't report its position. Restart it and try again.")
        x_mm, y_mm, z_mm, *_ = *map(float, re.findall(DECIMAL, found[-1])), 0.0
        return complex(x_mm, y_mm), z_mm

    def _move(self, lines: list[str]) -> Dialogue[None]:
        profile, pen = self._profile, self._profile.pen
        spans = [(axis.travel_mm, axis) for axis in (profile.x, profile.y)]
        z_s = 60 * (pen.max_mm - pen.min_mm) / pen.max_rate_mm_min if isinstance(pen, ZPen) else 0.0
        longest_s = max(z_s, *(60 * span_mm / axis.max_rate_mm_min for span_mm, axis in spans))
        yield from self._link.command([*MODES, *lines, FINISH], SILENCE_S + _SLOWER * longest_s)

    def _rehearse(self, program: Program) -> Rehearsal:
        if not self._rehearsed or self._rehearsed[0] is not program:
            self._rehearsed = program, rehearse(program, self._dialect)
        return self._rehearsed[1]

    def _patience(self, rehearsal: Rehearsal) -> Callable[[int], float]:
        moves, (x, y, z) = rehearsal.moves, self._profile.motors
        across_mm, up_mm = np.abs(np.diff(moves.xy_mm)), np.abs(np.diff(moves.z_mm))
        feed_mm_min = np.minimum(moves.feed_mm_min, min(x.max_rate_mm_min, y.max_rate_mm_min))
        line_s = 60 * (across_mm / feed_mm_min + up_mm / np.minimum(feed_mm_min, z.max_rate_mm_min)) + rehearsal.wait_s
        # The first moves may start anywhere, such as at home.
        line_s[0] += 60 * abs(self._dialect.home_mm) / self._dialect.rapid_mm_min
        before_s, index = np.append(0, np.cumsum(line_s)), np.arange(len(line_s) + 1)
        queued_s = before_s[np.minimum(index + 4, len(line_s))] - before_s[np.maximum(index - _QUEUED_LINES, 0)]
        return (SILENCE_S + _SLOWER * queued_s).item
