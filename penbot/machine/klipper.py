"""The [firmware] table of a Klipper host."""

from typing import Literal

from penbot.machine.catalogue import Table
from penbot.machine.quantities import Baud


class Klipper(Table):
    kind: Literal["klipper"]
    baud: Baud = 115_200
