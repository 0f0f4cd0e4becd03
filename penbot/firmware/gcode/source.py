"""The code in a G-code file, without what is there for a person or for another sender."""

import re
from pathlib import Path

from penbot.errors import BadInput
from penbot.firmware.gcode.pen_stops import LINE_END, STOP
from penbot.firmware.program_files import NOT_UTF_8, read_program

Numbered = list[tuple[str, int]]  # Lines, each with its number in the file, or 0 if it was added.

# Line numbers and tape marks, with any message for a display; comments; checksums.
_NOT_CODE = re.compile(r"^\s*(?:%|(?:N\d+\s*)?M11[78](?!\d).*|N\d+)|\([^)]*\)?|;.*|\*\d+", re.IGNORECASE | re.ASCII)
_END = re.compile(r"M\s*0*(?:2|30|18|84)(?!\d)")  # A printer's file ends by switching the motors off.
_HOMEWARD = re.compile(r"G0?0\s*X0(?:\.0*)?\s*Y0(?:\.0*)?(?![.\d])")
_CLOSING_LINES = 10  # Room for a user's own: a beep, a wait, a move that presents the sheet.


def has_ending(numbered: Numbered) -> bool:
    """Whether one of the last lines ends the program, or travels home."""
    return any(_END.search(code) or _HOMEWARD.match(code) for code, _ in numbered[-_CLOSING_LINES:])


def read_gcode(path: Path) -> Numbered:
    """The lines that hold any code, in upper case. Stops for a change of pen are left to `stops_in`."""
    numbered, lines = [], LINE_END.split(read_program(path))
    for at, written in enumerate(lines, 1):
        line = _NOT_CODE.sub("", written).strip().strip("\0\x1a")  # Old editors pad or mark a file's end.
        if NOT_UTF_8 in line:
            raise BadInput(f"{path} is not UTF-8 text (in line {at}). Check that it is G-code, and save it as UTF-8.")
        if line and not STOP.fullmatch(written):
            numbered.append((line.upper() if line.isascii() else line, at))
    if not numbered:
        raise BadInput(f"{path} holds no G-code. Check that it is the right file.")
    opens_tape = lines[0].strip() == "%"
    if opens_tape and not any("%" in line for line in lines[1:]) and not has_ending(numbered):
        raise BadInput(
            f"{path} seems cut short: no % or M2 closes its first %. Copy it again; if it is whole, add one."
        )
    return numbered
