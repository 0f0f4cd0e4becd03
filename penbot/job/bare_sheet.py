"""The sheet under ink that comes with no job: another program's file, or whatever an emulator is sent."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from penbot.errors import BadInput
from penbot.ink.drawing import NO_CHARACTER, Drawing
from penbot.machine.profile import Profile
from penbot.motion.placement import Placement, place
from penbot.page.setup import PageSetup

_FIRST_LETTER_MM = 15 + 15j


def lay_sheet(
    blank: Drawing, profile: Profile, origin_mm: tuple[float, float] | None, rotate_deg: float | None
) -> Placement:
    """As `write` lays the sheet for a text that starts at its top left. It matters if the sheet overhangs."""
    dot = replace(
        blank,
        controls_mm=np.full((1, 4), _FIRST_LETTER_MM),
        stroke_starts=np.arange(2),
        pressure=np.ones((1, 2)),
        character=np.array([NO_CHARACTER]),
        pen=np.zeros(1, np.int64),
    )
    with suppress(BadInput):
        return place(dot, profile, origin_mm, rotate_deg)
    return place(blank, profile, origin_mm, rotate_deg)


def blank_page(page: PageSetup | None) -> Drawing:
    none = np.zeros(0, np.int64)
    sheet = (page or PageSetup()).sheet
    return Drawing(sheet, np.zeros((0, 4), np.complex128), np.zeros(1, np.int64), np.zeros((0, 2)), none, none)
