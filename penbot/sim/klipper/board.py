"""Klipper's host program on its pseudo-terminal, with `force_move` enabled and no arcs, heaters or extruder."""

import math
import re
from collections import deque
from collections.abc import Callable
from functools import partial

from penbot.firmware.gcode.moves import Vector, plus
from penbot.firmware.klipper.dialect import START_S, dialect_of
from penbot.machine.klipper import Klipper
from penbot.machine.profile import Profile
from penbot.sim.board import Pose
from penbot.sim.commands import Work
from penbot.sim.printer.board import PrinterBoard
from penbot.sim.stepper import Limits, Stepper

_BUFFER_S = 1.0
_IDLE_S = 600.0
_RESTART_S = 3.0
_Z_TRAVEL_MM = 250.0
_PARTS = re.compile(r"([A-Z_]+|[A-Z*])")
_M112 = re.compile(r"(?:[nN]\d+)?\s*[mM]112(?:\s|$)")
_SHUTDOWN = "Shutdown due to M112 command"


class _Error(Exception):
    """What Klipper says after `!!`."""


class KlipperBoard(PrinterBoard):
    def __init__(self, profile: Profile, pose: Pose, force_move: bool = True) -> None:
        dialect, really_mm = dialect_of(profile), (pose.board_mm.real, pose.board_mm.imag, pose.level)
        super().__init__(
            dialect, Stepper(dialect.planner, Limits.of(profile), profile.geometry, really_mm, pose.level), 0
        )
        self._force_move = force_move
        self._limits_mm = [*profile.board_limits_mm, (0.0, _Z_TRAVEL_MM)]
        self._partial, self._failure = "", ""
        self._lines: deque[str] = deque()
        # What is scheduled and not yet with the stepper: seconds, what to do, and whether motion must end first.
        self._ahead: deque[tuple[float, Callable[[], None] | None, bool]] = deque()
        self._stepping_s: deque[float] = deque()  # The seconds of each move that the stepper has.
        self._queued_s = self._held_until_s = self._moved_s = 0.0

    def trip_alarm(self) -> None:
        if not self._failure:
            self._halt(_SHUTDOWN)
            self._say("// Klipper state: Shutdown")

    def _halt(self, failure: str) -> None:
        self._stepper.abandon(self.now_s)
        self._ahead.clear()
        self._stepping_s.clear()
        self._failure, self._homed, self._queued_s, self._held_until_s = failure, [False, False, False], 0.0, 0.0

    def _hear(self, data: bytes) -> None:
        *lines, self._partial = (self._partial + data.decode("ascii", "replace")).split("\n")
        if len(self._lines) < 20 and any(map(_M112.match, lines)):
            self.trip_alarm()
        self._lines += lines

    def _tick(self) -> float:
        stepper, ahead, stepping_s, now_s = self._stepper, self._ahead, self._stepping_s, self.now_s
        while len(stepping_s) > len(stepper.blocks):
            self._queued_s -= stepping_s.popleft()
        if now_s < self._held_until_s:
            return self._held_until_s
        while ahead and not (ahead[0][2] and (stepper.running or stepping_s)) and stepper.has_room():
            seconds, action, at_rest = ahead.popleft()
            if action:
                action()
            if at_rest:
                self._queued_s -= seconds
                if seconds:
                    self._held_until_s = now_s + seconds
                    return self._held_until_s
            else:
                stepping_s.append(seconds)
        if not stepper.running:
            stepper.start(now_s)
        if stepper.running:
            self._moved_s = now_s
        elif now_s - self._moved_s > _IDLE_S:
            self._homed, self._moved_s = [False, False, False], now_s
        return stepper.next_event_s if ahead else math.inf

    @property
    def _busy(self) -> bool:
        return bool(self._ahead) or self._stepper.running or self.now_s < self._held_until_s

    def _schedule(self, seconds: float, action: Callable[[], None] | None, at_rest: bool) -> Work:
        """The answer waits until about a second is left. Moves count at their top speed, so it may be more."""
        if not self._busy:
            self._held_until_s = self.now_s + START_S
        self._ahead.append((seconds, action, at_rest))
        self._queued_s += seconds
        while True:
            held_s = self._held_until_s - self.now_s if self._held_until_s > self.now_s else 0
            if self._queued_s + held_s <= _BUFFER_S or not self._busy:
                return
            yield self.now_s + 0.02

    def _finish(self) -> Work:
        while self._busy:
            yield self.now_s + 0.1

    def _next_command(self) -> Work | None:
        return self._command(self._lines.popleft().strip()) if self._lines else None

    def _command(self, line: str) -> Work:
        parts = _PARTS.split(line.partition(";")[0].upper())
        code = "".join(parts[3:5] if parts[:2] == ["", "N"] else parts[:3]).strip()
        words = dict(zip(parts[1::2], map(str.strip, parts[2::2]), strict=True))
        try:
            if not self._answer(code, line):
                yield from self._act(code, words, line)
        except _Error as error:
            self._say(f"!! {error}")
        if code == "M115":
            self._say("ok FIRMWARE_NAME:Klipper FIRMWARE_VERSION:v0.13.0")
        else:
            self._say("ok B:21.0 /0.0 T0:21.0 /0.0" if code == "M105" else "ok")

    def _answer(self, code: str, line: str) -> bool:
        """The commands that work in a shutdown too."""
        if code == "M114":
            self._say(self._report(3))
        elif code == "ECHO":
            self._say(f"// {line}")
        elif code == "STATUS":
            self._say(f"// Klipper state: {'Not ready' if self._failure else 'Ready'}")
            if self._failure:
                raise _Error(self._failure)
        elif code == "M112":
            self.trip_alarm()
        return code in ("M105", "M110", "M112", "M114", "M115", "ECHO", "STATUS")

    def _act(self, code: str, words: dict[str, str], line: str) -> Work:
        pen = self._profile.pen
        if code in ("FIRMWARE_RESTART", "RESTART"):
            yield from self._restart()
        elif self._failure:
            raise _Error(self._failure)
        elif code in ("G0", "G1"):
            yield from self._move(_numbers(words, "XYZF", f"Unable to parse move '{line}'"), line)
        elif code == "G4":
            yield from self._schedule(max(_numbers(words, "P", _unparsed(line)).get("P", 0) / 1000, 0), None, True)
        elif code == "M400":
            yield from self._finish()
        elif code == "G28":
            yield from self._home([axis for axis, letter in enumerate("XYZ") if letter in words] or [0, 1, 2])
        elif code == "G20":
            raise _Error("Machine does not support G20 (inches) command")
        elif code in ("G90", "G91"):
            self._relative = code == "G91"
        elif code == "G92":
            self._shift(_numbers(words, "XYZ", _unparsed(line)))
        elif code in ("M84", "M18"):
            self._homed = [False, False, False]
        elif code in ("M106", "M107"):
            level = min(max(_numbers(words, "S", _unparsed(line)).get("S", 255), 0), 255) * (code == "M106")
            if pen.kind == "solenoid":
                yield from self._schedule(0, partial(self._set_output, level), True)
        elif code == "SET_SERVO" and pen.kind == "servo":
            named = _named(line)
            if named.get("SERVO") != self._profile.firmware_as(Klipper).servo or "ANGLE" not in named:
                raise _Error(f"The value '{named.get('SERVO')}' is not valid for SERVO")
            angle = min(max(_numbers(named, ["ANGLE"], _unparsed(line))["ANGLE"], 0), 180)
            yield from self._schedule(0, partial(self._set_output, angle), True)
        elif code == "SET_KINEMATIC_POSITION" and self._force_move:
            named = _named(line)
            values = _numbers(named, "XYZ", _unparsed(line))
            yield from self._finish()
            x_mm, y_mm, z_mm = (values.get(axis, at_mm) for axis, at_mm in zip("XYZ", self._at_mm, strict=True))
            self._recount((x_mm, y_mm, z_mm))
            homing = named.get("SET_HOMED", "XYZ").upper()
            self._homed = [homed or axis in homing for axis, homed in zip("XYZ", self._homed, strict=True)]
        elif code not in ("", "G21", "M82", "M83", "M220"):
            self._say(f'// Unknown command:"{code}"')

    def _move(self, values: dict[str, float], line: str) -> Work:
        if values.get("F", 1) <= 0:
            raise _Error(f"Invalid speed in '{line}'")
        self._feed_mm_s = max(values["F"] / 60, 0.01) if "F" in values else self._feed_mm_s
        end_mm = self._target_mm(values)
        delta_mm = plus(end_mm, self._at_mm, -1)
        for axis, (low_mm, high_mm) in enumerate(self._limits_mm):
            if not (self._homed[axis] and low_mm - 1e-9 <= end_mm[axis] <= high_mm) and abs(delta_mm[axis]) > 1e-9:
                reason = "Move out of range" if self._homed[axis] else "Must home axis first"
                raise _Error(f"{reason}: {' '.join(f'{mm:.3f}' for mm in end_mm)} [0.000]")
        if (length_mm := math.hypot(*delta_mm)) > 1e-9:
            feed_mm_s, (top_mm_s, _, z_mm_s) = self._bent_feed_mm_s(end_mm), self._stepper.limits.max_mm_s
            self._at_mm = end_mm
            seconds = max(length_mm / min(feed_mm_s, top_mm_s), abs(delta_mm[2]) / z_mm_s)
            yield from self._schedule(seconds, partial(self._stepper.queue, end_mm, feed_mm_s), False)

    def _home(self, axes: list[int]) -> Work:
        yield from self._finish()
        for axis in axes:
            yield from self._seek([axis], self._switches_mm())
            if self._failure:
                self._homed[axis] = False
                raise _Error("Homing failed due to printer shutdown")
        self._recount(self._stepper.position_mm(self.now_s))

    def _restart(self) -> Work:
        yield from self._finish()
        self._halt("Printer is not ready")
        self._say("// Klipper state: Disconnect")
        yield self.now_s + _RESTART_S
        self._recount((0.0, 0.0, 0.0))
        self._failure, self._shift_mm, self._relative = "", [0.0, 0.0, 0.0], False
        self._say("// Klipper state: Ready")

    def _recount(self, place_mm: Vector) -> None:
        self._stepper.recount(place_mm)
        self._at_mm, self._moved_s = self._stepper.position_mm(self.now_s), self.now_s

    def _set_output(self, level: float) -> None:
        self._stepper.set_power(level, self.now_s)


def _unparsed(line: str) -> str:
    return f"Error on '{line}': unable to parse"


def _named(line: str) -> dict[str, str]:
    pairs = [word.partition("=") for word in line.partition(";")[0].split()[1:]]
    if not all(equals for _, equals, _ in pairs):
        raise _Error(f"Malformed command '{line}'")
    return {name.upper(): value for name, _, value in pairs}


def _numbers(words: dict[str, str], names: str | list[str], complaint: str) -> dict[str, float]:
    values = {}
    for name in names:
        if name in words:
            try:
                values[name] = value = float(words[name])
            except ValueError as error:
                raise _Error(complaint) from error
            if not -1e9 < value < 1e9:
                raise _Error(complaint)
    return values


def power_up(profile: Profile, pose: Pose) -> KlipperBoard:
    return KlipperBoard(profile, pose)
