"""What a GRBL board reports of itself, and whether a job can run on it."""

import re
from collections.abc import Iterable

from penbot.errors import MachineFault
from penbot.firmware.gcode.bounds import first_beyond
from penbot.firmware.gcode.moves import Moves, Vector
from penbot.firmware.grbl.link import VECTOR
from penbot.machine.grbl import Grbl
from penbot.machine.pens import ServoPen, ZPen
from penbot.machine.profile import Profile

Settings = dict[int, float]

# The numbers of settings.
JUNCTION_DEVIATION, ARC_TOLERANCE, REPORT_INCHES = 11, 12, 13
HOMING, HOMING_DIRECTIONS = 22, 23
FULL_POWER, LASER_MODE = 30, 32
STEPS_PER_MM, MAX_RATE, ACCELERATION, TRAVEL = 100, 110, 120, 130  # For X; Y and Z follow each.

_COARSEST_STEP_MM = 0.1
_SETTING = re.compile(r"\$(\d{1,4})=(-?\d+(?:\.\d*)?)")
_OFFSET = re.compile(rf"\[G(\d\d):{VECTOR}.*")
_NOT_READY = {
    "Alarm": "is locked by an alarm. Home it ($H) or unlock it ($X), and set zero",
    "Hold": "is on hold. Reset it",
    "Door": "reports an open door. Close it and reset the board",
    "Check": "is in check mode. Reset it",
    "Sleep": "is asleep. Reset it",
}


def read_settings(said: Iterable[str]) -> Settings:
    return {int(found[1]): float(found[2]) for found in map(_SETTING.fullmatch, said) if found}


def read_offsets(said: Iterable[str]) -> dict[int, Vector]:
    """By G code, in the board's report units."""
    matches = filter(None, map(_OFFSET.fullmatch, said))
    return {int(found[1]): (float(found[2]), float(found[3]), float(found[4])) for found in matches}


def require_idle(state: str) -> None:
    if state != "Idle":
        problem = _NOT_READY.get(state.partition(":")[0], "is still moving. Wait until it stops")
        raise MachineFault(f"The board {problem}, then try again.")


def check_settings(settings: Settings, profile: Profile) -> None:
    if not {ARC_TOLERANCE, STEPS_PER_MM, STEPS_PER_MM + 1, TRAVEL, TRAVEL + 1, TRAVEL + 2} <= settings.keys():
        raise MachineFault("The board didn't list its settings as GRBL 1.1 does. Reset it and try again.")
    if settings.get(LASER_MODE):
        raise MachineFault("The board is in laser mode ($32=1). If it really holds a pen, set $32=0.")
    if isinstance(profile.pen, ServoPen) and settings.get(FULL_POWER) != profile.firmware_as(Grbl).full_power:
        raise MachineFault(
            f"The board's full spindle power ($30={settings.get(FULL_POWER, 0):g}) is not {profile.name}'s "
            f"{profile.firmware_as(Grbl).full_power}, so the pen would go to other heights. "
            "Correct $30 or firmware.full_power."
        )
    if settings[ARC_TOLERANCE] > max(profile.firmware_as(Grbl).arc_tolerance_mm, profile.tolerance_mm / 2):
        raise MachineFault(
            f"The board draws arcs too coarsely for writing ($12={settings[ARC_TOLERANCE]:g}). "
            f"Set $12={profile.firmware_as(Grbl).arc_tolerance_mm:g}."
        )
    for number, axis in enumerate((profile.x, profile.y), STEPS_PER_MM):
        if settings[number] < min(axis.steps_per_mm, 1 / _COARSEST_STEP_MM):
            raise MachineFault(
                f"The board's steps (${number}={settings[number]:g} a millimetre) are too coarse for writing, and "
                f"{profile.name} expects {axis.steps_per_mm:g}. Correct the setting or the profile."
            )


def check_reach(moves: Moves, zero_mm: Vector, settings: Settings, options: str, profile: Profile) -> None:
    """`moves` are measured from work zero, which lies at `zero_mm` on the machine."""
    limits_mm = []
    for axis in range(2 + isinstance(profile.pen, ZPen)):
        travel_mm = settings[TRAVEL + axis]
        if settings.get(HOMING):
            # A homed machine works below zero, unless it was built (option Z) to put zero at its switches.
            positive = "Z" in options and int(settings.get(HOMING_DIRECTIONS, 0)) >> axis & 1
            low_mm = (0 if positive else -travel_mm) - zero_mm[axis]
            limits_mm.append((low_mm, low_mm + travel_mm))
        else:
            limits_mm.append((-travel_mm, travel_mm))  # Without homing, the board can't know where its ends are.
    if beyond := first_beyond(moves, limits_mm, 0.001):
        raise MachineFault(
            f"The job doesn't fit this board: {beyond[1]} that its travel ($130 to $132) and work zero allow. "
            "Move the sheet or work zero, or correct those settings."
        )
