"""G-code for the GRBL family."""

import math
from dataclasses import replace

import numpy as np

from penbot.firmware.gcode import encoder
from penbot.firmware.gcode.words import Words
from penbot.firmware.grbl.dialects import dialect_of
from penbot.firmware.grbl.timing import predict_duration_s
from penbot.firmware.program import NO_STROKE, Program
from penbot.machine.grbl import Grbl
from penbot.machine.profile import Profile
from penbot.motion.arcs import Arcs
from penbot.motion.plan import Plan
from penbot.motion.step_lines import fit_step_lines

MODES = "G21G90G17G94"  # Millimetres, absolute, arcs in XY, feed per minute.
WORDS = Words((MODES,), "", "G4P{}", 1, ("M3S{}",), ("M5",), arcs=True, rapids_need_feed=False)


def encode(plan: Plan, profile: Profile) -> Program:
    dialect = dialect_of(profile)
    scale = math.sqrt(2) if dialect.feed_along_motors and profile.geometry.kind == "corexy" else 1
    words = replace(WORDS, arcs=dialect.arcs)
    feed_mm_min = round(profile.feed_mm_min * scale, 3)
    program = encoder.encode(plan, profile, words, predict_duration_s, feed_mm_min, _step_lines(plan, profile))
    if profile.pen.kind != "z" or profile.firmware_as(Grbl).variant != "1.1":
        return program
    # RS274 wants a program's end marked. But M2 cuts a servo's output, and not every relative keeps G92 through it.
    return replace(program, lines=(*program.lines, "M2"), stroke=np.append(program.stroke, NO_STROKE))


def _step_lines(plan: Plan, profile: Profile) -> Arcs | None:
    """None unless the profile asks for them, and its steps are a square grid that is finer than the tolerance."""
    firmware, step_mm = profile.firmware_as(Grbl), 1 / profile.x.steps_per_mm
    square = profile.geometry.kind == "cartesian" and profile.x.steps_per_mm == profile.y.steps_per_mm
    if firmware.fit == "steps" and square and firmware.junction_deviation_mm and 1.5 * step_mm <= profile.tolerance_mm:
        return fit_step_lines(plan.ink, profile.tolerance_mm, step_mm, firmware.junction_deviation_mm)
    return None
