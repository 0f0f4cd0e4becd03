"""Klipper's words and its planner."""

import math
from dataclasses import replace

from penbot.firmware.gcode.timing import Planner
from penbot.firmware.gcode.words import number
from penbot.firmware.printer.dialect import Dialect, one_chord, printer_words
from penbot.machine.klipper import Klipper
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile

START_S = 0.35  # It gathers moves for 0.1 s, and schedules the first 0.25 s ahead.
_LOOK_AHEAD_MOVES = 200  # It has no limit of its own.


def dialect_of(profile: Profile) -> Dialect:
    klipper, pen = profile.firmware_as(Klipper), profile.pen
    # A servo moves in step with the queue, so needs no M400. A dwell empties the look-ahead, which tells the driver
    # how far the printer has got.
    words = replace(printer_words(profile, (), f"SET_SERVO SERVO={klipper.servo} ANGLE={{}}"), after_z_lift=("G4 P0",))
    deviation_mm = klipper.square_corner_mm_s**2 * (math.sqrt(2) - 1) / profile.x.acceleration_mm_s2
    planner = Planner(_LOOK_AHEAD_MOVES, deviation_mm, one_chord, whole_steps=False, isotropic=True)

    def free_z(level: float) -> list[str]:
        """Klipper's own Z can't go below 0, so that is put at the pen's lowest."""
        assert isinstance(pen, ZPen)
        return [f"SET_KINEMATIC_POSITION Z={number(max(level - pen.min_mm, 0))} SET_HOMED=Z"]

    return Dialect(profile, words, planner, start_s=START_S, free_z=free_z, step_lines=klipper.fit == "steps")
