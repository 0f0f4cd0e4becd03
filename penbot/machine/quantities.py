"""The kinds of number in a profile, each with the range that a real machine could have."""

from typing import Annotated, TypeVar

from pydantic import Field

from penbot.ink.arrays import Floats
from penbot.machine.catalogue import Table

Reals = TypeVar("Reals", float, Floats)
Position = Annotated[float, Field(ge=-10_000, le=10_000, strict=True)]
Rate = Annotated[float, Field(ge=1, le=1_000_000, strict=True)]
Wait = Annotated[float, Field(ge=0, le=10, strict=True)]
Dwell = Annotated[float, Field(ge=0.001, le=10, strict=True)]
Level = Annotated[float, Field(ge=0, le=100_000, strict=True)]
Baud = Annotated[int, Field(ge=300, le=4_000_000, strict=True)]


class Motor(Table):
    steps_per_mm: Rate
    max_rate_mm_min: Rate
    acceleration_mm_s2: Rate


class Axis(Motor):
    travel_mm: float = Field(gt=0, le=10_000, strict=True)
