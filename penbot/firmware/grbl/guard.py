"""Nothing reaches a board unread. A program is run on paper first, and refused by line number if it is unsafe."""

import re
from array import array
from dataclasses import replace
from pathlib import Path

import numpy as np

from penbot.errors import BadInput
from penbot.files import read_bytes
from penbot.firmware.gcode.bounds import first_beyond_travel
from penbot.firmware.gcode.moves import Moves
from penbot.firmware.grbl.encoder import MODES, WORDS
from penbot.firmware.grbl.interpreter import Effect, Interpreter, Refusal, strip_line
from penbot.firmware.grbl.timing import predict_duration_s
from penbot.firmware.program import NO_STROKE, Program
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile

LIMIT_BYTES = 20_000_000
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
    ("flow", 0): "it pauses until a sender resumes it",
    ("coolant", 8): "it switches the coolant output on",
}
_RELATIVE = re.compile(r"G0*9[12](?![.\d])")


def load_gcode(path: Path, profile: Profile) -> Program:
    """Read any sender's G-code file as a program that is safe to stream, and that ends with the pen up."""
    # Comments come in any encoding. Outside them, a replaced byte is refused with its line.
    text = read_bytes(path, LIMIT_BYTES).decode("utf-8-sig", errors="replace")
    stripped = map(strip_line, re.split(r"\r\n|\r|\n", text))
    numbered = [(line, number) for number, line in enumerate(stripped, 1) if line not in ("", "%")]
    if not numbered:
        raise BadInput(f"{path} holds no G-code. Check that it is the right file.")
    lines = [line for line, _ in numbered]
    opening = [MODES] * (lines[0] != MODES) + WORDS.lift(profile.pen) * _needs_first_lift(lines, profile)
    numbered[:0] = [(line, 0) for line in opening]
    interpreter = Interpreter()
    try:
        moves = rehearse(_program(numbered), profile, interpreter)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error
    if not pen_is_up(interpreter, profile):
        numbered += [(line, 0) for line in (MODES, *WORDS.lift(profile.pen))]
    program = _program(numbered)
    return replace(program, duration_s=predict_duration_s(moves, profile, program.lines))


def vet(program: Program, profile: Profile) -> None:
    rehearse(program, profile, Interpreter())


def remainder(program: Program, profile: Profile, stroke: int) -> Program:
    kept = np.flatnonzero((program.stroke == NO_STROKE) | (program.stroke >= stroke))
    lines = tuple(program.lines[index] for index in kept)
    rest = Program(lines, program.stroke[kept], 0.0)
    return replace(rest, duration_s=predict_duration_s(rehearse(rest, profile, Interpreter()), profile, lines))


def rehearse(program: Program, profile: Profile, interpreter: Interpreter) -> Moves:
    """The moves that a program makes, measured from the work zero of a board in the interpreter's state."""

    def refuse(index: int, reason: str, remedy: str = "Correct or remove it") -> BadInput:
        return BadInput(f"Can't send {program.describe_line(index)}: {reason}. {remedy}.")

    zero_mm = interpreter.offset_mm
    rows = array("d", [*interpreter.position_mm, 0, 0, 0, 0, 0, 0])
    dwell_s, at_rest = 0.0, True
    for index, line in enumerate(program.lines):
        try:
            effect = interpreter.execute(line)
        except Refusal as refusal:
            raise refuse(index, _hazard(line) or str(refusal)) from refusal
        if effect.commands.keys() - {"motion"} or "Z" in line:
            if reason := _hazard(line) or _out_of_place(effect):
                raise refuse(index, reason)
            if reason := _wrong_pen(effect, profile):
                raise refuse(index, reason, "Name the right --machine, or remove the line")
            if (effect.dwell_s or 0) > _LONGEST_DWELL_S:
                raise refuse(index, f"it waits over {_LONGEST_DWELL_S} s", "GRBL counts P in seconds, not milliseconds")
            if abs(interpreter.offset_mm[2] - zero_mm[2]) > 0.01:
                raise refuse(index, "it shifts the pen's heights")
        at_rest |= effect.power is not None or effect.dwell_s is not None
        dwell_s += effect.dwell_s or 0
        for _, end_mm, feed_mm_min, to_centre_mm, sweep in effect.moves:
            rows.extend((*end_mm, to_centre_mm.real, to_centre_mm.imag, sweep, feed_mm_min, at_rest, index))
            at_rest = False

    table = np.array(rows).reshape(-1, 9)
    x_mm, y_mm, z_mm = (table[:, :3] - zero_mm).T
    i_mm, j_mm, sweeps, feeds, from_rest, line_index = table[1:, 3:].T
    moves = Moves(x_mm + 1j * y_mm, z_mm, i_mm + 1j * j_mm, sweeps, np.maximum(feeds, 1), from_rest > 0, dwell_s)
    if beyond := first_beyond_travel(moves, profile):
        raise refuse(int(line_index[beyond[0]]), beyond[1], "Move or shrink the drawing")
    return moves


def _program(numbered: list[tuple[str, int]]) -> Program:
    lines, numbers = zip(*numbered, strict=True)
    return Program(lines, np.full(len(lines), NO_STROKE), 0.0, np.array(numbers))


def _needs_first_lift(lines: list[str], profile: Profile) -> bool:
    """Whether the file travels before it sets the pen, and doesn't measure Z from where the pen starts."""
    sets_pen = re.compile("Z" if isinstance(profile.pen, ZPen) else r"S|M0*[345](?!\d)")
    pen = next((index for index, line in enumerate(lines) if sets_pen.search(line)), None)
    if pen is None:
        return True
    if isinstance(profile.pen, ZPen) and any(map(_RELATIVE.search, lines[: pen + 1])):
        return False
    return any("X" in line or "Y" in line for line in lines[: pen + isinstance(profile.pen, ZPen)])


def pen_is_up(interpreter: Interpreter, profile: Profile) -> bool:
    if isinstance(profile.pen, ZPen):
        return profile.pen_depth(interpreter.position_mm[2] - interpreter.offset_mm[2]) < 0.01
    return interpreter.modes["spindle"] == 3 and interpreter.speed == profile.pen.levels[0]


def _hazard(line: str) -> str | None:
    return next((reason for pattern, reason in _HAZARDS if pattern.search(line)), None)


def _out_of_place(effect: Effect) -> str | None:
    return next(filter(None, map(_OUT_OF_PLACE.get, effect.commands.items())), None)


def _wrong_pen(effect: Effect, profile: Profile) -> str | None:
    if isinstance(profile.pen, ZPen):
        if effect.commands.get("spindle") in (3, 4):
            return f"it starts a spindle, laser or servo, and {profile.name} lifts its pen with Z"
    elif any(move.start_mm[2] != move.end_mm[2] for move in effect.moves):
        return f"it moves Z, and {profile.name} lifts its pen with a servo"
    return None
