"""The [firmware] table of an EiBotBoard. It has no planner, so the limits that the host keeps are stated here."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from penbot.machine.firmware import Firmware
from penbot.machine.pens import ServoPen
from penbot.machine.quantities import Rate

if TYPE_CHECKING:
    from penbot.machine.profile import Profile

_MOST_STEPS = 2**17 - 1  # What the board has room to remember of its position.


class Ebb(Firmware):
    kind: Literal["ebb"]
    generation: Literal[2, 3] = 3  # The firmware that exported files are for. The driver finds out for itself.
    travel_mm_min: Rate = 9000  # The pen's speed and acceleration when up.
    travel_mm_s2: Rate = 1000
    drawing_mm_s2: Rate = 750  # Speeding up and slowing down along a stroke.
    turning_mm_s2: Rate | None = None  # The whole acceleration when down. Unset, only the motors limit a turn.
    drawing_mm_s3: float | None = Field(default=None, ge=1000, le=1e9, strict=True)  # Jerk. Unset, it is free.
    travel_mm_s3: float | None = Field(default=None, ge=1000, le=1e9, strict=True)
    servo_pin: int = Field(default=1, ge=0, le=7, strict=True)
    servo_channels: int = Field(default=8, ge=1, le=8, strict=True)  # Each adds 3 ms between pulses.
    raise_slew: int = Field(default=0, ge=0, le=32_000, strict=True)  # Change of level a pulse; 0 is no limit.
    lower_slew: int = Field(default=0, ge=0, le=32_000, strict=True)

    @property
    def pulse_s(self) -> float:
        return 0.003 * self.servo_channels

    def check(self, profile: "Profile") -> None:
        pen = profile.pen
        if not isinstance(pen, ServoPen):
            raise ValueError("an EiBotBoard lifts its pen with a servo")
        if not profile.geometry.linear:
            raise ValueError("an EiBotBoard's geometry is a linear one, such as cartesian or corexy")
        if profile.homes:
            raise ValueError("penbot can't home an EiBotBoard, so `homes` must be false")
        if not all(3000 <= level <= 32_000 for level in pen.levels):
            raise ValueError("an EiBotBoard's pen levels are pulse widths in 1/12 microsecond, from 3000 to 32000")
        swing = abs(pen.up_level - pen.down_level)
        for name, slew, wait_s in (("up_s", self.raise_slew, pen.up_s), ("down_s", self.lower_slew, pen.down_s)):
            if slew and (slewing_s := swing / slew * self.pulse_s) > wait_s:
                raise ValueError(f"at its slew the pen takes {slewing_s:.3f} s, so pen.{name} must be at least that")
        if (profile.x.travel_mm + profile.y.travel_mm) * max(
            profile.x.steps_per_mm, profile.y.steps_per_mm
        ) > _MOST_STEPS:
            raise ValueError(f"the X and Y travel together must be within {_MOST_STEPS} steps")
