"""A job on a port, from wherever its journal stands to its end."""

import gc
import shlex
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING

from penbot.errors import BadInput, MachineFault
from penbot.firmware.dialogue import PositionLost
from penbot.ink.labelled import LabelledInk
from penbot.ink.spool import Spool
from penbot.job.capture import Capture
from penbot.job.live.live_check import LiveCheck, Stopped
from penbot.job.live.witness import UNSEEN, TabletWitness, keep, kept
from penbot.job.merge.record import Clerk
from penbot.job.model import Job
from penbot.job.operate.onlooker import Onlooker
from penbot.job.operate.plotter_station import open_plotter
from penbot.job.operate.ports import Answers, Port
from penbot.job.operate.scribe import PageProgress, Scribe
from penbot.job.operate.station import Station
from penbot.run.journal import Journal, Mark, NoJournal, meant, unfinished
from penbot.run.roster import Roster
from penbot.run.tablet import Tablet

if TYPE_CHECKING:
    from penbot.job.checking import Findings

JOB_FILE = "job.penbot"
_PAGES_A_COLLECTION = 4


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
    _tablet: Tablet | None = None

    def __post_init__(self) -> None:
        self._clerk, begun = Clerk(self.roster), self.earlier_key is not None
        self._scribe = Scribe(
            self.job, self.port, self.answers, self.progress, self.check, self.roster, self.onlooker, self._clerk, begun
        )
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
                raise BadInput(f"{self._scribe.paper_request(mark.page)} Then add --yes.")

    def run(self, journal: Journal | NoJournal, *, frame: bool = False) -> Run:
        """The journal is removed if the job ends, or if a new job never starts."""
        try:
            written = self._pages(journal, frame)
        except Stopped as stop:
            return self._stopped(stop, journal)
        except BaseException as cause:
            self._clerk.note_stop(journal.mark)
            if not self._scribe.begun or isinstance(journal, NoJournal):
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
        job, blank = self.job, replace(UNSEEN, sees=self._scribe.traces[-1].sees)
        sheets = zip(job.pages, chain(self._scribe.traces, repeat(blank)), strict=False)
        pages = (LabelledInk(" ".join(page.lettering.words()), ink, at) for at, (page, ink) in enumerate(sheets, 1))
        sheet = job.require_motion().placement.sheet
        spool = Spool(lambda page: page.trace.size_bytes, pages, vital=True)  # A job that is written must not fail now.
        capture = Capture(spool.since(0), sheet, (), job.seed, job.pen_width_mm)
        return Run(
            job,
            capture,
            self._scribe.duration_s,
            repaired_mm=self._scribe.repaired_mm,
            unrepaired=self._scribe.unrepaired,
        )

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
        self._scribe.traces.extend(
            (tablet and tablet.earlier(page)) or kept(journal, page) for page in range(first.page)
        )
        with ExitStack() as links:
            for page in range(first.page, len(job.pages)):
                if page == first.page or self.port.own_simulator:
                    links.close()
                    station = links.enter_context(self._open(first))
                if self.port.own_simulator and (page + 1) % _PAGES_A_COLLECTION == 0:
                    gc.collect()  # A spent emulator is a cycle of a few large objects, which Python is slow to free.
                if page == first.page and not station.begin(page, frame=frame):
                    return False
                if page == first.page and (anew := self._clerk.begin_again(first, self.answers)):
                    station.recheck()
                    journal.note(anew)
                self._scribe.write(station, journal, page, tablet)
                self._clerk.close_page(job, page, self._scribe.traces[-1] if self.check else None)
                if page + 1 < len(job.pages):
                    keep(journal, page, UNSEEN if tablet else self._scribe.traces[-1])
                    journal.note(Mark(page + 1))
                    journal.sync()
        return True


def _resume_command(journal: Journal) -> str:
    stopped = [one for one in unfinished() if not one.running or one.number == journal.number]
    obvious = [one.number for one in meant(stopped)] == [journal.number]
    return f"penbot resume{f' {journal.number}' * (not obvious)}"
