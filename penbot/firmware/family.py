"""What penbot needs of a kind of firmware. Each is the package here that a profile's `firmware.kind` names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from penbot.firmware.dialogue import Driver
from penbot.firmware.program import Program
from penbot.kinds import Kinds, firmware_part
from penbot.machine.profile import Profile
from penbot.motion.plan import Plan

_HOME = "penbot.firmware.{}.family"


@dataclass(frozen=True)
class Family:
    suffix: str  # Of its exported files.
    # A program lifts the pen first, and ends at the board's zero with the pen up. So does each stroke's last line
    # leave the pen up. Where a plan changes pens, the streamer stops between the strokes.
    encode: Callable[[Plan, Profile], Program]
    # An exported or third-party file, vetted, with its strokes marked so that it can be paused and resumed.
    load: Callable[[Path, Profile], Program]
    # Raises BadInput for a program that is unsafe or leaves the travel.
    vet: Callable[[Program, Profile], None]
    # A whole program that draws only this stroke and those after it. They keep their numbers.
    remainder: Callable[[Program, Profile, int], Program]
    driver: Callable[[Profile], Driver]
    # As `encode`, where many pages are quicker together.
    encode_pages: Callable[[Sequence[Plan], Profile], list[Program]] | None = None

    def programs(self, plans: Sequence[Plan], profile: Profile) -> list[Program]:
        if self.encode_pages:
            return self.encode_pages(plans, profile)
        return [self.encode(plan, profile) for plan in plans]


def family_of(profile: Profile) -> Family:
    """Imported on demand, so that a job loads one family's code."""
    return firmware_part(_HOME, profile.firmware.kind, "FAMILY")


def program_suffixes() -> list[str]:
    """Those of penbot's own firmware, and of any other that a profile has named."""
    suffixes = Kinds(_HOME, lambda module, _: getattr(getattr(module, "FAMILY", None), "suffix", None))
    return [str(suffixes.find(kind)) for kind in suffixes.names()]
