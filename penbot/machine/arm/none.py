"""The `[firmware]` table of kind "none"."""

from typing import Literal

from penbot.machine.arm.links import PacedLink


class NoLink(PacedLink):
    """For export and simulation."""

    kind: Literal["none"]
