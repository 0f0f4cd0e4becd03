"""Where a drawing lies on its sheet, and at what size."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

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
_ARM_HALVINGS = 3  # Each is a search of the desk, and a size near one that fits may not fit.
_SPARE = 0.99  # Of the size that just fits a machine, since its lines and arcs only follow the curves nearly.
_CLEAR_MM = 0.5  # Of the ends of the travel, for the same reason.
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


def fitted(ink: Drawing, page: PageSetup | None, order: Commission, most_scale: float) -> Lay:
    """As large as the margins of `page` and the machine's reach allow. A drawing on its own sheet never grows."""
    low_mm, high_mm = bounds_mm(ink)
    span_mm, own = high_mm - low_mm, ink.sheet

    @cache
    def reached(lay: Lay) -> bool:
        return placement_of(lay.of(_stand_in(low_mm, high_mm, own)), order) is not None

    def largest(lay: Callable[[float], Lay], most: float) -> Lay:
        return _largest(lay, min(most, most_scale), reached, exactly=isinstance(order.profile, Profile))

    def best(lays: list[Lay], most: float) -> Lay:
        return max(lays, key=lambda lay: (reached(lay), round(lay.scale / most, 2)))

    if page is None:
        most = min(1, _LARGEST_MM / max(own.width_mm, own.height_mm))

        def bordered(across_mm: float, down_mm: float) -> Lay:
            def lay(scale: float) -> Lay:
                sheet = Sheet(own.width_mm * scale + 2 * across_mm, own.height_mm * scale + 2 * down_mm)
                return Lay(sheet, scale, complex(across_mm, down_mm))

            return largest(lay, most)

        plain = bordered(0, 0)
        if not isinstance(order.profile, Profile) or (plain.scale == most and reached(plain)):
            return plain
        x_mm, y_mm = _gripped_mm(order.profile, order.origin_mm)
        return best([plain, bordered(x_mm, y_mm), bordered(y_mm, x_mm)], most)

    def centred(first_mm: complex, last_mm: complex) -> Lay:
        middle_mm = (first_mm + last_mm) / 2
        return largest(
            lambda scale: Lay(page.sheet, scale, middle_mm - (low_mm + high_mm) / 2 * scale),
            _filling(last_mm - first_mm, span_mm),
        )

    first_mm, last_mm = _room_mm(page)
    most, middle = _filling(last_mm - first_mm, span_mm), centred(first_mm, last_mm)
    if not isinstance(order.profile, Profile) or (middle.scale == most and reached(middle)):
        return middle
    # The sheet overhangs the machine, so the part that is in reach has more room than its middle.
    blank = replace(ink.taking(np.zeros(0, np.int64)), sheet=page.sheet)
    turns_deg = [None, 0.0, 90.0, 270.0] if order.rotate_deg is None else [order.rotate_deg]
    parts = (
        _in_reach(first_mm, last_mm, place(blank, order.profile, order.origin_mm, turn), order.profile)
        for turn in turns_deg
    )
    return best([middle, *(centred(*part) for part in parts if part)], most)


def _filling(room_mm: complex, span_mm: complex) -> float:
    sides = (room_mm.real, span_mm.real), (room_mm.imag, span_mm.imag)
    return min((side_mm / ink_mm for side_mm, ink_mm in sides if ink_mm > 1e-9), default=1.0)


def _in_reach(
    first_mm: complex, last_mm: complex, placement: Placement, profile: Profile
) -> tuple[complex, complex] | None:
    """The part of a box on the sheet that lies under the machine's travel."""
    across_mm, up_mm = (np.array([_CLEAR_MM, axis.travel_mm - _CLEAR_MM]) for axis in (profile.x, profile.y))
    corners_mm = placement.to_page(np.add.outer(across_mm, 1j * up_mm).ravel())
    low_mm = complex(max(first_mm.real, corners_mm.real.min()), max(first_mm.imag, corners_mm.imag.min()))
    high_mm = complex(min(last_mm.real, corners_mm.real.max()), min(last_mm.imag, corners_mm.imag.max()))
    return (low_mm, high_mm) if low_mm.real < high_mm.real and low_mm.imag < high_mm.imag else None


def _gripped_mm(profile: Profile, origin_mm: tuple[float, float] | None) -> tuple[float, float]:
    """The borders that a sheet needs where its corner lies outside the travel, as under a roller's grip."""
    x_mm, y_mm = origin_mm or profile.origin_mm
    return max(0, -x_mm) + _CLEAR_MM, max(0, -y_mm, y_mm - profile.y.travel_mm) + _CLEAR_MM


def _room_mm(page: PageSetup) -> tuple[complex, complex]:
    return complex(*page.area[:2]), complex(*page.area[2:])


def _largest(lay: Callable[[float], Lay], most: float, reached: Callable[[Lay], bool], *, exactly: bool) -> Lay:
    """The full size also if no size is in reach: planning then says why."""
    if reached(lay(most)):
        return lay(most)
    fits = most / 2
    while not reached(lay(fits)):
        fits /= 2
        if fits < _LEAST_SHARE_OF_ROOM * most:
            return lay(most)
    too_large = 2 * fits
    for _ in range(_HALVINGS if exactly else _ARM_HALVINGS):
        middle = (fits + too_large) / 2
        fits, too_large = (middle, too_large) if reached(lay(middle)) else (fits, middle)
    return lay(fits * _SPARE if exactly else fits)


def _stand_in(low_mm: complex, high_mm: complex, sheet: Sheet) -> Drawing:
    """The box, and a cross in it: an arm may reach all round its own base, and not into the middle."""
    way = np.array([0, 1, 1 + 1j, 1j, 0, 1 + 1j, 1, 1j])
    corners_mm = low_mm + way.real * (high_mm - low_mm).real + 1j * way.imag * (high_mm - low_mm).imag
    sides_mm, count = straight(corners_mm[:-1], corners_mm[1:]), len(way) - 1
    nobody = np.full(count, NO_CHARACTER)
    return Drawing(sheet, sides_mm, np.array([0, count]), np.ones((count, 2)), nobody, np.zeros(1, np.int64))


def placement_of(ink: Drawing, order: Commission) -> Placement | None:
    """How the sheet would lie, or None if the ink is out of reach. An arm is asked only about the box round it."""
    try:
        if isinstance(order.profile, Profile):
            return place(ink, order.profile, order.origin_mm, order.rotate_deg)
        box = _stand_in(*bounds_mm(ink), ink.sheet)
        return plan_pages([box], order.profile, order.origin_mm, order.rotate_deg).placement
    except BadInput:
        return None
