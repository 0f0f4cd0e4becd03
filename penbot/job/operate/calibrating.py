"""Finding a machine's pen heights, and which way its axes run."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import get_args

import numpy as np

from penbot.errors import BadInput, PenbotError
from penbot.job.operate.ports import Answers, Port, PortLike
from penbot.machine import calibration
from penbot.machine.calibration import Value, adjusted, height_keys
from penbot.machine.pens import ZPen
from penbot.machine.profile import Axes, Profile
from penbot.run.operator import Operator, agrees
from penbot.run.position import Carriage, Tracker
from penbot.run.streamer import Session

_F_MM = ((0j, 16j, 10 + 16j), (9j, 7 + 9j))  # Its strokes, in machine directions.
_F_BOX_MM = 10 + 16j
_Z_STEP_MM, _SERVO_STEPS, _COARSE = 0.1, 20, 5
_WAYS = {"right": 1 + 0j, "away": 1j, "left": -1 + 0j, "towards": -1j}
_WORDS = {"right": "to the right", "away": "away from you", "left": "to the left", "towards": "towards you"}
# Each way that an F can come out: where its top points, and then where its arms do.
LOOKS = tuple(
    (top, arms) for top in ("away", "towards", "left", "right") for arms in _WAYS if (_WAYS[top] * _WAYS[arms]).imag
)


def calibrate(
    port: PortLike,
    *,
    machine: str | Path,
    operator: Operator,
    heights: bool = True,
    axes: bool = True,
    carriage: Carriage | None = None,
) -> Profile:
    """Find the pen's heights with the operator, then draw an F for them to describe. Each result is stored at once."""
    link, answers = Port(port), Answers(operator, carriage=carriage)
    profile = calibration.load_plotter(machine)
    if not heights:
        link.require_heights(profile, answers, stated=calibration.states_heights(machine))
    elif not agrees(operator, _warning(profile)):
        raise BadInput("Nothing was calibrated. Name the right --machine, or make room for the pen.")
    with link.connect(profile, answers) as tracker:
        link.establish(tracker, answers)
        if heights and profile.pen.kind in ("z", "servo"):
            profile = calibration.store(machine, _find_heights(tracker, operator))
            # A driver lifts to its own profile's height. The port stays open, so the board keeps its count.
            session = Session(profile, tracker.session.transport, tracker.session.clock)
            session.talk(session.driver.connect())
            tracker = Tracker(session, tracker.memory)
        if heights and not link.harmless:
            calibration.confirm_heights(profile)
        if axes:
            _draw_f(tracker, operator)
            looks = {str(number): _describe(*look) for number, look in enumerate(LOOKS, 1)}
            look = LOOKS[int(operator.choose("From where you stand, which F was drawn?", looks)) - 1]
            if look != LOOKS[0]:
                profile = calibration.store(machine, corrected_axes(profile, *look))
    return profile


def corrected_axes(profile: Profile, top: str, arms: str) -> dict[str, Value]:
    """The settings under which an F that came out this way will come out right."""
    assumed = profile.to_machine(np.array([1, 1j])) - complex(*profile.zero_mm)
    seen = assumed.real * _WAYS[arms] + assumed.imag * _WAYS[top]

    def runs_as_seen(axes: str) -> bool:
        return np.allclose(adjusted(profile, {"axes": axes, "zero_mm": (0.0, 0.0)}).to_machine(np.array([1, 1j])), seen)

    values: dict[str, Value] = {"axes": next(filter(runs_as_seen, get_args(Axes)))}
    if profile.homes:
        # Its switches fix the range of board coordinates, so that range is laid anew over the travel.
        x_mm, y_mm = np.array(profile.board_limits_mm)
        ends_mm = x_mm * seen[0] + y_mm * seen[1]
        values["zero_mm"] = -float(ends_mm.real.min()) + 0.0, -float(ends_mm.imag.min()) + 0.0
        values |= {"x.travel_mm": float(np.ptp(ends_mm.real)), "y.travel_mm": float(np.ptp(ends_mm.imag))}
    return values


