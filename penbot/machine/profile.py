"""The Profile: everything that penbot knows about one machine."""

from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import Field, model_validator

from penbot.errors import BadInput
from penbot.files import DATA
from penbot.ink.arrays import Floats
from penbot.machine.catalogue import Catalogue, Table

DEFAULT_MACHINE = "grbl"

Reals = TypeVar("Reals", float, Floats)
Position = Annotated[float, Field(ge=-10_000, le=10_000, strict=True)]
Rate = Annotated[float, Field(ge=1, le=1_000_000, strict=True)]
Wait = Annotated[float, Field(ge=0, le=10, strict=True)]
Dwell = Annotated[float, Field(ge=0.001, le=10, strict=True)]
Power = Annotated[int, Field(ge=0, le=100_000, strict=True)]


class Motor(Table):
    steps_per_mm: Rate
    max_rate_mm_min: Rate
    acceleration_mm_s2: Rate


class Axis(Motor):
    travel_mm: float = Field(gt=0, le=10_000, strict=True)


class ZPen(Motor):
    """A pen on a Z axis. Either direction may be down."""

    kind: Literal["z"]
    up_mm: Position
    down_mm: Position
    min_mm: Position
    max_mm: Position
    lowering_mm_min: Rate
    dot_s: Dwell = 0.05

    @property
    def levels(self) -> tuple[float, float]:
        """Up, then down."""
        return self.up_mm, self.down_mm

    @model_validator(mode="after")
    def _check_heights(self) -> Self:
        low_mm, high_mm = sorted([self.up_mm, self.down_mm])
        if high_mm - low_mm < 0.1:
            raise ValueError("up_mm and down_mm must be at least 0.1 mm apart")
        if low_mm < self.min_mm or high_mm > self.max_mm:
            raise ValueError("up_mm and down_mm must lie between min_mm and max_mm")
        return self


class ServoPen(Table):
    """A pen moved by the spindle output, `M3 S`."""

    kind: Literal["servo"]
    up_power: Power
    down_power: Power
    full_power: Power
    up_s: Wait
    down_s: Wait
    dot_s: Dwell = 0.05

    @property
    def levels(self) -> tuple[float, float]:
        """Up, then down."""
        return self.up_power, self.down_power

    @model_validator(mode="after")
    def _check_powers(self) -> Self:
        if self.up_power == self.down_power or max(self.up_power, self.down_power) > self.full_power:
            raise ValueError("up_power and down_power must differ, and neither may exceed full_power")
        return self


class Grbl(Table):
    kind: Literal["grbl"]
    baud: int = Field(default=115_200, ge=300, le=4_000_000, strict=True)
    junction_deviation_mm: float = Field(default=0.01, ge=0, le=10, strict=True)
    arc_tolerance_mm: float = Field(default=0.002, ge=0.001, le=1, strict=True)


class Profile(Table):
    format: Literal[1]
    name: str
    description: str = ""
    origin_mm: tuple[Position, Position] = (0.0, 0.0)  # Where the sheet's bottom left corner lies.
    feed_mm_min: Rate  # With the pen down.
    tolerance_mm: float = Field(default=0.02, ge=0.01, le=1, strict=True)
    firmware: Grbl
    x: Axis
    y: Axis
    pen: ZPen | ServoPen = Field(discriminator="kind")

    @property
    def motors(self) -> tuple[Motor, Motor, Motor]:
        """X, Y and Z. A board has Z settings even where no Z motor is fitted."""
        return self.x, self.y, self.pen if isinstance(self.pen, ZPen) else self.y

    def pen_depth(self, level: Reals) -> Reals:
        """From a Z position or a servo's power: 0 with the pen up, 1 with it down."""
        up, down = self.pen.levels
        return (level - up) / (down - up)


_PROFILES = Catalogue(Profile, DATA / "firmware_profiles", "machine")


def profile_names() -> list[str]:
    return _PROFILES.names()


def load_profile(name_or_path: str | Path) -> Profile:
    return _PROFILES.load(name_or_path)


def choose_profile(name_or_path: str | Path | None, *, real_port: bool) -> Profile:
    """The named machine. Only files and the simulator have a default: a wrong guess can fire a laser."""
    if name_or_path is None and real_port:
        raise BadInput(
            f"A real port needs a named machine: add --machine with {', '.join(profile_names())} or a .toml file."
        )
    return load_profile(DEFAULT_MACHINE if name_or_path is None else name_or_path)
