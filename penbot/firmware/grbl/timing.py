"""GRBL's planner."""

from collections.abc import Sequence
from functools import lru_cache

from penbot.firmware.gcode import timing
from penbot.firmware.gcode.moves import Moves
from penbot.firmware.grbl.dialects import Dialect, dialect_of
from penbot.machine.grbl import Grbl
from penbot.machine.profile import Profile
from penbot.machine.quantities import Reals


def chord_counts(radius_mm: Reals, turn: Reals, arc_tolerance_mm: float) -> Reals:
    """How many chords GRBL makes of an arc. Plain operators, so that it is quick on one arc and on many."""
    half_chord_mm = (arc_tolerance_mm * abs(2 * radius_mm - arc_tolerance_mm) + 1e-12) ** 0.5
    counts = turn * radius_mm // (2 * half_chord_mm)
    return counts + (counts == 0)


@lru_cache
def planner_for(dialect: Dialect, deviation_mm: float, arc_tolerance_mm: float) -> timing.Planner:
    """The costs are fitted to recordings of a 16 MHz ATmega328P, a third of which goes to the step interrupt."""
    return timing.Planner(
        dialect.planner_blocks,
        deviation_mm,
        lambda radius_mm, turn: chord_counts(radius_mm, turn, arc_tolerance_mm),
        line_s=0.000265 / dialect.speed,
        character_s=0.00005 / dialect.speed,
        arc_s=0.001 / dialect.speed,
        block_s=0.001 / dialect.speed,
        stepping_slowdown=1.5,
        along_motors=dialect.feed_along_motors,
    )


def predict_duration_s(moves: Moves, profile: Profile, lines: Sequence[str]) -> float:
    firmware = profile.firmware_as(Grbl)
    planner = planner_for(dialect_of(profile), firmware.junction_deviation_mm, firmware.arc_tolerance_mm)
    return timing.predict_duration_s(planner, moves, profile, lines)
