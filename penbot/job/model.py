"""The Job: one piece of writing or drawing, fixed in every detail, as ink and as commands for one machine."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from penbot.errors import BadInput
from penbot.firmware.arm.dialogue import arm_family_of
from penbot.firmware.arm.guard import vet_trajectory
from penbot.firmware.family import family_of
from penbot.firmware.program import Program
from penbot.ink.drawing import Drawing, NamedPen
from penbot.job.hand import HandChoice
from penbot.machine.arm.profile import ArmProfile
from penbot.machine.profile import Profile
from penbot.machine.quality import Quality
from penbot.motion.arm.trajectory import Trajectory
from penbot.motion.placement import Placement

SIM_PORT = "sim"
DEFAULT_PEN_WIDTH_MM = 0.35
PEN_WIDTHS_MM = (0.01, 5.0)


@dataclass(frozen=True, eq=False)
class Motion:
    placement: Placement  # The same for every page.
    programs: Sequence[Program] | Sequence[Trajectory]  # One for each page.
    travel_mm: float


@dataclass(frozen=True, eq=False)
class Job:
    text: str
    hand: HandChoice
    pages: Sequence[Drawing]  # Those of a long job wait in a temporary file, as do its programs.
    pen_width_mm: float
    profile: Profile | ArmProfile
    machine_named: bool  # False if the profile is only the default, which a real port never gets.
    motion: Motion | None  # None if the ink does not fit the machine, which pictures and ink files don't need.
    misfit: str = ""  # Why it does not fit.
    size_mm: float | None = None  # The x-height that was used. A stored job need not say.
    shrunk: bool = False  # The size is less than was asked for, so that the text fits.
    heights_stated: bool = False  # The user's own profile gives the pen's heights, so they need no confirming.
    quality: Quality = "normal"  # At which the programs were made. `profile` is the machine's, whatever the quality.
    pens: tuple[NamedPen, ...] = ()  # Those that have a name and a colour, as a drawing's do.
    skipped: tuple[str, ...] = ()  # Sentences that name what a drawing shows and no pen can draw.
    scale: float = 1.0  # Of a drawing, against its true size.
    file_stops: tuple[tuple[int, int], ...] = ()  # For a program read from a file: (stroke, the pen that starts there).

    @property
    def seed(self) -> int:
        return self.hand.seed

    @cached_property
    def pen_lifts(self) -> int:
        return sum(page.stroke_count for page in self.pages)

    @cached_property
    def ink_mm(self) -> float:
        return sum(page.ink_mm for page in self.pages)

    @property
    def arm(self) -> ArmProfile | None:
        return self.profile if isinstance(self.profile, ArmProfile) else None

    @property
    def plotter(self) -> Profile:
        """The profile, for code that serves only plotters."""
        assert isinstance(self.profile, Profile)
        return self.profile

    @cached_property
    def duration_s(self) -> float | None:
        """The predicted machine time, without changes of paper or an arm's approach."""
        if self.motion is None:
            return None
        if self.arm is None:
            return sum(program.duration_s for program in self.programs())
        return sum(arm_family_of(self.arm).duration_s(page, self.arm) for page in self.trajectories() if len(page))

    @property
    def travel_mm(self) -> float | None:
        """How far the pen moves while it is up."""
        return self.motion.travel_mm if self.motion else None

    @cached_property
    def warning(self) -> str | None:
        """Why the writing will look poor, if it will."""
        if self.arm is None or self.motion is None:
            return None
        from penbot.sim.arm.play import legibility_warning

        remedy = "Give them an x-height of" if self.pens else "Use --size"
        return legibility_warning(self.arm, self.motion.placement, self.pages, remedy)

    @cached_property
    def pen_numbers(self) -> list[int]:
        """Of the pens that draw, from 1."""
        return sorted({pen + 1 for page in self.pages for pen in set(page.pen.tolist())})

    def pen_changes(self, page: int) -> dict[int, int]:
        """The number of each pen that takes over, by its first stroke on that page. A job of one pen has none."""
        pen = self.pages[page].pen
        firsts = np.flatnonzero(np.diff(pen, prepend=-1)).tolist() if len(self.pen_numbers) > 1 else []
        return dict(self.file_stops) | {stroke: int(pen[stroke]) + 1 for stroke in firsts}

    def pen_requests(self, page: int) -> dict[int, str]:
        """What to ask of a person, by the stroke that it comes before."""
        named, changes = {pen.number: pen for pen in self.pens}, self.pen_changes(page).items()
        if self.profile.pen.kind == "carousel":
            pausing = {stroke: named[number] for stroke, number in changes if number in named and named[number].pause}
            return {stroke: f"The drawing asks for a pause before {pen}." for stroke, pen in pausing.items()}
        return {
            stroke: f"Put {named.get(number) or f'pen {number}'} in the holder, without moving the carriage."
            for stroke, number in changes
        }

    @property
    def only_pen_request(self) -> str | None:
        """For a job of one pen, unless that is the usual one or the machine fetches it."""
        if len(self.pen_numbers) != 1 or self.profile.pen.kind == "carousel":
            return None
        (number,) = self.pen_numbers
        named = next((pen for pen in self.pens if pen.number == number), None)
        if number == 1 and (named is None or named.colour == "#000000"):
            return None
        return f"Put {named or f'pen {number}'} in the holder."

    def require_motion(self) -> Motion:
        if self.motion is None:
            raise BadInput(self.misfit)
        return self.motion

    def programs(self) -> Sequence[Program]:
        """A plotter's commands for each page."""
        if self.arm:
            raise BadInput(f"{self.profile.name} is an arm, and takes joint motion: save it as .csv or .yaml.")
        return cast("Sequence[Program]", self.require_motion().programs)

    def trajectories(self) -> Sequence[Trajectory]:
        """An arm's joint motion for each page."""
        if self.arm is None:
            raise BadInput(f"{self.profile.name} is a plotter, and has no joints: name an arm with --machine.")
        return cast("Sequence[Trajectory]", self.require_motion().programs)

    def vet(self) -> None:
        """Refuse motion that is unsafe. A fault on the last page must not wait for the others."""
        if self.arm:
            for trajectory in self.trajectories():
                vet_trajectory(trajectory, self.arm)
        else:
            for program in self.programs():
                family_of(self.plotter).vet(program, self.plotter)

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
            **self._drawing_figures(),
            **self._arm_figures(),
        }

    def _drawing_figures(self) -> dict[str, Any]:
        if not (self.pens or self.skipped):
            return {}
        sheet = self.pages[0].sheet
        return {
            "paper_mm": [round(sheet.width_mm, 3), round(sheet.height_mm, 3)],
            "scale": round(self.scale, 6),
            "pens": [asdict(pen) for pen in self.pens],
            "skipped": list(self.skipped),
        }

    def _arm_figures(self) -> dict[str, Any]:
        """What it takes to check exported joints with other software: the pen tip, and the sheet's frame."""
        if self.arm is None or self.motion is None:
            return {}
        corner_mm, *along_mm = self.arm.desk.to_base(self.motion.placement.to_machine(np.array([0, 1, 1j])), 0.0)
        right, down = (along_mm - corner_mm).round(9).tolist()
        sheet = {"top_left_mm": corner_mm.round(6).tolist(), "right": right, "down": down}
        return {"tool_mm": list(self.arm.tool.tip_mm), "sheet": sheet, "warning": self.warning}
