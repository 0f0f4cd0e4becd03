"""The Way: where the pen is over one sheet, moment by moment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from penbot.ink.arrays import Flags, Floats, Points
from penbot.ink.drawing import Drawing
from penbot.job.model import Job
from penbot.machine.arm.profile import ArmProfile
from penbot.motion.arm.trajectory import Trajectory
from penbot.motion.placement import Placement

_LIFT_MM, _LIFT_S = 2.0, 0.08
_WRITING_MM_S, _TRAVEL_MM_S = 30.0, 90.0


@dataclass(frozen=True, eq=False)
class Way:
    """It has at least one row. The pen inks between rows that are both `down`."""

    time_s: Floats
    page_mm: Points
    height_mm: Floats
    down: Flags
    inks: Sequence[tuple[int, int, int]] = ()  # The colour of each stroke, if the pens have colours.

    def at(self, time_s: float) -> tuple[complex, float]:
        place_mm, height_mm = (np.interp(time_s, self.time_s, values) for values in (self.page_mm, self.height_mm))
        return complex(place_mm), float(height_mm.real)


def pen_motion(job: Job, page: int = 0) -> Way:
    """A job that does not fit its machine goes at a usual pace."""
    if job.motion is None or not job.pages[page].stroke_count:
        return plotter_way(job.pages[page], None)
    if job.arm:
        return arm_way(job.trajectories()[page], job.arm, job.motion.placement)
    return plotter_way(job.pages[page], job.programs()[page].duration_s)


def arm_way(trajectory: Trajectory, profile: ArmProfile, placement: Placement) -> Way:
    from penbot.motion.arm.solver import tips_mm  # It loads Numba.

    desk_mm, height_mm = profile.desk.from_base(tips_mm(profile.chain, trajectory.joints_rad))
    if profile.pen.kind == "lifter":
        height_mm = np.where(trajectory.pen_down, 0, _LIFT_MM)
    time_s = np.arange(len(trajectory), dtype=np.float64) * trajectory.period_s
    return Way(time_s, placement.to_page(desk_mm), np.maximum(height_mm, 0), trajectory.pen_down)


def plotter_way(page: Drawing, duration_s: float | None) -> Way:
    """A plotter's firmware times its own moves, so the pen goes at an even pace that takes `duration_s` in all."""
    trace = page.sample(0.02).trace
    if not trace.stroke_count:
        return Way(np.zeros(1), np.zeros(1, np.complex128), np.full(1, _LIFT_MM), np.zeros(1, np.bool_))
    firsts, ends = trace.stroke_starts[:-1], trace.stroke_starts[1:]
    over_mm = trace.points_mm[np.column_stack([firsts, ends - 1]).ravel()]
    at = np.column_stack([firsts, ends]).ravel()
    page_mm = np.insert(trace.points_mm, at, over_mm)
    down = np.insert(np.ones(len(trace.points_mm), np.bool_), at, False)
    spans_s = np.abs(np.diff(page_mm)) / np.where(down[1:], _WRITING_MM_S, _TRAVEL_MM_S) + _LIFT_S * np.diff(down)
    time_s = np.append(0, np.cumsum(spans_s))
    return Way(time_s * (duration_s or time_s[-1]) / time_s[-1], page_mm, np.where(down, 0, _LIFT_MM), down)
