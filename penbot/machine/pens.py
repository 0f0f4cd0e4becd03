"""How a pen is raised and lowered. Each kind has an up and a down *level*, in its firmware's own unit."""

from typing import Literal, Self

from pydantic import Field, model_validator

from penbot.machine.catalogue import Table
from penbot.machine.quantities import Dwell, Level, Motor, Position, Rate, Wait

OnReset = Literal["lifts", "drops", "stays"]


class ZPen(Motor):
    """A pen on a Z axis. Either direction may be down."""

    kind: Literal["z"]
    up_mm: Position
    down_mm: Position
    min_mm: Position
    max_mm: Position
    lowering_mm_min: Rate
    pressure_mm: float = Field(default=0, ge=0, le=5, strict=True)  # Past `down_mm` at full pressure; needs a spring.
    clear_mm: float | None = Field(default=None, ge=0.05, strict=True)  # This far off the paper, it surely can't mark.
    dot_s: Dwell = 0.05
    on_reset: OnReset = "stays"

    @property
    def levels(self) -> tuple[float, float]:
        return self.up_mm, self.down_mm

    @property
    def pressed_mm(self) -> float:
        return self.down_mm + self.pressure_mm * (1 if self.down_mm > self.up_mm else -1)

    @model_validator(mode="after")
    def _check_heights(self) -> Self:
        low_mm, high_mm = sorted([self.up_mm, self.pressed_mm])
        if abs(self.up_mm - self.down_mm) < 0.1:
            raise ValueError("up_mm and down_mm must be at least 0.1 mm apart")
        if low_mm < self.min_mm or high_mm > self.max_mm:
            raise ValueError("up_mm and down_mm, with pressure_mm, must lie between min_mm and max_mm")
        if self.clear_mm and self.clear_mm > abs(self.up_mm - self.down_mm):
            raise ValueError("clear_mm can't be more than the distance from down_mm to up_mm")
        return self


class SwitchedPen(Table):
    """A pen that is told where to go and then waited for."""

    up_level: Level
    down_level: Level
    up_s: Wait
    down_s: Wait
    clear_s: Wait | None = None  # From the command to lift until the nib has surely left the paper.
    contact_s: Wait | None = None  # From the command to lower, when fully up, until the nib can first touch.
    dot_s: Dwell = 0.05
    on_reset: OnReset = "drops"

    @property
    def levels(self) -> tuple[float, float]:
        return self.up_level, self.down_level

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        if self.up_level == self.down_level:
            raise ValueError("up_level and down_level must differ")
        if (self.clear_s or 0) > self.up_s or (self.contact_s or 0) > self.down_s:
            raise ValueError("clear_s is a part of up_s, and contact_s of down_s, so they can't be longer")
        return self


class ServoPen(SwitchedPen):
    kind: Literal["servo"]
    landing_s: Wait = 0  # The last of the swing is spread over this much of `down_s`, so that the nib doesn't strike.

    def descent(self) -> list[tuple[float, float]]:
        """Levels to pass through on the way down, each with the wait after it."""
        if not self.landing_s:
            return [(self.down_level, self.down_s)]
        shares, swing = (0.6, 0.7, 0.8, 0.9, 1.0), self.down_level - self.up_level
        waits_s = [self.down_s - self.landing_s, *[self.landing_s / 4] * 4]
        return [(self.up_level + share * swing, wait_s) for share, wait_s in zip(shares, waits_s, strict=True)]

    @model_validator(mode="after")
    def _check_landing(self) -> Self:
        if self.landing_s > self.down_s:
            raise ValueError("landing_s is a part of down_s, so it can't be longer")
        return self


class SolenoidPen(SwitchedPen):
    """One of its two levels is 0: the coil is off."""

    kind: Literal["solenoid"]

    def descent(self) -> list[tuple[float, float]]:
        return [(self.down_level, self.down_s)]

    @model_validator(mode="after")
    def _check_off(self) -> Self:
        if min(self.levels):
            raise ValueError("a solenoid is off when up or when down, so up_level or down_level must be 0")
        return self


class CarouselPen(Table):
    """Pens that the plotter lifts and changes by itself. Level 0 is up and 1 is down."""

    kind: Literal["carousel"]
    stalls: int = Field(default=1, ge=1, le=32, strict=True)
    up_s: Wait
    down_s: Wait
    on_reset: OnReset = "lifts"

    @property
    def levels(self) -> tuple[float, float]:
        return 0, 1


Pen = ZPen | ServoPen | SolenoidPen | CarouselPen
