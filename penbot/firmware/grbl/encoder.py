"""G-code for the GRBL family."""

import math
from collections.abc import Sequence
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
from penbot.motion.fitting import fit, fit_pages
from penbot.motion.plan import Plan

MODES = "G21G90G17G94"  # Millimetres, absolute, arcs in XY, feed per minute.
WORDS = Words((MODES,), "", "G4P{}", 1, ("M3S{}",), ("M5",), rapids_need_feed=False, dwell_step_s=0.05, hovers=True)


def encode_pages(plans: Sequence[Plan], profile: Profile) -> list[Program]:
    if len(plans) == 1:
        return [encode(plans[0], profile)]
    inks, deviation_mm = [plan.ink for plan in plans], _deviation_mm(profile)
    fitted = fit_pages(inks, profile, arcs=dialect_of(profile).arcs, deviation_mm=deviation_mm)
    return [encode(plan, profile, arcs) for plan, arcs in zip(plans, fitted, strict=True)]


def _deviation_mm(profile: Profile) -> float:
    firmware = profile.firmware_as(Grbl)
    return firmware.junction_deviation_mm if firmware.fit == "steps" else 0.0


def encode(plan: Plan, profile: Profile, arcs: Arcs | None = None) -> Program:
    dialect, firmware = dialect_of(profile), profile.firmware_as(Grbl)
    scale = math.sqrt(2) if dialect.feed_along_motors and profile.geometry.kind == "corexy" else 1
    arcs = arcs or fit(plan.ink, profile, arcs=dialect.arcs, deviation_mm=_deviation_mm(profile))
    feed_mm_min = round(profile.feed_mm_min * scale, 3)
    program = encoder.encode(plan, profile, WORDS, predict_duration_s, feed_mm_min, arcs)
    if profile.pen.kind != "z" or firmware.variant != "1.1":
        return program
    # RS274 wants a program's end marked. But M2 cuts a servo's output, and not every relative keeps G92 through it.
    return replace(program, lines=(*program.lines, "M2"), stroke=np.append(program.stroke, NO_STROKE))
