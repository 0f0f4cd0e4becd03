"""One connection to an EiBotBoard, of firmware 2.6.2 or later.

The board can zero its step counters but not set them, and says nothing when it restarts. So the position at
which they were zeroed is kept in two variables that it has for its host's use, with a mark of how far to trust
it. A restart wipes the mark, and so does the vendor's software.
"""

from typing import Literal

import numpy as np

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance, Dialogue, Fix, PositionLost
from penbot.firmware.ebb.encoder import travel_lines
from penbot.firmware.ebb.feed import BUSY, LEAST_SUPPLY, POWER_DIPPED, Feed, PowerLost
from penbot.firmware.ebb.link import SILENCE_S, EbbLink
from penbot.firmware.ebb.pen import Servo
from penbot.firmware.ebb.steps import to_board, to_steps
from penbot.firmware.program import NO_STROKE, Program
from penbot.ink.arrays import Ints
from penbot.machine.profile import Profile

_OLDEST = (2, 6, 2)  # The first with QG.
_DEPTH = 16  # A fifth of a second in hand for a busy host. More would only widen the doubt after a fault.
# Marks, in the variable of SL. From _KEPT up, its low four bits and the 32 of SN hold two numbers of 18 bits.
_UNSURE, _LOST, _KEPT, _BITS = 110, 111, 112, 18
_HALF = 1 << (_BITS - 1)
_DRAINING_S = 40.0


