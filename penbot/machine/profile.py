"""The Profile: everything that penbot knows about one machine.

*Machine* coordinates are the same on every machine: X to the right and Y away from the operator, each from 0
to its travel. *Board* coordinates are those in the commands, and follow from `zero_mm` and `axes`.
"""

from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

import numpy as np
from pydantic import Field, model_validator

from penbot.errors import BadInput
from penbot.files import DATA
from penbot.ink.arrays import Points
from penbot.machine.catalogue import Catalogue, Table
from penbot.machine.firmware import Firmware
from penbot.machine.geometry import Geometry
from penbot.machine.geometry.cartesian import Cartesian
from penbot.machine.kinded import ByKind
from penbot.machine.pens import Pen, ZPen
from penbot.machine.quantities import Axis, Motor, Position, Rate, Reals

DEFAULT_MACHINE = "grbl"

Axes = Literal["+x+y", "+x-y", "-x+y", "-x-y", "+y+x", "+y-x", "-y+x", "-y-x"]
_DIRECTIONS = {"+x": 1 + 0j, "-x": -1 + 0j, "+y": 1j, "-y": -1j}
F = TypeVar("F", bound=Firmware)
_INK_TOLERANCE_MM, _CURVE_TOLERANCE_MM = 0.05, 0.02  # The first allows for the second.


class Profile(Table):
    format: Literal[1]
    name: str
    description: str = ""
    origin_mm: tuple[Position, Position] = (0.0, 0.0)  # Where the sheet's corner lies.
    sheet_corner: Literal["bottom-left", "top-left"] = "bottom-left"
    turns_portrait: bool = False  # Its owners lay every upright sheet on its side.
    zero_mm: tuple[Position, Position] = (0.0, 0.0)  # Where the board's zero lies. Jobs start and end there.
    axes: Axes = "+x+y"  # Which way the pen goes as the board's X grows, then as its Y does.
    homes: bool = False  # It has switches, and finds its position by them.
    feed_mm_min: Rate  # With the pen down.
    tolerance_mm: float = Field(default=_CURVE_TOLERANCE_MM, ge=0.01, le=1, strict=True)
    firmware: Annotated[Firmware, ByKind(Firmware, "penbot.machine.{}")]
    geometry: Annotated[Geometry, ByKind(Geometry, "penbot.machine.geometry.{}")] = Field(default_factory=Cartesian)
    x: Axis  # Travel along machine X; the rest is of the board's first motor.
    y: Axis
    pen: Pen = Field(discriminator="kind")

    @model_validator(mode="after")
    def _check_firmware(self) -> Self:
        self.firmware.check(self)
        return self

    def firmware_as(self, kind: type[F]) -> F:
        """The firmware table, for code that serves one kind."""
        assert isinstance(self.firmware, kind)
        return self.firmware

    @property
    def motors(self) -> tuple[Motor, Motor, Motor]:
        """X, Y and Z. A board has Z settings even where no Z motor is fitted."""
        return self.x, self.y, self.pen if isinstance(self.pen, ZPen) else self.y

    @property
    def rapid_mm_min(self) -> float:
        return max(self.x.max_rate_mm_min, self.y.max_rate_mm_min)

    def step_mm(self, *, of_both: bool = False) -> float:
        """The furthest that one step of one motor, or of both, moves the pen, anywhere in the travel."""
        (left_mm, right_mm), (low_mm, high_mm) = self.board_limits_mm
        places_mm = np.add.outer(np.linspace(left_mm, right_mm, 5), 1j * np.linspace(low_mm, high_mm, 5)).reshape(-1, 1)
        steps_mm = np.array([1 / self.x.steps_per_mm, 1j / self.y.steps_per_mm])
        if of_both:
            steps_mm = steps_mm[0] + steps_mm[1] * np.array([1, -1])
        stepped_mm = self.geometry.to_board(self.geometry.to_motors(places_mm) + steps_mm)
        return float(np.abs(stepped_mm - places_mm).max())

    def ink_tolerance_mm(self) -> float:
        """How far a sound machine's ink may lie from the drawing: 0.05 mm and a step, or more if it is coarse."""
        slack_mm = self.firmware.slack_mm(self)
        return _INK_TOLERANCE_MM + self.step_mm() + max(self.tolerance_mm - _CURVE_TOLERANCE_MM, 0) + slack_mm

    def pen_depth(self, level: Reals) -> Reals:
        """0 with the pen up, 1 with it down."""
        up, down = self.pen.levels
        return (level - up) / (down - up)

    def to_board(self, machine_mm: Points) -> Points:
        from_zero_mm = machine_mm - complex(*self.zero_mm)
        x, y = (_DIRECTIONS[name].conjugate() for name in (self.axes[:2], self.axes[2:]))
        return (from_zero_mm * x).real + 1j * (from_zero_mm * y).real

    def to_machine(self, board_mm: Points) -> Points:
        x, y = _DIRECTIONS[self.axes[:2]], _DIRECTIONS[self.axes[2:]]
        return board_mm.real * x + board_mm.imag * y + complex(*self.zero_mm)

    def board_point(self, machine_mm: tuple[float, float]) -> complex:
        return complex(self.to_board(np.array([complex(*machine_mm)]))[0])

    def machine_point(self, board_mm: complex) -> tuple[float, float]:
        at_mm = complex(self.to_machine(np.array([board_mm]))[0])
        return round(at_mm.real, 3) + 0.0, round(at_mm.imag, 3) + 0.0

    def within_travel(self, board_mm: Points) -> Points:
        """The nearest places that a command may name."""
        across_mm, along_mm = self.board_limits_mm
        return np.clip(board_mm.real, *across_mm) + 1j * np.clip(board_mm.imag, *along_mm)

    @property
    def board_limits_mm(self) -> list[tuple[float, float]]:
        """The least and the greatest X, then Y, that a command may name."""
        ends_mm = self.to_board(np.array([0, complex(self.x.travel_mm, self.y.travel_mm)]))
        return [(float(axis_mm.min()) + 0.0, float(axis_mm.max()) + 0.0) for axis_mm in (ends_mm.real, ends_mm.imag)]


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
