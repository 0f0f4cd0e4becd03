"""The [firmware] table of a Klipper host."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from penbot.machine.printer import Printer

if TYPE_CHECKING:
    from penbot.machine.profile import Profile


class Klipper(Printer):
    kind: Literal["klipper"]
    square_corner_mm_s: float = Field(default=5, ge=0, le=100, strict=True)
    fit: Literal["lines", "steps"] = "lines"  # "steps" is longer and quicker.
    servo: str = Field(default="pen", pattern=r"^[A-Za-z0-9_]{1,32}$")  # The name in its [servo NAME] section.

    def check(self, profile: "Profile") -> None:
        super().check(profile)
        if profile.geometry.kind == "polargraph":
            raise ValueError("penbot drives a polargraph through Marlin only")
