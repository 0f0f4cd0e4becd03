"""The [firmware] table of an HP-GL plotter. A profile's `steps_per_mm` are its plotter units."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from penbot.machine.firmware import Firmware
from penbot.machine.quantities import Baud, Wait

if TYPE_CHECKING:
    from penbot.machine.profile import Profile


class Hpgl(Firmware):
    kind: Literal["hpgl"]
    baud: Baud = 9600
    model: str = Field(default="7475A", pattern=r"^[A-Za-z0-9 -]{1,20}$")  # Its answer to OI.
    buffer_bytes: int = Field(default=1024, ge=128, le=32_000, strict=True)
    pen_change_s: Wait = 3.0

    def check(self, profile: "Profile") -> None:
        if profile.pen.kind != "carousel" or profile.geometry.kind != "cartesian":
            raise ValueError('an HP-GL plotter is "cartesian" and works its own pens, so pen.kind must be "carousel"')
        for (least_mm, most_mm), motor in zip(profile.board_limits_mm, (profile.x, profile.y), strict=True):
            if max(-least_mm, most_mm, most_mm - least_mm) * motor.steps_per_mm > 32_767:
                raise ValueError("travel_mm times steps_per_mm must be at most 32767, the greatest number in HP-GL")
