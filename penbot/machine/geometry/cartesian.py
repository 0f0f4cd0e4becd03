from typing import Literal

from penbot.ink.arrays import Points
from penbot.machine.geometry import Geometry


class Cartesian(Geometry):
    kind: Literal["cartesian"] = "cartesian"

    def to_motors(self, board_mm: Points) -> Points:
        return board_mm

    def to_board(self, motors_mm: Points) -> Points:
        return motors_mm
