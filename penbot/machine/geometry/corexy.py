from typing import Literal

import numpy as np

from penbot.ink.arrays import Points
from penbot.machine.geometry import Geometry


class CoreXY(Geometry):
    """A = X + Y and B = X - Y."""

    kind: Literal["corexy"]

    def to_motors(self, board_mm: Points) -> Points:
        return np.conj(board_mm) * (1 + 1j)

    def to_board(self, motors_mm: Points) -> Points:
        return np.conj(motors_mm) * (0.5 + 0.5j)
