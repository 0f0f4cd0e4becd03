"""What the [firmware] tables of 3D printers have in common."""

from typing import TYPE_CHECKING

from penbot.machine.firmware import Firmware
from penbot.machine.pens import CarouselPen, SolenoidPen, ZPen
from penbot.machine.quantities import Position

if TYPE_CHECKING:
    from penbot.machine.profile import Profile

FULL_FAN = 255


class Printer(Firmware):
    home_mm: tuple[Position, Position] = (0.0, 0.0)  # The board's X and Y after `G28 X Y`.

    def check(self, profile: "Profile") -> None:
        pen, geometry = profile.pen, profile.geometry
        if isinstance(pen, CarouselPen):
            raise ValueError("a printer's pen is of kind z, servo or solenoid")
        if isinstance(pen, ZPen) and pen.up_mm < pen.down_mm:
            raise ValueError("a printer raises Z when it homes X and Y, so up_mm must be above down_mm")
        if not geometry.linear and geometry.kind != "polargraph":
            raise ValueError("a printer's geometry is a linear one, or a polargraph")
        if isinstance(pen, ZPen) and geometry.kind == "polargraph":
            raise ValueError("a polargraph has no Z axis, so its pen is of kind servo or solenoid")
        if isinstance(pen, SolenoidPen) and max(pen.levels) > FULL_FAN:
            raise ValueError(f"a printer's solenoid is on the fan output, whose levels end at {FULL_FAN}")
