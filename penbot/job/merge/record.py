"""What a running job does besides if it is a merge: it keeps the record, and lets a spoilt card be begun again."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from penbot.errors import BadInput
from penbot.ink.labelled import LabelledInk
from penbot.ink.trace import Trace
from penbot.job.capture import Capture
from penbot.job.model import Job
from penbot.job.operate.ports import Answers
from penbot.run.journal import Mark
from penbot.run.roster import Outcome, Roster, name_rows

if TYPE_CHECKING:
    from penbot.check.report import Report
    from penbot.job.checking import Findings


class Clerk:
    """With no roster it does nothing."""

    def __init__(self, roster: Roster | None) -> None:
        self._roster, self._noted = roster, False
        self._reports: dict[int, Report] = {}

    def note(self, mark: Mark, reports: Mapping[int, "Report"] | None = None) -> None:
        """`reports` are by the job's page."""
        if self._roster is None:
            return
        outcomes: dict[str, Outcome] = {}
        for page, report in (reports or {}).items():
            faults = [(complex(fault.x_mm, fault.y_mm), str(fault)) for fault in report.faults]
            outcomes |= self._roster.outcomes(page, faults, replace(report, faults=()).verdict)
        self._roster.write_record(mark, outcomes)
        self._noted = True

    def note_stop(self, mark: Mark) -> None:
        """A job that a port refused leaves no record, and no trouble with the record hides the cause of the stop."""
        if self._noted:
            with suppress(BadInput):
                self.note(mark)

    def close_page(self, job: Job, page: int, to_check: Trace | None) -> None:
        """Each page is checked as it ends, so that a kill loses no verdict."""
        reports = {page: self._report(job, page, to_check)} if self._roster and to_check is not None else {}
        self.note(Mark(page + 1), reports)

    def findings(self, job: Job, capture: Capture) -> "Findings":
        """Of the whole job. A sheet that was checked as it ended is not checked again."""
        from penbot.job.checking import check_job, findings_of

        if self._roster is None:
            return check_job(capture, job)
        return findings_of([self._report(job, page, trace) for page, trace in enumerate(capture.traces)])

    def enter(self, mark: Mark, findings: "Findings") -> "Findings":
        """Put them in the record, and give each fault its row."""
        if self._roster is None:
            return findings
        self.note(mark, dict(enumerate(findings.sheets)))
        faults = zip(findings.fault_pages, findings.faults, strict=True)
        places = (self._roster.nearest(page - 1, complex(fault.x_mm, fault.y_mm)) for page, fault in faults)
        return replace(findings, fault_rows=tuple((place.row, place.page) for place in places))

    def _report(self, job: Job, page: int, trace: Trace) -> "Report":
        from penbot.job.checking import check_job

        if page not in self._reports:
            capture = Capture((LabelledInk("", trace),))
            self._reports[page] = check_job(capture, replace(job, pages=(job.pages[page],))).sheets[0]
        return self._reports[page]

    def begin_again(self, mark: Mark, answers: Answers) -> Mark | None:
        """Where to go on from, if the operator has put fresh cards in the place of half-written ones."""
        if self._roster is None or answers.operator is None or answers.yes:
            return None
        anew, spoilt = self._roster.restart(mark)
        if not spoilt:
            return None
        rows = name_rows(place.row for place in spoilt)
        choices = {"go": "the paper lies just as it did: finish it", "fresh": f"fresh paper is in place for {rows}"}
        question = f'The job stopped within {rows}, "{spoilt[0].label}". What now?'
        return anew if answers.operator.choose(question, choices) == "fresh" else None
