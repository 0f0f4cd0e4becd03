"""A robot arm that is ready for a job, and what it takes before a real one may move."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from penbot.errors import BadInput
from penbot.firmware.arm.dialogue import Feedback
from penbot.firmware.dialogue import Advance
from penbot.firmware.program import NO_STROKE
from penbot.ink.arrays import extremes, starts_of
from penbot.ink.drawing import NO_CHARACTER, Drawing
from penbot.ink.spool import OnDemand
from penbot.ink.trace import Trace
from penbot.job.model import Job
from penbot.job.operate.ports import Answers, Port
from penbot.machine.arm.profile import ArmProfile
from penbot.machine.calibration import calibrated, note_rehearsal, rehearsed
from penbot.motion.arm.moves import in_the_air
from penbot.motion.arm.planning import plan_arm
from penbot.motion.arm.trajectory import Trajectory
from penbot.run.arm_session import ArmSession
from penbot.sim.arm.machine import SimulatedArm


class _Work:
    """An arm is at rest only on the paper, at the ends of strokes. To wait it rises from there, and comes back."""

    def __init__(self, session: ArmSession, page: Trajectory, first_stroke: int) -> None:
        firsts, _ = page.stroke_rows()
        start = int(np.append(firsts, len(page))[first_stroke]) if first_stroke else 0
        self._session, self._rows = session, page[start:]
        self._firsts, ends = self._rows.stroke_rows()
        ahead = np.searchsorted(ends, np.arange(len(self._rows)), "right")
        self.stroke = np.where(ahead < len(ends), first_stroke + ahead, NO_STROKE)

    def go(self, advance: Advance, watch: Callable[[], None]) -> float:
        session, rows = self._session, self._rows
        started_s = session.transport.clock()
        if advance.sent:
            row = int(self._firsts[self._firsts >= advance.sent].min(initial=len(rows)))
            advance.sent = advance.accepted = advance.executed = row
        with session.guarded():
            if advance.sent < len(rows):
                session.go_to(rows.joints_rad[advance.sent])
                session.play(rows, advance, watch)
            if advance.sent < len(rows) or not len(rows):
                session.rise()
        return session.transport.clock() - started_s

    def recheck(self) -> None:
        """Nothing: the encoders are read before every approach."""


class ArmStation:
    def __init__(self, job: Job, session: ArmSession, answers: Answers, *, rehearse: bool) -> None:
        self._job, self._session, self._answers, self._rehearse = job, session, answers, rehearse

    def clock(self) -> float:
        return self._session.transport.clock()

    def begin(self, page: int, *, frame: bool) -> bool:
        profile, pages = self._session.profile, self._job.trajectories()[page:]
        pages = OnDemand(pages.__getitem__, [at for at, one in enumerate(pages) if len(one)])
        if frame:
            self._fly(_outline(self._job, profile))
            if not self._answers.agree("That was the outline of the ink. Write it there?"):
                return False
        if self._rehearse and pages:
            self._fly(pages[0])
            if not self._answers.agree("That was the writing, in the air. Was it over the sheet, and level with it?"):
                return False
            note_rehearsal(profile)
        return True

    def work(self, page: int, stroke: int) -> _Work:
        self._session.feedback = Feedback()
        return _Work(self._session, self._job.trajectories()[page], stroke)

    def patch(self, repair: Job) -> _Work:
        return _Work(self._session, repair.trajectories()[0], 0)

    def recheck(self) -> None:
        """Nothing: the encoders are read before every approach."""

    def seen(self) -> Trace:
        if isinstance(arm := self._session.transport, SimulatedArm):
            return arm.paper()
        felt = self.seen_since(-math.inf)
        assert felt.time_s is not None
        return replace(felt, time_s=felt.time_s - min(self._session.feedback.time_s, default=0.0))

    def seen_since(self, time_s: float) -> Trace:
        if isinstance(arm := self._session.transport, SimulatedArm):
            return arm.paper().since(time_s)
        feedback = self._session.feedback
        end = len(feedback.joints_rad)  # Readings may be coming in on another thread.
        first = bisect_left(feedback.time_s, time_s, hi=end)
        return _felt(Feedback(feedback.time_s[first:end], feedback.joints_rad[first:end]), self._session.profile)

    def _fly(self, trajectory: Trajectory) -> None:
        session, flight = self._session, in_the_air(self._session.profile, trajectory)
        with session.guarded():
            session.go_to(flight.joints_rad[0])
            session.play(flight, Advance(len(flight)))


@contextmanager
def open_arm_station(job: Job, profile: ArmProfile, port: Port, answers: Answers) -> Iterator[ArmStation]:
    """A real arm is not even connected to without its calibration and a person's word."""
    rehearse = False
    if not port.harmless:
        _require_calibration(profile)
        rehearse = not rehearsed(profile)
        trial = " It has a new calibration, so it first writes in the air." * rehearse
        warning = f"{profile.name} is about to move, with its pen at up to {profile.tip_mm_s:g} mm/s.{trial}"
        if not (answers.yes or answers.agree(f"{warning} Is everyone clear of it, and its stop within reach?")):
            raise BadInput(f"{warning} See that everyone is clear of it, and confirm with --yes.")
    with port.connect_arm(profile) as session:
        yield ArmStation(job, session, answers, rehearse=rehearse)


def _require_calibration(profile: ArmProfile) -> None:
    now = calibrated(profile)
    if now.desk.residual_mm is None:
        raise BadInput(f"{profile.name} does not know where the paper lies. Touch it off with penbot calibrate.")
    if (now.desk, now.tool) != (profile.desk, profile.tool):
        raise BadInput(
            f"{profile.name} has been calibrated since this job was planned. Write it again, with the same --seed."
        )


def _outline(job: Job, profile: ArmProfile) -> Trajectory:
    """Once round the box that holds the ink of every page."""
    ink_mm = np.concatenate([extremes(page.sample(0.05).trace.points_mm) for page in job.pages])
    (left, right), (top, bottom) = ((axis_mm.min(), axis_mm.max()) for axis_mm in (ink_mm.real, ink_mm.imag))
    corners_mm = np.array([left, right, right, left, left]) + 1j * np.array([top, top, bottom, bottom, top])
    sides_mm = np.linspace(corners_mm[:-1], corners_mm[1:], 4, axis=1)
    placement = job.require_motion().placement
    box = Drawing(
        placement.sheet, sides_mm, starts_of([4]), np.zeros((4, 2)), np.full(4, NO_CHARACTER), np.zeros(1, np.int64)
    )
    return plan_arm([box], profile, placement.origin_mm, placement.rotate_deg)[1][0]


def _felt(feedback: Feedback, profile: ArmProfile) -> Trace:
    """Where the encoders put the tip, while they put it on the paper."""
    joints_rad = np.array(feedback.joints_rad).reshape(-1, len(profile.joints))
    desk_mm, height_mm = profile.desk.from_base(profile.chain.tip_mm(joints_rad))
    rows = np.flatnonzero(height_mm <= 0)
    starts = np.append(np.flatnonzero(np.diff(rows, prepend=-2) > 1), len(rows))
    return Trace(desk_mm[rows], starts, np.array(feedback.time_s)[rows], "joints")
