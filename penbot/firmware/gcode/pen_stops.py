"""The stops for a change of pen in an exported file. They are for other senders: penbot's own streamer asks instead."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from penbot.firmware.program import Program
from penbot.firmware.program_files import read_program

LINE_END = re.compile(r"\r\n|\r|\n")
STOP = re.compile(r"\s*(?:M0|PAUSE) ; pen (\d{1,9})\s*", re.IGNORECASE | re.ASCII)


def with_stops(program: Program, changes: Mapping[int, int], firmware: str) -> bytes:
    """The file, with a stop before each of these strokes that gives its pen's number."""
    lines, word = list(program.lines), "PAUSE" if firmware == "klipper" else "M0"
    for stroke in sorted(changes.keys() - {0}, reverse=True):
        lines.insert(int(np.argmax(program.stroke == stroke)), f"{word} ; pen {changes[stroke]}")
    return "\n".join([*lines, ""]).encode("ascii")


def stops_in(path: Path, program: Program) -> tuple[tuple[int, int], ...]:
    """Each stop of the file that the program was read from: the stroke after it, and its pen."""
    assert program.file_line is not None
    stops, drawn = [], (program.stroke >= 0) & (program.file_line > 0)
    file_line, stroke = program.file_line[drawn], program.stroke[drawn]
    for at, line in enumerate(LINE_END.split(read_program(path)), 1):
        if (stop := STOP.fullmatch(line)) and (later := np.searchsorted(file_line, at, "right")) < len(stroke):
            stops.append((int(stroke[later]), int(stop[1])))
    return tuple(stops)
