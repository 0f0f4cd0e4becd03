"""A plotter that is ready for a job."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

from penbot.firmware.dialogue import Advance
from penbot.firmware.program import Program
from penbot.ink.arrays import Ints
from penbot.ink.trace import Trace
from penbot.job.model import Job
from penbot.job.operate.course import could_be_at, outline, remainder
from penbot.job.operate.ports import Answers, Port
from penbot.machine.profile import Profile
from penbot.run.journal import Mark
from penbot.run.position import Tracker
from penbot.sim.machine import SimulatedMachine


class _Reports:
    """Where the board has said that the pen was on one sheet. Nothing is known between them, so each is a dot."""

    def __init__(self, profile: Profile, clock: Callable[[], float]) -> None:
        self._profile, self._clock = profile, clock
        self._rows: list[tuple[float, complex]] = []  # Only ever extended, since another thread reads it.

    def take(self, reported_mm: list[complex]) -> None:
        if reported_mm:
            now_s = self._clock()
            self._rows += [(now_s, board_mm) for board_mm in reported_mm]
            reported_mm.clear()

    def after(self, time_s: float) -> Trace:
        rows = self._rows[bisect_right(self._rows, time_s, key=lambda row: row[0]) :]
        times_s, board_mm = np.array([row[0] for row in rows]), np.array([row[1] for row in rows], complex)
        return Trace(self._profile.to_machine(board_mm), np.arange(len(rows) + 1), times_s, "steps")


@dataclass(frozen=True)
class _Work:
    tracker: Tracker
    program: Program
    reports: _Reports | None  # None where the paper itself is seen.

    @property
    def stroke(self) -> Ints:
        return self.program.stroke

    def go(self, advance: Advance, watch: Callable[[], None]) -> float:
        session = self.tracker.session
        reported_mm: list[complex] = []
        advance.reported_mm = reported_mm if self.reports else None

        def collect() -> None:
            if self.reports:
                self.reports.take(reported_mm)

        def between() -> None:
            if reported_mm:
                collect()
            watch()

        try:
            with self.tracker.moving():
                started_s = session.clock()
                session.talk(session.driver.run(self.program, advance), between)
                return session.clock() - started_s
        finally:
            collect()  # A stop may have told more.

    def recheck(self) -> None:
        self.tracker.recheck()


class PlotterStation:
    def __init__(self, job: Job, tracker: Tracker, answers: Answers) -> None:
        self._job, self._tracker, self._session, self._answers = job, tracker, tracker.session, answers
        self._machine = machine if isinstance(machine := self._session.transport, SimulatedMachine) else None
        self._epoch_s = 0.0 if self._machine else self._session.clock()  # Simulated paper has its own times.
        self._page, self._reports = 0, _Reports(job.plotter, self.clock)

    def clock(self) -> float:
        return self._session.clock() - self._epoch_s

    def begin(self, page: int, *, frame: bool) -> bool:
        session = self._session
        for program in self._job.programs()[page + (not frame) :]:  # A fault on the last page must not wait.
            session.talk(session.driver.admit(program))
        if not frame:
            return True
        with self._tracker.moving():
            for corner_mm in [*outline(self._job), 0j]:
                session.talk(session.driver.travel(corner_mm))
        wanted = self._answers.agree("That was the outline of the ink. Write it there?")
        if self._answers.operator:
            self.recheck()
        return wanted

    def work(self, page: int, stroke: int) -> _Work:
        if page != self._page:
            self._page, self._reports = page, _Reports(self._job.plotter, self.clock)
        return self._admitted(remainder(self._job.programs()[page], self._session.profile, stroke))

    def patch(self, repair: Job) -> _Work:
        return self._admitted(repair.programs()[0])

    def _admitted(self, program: Program) -> _Work:
        self._session.talk(self._session.driver.admit(program))
        return _Work(self._tracker, program, None if self._machine else self._reports)

    def recheck(self) -> None:
        self._tracker.recheck()

    def seen(self) -> Trace:
        return self._machine.paper() if self._machine else self._reports.after(-np.inf)

    def seen_since(self, time_s: float) -> Trace:
        return self._machine.paper().since(time_s) if self._machine else self._reports.after(time_s)


@contextmanager
def open_plotter(
    job: Job, port: Port, answers: Answers, mark: Mark, earlier_key: str | None
) -> Iterator[PlotterStation]:
    """Connect, lift the pen and settle the position."""
    with port.connect(job.plotter, answers) as tracker:
        port.require_heights(job.plotter, answers, stated=job.heights_stated)
        port.establish(tracker, answers, partial(could_be_at, job, mark) if mark.reach >= 0 else None, earlier_key)
        yield PlotterStation(job, tracker, answers)
