"""A GRBL 1.1h board that is given bytes and time, and nothing else.

The firmware's main loop is a generator, so that it can block where the real one does: on a full planner,
a dwell or a hold. A reset throws the generator away.
"""

import cmath
import math
import re
from dataclasses import replace

from penbot.firmware.gcode.moves import Vector
from penbot.firmware.grbl import board as grbl_board
from penbot.firmware.grbl.interpreter import Move, Refusal, strip_line
from penbot.firmware.grbl.link import RESET
from penbot.firmware.grbl.timing import chord_counts
from penbot.ink.arrays import Floats
from penbot.machine.profile import Profile
from penbot.sim.board import Pose
from penbot.sim.grbl import text as grbl_text
from penbot.sim.grbl.core import Core, Task
from penbot.sim.grbl.homing import home

_ALARM_PAUSE_S = 0.5
_CHECKED_BLOCK_S = 0.0001  # In check mode a chord is worked out but not planned.
_LONGEST_LINE_BYTES = 1 << 16  # Comments included.


def power_up(profile: Profile, pose: Pose) -> "GrblEmulator":
    return GrblEmulator(profile, pose, grbl_text.settings_for(profile))


class GrblEmulator:
    def __init__(self, profile: Profile, pose: Pose, settings: grbl_board.Settings | None) -> None:
        """With no settings, the board's memory is blank."""
        self._profile = profile
        self.core = Core(profile, pose, dict(settings or grbl_text.FACTORY))
        self.restarts_on_open = self.core.build.restarts_on_open
        self._owes_ok = False
        self._begin(self._power_up(blank=settings is None))

    @property
    def now_s(self) -> float:
        return self.core.now_s

    def write(self, data: bytes, delay_s: float = 0.0) -> None:
        self._wake_s = now_s = self.core.now_s
        self.core.wire.send_to_board(data, now_s + delay_s)

    def run(self, until_s: float) -> bytes:
        """Let time pass until `until_s`, or until a line of reply has reached the host, and return that line."""
        core = self.core
        real_time, replies, stepper = core.wire.real_time, core.wire.replies, core.stepper
        while True:
            interrupted = real_time and real_time[0][0] < self._wake_s
            due_s = real_time[0][0] if interrupted else self._wake_s
            end_s = replies[0][0] if replies and replies[0][0] < until_s else until_s
            if (next_s := due_s if due_s < end_s else end_s) > core.now_s:
                core.now_s = next_s
            if stepper.next_event_s <= core.now_s:
                stepper.advance(core.now_s)
            if due_s > end_s:
                return replies.popleft()[1] if replies and replies[0][0] <= core.now_s else b""
            if interrupted:
                byte = real_time.popleft()[1]
                if byte == RESET[0]:
                    self._reset()
                else:
                    core.act(byte)
            self._wake_s = next(self._task)

    def motion(self) -> Floats:
        return self.core.stepper.motion(self.now_s, self._profile.pen.kind == "z")

    def trip_alarm(self) -> None:
        self._begin(self._lock_up(1))

    def _begin(self, task: Task) -> None:
        self._task, self._wake_s = task, self.now_s

    def _power_up(self, blank: bool) -> Task:
        core = self.core
        if blank:
            core.say("error:7", *grbl_text.list_settings(core.settings))
        locked = core.settings[grbl_board.HOMING] and core.build.starts_locked
        self._begin(self._main_loop("Alarm" if locked else "Idle", [">:error:7"] * 2 * blank))
        yield core.now_s

    def _reset(self) -> None:
        core = self.core
        moving, delay_ms = core.stepper.running, core.settings[grbl_board.IDLE_DELAY]
        releases_motors = moving or core.mode == "Sleep" or delay_ms != grbl_board.NEVER_IDLE
        core.mode = "Alarm" if moving or core.mode in ("Alarm", "Sleep") else "Idle"
        self._halt()

        def recover() -> Task:
            yield from core.sleep(delay_ms / 1000 * releases_motors)
            if moving:
                core.say("ALARM:3")
                yield from core.sleep(_ALARM_PAUSE_S)
            core.say(*["ok"] * self._owes_ok)
            self._owes_ok = False
            yield from self._main_loop(core.mode, [])

        self._begin(recover())

    def _halt(self) -> None:
        self.core.stepper.abandon(self.now_s)
        self.core.cut_power()

    def _lock_up(self, alarm: int) -> Task:
        """After a limit alarm nothing but a reset is heeded."""
        core = self.core
        moving, core.mode = core.stepper.running, "Alarm"
        self._halt()
        yield from core.sleep(core.settings[grbl_board.IDLE_DELAY] / 1000 * moving)
        core.say(f"ALARM:{alarm}")
        yield from core.sleep(_ALARM_PAUSE_S)
        core.say("[MSG:Reset to continue]")
        while True:
            yield math.inf

    def _main_loop(self, mode: str, greeting: list[str]) -> Task:
        core, wire = self.core, self.core.wire
        core.restart(mode)
        core.say("", core.build.banner, *["[MSG:'$H'|'$X' to unlock]"] * (mode == "Alarm"), *greeting)

        def has_input() -> bool:
            if wire.room(core.now_s) < wire.size:
                return True
            core.stepper.start(core.now_s)  # Motion starts when the input runs dry, or the planner is full.
            return False

        received, error = b"", 0
        while True:
            if not (core.undisturbed() and (taken := wire.take(core.now_s))):
                yield from core.wait(has_input, wire.next_gulp_s)
                taken = wire.take(core.now_s)
            received = received[:_LONGEST_LINE_BYTES] + taken
            if received[-1] not in b"\r\n":
                continue
            line, received = strip_line(received.decode("latin-1")), b""
            planner, longest = core.stepper.planner, core.build.line_characters
            if line:
                parsed = len(line) if len(line) < longest else longest
                yield from core.compute(planner.line_s + planner.character_s * parsed)
            was_checking = core.mode == "Check"
            try:
                if len(line) > longest:
                    raise Refusal(11)
                if line == "V" and core.build.version:
                    core.say(core.build.version)
                    continue
                if error and core.build.sticky_errors and line[:1] not in ("", "$"):
                    raise Refusal(error)
                if line:
                    yield from self._system_command(line[1:]) if line[0] == "$" else self._gcode(line)
            except Refusal as refusal:
                error = refusal.code
                core.say(f"error:{error}")
                continue
            error = 0
            core.say("ok")
            if line == "$SLP":
                core.say("[MSG:Sleeping]")
            elif line == "$C" and was_checking:
                self._reset()
                yield core.now_s

    def _gcode(self, line: str) -> Task:
        core, state = self.core, self.core.state
        if core.mode in ("Alarm", "Jog"):
            raise Refusal(9)
        if not core.dialect.arcs and re.search(r"G0*[23](?![\d.])", line):
            raise Refusal(20)
        power, dwell_s, moves, commands = state.execute(line)
        live = core.mode != "Check"
        if power is not None and live:
            if not (core.settings[grbl_board.LASER_MODE] and moves):
                yield from core.finish_motion()
            core.set_power(power)
        if dwell_s is not None and live:
            yield from core.finish_motion()
            until_s = core.now_s + dwell_s
            yield from core.wait(lambda: core.now_s >= until_s, lambda: until_s)
        if commands and ("system" in commands or commands.get("once") in (10, 92, 92.1)):
            yield from core.finish_motion()
            core.report_offset_next()
        for move in moves:
            yield from self._move(move)
        if commands.get("flow", 1) != 1:
            yield from core.finish_motion()
            if commands["flow"]:
                core.set_power(0)
                core.say("[MSG:Pgm End]")
            elif live:
                core.hold()
                yield from core.wait(lambda: True)

    def _move(self, move: Move) -> Task:
        core, stepper = self.core, self.core.stepper
        (x_mm, y_mm, z_mm), end_mm, feed_mm_min, to_centre_mm, sweep = move
        count, speed_mm_s = 1, core.speed_mm_s(feed_mm_min)
        if sweep:
            count = int(chord_counts(abs(to_centre_mm), abs(sweep), core.settings[grbl_board.ARC_TOLERANCE]))
            yield from core.compute(stepper.planner.arc_s)
        for chord in range(1, count + 1):
            target_mm = end_mm
            if chord < count:
                swing_mm = to_centre_mm * (1 - cmath.rect(1, sweep * chord / count))
                target_mm = x_mm + swing_mm.real, y_mm + swing_mm.imag, z_mm + (end_mm[2] - z_mm) * chord / count
            if self._past_soft_limits(target_mm):
                stepper.braking = self._owes_ok = True
                yield from core.wait(lambda: not stepper.running)
                yield from self._lock_up(2)
            if core.mode == "Check":
                yield from core.sleep(_CHECKED_BLOCK_S)
                continue
            if full := not stepper.has_room():
                stepper.start(core.now_s)
            if full or not core.undisturbed():
                yield from core.wait(stepper.has_room)
            yield from core.compute(stepper.planner.block_s)
            stepper.queue(target_mm, speed_mm_s)

    def _past_soft_limits(self, target_mm: Vector) -> bool:
        settings = self.core.settings
        return bool(settings[grbl_board.SOFT_LIMITS]) and not all(
            -settings[number] <= value_mm <= 0 for number, value_mm in enumerate(target_mm, grbl_board.TRAVEL)
        )

    def _system_command(self, command: str) -> Task:
        core, settings = self.core, self.core.settings
        if command.startswith("J="):
            yield from self._jog(command[2:])
        elif command in ("", "G"):
            core.say(*grbl_text.list_modes(core.state, settings) if command else grbl_text.HELP)
        elif command == "X":
            if core.mode == "Alarm":
                core.mode = "Idle"
                core.say("[MSG:Caution: Unlocked]")
        elif command == "C" and core.mode == "Check":
            core.say("[MSG:Disabled]")
        elif (core.busy and (command, core.mode) != ("$", "Check")) or (command == "C" and core.mode == "Alarm"):
            raise Refusal(8)
        elif command == "C":
            core.mode = "Check"
            core.say("[MSG:Enabled]")
        elif command == "SLP":
            core.mode = "Sleep"
            core.cut_power()
        elif command == "H":
            if not settings[grbl_board.HOMING]:
                raise Refusal(5)
            yield from home(core, self._profile)
        elif command in ("$", "#"):
            shown = {number: settings[number] for number in settings if number in (core.build.listed or settings)}
            core.say(
                *grbl_text.list_settings(shown) if command == "$" else grbl_text.list_offsets(core.state, settings)
            )
        elif command in ("I", "N"):
            info = [line.format("C" * (self._profile.geometry.kind == "corexy")) for line in core.build.info]
            core.say(*info if command == "I" else ["$N0=", "$N1="])
        else:
            grbl_text.store_setting(settings, command)
            core.stepper.planner, core.stepper.limits = grbl_text.planning(settings, core.dialect)
            if command.startswith(f"{grbl_board.REPORT_INCHES}="):
                core.report_offset_next()

    def _jog(self, line: str) -> Task:
        core = self.core
        if core.mode != "Jog" and (core.busy or core.mode == "Alarm"):
            raise Refusal(8)
        # A jog's words and feed don't outlast it.
        effect = replace(core.state, modes=core.state.modes | {"motion": 1}, feed_mm_min=0).execute(line)
        if effect.commands.keys() - {"units", "distance", "once"} or effect.commands.get("once", 53) != 53:
            raise Refusal(16)
        for move in effect.moves:
            if self._past_soft_limits(move.end_mm):
                raise Refusal(15)
            core.state.position_mm = move.end_mm
            yield from self._move(move)
            core.mode = "Jog"
            core.stepper.start(core.now_s)
