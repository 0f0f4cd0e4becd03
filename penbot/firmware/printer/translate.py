"""From any sender's G-code to the plain lines that the guard passes: absolute millimetres, no arcs, no offsets.

Each such line means the same whatever ran before it, so it can be sent twice, and a job can start at any stroke.
It also mends what printers get wrong without a word: long lines, lower case, `X5` alone, coarse arcs, and a servo
that moves ahead of the queue.
"""

import cmath
import math
import re
from pathlib import Path

from penbot.errors import BadInput
from penbot.firmware.gcode.source import Numbered, has_ending, read_gcode
from penbot.firmware.gcode.words import number
from penbot.firmware.printer.dialect import FINISH, Dialect
from penbot.firmware.program_files import Figure, require_whole
from penbot.machine.pens import ZPen

_LIMIT_LINES = 2_000_000
_FARTHEST = 1e6
_WORD = re.compile(r"([A-Z])\s*([-+]?(?:\d+\.?\d*|\.\d+))?\s*", re.ASCII)
_SET_SERVO = re.compile(r"SET_SERVO\s+SERVO=(\w+)\s+ANGLE=(\d{1,3}(?:\.\d*)?)", re.ASCII)
_HEATERS = {"M104", "M109", "M140", "M141", "M190", "M191"}
_HEATS, _SETTINGS = "it turns on a heater", "it rewrites the machine's settings"
_REFUSED = {
    **dict.fromkeys(["M303", "M306", "SET_HEATER_TEMPERATURE", "PID_CALIBRATE", "TEMPERATURE_WAIT"], _HEATS),
    **dict.fromkeys(["G10", "G11", "M600", "M701", "M702"], "it moves the filament"),
    **dict.fromkeys(["M92", "M201", "M203", "M204", "M205", "M206", "M211", "M500", "M501", "M502"], _SETTINGS),
    **dict.fromkeys(["M665", "M851", "SAVE_CONFIG", "SET_GCODE_OFFSET", "SET_VELOCITY_LIMIT"], _SETTINGS),
    **dict.fromkeys(["G29", "G30", "BED_MESH_CALIBRATE", "PROBE"], "it probes the bed, which would crush the pen"),
    **dict.fromkeys(["M3", "M4"], "it starts a spindle or a laser"),
    **dict.fromkeys(["M0", "M1", "M25", "PAUSE"], "it pauses until someone resumes it"),
}
# Defaults, reports, beeps and the releasing of motors, which would lose the position.
_DROPPED = {"G17", "G40", "G54", "G94", "M2", "M5", "M17", "M18", "M30", "M73", "M82", "M83", "M84", "M105"}
_DROPPED |= {"M110", "M114", "M115", "M300"}

Values = dict[str, float]


class _Refusal(Exception):
    """Why a line can't be sent."""


def translate(path: Path, dialect: Dialect) -> Numbered:
    numbered, opening, machine = read_gcode(path), dialect.opening(), _Translator(dialect)
    if [line for line, _ in numbered[: len(opening)]] == [line.upper() for line in opening]:
        del numbered[: len(opening)]
    result, figure, drew = [(line, 0) for line in opening], Figure(), False
    for line, at in numbered:
        try:
            lines = machine.read(line)
            if len(result) > _LIMIT_LINES:
                raise _Refusal(f"by then the file has made over {_LIMIT_LINES:,} moves, which is the limit")
        except _Refusal as refusal:
            raise BadInput(
                f"{path}: Can't send line {at}, {line[:40]!a}: {refusal}. Correct or remove it."
            ) from refusal
        repeats = lines[:1] == [FINISH] == [result[-1][0]]
        result += [(plain, at) for plain in lines[repeats:]]
        figure.follow(machine.at_mm, pen_down=machine.pen_down)
        drew |= machine.pen_down
    ended = machine.at_mm in (0, dialect.home_mm) or has_ending(numbered)
    require_whole(path, opening, in_stroke=machine.pen_down and not figure.closed, drew_and_ended=drew and ended)
    if machine.pen_down:
        result += [(line, 0) for line in dialect.words.lift(dialect.profile.pen)]
    return result


