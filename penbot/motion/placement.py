"""Where the sheet lies on the machine. Page y points down; machine Y points away from the operator."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import Flags, Ints, Points, in_batches
from penbot.ink.drawing import NO_CHARACTER, Drawing, Sheet
from penbot.ink.trace import Trace
from penbot.machine.profile import Profile

_SLACK_MM = 0.0005  # Less than G-code can express.


@dataclass(frozen=True)
class Placement:
    """The sheet is turned anticlockwise, then laid with the bottom left of its outline at `origin_mm`."""

    sheet: Sheet
    origin_mm: tuple[float, float] = (0.0, 0.0)
    rotate_deg: float = 0.0

    def to_machine(self, points_mm: Points) -> Points:
        turn, shift_mm = self._transform()
        return np.conj(points_mm) * turn + shift_mm

    def to_page(self, points_mm: Points) -> Points:
        turn, shift_mm = self._transform()
        return np.conj((points_mm - shift_mm) / turn)

    def trace_to_page(self, trace: Trace) -> Trace:
        return replace(trace, points_mm=self.to_page(trace.points_mm))

    def _transform(self) -> tuple[complex, complex]:
        turn = cmath.rect(1, math.radians(self.rotate_deg % 360))
        corners_mm = np.conj(_corners(self.sheet)) * turn
        return turn, complex(*self.origin_mm) - complex(corners_mm.real.min(), corners_mm.imag.min())


def place(
    drawing: Drawing | Sequence[Drawing],
    profile: Profile,
    origin_mm: tuple[float, float] | None = None,
    rotate_deg: float | None = None,
) -> Placement:
    """Lay a sheet so that its ink is within the travel. Several pages get one placement that suits them all."""
    pages = [drawing] if isinstance(drawing, Drawing) else drawing
    require_finite(origin_mm, rotate_deg)
    sheet = pages[0].sheet
    on_its_side = profile.turns_portrait and sheet.height_mm > sheet.width_mm
    turns_deg = [rotate_deg] if rotate_deg is not None else [90.0, 0.0, 270.0] if on_its_side else [0.0, 90.0, 270.0]
    choices = [Placement(sheet, origin_mm or _usual_origin_mm(sheet, profile, turn), turn) for turn in turns_deg]
    # The way in which most of the sheet is in reach comes first, so that how to lay it doesn't depend on the text.
    choices.sort(key=lambda choice: _share_out_of_reach(choice, profile))
    complaints = []
    for choice in choices:
        complaint = next(filter(None, (overreach(page, profile, choice) for page in pages)), None)
        if complaint is None:
            return choice
        complaints.append(complaint)
    raise BadInput(complaints[0])


def require_finite(origin_mm: tuple[float, float] | None, rotate_deg: float | None) -> None:
    if not all(map(math.isfinite, [*(origin_mm or ()), rotate_deg or 0])):
        raise BadInput("The origin and the rotation must be finite numbers.")


def _usual_origin_mm(sheet: Sheet, profile: Profile, rotate_deg: float) -> tuple[float, float]:
    x_mm, y_mm = profile.origin_mm
    if profile.sheet_corner == "top-left":
        y_mm -= round(float(Placement(sheet, rotate_deg=rotate_deg).to_machine(_corners(sheet)).imag.max()), 9)
    return x_mm, y_mm


def _share_out_of_reach(placement: Placement, profile: Profile) -> float:
    corners_mm = placement.to_machine(_corners(placement.sheet))
    sides = (corners_mm.real, profile.x.travel_mm), (corners_mm.imag, profile.y.travel_mm)
    return round(
        1 - math.prod(np.ptp(np.clip(ends_mm, 0, travel_mm)) / np.ptp(ends_mm) for ends_mm, travel_mm in sides), 6
    )


def overreach(drawing: Drawing, profile: Profile, placement: Placement) -> str | None:
    """A sentence about the first ink beyond the machine's travel, if there is any."""
    hull_out = in_batches(lambda page_mm: _outside(placement.to_machine(page_mm), profile), drawing.controls_mm)
    if not hull_out.any():
        return None  # A Bézier lies within the hull of its control points.
    drawing = drawing.taking(_outermost(drawing, placement, hull_out))
    samples = drawing.sample(0.002)
    points_mm = placement.to_machine(samples.trace.points_mm)
    outside = np.flatnonzero(_outside(points_mm, profile))
    if not len(outside):
        return None
    row = drawing.character[samples.segment[outside[0]]]
    where = "" if row == NO_CHARACTER else f", first at {drawing.lettering.words()[drawing.lettering.word[row]][:30]!r}"
    return (
        f"The ink spans X {points_mm.real.min():.1f} to {points_mm.real.max():.1f} and "
        f"Y {points_mm.imag.min():.1f} to {points_mm.imag.max():.1f} mm, beyond the "
        f"{profile.x.travel_mm:g} x {profile.y.travel_mm:g} mm travel of {profile.name}{where}: "
        "use smaller paper, wider margins or another --origin."
    )


def _outermost(drawing: Drawing, placement: Placement, hull_out: Flags) -> Ints:
    """The strokes that may be the first to leave the travel, or may bound the ink. Samples of all take gigabytes."""
    controls_mm, firsts = placement.to_machine(drawing.controls_mm), drawing.stroke_starts[:-1]
    wanted = np.logical_or.reduce(hull_out, axis=1)
    if (ends_out := hull_out[:, [0, 3]].any(axis=1)).any():
        wanted[ends_out.argmax() + 1 :] = False
    for along_mm in controls_mm.real, controls_mm.imag:
        ends_mm = along_mm[:, [0, 3]]
        wanted |= ((along_mm <= ends_mm.min()) | (along_mm >= ends_mm.max())).any(axis=1)
    return np.flatnonzero(np.logical_or.reduceat(wanted, firsts))


def _corners(sheet: Sheet) -> Points:
    return np.array([0, sheet.width_mm, 1j * sheet.height_mm, complex(sheet.width_mm, sheet.height_mm)])


def _outside(points_mm: Points, profile: Profile) -> Flags:
    half_x_mm, half_y_mm = profile.x.travel_mm / 2, profile.y.travel_mm / 2
    return ~(
        (np.abs(points_mm.real - half_x_mm) <= half_x_mm + _SLACK_MM)
        & (np.abs(points_mm.imag - half_y_mm) <= half_y_mm + _SLACK_MM)
    )