def _warning(profile: Profile) -> str:
    if isinstance(profile.pen, ZPen):
        return f"Z will first go to {profile.pen.up_mm:g}, which on some plotters is down. Can the pen take that?"
    return "The pen's output will be switched on, which would fire a laser. Does the machine hold only a pen?"


def _find_heights(tracker: Tracker, operator: Operator) -> Mapping[str, Value]:
    session, profile = tracker.session, tracker.session.profile
    (up_key, down_key), (up, down) = height_keys(profile), profile.pen.levels
    fine = _Z_STEP_MM if isinstance(profile.pen, ZPen) else max(1, round(abs(down - up) / _SERVO_STEPS))
    fine *= 1 if down > up else -1
    steps = {"down": fine, "d": fine, "D": _COARSE * fine, "up": -fine, "u": -fine, "U": -_COARSE * fine}

    def go(level: float) -> None:
        tracker.recheck()
        with tracker.moving():
            session.talk(session.driver.set_pen(level))

    def find(goal: str, level: float) -> float:
        while (key := operator.key(f"{goal}, then Enter (u, d: a step; U, D: {_COARSE}). Now {level:g}")) != "enter":
            wanted = round(level + steps.get(key, 0), 3)
            if wanted != level and _can_reach(profile, wanted):
                go(level := wanted)
        return level

    clear = up
    try:
        clear = find("Raise the pen well clear of the paper", up)
        touching = find("Lower the pen until it just marks", clear)
    finally:
        with suppress(PenbotError):
            go(clear)
    if touching == clear:
        raise BadInput("The pen can't be both clear and marking at one height. Calibrate again, and lower it between.")
    return {up_key: clear, down_key: touching}


def _can_reach(profile: Profile, level: float) -> bool:
    if isinstance(profile.pen, ZPen):
        return profile.pen.min_mm <= level <= profile.pen.max_mm
    other = max(profile.pen.levels, key=lambda end: abs(end - level))
    try:  # Each firmware has its own range of servo levels.
        adjusted(profile, dict(zip(height_keys(profile), (other, level), strict=True)))
    except BadInput:
        return False
    return True


def _draw_f(tracker: Tracker, operator: Operator) -> None:
    """Wrong axes must not drive it into the frame: it lies in the middle, or close to where the carriage is put."""
    session, profile = tracker.session, tracker.session.profile
    driver, travel_mm = session.driver, complex(profile.x.travel_mm, profile.y.travel_mm)
    if profile.homes:
        corner_mm = (travel_mm - _F_BOX_MM) / 2
        operator.wait("Lay scrap paper in the middle of the bed.")
    else:
        farthest_mm = travel_mm - _F_BOX_MM
        corner_mm = complex(*np.minimum(profile.zero_mm, (farthest_mm.real, farthest_mm.imag)))
        operator.wait("Push the carriage 3 cm or more from every edge, and lay scrap paper under the pen.")
    tracker.recheck()
    try:
        with tracker.moving():
            if not profile.homes:
                session.talk(driver.set_position(0j))
            for stroke_mm in _F_MM:
                first_mm, *rest_mm = profile.to_board(np.array(stroke_mm) + corner_mm).tolist()
                session.talk(driver.travel(first_mm))
                session.talk(driver.set_pen(profile.pen.levels[1]))
                for point_mm in rest_mm:
                    session.talk(driver.travel(point_mm))
                session.talk(driver.lift(None))
            session.talk(driver.travel(0j))
    finally:
        if not profile.homes:
            tracker.lose()  # It was pushed, so the next job asks for it to be put at zero.


def _describe(top: str, arms: str) -> str:
    """Words, and a picture."""
    cells = [*(complex(-1, y) for y in range(-2, 3)), 2j, 1 + 2j, 0j]
    marked = {cell.real * _WAYS[arms] + cell.imag * _WAYS[top] for cell in cells}
    rows = ("".join("##" if complex(x, y) in marked else "  " for x in range(-2, 3)) for y in range(2, -3, -1))
    return "\n".join([f"its top points {_WORDS[top]}, and its arms {_WORDS[arms]}", *filter(str.strip, rows)])
