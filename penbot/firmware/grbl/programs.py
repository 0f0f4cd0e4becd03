"""Programs from other senders' files, and from what is left of an interrupted one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from penbot.errors import BadInput
from penbot.firmware.gcode import strokes
from penbot.firmware.gcode.source import Numbered, has_ending, read_gcode
from penbot.firmware.gcode.words import number
from penbot.firmware.grbl.encoder import MODES, WORDS
from penbot.firmware.grbl.guard import pen_is_up, pen_level, rehearse
from penbot.firmware.grbl.interpreter import Interpreter, Refusal, strip_line
from penbot.firmware.grbl.timing import predict_duration_s
from penbot.firmware.program import NO_STROKE, Program
from penbot.firmware.program_files import Figure, require_whole
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile

_RELATIVE = re.compile(r"G0*91(?![.\d])")
_SHIFT = re.compile(r"G0*92(\.1)?")
_AXIS = re.compile(r"([XYZ])([-+.\d]+)")


def load_gcode(path: Path, profile: Profile) -> Program:
    """Read any sender's G-code file as a program that is safe to stream, and that ends with the pen up."""
    numbered = _without_shifts([(code, at) for line, at in read_gcode(path) if (code := strip_line(line))])
    lines, ended = [line for line, _ in numbered], has_ending(numbered)
    opening = [MODES] * (lines[:1] != [MODES]) + WORDS.lift(profile.pen) * _needs_first_lift(lines, profile)
    numbered[:0] = [(line, 0) for line in opening]
    interpreter = Interpreter()
    try:
        course = rehearse(_program(numbered), profile, interpreter)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error
    in_stroke = False
    if not pen_is_up(interpreter, profile):
        in_stroke = not _closes_figure([line for line, _ in numbered], profile)
        numbered += [(line, 0) for line in (MODES, *WORDS.lift(profile.pen))]
    program = _program(numbered)
    stroke = strokes.mark_strokes(_states(program.lines, profile), profile)
    ended |= not any(interpreter.position_mm[:2])
    require_whole(path, [MODES], in_stroke=in_stroke, drew_and_ended=ended and stroke.max() != NO_STROKE)
    return replace(program, stroke=stroke, duration_s=predict_duration_s(course.moves, profile, program.lines))


def _closes_figure(lines: Sequence[str], profile: Profile) -> bool:
    figure = Figure()
    for state in _states(lines, profile):
        figure.follow(state.board_mm, pen_down=profile.pen_depth(state.level) > 0.01)
    return figure.closed


def remainder(program: Program, profile: Profile, stroke: int) -> Program:
    rest = strokes.remainder(program, stroke, _states(program.lines, profile), profile, WORDS)
    moves = rehearse(rest, profile, Interpreter()).moves
    return replace(rest, duration_s=predict_duration_s(moves, profile, rest.lines))


def restoring_lines(done: Sequence[str], profile: Profile) -> list[str]:
    """Lines that put a board back as these left it."""
    *_, state = _states(done, profile)
    return strokes.restoring_lines(state, profile, WORDS)


def _states(lines: Sequence[str], profile: Profile) -> Iterator[strokes.Modal]:
    board, level = Interpreter(), profile.pen.levels[0]
    for line in lines:
        if board.execute(line).power is not None or isinstance(profile.pen, ZPen):
            level = pen_level(board, profile)
        modes = board.modes
        also: tuple[str, ...] = ("G0" if modes["motion"] == 0 else f"G1F{number(board.feed_mm_min or 1)}",)
        if not isinstance(profile.pen, ZPen):
            also += (f"M{modes['spindle']:g}S{number(board.speed)}",)
        at_mm = complex(*board.position_mm[:2])
        yield strokes.Modal(at_mm, level, board.feed_mm_min, modes["units"] == 20, modes["distance"] == 91, also=also)


def _without_shifts(numbered: Numbered) -> Numbered:
    """Work each G92 into the coordinates after it. Sent to a board, it would outlast a sender that is killed.

    A line that is faulty or shifts Z is left as it is, for the guard to refuse.
    """
    if not any(_SHIFT.search(line) for line, _ in numbered):
        return numbered
    board, kept = Interpreter(), []

    def shifted(word: re.Match[str]) -> str:
        shift = board.g92_mm["XYZ".index(word[1])] / (25.4 if board.modes["units"] == 20 else 1)
        return f"{word[1]}{float(word[2]) + shift:.6f}".rstrip("0").rstrip(".")

    for original, at in numbered:
        line = original
        with suppress(Refusal):
            once = board.execute(line).commands.get("once")
            if once == 92 and abs(board.g92_mm[2]) <= 0.01:
                line = _AXIS.sub("", _SHIFT.sub("", line))
            elif once == 92.1:
                line = _SHIFT.sub("", line)
            elif once != 92 and board.modes["distance"] == 90 and any(board.g92_mm):
                line = _AXIS.sub(shifted, line)
        kept += [(line, at)] * bool(line)
    return kept


def _program(numbered: Numbered) -> Program:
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
