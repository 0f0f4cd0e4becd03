"""One sheet on an open machine: asks for paper and pens, writes, watches the ink, and notes how far it has got."""

import math
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from penbot.errors import BadInput, MachineFault
from penbot.ink.labelled import join
from penbot.ink.spool import Spool
from penbot.ink.trace import Trace
from penbot.job.live.live_check import LiveCheck
from penbot.job.live.witness import OwnWitness, TabletWitness, Witness, keep, kept
from penbot.job.merge.record import Clerk
from penbot.job.model import Job
from penbot.job.operate.onlooker import Onlooker
from penbot.job.operate.ports import Answers, Port
from penbot.job.operate.station import Station
from penbot.run.journal import Journal, Mark, NoJournal
from penbot.run.roster import Roster
from penbot.run.sheet import Inspector, Note, Sheetwork, run_sheet
from penbot.run.streamer import Progress

if TYPE_CHECKING:
    from penbot.job.live.inspection import Inspection

_REPORTING_SHARE = 0.02  # Of an arm's time.
PageProgress = Callable[[int, int, int], None]  # The page, from 1; its lines that the board has accepted; all of them.


@dataclass
class Scribe:
    """It keeps the tally of all the sheets that it has written."""

    job: Job
    port: Port
    answers: Answers
    progress: PageProgress | None
    check: LiveCheck | None
    roster: Roster | None
    onlooker: Onlooker | None
    clerk: Clerk
    begun: bool  # Some of the job may be on paper.
    traces: Spool[Trace] = field(default_factory=lambda: Spool(lambda trace: trace.size_bytes, vital=True))
    duration_s: float = 0.0
    repaired_mm: float = 0.0
    unrepaired: str = ""

    def write(self, station: Station, journal: Journal | NoJournal, page: int, tablet: TabletWitness | None) -> None:
        operator, mark = self.answers.operator, journal.mark
        changes = self.job.pen_requests(page) if operator else {}
        fresh = mark.reach < 0
        requests = [self.paper_request(page)] if fresh and page > 0 else []
        requests += [request for stroke, request in changes.items() if stroke <= mark.finished][-1:]
        if fresh and page == 0 and not self.answers.yes and self.job.pen_numbers != [1]:
            requests += filter(None, [self.job.only_pen_request])
        if operator and requests:
            operator.wait(" ".join(requests))
            station.recheck()
        self.clerk.note(mark._replace(reach=self.job.pages[page].stroke_count))  # A kill leaves no time to.
        if fresh or self.port.own_simulator:
            mark = mark._replace(sheet_ms=int(station.clock() * 1000) if self.port.sees_ink else 0)
        if tablet:
            tablet.lay(page, fresh=fresh)
        paper = partial(self._paper, station, journal, mark, fresh)
        witness: Witness = tablet or OwnWitness(station, self.job.require_motion().placement, paper)

        def note(finished: int, reach: int) -> None:
            nonlocal mark
            self.begun = True
            if finished > mark.finished or reach > mark.reach:
                mark = mark._replace(finished=max(finished, mark.finished), reach=max(reach, mark.reach))
                if not self.port.own_simulator:  # Its paper would not outlast a kill, so the two are kept together.
                    journal.note(mark)
            if self.onlooker:
                self.onlooker.see(mark, station.clock(), paper)

        def go_on(inspection: "Inspection | None") -> None:
            work, progress = station.work(page, mark.finished), self._progress(station, page)
            if self.job.arm and len(work.stroke):
                progress(0, len(work.stroke))  # A caller's first report may be slow, and setpoints can't wait for it.
            later = {stroke: request for stroke, request in changes.items() if stroke > mark.finished}
            self._run(work, note=note, progress=progress, requests=later, inspector=inspection)

        try:
            if self.check is None:
                go_on(None)
            else:
                with closing(self._inspection(self.check, station, witness, page, mark.finished)) as inspection:
                    go_on(inspection)
                    while mark.finished < self.job.pages[page].stroke_count:  # A repair has come between.
                        go_on(inspection)
                    inspection.finish()
                    self.unrepaired = inspection.refusal or self.unrepaired
        except BaseException:
            with suppress(BadInput, MachineFault):
                self.traces.append(witness.whole())
                keep(journal, page, paper())
                journal.note(mark)
            raise
        self.traces.append(witness.whole())

    def _progress(self, station: Station, page: int) -> Progress:
        if self.progress and not self.job.arm:
            return partial(self.progress, page + 1)
        quiet_until_s = -math.inf

        def progress(done: int, total: int) -> None:
            nonlocal quiet_until_s
            if self.progress and ((began_s := station.clock()) >= quiet_until_s or done == total):
                self.progress(page + 1, done, total)
                if done:  # Setpoints wait for a report, so a slow one is made less often.
                    quiet_until_s = began_s + (station.clock() - began_s) / _REPORTING_SHARE

        return progress

    def _run(
        self, work: Sheetwork, note: Note, progress: Progress, requests: dict[int, str], inspector: Inspector | None
    ) -> None:
        operator = self.answers.operator
        for taken_s in run_sheet(
            work, note=note, progress=progress, operator=operator, requests=requests, inspector=inspector
        ):
            self.duration_s += taken_s

    def _inspection(self, check: LiveCheck, station: Station, witness: Witness, page: int, stroke: int) -> "Inspection":
        from penbot.job.live.inspection import Inspection, Policy  # It loads the readers.

        def draw(repair: Job) -> None:
            repair.vet()
            work = station.patch(repair)
            self._run(work, lambda *_: None, lambda *_: None, {}, None)
            self.repaired_mm += repair.ink_mm

        pause = check.on_fault == "pause" if check.on_fault else not self.port.own_simulator
        real_time = not self.port.sees_ink
        policy = Policy(pause, check.repair, self.answers.operator, real_time, self.onlooker)
        return Inspection(self.job, page, stroke, station, witness, policy, draw)

    def paper_request(self, page: int) -> str:
        return (
            self.roster.request(page) if self.roster else f"Put a fresh sheet in the same place, for page {page + 1}."
        )

    def _paper(self, station: Station, journal: Journal | NoJournal, mark: Mark, fresh: bool) -> Trace:
        """What has been seen of the present sheet."""
        trace = self.job.require_motion().placement.trace_to_page(station.seen())
        assert trace.time_s is not None
        first = int(np.searchsorted(trace.time_s[trace.stroke_starts[:-1]], mark.sheet_ms / 1000))
        at = trace.stroke_starts[first]
        trace = Trace(trace.points_mm[at:], trace.stroke_starts[first:] - at, trace.time_s[at:], trace.sees)
        if fresh or (self.port.sees_ink and not self.port.own_simulator):  # A caller's simulator keeps its paper.
            return trace
        earlier = kept(journal, mark.page)
        if not earlier.stroke_count:
            return replace(trace, sees=earlier.sees) if trace.sees == "ink" else trace
        assert trace.time_s is not None
        ended_s = 0.0 if earlier.time_s is None else earlier.time_s[-1]
        return join([earlier, replace(trace, time_s=trace.time_s + ended_s)])
