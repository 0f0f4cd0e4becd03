"""Whether moves stay within a machine's travel, the bulges of arcs included."""

import numpy as np

from penbot.firmware.gcode.moves import Moves
from penbot.ink.arrays import Floats
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile


def first_beyond_travel(moves: Moves, profile: Profile) -> tuple[int, str] | None:
    """The first move that leaves the profile's travel or its pen's range of Z, and how."""
    pen = profile.pen
    limits_mm = profile.board_limits_mm + ([(pen.min_mm, pen.max_mm)] if isinstance(pen, ZPen) else [])
    beyond = first_beyond(moves, limits_mm, profile.tolerance_mm)
    return (beyond[0], f"{beyond[1]} of {profile.name}") if beyond else None


def first_beyond(moves: Moves, limits_mm: list[tuple[float, float]], slack_mm: float) -> tuple[int, str] | None:
    """The first move that takes an axis out of its range, and how."""
    found = []
    for axis, reach_mm, (low_mm, high_mm) in zip("XYZ", _reach_mm(moves), limits_mm, strict=False):
        for move, side in np.argwhere((reach_mm < low_mm - slack_mm) | (reach_mm > high_mm + slack_mm))[:1]:
            how = f"it takes {axis} to {reach_mm[move, side]:.6g} mm, outside the {low_mm:g} to {high_mm:g} mm"
            found.append((int(move), how))
    return min(found, default=None)


def _reach_mm(moves: Moves) -> list[Floats]:
    """For each axis, (moves, k) places that include each move's extremes. NaN where the axis stands still."""
    compass = np.array([1, -1, 1j, -1j])
    to_centre_mm, sweep = moves.to_centre_mm[:, None], moves.sweep[:, None]
    passed = (np.sign(sweep) * np.angle(-compass * to_centre_mm.conj())) % (2 * np.pi) < np.abs(sweep)
    bulges_mm = np.where(
        passed, moves.xy_mm[:-1, None] + to_centre_mm + np.abs(to_centre_mm) * compass, np.nan * (1 + 1j)
    )
    x_mm, y_mm, z_mm = (
        np.where(np.diff(axis_mm) != 0, axis_mm[1:], np.nan)[:, None]
        for axis_mm in (moves.xy_mm.real, moves.xy_mm.imag, moves.z_mm)
    )
    return [np.hstack([x_mm, bulges_mm.real[:, :2]]), np.hstack([y_mm, bulges_mm.imag[:, 2:]]), z_mm]
