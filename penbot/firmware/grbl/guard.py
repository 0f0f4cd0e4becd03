"""Nothing reaches a board unread. A program is run on paper first, and refused by line number if it is unsafe."""

import re
from array import array

import numpy as np

from penbot.errors import BadInput
from penbot.firmware.gcode.bounds import first_beyond_travel
from penbot.firmware.gcode.moves import Moves
from penbot.firmware.grbl.course import Course
from penbot.firmware.grbl.dialects import dialect_of
from penbot.firmware.grbl.interpreter import Effect, Interpreter, Refusal
from penbot.firmware.program import Program
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile

_LONGEST_DWELL_S = 60
_HAZARDS = [
    (re.compile(r"M0*(104|109|140|141|143|190|191|303)(?!\d)"), "it turns on a heater"),
    (
        re.compile(r"^\$(\d|N\d|I=|RST)|G0*(10(?!\d)|28\.1|30\.1)|M0*(92|20[1-6]|50[0-2])(?!\d)"),
        "it rewrites the machine's settings",
    ),
    (re.compile(r"^\$"), "it is a command to the board, not part of a drawing"),
]
_UNCHECKABLE = "it moves by machine coordinates, so its bounds can't be checked"
_OUT_OF_PLACE: dict[tuple[str, float], str] = {
    **{("once", code): _UNCHECKABLE for code in (28, 30, 53)},
    **{("system", code): "it selects another work origin, so the bounds can't be checked" for code in range(55, 60)},
    **{("once", code): "it shifts work zero or the pen's heights" for code in (92, 92.1)},
    ("flow", 0): "it pauses until a sender resumes it",
    ("coolant", 8): "it switches the coolant output on",
}


def vet(program: Program, profile: Profile) -> None:
    rehearse(program, profile, Interpreter())


def rehearse(program: Program, profile: Profile, interpreter: Interpreter) -> Course:
    """The moves that a program makes, measured from the work zero of a board in the interpreter's state."""

    def refuse(index: int, reason: str, remedy: str = "Correct or remove it") -> BadInput:
        return BadInput(f"Can't send {program.describe_line(index)}: {reason}. {remedy}.")

    zero_mm = interpreter.offset_mm
    rows = array("d", [*interpreter.position_mm, 0, 0, 0, 0, 0, 0, 0])
    dwell_s, at_rest, power = 0.0, True, 0.0
    for index, line in enumerate(program.lines):
        try:
            effect = interpreter.execute(line)
        except Refusal as refusal:
            raise refuse(index, _hazard(line) or str(refusal)) from refusal
        new_power, wait_s, made, commands = effect
        if (commands and commands.keys() - {"motion"}) or "Z" in line:
            if reason := _hazard(line) or _out_of_place(effect):
                raise refuse(index, reason)
            if reason := _wrong_pen(effect, profile):
                raise refuse(index, reason, "Name the right --machine, or remove the line")
            if (wait_s or 0) > _LONGEST_DWELL_S:
                raise refuse(index, f"it waits over {_LONGEST_DWELL_S} s", "GRBL counts P in seconds, not milliseconds")
        if new_power is not None:
            at_rest, power = True, new_power
        if wait_s is not None:
            at_rest, dwell_s = True, dwell_s + wait_s
        for _, (x, y, z), feed_mm_min, to_centre_mm, sweep in made:
            rows.fromlist([x, y, z, to_centre_mm.real, to_centre_mm.imag, sweep, feed_mm_min, at_rest, index, power])
            at_rest = False

    table = np.array(rows).reshape(-1, 10)
    x_mm, y_mm, z_mm = (table[:, :3] - zero_mm).T
    i_mm, j_mm, sweeps, feeds, from_rest, line_index, powers = table[1:, 3:].T
    moves = Moves(x_mm + 1j * y_mm, z_mm, i_mm + 1j * j_mm, sweeps, np.maximum(feeds, 1), from_rest > 0, dwell_s)
    if beyond := first_beyond_travel(moves, profile):
        raise refuse(int(line_index[beyond[0]]), beyond[1], "Move or shrink the drawing")
    if not dialect_of(profile).arcs and sweeps.any():
        reason = f"{dialect_of(profile).title} is not known to draw arcs"
        raise refuse(int(line_index[sweeps != 0][0]), reason, "Export the drawing with straight lines only")
    inked = profile.pen_depth(z_mm[1:] if isinstance(profile.pen, ZPen) else powers) > 0.5
    return Course(moves, line_index.astype(np.int64), inked)


def pen_level(interpreter: Interpreter, profile: Profile) -> float:
    if isinstance(profile.pen, ZPen):
        return interpreter.position_mm[2] - interpreter.offset_mm[2]
    return interpreter.power


def pen_is_up(interpreter: Interpreter, profile: Profile) -> bool:
    if profile.pen.kind == "servo":  # With the output off, it could be anywhere.
        return interpreter.modes["spindle"] == 3 and interpreter.speed == profile.pen.levels[0]
    return profile.pen_depth(pen_level(interpreter, profile)) < 0.01


def _hazard(line: str) -> str | None:
    return next((reason for pattern, reason in _HAZARDS if pattern.search(line)), None)


def _out_of_place(effect: Effect) -> str | None:
    return next(filter(None, map(_OUT_OF_PLACE.get, effect.commands.items())), None)


def _wrong_pen(effect: Effect, profile: Profile) -> str | None:
    if isinstance(profile.pen, ZPen):
        if effect.commands.get("spindle") in (3, 4):
            return f"it starts a spindle, laser or servo, and {profile.name} lifts its pen with Z"
    elif any(move.start_mm[2] != move.end_mm[2] for move in effect.moves):
        return f"it moves Z, and {profile.name} lifts its pen with a {profile.pen.kind}"
    return None
