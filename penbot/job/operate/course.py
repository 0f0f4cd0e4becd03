"""Where on the machine a job's pen goes: for framing it, and for judging what a board says after an interruption."""

import numpy as np

from penbot.firmware.family import family_of
from penbot.firmware.program import Program
from penbot.ink.arrays import Points, extremes
from penbot.job.model import Job
from penbot.machine.profile import Profile
from penbot.run.journal import Mark
from penbot.sim.machine import simulate
from penbot.sim.rig import load_rig

_SAMPLING_MM = 0.02
_NEAR_MM = 0.25  # Beyond the profile's own tolerance.


def outline(job: Job) -> list[complex]:
    """Once round the box that holds the ink of every page, in board coordinates."""
    ink_mm = np.concatenate([extremes(_ink_mm(job, page, 0, None)) for page in range(len(job.pages))])
    if not len(ink_mm):
        return []
    axes = zip((ink_mm.real, ink_mm.imag), job.plotter.board_limits_mm, strict=True)
    (left, right), (near, far) = (np.clip([axis_mm.min(), axis_mm.max()], *limits).tolist() for axis_mm, limits in axes)
    return [complex(x, y) for x, y in ((left, near), (right, near), (right, far), (left, far), (left, near))]


def could_be_at(job: Job, mark: Mark, board_mm: complex) -> bool:
    """Whether that place is on a stroke in doubt, or on the way to or from one."""
    course_mm = _ink_mm(job, mark.page, max(mark.finished - 1, 0), mark.reach + 1)
    last = job.programs()[mark.page].stroke.max(initial=0)
    course_mm = np.concatenate([[0j] * (mark.finished == 0), course_mm, [0j] * int(mark.reach >= last)])
    along_mm, offset_mm = np.diff(course_mm, append=course_mm[-1:]), board_mm - course_mm
    share = np.clip((offset_mm * along_mm.conj()).real / np.maximum(np.abs(along_mm) ** 2, 1e-12), 0, 1)
    return bool((np.abs(offset_mm - share * along_mm) <= job.plotter.tolerance_mm + _NEAR_MM).any())


def remainder(program: Program, profile: Profile, stroke: int) -> Program:
    return family_of(profile).remainder(program, profile, stroke) if stroke else program


def _ink_mm(job: Job, page: int, first: int, end: int | None) -> Points:
    """Points along a page's strokes from `first` up to `end`, in board coordinates."""
    motion, drawing = job.require_motion(), job.pages[page]
    if drawing.stroke_count:
        strokes = drawing.sample(_SAMPLING_MM).trace.strokes()[first:end]
        return job.plotter.to_board(motion.placement.to_machine(np.concatenate([np.zeros(0, complex), *strokes])))
    # Another program's file has no Drawing, but an emulator can draw it.
    trace = simulate(remainder(job.programs()[page], job.plotter, first), job.plotter, load_rig()).trace
    count = trace.stroke_count if end is None else min(max(end - first, 0), trace.stroke_count)
    return job.plotter.to_board(trace.points_mm[: trace.stroke_starts[count]])
