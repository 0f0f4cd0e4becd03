"""Where a drawing lies on its sheet, and at what size."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from penbot.errors import BadInput
from penbot.ink.drawing import NO_CHARACTER, Drawing, Sheet
from penbot.job.commission import Commission, plan_pages
from penbot.machine.profile import Profile
from penbot.motion.placement import Placement, place
from penbot.page.artwork import bounds_mm, moved, within
from penbot.page.setup import PageSetup
from penbot.svg.curves import straight

_HALVINGS = 9
_SPARE = 0.99  # Of the size that just fits a machine, since its lines and arcs only follow the curves nearly.
_LEAST_SHARE_OF_ROOM = 1e-3
_LARGEST_MM = 5000


@dataclass(frozen=True)
class Lay:
    sheet: Sheet
    scale: float = 1.0
    offset_mm: complex = 0j

    def of(self, ink: Drawing) -> Drawing:
        return replace(
            ink if (self.scale, self.offset_mm) == (1, 0) else moved(ink, self.scale, self.offset_mm), sheet=self.sheet
        )


def true_size(ink: Drawing, page: PageSetup | None) -> Lay:
    """The drawing's top left corner is the sheet's, or that of the margins if any were given."""
    if page is None:
        if max(ink.sheet.width_mm, ink.sheet.height_mm) > _LARGEST_MM:
            raise BadInput(
                f"The drawing is {ink.sheet.width_mm:.0f} x {ink.sheet.height_mm:.0f} mm, and no sheet has a side "
                f"over {_LARGEST_MM} mm. Shrink it with --fit."
            )
        return Lay(ink.sheet)
    first_mm, last_mm = _room_mm(replace(page, margin_mm=0) if page.margin_mm is None else page)
    (low_mm, high_mm), room_mm = bounds_mm(ink), last_mm - first_mm
    if not within(low_mm, high_mm, 0j, room_mm):
        turned = not page.landscape and within(low_mm, high_mm, 0j, complex(room_mm.imag, room_mm.real))
        raise BadInput(
            f"The drawing doesn't fit: its ink reaches {high_mm.real:.1f} mm across and {high_mm.imag:.1f} mm down, "
            f"and {page.paper} paper has room for {room_mm.real:g} x {room_mm.imag:g} mm. "
            f"Shrink it with --fit, or use {'--landscape' if turned else 'larger paper'}."
        )
    return Lay(page.sheet, 1.0, first_mm)


def fitted(ink: Drawing, page: PageSetup | None, order: Commission) -> Lay:
    """As large as the margins of `page` and the machine's reach allow. A drawing on its own sheet never grows."""
    low_mm, high_mm = bounds_mm(ink)
    span_mm, own = high_mm - low_mm, ink.sheet

    def reached(lay: Lay) -> bool:
        return placement_of(lay.of(_outline(low_mm, high_mm, own)), order) is not None

    if page is None:
        most = min(1, _LARGEST_MM / max(own.width_mm, own.height_mm))
        return _largest(lambda scale: Lay(Sheet(own.width_mm * scale, own.height_mm * scale), scale), most, reached)

    first_mm, last_mm = _room_mm(page)
    room_mm = last_mm - first_mm
    sides = (room_mm.real, span_mm.real), (room_mm.imag, span_mm.imag)
    most = min((side_mm / ink_mm for side_mm, ink_mm in sides if ink_mm > 1e-9), default=1.0)

    def towards(across: float, down: float) -> Lay:
        def lay(scale: float) -> Lay:
            spare_mm = room_mm - span_mm * scale
            corner_mm = first_mm + complex(across * spare_mm.real, down * spare_mm.imag)
            return Lay(page.sheet, scale, corner_mm - low_mm * scale)

        return _largest(lay, most, reached)

    centred = towards(0.5, 0.5)
    if not isinstance(order.profile, Profile) or (centred.scale == most and reached(centred)):
        return centred
    # The sheet overhangs the machine, so a side or a corner of it has more room than its middle.
    lays = [centred, *(towards(across, down) for across, down in ((0.5, 0), (0.5, 1), (0, 0.5), (0, 0), (0, 1)))]
    return max(lays, key=lambda lay: (reached(lay), round(lay.scale / most, 2)))


def _room_mm(page: PageSetup) -> tuple[complex, complex]:
    return complex(*page.area[:2]), complex(*page.area[2:])


def _largest(lay: Callable[[float], Lay], most: float, reached: Callable[[Lay], bool]) -> Lay:
    """The full size also if no size is in reach: planning then says why."""
    if reached(lay(most)):
        return lay(most)
    fits = most / 2
    while not reached(lay(fits)):
        fits /= 2
        if fits < _LEAST_SHARE_OF_ROOM * most:
            return lay(most)
    too_large = 2 * fits
    for _ in range(_HALVINGS):
        middle = (fits + too_large) / 2
        fits, too_large = (middle, too_large) if reached(lay(middle)) else (fits, middle)
    return lay(fits * _SPARE)


def _outline(low_mm: complex, high_mm: complex, sheet: Sheet) -> Drawing:
    corners_mm = np.array([low_mm, complex(high_mm.real, low_mm.imag), high_mm, complex(low_mm.real, high_mm.imag)])
    sides_mm = straight(corners_mm, np.roll(corners_mm, -1))
    return Drawing(sheet, sides_mm, np.array([0, 4]), np.ones((4, 2)), np.full(4, NO_CHARACTER), np.zeros(1, np.int64))


def placement_of(ink: Drawing, order: Commission) -> Placement | None:
    """How the sheet would lie, or None if the ink is out of reach. An arm is asked only about the box round it."""
    try:
        if isinstance(order.profile, Profile):
            return place(ink, order.profile, order.origin_mm, order.rotate_deg)
        box = _outline(*bounds_mm(ink), ink.sheet)
        return plan_pages([box], order.profile, order.origin_mm, order.rotate_deg).placement
    except BadInput:
        return None
