"""Marlin's words and its planner."""

import math
from dataclasses import replace

import numpy as np

from penbot.firmware.gcode.timing import Planner
from penbot.firmware.printer.dialect import FINISH, Dialect, one_chord, printer_words
from penbot.ink.arrays import Floats, Points
from penbot.machine.marlin import Marlin
from penbot.machine.profile import Profile
from penbot.motion.arcs import Arcs
from penbot.motion.polylines import no_longer_than, no_shorter_than

LINE_S = 0.002  # To parse and plan a move on an 8-bit board. An estimate.
FIRST_MOVE_S = 0.1
SWEEP_STEP_S = 0.05
_UNBOWED_MM = 3.0  # A polargraph's pen bows by L² / 8r or so, at r from a pulley: 0.005 mm at 250 mm.
_ROUNDING_MM = 0.002


def dialect_of(profile: Profile) -> Dialect:
    marlin, hangs = profile.firmware_as(Marlin), profile.geometry.kind == "polargraph"
    # M280 and M106 act at once, ahead of the moves that are queued.
    servo = f"M280 P{marlin.servo} S{{}}"
    words = printer_words(profile, (FINISH,), servo)
    if profile.pen.kind == "servo":
        words = replace(words, pen_level_s=marlin.servo_delay_s, pen_sweep=(FINISH, f"{servo} T{{}}") if hangs else ())

    def size(start_mm: Points, end_mm: Points) -> Floats:
        return steps_between(start_mm, end_mm, profile) / (marlin.min_steps + _ROUNDING_MM * profile.x.steps_per_mm)

    def adapt(lines: Arcs) -> Arcs:
        return no_shorter_than(no_longer_than(lines, _UNBOWED_MM) if hangs else lines, size)

    def sweep_s(seconds: float) -> float:
        """The servo delay follows each step of a sweep, and its end."""
        step_s = SWEEP_STEP_S + marlin.servo_delay_s
        return math.ceil(seconds / step_s - 1e-9) * step_s + marlin.servo_delay_s

    planner = Planner(marlin.planner_blocks - 1, marlin.junction_deviation_mm, one_chord, LINE_S, isotropic=True)
    return Dialect(profile, words, planner, lone_move_s=FIRST_MOVE_S, adapt=adapt, sweep_s=sweep_s)


def steps_between(start_mm: Points, end_mm: Points, profile: Profile) -> Floats:
    """The steps that the busier of the two motors makes."""
    turned_mm = profile.geometry.to_motors(end_mm) - profile.geometry.to_motors(start_mm)
    return np.maximum(np.abs(turned_mm.real) * profile.x.steps_per_mm, np.abs(turned_mm.imag) * profile.y.steps_per_mm)
