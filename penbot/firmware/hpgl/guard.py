"""Files and stored programs, vetted. A file is read into strokes and spelt afresh, so none of its bytes are sent."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

import numpy as np

from penbot.errors import BadInput
from penbot.firmware.hpgl.encoder import INITIALISE, LIFT, Stroke, go_to, spell, to_mm, to_units
from penbot.firmware.hpgl.reader import Reader
from penbot.firmware.program import Program
from penbot.firmware.program_files import read_program, require_whole
from penbot.machine.profile import Profile

_PLAIN_LINE = re.compile(r"(?=.{,100}$)(?:(?:SP|VS|P[UDAR])[-\d.,]*;)+", re.ASCII)


def load(path: Path, profile: Profile) -> Program:
    reader = Reader(profile, str(path))
    reader.read(text := read_program(path))
    in_stroke = reader.in_stroke
    reader.lift()
    if not reader.instructions:
        raise BadInput(f"{path} holds no HP-GL. Check the name.")
    _check_travel(reader.strokes, profile, str(path))
    program = spell(reader.strokes, profile)
    opening = [INITIALISE, "SP"]
    if reader.strokes:  # Other programs start alike, but don't go on in relative steps.
        opening = [*takewhile(lambda line: line != "PD;", program.lines), "PD;"]
        opening += ["PR"] * (len(reader.strokes[0].units) > 1)
    ended = reader.place == 0 or LIFT + go_to(0) in text.rpartition("PD")[2]
    require_whole(path, opening, in_stroke=in_stroke, drew_and_ended=bool(reader.strokes) and ended, text=text)
    return program


def vet(program: Program, profile: Profile) -> None:
    if program.lines[:1] != (INITIALISE,) or not program.lines[-1].startswith(LIFT):
        raise BadInput("The program doesn't start and end with the pen up. Write the job again.")
    for index, line in enumerate(program.lines[1:], 1):
        if not _PLAIN_LINE.fullmatch(line):
            raise BadInput(f"The program has {program.describe_line(index)}, which penbot never sends. Write it again.")
    _check_travel(strokes_of(program, profile), profile, "The program")


def remainder(program: Program, profile: Profile, first: int) -> Program:
    done = len(np.unique(program.stroke[(program.stroke >= 0) & (program.stroke < first)]))
    return spell(strokes_of(program, profile)[done:], profile, first)


def strokes_of(program: Program, profile: Profile) -> list[Stroke]:
    reader = Reader(profile, "The program")
    reader.read("".join(program.lines))
    return reader.strokes


def _check_travel(strokes: Sequence[Stroke], profile: Profile, source: str) -> None:
    units = np.concatenate([np.zeros(0, np.complex128), *(stroke.units for stroke in strokes)])
    points_mm = to_mm(units, profile)
    if len(outside := points_mm[to_units(points_mm, profile) != units]):
        raise BadInput(
            f"{source} draws at X {outside[0].real:.1f}, Y {outside[0].imag:.1f} mm, beyond the "
            f"{profile.x.travel_mm:g} x {profile.y.travel_mm:g} mm travel of {profile.name}. Scale it down or move it."
        )
