"""From text to a Job."""

import secrets
from collections.abc import Sequence
from pathlib import Path

from penbot.errors import BadInput
from penbot.firmware.family import family_of
from penbot.grammar.writer import DEFAULT_HAND
from penbot.ink.drawing import Drawing
from penbot.job.hand import choose_hand
from penbot.job.model import DEFAULT_PEN_WIDTH_MM, PEN_WIDTHS_MM, Job, Motion
from penbot.machine.calibration import load_machine, states_heights
from penbot.machine.profile import Profile
from penbot.machine.quality import at_quality, quality_named
from penbot.motion.placement import Placement, place
from penbot.motion.plan import plan_motion
from penbot.page.layout import lay_out_for_pen
from penbot.page.setup import PageSetup

_FRESH_SEEDS = 1_000_000_000


def write(
    text: str,
    *,
    hand: str | Path | None = None,
    variety: float | None = None,
    joining: float | None = None,
    seed: int | None = None,
    page: PageSetup | None = None,
    machine: str | Path | None = None,
    origin_mm: tuple[float, float] | None = None,
    rotate_deg: float | None = None,
    pen_width_mm: float | None = None,
    quality: str | None = None,
) -> Job:
    """Write `text` and plan it for a machine. Nothing moves and no file is made. None is always the default."""
    pen_width_mm = DEFAULT_PEN_WIDTH_MM if pen_width_mm is None else pen_width_mm
    thinnest_mm, widest_mm = PEN_WIDTHS_MM
    if not thinnest_mm <= pen_width_mm <= widest_mm:
        raise BadInput(f"The pen width is {pen_width_mm:g} mm: give one from {thinnest_mm:g} to {widest_mm:g} mm.")
    seed = secrets.randbelow(_FRESH_SEEDS) if seed is None else int(seed)
    profile, grade = load_machine(machine), quality_named("normal" if quality is None else quality)
    writer, choice = choose_hand(DEFAULT_HAND if hand is None else hand, seed, variety, joining)
    page = page or PageSetup()
    drawings, size_mm = lay_out_for_pen(text, writer, page, pen_width_mm)
    pages, shrunk = tuple(drawings), size_mm < page.x_height_mm

    try:
        motion, misfit = _plan(pages, at_quality(profile, grade), place(pages, profile, origin_mm, rotate_deg)), ""
    except BadInput as error:
        motion, misfit = None, str(error)
    named, stated = machine is not None, states_heights(machine)
    return Job(text, choice, pages, pen_width_mm, profile, named, motion, misfit, size_mm, shrunk, stated, grade)


def _plan(pages: Sequence[Drawing], profile: Profile, placement: Placement) -> Motion:
    plans = [plan_motion(page, profile, placement) for page in pages]
    return Motion(
        placement,
        tuple(family_of(profile).encode(plan, profile) for plan in plans),
        sum(plan.travel_mm for plan in plans),
    )
