"""G-code for the GRBL family."""

from penbot.firmware.gcode import encoder
from penbot.firmware.gcode.words import Words
from penbot.firmware.grbl.timing import predict_duration_s
from penbot.firmware.program import Program
from penbot.machine.profile import Profile
from penbot.motion.plan import Plan

MODES = "G21G90G17G94"  # Millimetres, absolute, arcs in XY, feed per minute.
WORDS = Words((MODES,), "", "G4P{}", 1, ("M3S{}",), ("M5",), arcs=True, rapids_need_feed=False)


def encode(plan: Plan, profile: Profile) -> Program:
    return encoder.encode(plan, profile, WORDS, predict_duration_s, profile.feed_mm_min)
