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
from penbot.job.ports import Answers
from penbot.run.journal import Mark
from penbot.run.roster import Outcome, Roster, name_rows

if TYPE_CHECKING:
    from penbot.check.report import Report


class Clerk:
    """With no roster it does nothing."""

    def __init__(self, roster: Roster | None) -> None:
        self._roster, self._noted = roster, False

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
        reports = {}
        if self._roster and to_check is not None:
            from penbot.job.checking import check_job

            capture = Capture((LabelledInk("", to_check),))
            reports[page] = check_job(capture, replace(job, pages=(job.pages[page],))).sheets[0]
        self.note(Mark(page + 1), reports)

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
