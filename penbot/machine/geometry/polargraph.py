from typing import Literal

import numpy as np

from penbot.ink.arrays import Points
from penbot.machine.geometry import Geometry
from penbot.machine.quantities import Position


class Polargraph(Geometry):
    """A pen that hangs on two belts, from pulleys at one height."""

    linear = False

    kind: Literal["polargraph"]
    left_mm: Position
    right_mm: Position
    top_mm: Position

    def to_motors(self, board_mm: Points) -> Points:
        left_mm, right_mm = (np.abs(board_mm - complex(x_mm, self.top_mm)) for x_mm in (self.left_mm, self.right_mm))
        return left_mm + 1j * right_mm

    def to_board(self, motors_mm: Points) -> Points:
        span_mm = self.right_mm - self.left_mm
        across_mm = (motors_mm.real**2 - motors_mm.imag**2 + span_mm**2) / (2 * span_mm)
        return self.left_mm + across_mm + 1j * (self.top_mm - np.sqrt(np.maximum(motors_mm.real**2 - across_mm**2, 0)))
