"""Streaming a program, and working out how much of it is on the paper.

A command is answered when it enters the FIFO. So once a FIFO's depth and one more have been answered after it, it
has run. That isn't enough: with no motor power the board counts steps all the same. A line counts as executed
only when a later poll has found the power on and the counters where the program should have put them.
"""

from collections import deque

import numpy as np

from penbot.errors import BadInput, MachineFault
from penbot.firmware.dialogue import Advance, Dialogue, PositionLost
from penbot.firmware.ebb.guard import rehearse
from penbot.firmware.ebb.link import WINDOW, Answer, EbbLink, Refused
from penbot.firmware.ebb.pace import LONGEST_MS, PULL_MM
from penbot.firmware.ebb.slices import constant_speed_lines
from penbot.firmware.ebb.steps import to_board
from penbot.firmware.program import Program
from penbot.ink.arrays import Ints
from penbot.machine.ebb import Ebb
from penbot.machine.profile import Profile

BUSY, BUTTON, POWER_DIPPED = 0x0F, 0x20, 0x40  # In the answer to QG.
LEAST_SUPPLY = 250  # From QC: about 7.4 V. The machines come with 9 V.
_POLL_MS = 75


class PowerLost(PositionLost):
    def __init__(self) -> None:
        super().__init__("The motors lost their power. Check the power supply, then move the pen home by hand.")


