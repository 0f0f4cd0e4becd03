"""Touching off an arm: finding its pen's tip, and the sheet."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import Floats
from penbot.job.arm.steering import KEYS, Steering
from penbot.job.operate.ports import Port, PortLike
from penbot.machine.arm.fitting import Touches, findable_axes, fit_sheet, fit_tip
from penbot.machine.arm.loading import is_arm, load_arm
from penbot.machine.arm.profile import ArmProfile, SprungPen
from penbot.machine.arm.touch_file import read_touches
from penbot.machine.arm.touchoff import TouchOff, require_spring
from penbot.machine.calibration import store_touch_off, stored_touch_off
from penbot.machine.catalogue import own_keys
from penbot.motion.arm.moves import nudge
from penbot.run.operator import Operator, agrees

T = TypeVar("T")
_CORNERS = (
    "the sheet's bottom left corner",
    "its bottom edge, far to the right",
    "the sheet near its top right",
    "the sheet near its top left",
)


@dataclass(frozen=True)
class ArmCalibration:
    profile: ArmProfile  # With the pen and desk that were found. Its residual is the greater of these two.
    tip_residual_mm: float | None  # None if the tip was never touched off.
    sheet_residual_mm: float
    stored: bool


def calibrate_arm_from(touches: str | Path | Touches, *, machine: str | Path) -> ArmCalibration:
    """Fit and store a calibration from joint angles that were read elsewhere. Nothing moves."""
    plain = plain_arm(machine)
    if not isinstance(touches, Touches):
        touches = read_touches(Path(touches), plain)
    found = _with_tip(plain, touches.tip_rad) if len(touches.tip_rad) else _known_tip(plain, machine)
    return _finish(plain, _with_sheet(plain, found, touches.sheet_rad), store=True)


def calibrate_arm(port: PortLike, *, machine: str | Path, operator: Operator, tip: bool = True) -> ArmCalibration:
    """Have the operator steer the pen to each touch, by keys or by the arm's pendant. The arm never goes limp.

    With `tip` false, only the sheet is found. "sim" and `penbot emulate` have no real desk, so store nothing.
    """
    plain = plain_arm(machine)
    link = Port(port, arm=plain)
    emulated = link.emulated
    leans = _leans(plain) if tip else []
    found = TouchOff(tool=plain.tool, desk=plain.desk) if leans else _known_tip(plain, machine)
    warning = f"{plain.name} will move as you steer it, and can't yet know where the desk is."
    if not link.harmless and not agrees(operator, f"{warning} Is its space clear, and its stop within your reach?"):
        raise BadInput("Nothing was calibrated. Make room for the arm, and try again.")
    with link.connect_arm(found.laid_over(plain)) as session:
        operator.wait(KEYS)
        steering = Steering(session, found.laid_over(plain), operator)
        if leans:
            goals = [f"one spot, pen {lean}" for lean in leans]
            found = _until_sound(steering, goals, lambda touches_rad: _with_tip(plain, touches_rad))
            steering = Steering(session, found.laid_over(plain), operator)
        whole = _until_sound(steering, list(_CORNERS), lambda touches_rad: _with_sheet(plain, found, touches_rad))
    return _finish(plain, whole, store=not (link.own_simulator or emulated))


def plain_arm(machine: str | Path) -> ArmProfile:
    """Without its stored calibration."""
    if not is_arm(machine):
        raise BadInput(f"{machine} is not an arm. See the arms with penbot machines.")
    return load_arm(machine)


def _leans(profile: ArmProfile) -> list[str]:
    if not (axes := findable_axes(profile)):
        return []
    leans = ["upright", "leaning 25 degrees one way", "leaning 25 degrees the other way"]
    if axes == 2:
        return [*leans, "leaning 10 degrees"]
    # Five joints lean the pen only towards the base and away.
    return [*leans, "leaning 25 degrees across those" if len(profile.joints) > 5 else "rolled a quarter turn (r)"]


def _until_sound(steering: Steering, goals: list[str], fit: Callable[[Floats], T]) -> T:
    """A refused set is touched again, and what was found before it is kept."""
    while True:
        touches_rad = np.array([steering.touch(goal) for goal in goals])
        try:
            return fit(touches_rad)
        except BadInput as error:
            if not agrees(steering.operator, f"{error} Try these touches again?"):
                raise


def _known_tip(plain: ArmProfile, machine: str | Path) -> TouchOff:
    if stored := stored_touch_off(plain):
        return stored
    if findable_axes(plain) and "tool.tip_mm" not in own_keys(machine):
        raise BadInput(
            f"The pen's tip on {plain.name} has not been found yet. Touch that off too, or state tool.tip_mm in a "
            "profile of your own."
        )
    return TouchOff(tool=plain.tool, desk=plain.desk)


def _with_tip(plain: ArmProfile, touches_rad: Floats) -> TouchOff:
    tool, residual_mm = fit_tip(plain, touches_rad)
    found = TouchOff(
        tool=tool, desk=plain.desk.model_copy(update={"residual_mm": residual_mm}), tip_residual_mm=residual_mm
    )
    require_spring(found.laid_over(plain))
    return found


def _with_sheet(plain: ArmProfile, found: TouchOff, touches_rad: Floats) -> tuple[TouchOff, float]:
    chain = found.laid_over(plain).chain
    desk, residual_mm = fit_sheet(chain.tip_mm(touches_rad), chain.pen_direction(touches_rad))
    desk = desk.model_copy(update={"residual_mm": max(residual_mm, found.tip_residual_mm or 0)})
    found = found.model_copy(update={"desk": desk})
    ready_rad = _ready_rad(require_spring(found.laid_over(plain)), touches_rad)
    return found.model_copy(update={"ready_rad": tuple(ready_rad.round(9).tolist())}), residual_mm


def _ready_rad(profile: ArmProfile, touches_rad: Floats) -> Floats:
    """Over the middle of the touches, and on their branch: errors in the links' lengths cancel only there."""
    chain, normal, from_rad = profile.chain, profile.desk.axes[2], touches_rad[0]
    height_mm = profile.pen.clear_mm if isinstance(profile.pen, SprungPen) else 0
    to_middle_mm = chain.tip_mm(touches_rad).mean(axis=0) - chain.tip_mm(from_rad)
    for by_mm in (to_middle_mm + height_mm * normal, height_mm * normal):
        with suppress(BadInput):
            return nudge(profile, from_rad, by_mm, np.cross(normal, chain.pen_direction(from_rad))).joints_rad[-1]
    return from_rad


def _finish(plain: ArmProfile, whole: tuple[TouchOff, float], *, store: bool) -> ArmCalibration:
    found, sheet_residual_mm = whole
    profile = store_touch_off(plain, found) if store else found.laid_over(plain)
    return ArmCalibration(profile, found.tip_residual_mm, sheet_residual_mm, store)
