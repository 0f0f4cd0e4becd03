"""Nothing reaches a printer unread. A program may hold only the few lines that penbot itself writes."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from penbot.errors import BadInput
from penbot.firmware.gcode.bounds import first_beyond_travel
from penbot.firmware.gcode.moves import Moves
from penbot.firmware.gcode.strokes import Modal
from penbot.firmware.gcode.timing import predict_duration_s
from penbot.firmware.printer.dialect import FINISH, MODES, Dialect, bend_mm_s
from penbot.firmware.program import Program
from penbot.ink.arrays import Flags, Floats, Points
from penbot.machine.marlin import Marlin
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile

LONGEST_DWELL_S = 60
_NUMBER = r"(-?\d{1,7}(?:\.\d{1,8})?)"
_MOVE = re.compile(rf"G[01](?: X{_NUMBER} Y{_NUMBER})?(?: Z{_NUMBER})?(?: F{_NUMBER})?", re.ASCII)


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """A move for each line, most of which stand still if the line is no move."""

    moves: Moves
    level: Floats  # Of the pen, after each line.
    wait_s: Floats

    def states(self) -> Iterator[Modal]:
        return map(Modal, self.moves.xy_mm[1:].tolist(), self.level.tolist(), self.moves.feed_mm_min.tolist())


def rehearse(program: Program, dialect: Dialect) -> Rehearsal:
    """What a program does from the board's zero. Raises BadInput if it is unsafe or leaves the travel."""

    def refuse(index: int, reason: str, remedy: str = "Correct or remove it") -> BadInput:
        return BadInput(f"Can't send {program.describe_line(index)}: {reason}. {remedy}.")

    profile, others = dialect.profile, _Others(dialect)
    has_z, setup = isinstance(profile.pen, ZPen), dialect.opening()
    x_mm = y_mm = 0.0
    level, feed_mm_min = profile.pen.levels[0], profile.feed_mm_min
    rows = array("d", [x_mm, y_mm, level, feed_mm_min, 0, 0])
    for index, line in enumerate(program.lines):
        if found := _MOVE.fullmatch(line):
            x, y, z, feed = found.groups()
            if x:
                x_mm, y_mm = float(x), float(y)
            if z and not has_z:
                raise refuse(index, f"it moves Z, and {profile.name} has a {profile.pen.kind} pen", "Check --machine")
            level, feed_mm_min = float(z or level), float(feed or feed_mm_min)
            if feed_mm_min < 1:
                raise refuse(index, "its feed is under 1 mm a minute")
            rows.extend((x_mm, y_mm, level, feed_mm_min, 0, 0))
            continue
        if not (index < len(setup) and line == setup[index]) and not others.knows(line):
            raise refuse(index, f"penbot doesn't send that to {profile.name}")
        new_level, wait_s = others.effect(line)
        if wait_s > LONGEST_DWELL_S:
            raise refuse(index, f"it waits over {LONGEST_DWELL_S} s")
        level = level if new_level is None else new_level
        rows.extend((x_mm, y_mm, level, feed_mm_min, wait_s, line not in MODES))

    table = np.array(rows).reshape(-1, 6)
    _, _, levels, feeds, waits_s, stops = table[1:].T
    straight = np.zeros(len(levels))
    xy_mm, z_mm = table[:, 0] + 1j * table[:, 1], table[:, 2] * has_z
    moves = Moves(xy_mm, z_mm, straight.astype(np.complex128), straight, feeds, stops > 0, float(waits_s.sum()))
    if beyond := first_beyond_travel(moves, profile) or first_beyond_belts(xy_mm[1:], profile):
        raise refuse(*beyond, "Move or shrink the drawing")
    return Rehearsal(moves, levels, waits_s)


def first_beyond_belts(board_mm: Points, profile: Profile) -> tuple[int, str] | None:
    """A polargraph skips, without a word, a move that needs more belt than it has."""
    if profile.geometry.kind != "polargraph":
        return None
    motors_mm, belt_mm = profile.geometry.to_motors(board_mm), profile.firmware_as(Marlin).belt_mm
    beyond: Flags = np.maximum(motors_mm.real, motors_mm.imag) > belt_mm + 0.01
    return (
        (int(beyond.argmax()), f"it needs more than the {belt_mm:g} mm belts of {profile.name}")
        if beyond.any()
        else None
    )


def duration_s(dialect: Dialect, moves: Moves, lines: Sequence[str]) -> float:
    """Homing is left out, since its time depends on where the pen starts."""
    others = _Others(dialect)
    waits = Counter(line for line in lines if line[:3] not in ("G0 ", "G1 "))
    dwell_s = dialect.start_s + sum(others.effect(line)[1] * count for line, count in waits.items())
    along_mm = np.diff(moves.xy_mm)
    moving = (along_mm != 0) | (np.diff(moves.z_mm) != 0)
    dwell_s += dialect.lone_move_s * np.isin(np.bincount(np.cumsum(moves.from_rest)[moving]), (1, 2)).sum()
    turn = np.abs(np.angle(along_mm * np.append(0, along_mm[:-1]).conj()))
    bend_mm_min = 60 * bend_mm_s(np.abs(along_mm) + 1e-6, turn, dialect.profile.x.acceleration_mm_s2)
    moves = replace(moves, feed_mm_min=np.minimum(moves.feed_mm_min, bend_mm_min), dwell_s=float(dwell_s))
    return predict_duration_s(dialect.planner, moves, dialect.profile, lines)


class _Others:
    """The lines that are no moves, read by the dialect's own spelling."""

    def __init__(self, dialect: Dialect) -> None:
        def pattern(spelling: Sequence[str]) -> re.Pattern[str]:
            text = re.escape(spelling[-1]).replace(r"\{\}", r"(\d{1,7}(?:\.\d{1,8})?)") if spelling else "(?!)"
            return re.compile(text, re.ASCII)

        words, switched = dialect.words, not isinstance(dialect.profile.pen, ZPen)
        self._dialect, self._dwell = dialect, pattern([words.dwell])
        self._level, self._sweep = pattern(words.pen_level * switched), pattern(words.pen_sweep * switched)
        self._off = pattern(words.pen_off * (dialect.profile.pen.kind == "solenoid"))

    def knows(self, line: str) -> bool:
        patterns = (self._dwell, self._level, self._sweep, self._off)
        return line in (*MODES, FINISH) or any(pattern.fullmatch(line) for pattern in patterns)

    def effect(self, line: str) -> tuple[float | None, float]:
        """The level that it gives the pen, if any, and how long it waits."""
        words = self._dialect.words
        if found := self._dwell.fullmatch(line):
            return None, float(found[1]) / words.dwell_units_s
        if found := self._level.fullmatch(line):
            return float(found[1]), words.pen_level_s
        if found := self._sweep.fullmatch(line):
            return float(found[1]), self._dialect.sweep_s(float(found[2]) / words.dwell_units_s)
        return 0.0 if self._off.fullmatch(line) else None, 0.0
