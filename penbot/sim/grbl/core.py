"""The part of an emulated GRBL board that works between and during lines: time, real-time bytes and status."""

import math
from collections.abc import Callable, Iterator

from penbot.firmware.gcode.moves import plus
from penbot.firmware.grbl.board import FULL_POWER, MAX_RATE, Settings
from penbot.firmware.grbl.interpreter import Interpreter
from penbot.firmware.grbl.timing import STEPPING_SLOWDOWN
from penbot.machine.geometry import Cartesian
from penbot.sim.grbl import text as grbl_text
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
    def __init__(self, settings: Settings, baud: int) -> None:
        self.now_s = 0.0
        self.settings = settings
        self.wire = Wire(baud)
        self.stepper = Stepper(*grbl_text.planning(settings), Cartesian())
        self.state = Interpreter()
        self.restart("Idle")

    def restart(self, mode: str) -> None:
        self.mode = mode  # Idle stands for Run too. Or Hold, Door, Jog, Alarm, Check, Sleep.
        self.state = Interpreter(self.stepper.position_mm(self.now_s), self.state.stored_mm)
        self.wire.discard(self.now_s)
        self._overrides_percent = [100, 100, 100]
        self._status_wanted = False
        self._reports_until_offset = self._reports_until_overrides = 0
        self.set_power(0)

    @property
    def busy(self) -> bool:
        return self.mode not in ("Idle", "Alarm") or self.stepper.running

    def say(self, *lines: str) -> None:
        for line in lines:
            self.wire.send_to_host(line, self.now_s)

    def sleep(self, seconds: float) -> Task:
        until_s = self.now_s + seconds
        while self.now_s < until_s:
            yield until_s

    def compute(self, seconds: float) -> Task:
        return self.sleep(seconds * STEPPING_SLOWDOWN if self.stepper.running else seconds)

    def wait(self, ready: Callable[[], object], due_s: Callable[[], float] = lambda: math.inf) -> Task:
        """Answer status requests until `ready`, and for as long as the board is suspended."""
        stepper = self.stepper
        while True:
            if self._status_wanted:
                yield from self._report_status()
            if self.mode != "Idle" and self._suspended():
                yield stepper.next_event_s
            elif ready():
                return
            else:
                yield min(stepper.next_event_s, due_s())

    def finish_motion(self) -> Task:
        self.stepper.start(self.now_s)
        return self.wait(lambda: not self.stepper.running)

    def speed_mm_s(self, feed_mm_min: float) -> float:
        """Overrides act on the moves that are queued after them."""
        if feed_mm_min < math.inf:
            return max(feed_mm_min * self._overrides_percent[_FEED] / 100, 1) / 60
        percent = self._overrides_percent[_RAPID]
        return math.inf if percent == 100 else self.settings[MAX_RATE] * percent / 6000

    def set_power(self, power: float) -> None:
        self._asked_power, self._reports_until_overrides = power, 0
        level = min(power * self._overrides_percent[_SPINDLE] / 100, self.settings[FULL_POWER])
        self.stepper.set_power(level, self.now_s)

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
            self.set_power(self._asked_power)

    def _suspended(self) -> bool:
        if self.mode == "Jog" and not self.stepper.running:
            if self.stepper.braking:
                self.stepper.abandon(self.now_s)
                self.state.position_mm = self.stepper.position_mm(self.now_s)
            self.mode = "Idle"
        return self.mode in ("Door", "Sleep") or (self.mode == "Hold" and not self.stepper.running)

    def _report_status(self) -> Task:
        self._status_wanted = False
        self._suspended()
        stepper, settings, moving = self.stepper, self.settings, self.stepper.running
        names = {"Idle": "Run" if moving else "Idle", "Hold": f"Hold:{moving:d}", "Door": f"Door:{2 * moving}"}
        fields = [names.get(self.mode, self.mode)]
        mask, place_mm = int(settings[grbl_text.STATUS_MASK]), stepper.position_mm(self.now_s)
        if mask & 1:
            fields.append(f"MPos:{grbl_text.place(place_mm, settings)}")
        else:
            fields.append(f"WPos:{grbl_text.place(plus(place_mm, self.state.offset_mm, -1), settings)}")
        yield from self.compute(_STATUS_S)
        if mask & 2:
            fields.append(f"Bf:{stepper.room},{self.wire.room(self.now_s)}")
        fields.append(f"FS:{grbl_text.rate(stepper.speed_mm_s * 60, settings)},{stepper.power:.0f}")
        # The offset and the overrides come every so many reports, or after a change, but never together.
        active = moving or self.mode in ("Hold", "Door")
        if not self._reports_until_offset:
            fields.append(f"WCO:{grbl_text.place(self.state.offset_mm, settings)}")
            self._reports_until_offset = 30 if active else 10
            self._reports_until_overrides = max(self._reports_until_overrides, 1)
        if not self._reports_until_overrides:
            fields.append("Ov:{},{},{}".format(*self._overrides_percent))
            fields += ["A:S"] * bool(stepper.power)
            self._reports_until_overrides = 20 if active else 10
        self._reports_until_offset -= 1
        self._reports_until_overrides -= 1
        self.say(f"<{'|'.join(fields)}>")
