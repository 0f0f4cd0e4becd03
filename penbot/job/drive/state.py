"""What a Drive is asked to work on, and what it has to tell."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from penbot.ink.arrays import Ints, Points
from penbot.ink.trace import Trace
from penbot.job.model import SIM_PORT, Job
from penbot.machine.arm.profile import ArmProfile
from penbot.machine.calibration import load_machine

if TYPE_CHECKING:
    from penbot.check.report import Report

Phase = Literal["idle", "moving", "writing", "pausing", "paused", "stopping"]
Ending = Literal["", "finished", "framed", "stopped", "failed"]


@dataclass(frozen=True)
class Hookup:
    machine: str | None = None  # For a job, it only confirms the job's own.
    port: str = SIM_PORT
    rig: str | None = None

    @property
    def simulated(self) -> bool:
        return self.port == SIM_PORT

    @property
    def is_arm(self) -> bool:
        return isinstance(load_machine(self.machine), ArmProfile)


@dataclass(frozen=True)
class Question:
    number: int  # An answer names it, so that a second click can't answer the next question.
    text: str
    answers: Mapping[str, str]  # The words for each key.


@dataclass(frozen=True, eq=False)
class DriveState:
    phase: Phase = "idle"
    question: Question | None = None
    message: str = ""  # How the last order ended.
    refused: bool = False  # The message tells of something that went wrong.
    hookup: Hookup | None = None  # Of the last order.
    pace: float | None = 1.0  # The simulator's seconds in each real one. None is as fast as it goes.
    position_mm: tuple[float, float] | None = None  # While the machine is held for jogging.
    pen_down: bool = False
    job: Job | None = None
    serial: int = 0  # Changes whenever the job is replaced or begun afresh.
    page: int = 0  # From 0.
    strokes: int = 0  # Of that page, those that are certainly drawn.
    from_stroke: int = 0  # Where that page was resumed.
    share: float = 0.0  # Of its commands from there on, those that the machine has taken.
    sees_ink: bool = False  # `Drive.ink` has the simulator's paper.
    framed: bool = False  # The pen was to go round the ink first.
    ending: Ending = ""
    number: int | None = None  # Under which the job can be resumed.
    reports: Mapping[int, "Report"] = field(default_factory=dict)  # By page, from 0.
    photographed: frozenset[int] = frozenset()  # The pages whose report is of a photo.

    @property
    def left_s(self) -> float | None:
        """The machine's time for the rest of the job, taking its pages to be alike."""
        if self.job is None or self.job.duration_s is None:
            return None
        return self.job.duration_s * (1 - self.done)

    @property
    def pen_on_page_mm(self) -> tuple[float, float] | None:
        """Where a pen that is being jogged is, on the job's sheet or beside it."""
        if not (self.position_mm and self.job and self.job.motion):
            return None
        at_mm = self.job.motion.placement.to_page(np.array(complex(*self.position_mm)))
        return float(at_mm.real), float(at_mm.imag)

    @property
    def done(self) -> float:
        """From 0 to 1."""
        if self.job is None:
            return 0.0
        starts = self.job.pages[self.page].stroke_starts
        before = float(starts[min(self.from_stroke, len(starts) - 1)] / max(starts[-1], 1))
        return (self.page + 1 - (1 - before) * (1 - self.share)) / len(self.job.pages)


@dataclass(frozen=True, eq=False)
class InkChange:
    """Keep the first points that you have, and add these. A NaN comes before each stroke."""

    kept: int
    points_mm: Points
    revision: int = 0
    pen: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # Of every stroke so far, counted from 0.


class InkLog:
    """One sheet's ink. Its last points move as the pen does, so readers are told how much of theirs still holds."""

    def __init__(self) -> None:
        self._points_mm: Points = np.zeros(0, complex)
        self._kept: list[int] = []  # By each revision.
        self._pen: Ints = np.zeros(0, np.int64)

    def change_to(self, trace: Trace, pen: Ints) -> InkChange:
        points_mm = np.insert(trace.points_mm, trace.stroke_starts[:-1], complex(np.nan, np.nan))
        shared = min(len(points_mm), len(self._points_mm))
        same = np.isclose(points_mm[:shared], self._points_mm[:shared], rtol=0, atol=1e-6, equal_nan=True)
        kept = int(np.append(same, False).argmin())
        self.apply(change := InkChange(kept, points_mm[kept:], pen=pen))
        return change

    def apply(self, change: InkChange) -> None:
        self._points_mm = np.append(self._points_mm[: change.kept], change.points_mm)
        self._kept.append(change.kept)
        self._pen = change.pen

    def since(self, revision: int) -> InkChange:
        kept = min(self._kept[revision:], default=len(self._points_mm))
        return InkChange(kept, self._points_mm[kept:], len(self._kept), self._pen)
