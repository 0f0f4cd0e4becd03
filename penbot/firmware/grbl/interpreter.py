"""What a line of G-code means to GRBL 1.1. The guard on outgoing programs and the emulator both read with it.

Probing, tool length offsets, inverse-time feed and arcs outside the XY plane are refused as unsupported.
"""

import cmath
import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from penbot.firmware.gcode.moves import ZERO, Vector, plus

MAX_LINE_CHARACTERS = 79

_ERRORS = {
    1: "it is not made of letters with numbers",
    2: "a number is missing or malformed",
    4: "a value is negative",
    5: "homing is off",
    8: "the board is not idle",
    9: "the board is locked by an alarm",
    11: f"it is longer than {MAX_LINE_CHARACTERS} characters",
    20: "a command or letter is not supported",
    21: "two commands contradict each other",
    22: "no feed rate has been set",
    23: "a command is not supported",
    24: "two commands use the same coordinates",
    25: "a letter is repeated",
    26: "it has no coordinates",
    28: "a P or L value is missing",
    31: "it has coordinates but no kind of move",
    33: "the arc's end is not on its circle",
    34: "the arc's radius is too small",
    35: "the arc has no centre",
    36: "a value is not used by any command",
}
_UNSEEN = re.compile(r"\([^)]*\)?|;.*|[\x00- /]+")
_NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_WORD = re.compile(rf"([A-Z])({_NUMBER})")
_WORDS = re.compile(rf"(?:[A-Z]{_NUMBER})*")
# `float` judges these numbers, and an empty alternative is quicker to match than a `?`.
_PLAIN_MOVE = re.compile(
    r"(?:G([0-3])|)(?=[XYZ])(?:X([-.0-9]+)|)(?:Y([-.0-9]+)|)(?:Z([-.0-9]+)|)(?:I([-.0-9]+)J([-.0-9]+)|)(?:F([0-9]+)|)"
)
_COMMANDS = {
    "motion": "G0 G1 G2 G3 G80",
    "once": "G4 G10 G28 G28.1 G30 G30.1 G53 G92 G92.1",
    "system": "G54 G55 G56 G57 G58 G59",
    "plane": "G17",
    "units": "G20 G21",
    "distance": "G90 G91",
    "feed mode": "G94",
    "cutter": "G40",
    "tool length": "G49",
    "path": "G61",
    "arc distance": "G91.1",
    "flow": "M0 M1 M2 M30",
    "spindle": "M3 M4 M5",
    "coolant": "M8 M9",
}
_GROUPS = {(word[0], float(word[1:])): group for group, words in _COMMANDS.items() for word in words.split()}
_VALUE_LETTERS = frozenset("FIJKLNPRSTXYZ")
_AT_RESET = {"motion": 0.0, "system": 54.0, "units": 21.0, "distance": 90.0, "spindle": 5.0, "coolant": 9.0}
_TAKES_AXES = (10, 28, 30, 92)


class Refusal(Exception):
    """A line that earns `error:code`."""

    def __init__(self, code: int) -> None:
        super().__init__(f"{_ERRORS.get(code, 'see the list of GRBL errors')} (error:{code})")
        self.code = code


class Move(NamedTuple):
    start_mm: Vector  # Machine coordinates.
    end_mm: Vector
    feed_mm_min: float  # Infinite for a rapid move.
    to_centre_mm: complex = 0
    sweep: float = 0.0  # Radians, anticlockwise; 0 for a line.


class Effect(NamedTuple):
    """What a line does, in the order that it happens."""

    power: float | None  # The spindle output, if the line sets it anew. That waits for motion to end.
    dwell_s: float | None
    moves: list[Move]
    commands: dict[str, float]  # By modal group.


def strip_line(line: str) -> str:
    """The line as the parser sees it: no comments, no spaces, upper case."""
    stripped = _UNSEEN.sub("", line)
    return stripped.upper() if stripped.isascii() else stripped


