"""Screening a sheet's ink while the machine moves, without keeping it waiting."""

import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from penbot.check.screen import Screen
from penbot.job.live.witness import Witness

_LOOK_S = 0.25
_LATE_S = 2.0  # After a stroke, for a tablet's program to write it down.
_WIDER = 1.5
_PAPER_SHARE = 1 / 32
_SWITCH_S = 0.0005  # Python's usual 5 ms would make an arm's setpoints late.


class Lookout:
    """In real time the looks are taken on another thread, and one that is not over is never waited for.

    In virtual time nothing can starve, so they are taken in turn. The simulator lays all its paper afresh for each,
    so they are spaced by a share of the time so far, which keeps their cost in proportion to the job.
    """

    def __init__(self, screen: Screen, witness: Witness, clock: Callable[[], float], *, real_time: bool) -> None:
        self._screen, self._witness, self._clock = screen, witness, clock
        self._late_s = _LATE_S if witness.foreign else 0.0
        self._share = 0.0 if real_time or witness.foreign else _PAPER_SHARE
        self._started_s = self._next_s = clock()
        self._finished: deque[tuple[float, int]] = deque()
        self._due = self._begun = 0
        self._thread = ThreadPoolExecutor(1) if real_time else None
        self._look: Future[bool] | None = None
        self._switch_s = sys.getswitchinterval()
        if real_time:
            sys.setswitchinterval(_SWITCH_S)

    def suspects(self, finished: int, reach: int) -> bool:
        """Called before each write to the machine."""
        self._begun = reach + 1
        if self._look:
            if not self._look.done():
                return False
            look, self._look = self._look, None
            if look.result():
                return True
        if (now_s := self._clock()) < self._next_s:
            return False
        self._next_s = now_s + max(_LOOK_S, self._share * (now_s - self._started_s))
        self._finished.append((now_s, finished))
        while self._finished and self._finished[0][0] <= now_s - self._late_s:
            self._due = self._finished.popleft()[1]
        if self._thread is None:
            return self._judge(self._due)
        self._look = self._thread.submit(self._judge, self._due)
        return False

    def rest(self) -> None:
        """End the look in hand, so that the witness and the screen are this thread's again."""
        look, self._look = self._look, None
        if look:
            look.result()

    def relax(self) -> None:
        """After a stop for nothing: the capture is rougher or later than was thought. So such stops are few."""
        self._screen.tolerance_mm *= _WIDER
        self._late_s *= _WIDER

    def close(self) -> None:
        if self._thread:
            self._thread.shutdown()
            sys.setswitchinterval(self._switch_s)

    def _judge(self, due: int) -> bool:
        return self._screen.finds_fault(self._witness.news(), due, self._begun)
