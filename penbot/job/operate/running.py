"""A job on a port, from wherever its journal stands to its end."""

import math
import shlex
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from penbot.errors import BadInput, MachineFault
from penbot.firmware.dialogue import PositionLost
from penbot.ink.labelled import LabelledInk, join
from penbot.ink.spool import Spool, spooled
from penbot.ink.trace import Trace
from penbot.job.capture import Capture
from penbot.job.live.live_check import LiveCheck, Stopped
from penbot.job.live.witness import UNSEEN, OwnWitness, TabletWitness, Witness, keep, kept
from penbot.job.merge.record import Clerk
from penbot.job.model import Job
from penbot.job.operate.onlooker import Onlooker
from penbot.job.operate.plotter_station import open_plotter
from penbot.job.operate.ports import Answers, Port
from penbot.job.operate.station import Station
from penbot.run.journal import Journal, Mark, NoJournal, meant, unfinished
from penbot.run.roster import Roster
from penbot.run.sheet import Inspector, Note, Sheetwork, run_sheet
from penbot.run.streamer import Progress
from penbot.run.tablet import Tablet

if TYPE_CHECKING:
    from penbot.job.checking import Findings
    from penbot.job.live.inspection import Inspection

JOB_FILE = "job.penbot"
_REPORTING_SHARE = 0.02  # Of an arm's time.
PageProgress = Callable[[int, int, int], None]  # The page, from 1; its lines that the board has accepted; all of them.


@dataclass(frozen=True, eq=False)
class Run:
    job: Job  # For another program's file, one blank page with that program.
    capture: Capture  # On a real port it does not see the ink, but an arm's encoders or a plotter's status reports.
    duration_s: float  # As the machine took it, without waits for a person.
    written: bool = True  # False if the pen only moved in the air.
    findings: "Findings | None" = None  # If a check was asked for: of the sheets as they now are.
    stopped: str = ""  # If the check stopped the job before its end: where, and how to go on.
    repaired_mm: float = 0.0  # The ink that repairs drew.
    unrepaired: str = ""  # Why a repair was refused.


