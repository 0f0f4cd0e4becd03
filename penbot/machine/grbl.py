"""The [firmware] table of a board of the GRBL family."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from penbot.machine.firmware import Firmware
from penbot.machine.pens import SwitchedPen
from penbot.machine.quantities import Level

if TYPE_CHECKING:
    from penbot.machine.profile import Profile

Variant = Literal["1.1", "0.9-servo", "grblhal", "fluidnc", "drawcore"]
SERVO_FORK_FULL_POWER = 90


class Grbl(Firmware):
    kind: Literal["grbl"]
    variant: Variant = "1.1"
    junction_deviation_mm: float = Field(default=0.01, ge=0, le=10, strict=True)
    arc_tolerance_mm: float = Field(default=0.002, ge=0.001, le=1, strict=True)
    fit: Literal["arcs", "steps"] = "arcs"  # "steps" is longer, and quicker if steps_per_mm is true.
    full_power: Level = 1000  # $30
    homes_z: bool = True  # Homing takes a Z pen to the top of its range.

    @property
    def top_level(self) -> float:
        """The S word beyond which the output grows no more."""
        return SERVO_FORK_FULL_POWER if self.variant == "0.9-servo" else self.full_power

    def check(self, profile: "Profile") -> None:
        pen = profile.pen
        if pen.kind == "carousel" or not profile.geometry.linear:
            raise ValueError("GRBL drives neither a carousel nor a polargraph, nor any geometry that is not linear")
        if self.variant == "drawcore" and pen.kind != "z":
            raise ValueError('a DrawCore board lifts its pen with Z, so pen.kind must be "z"')
        if self.variant == "0.9-servo" and pen.kind == "solenoid":
            raise ValueError("the 0.9 servo fork puts out servo pulses, which can't drive a solenoid")
        if isinstance(pen, SwitchedPen) and max(pen.levels) > self.top_level:
            raise ValueError(f"the pen's levels can't exceed the board's full power, S{self.top_level:g}")
