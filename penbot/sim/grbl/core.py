"""The part of an emulated GRBL board that works between and during lines: time, real-time bytes and status."""

import math
from collections.abc import Callable, Iterator

from penbot.firmware.gcode.moves import ZERO, plus
from penbot.firmware.grbl.board import FULL_POWER, MAX_RATE, Settings, springs_to_zero
from penbot.firmware.grbl.dialects import dialect_of
from penbot.firmware.grbl.interpreter import Interpreter
from penbot.machine.grbl import Grbl
from penbot.machine.profile import Profile
from penbot.sim.board import Pose
from penbot.sim.grbl import text as grbl_text
from penbot.sim.grbl.builds import BUILDS
from penbot.sim.grbl.old_words import in_old_words
from penbot.sim.grbl.wire import Wire
from penbot.sim.stepper import Stepper

# A task yields the time at which it next wants the processor. It may be resumed sooner.
Task = Iterator[float]

_STATUS_S = 0.001
_HOLD, _RESUME, _STATUS, _DOOR, _CANCEL_JOG = ord("!"), ord("~"), ord("?"), 0x84, 0x85
_FEED, _RAPID, _SPINDLE = range(3)
_SET_OVERRIDE = {0x90: (_FEED, 100), 0x95: (_RAPID, 100), 0x96: (_RAPID, 50), 0x97: (_RAPID, 25), 0x99: (_SPINDLE, 100)}
_STEP_OVERRIDE = {
    first + index: (which, step)
    for first, which in ((0x91, _FEED), (0x9A, _SPINDLE))
    for index, step in enumerate((10, -10, 1, -1))
}