@dataclass
class Runner:
    job: Job
    port: Port
    answers: Answers
    progress: PageProgress | None
    check: LiveCheck | None = None
    earlier_key: str | None = None  # For a job that is resumed, the key of the port that it was on.
    roster: Roster | None = None  # For a merge.
    onlooker: Onlooker | None = None
    _begun: bool = False
    _tablet: Tablet | None = None
    _traces: Spool[Trace] = field(default_factory=lambda: Spool(lambda trace: trace.size_bytes))
    _duration_s: float = 0.0
    _repaired_mm: float = 0.0
    _unrepaired: str = ""

    def __post_init__(self) -> None:
        self._clerk = Clerk(self.roster)
        if self.check is None:
            return
        if not self.job.pen_lifts:
            raise BadInput(f"{self.job.text} does not say what it should write: --capture it for penbot check.")
        if self.check.watch is not None:
            self._tablet = Tablet(Path(self.check.watch))
        elif self.check.repair and not self.port.sees_ink:
            raise BadInput("A repair must see the ink, and nothing on this port does. Add --watch, or drop --repair.")

    def require_answers(self, mark: Mark) -> None:
        """Refuse now what would stop for a person who isn't there."""
        pages = len(self.job.pages) - mark.page
        if not self.port.sees_ink and self.answers.operator is None:
            if pages > 1:
                raise BadInput(
                    f"This job has {pages} pages to write, and nobody can be asked to change the sheet. "
                    "Run it from a terminal, or export it and send one page at a time."
                )
            if any(stroke > mark.finished for stroke in self.job.pen_requests(mark.page)):
                raise BadInput("This job has several pens, and nobody can be asked to change them. Use a terminal.")
            if mark.page and mark.reach < 0 and not self.answers.yes:
                raise BadInput(f"{self._paper_request(mark.page)} Then add --yes.")

    def run(self, journal: Journal | NoJournal, *, frame: bool = False) -> Run:
        """The journal is removed if the job ends, or if a new job never starts."""
        self._begun = self.earlier_key is not None
        try:
            written = self._pages(journal, frame)
        except Stopped as stop:
            return self._stopped(stop, journal)
        except BaseException as cause:
            self._clerk.note_stop(journal.mark)
            if not self._begun or isinstance(journal, NoJournal):
                journal.remove()
                raise
            advice = f"To go on, run {_resume_command(journal)}."
            if isinstance(cause, MachineFault):
                raise (PositionLost if isinstance(cause, PositionLost) else MachineFault)(
                    f"{cause} {advice}"
                ) from cause
            cause.add_note(advice)
            raise
        else:
            if written or self.earlier_key is None:
                journal.remove()
        finally:
            journal.close()
        if not written:
            return Run(self.job, Capture((), self.job.require_motion().placement.sheet), 0.0, written=False)
        run = self._so_far()
        if self.check is None:
            return run
        findings = self._clerk.findings(self.job, run.capture)
        return replace(run, findings=self._clerk.enter(Mark(len(self.job.pages)), findings))

    def _so_far(self) -> Run:
        """Pages that are not begun are blank."""
        job, blank = self.job, replace(UNSEEN, sees=self._traces[-1].sees)
        sheets = zip(job.pages, chain(self._traces, repeat(blank)), strict=False)
        pages = (LabelledInk(" ".join(page.lettering.words()), ink, at) for at, (page, ink) in enumerate(sheets, 1))
        sheet = job.require_motion().placement.sheet
        capture = Capture(spooled(pages, lambda page: page.trace.size_bytes), sheet, (), job.seed, job.pen_width_mm)
        return Run(job, capture, self._duration_s, repaired_mm=self._repaired_mm, unrepaired=self._unrepaired)

    def _stopped(self, stop: Stopped, journal: Journal | NoJournal) -> Run:
        from penbot.job.live.unwritten import check_so_far

        run, strokes = self._so_far(), self.job.pages[stop.page].stroke_count
        sheet = self.roster.name(stop.page) if self.roster else f"page {stop.page + 1}"
        told = f"Stopped at a fault with the pen up, after {stop.strokes} of {strokes} strokes of {sheet}."
        if isinstance(journal, Journal):
            assert self.check
            command = f"{_resume_command(journal)} {'--repair' if self.check.repair else '--check'}"
            command += f" --watch {shlex.quote(str(self.check.watch))}" * (self.check.watch is not None)
            told += f" To go on, run {command}; to give it up, penbot resume --discard {journal.number}."
        findings = check_so_far(run.capture, self.job, stop.page, stop.strokes)
        return replace(run, findings=self._clerk.enter(journal.mark, findings), stopped=told)

    def _open(self, mark: Mark) -> AbstractContextManager[Station]:
        if self.job.arm is None:
            return open_plotter(self.job, self.port, self.answers, mark, self.earlier_key)
        from penbot.job.arm.station import open_arm_station  # It loads Numba.

        return open_arm_station(self.job, self.job.arm, self.port, self.answers)

    def _pages(self, journal: Journal | NoJournal, frame: bool) -> bool:
        """False if the pen only moved in the air."""
        job, first, tablet = self.job, journal.mark, TabletWitness(self._tablet, journal) if self._tablet else None
        self._traces.extend((tablet and tablet.earlier(page)) or kept(journal, page) for page in range(first.page))
        with ExitStack() as links:
            for page in range(first.page, len(job.pages)):
                if page == first.page or self.port.own_simulator:
                    links.close()
                    station = links.enter_context(self._open(first))
                if page == first.page and not station.begin(page, frame=frame):
                    return False
                if page == first.page and (anew := self._clerk.begin_again(first, self.answers)):
                    station.recheck()
                    journal.note(anew)
                self._page(station, journal, page, tablet)
                self._clerk.close_page(job, page, self._traces[-1] if self.check else None)
                if page + 1 < len(job.pages):
                    keep(journal, page, UNSEEN if tablet else self._traces[-1])
                    journal.note(Mark(page + 1))
                    journal.sync()
        return True

    def _page(self, station: Station, journal: Journal | NoJournal, page: int, tablet: TabletWitness | None) -> None:
        operator, mark = self.answers.operator, journal.mark
        changes = self.job.pen_requests(page) if operator else {}
        fresh = mark.reach < 0
        requests = [self._paper_request(page)] if fresh and page > 0 else []
        requests += [request for stroke, request in changes.items() if stroke <= mark.finished][-1:]
        if fresh and page == 0 and not self.answers.yes and self.job.pen_numbers != [1]:
            requests += filter(None, [self.job.only_pen_request])
        if operator and requests:
            operator.wait(" ".join(requests))
            station.recheck()
        self._clerk.note(mark._replace(reach=self.job.pages[page].stroke_count))  # A kill leaves no time to.
        if fresh or self.port.own_simulator:
            mark = mark._replace(sheet_ms=int(station.clock() * 1000) if self.port.sees_ink else 0)
        if tablet:
            tablet.lay(page, fresh=fresh)
        paper = partial(self._paper, station, journal, mark, fresh)
        witness: Witness = tablet or OwnWitness(station, self.job.require_motion().placement, paper)

        def note(finished: int, reach: int) -> None:
            nonlocal mark
            self._begun = True
            if finished > mark.finished or reach > mark.reach:
                mark = mark._replace(finished=max(finished, mark.finished), reach=max(reach, mark.reach))
                if not self.port.own_simulator:  # Its paper would not outlast a kill, so the two are kept together.
                    journal.note(mark)
            if self.onlooker:
                self.onlooker.see(mark, station.clock(), paper)

        def write(inspection: "Inspection | None") -> None:
            work, progress = station.work(page, mark.finished), self._progress(station, page)
            if self.job.arm and len(work.stroke):
                progress(0, len(work.stroke))  # A caller's first report may be slow, and setpoints can't wait for it.
            later = {stroke: request for stroke, request in changes.items() if stroke > mark.finished}
            self._run(work, note=note, progress=progress, requests=later, inspector=inspection)

        try:
            if self.check is None:
                write(None)
            else:
                with closing(self._inspection(self.check, station, witness, page, mark.finished)) as inspection:
                    write(inspection)
                    while mark.finished < self.job.pages[page].stroke_count:  # A repair has come between.
                        write(inspection)
                    inspection.finish()
                    self._unrepaired = inspection.refusal or self._unrepaired
        except BaseException:
            with suppress(BadInput, MachineFault):
                self._traces.append(witness.whole())
                keep(journal, page, paper())
                journal.note(mark)
            raise
        self._traces.append(witness.whole())

    def _progress(self, station: Station, page: int) -> Progress:
        quiet_until_s = -math.inf

        def progress(done: int, total: int) -> None:
            nonlocal quiet_until_s
            if self.progress and ((began_s := station.clock()) >= quiet_until_s or done == total):
                self.progress(page + 1, done, total)
                if self.job.arm and done:  # Setpoints wait for a report, so a slow one is made less often.
                    quiet_until_s = began_s + (station.clock() - began_s) / _REPORTING_SHARE

        return progress

    def _run(
        self, work: Sheetwork, note: Note, progress: Progress, requests: dict[int, str], inspector: Inspector | None
    ) -> None:
        operator = self.answers.operator
        for taken_s in run_sheet(
            work, note=note, progress=progress, operator=operator, requests=requests, inspector=inspector
        ):
            self._duration_s += taken_s

    def _inspection(self, check: LiveCheck, station: Station, witness: Witness, page: int, stroke: int) -> "Inspection":
        from penbot.job.live.inspection import Inspection, Policy  # It loads the readers.

        def draw(repair: Job) -> None:
            repair.vet()
            work = station.patch(repair)
            self._run(work, lambda *_: None, lambda *_: None, {}, None)
            self._repaired_mm += repair.ink_mm

        pause = check.on_fault == "pause" if check.on_fault else not self.port.own_simulator
        real_time = not self.port.sees_ink
        policy = Policy(pause, check.repair, self.answers.operator, real_time, self.onlooker)
        return Inspection(self.job, page, stroke, station, witness, policy, draw)

    def _paper_request(self, page: int) -> str:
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


def _resume_command(journal: Journal) -> str:
    stopped = [one for one in unfinished() if not one.running or one.number == journal.number]
    obvious = [one.number for one in meant(stopped)] == [journal.number]
    return f"penbot resume{f' {journal.number}' * (not obvious)}"