class EbbDriver:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._link, self._servo = profile, EbbLink(), Servo(profile)
        self._depth = 1
        self._mark = 0
        self._offset = np.zeros(2, np.int64)  # The position, less what the counters read.
        self._admitted: Feed | None = None
        self._running: tuple[Feed, Advance] | None = None
        self._power_lost = False

    def connect(self) -> Dialogue[None]:
        link = self._link
        yield from link.greet()
        if link.version < _OLDEST:
            version = ".".join(map(str, link.version))
            raise MachineFault(f"The board has firmware {version}, and penbot needs 2.6.2 or later. Update it.")
        dipped = yield from self._wait_idle()
        deadline_s = link.now_s + SILENCE_S / 2
        while (yield from link.ask("QC", 1))[1] < LEAST_SUPPLY:
            dipped = True
            yield from link.rest()
            if link.now_s > deadline_s:
                raise MachineFault("The motors have no power. Plug in the machine's power supply, and try again.")
        if link.version >= (3,):
            self._depth = min(_DEPTH, (yield from link.ask("QU,2"))[0])
            yield from link.tell(f"CU,4,{self._depth}", f"CU,60,{LEAST_SUPPLY}", "QG")
        if dipped:  # The carriage was free. One that was parked at home is where its owner would have put it.
            fix = yield from self.locate()
            yield from link.tell(
                f"SL,{_LOST if fix.board_mm or fix.count == 'lost' else 0}", *["CS"] * (not fix.board_mm)
            )

    def admit(self, program: Program) -> Dialogue[None]:
        self._admitted = Feed(program, self._profile, self._link, self._depth)
        if (yield from self.locate()).count == "lost":
            raise PositionLost("The board has lost its position. Move the pen home by hand, and set zero there.")

    def run(self, program: Program, advance: Advance) -> Dialogue[None]:
        if self._admitted is None or self._admitted.program is not program:
            self._admitted = Feed(program, self._profile, self._link, self._depth)
        yield from self._link.tell("QG")  # A press from before the run asks for nothing.
        steps = yield from self._position()
        if advance.sent:
            if self._mark < _KEPT or (steps != self._admitted.course.steps[advance.sent]).any():
                raise PositionLost("The pen is not where the job paused: the board may have restarted.")
            if not self._admitted.course.pen_down[advance.sent - 1]:
                yield from self._link.tell(*self._servo.lift)  # The servo's power may have timed out in the pause.
        else:
            if self._mark < _KEPT:
                yield from self._count_from(steps)
            if steps.any():
                yield from self.lift(None)
                yield from self.travel(0j)
        yield from self._feed(self._admitted, advance, -self._offset)
        if self._servo.leave != self._servo.lift and program.lines[advance.sent - 1] in self._servo.leave:
            yield from self._move_pen(self._servo.lift)  # A pause finds the pen only just off the paper.

    def stop(self) -> Dialogue[None]:
        halt = self._running[0].braking(self._running[1]) if self._running else None
        if halt is None:
            # Firmware 2's ES would drop the end of a travel but not the pen command after it. Its FIFO is soon empty.
            halt = ["ES"] * (self._link.version >= (3,))
        self._running = None
        yield from self._link.greet([*halt, *self._servo.opening()])  # A restarted board has forgotten the heights.
        yield from self.lift(None)
        if self._power_lost or (yield from self._link.ask("QC", 1))[1] < LEAST_SUPPLY:
            yield from self._link.tell(f"SL,{_LOST}", "QG")
            self._power_lost = False

    def locate(self) -> Dialogue[Fix]:
        steps = yield from self._position()
        count: Literal["kept", "lost", "unsure"] = "kept" if self._mark >= _KEPT else "unsure"
        # Steps with no mark were counted from nobody knows where.
        if self._mark == _LOST or (self._mark < _UNSURE and steps.any()):
            count = "lost"
        return Fix(complex(to_board(steps, self._profile)), None, count)

    def lift(self, level_now: float | None) -> Dialogue[None]:
        yield from self._move_pen(self._servo.opening())

    def set_pen(self, level: float) -> Dialogue[None]:
        yield from self._move_pen(self._servo.set_level(level))

    def travel(self, board_mm: complex) -> Dialogue[None]:
        steps = yield from self._position()
        if self._mark < _UNSURE and not steps.any():
            yield from self._link.tell("EM,1,1", f"SL,{_UNSURE}")
        lines = tuple(travel_lines(to_steps(board_mm, self._profile) - steps, self._profile))
        if lines:
            program = Program(lines, np.full(len(lines), NO_STROKE), 0.0)
            feed = Feed(program, self._profile, self._link, self._depth, bounded=False)
            yield from self._feed(feed, Advance(len(lines)), steps - self._offset)

    def home(self) -> Dialogue[None]:
        raise MachineFault("penbot can't home an EiBotBoard. Move the pen home by hand, and set zero there.")

    def set_position(self, board_mm: complex) -> Dialogue[None]:
        yield from self._count_from(to_steps(board_mm, self._profile))

    def _feed(self, feed: Feed, advance: Advance, zero: Ints) -> Dialogue[None]:
        self._running = feed, advance
        try:
            yield from feed.run(advance, zero)
        except MachineFault as fault:
            # What the board is doing is now unknown, so nothing may be added to it, not even a braking move.
            self._running, self._power_lost = None, isinstance(fault, PowerLost)
            raise
        self._running = None

    def _position(self) -> Dialogue[Ints]:
        (self._mark,) = yield from self._link.ask("QL")
        self._offset = np.zeros(2, np.int64)
        if self._mark >= 2**7:
            self._mark = 0
        if self._mark >= _KEPT:
            packed = (self._mark - _KEPT) << 32 | (yield from self._link.ask("QN"))[0]
            self._offset = np.array(divmod(packed, 1 << _BITS)) - _HALF
        return self._offset + (yield from self._link.ask("QS"))

    def _count_from(self, steps: Ints) -> Dialogue[None]:
        """EM holds the motors at 1/16 step, and zeroes the counters. The mark is lost while the two disagree."""
        one, two = (steps + _HALF).tolist()
        high, low = divmod(one << _BITS | two, 1 << 32)
        yield from self._link.tell(f"SL,{_LOST}", "EM,1,1", f"SN,{low}", f"SL,{_KEPT + high}", "QG")
        if ((yield from self._position()) != steps).any() or self._mark < _KEPT:
            raise PositionLost("The board didn't take its position. Check the cable for noise, and set zero again.")

    def _move_pen(self, lines: list[str]) -> Dialogue[None]:
        yield from self._link.tell(*lines, patience_s=self._servo.longest_s)
        self._power_lost |= yield from self._wait_idle()

    def _wait_idle(self) -> Dialogue[bool]:
        """Returns whether the board saw its motor power dip."""
        seen, started_s = 0, None
        while True:
            (status,) = yield from self._link.ask("QG", 1)
            seen, started_s = seen | status, started_s or self._link.now_s
            if not status & BUSY:
                return self._link.version >= (3,) and bool(seen & POWER_DIPPED)
            if self._link.now_s - started_s > _DRAINING_S:
                raise MachineFault("The board is busy with another program's moves. Wait for it to stop.")
            yield from self._link.rest()
