"""The Job: one piece of writing, fixed in every detail, as ink and as commands for one machine."""

from dataclasses import dataclass
from typing import Any

from penbot.errors import BadInput
from penbot.firmware.program import Program
from penbot.ink.drawing import Drawing
from penbot.job.hand import HandChoice
from penbot.machine.profile import Profile
from penbot.machine.quality import Quality
from penbot.motion.placement import Placement

SIM_PORT = "sim"
DEFAULT_PEN_WIDTH_MM = 0.35
PEN_WIDTHS_MM = (0.01, 5.0)


@dataclass(frozen=True, eq=False)
class Motion:
    placement: Placement  # The same for every page.
    programs: tuple[Program, ...]  # One for each page.
    travel_mm: float


@dataclass(frozen=True, eq=False)
class Job:
    text: str
    hand: HandChoice
    pages: tuple[Drawing, ...]
    pen_width_mm: float
    profile: Profile
    machine_named: bool  # False if the profile is only the default, which a real port never gets.
    motion: Motion | None  # None if the ink does not fit the machine, which pictures and ink files don't need.
    misfit: str = ""  # Why it does not fit.
    size_mm: float | None = None  # The x-height that was used. A stored job need not say.
    shrunk: bool = False  # The size is less than was asked for, so that the text fits.
    heights_stated: bool = False  # The user's own profile gives the pen's heights, so they need no confirming.
    quality: Quality = "normal"  # At which the programs were made. `profile` is the machine's, whatever the quality.

    @property
    def seed(self) -> int:
        return self.hand.seed

    @property
    def pen_lifts(self) -> int:
        return sum(page.stroke_count for page in self.pages)

    @property
    def ink_mm(self) -> float:
        return sum(page.ink_mm for page in self.pages)

    @property
    def duration_s(self) -> float | None:
        """The predicted machine time, without changes of paper."""
        return sum(program.duration_s for program in self.motion.programs) if self.motion else None

    @property
    def travel_mm(self) -> float | None:
        """How far the pen moves while it is up."""
        return self.motion.travel_mm if self.motion else None

    def require_motion(self) -> Motion:
        if self.motion is None:
            raise BadInput(self.misfit)
        return self.motion

    def to_json(self) -> dict[str, Any]:
        """The figures that `--json` prints."""
        duration_s, travel_mm = self.duration_s, self.travel_mm
        return {
            "seed": self.seed,
            "hand": self.hand.name,
            "pages": len(self.pages),
            "size_mm": self.size_mm and round(self.size_mm, 3),
            "shrunk": self.shrunk,
            "machine": self.profile.name,
            "quality": self.quality,
            "rotate_deg": self.motion.placement.rotate_deg if self.motion else None,
            "duration_s": duration_s and round(duration_s, 2),
            "pen_lifts": self.pen_lifts,
            "ink_mm": round(self.ink_mm, 2),
            "travel_mm": travel_mm and round(travel_mm, 2),
        }
