"""Marlin 2.1 on an 8-bit board, in a printer's build or a polargraph's. It has no arcs, heaters or extruder."""

import math
import re
from dataclasses import dataclass

import numpy as np

from penbot.firmware.gcode.moves import Vector, plus
from penbot.firmware.marlin.dialect import FIRST_MOVE_S, LINE_S, SWEEP_STEP_S, dialect_of
from penbot.ink.arrays import Floats, ranges, run_index, starts_of
from penbot.machine.geometry.cartesian import Cartesian
from penbot.machine.geometry.polargraph import Polargraph
from penbot.machine.marlin import Marlin
from penbot.machine.profile import Profile
from penbot.sim.board import Pose
from penbot.sim.commands import Work
from penbot.sim.marlin.serial import SLOTS, BadLine, Serial
from penbot.sim.printer.board import PrinterBoard
from penbot.sim.stepper import Limits, Stepper

_BOOT_S = 1.0
_BUSY_S = 2.0
_CLEANING_S = 1.0  # After M410, moves are thrown away for this long.
_FLUSH_S = 0.0005  # From a bad line's end to the emptying of the buffer.
_HOMING_RAISE_MM = 4.0
_BOW_MM = 1.0  # The spacing of the rows that show a polargraph's bowing.
_COMMAND = re.compile(r"(?:N-?\d+ *)?(([GM])(\d+)?([^*]*)|[^*]*)", re.ASCII)
_WORD = re.compile(r"([A-Z]) *([-+]?(?:\d+\.?\d*|\.\d+))?", re.ASCII)
_EMERGENCY = re.compile(rb"(?:N\d+ *)?M(410|112)")
_ACCEPTED = {"G21", "M17", "M82", "M83", "M110", "M117", "M220"}


@dataclass(frozen=True)
class Build:
    """Options that the profile doesn't state, since the driver must cope with any."""

    advanced_ok: bool = False
    emergency_parser: bool = False
    keepalive: bool = True
    restarts_on_open: bool = True


