"""Reading a file of EBB commands, one a line, as a program that is safe to stream.

The pen's heights, slews and waits are the profile's, whatever the file says, since those are what its user confirmed.
"""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from penbot.errors import BadInput
from penbot.files import read_text
from penbot.firmware.ebb.encoder import assemble, travel_lines
from penbot.firmware.ebb.guard import COMMAND, rehearse
from penbot.firmware.ebb.pen import Servo
from penbot.firmware.ebb.slices import constant_speed_lines
from penbot.firmware.program import NO_STROKE, Program
from penbot.firmware.program_files import require_whole
from penbot.machine.profile import Profile

LIMIT_BYTES = 200_000_000  # 100,000 short strokes take 85 MB.
_PIECE_MS = 100  # A stop waits behind the running move, so long ones are cut up.
_LONGEST_MS, _MOST_LINES = 600_000, 5_000_000
_MOST_SPACES = 200  # No command has so many characters, and an endless line is not taken apart.
_LEFT_TO_THE_DRIVER = {"SC", "SR", "CU", "CS", "SL", "V", "QB", "QC", "QE", "QG", "QL", "QM", "QP", "QR", "QS", "QU"}


def load_ebb(path: Path, profile: Profile) -> Program:
    text = read_text(path, LIMIT_BYTES)
    try:
        body, numbers, stroke = _translate(text, Servo(profile))
        if not body:
            raise BadInput("It holds no moves. Check that it is the right file.")
        course = rehearse(assemble(body, stroke, profile, numbers), profile)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error
    inked = np.flatnonzero(course.pen_down)
    done = len(inked) > 0 and not course.steps[inked[-1] + 1 :].any(axis=1).all()  # It may park elsewhere after home.
    require_whole(path, Servo(profile).opening()[:4], in_stroke=numbers[-1] == 0, drew_and_ended=done, text=text)
    home = travel_lines(-course.steps[-1], profile)
    return assemble(body + home, stroke + [NO_STROKE] * len(home), profile, numbers + [0] * len(home))


def _translate(text: str, servo: Servo) -> tuple[list[str], list[int], list[int]]:
    """The lines to send, ending with the pen up; where each stood in the file; and its stroke."""
    body: list[str] = []
    numbers: list[int] = []
    stroke: list[int] = []
    down = False
    rows = re.split(r"\r\n?|\n", text, maxsplit=_MOST_LINES)
    if len(rows) > _MOST_LINES:
        raise BadInput(f"It has over {_MOST_LINES:,} lines. Split it up.")
    # An early start on a landing is left out, since the landing itself gets the profile's whole wait.
    switches = pairwise(row for row in _tidied(rows) if row[1].startswith("SP"))
    early = {one[0] for one, then in switches if one[1] == servo.sink and then[1].startswith("SP,0")}
    for number, line, written in chain(_tidied(rows), [(0, "SP,1", "")]):
        if not line or number in early:
            continue
        if not COMMAND.fullmatch(line):
            raise BadInput(f"Line {number}, {written[:40]!a}, is no EBB command. Correct or remove it.")
        name, *fields = line.split(",")
        if name in _LEFT_TO_THE_DRIVER or line in ("EM,1,1", "EM,0,0") or (name == "S2" and line in servo.lower):
            continue
        lifts = False
        if name == "SP" and fields[:1] in (["0"], ["1"]):
            lifts, lowers = down and fields[0] == "1", not down and fields[0] == "0"
            lines = servo.dot * (lifts and body[-1] == servo.lower[-1]) + servo.lift * lifts + servo.lower * lowers
            down = fields[0] == "0"
        elif name in ("SM", "XM") and len(fields) in (2, 3, 4) and 0 < int(fields[0]) <= _LONGEST_MS:
            ms, one, two = map(int, [*fields, "0"][:3])
            lines = _cut(ms, one + two, one - two) if name == "XM" else _cut(ms, one, two)
        else:
            lines = [line]  # The guard judges it.
        body += lines
        numbers += [number] * len(lines)
        if lifts:
            stroke += [stroke[-1] + 1 if stroke else 0] * (len(body) - len(stroke))
        if len(body) > _MOST_LINES:
            raise BadInput(f"It makes over {_MOST_LINES:,} moves. Split it up.")
    return body, numbers, stroke + [NO_STROKE] * (len(body) - len(stroke))


def _tidied(rows: list[str]) -> Iterator[tuple[int, str, str]]:
    """Each row's number, its command, and the row as it was written."""
    return ((number, "".join(row.split(maxsplit=_MOST_SPACES)).upper(), row) for number, row in enumerate(rows, 1))


def _cut(ms: int, one: int, two: int) -> list[str]:
    if ms <= _PIECE_MS:
        return [f"SM,{ms},{one},{two}"]
    ends_ms = np.linspace(0, ms, -(-ms // _PIECE_MS) + 1).astype(np.int64)
    return constant_speed_lines(np.diff(ends_ms), np.diff(np.outer(ends_ms, [one, two]) // ms, axis=0))
