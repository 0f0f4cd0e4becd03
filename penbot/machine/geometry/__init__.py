"""How a board's X and Y become the turning of its two motors. Each module here is a kind of [geometry] table."""

from abc import abstractmethod
from typing import ClassVar

from penbot.ink.arrays import Points
from penbot.machine.kinded import Kinded


class Geometry(Kinded):
    """Motor positions are millimetres of belt, as A + iB."""

    linear: ClassVar[bool] = True  # Each motor's position is a weighted sum of X and Y.

    @abstractmethod
    def to_motors(self, board_mm: Points) -> Points: ...

    @abstractmethod
    def to_board(self, motors_mm: Points) -> Points: ...
