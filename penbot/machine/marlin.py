"""The [firmware] table of a Marlin board."""

from typing import Literal

from penbot.machine.catalogue import Table
from penbot.machine.quantities import Baud


class Marlin(Table):
    kind: Literal["marlin"]
    baud: Baud = 115_200
