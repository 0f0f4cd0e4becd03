"""From text to a Job."""

import secrets
from collections.abc import Sequence
from pathlib import Path

from penbot.errors import BadInput
from penbot.firmware.gcode import encode
from penbot.grammar.writer import DEFAULT_HAND, find_writer, hand_names
from penbot.ink.drawing import Drawing
from penbot.job.model import DEFAULT_PEN_WIDTH_MM, PEN_WIDTHS_MM, HandChoice, Job, Motion
from penbot.machine.profile import Profile, choose_profile
from penbot.motion.placement import Placement, place
from penbot.motion.plan import plan_motion
from penbot.page.layout import lay_out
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
) -> Job:
    """Write `text` and plan it for a machine. Nothing moves and no file is made. None is always the default."""
    pen_width_mm = DEFAULT_PEN_WIDTH_MM if pen_width_mm is None else pen_width_mm
    thinnest_mm, widest_mm = PEN_WIDTHS_MM
    if not thinnest_mm <= pen_width_mm <= widest_mm:
        raise BadInput(f"The pen width is {pen_width_mm:g} mm: give one from {thinnest_mm:g} to {widest_mm:g} mm.")
    seed = secrets.randbelow(_FRESH_SEEDS) if seed is None else int(seed)
    profile = choose_profile(machine, real_port=False)
    writer = find_writer(DEFAULT_HAND if hand is None else hand, seed=seed, variety=variety, joining=joining)
    pages = tuple(lay_out(text, writer, page or PageSetup()))

    try:
        motion, misfit = _plan(pages, profile, place(pages, profile, origin_mm, rotate_deg)), ""
    except BadInput as error:
        motion, misfit = None, str(error)
    choice = HandChoice(_lasting_name(writer.name), seed, variety, joining)
    return Job(text, choice, pages, pen_width_mm, profile, machine is not None, motion, misfit)


def _plan(pages: Sequence[Drawing], profile: Profile, placement: Placement) -> Motion:
    plans = [plan_motion(page, profile, placement) for page in pages]
    return Motion(placement, tuple(encode(plan, profile) for plan in plans), sum(plan.travel_mm for plan in plans))


def _lasting_name(hand: str) -> str:
    """A stored job is checked from any folder, so it names a hand file by its whole path."""
    return str(Path(hand).resolve()) if hand not in hand_names() and Path(hand).is_file() else hand
