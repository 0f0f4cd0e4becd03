"""A machine at work in the background, for programs that have a person to attend to meanwhile."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from threading import Condition
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from penbot.errors import BadInput
from penbot.job.capture import load_capture
from penbot.job.drive.link import ProcessLink
from penbot.job.drive.state import DriveState, Hookup, InkChange, InkLog, Phase
from penbot.job.live.live_check import LiveCheck
from penbot.job.merge.model import Merge
from penbot.job.merge.sending import AllWritten, roster_for, still_to_write, stopped_job
from penbot.job.model import SIM_PORT, Job
from penbot.job.operate.resuming import choose_unfinished, discard, job_of
from penbot.machine.calibration import load_machine
from penbot.run.journal import unfinished
from penbot.run.state import make_folder, state_folder

if TYPE_CHECKING:
    from penbot.check.report import Report

Action = Literal["move_by", "lift", "lower", "home", "set_origin", "set_zero"]


class Drive:
    """Each order returns at once, and `state` tells how it goes. One is carried out at a time. Any thread may call."""

    def __init__(self) -> None:
        self.state, self._changed = DriveState(), Condition()
        self.merge: Merge | None = None
        self._inks: defaultdict[int, InkLog] = defaultdict(InkLog)
        self._link: ProcessLink | None = None
        self._earlier: set[int] = set()  # The unfinished jobs that are not this one.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Stop, lift the pen and leave the journal."""
        if self._link:
            self._link.close()

    def wait(self, until: Callable[[DriveState], object] | None = None, timeout_s: float | None = None) -> DriveState:
        """Until the state is as wanted, the order has ended, or a person is needed."""
        with self._changed:
            self._changed.wait_for(
                lambda: self.state.phase == "idle" or self.state.question or (until and until(self.state)), timeout_s
            )
            return self.state

    def load(self, work: Job | Merge | None) -> int:
        """Make it the job at hand, and return its `serial`."""
        job = work.job if isinstance(work, Merge) else work
        with self._changed:
            self._require_idle()
            self.merge = work if isinstance(work, Merge) else None
            self._lay(job)
            return self.state.serial

    def start(
        self,
        hookup: Hookup,
        *,
        frame: bool = False,
        check: LiveCheck | None = None,
        again: bool = False,
        serial: int | None = None,
    ) -> None:
        """Run what is loaded. A merge goes on where it stopped, and leaves out written rows unless `again`.

        With a `serial`, no other job is started than the one that was loaded under it.
        """
        loaded, roster = self.state, None
        serial = loaded.serial if serial is None else serial
        self._require_idle(serial)
        if (job := loaded.job) is None:
            raise BadInput("There is nothing to write. Load a job first.")
        if merge := self.merge:
            if (number := stopped_job(merge, hookup.port)) is not None:
                if frame or again or job_of(number).hand.files != job.hand.files:
                    raise BadInput("This list was begun before. Finish that job as it was, or discard it first.")
                return self.resume(number, hookup, check=check)
            record = self.record_of(merge)
            try:
                left = merge if again else still_to_write(merge, hookup.port, record)
            except AllWritten as error:
                raise BadInput("All of these rows are written already. Choose to write them again.") from error
            job, roster = left.job, roster_for(left, hookup.port, record)
        job.require_motion()
        with self._changed:
            self._require_idle(serial)
            self._lay(job, sees_ink=hookup.simulated)
            self._set(framed=frame)
            self._earlier = {one.number for one in unfinished()}
            self._order("writing", "send", hookup, job=job, roster=roster, frame=frame, check=_for(job, check))
        return None

    def resume(self, number: int, hookup: Hookup | None = None, *, check: LiveCheck | None = None) -> None:
        """Finish an unfinished job. It runs on its own port, unless `hookup` has another for its kind of machine."""
        _, header = choose_unfinished(None, number, None)
        job, hookup = job_of(number), hookup or Hookup()
        if header.simulated:
            hookup = Hookup(header.machine, SIM_PORT, hookup.rig if hookup.simulated else None)
        elif hookup.simulated or load_machine(hookup.machine).name != header.machine:
            if not header.port:
                raise BadInput(f"Job {number} does not name its port. Choose {header.machine} and a port for it.")
            hookup = Hookup(header.machine, header.port)
        with self._changed:
            self._require_idle()
            self.merge = self.merge if self.state.number == number else None
            self._lay(job, sees_ink=hookup.simulated)
            marks = {one.number: one.mark for one in unfinished()}
            if (mark := marks.pop(number, None)) and 0 <= mark.page < len(job.pages):
                self._set(page=mark.page, strokes=mark.finished, from_stroke=mark.finished)
            self._earlier = set(marks)
            self._order("writing", "resume", hookup, number=number, check=_for(job, check))

    def discard(self, number: int) -> None:
        """Give up an unfinished job for good."""
        discard(number)
        with self._changed:
            if self.state.number == number:
                self._set(number=None)

    def jog(self, hookup: Hookup, action: Action, *by_mm: float) -> None:
        """Call a method of the Jogger. The port stays open until an order of another kind, or a stop."""
        if action not in get_args(Action) or len(by_mm) != 2 * (action == "move_by"):
            raise BadInput(f"Jog with one of {', '.join(get_args(Action))}. Only move_by takes X and Y.")
        if action == "set_zero":
            _require_plotter(hookup)
        self._order("moving", "jog", replace(hookup, rig=None), action=action, by_mm=by_mm)

    def calibrate(self, hookup: Hookup, what: Literal["heights", "axes"]) -> None:
        _require_plotter(hookup)
        self._order("moving", "calibrate", hookup, heights=what == "heights")

    def pause(self) -> None:
        """At the end of a stroke. The answer to the question that follows goes on."""
        with self._changed:
            if self._link and self.state.phase == "writing" and not self.state.question:
                self._link.say("pause", True)
                self._set(phase="pausing")

    def stop(self) -> None:
        """At once, lifting the pen. A job keeps its journal."""
        with self._changed:
            if self._link and self.state.phase != "idle":
                self._link.say("stop")
                self._set(phase="stopping", question=None)
            elif self.state.hookup and self.state.position_mm:
                self._order("stopping", "release", self.state.hookup)

    def answer(self, number: int, key: str) -> None:
        """An answer to a question that is no longer open is ignored."""
        with self._changed:
            if self._link and (question := self.state.question) and question.number == number:
                if key not in question.answers:
                    raise BadInput(f"Answer with one of {', '.join(question.answers)}.")
                if self.state.phase in ("pausing", "paused"):
                    self._link.say("pause", False)
                    self._set(phase="writing")
                self._link.say("answer", number, key)
                self._set(question=None)

    def set_pace(self, pace: float | None) -> None:
        if pace is not None and not pace >= 1:
            raise BadInput("The simulator's pace must be 1 or more.")
        with self._changed:
            self._set(pace=pace)
            if self._link:
                self._link.say("pace", pace)

    def ink(self, page: int, since: int = 0) -> InkChange:
        """What has become of the simulator's paper since a revision of the same `serial`."""
        with self._changed:
            return self._inks.get(page, InkLog()).since(since)

    def check_photo(self, path: str | Path, page: int = 0) -> "Report":
        """Check a photo of one page, from 0, against the job. Its report takes that page's place in the state."""
        from penbot.job.checking import check_job

        job, serial = (state := self.state).job, state.serial
        if job is None or not 0 <= page < len(job.pages):
            raise BadInput("A photo is checked against a page of a job. Load the job first.")
        report = replace(check_job(load_capture(path), replace(job, pages=(job.pages[page],))).sheets[0], photo=None)
        with self._changed:
            if self.state.serial == serial:
                self._set(reports={**self.state.reports, page: report}, photographed=self.state.photographed | {page})
        return report

    @staticmethod
    def record_of(merge: Merge) -> Path:
        """Where a list's written rows are recorded. Its name is the user's text, so it only picks the file."""
        digest = hashlib.sha256(merge.name.encode(errors="replace")).hexdigest()[:16]
        return make_folder(state_folder("records")) / f"{digest}.csv"

    def _require_idle(self, serial: int | None = None) -> None:
        if self.state.phase != "idle":
            raise BadInput("The machine is busy. Wait for it, or stop it.")
        if serial not in (None, self.state.serial):
            raise BadInput("Another job was loaded meanwhile. Look at it, and start again.")

    def _lay(self, job: Job | None, *, sees_ink: bool = False) -> None:
        lasting = {name: getattr(self.state, name) for name in ("hookup", "pace", "position_mm", "pen_down")}
        self.state = DriveState(job=job, serial=self.state.serial + 1, sees_ink=sees_ink, **lasting)
        self._inks.clear()

    def _order(self, phase: Phase, order: str, hookup: Hookup, **arguments: Any) -> None:
        with self._changed:
            self._require_idle()
            if not (self._link and self._link.alive):
                self._link = ProcessLink(self._hear)
                self._link.say("pace", self.state.pace)
            self._link.say(order, hookup, arguments)
            self._set(phase=phase, hookup=hookup, message="", refused=False)

    def _hear(self, changes: dict[str, Any]) -> None:
        with self._changed:
            if ink := changes.pop("ink", None):
                self._inks[ink[0]].apply(ink[1])
            if self.state.phase == "stopping" and changes.get("question"):
                return
            if "reports" in changes:
                changes["photographed"] = self.state.photographed - set(changes["reports"])
                changes["reports"] = {**self.state.reports, **changes["reports"]}
            if "ending" in changes:
                left = (one.number for one in unfinished() if not one.running and one.number not in self._earlier)
                changes["number"] = None if changes["ending"] == "finished" else max(left, default=None)
            self._set(**changes)

    def _set(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)
        self._changed.notify_all()


def _for(job: Job, check: LiveCheck | None) -> LiveCheck | None:
    """Another program's file does not say what it should write."""
    return check if job.pen_lifts else None


def _require_plotter(hookup: Hookup) -> None:
    if hookup.machine is None or hookup.is_arm:
        raise BadInput("This is for a plotter that is named. An arm is set up with penbot calibrate, at a terminal.")
