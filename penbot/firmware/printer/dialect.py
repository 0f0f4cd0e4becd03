"""One printer's firmware, as its profile sets it up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from penbot.firmware.gcode.timing import Planner
from penbot.firmware.gcode.words import Words, number
from penbot.ink.arrays import Floats
from penbot.machine.pens import ZPen
from penbot.machine.printer import Printer
from penbot.machine.profile import Profile
from penbot.machine.quantities import Reals
from penbot.motion.arcs import Arcs

MODES = ("G21", "G90")
HOME = "G28 X Y"  # Never Z: that drives the nozzle to the bed, and the pen is below the nozzle.
FINISH = "M400"
SHORT_LINE_MM, GENTLE_TURN = 1.0, np.pi / 4


def printer_words(profile: Profile, before_pen: tuple[str, ...], servo: str) -> Words:
    """A solenoid is on the fan output. Lines stand for arcs, which printers cut into chords of up to 1 mm."""
    level = (*before_pen, "M106 S{}" if profile.pen.kind == "solenoid" else servo)
    return Words(MODES, " ", "G4 P{}", 1000, level, (*before_pen, "M107"), rapids_need_feed=True)


def one_chord(radius_mm: Floats, _: Floats) -> Floats:
    return np.ones_like(radius_mm)


def bend_mm_s(length_mm: Reals, turn: Reals, acceleration_mm_s2: float) -> Reals:
    """Both firmwares take a run of short lines with gentle turns for a curve, and limit its centripetal force."""
    is_curve = (length_mm < SHORT_LINE_MM) & (turn < GENTLE_TURN)
    return (acceleration_mm_s2 * length_mm / (turn * is_curve + 1e-12)) ** 0.5


@dataclass(frozen=True)
class Dialect:
    profile: Profile
    words: Words
    planner: Planner
    start_s: float = 0.0  # From a job's first move to its motion.
    lone_move_s: float = 0.0  # How long one or two moves from rest are held back, in case more come.
    free_z: Callable[[float], list[str]] = lambda _: []  # Lets a Z axis that was never homed move from this level.
    step_lines: bool = False  # Lines are fitted for the planner's corner rule.
    adapt: Callable[[Arcs], Arcs] = lambda lines: lines  # Fits a stroke's lines to what the planner can follow.
    sweep_s: Callable[[float], float] = lambda _: 0.0  # How long a servo's sweep of so many seconds really takes.

    @property
    def home_mm(self) -> complex:
        assert isinstance(self.profile.firmware, Printer)
        return complex(*self.profile.firmware.home_mm)

    @property
    def rapid_mm_min(self) -> float:
        return self.profile.rapid_mm_min

    def travel(self, board_mm: complex) -> str:
        return f"G0 X{number(board_mm.real)} Y{number(board_mm.imag)} F{number(self.rapid_mm_min)}"

    def pen_on_paper(self) -> list[str]:
        """Tells the board that a Z pen rests on the paper now. So a file never takes it lower than it started."""
        pen = self.profile.pen
        return [*self.free_z(pen.down_mm), f"G92 Z{number(pen.down_mm)}"] if isinstance(pen, ZPen) else []

    def opening(self) -> list[str]:
        """How a file that has no driver to help it gets a known position, with the pen up."""
        return [*MODES, *self.pen_on_paper(), *self.words.lift(self.profile.pen), *[HOME] * self.profile.homes]