@dataclass
class Interpreter:
    position_mm: Vector = ZERO
    # What the board keeps through a reset, by G code: the work origins 54 to 59, and the places 28 and 30.
    stored_mm: dict[float, Vector] = field(default_factory=dict)
    g92_mm: Vector = ZERO
    modes: dict[str, float] = field(default_factory=_AT_RESET.copy)
    feed_mm_min: float = 0.0
    speed: float = 0.0
    max_characters: int = MAX_LINE_CHARACTERS

    @property
    def offset_mm(self) -> Vector:
        """Where work zero lies on the machine."""
        return plus(self.stored_mm.get(self.modes["system"], ZERO), self.g92_mm)

    @property
    def power(self) -> float:
        return self.speed * (self.modes["spindle"] != 5)

    def execute(self, line: str) -> Effect:
        """Carry out a stripped line. A refused line changes nothing."""
        if len(line) > self.max_characters:
            raise Refusal(11)
        if (plain := _PLAIN_MOVE.fullmatch(line)) and self.modes["units"] == 21 and self.modes["distance"] == 90:
            try:
                return self._plain_move(*plain.groups())
            except ValueError:
                pass  # The long way finds the right error for a malformed number.
        commands, values = _words(line)
        modes, once = self.modes | commands, commands.get("once")
        scale = 25.4 if modes["units"] == 20 else 1.0
        feed_mm_min = values.pop("F") * scale if "F" in values else self.feed_mm_min
        speed = values.pop("S", self.speed)
        dwell_s = _required(values, "P") if once == 4 else None
        axes = [values.pop(letter) * scale if letter in values else None for letter in "XYZ"]
        has_axes = axes != [None, None, None]
        start_mm, origin_mm = self.position_mm, self.stored_mm.get(modes["system"], ZERO)
        if once == 53:
            end_mm = _overlay(start_mm, axes, ZERO)
        else:
            end_mm = _overlay(start_mm, axes, start_mm if modes["distance"] == 91 else plus(origin_mm, self.g92_mm))

        moves, stored_mm, g92_mm = [], self.stored_mm, self.g92_mm
        if once in (10, 92) and not has_axes:
            raise Refusal(26)
        if once == 10:
            stored_mm = stored_mm | self._new_origin(values, axes, modes["system"])
        elif once == 92:
            g92_mm = _overlay(g92_mm, axes, plus(start_mm, origin_mm, -1), -1)
        elif once == 92.1:
            g92_mm = ZERO
        elif once in (28.1, 30.1):
            stored_mm = stored_mm | {round(once): start_mm}
        elif once in (28, 30):
            home_mm = stored_mm.get(once, ZERO)
            if has_axes:
                home_mm = _overlay(start_mm, [None if axis is None else 0 for axis in axes], home_mm)
            moves = [Move(start_mm, end_mm, math.inf), Move(end_mm, home_mm, math.inf)]
        if once not in _TAKES_AXES and (has_axes or commands.get("motion", 80) != 80):
            move = _move(modes["motion"], Move(start_mm, end_mm, feed_mm_min), has_axes, values, scale)
            moves = [move] if has_axes else []
        if values.keys() - {"N", "T"}:
            raise Refusal(36)

        running = modes["spindle"] != 5
        changed = modes["spindle"] != self.modes["spindle"] or (running and speed != self.speed)
        if commands.get("flow") in (2, 30):
            modes |= _AT_RESET | {"motion": 1, "units": modes["units"]}
        self.modes, self.feed_mm_min, self.speed = modes, feed_mm_min, speed
        self.stored_mm, self.g92_mm = stored_mm, g92_mm
        if moves:
            self.position_mm = moves[-1].end_mm
        return Effect(speed * running if changed else None, dwell_s, moves, commands)

    def _plain_move(self, code: str, x: str, y: str, z: str, i: str, j: str, feed: str) -> Effect:
        """A short cut for nearly every line of a drawing, each of which is read three times on the simulator."""
        motion = float(code) if code else self.modes["motion"]
        feed_mm_min = float(feed) if feed else self.feed_mm_min
        start_mm, origin_mm, g92_mm = self.position_mm, self.stored_mm.get(self.modes["system"], ZERO), self.g92_mm
        end_mm = (
            origin_mm[0] + g92_mm[0] + float(x) if x else start_mm[0],
            origin_mm[1] + g92_mm[1] + float(y) if y else start_mm[1],
            origin_mm[2] + g92_mm[2] + float(z) if z else start_mm[2],
        )
        move = Move(start_mm, end_mm, feed_mm_min)
        if i or motion != 1 or not feed_mm_min:
            values = {"I": float(i), "J": float(j)} if i else {}
            move = _move(motion, move, True, values, 1.0)
            if values:
                raise Refusal(36)
        self.position_mm, self.feed_mm_min = end_mm, feed_mm_min
        if motion != self.modes["motion"]:
            self.modes = self.modes | {"motion": motion}
        return Effect(None, None, [move], {"motion": motion} if code else {})

    def _new_origin(self, values: dict[str, float], axes: list[float | None], active: float) -> dict[float, Vector]:
        form, number = _required(values, "L"), int(_required(values, "P"))
        if form not in (2, 20) or number > 6:
            raise Refusal(29 if number > 6 else 20)
        system = 53 + number if number else active
        old_mm = self.stored_mm.get(system, ZERO)
        if form == 2:
            return {system: _overlay(old_mm, axes, ZERO)}
        return {system: _overlay(old_mm, axes, plus(self.position_mm, self.g92_mm, -1), -1)}


