"""GRBL's planner."""

from collections.abc import Sequence

from penbot.firmware.gcode import timing
from penbot.firmware.gcode.moves import Moves
from penbot.machine.grbl import Grbl
from penbot.machine.profile import Profile
from penbot.machine.quantities import Reals

PLANNER_BLOCKS = 15
# What the work costs a 16 MHz ATmega328P, fitted to recordings of one.
LINE_S = 0.000265
CHARACTER_S = 0.00005
ARC_S = 0.001
BLOCK_S = 0.001
STEPPING_SLOWDOWN = 1.5  # The step interrupt takes a third of the processor.


def chord_counts(radius_mm: Reals, turn: Reals, arc_tolerance_mm: float) -> Reals:
    """How many chords GRBL makes of an arc. Plain operators, so that it is quick on one arc and on many."""
    half_chord_mm = (arc_tolerance_mm * abs(2 * radius_mm - arc_tolerance_mm) + 1e-12) ** 0.5
    counts = turn * radius_mm // (2 * half_chord_mm)
    return counts + (counts == 0)


def planner_of(profile: Profile) -> timing.Planner:
    firmware = profile.firmware_as(Grbl)
    return timing.Planner(
        PLANNER_BLOCKS,
        firmware.junction_deviation_mm,
        lambda radius_mm, turn: chord_counts(radius_mm, turn, firmware.arc_tolerance_mm),
        *(LINE_S, CHARACTER_S, ARC_S, BLOCK_S, STEPPING_SLOWDOWN),
        along_motors=True,
    )


def predict_duration_s(moves: Moves, profile: Profile, lines: Sequence[str]) -> float:
    return timing.predict_duration_s(planner_of(profile), moves, profile, lines)
