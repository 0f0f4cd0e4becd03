"""In the machine's process: stands for the person, who is elsewhere, and tells them what the job does."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from penbot.ink.drawing import Drawing
from penbot.ink.trace import Trace
from penbot.job.drive.pens import pens_of
from penbot.job.drive.state import InkLog, Question
from penbot.run.journal import Mark
from penbot.run.sheet import PAUSED

if TYPE_CHECKING:
    from penbot.check.report import Report

NAP_S = 0.05  # No wait is longer, since a stop is only heard between them.
_NEWS_S = 0.08
_LOOKING_SHARE = 0.2  # Of the time, at the most, goes into working out the simulator's paper.
_MOST_LAG_S = 0.25  # A simulator that is further behind does not hurry to catch up.
_HEIGHT_KEYS = {"U": "Up 5 steps", "u": "Up", "d": "Down", "D": "Down 5 steps", "enter": "That's it"}
_TERMINAL_TALK = re.compile(r" To go on, run penbot resume.*|; penbot resume can go on|, then Enter \(.*\)")


def plain(sentence: str) -> str:
    """Without the advice that is only for a terminal."""
    return _TERMINAL_TALK.sub("", sentence)


class Attendant:
    """An Operator and an Onlooker. `tell` takes changes to the DriveState, and never waits."""

    def __init__(self, tell: Callable[..., None]) -> None:
        self._tell, self._numbers = tell, count(1)
        self.answers: SimpleQueue[tuple[int, str]] = SimpleQueue()
        self.pace: float | None = 1.0
        self.begin(simulated=False)
        self.pausing = False

    def begin(self, *, simulated: bool) -> None:
        self._simulated, self._from_stroke, self._share = simulated, 0, 0.0
        self._inks: defaultdict[int, InkLog] = defaultdict(InkLog)
        self.pages: Sequence[Drawing] = ()  # Of the job that is being run.
        self._latest: tuple[Mark, Callable[[], Trace]] | None = None
        self._news_s, self._due_s, self._clock_s = 0.0, 0.0, math.inf

    @property
    def has_seen(self) -> bool:
        return self._latest is not None

    def choose(self, question: str, answers: Mapping[str, str]) -> str:
        self.report()
        words = {key: plain(meaning) or key for key, meaning in answers.items()}
        asked = Question(next(self._numbers), plain(question), words)
        self._tell(question=asked, **({"phase": "paused"} if question == PAUSED else {}))
        while True:
            with suppress(Empty):
                number, key = self.answers.get(timeout=NAP_S)
                if number == asked.number:
                    return key

    def wait(self, request: str) -> None:
        self.choose(request, {"go": "go on"})

    def key(self, legend: str) -> str:
        return self.choose(legend, _HEIGHT_KEYS)

    def pause_wanted(self) -> bool:
        return self.pausing

    def progress(self, page: int, done: int, total: int) -> None:
        self._share = done / total

    def see(self, mark: Mark, clock_s: float, paper: Callable[[], Trace]) -> None:
        if self._latest is None or self._latest[0].page != mark.page:
            self._from_stroke, self._share = mark.finished, 0.0
        self._latest = mark, paper
        if self._simulated:
            self._keep_pace(clock_s)
        if (began_s := time.monotonic()) >= self._news_s:
            self.report()
            self._news_s = began_s + max(_NEWS_S, (time.monotonic() - began_s) / _LOOKING_SHARE)

    def suspect(self, page: int, report: "Report") -> None:
        self._tell(reports={page: report})

    def report(self) -> None:
        if self._latest:
            mark, paper = self._latest
            if self._simulated:
                self.show(mark.page, paper())
            self._tell(page=mark.page, strokes=mark.finished, from_stroke=self._from_stroke, share=self._share)

    def show(self, page: int, paper: Trace) -> None:
        self._tell(ink=(page, self._inks[page].change_to(paper, pens_of(paper, self.pages[page]))))

    def _keep_pace(self, clock_s: float) -> None:
        passed_s, self._clock_s = max(clock_s - self._clock_s, 0.0), clock_s
        if pace := self.pace:
            self._due_s = max(self._due_s, time.monotonic() - _MOST_LAG_S) + passed_s / pace
            time.sleep(min(max(self._due_s - time.monotonic(), 0.0), _MOST_LAG_S))
