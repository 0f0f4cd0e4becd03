"""The [firmware] table of an EiBotBoard."""

from typing import Literal

from penbot.machine.catalogue import Table
from penbot.machine.quantities import Baud


class Ebb(Table):
    kind: Literal["ebb"]
    baud: Baud = 115_200
