"""GRBL's settings, and the text of its reports."""

from penbot.firmware.gcode.moves import ZERO, Vector
from penbot.firmware.gcode.timing import Planner
from penbot.firmware.grbl import board as grbl_board
from penbot.firmware.grbl.board import Settings
from penbot.firmware.grbl.dialects import Dialect
from penbot.firmware.grbl.interpreter import Interpreter, Refusal
from penbot.firmware.grbl.timing import planner_for
from penbot.machine.grbl import Grbl
from penbot.machine.profile import Profile
from penbot.sim.stepper import Limits

STEP_PULSE, STATUS_MASK, HOMING_SEEK = 0, 10, 25
HELP = ["[HLP:$$ $# $G $I $N $x=val $Nx=line $J=line $SLP $C $X $H ~ ! ? ctrl-x]"]
FACTORY: Settings = {
    **{0: 10, 1: 25, 2: 0, 3: 0, 4: 0, 5: 0, 6: 0, 10: 1, 11: 0.01, 12: 0.002, 13: 0, 20: 0, 21: 0, 22: 0, 23: 0},
    **{24: 25, 25: 500, 26: 250, 27: 1, 30: 1000, 31: 0, 32: 0},
    **{first + axis: value for first, value in {100: 250, 110: 500, 120: 10, 130: 200}.items() for axis in range(3)},
}
_FRACTIONAL = {11, 12, 24, 25, 27, *range(100, 133)}


def settings_for(profile: Profile) -> Settings:
    """The settings of a board that has been set up as the profile says."""
    settings = FACTORY | {
        grbl_board.IDLE_DELAY: grbl_board.NEVER_IDLE,
        STATUS_MASK: 3,
        grbl_board.JUNCTION_DEVIATION: profile.firmware_as(Grbl).junction_deviation_mm,
        grbl_board.ARC_TOLERANCE: profile.firmware_as(Grbl).arc_tolerance_mm,
    }
    for axis, (low_mm, high_mm) in enumerate(profile.board_limits_mm):
        settings[grbl_board.TRAVEL + axis] = high_mm - low_mm
        settings[grbl_board.HOMING_DIRECTIONS] += (profile.homes and -low_mm < high_mm) << axis  # Next to zero.
    if profile.homes:
        settings |= {grbl_board.HOMING: 1, HOMING_SEEK: 3000}
        settings[grbl_board.HOMING_DIRECTIONS] += (profile.pen.kind == "z" and profile.pen_depth(1e6) > 0) << 2
    for axis, motor in enumerate(profile.motors):
        settings[grbl_board.STEPS_PER_MM + axis] = motor.steps_per_mm
        settings[grbl_board.MAX_RATE + axis] = motor.max_rate_mm_min
        settings[grbl_board.ACCELERATION + axis] = motor.acceleration_mm_s2
    settings[grbl_board.FULL_POWER] = profile.firmware_as(Grbl).top_level
    return settings


def planning(settings: Settings, dialect: Dialect) -> tuple[Planner, Limits]:
    def per_axis(first: int, scale: float = 1) -> Vector:
        x, y, z = (max(settings[first + axis] * scale, 1e-3) for axis in range(3))
        return x, y, z

    limits = Limits(
        per_axis(grbl_board.STEPS_PER_MM), per_axis(grbl_board.MAX_RATE, 1 / 60), per_axis(grbl_board.ACCELERATION)
    )
    return planner_for(dialect, settings[grbl_board.JUNCTION_DEVIATION], settings[grbl_board.ARC_TOLERANCE]), limits


def store_setting(settings: Settings, statement: str) -> None:
    """Carry out `n=value`."""
    name, _, text = statement.partition("=")
    if not name[:1].isdecimal():
        raise Refusal(3 if name[:1] in "NIRS#H" else 2)
    if not name.isdecimal() or int(name) not in settings or not text:
        raise Refusal(3)
    if not text.removeprefix("-").replace(".", "", 1).isdecimal():
        raise Refusal(2)
    number, value = int(name), float(text)
    if value < 0:
        raise Refusal(4)
    if number == STEP_PULSE and value < 3:
        raise Refusal(6)
    if number == grbl_board.SOFT_LIMITS and value and not settings[grbl_board.HOMING]:
        raise Refusal(10)
    settings[number] = value if number in _FRACTIONAL else int(value)


def list_settings(settings: Settings) -> list[str]:
    return [f"${number}={value:.{3 if number in _FRACTIONAL else 0}f}" for number, value in settings.items()]


def place(place_mm: Vector, settings: Settings) -> str:
    scale, decimals = (25.4, 4) if settings[grbl_board.REPORT_INCHES] else (1, 3)
    return ",".join(f"{value / scale + 1e-9:.{decimals}f}" for value in place_mm)  # Halves round up.


def rate(mm_min: float, settings: Settings) -> str:
    return f"{mm_min / 25.4:.1f}" if settings[grbl_board.REPORT_INCHES] else f"{mm_min:.0f}"


def list_offsets(state: Interpreter, settings: Settings) -> list[str]:
    stored = [f"[G{code}:{place(state.stored_mm.get(code, ZERO), settings)}]" for code in (*range(54, 60), 28, 30)]
    zero = place(ZERO, settings)
    return [*stored, f"[G92:{place(state.g92_mm, settings)}]", f"[TLO:{zero.partition(',')[0]}]", f"[PRB:{zero}:0]"]


def list_modes(state: Interpreter, settings: Settings) -> list[str]:
    modes = "G{motion:g} G{system:g} G17 G{units:g} G{distance:g} G94 M{spindle:g} M{coolant:g}".format_map(state.modes)
    return [f"[GC:{modes} T0 F{rate(state.feed_mm_min, settings)} S{state.speed:.0f}]"]
