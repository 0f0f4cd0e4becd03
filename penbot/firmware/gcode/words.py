"""A dialect of G-code: how one firmware spells the few things that a pen plotter needs."""

from dataclasses import dataclass

from penbot.machine.pens import Pen, ServoPen, SolenoidPen, SwitchedPen, ZPen
from penbot.machine.quantities import Reals
from penbot.motion.arcs import DECIMALS


def number(value: float) -> str:
    return f"{round(value, DECIMALS) + 0.0:.10g}"


@dataclass(frozen=True)
class Words:
    """`{}` stands for a number."""

    modes: tuple[str, ...]  # Millimetres, absolute, and whatever else a program relies on.
    separator: str  # Between the words of a line.
    dwell: str
    dwell_units_s: int  # Its units in a second.
    pen_level: tuple[str, ...]  # Sets a servo or a solenoid once the moves before it are over.
    pen_off: tuple[str, ...]  # The same for a solenoid's level of 0.
    rapids_need_feed: bool  # G0 runs at the last feed, not at the machine's top speed.
    pen_level_s: float = 0.0  # How long `pen_level` itself waits. It counts towards the pen's waits.
    pen_sweep: tuple[str, ...] = ()  # Takes a servo to a level over a time, in the dwell's units.
    after_z_lift: tuple[str, ...] = ()
    dwell_step_s: float = 0.001  # The firmware rounds a dwell up to a multiple of this.
    hovers: bool = False  # A servo takes a new level at once, however soon after the last.

    def line(self, *words: str) -> str:
        return self.separator.join(word for word in words if word)

    def wait(self, seconds: float) -> list[str]:
        units = number(seconds * self.dwell_units_s)
        return [self.dwell.format(units)] if float(units) else []

    def whole_dwell_s(self, seconds: Reals) -> Reals:
        return -((1e-6 - seconds / self.dwell_step_s) // 1) * self.dwell_step_s

    def rapid_feed(self, rate_mm_min: float) -> str:
        return f"F{number(rate_mm_min)}" if self.rapids_need_feed else ""

    def set_pen(self, pen: Pen, level: float, wait_s: float = 0.0) -> list[str]:
        if isinstance(pen, ZPen):
            return [self.line("G0", f"Z{number(level)}", self.rapid_feed(pen.max_rate_mm_min))]
        lines = self.pen_off if pen.kind == "solenoid" and not level else self.pen_level
        return [*(line.format(number(level)) for line in lines), *self.wait(max(wait_s - self.pen_level_s, 0))]

    def lift(self, pen: Pen) -> list[str]:
        if isinstance(pen, SwitchedPen):
            return self.set_pen(pen, pen.up_level, pen.up_s)
        return [*self.set_pen(pen, pen.levels[0]), *self.after_z_lift]

    def lower(self, pen: ZPen | ServoPen | SolenoidPen) -> list[str]:
        if isinstance(pen, ZPen):
            return [self.line("G1", f"Z{number(pen.down_mm)}", f"F{number(pen.lowering_mm_min)}")]
        if isinstance(pen, ServoPen) and pen.landing_s and self.pen_sweep:
            numbers = number(pen.down_level), number(pen.landing_s * self.dwell_units_s)
            rest_s = max(pen.down_s - pen.landing_s - self.pen_level_s, 0)
            return [*(line.format(*numbers) for line in self.pen_sweep), *self.wait(rest_s)]
        return [line for level, wait_s in pen.descent() for line in self.set_pen(pen, level, wait_s)]