class Feed:
    """One program on one board."""

    def __init__(self, program: Program, profile: Profile, link: EbbLink, depth: int, bounded: bool = True) -> None:
        self.program, self._profile, self._link, self._depth = program, profile, link, depth
        course = self.course = rehearse(program, profile, bounded)
        self._lines, lasts_ms = list(program.lines), np.diff(course.times_ms)
        self._queued = np.flatnonzero(course.queued)
        self._patience_s = float(lasts_ms.max(initial=0)) / 1000
        self._polls = ("QG", "QS") if link.version >= (3,) else ("QG", "QC", "QS")
        self._written = 0  # A line is marked as sent before its write, which an interruption may prevent.
        if link.version < (3,):
            # The same steps in the same time, but at one speed within each slice.
            timed = np.flatnonzero(course.timed)
            curved = (lasts_ms[timed] > LONGEST_MS) & (course.bow_steps[timed] > PULL_MM * profile.x.steps_per_mm)
            for index in timed[curved | (lasts_ms[timed] % 1 > 0)][:1]:
                raise BadInput(f"Can't send {program.describe_line(index)}: it needs EBB firmware 3. Update the board.")
            steady = constant_speed_lines(lasts_ms[timed].astype(np.int64), np.diff(course.steps, axis=0)[timed])
            for index, line in zip(timed.tolist(), steady, strict=True):
                self._lines[index] = line

    def run(self, advance: Advance, zero: Ints) -> Dialogue[None]:
        """`zero` is what the counters read at the program's zero."""
        link, times_ms = self._link, self.course.times_ms.data  # It gives plain numbers, which are quicker.
        polled_ms = times_ms[advance.sent]
        asked: deque[str] = deque()
        powered = False
        self._written = advance.sent
        while advance.sent < advance.limit or link.waiting:
            outgoing: list[str] = []
            while len(link.waiting) + len(outgoing) < WINDOW and (asked or advance.sent < advance.limit):
                if asked:
                    outgoing.append(asked.popleft())
                    continue
                outgoing.append(self._lines[advance.sent])
                advance.sent += 1
                if times_ms[advance.sent] - polled_ms >= _POLL_MS:
                    asked, polled_ms = deque(self._polls), times_ms[advance.sent]
            yield from link.exchange(outgoing, self._patience_s)
            self._written = advance.sent
            try:
                while answered := link.answer():
                    command, answer = answered
                    if command not in self._polls:
                        advance.accepted += 1
                    elif command != "QS":
                        powered = self._heed(command, answer, advance)
                    elif answer:
                        done = self._surely_run(advance)
                        self._check_place(answer - zero, done, advance.accepted)
                        if advance.reported_mm is not None and self._on_ink(answer - zero, done, advance.accepted):
                            advance.reported_mm.append(complex(to_board(answer - zero, self._profile)))
                        advance.executed = done if powered else advance.executed
            except Refused as refused:
                line = self.program.describe_line(min(advance.accepted, len(self._lines) - 1))
                raise MachineFault(
                    f"The board said {refused.words} near {line}. Check the cable for noise."
                ) from refused
        yield from self._finish(advance, zero)

    def braking(self, advance: Advance) -> list[str] | None:
        """Moves that end a fast travel gently, as a dead stop could lose steps. None if a dead stop is safe."""
        course, first, end = self.course, self._surely_run(advance), self._written
        steps_ms = (
            np.diff(course.steps[first : end + 1], axis=0)
            / np.maximum(np.diff(course.times_ms[first : end + 1]), 1)[:, None]
        )
        speeds_mm_s = 1000 * np.abs(to_board(steps_ms, self._profile)) * ~course.pen_down[first:end]
        if not (speeds_mm_s > self._profile.feed_mm_min / 60).any():
            return None
        count = int(1000 * speeds_mm_s[-1] / self._profile.firmware_as(Ebb).travel_mm_s2 / LONGEST_MS)
        shares = np.arange(count - 1, 0, -1)[:, None] / count
        return constant_speed_lines(
            np.full(len(shares), LONGEST_MS), (shares * steps_ms[-1] * LONGEST_MS).astype(np.int64)
        )

    def _finish(self, advance: Advance, zero: Ints) -> Dialogue[None]:
        link, waited_s = self._link, self._link.now_s
        left_s = (self.course.times_ms[advance.sent] - self.course.times_ms[advance.executed]) / 1000
        while (status := (yield from link.ask("QG", 1)))[0] & (BUSY | BUTTON | POWER_DIPPED):
            self._heed("QG", status, advance)
            if link.now_s - waited_s > left_s + 5 and status[0] & BUSY:
                raise MachineFault("The board is still moving after its last command. Check the cable for noise.")
            if not status[0] & BUSY:
                break
        self._heed("QC", (yield from link.ask("QC", 1)), advance)
        self._check_place((yield from link.ask("QS")) - zero, advance.sent, advance.sent)
        advance.executed = advance.sent

    def _heed(self, query: str, answer: Answer, advance: Advance) -> bool:
        """Whether the answer shows that the motors have power. Firmware 3 watches for a dip by itself."""
        if answer is None:
            return False
        watches = self._link.version >= (3,)
        if answer[1] < LEAST_SUPPLY if query == "QC" else watches and answer[0] & POWER_DIPPED:
            raise PowerLost
        advance.pause_asked |= query == "QG" and bool(answer[0] & BUTTON)
        return query == "QC" or watches

    def _surely_run(self, advance: Advance) -> int:
        oldest = int(self._queued.searchsorted(advance.accepted)) - self._depth - 1
        return max(advance.executed, int(self._queued[oldest]) if oldest >= 0 else 0)

    def _on_ink(self, steps: Ints, first: int, end: int) -> bool:
        """Whether the pen is down on each of the lines from `first` to `end` that may pass there."""
        course = self.course
        starts, ends = course.steps[first:end], course.steps[first + 1 : end + 1]
        beyond = np.maximum(np.minimum(starts, ends) - steps, steps - np.maximum(starts, ends)).max(axis=1)
        down = course.pen_down[first:end][beyond <= course.bow_steps[first:end] + 1]
        return bool(len(down) and down.all())

    def _check_place(self, steps: Ints, first: int, end: int) -> None:
        """The counters must lie along the lines from `first` to `end`."""
        slack = max(self.course.bow_steps[first:end].tolist(), default=-1) + 1
        for count, passed in zip(steps.tolist(), self.course.steps[first : end + 1].T.tolist(), strict=True):
            if not min(passed) - slack <= count <= max(passed) + slack:
                raise MachineFault("The board's step count is not the job's: it restarted, or the cable is noisy.")
