"""The check during a job: when the machine is held, what is then found, and what is done about it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from penbot.check.screen import Screen
from penbot.ink import bezier
from penbot.ink.labelled import LabelledInk
from penbot.job.capture import Capture
from penbot.job.checking import Findings, tolerance_mm
from penbot.job.live.live_check import Stopped
from penbot.job.live.lookout import Lookout
from penbot.job.live.unwritten import check_so_far, opening, whole_characters
from penbot.job.live.witness import Witness
from penbot.job.model import Job
from penbot.job.operate.onlooker import Onlooker
from penbot.job.operate.station import Station
from penbot.job.repairing import repair_job, why_unrepairable
from penbot.run.operator import Operator

MOST_REPAIRS = 5  # Of one sheet at one stop.
_IDLE_REPAIRS = 2  # In a row that gain nothing: the pen is dead, or the capture is blind there.
_GAIN = 0.9
_DEAD_PEN_MM = 20.0  # A longer gap is not left for the repair at the end of the page.
_BEARINGS_MM = 40.0  # Of ink, from which a tablet's place is first found.
_EVIDENCE_MM = 60.0  # Ink out of place has spoilt the sheet, and this much more of it tells the cause.
_TABLET_ROUGHNESS = 2.0
_QUIET_S, _PATIENCE_S, _MOST_WAITS = 0.3, 3.0, 10
_FAULTS_TOLD = 5


@dataclass(frozen=True)
class Policy:
    pause: bool
    repair: bool
    operator: Operator | None
    real_time: bool
    onlooker: Onlooker | None = None


class Inspection:
    """Of one page, from one of its strokes on. `draw` runs a repair on the machine."""

    def __init__(
        self,
        job: Job,
        page: int,
        stroke: int,
        station: Station,
        witness: Witness,
        policy: Policy,
        draw: Callable[[Job], None],
    ) -> None:
        self._page, self._last_page = page, page + 1 == len(job.pages)
        self._drawing = drawing = job.pages[page]
        self._job, self._station, self._witness, self._draw = replace(job, pages=(drawing,)), station, witness, draw
        self._policy, self._rests = policy, whole_characters(drawing)
        self._before_mm = np.append(0, np.cumsum(bezier.lengths(drawing.controls_mm)))[drawing.stroke_starts]
        self.refusal = ""  # Why a repair that was asked for was not made.
        # Whoever resumes a job has been told of the faults so far.
        self._first_stroke = stroke
        self._first_row = drawing.character[: drawing.stroke_starts[stroke]].max(initial=-1) + 1
        self._told: Counter[int | None] = Counter()
        self._hold: int | None = None
        self._lookout: Lookout | None = None
        self._lost = witness.foreign  # Where its ink lies on the page is not yet known.
        if policy.pause:
            reports = policy.real_time and not witness.foreign
            rough_mm = tolerance_mm(job, reports=reports) * (_TABLET_ROUGHNESS if witness.foreign else 1)
            self._screen = Screen(drawing, stroke, rough_mm, _DEAD_PEN_MM * policy.repair)
            self._lookout = Lookout(self._screen, witness, station.clock, real_time=policy.real_time)
            if self._lost:
                self._hold = self._rest_after(stroke, _BEARINGS_MM)

    def hold(self, finished: int, reach: int) -> int | None:
        if self._hold is None and self._policy.pause and self._lookout and self._lookout.suspects(finished, reach):
            self._hold = self._rest_after(reach, 0 if self._screen.ran_dry else _EVIDENCE_MM)
        if self._hold is not None and self._hold <= reach:  # A deep buffer took it all in one write.
            self._hold = self._rest_after(reach)
        return self._hold

    def review(self, strokes: int) -> bool:
        assert self._lookout
        self._lookout.rest()
        findings, moved = self._check(strokes), False
        report = findings.sheets[0]
        can_wait = self._policy.repair and not self._screen.ran_dry and not self._obstacle(findings, strokes)
        if self._untold(findings) and not can_wait:
            report, moved = (after := self._consult(findings, strokes)).sheets[0], after is not findings
        elif not self._lost:
            self._lookout.relax()
        self._station.recheck()
        self._witness.news()  # All of it has been checked.
        self._screen.restart(strokes, report.registration, follow=self._witness.foreign)
        self._lost = self._witness.foreign and not self._witness.whole().stroke_count
        self._hold = self._rest_after(strokes, _BEARINGS_MM) if self._lost and self._policy.pause else None
        return not moved

    def finish(self) -> None:
        """At the end of the page, while its sheet is still there."""
        policy, strokes = self._policy, self._drawing.stroke_count
        if self._lookout:
            self._lookout.rest()
        asks = policy.pause and self._first_stroke < strokes and (policy.operator or not self._last_page)
        if not strokes or not (asks or policy.repair or self._witness.foreign):
            return
        findings = self._check(strokes)
        if policy.repair and findings.faults:
            findings = self._repair(findings, strokes)
        if asks and self._untold(findings) and not (self._last_page and self._obstacle(findings, strokes)):
            self._consult(findings, strokes)

    def close(self) -> None:
        if self._lookout:
            self._lookout.close()

    def _rest_after(self, stroke: int, ink_mm: float = 0.0) -> int:
        """The first place to stop that is past that stroke, and at least that much ink from its start."""
        if ink_mm:
            stroke = int(np.searchsorted(self._before_mm, self._before_mm[stroke] + ink_mm)) - 1
        return int(self._rests[self._rests > stroke].min(initial=self._drawing.stroke_count))

    def _check(self, strokes: int) -> Findings:
        """Ink that a tablet's program has yet to write down must not be taken for missing."""
        witness, waits = self._witness, iter(range(_MOST_WAITS))
        while True:
            trace = witness.whole()
            if witness.more_within(_QUIET_S) and next(waits, None) is not None:
                continue
            findings = check_so_far(Capture((LabelledInk("", trace),)), self._job, 0, strokes)
            if not (findings.faults and witness.more_within(_PATIENCE_S) and next(waits, None) is not None):
                return findings

    def _untold(self, findings: Findings) -> list[str]:
        told, lines = self._told.copy(), []
        for fault in findings.faults:
            told[fault.index] -= 1
            if told[fault.index] < 0 and (fault.index is None or fault.index >= self._first_row):
                lines.append(str(fault))
        return lines

    def _obstacle(self, findings: Findings, strokes: int) -> str | None:
        return why_unrepairable(findings.sheets[0], opening(self._drawing, strokes))

    def _consult(self, findings: Findings, strokes: int) -> Findings:
        """Returns other findings only if the machine has moved."""
        operator, ended = self._policy.operator, strokes == self._drawing.stroke_count
        while lines := self._untold(findings):
            if operator is None:
                raise Stopped(self._page, strokes)
            obstacle, answers = self._obstacle(findings, strokes), {"go": "go on, and pause at the next fault"}
            if not obstacle:
                answers["repair"] = "draw the missing ink, and check again"
            if ended and self._last_page:
                answers["go"] = "leave it as it is"
            else:
                answers |= {"finish": "go on to the end of the page", "stop": "stop here; penbot resume can go on"}
            told = [f"  {line}" for line in lines[:_FAULTS_TOLD]]
            told += [f"  ... and {len(lines) - _FAULTS_TOLD} more"] * (len(lines) > _FAULTS_TOLD)
            told += [*map(str, findings.causes), *filter(None, [obstacle])]
            question = "\n".join(["Paused at a fault, with the pen up.", *told, "What now?"])
            if self._policy.onlooker:
                self._policy.onlooker.suspect(self._page, findings.sheets[0])
            if (answer := operator.choose(question, answers)) == "stop":
                raise Stopped(self._page, strokes)
            if answer == "repair":
                self._station.recheck()
                findings = self._repair(findings, strokes)
            else:
                self._told = Counter(fault.index for fault in findings.faults)
                self._policy = replace(self._policy, pause=answer != "finish")
        return findings

    def _repair(self, findings: Findings, strokes: int) -> Findings:
        least_mm, idle = np.inf, 0
        for _ in range(MOST_REPAIRS):
            self.refusal = self._obstacle(findings, strokes) or ""
            if self.refusal:
                break
            patch = repair_job(findings, self._job)
            idle = 0 if patch.ink_mm < _GAIN * least_mm else idle + 1
            if idle == _IDLE_REPAIRS:
                break
            least_mm = min(least_mm, patch.ink_mm)
            self._draw(patch)
            if not (findings := self._check(strokes)).faults:
                break
        return findings
