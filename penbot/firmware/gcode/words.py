"""A dialect of G-code: how one firmware spells the few things that a pen plotter needs."""

from dataclasses import dataclass

from penbot.machine.pens import Pen, SwitchedPen, ZPen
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
    arcs: bool
    rapids_need_feed: bool  # G0 runs at the last feed, not at the machine's top speed.

    def line(self, *words: str) -> str:
        return self.separator.join(word for word in words if word)

    def wait(self, seconds: float) -> list[str]:
        return [self.dwell.format(number(seconds * self.dwell_units_s))] if seconds else []

    def rapid_feed(self, rate_mm_min: float) -> str:
        return f"F{number(rate_mm_min)}" if self.rapids_need_feed else ""

    def set_pen(self, pen: Pen, level: float, wait_s: float = 0.0) -> list[str]:
        if isinstance(pen, ZPen):
            return [self.line("G0", f"Z{number(level)}", self.rapid_feed(pen.max_rate_mm_min))]
        lines = self.pen_off if pen.kind == "solenoid" and not level else self.pen_level
        return [*(line.format(number(level)) for line in lines), *self.wait(wait_s)]

    def lift(self, pen: Pen) -> list[str]:
        return self.set_pen(pen, pen.levels[0], pen.up_s if isinstance(pen, SwitchedPen) else 0.0)
