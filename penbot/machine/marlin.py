"""The [firmware] table of a Marlin board."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from penbot.machine.printer import Printer
from penbot.machine.quantities import Wait

if TYPE_CHECKING:
    from penbot.machine.profile import Profile

_ALLOWED_FOR_MM = 3 * 2**0.5 / 80  # The usual tolerance has room for three steps of X and Y, at 80 a millimetre.


class Marlin(Printer):
    """The names in capitals are those of the build's configuration."""

    kind: Literal["marlin"]
    junction_deviation_mm: float = Field(default=0.013, ge=0.001, le=1, strict=True)  # M205 J
    planner_blocks: int = Field(default=16, ge=4, le=1024, strict=True)  # BLOCK_BUFFER_SIZE
    min_steps: int = Field(default=6, ge=1, le=20, strict=True)  # MIN_STEPS_PER_SEGMENT
    servo: int = Field(default=0, ge=0, le=7, strict=True)  # The P of M280.
    servo_delay_s: Wait = 0.3  # SERVO_DELAY
    # A polargraph build's M665 S and H.
    segments_per_s: float = Field(default=5, ge=1, le=1000, strict=True)
    belt_mm: float = Field(default=1035, gt=0, le=30_000, strict=True)

    def slack_mm(self, profile: "Profile") -> float:
        """A move too short for the board is dropped or stretched, by up to half of `min_steps` on each motor."""
        return max(self.min_steps / 2 * profile.step_mm(of_both=True) - _ALLOWED_FOR_MM, 0)
