"""What every plotter's [firmware] table has. Each kind is a module beside this one."""

from typing import TYPE_CHECKING

from penbot.machine.kinded import Kinded
from penbot.machine.quantities import Baud

if TYPE_CHECKING:
    from penbot.machine.profile import Profile


class Firmware(Kinded):
    baud: Baud = 115_200

    def check(self, profile: "Profile") -> None:
        """Raises ValueError for a pen or a geometry that such a board can't have."""

    def slack_mm(self, profile: "Profile") -> float:
        """How much further than to the nearest step such a board may take the pen from the line."""
        return 0.0
