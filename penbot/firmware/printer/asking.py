"""Asking a printer where each stroke ends, without making it wait.

`M114` tells where the last move that the printer has read will end, not where its motors are. So it goes in after a
stroke's last move, and its answer is held back until that move has been executed. Replies carry no checksum, so it
goes in twice, and two answers that differ are dropped.
"""

import re
from collections import deque
from collections.abc import Callable

import numpy as np

from penbot.firmware.dialogue import Advance, Dialogue
from penbot.firmware.printer.guard import Rehearsal
from penbot.firmware.printer.link import Batch, LineRefused, Link
from penbot.ink.arrays import Flags
from penbot.machine.profile import Profile

WHERE = "M114"
_PLACE = re.compile(r"X:(-?\d{1,7}\.\d+) ?Y:(-?\d{1,7}\.\d+)")
_ON_PAPER = 0.99  # Of the pen's way down.


def stroke_ends(rehearsal: Rehearsal, profile: Profile) -> Flags:
    """The lines that draw, and are followed by one that doesn't."""
    down = profile.pen_depth(rehearsal.level) > _ON_PAPER
    draws = down & np.append(False, down[:-1]) & (np.diff(rehearsal.moves.xy_mm) != 0)
    return np.asarray(draws & np.append(~draws[1:], False))


class Asking:
    """A batch, with the questions put in. Its own counts go on being of its own lines."""

    def __init__(self, batch: Batch, ends: Flags, report: Callable[[complex], None]) -> None:
        self._batch, self._report = batch, report
        sizes = 1 + 2 * ends.astype(np.int64)
        self._before: list[int] = np.append(0, np.cumsum(sizes)).tolist()  # Lines on the wire, before each of its own.
        self._own: list[int] = [0, *np.repeat(np.arange(1, len(ends) + 1), sizes).tolist()]  # The reverse.
        lines = [each for line, end in zip(batch.lines, ends, strict=True) for each in (line, *[WHERE] * 2 * int(end))]
        at = batch.advance
        wired = Advance(self._before[at.limit], self._before[at.sent], self._before[at.accepted])
        self._wire = Batch(lines, wired, lambda index: batch.patience_s(self._own[index]), self._accept)
        self._answers: list[complex] = []
        self._held: deque[tuple[int, complex]] = deque()

    def stream(self, link: Link) -> Dialogue[None]:
        advance, wired, dialogue = self._batch.advance, self._wire.advance, link.stream(self._wire)
        try:
            outgoing = next(dialogue)
            while True:
                advance.sent = self._own[wired.sent]
                heard = yield outgoing
                wired.limit = self._before[advance.limit]
                outgoing = dialogue.send(heard)
        except StopIteration:
            return
        except LineRefused as refused:
            refused.index = self._own[refused.index + 1] - 1
            raise

    def release(self) -> None:
        """Report the ends of the strokes that have been executed."""
        while self._held and self._held[0][0] <= self._batch.advance.executed:
            self._report(self._held.popleft()[1])

    def _accept(self) -> None:
        advance, wire = self._batch.advance, self._wire
        if (accepted := self._own[wire.advance.accepted]) > advance.accepted:
            advance.accepted, self._answers = accepted, []
            self._batch.on_accepted()
            self.release()
        else:
            self._answers += [complex(float(at[1]), float(at[2])) for at in map(_PLACE.match, wire.said) if at][-1:]
            if len(self._answers) == 2 and self._answers[0] == self._answers[1]:
                self._held.append((accepted, self._answers[0]))
        wire.said.clear()
