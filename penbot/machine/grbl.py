"""The [firmware] table of a GRBL board."""

from typing import Literal

from pydantic import Field

from penbot.machine.catalogue import Table
from penbot.machine.quantities import Baud, Level


class Grbl(Table):
    kind: Literal["grbl"]
    baud: Baud = 115_200
    junction_deviation_mm: float = Field(default=0.01, ge=0, le=10, strict=True)
    arc_tolerance_mm: float = Field(default=0.002, ge=0.001, le=1, strict=True)
    full_power: Level = 1000  # $30
