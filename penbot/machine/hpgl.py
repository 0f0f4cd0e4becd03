"""The [firmware] table of an HP-GL plotter."""

from typing import Literal

from penbot.machine.catalogue import Table
from penbot.machine.quantities import Baud


class Hpgl(Table):
    kind: Literal["hpgl"]
    baud: Baud = 115_200
