"""A geometry: a gantry whose Y axis leans to the right of square."""

import math
from typing import Literal

from pydantic import Field

from penbot.ink.arrays import Points
from penbot.machine.geometry import Geometry


class Skewed(Geometry):
    kind: Literal["skewed"]
    lean_deg: float = Field(ge=-20, le=20)

    def to_motors(self, board_mm: Points) -> Points:
        lean_rad = math.radians(self.lean_deg)
        return board_mm.real + board_mm.imag * complex(-math.tan(lean_rad), 1 / math.cos(lean_rad))

    def to_board(self, motors_mm: Points) -> Points:
        lean_rad = math.radians(self.lean_deg)
        return motors_mm.real + motors_mm.imag * complex(math.sin(lean_rad), math.cos(lean_rad))
