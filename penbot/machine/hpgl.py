"""The [firmware] table of an HP-GL plotter. A profile's `steps_per_mm` are its plotter units."""

from typing import Literal

from pydantic import Field

from penbot.machine.catalogue import Table
from penbot.machine.quantities import Baud, Wait


class Hpgl(Table):
    kind: Literal["hpgl"]
    baud: Baud = 9600
    model: str = Field(default="7475A", pattern=r"^[A-Za-z0-9 -]{1,20}$")  # Its answer to OI.
    buffer_bytes: int = Field(default=1024, ge=128, le=32_000, strict=True)
    pen_change_s: Wait = 3.0