class _Translator:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect, self._profile = dialect, dialect.profile
        self.level = self._profile.pen.levels[0]
        self.at_mm = self._shift_mm = 0j
        self._unit_mm, self._relative, self._motion = 1.0, False, ""
        self._feed_mm_min = 0.0
        self._placed = False  # Until the first travel, the pen is at home and not at `at_mm`.
        self._drawing_feed = ""  # Some builds keep a feed for G0 and another for G1, so G0 resets this.

    @property
    def pen_down(self) -> bool:
        return self._profile.pen_depth(self.level) > 0.01

    def read(self, line: str) -> list[str]:
        if found := _SET_SERVO.fullmatch(line):
            return self._servo(f"SET_SERVO SERVO={found[1]} ", {"S": float(found[2])})
        if _WORD.sub("", line) or re.match(r"[A-Z]{2}", line):
            raise _Refusal(_REFUSED.get(line.split()[0], "it is not G-code that penbot can check"))
        words = [(letter, float(value or 0)) for letter, value in _WORD.findall(line)]
        codes = [f"{letter}{value:g}" for letter, value in words if letter in "GM"]
        values = {letter: value for letter, value in words if letter not in "GM"}
        if len(codes) + len(values) < len(words) or any(abs(value) > _FARTHEST for _, value in words):
            raise _Refusal("it repeats a word, or has a number that no machine reaches")
        modes = [code for code in codes if code in ("G20", "G21", "G90", "G91")]
        for code in modes:
            self._unit_mm = {"G20": 25.4, "G21": 1.0}.get(code, self._unit_mm)
            self._relative = {"G90": False, "G91": True}.get(code, self._relative)
        actions = [code for code in codes if code not in modes and code not in _DROPPED]
        if len(actions) > 1:
            raise _Refusal("it holds two commands")
        if actions:
            return self._act(actions[0], values)
        return self._act(self._motion, values) if values and not any(code[0] == "M" for code in codes) else []

    def _act(self, code: str, values: Values) -> list[str]:
        if code in ("G0", "G1", "G2", "G3"):
            self._motion = code
            return self._move(code, values)
        if code == "G4":
            wait_s = values["S"] if "S" in values else values.get("P", 0) / 1000
            if wait_s and wait_s < 0.001:
                raise _Refusal("a printer counts P in milliseconds, not seconds")
            return self._dialect.words.wait(wait_s)
        if code == "G28":
            return self._home(values)
        if code == "G92":
            return self._shift(values)
        if code == "M280":
            return self._servo(f"M280 P{values.get('P', -1):g} ", values)
        if code in ("M106", "M107"):
            level = min(values.get("S", 255), 255) * (code == "M106")
            return self._set_pen(level) if self._profile.pen.kind == "solenoid" else []
        if code in _HEATERS:
            if not values or any(values.values()):
                raise _Refusal(_HEATS)
            return []
        if code == FINISH:
            return [FINISH]
        raise _Refusal(_REFUSED.get(code, "it is no command that a drawing needs"))

    def _move(self, code: str, values: Values) -> list[str]:
        if unknown := values.keys() - set("XYZF" if code in ("G0", "G1") else "XYZFIJR"):
            raise _Refusal("it extrudes" if "E" in unknown else f"a pen has no use for its {min(unknown)} word")
        if values.get("F", 1) <= 0:
            raise _Refusal("its feed is not positive")
        has_z = isinstance(self._profile.pen, ZPen)
        if "Z" in values and not has_z:
            raise _Refusal(f"it moves Z, and {self._profile.name} has a {self._profile.pen.kind} pen")
        mm = {letter: value * self._unit_mm for letter, value in values.items()}
        self._feed_mm_min = mm.get("F", self._feed_mm_min)
        start_mm, base_mm = self.at_mm, self.at_mm if self._relative else self._shift_mm
        x_mm = base_mm.real + mm["X"] if "X" in mm else start_mm.real
        end_mm = complex(x_mm, base_mm.imag + mm["Y"] if "Y" in mm else start_mm.imag)
        level = self.level * self._relative + mm["Z"] if "Z" in mm else self.level
        corners_mm = self._chords(start_mm, end_mm, mm, code == "G3") if code in ("G2", "G3") else [end_mm]
        crosses = len(corners_mm) > 1 or "X" in mm or "Y" in mm
        if not crosses and "Z" not in mm:
            return []
        lines = self._place(level)
        usual_mm_min = self._dialect.rapid_mm_min if code == "G0" else self._profile.feed_mm_min
        feed = f" F{number(self._feed_mm_min or usual_mm_min)}"
        for count, corner_mm in enumerate(corners_mm, 1):
            to = f" X{number(corner_mm.real)} Y{number(corner_mm.imag)}" * crosses
            to += f" Z{number(self.level + (level - self.level) * count / len(corners_mm))}" * ("Z" in mm)
            lines.append(f"G0{to}{feed}" if code == "G0" else f"G1{to}{feed * (feed != self._drawing_feed)}")
            self._drawing_feed = "" if code == "G0" else feed
        if self._profile.pen_depth(level) <= 0.9 < self._profile.pen_depth(self.level):
            lines += self._dialect.words.after_z_lift
        self.at_mm, self.level, self._placed = end_mm, level, self._placed or crosses
        return lines

    def _chords(self, start_mm: complex, end_mm: complex, mm: Values, anticlockwise: bool) -> list[complex]:
        way, across_mm = 1 if anticlockwise else -1, end_mm - start_mm
        to_centre_mm = complex(mm.get("I", 0), mm.get("J", 0))
        if "R" in mm and across_mm:
            rise_mm = math.copysign(math.sqrt(max(mm["R"] ** 2 - abs(across_mm) ** 2 / 4, 0)), mm["R"])
            to_centre_mm = across_mm * (0.5 + 1j * way * rise_mm / abs(across_mm))
        radius_mm = abs(to_centre_mm)
        if radius_mm < 1e-6 or abs(abs(across_mm - to_centre_mm) - radius_mm) > 0.5:
            raise _Refusal("its arc has no centre, or ends off its circle")
        turn = (way * cmath.phase(1 - across_mm / to_centre_mm)) % math.tau if abs(across_mm) > 1e-9 else math.tau
        count = math.ceil(turn * math.sqrt(radius_mm / (4 * self._profile.tolerance_mm)))
        turns = (cmath.rect(1, way * turn * step / count) for step in range(1, count))
        return [*(start_mm + to_centre_mm * (1 - turned) for turned in turns), end_mm]

    def _home(self, values: Values) -> list[str]:
        if self._profile.geometry.kind != "polargraph" and not (values.keys() & {"X", "Y"} and "Z" not in values):
            raise _Refusal("homing Z would drive the pen into the bed, where `G28 X Y` is safe")
        # The job has homed already, so going there does the same.
        home_mm, named = self._dialect.home_mm, values.keys() & {"X", "Y"} or {"X", "Y"}
        self.at_mm = complex(
            (home_mm if "X" in named else self.at_mm).real, (home_mm if "Y" in named else self.at_mm).imag
        )
        self._shift_mm = complex(self._shift_mm.real * ("X" not in named), self._shift_mm.imag * ("Y" not in named))
        if not self._placed:
            return []
        lifts = self._profile.pen_depth(self.level) > 0
        self.level, self._drawing_feed = self._profile.pen.levels[0] if lifts else self.level, ""
        # A switch may lie outside the travel.
        axes = zip((self.at_mm.real, self.at_mm.imag), self._profile.board_limits_mm, strict=True)
        nearest_mm = complex(*(min(max(at_mm, low_mm), high_mm) for at_mm, (low_mm, high_mm) in axes))
        return [*self._dialect.words.lift(self._profile.pen) * lifts, self._dialect.travel(nearest_mm)]

    def _shift(self, values: Values) -> list[str]:
        pen = self._profile.pen
        if "Z" in values and isinstance(pen, ZPen) and (self._placed or values["Z"] * self._unit_mm != pen.down_mm):
            raise _Refusal("it shifts the pen's heights")
        x_mm = self.at_mm.real - values["X"] * self._unit_mm if "X" in values else self._shift_mm.real
        y_mm = self.at_mm.imag - values["Y"] * self._unit_mm if "Y" in values else self._shift_mm.imag
        self._shift_mm = complex(x_mm, y_mm)
        return []

    def _servo(self, start: str, values: Values) -> list[str]:
        words = self._dialect.words
        if self._profile.pen.kind != "servo" or not words.pen_level[-1].upper().startswith(start) or "S" not in values:
            raise _Refusal(f"that servo is not the pen of {self._profile.name}")
        if "T" in values and words.pen_sweep:
            placing, self.level = self._place(values["S"]), values["S"]
            return [*placing, *(line.format(number(values["S"]), number(values["T"])) for line in words.pen_sweep)]
        return self._set_pen(values["S"])

    def _set_pen(self, level: float) -> list[str]:
        placing, self.level = self._place(level), level
        return [*placing, *self._dialect.words.set_pen(self._profile.pen, level)]

    def _place(self, level: float) -> list[str]:
        """A pen that goes down before any travel must first be taken to where the file believes it is."""
        if self._placed or self._profile.pen_depth(level) <= 0:
            return []
        self._placed, self._drawing_feed = True, ""
        return [self._dialect.travel(self.at_mm)]
