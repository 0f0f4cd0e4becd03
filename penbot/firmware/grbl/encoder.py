"""G-code for the GRBL family."""

import math
from dataclasses import replace

from penbot.firmware.gcode import encoder
from penbot.firmware.gcode.words import Words
from penbot.firmware.grbl.dialects import dialect_of
from penbot.firmware.grbl.timing import predict_duration_s
from penbot.firmware.program import Program
from penbot.machine.profile import Profile
from penbot.motion.plan import Plan

MODES = "G21G90G17G94"  # Millimetres, absolute, arcs in XY, feed per minute.
WORDS = Words((MODES,), "", "G4P{}", 1, ("M3S{}",), ("M5",), arcs=True, rapids_need_feed=False)


def encode(plan: Plan, profile: Profile) -> Program:
    dialect = dialect_of(profile)
    scale = math.sqrt(2) if dialect.feed_along_motors and profile.geometry.kind == "corexy" else 1
    words = replace(WORDS, arcs=dialect.arcs)
    return encoder.encode(plan, profile, words, predict_duration_s, round(profile.feed_mm_min * scale, 3))