class MarlinBoard(PrinterBoard):
    def __init__(self, profile: Profile, pose: Pose, build: Build) -> None:
        self._marlin, self._build, dialect = profile.firmware_as(Marlin), build, dialect_of(profile)
        # A polargraph's stepper counts belt, since a miscount there bends the whole drawing.
        self._belts = profile.geometry if isinstance(profile.geometry, Polargraph) else None
        really_mm = self._counted((pose.board_mm.real, pose.board_mm.imag, pose.level * (profile.pen.kind == "z")))
        geometry = Cartesian() if self._belts else profile.geometry
        self._along_x, self._along_y = geometry.to_motors(np.array([1, 1j])).tolist()
        stepper = Stepper(dialect.planner, Limits.of(profile), geometry, really_mm, pose.level)
        super().__init__(dialect, stepper, 10 / self._marlin.baud)
        self.restarts_on_open = build.restarts_on_open
        self._serial, self._killed, self._fenced = Serial(), False, True
        self._release_after_s, self._moved_s = 120.0, 0.0
        self._start_s = self._busy_s = math.inf
        self._deaf_until_s = self._cleaning_until_s = 0.0
        self._steps, self._fence_mm = (0, 0, 0), profile.board_limits_mm
        self._recount((dialect.home_mm.real, dialect.home_mm.imag, 0.0))
        self._work = self._boot()

    def trip_alarm(self) -> None:
        if not self._killed:
            self._stepper.abandon(self.now_s)
            self._say("Error:Printer halted. kill() called!")
            self._killed, self._work = True, None

    def motion(self) -> Floats:
        rows = super().motion()
        if self._belts:
            counts = np.maximum(np.ceil(np.abs(np.diff(rows[:, 1:3], axis=0)).max(axis=1) / _BOW_MM), 1).astype(
                np.int64
            )
            row = run_index(starts_of(counts))
            to_go = (1 - ranges(np.ones_like(counts), counts) / counts[row])[:, None]
            rows = np.vstack([rows[:1], rows[row + 1] - to_go * (rows[row + 1] - rows[row])])
            board_mm = self._belts.to_board(rows[:, 1] + 1j * rows[:, 2])
            rows[:, 1], rows[:, 2] = board_mm.real, board_mm.imag
        return rows

    def _boot(self) -> Work:
        yield _BOOT_S
        self._say("start", "Marlin 2.1.2", "echo: Free Memory: 4312  PlannerBufferBytes: 1200", "echo:No SD card")

    def _hear(self, data: bytes) -> None:
        if self._killed or self.now_s < _BOOT_S:
            return
        if self._build.emergency_parser and (found := _EMERGENCY.match(data)):
            self._emergency(found[1].decode())
        for at in range(0, len(data), 32):  # A board that is free to read keeps up with the wire.
            self._serial.receive(data[at : at + 32])
            self._read()

    def _read(self) -> None:
        while self._serial.buffer and self.now_s >= self._deaf_until_s and not self._killed:
            try:
                line = self._serial.read()
            except BadLine as reason:
                self._flush()
                self._say(*self._serial.refuse(reason))
                continue
            if line is None:
                return
            if not self._build.emergency_parser and line[0] == "M":
                self._emergency(line[1:4])

    def _flush(self) -> None:
        """What has arrived of the next line goes too, and its tail is then taken for a line."""
        if self._coming:
            end_s, data = self._coming.popleft()
            if (left := math.ceil((end_s - self.now_s - _FLUSH_S) / self._byte_s)) > 0:
                self._coming.appendleft((end_s, data[-left:]))

    def _emergency(self, code: str) -> None:
        if code == "112":
            self.trip_alarm()
        elif code == "410":
            self._stepper.abandon(self.now_s)
            self._cleaning_until_s, self._start_s = self.now_s + _CLEANING_S, math.inf
            self._recount(self._uncounted(self._stepper.position_mm(self.now_s)))

    def _tick(self) -> float:
        if self._killed:
            return math.inf
        self._read()
        if self.now_s >= self._start_s:
            self._stepper.start(self.now_s)
            self._start_s = math.inf
        if self._stepper.running:
            self._moved_s = self.now_s
        elif self._belts and 0 < self._release_after_s < self.now_s - self._moved_s:
            self._homed = [False, False, False]  # HOME_AFTER_DEACTIVATE
        if self.now_s >= self._busy_s:
            self._say("echo:busy: processing")
            self._busy_s += _BUSY_S
        return min(self._start_s, self._busy_s)

    def _next_command(self) -> Work | None:
        return self._command(self._serial.commands[0]) if self._serial.commands and not self._killed else None

    def _command(self, line: str) -> Work:
        self._busy_s = self.now_s + _BUSY_S if self._build.keepalive else math.inf
        yield max(self.now_s + LINE_S, self._cleaning_until_s)
        found = _COMMAND.match(line)
        assert found
        code = f"{found[2]}{int(found[3])}" if found[3] else ""
        values = {letter: float(value or 0) for letter, value in reversed(_WORD.findall(found[4] or ""))}
        if code in ("G0", "G1"):
            yield from self._move(values)
        elif code not in _ACCEPTED and not self._answer(code, values):
            yield from self._act(code, values, found[1].rstrip())
        self._busy_s, commands = math.inf, self._serial.commands
        if code == "M105":
            self._say("ok T:21.00 /0.00 B:21.00 /0.00 @:0 B@:0")
        elif self._build.advanced_ok:
            numbered = f" {line.split()[0]}" if line[0] == "N" else ""
            self._say(f"ok{numbered} P{self._stepper.room} B{SLOTS - len(commands)}")
        else:
            self._say("ok")
        commands.popleft()

    def _answer(self, code: str, values: dict[str, float]) -> bool:
        """The commands that take no time."""
        profile, (x, y, z) = self._profile, self._profile.motors
        if code in ("G90", "G91"):
            self._relative = code == "G91"
        elif code == "G92" and self._belts:
            self._relative, relative = False, self._relative
            if not self._stepper.running and self._start_s == math.inf:
                self._recount(self._target_mm(values))
            self._relative = relative
        elif code == "G92":
            self._shift(values)
        elif code in ("M84", "M18"):
            self._release_after_s = values.get("S", self._release_after_s)
            self._homed = [homed and ("S" in values or not self._belts) for homed in self._homed]
        elif code in ("M106", "M107"):
            if profile.pen.kind == "solenoid":
                self._stepper.set_power(min(max(values.get("S", 255), 0), 255) * (code == "M106"), self.now_s)
        elif code == "M114":
            self._say(f"{self._report(2)} Count X:{self._steps[0]} Y:{self._steps[1]} Z:{self._steps[2]}")
        elif code == "M115":
            self._say("FIRMWARE_NAME:Marlin 2.1.2 PROTOCOL_VERSION:1.0 MACHINE_TYPE:3D Printer EXTRUDER_COUNT:1")
            self._say(f"Cap:EMERGENCY_PARSER:{self._build.emergency_parser:d}", "Cap:ARCS:0")
        elif code == "M211" and "S" in values:
            self._fenced = bool(values["S"])
        elif code == "M211":
            (left, right), (low, high) = np.add(profile.board_limits_mm, np.array(self._shift_mm[:2])[:, None])
            self._say(f"  M211 S{self._fenced:d} ; {'ON' if self._fenced else 'OFF'}")
            self._say(f"  Min:  X:{left:.2f} Y:{low:.2f} Z:0.00   Max:  X:{right:.2f} Y:{high:.2f} Z:250.00")
        elif code == "M503":
            self._say("echo:; Steps per unit:")
            self._say(f"echo:  M92 X{x.steps_per_mm:.2f} Y{y.steps_per_mm:.2f} Z{z.steps_per_mm:.2f}")
            if belts := self._belts:
                frame = f"L{belts.left_mm:.2f} R{belts.right_mm:.2f} T{belts.top_mm:.2f} B{-belts.top_mm:.2f}"
                self._say(f"echo:  M665 S{self._marlin.segments_per_s:.2f} {frame} H{self._marlin.belt_mm:.2f}")
        else:
            return code == "M105"
        return True

    def _act(self, code: str, values: dict[str, float], text: str) -> Work:
        if code in ("M400", "G4"):
            yield from self._synchronize()
            wait_s = values["S"] if "S" in values else int(values.get("P", 0)) / 1000
            yield self.now_s + wait_s * (code == "G4")
        elif code == "G28":
            yield from self._home([axis for axis, letter in enumerate("XYZ") if letter in values] or [0, 1, 2])
        elif code in ("M112", "M410"):
            self._emergency(code[1:])
            yield math.inf if self._killed else self._cleaning_until_s
        elif code == "M280" and self._profile.pen.kind == "servo":
            yield from self._servo(values)
        else:
            self._say(f'echo:Unknown command: "{text}"')

    def _move(self, values: dict[str, float]) -> Work:
        if self._belts and not all(self._homed[:2]):  # NO_MOTION_BEFORE_HOMING
            self._say("echo:Home XY First")
            return
        if values.get("F", 0) > 0:
            self._feed_mm_s = max(values["F"] / 60, 0.05)
        x_mm, y_mm, z_mm = self._target_mm(values)
        if self._fenced and not self._belts:
            (left, right), (low, high) = self._fence_mm
            x_mm = min(max(x_mm, left), right) if self._homed[0] else x_mm
            y_mm = min(max(y_mm, low), high) if self._homed[1] else y_mm
        start_mm, target_mm = self._at_mm, (x_mm, y_mm, z_mm)
        feed_mm_s, length_mm, count = self._bent_feed_mm_s(target_mm), math.dist(start_mm, target_mm), 1
        if self._belts:
            if max(self._counted(target_mm)[:2]) > self._marlin.belt_mm + 0.02:
                return
            count = min(max(int(self._marlin.segments_per_s * length_mm / self._feed_mm_s), 1), 65535)
        self._at_mm = target_mm
        for part in range(1, count + 1):
            while not self._stepper.room:
                self._start_s = min(self._start_s, self.now_s)
                yield self._stepper.next_event_s if self._stepper.running else self.now_s + 1e-6
            if self.now_s >= self._cleaning_until_s:
                self._queue(plus(start_mm, plus(target_mm, start_mm, -1), part / count), feed_mm_s, length_mm / count)

    def _queue(self, end_mm: Vector, feed_mm_s: float, length_mm: float) -> None:
        counted_mm = self._counted(end_mm)
        steps = self._in_steps(counted_mm)
        if max(abs(new - old) for new, old in zip(steps, self._steps, strict=True)) < self._marlin.min_steps:
            return
        if self._belts and length_mm:  # The feed is the pen's, not the belts'.
            feed_mm_s *= math.dist(steps, self._steps) / self._profile.x.steps_per_mm / length_mm
        self._steps = steps
        self._stepper.queue(counted_mm, feed_mm_s)
        if not self._stepper.running:
            # The first move is held back until a third is queued, or for a tenth of a second.
            third = self._stepper.planner.blocks - self._stepper.room >= 3
            self._start_s = min(self._start_s, self.now_s + FIRST_MOVE_S * (not third))

    def _synchronize(self) -> Work:
        while self._stepper.running or self._start_s < math.inf or self.now_s < self._cleaning_until_s:
            yield min(self._stepper.next_event_s, self._start_s, self.now_s + 0.01)

    def _home(self, axes: list[int]) -> Work:
        yield from self._synchronize()
        if self._profile.pen.kind == "z" and (2 in axes or not self._homed[2]):
            self._at_mm = (*self._at_mm[:2], max(self._at_mm[2], _HOMING_RAISE_MM))
            self._queue(self._at_mm, 5.0, 0.0)
            yield from self._synchronize()
        for group in [[0, 1]] if self._belts else [[axis] for axis in axes]:
            yield from self._seek(group, self._counted(self._switches_mm()))
        self._moved_s = self.now_s
        self._recount(self._uncounted(self._stepper.position_mm(self.now_s)))

    def _servo(self, values: dict[str, float]) -> Work:
        if self._belts:
            yield from self._synchronize()
        if (index := int(values.get("P", -1))) != self._marlin.servo:
            self._say(f"Error:Servo {index} out of range")
        elif "S" not in values:
            self._say(f"echo: Servo {index}: {self._stepper.power:.0f}")
        elif values["S"] >= 0:
            before, angle, started_s = self._stepper.power, min(int(values["S"]), 2400), self.now_s
            sweep_s = min(values.get("T", 0), 10_000) / 1000 if self._belts else 0
            while self.now_s < started_s + sweep_s - 1e-9:
                yield self.now_s + SWEEP_STEP_S
                yield self._swing(round(before + (angle - before) * min((self.now_s - started_s) / sweep_s, 1)))
            yield self._swing(angle)

    def _swing(self, angle: float) -> float:
        """The board reads nothing during the servo delay."""
        self._stepper.set_power(angle, self.now_s)
        self._deaf_until_s = self.now_s + self._marlin.servo_delay_s
        return self._deaf_until_s

    def _recount(self, place_mm: Vector) -> None:
        self._at_mm, self._steps = place_mm, self._in_steps(self._counted(place_mm))
        self._stepper.recount(self._counted(place_mm))

    def _in_steps(self, counted_mm: Vector) -> tuple[int, int, int]:
        (x_mm, y_mm, z_mm), (a, b, z) = counted_mm, self._stepper.limits.steps_per_mm
        motors_mm = x_mm * self._along_x + y_mm * self._along_y
        return round(motors_mm.real * a), round(motors_mm.imag * b), round(z_mm * z)

    def _counted(self, place_mm: Vector) -> Vector:
        if not self._belts:
            return place_mm
        motors_mm = complex(self._belts.to_motors(np.array(complex(*place_mm[:2]))))
        return motors_mm.real, motors_mm.imag, place_mm[2]

    def _uncounted(self, counted_mm: Vector) -> Vector:
        if not self._belts:
            return counted_mm
        board_mm = complex(self._belts.to_board(np.array(complex(*counted_mm[:2]))))
        return board_mm.real, board_mm.imag, counted_mm[2]


def power_up(profile: Profile, pose: Pose) -> MarlinBoard:
    return MarlinBoard(profile, pose, Build())
