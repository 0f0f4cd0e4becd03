"""What a GRBL board reports of itself, and whether a job can run on it."""

import re

from penbot.errors import MachineFault
from penbot.firmware.gcode.bounds import first_beyond
from penbot.firmware.gcode.moves import Moves, Vector
from penbot.firmware.grbl.dialects import DIALECTS, dialect_of, identify
from penbot.firmware.grbl.link import VECTOR
from penbot.machine.grbl import Grbl
from penbot.machine.pens import ServoPen, ZPen
from penbot.machine.profile import Profile

Settings = dict[int, float]

# The numbers of settings.
IDLE_DELAY, NEVER_IDLE = 1, 255
JUNCTION_DEVIATION, ARC_TOLERANCE, REPORT_INCHES = 11, 12, 13
SOFT_LIMITS, HOMING, HOMING_DIRECTIONS, PULL_OFF = 20, 22, 23, 27
FULL_POWER, LASER_MODE = 30, 32
STEPS_PER_MM, MAX_RATE, ACCELERATION, TRAVEL = 100, 110, 120, 130  # For X; Y and Z follow each.

_COARSEST_STEP_MM = 0.1
_SETTING = re.compile(r"^\$(\d{1,4})=(-?\d{1,9}(?:\.\d*)?)(?: \(.*\))?$", re.MULTILINE)
_OFFSET = re.compile(rf"\[G(\d\d):{VECTOR}")


def read_settings(said: str) -> Settings:
    return {int(number): float(value) for number, value in _SETTING.findall(said)}


def read_offsets(said: str) -> dict[int, Vector]:
    """By G code, in the board's report units."""
    return {int(code): (float(x), float(y), float(z)) for code, x, y, z in _OFFSET.findall(said)}


def check_build(said: str, options: str, profile: Profile) -> None:
    """`said` is the board's account of itself, if it gives one, and `options` are the letters of its build."""
    variant, dialect = identify(said), dialect_of(profile)
    if not said:
        return
    if variant is None:
        raise MachineFault(f"The board is no GRBL that penbot knows: it said {said[-60:]!a}. Check the --machine.")
    if DIALECTS[variant] != dialect:
        raise MachineFault(
            f"The board runs {DIALECTS[variant].title}, and {profile.name} is for {dialect.title}. "
            f'Name another --machine, or set firmware.variant = "{variant}".'
        )
    corexy = "C" in options or "[KINEMATICS:CoreXY" in said
    if dialect.tells_corexy and corexy != (profile.geometry.kind == "corexy"):
        raise MachineFault(
            f"The board's firmware is {'' if corexy else 'not '}built for CoreXY, unlike {profile.name}. "
            f'Name another --machine, or set geometry.kind = "{"corexy" if corexy else "cartesian"}".'
        )


def check_settings(settings: Settings, profile: Profile) -> None:
    """A setting that the board leaves out is not judged."""
    firmware = profile.firmware_as(Grbl)
    if settings.get(LASER_MODE):
        raise MachineFault("The board is in laser mode ($32=1). If it really holds a pen, set $32=0.")
    if isinstance(profile.pen, ServoPen) and settings.get(FULL_POWER, firmware.full_power) != firmware.full_power:
        raise MachineFault(
            f"The board's full spindle power ($30={settings[FULL_POWER]:g}) is not {profile.name}'s "
            f"{firmware.full_power:g}, so the pen would go to other heights. Correct $30 or firmware.full_power."
        )
    if settings.get(ARC_TOLERANCE, 0) > max(firmware.arc_tolerance_mm, profile.tolerance_mm / 2):
        raise MachineFault(
            f"The board draws arcs too coarsely for writing ($12={settings[ARC_TOLERANCE]:g}). "
            f"Set $12={firmware.arc_tolerance_mm:g}."
        )
    for number, axis in enumerate((profile.x, profile.y), STEPS_PER_MM):
        if settings.get(number, axis.steps_per_mm) < min(axis.steps_per_mm, 1 / _COARSEST_STEP_MM):
            raise MachineFault(
                f"The board's steps (${number}={settings[number]:g} a millimetre) are too coarse for writing, and "
                f"{profile.name} expects {axis.steps_per_mm:g}. Correct the setting or the profile."
            )
    if profile.homes and not settings.get(HOMING, 1):
        raise MachineFault(f"{profile.name} homes, but the board's homing is off. Set $22=1, or homes = false.")


def springs_to_zero(profile: Profile) -> bool:
    """Whether a restart leaves the pen at Z0, as an iDraw's spring does, so that the board's Z is right again."""
    return isinstance(profile.pen, ZPen) and profile.pen.on_reset == "lifts" and profile.pen_depth(0.0) <= 0


def homes_downwards(settings: Settings, axis: int) -> bool:
    return bool(int(settings.get(HOMING_DIRECTIONS, 0)) >> axis & 1)


def check_reach(moves: Moves, zero_mm: Vector, settings: Settings, options: str, profile: Profile) -> None:
    """`moves` are measured from work zero, which lies at `zero_mm` on the machine."""
    # Option L leaves a board unlocked at power-up, so it may never have been homed.
    homed = settings.get(HOMING) and ("L" not in options or settings.get(SOFT_LIMITS))
    limits_mm = []
    for axis in range(2 + isinstance(profile.pen, ZPen)):
        travel_mm = settings.get(TRAVEL + axis, float("inf"))
        bounded = dialect_of(profile).has_settings and TRAVEL + axis in settings
        if homed and bounded and (axis < 2 or profile.firmware_as(Grbl).homes_z):
            # A homed machine works below zero, unless it was built (option Z) to put zero at its switches.
            low_mm = (0 if "Z" in options and homes_downwards(settings, axis) else -travel_mm) - zero_mm[axis]
            limits_mm.append((low_mm, low_mm + travel_mm))
        else:
            limits_mm.append((-travel_mm, travel_mm))  # The board can't know where its ends are.
    if beyond := first_beyond(moves, limits_mm, 0.001):
        raise MachineFault(
            f"The job doesn't fit this board: {beyond[1]} that its travel ($130 to $132) and work zero allow. "
            "Move the sheet or work zero, or correct those settings."
        )


def homed_place_mm(settings: Settings, options: str, profile: Profile) -> list[float]:
    """Where homing leaves each axis that it moves: at one end of the profile's range, backed off from the switch."""
    pen, limits_mm = profile.pen, profile.board_limits_mm
    if isinstance(pen, ZPen) and profile.firmware_as(Grbl).homes_z:
        limits_mm.append((pen.min_mm, pen.max_mm))
    # The whole range has to stay within the board's own, which ends at the switch, or with option Z where it stops.
    clear_mm = 0 if "Z" in options else settings.get(PULL_OFF, 0)
    return [
        low_mm if homes_downwards(settings, axis) else high_mm - clear_mm
        for axis, (low_mm, high_mm) in enumerate(limits_mm)
    ]