class Core:
    def __init__(self, profile: Profile, pose: Pose, settings: Settings) -> None:
        self.now_s = 0.0
        self.settings, self.dialect = settings, dialect_of(profile)
        self.build, self._pen = BUILDS[profile.firmware_as(Grbl).variant], profile.pen
        self.wire = Wire(profile.firmware.baud, self.build)
        z_mm = pose.level if profile.pen.kind == "z" and not springs_to_zero(profile) else 0.0
        power = pose.level if profile.pen.kind == "servo" else 0.0
        really_mm = pose.board_mm.real, pose.board_mm.imag, z_mm
        self.stepper = Stepper(*grbl_text.planning(settings, self.dialect), profile.geometry, really_mm, power)
        self.state = Interpreter()
        self._reported_s = 0.0
        self.restart("Idle")

    def restart(self, mode: str) -> None:
        self.mode = mode  # Idle stands for Run too. Or Hold, Door, Jog, Alarm, Check, Sleep.
        g92_mm = self.state.g92_mm if self.dialect.keeps_g92 else ZERO
        self.state = Interpreter(self.stepper.position_mm(self.now_s), self.state.stored_mm, g92_mm)
        self.state.max_characters = self.build.line_characters
        self.wire.discard(self.now_s)
        self._overrides_percent = [100, 100, 100]
        self._status_wanted = False
        self._reports_until_offset = self._reports_until_overrides = 0
        self._asked_power = 0.0

    @property
    def busy(self) -> bool:
        return self.mode not in ("Idle", "Alarm") or self.stepper.running

    def say(self, *lines: str) -> None:
        for line in lines:
            self.wire.send_to_host(in_old_words(line) if self.build.old_words else line, self.now_s)

    def sleep(self, seconds: float) -> Task:
        until_s = self.now_s + seconds
        while self.now_s < until_s:
            yield until_s

    def compute(self, seconds: float) -> Task:
        until_s = self.now_s + (seconds * self.stepper.planner.stepping_slowdown if self.stepper.running else seconds)
        while self.now_s < until_s:
            yield until_s

    def undisturbed(self) -> bool:
        """Whether a `wait` for something that is ready would be over at once, so that it can be left out."""
        return self.mode == "Idle" and not self._status_wanted and not self.build.report_s

    def wait(self, ready: Callable[[], object], due_s: Callable[[], float] | None = None) -> Task:
        """Answer status requests until `ready`, and for as long as the board is suspended."""
        stepper, report_s = self.stepper, self.build.report_s
        while True:
            if self._status_wanted or (report_s and stepper.running and report_s <= self.now_s - self._reported_s):
                yield from self._report_status()
            if self.mode != "Idle" and self._suspended():
                yield stepper.next_event_s
            elif ready():
                return
            else:
                yield min(stepper.next_event_s, due_s()) if due_s else stepper.next_event_s

    def finish_motion(self) -> Task:
        self.stepper.start(self.now_s)
        return self.wait(lambda: not self.stepper.running)

    def speed_mm_s(self, feed_mm_min: float) -> float:
        """Overrides act on the moves that are queued after them."""
        if feed_mm_min < math.inf:
            feed_mm_min = feed_mm_min * self._overrides_percent[_FEED] / 100
            return (feed_mm_min if feed_mm_min > 1 else 1) / 60
        percent = self._overrides_percent[_RAPID]
        return math.inf if percent == 100 else self.settings[MAX_RATE] * percent / 6000

    def set_power(self, power: float) -> None:
        self._asked_power, self._reports_until_overrides = power, 0
        level, full = self._output, self.settings[FULL_POWER]
        if (steps := self.build.servo_levels - 1) > 0 and full:
            level = math.floor(level / full * steps) * full / steps
        self.stepper.set_power(level, self.now_s)

    def cut_power(self) -> None:
        """As a reset does. A servo that gets no pulses does what the profile says."""
        pen = self._pen
        if pen.kind != "servo":
            self.set_power(0)
        elif pen.on_reset != "stays":
            self.stepper.set_power(pen.levels[pen.on_reset == "drops"], self.now_s)
        self._asked_power, self._reports_until_overrides = 0.0, 0

    @property
    def _output(self) -> float:
        return min(self._asked_power * self._overrides_percent[_SPINDLE] / 100, self.settings[FULL_POWER])

    def report_offset_next(self) -> None:
        self._reports_until_offset = 0

    def hold(self, mode: str = "Hold") -> None:
        self.mode, self.stepper.braking = mode, True

    def act(self, byte: int) -> None:
        """Obey a real-time byte other than reset."""
        if byte == _STATUS:
            self._status_wanted = True
        elif byte in (_HOLD, _CANCEL_JOG) and self.mode == "Jog":
            self.stepper.braking = True
        elif byte == _HOLD and self.mode == "Idle":
            self.hold()
        elif byte == _DOOR and self.mode in ("Idle", "Hold"):
            self.say("[MSG:Check Door]")
            self.hold("Door")
            self._reports_until_overrides = 0
        elif byte == _RESUME and self.mode in ("Hold", "Door") and not self.stepper.running:
            self.mode, self.stepper.braking = "Idle", False
            self.stepper.start(self.now_s)
        elif byte in _SET_OVERRIDE or byte in _STEP_OVERRIDE:
            which, percent = _SET_OVERRIDE.get(byte) or _STEP_OVERRIDE[byte]
            percent += self._overrides_percent[which] * (byte in _STEP_OVERRIDE)
            self._overrides_percent[which] = min(max(percent, 10), 200)
            self._reports_until_overrides = 0
            if self._asked_power:
                self.set_power(self._asked_power)

    def _suspended(self) -> bool:
        if self.mode == "Jog" and not self.stepper.running:
            if self.stepper.braking:
                self.stepper.abandon(self.now_s)
                self.state.position_mm = self.stepper.position_mm(self.now_s)
            self.mode = "Idle"
        return self.mode in ("Door", "Sleep") or (self.mode == "Hold" and not self.stepper.running)

    def _report_status(self) -> Task:
        self._status_wanted, self._reported_s = False, self.now_s
        self._suspended()
        stepper, settings, moving = self.stepper, self.settings, self.stepper.running
        names = {"Idle": "Run" if moving else "Idle", "Hold": f"Hold:{moving:d}", "Door": f"Door:{2 * moving}"}
        fields = [names.get(self.mode, self.mode)]
        mask, place_mm = int(settings[grbl_text.STATUS_MASK]), stepper.position_mm(self.now_s)
        if self.build.old_words:
            work_mm = plus(place_mm, self.state.offset_mm, -1)
            places = [f"MPos:{grbl_text.place(place_mm, settings)}", f"WPos:{grbl_text.place(work_mm, settings)}"]
            yield from self.compute(_STATUS_S / self.dialect.speed)
            self.say(
                f"<{','.join([fields[0].partition(':')[0], *places[:1] * (mask & 1), *places[1:] * (mask >> 1 & 1)])}>"
            )
            return
        if mask & 1:
            fields.append(f"MPos:{grbl_text.place(place_mm, settings)}")
        else:
            fields.append(f"WPos:{grbl_text.place(plus(place_mm, self.state.offset_mm, -1), settings)}")
        yield from self.compute(_STATUS_S / self.dialect.speed)
        if mask & 2:
            fields.append(f"Bf:{stepper.room},{self.wire.room(self.now_s)}")
        fields.append(f"FS:{grbl_text.rate(stepper.speed_mm_s * 60, settings)},{self._output:.0f}")
        # The offset and the overrides come every so many reports, or after a change, but never together.
        active = moving or self.mode in ("Hold", "Door")
        if not self._reports_until_offset:
            fields.append(f"WCO:{grbl_text.place(self.state.offset_mm, settings)}")
            self._reports_until_offset = 30 if active else 10
            self._reports_until_overrides = max(self._reports_until_overrides, 1)
        if not self._reports_until_overrides:
            fields.append("Ov:{},{},{}".format(*self._overrides_percent))
            fields += ["A:S"] * bool(self._output)
            self._reports_until_overrides = 20 if active else 10
        self._reports_until_offset -= 1
        self._reports_until_overrides -= 1
        self.say(f"<{'|'.join(fields)}>")