def _words(line: str) -> tuple[dict[str, float], dict[str, float]]:
    sound = _WORDS.match(line)
    end = sound.end() if sound else 0
    commands: dict[str, float] = {}
    values: dict[str, float] = {}
    for letter, digits in _WORD.findall(line, 0, end):
        value = float(digits)
        if letter in _VALUE_LETTERS:
            if letter in values:
                raise Refusal(25)
            if value < 0 and letter in "FNPST":
                raise Refusal(4)
            values[letter] = value
        elif (group := _GROUPS.get((letter, value))) is None:
            raise Refusal(23 if letter in "GM" and (value > 255 or (value % 1 and int(value) not in (38, 43))) else 20)
        elif group in commands:
            raise Refusal(24 if group == "motion" else 21)
        else:
            commands[group] = value
    if commands.get("once") in _TAKES_AXES and commands.get("motion", 80) != 80:
        raise Refusal(24)
    if end < len(line):
        raise Refusal(2 if "A" <= line[end] <= "Z" else 1)
    return commands, values


def _required(values: dict[str, float], letter: str) -> float:
    if letter not in values:
        raise Refusal(28)
    return values.pop(letter)


def _overlay(old: Vector, axes: list[float | None], base: Vector, sign: float = 1) -> Vector:
    """`base + sign * axis` for each axis that the line gives, and `old` for the others."""
    x, y, z = axes
    return (
        old[0] if x is None else base[0] + sign * x,
        old[1] if y is None else base[1] + sign * y,
        old[2] if z is None else base[2] + sign * z,
    )


def _move(motion: float, line: Move, has_axes: bool, values: dict[str, float], scale: float) -> Move:
    start_mm, end_mm, feed_mm_min = line[:3]
    if motion == 80:
        raise Refusal(31)
    if motion == 0:
        return Move(start_mm, end_mm, math.inf)
    if not feed_mm_min:
        raise Refusal(22)
    if motion == 1:
        return line
    if not has_axes:
        raise Refusal(26)
    chord_mm, sense = complex(end_mm[0] - start_mm[0], end_mm[1] - start_mm[1]), 1 if motion == 3 else -1
    if "R" in values:
        radius_mm = values.pop("R") * scale
        if not chord_mm or 2 * abs(radius_mm) < abs(chord_mm):
            raise Refusal(34 if chord_mm else 33)
        aside = math.copysign(math.sqrt(max(4 * radius_mm**2 / abs(chord_mm) ** 2 - 1, 0)), radius_mm * sense)
        to_centre_mm = chord_mm * complex(1, aside) / 2
    elif "I" in values or "J" in values:
        to_centre_mm = complex(values.pop("I", 0), values.pop("J", 0)) * scale
        values.pop("K", None)
        miss_mm = abs(abs(chord_mm - to_centre_mm) - abs(to_centre_mm))
        if miss_mm > 0.005 and miss_mm > min(0.5, 0.001 * abs(to_centre_mm)):
            raise Refusal(33)
    else:
        raise Refusal(35)
    turn = sense * cmath.phase((to_centre_mm - chord_mm) * to_centre_mm.conjugate())
    return Move(start_mm, end_mm, feed_mm_min, to_centre_mm, sense * (turn if turn > 5e-7 else turn + 2 * math.pi))
