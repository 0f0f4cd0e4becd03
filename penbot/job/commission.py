"""What writing, plotting and merging share: who writes, with which pen, on which machine; and from pages to a Job."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from penbot.errors import BadInput
from penbot.firmware.family import family_of
from penbot.firmware.program import Program
from penbot.grammar.writer import DEFAULT_HAND, Writer
from penbot.ink.drawing import Drawing
from penbot.ink.spool import NoRoom, Spool, batched
from penbot.job.hand import HandChoice, choose_hand
from penbot.job.model import DEFAULT_PEN_WIDTH_MM, PEN_WIDTHS_MM, Job, Motion
from penbot.machine.arm.profile import ArmProfile
from penbot.machine.calibration import Machine, load_machine, states_heights
from penbot.machine.quality import Quality, at_quality, quality_named
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion

_FRESH_SEEDS = 1_000_000_000
_TIP_SPEEDS_MM_S = 1, 1000
_BATCH_SEGMENTS = 16_000  # Small pages are quicker to encode together.


class Choices(TypedDict, total=False):
    """The keyword arguments that every maker of a Job takes. None is always the default."""

    hand: str | Path | None
    variety: float | None
    joining: float | None
    seed: int | None
    machine: str | Path | None
    origin_mm: tuple[float, float] | None
    rotate_deg: float | None
    pen_width_mm: float | None
    quality: str | None
    tip_mm_s: float | None


@dataclass(frozen=True, eq=False)
class Commission:
    """The choices, checked and loaded once for any number of jobs."""

    writer: Writer
    hand: HandChoice
    pen_width_mm: float
    profile: Machine
    machine_named: bool
    heights_stated: bool
    quality: Quality
    origin_mm: tuple[float, float] | None
    rotate_deg: float | None

    def job(self, text: str, pages: Sequence[Drawing], *, size_mm: float | None = None, shrunk: bool = False) -> Job:
        """The pages, planned for the machine if they fit it."""
        characters = (character for page in pages for character in page.lettering.characters)
        profile = at_quality(self.profile, self.quality)
        try:
            motion, misfit = plan_pages(pages, profile, self.origin_mm, self.rotate_deg), ""
        except NoRoom:
            raise
        except BadInput as error:
            motion, misfit = None, str(error)
        return Job(
            text,
            self.hand.keeping(self.writer, characters),
            tuple(pages) if isinstance(pages, list) else pages,
            self.pen_width_mm,
            self.profile,
            self.machine_named,
            motion,
            misfit,
            size_mm,
            shrunk,
            self.heights_stated,
            self.quality,
        )


def commission(choices: Choices) -> Commission:
    if unknown := sorted(choices.keys() - Choices.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    pen_width_mm, seed, hand = choices.get("pen_width_mm"), choices.get("seed"), choices.get("hand")
    machine, quality, tip_mm_s = choices.get("machine"), choices.get("quality"), choices.get("tip_mm_s")
    pen_width_mm = DEFAULT_PEN_WIDTH_MM if pen_width_mm is None else pen_width_mm
    thinnest_mm, widest_mm = PEN_WIDTHS_MM
    if not thinnest_mm <= pen_width_mm <= widest_mm:
        raise BadInput(f"The pen width is {pen_width_mm:g} mm: give one from {thinnest_mm:g} to {widest_mm:g} mm.")
    seed = random.SystemRandom().randrange(_FRESH_SEEDS) if seed is None else int(seed)
    profile, grade = load_machine(machine), quality_named("normal" if quality is None else quality)
    if tip_mm_s is not None:
        profile = _with_tip_speed(profile, tip_mm_s)
    return Commission(
        *choose_hand(DEFAULT_HAND if hand is None else hand, seed, choices.get("variety"), choices.get("joining")),
        pen_width_mm,
        profile,
        machine is not None,
        states_heights(machine),
        grade,
        choices.get("origin_mm"),
        choices.get("rotate_deg"),
    )


def _with_tip_speed(profile: Machine, tip_mm_s: float) -> ArmProfile:
    if not isinstance(profile, ArmProfile):
        raise BadInput(f"A tip speed is for arms. On {profile.name}, use --quality, or feed_mm_min in a profile.")
    slowest_mm_s, fastest_mm_s = _TIP_SPEEDS_MM_S
    if not slowest_mm_s <= tip_mm_s <= fastest_mm_s:
        raise BadInput(f"The tip speed is {tip_mm_s:g} mm/s: give one from {slowest_mm_s} to {fastest_mm_s} mm/s.")
    return profile.model_copy(update={"tip_mm_s": float(tip_mm_s)})


def plan_pages(
    pages: Sequence[Drawing], profile: Machine, origin_mm: tuple[float, float] | None, rotate_deg: float | None
) -> Motion:
    if isinstance(profile, ArmProfile):
        from penbot.motion.arm.planning import plan_arm  # It loads Numba.

        return Motion(*plan_arm(pages, profile, origin_mm, rotate_deg), sum(page.travel_mm for page in pages))
    placement = place(pages, profile, origin_mm, rotate_deg)
    plans = (plan_motion(page, profile, placement) for page in pages)
    programs, travel_mm = Spool[Program](lambda program: program.size_bytes), 0.0
    for batch in batched(plans, lambda plan: len(plan.ink.controls_mm), _BATCH_SEGMENTS):
        programs.extend(family_of(profile).programs(batch, profile))
        travel_mm = sum((plan.travel_mm for plan in batch), travel_mm)
    return Motion(placement, programs.since(0), travel_mm)
