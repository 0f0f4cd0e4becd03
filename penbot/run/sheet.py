"""One program on one sheet: what is certainly drawn at each instant, and the stops between strokes."""

from collections.abc import Callable, Iterator, Mapping
from typing import Protocol

import numpy as np

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance
from penbot.firmware.program import NO_STROKE
from penbot.ink.arrays import Ints
from penbot.run.operator import Operator
from penbot.run.streamer import Progress

PAUSED = "Paused, with the pen up. Leave the machine and the sheet as they are."
Note = Callable[[int, int], None]  # The first stroke that is not certainly finished, and the last that may have begun.


class Sheetwork(Protocol):
    """A program, on the machine that is to run it. An arm's lines are the rows of its trajectory."""

    @property
    def stroke(self) -> Ints:
        """Of each line. The machine can wait after a stroke's last."""

    def go(self, advance: Advance, watch: Callable[[], None]) -> float:
        """Run up to the limit, calling `watch` before each write, and lift the pen. Returns the seconds taken."""

    def recheck(self) -> None:
        """After a wait for a person."""


class Inspector(Protocol):
    def hold(self, finished: int, reach: int) -> int | None:
        """Asked before each write, with what `Note` is told: the stroke to stop before, which is beyond `reach`."""

    def review(self, strokes: int) -> bool:
        """The machine waits there with its pen up. False if it was made to move, so that this work can't go on."""


def run_sheet(
    work: Sheetwork,
    *,
    note: Note,
    progress: Progress,
    operator: Operator | None,
    requests: Mapping[int, str],
    inspector: Inspector | None = None,
) -> Iterator[float]:
    """Run an admitted program, and yield the seconds that it takes from each wait to the next.

    `note` is called before the lines that it speaks of are sent. `requests` are what the operator must do, by the
    stroke that they come before.
    """
    stroke, count = work.stroke, len(work.stroke)
    # By the number of lines executed, and by the number sent.
    marked = np.append(np.where(stroke == NO_STROKE, np.inf, stroke), stroke.max(initial=NO_STROKE) + 1)
    finished = np.minimum.accumulate(marked[::-1])[::-1].astype(np.int64)
    reach = np.maximum.accumulate(np.append(NO_STROKE, stroke))
    rests = np.flatnonzero((np.diff(finished) > 0) & (stroke != NO_STROKE)) + 1
    stops = {int(np.searchsorted(finished, before)): request for before, request in requests.items()}
    advance, pausing, reported = Advance(count), False, 0
    held_at = count  # The line.
    finished_at, reach_at = finished.data, reach.data  # These give plain integers, and sooner.

    def watch() -> None:
        nonlocal pausing, reported, held_at
        done, reached = finished_at[advance.executed], reach_at[advance.sent]
        note(done, reached)
        if advance.accepted != reported:
            reported = advance.accepted
            progress(reported, count)
        if not pausing and (advance.pause_asked or (operator and operator.pause_wanted())):
            pausing = True
            advance.limit = int(rests[rests >= advance.sent].min(initial=advance.limit))
        if inspector and (hold := inspector.hold(done, reached)):
            held_at = max(int(np.searchsorted(finished, hold)), advance.sent) if hold < finished[-1] else count
            advance.limit = min(advance.limit, held_at)

    while True:
        advance.limit = min((line for line in stops if line > advance.sent), default=count)
        try:
            taken_s = work.go(advance, watch)
        finally:
            note(finished_at[advance.executed], reach_at[advance.sent])  # Stopping may have shown that more was drawn.
        yield taken_s
        if advance.sent >= count:
            return
        if inspector and advance.sent == held_at:
            held_at = count
            if not inspector.review(int(finished[advance.sent])):
                return
            if not pausing and advance.sent not in stops:
                continue
        if operator is None:
            raise MachineFault("The machine's pause button was pressed, and there is nobody to ask about going on.")
        operator.wait(stops.pop(advance.sent, PAUSED))
        work.recheck()
        pausing = advance.pause_asked = False
