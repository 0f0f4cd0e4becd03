"""What the board does with one command, and what it says."""

import math
import re

from penbot.machine.profile import Profile
from penbot.sim.ebb.motor import CARRY, Run, ramp, steady
from penbot.sim.ebb.queue import TICK_S, Queue

# The least and the most numbers that each command takes.
_BOTH = {"SM": (2, 4), "XM": (3, 4), "HM": (1, 3), "LM": (6, 7), "LT": (5, 6), "EM": (1, 2), "ES": (0, 1), "SP": (1, 3)}
_BOTH |= {"TP": (0, 1), "S2": (2, 4), "SC": (2, 2), "SR": (1, 2), "SL": (1, 1), "SN": (1, 1), "CU": (2, 2)}
_BOTH |= dict.fromkeys(("V", "CS", "QB", "QC", "QE", "QG", "QL", "QM", "QN", "QP", "QR", "QS"), (0, 0))
_NEWER = _BOTH | {"T3": (7, 8), "L3": (8, 9), "QU": (1, 1)}
QUEUED = {"SM", "XM", "HM", "LM", "LT", "T3", "L3", "EM", "SP", "TP", "S2"}
_NUMBERS = re.compile(r"(?:,-?[0-9]{1,10})*")
_BAD_VALUE = "!6 Err: Invalid parameter value"
_DEEPEST, _SUPPLY = 32, 300


class Rejected(Exception):
    pass


class Firmware:
    def __init__(self, profile: Profile, version: tuple[int, int, int], pin: int) -> None:
        self.queue, self.version, self.newer = Queue(), version, version >= (3,)
        self.names_replies, self.button = False, False
        self._says_ok, self._pin = True, pin
        up, down = profile.pen.levels
        self._fastest = abs(up - down) / 0.02  # The horn's own speed. A rig adds a real servo's lag.
        self._settings = {4: 12000, 5: 16000, 8: 8, 11: 400, 12: 400}
        self._layer, self._node, self._enabled = 0, 0, False
        self._servo_timeout_ms, self._servo_off_tick = 60_000, 0.0
        self._watches_power, self._asked_s = False, 0.0
        self._tick = 0

    def powered(self, at_s: float) -> bool:
        return not any(first_s <= at_s < last_s for first_s, last_s in self.queue.outages_s)

    def execute(self, line: str, tick: int) -> str:
        self._tick, name = tick, line[:2].rstrip(",")
        try:
            said = self._obey(name, self._numbers(name, line[len(name) :]))
        except Rejected as error:
            return f"{name},{error}\n" if self.names_replies else f"{error}\r\n" + "OK\r\n" * self.newer
        if self.names_replies:
            return "\n" if line == "CU,10,1" else f"{name},{said}\n" if said else f"{name}\n"
        ending = "\n\r" if name in ("QS", "ES", "QM") else "\r\n"
        ok = "OK\r\n" * (self._says_ok and name not in ("V", "QG", "QM"))
        return f"{'QU,' * (name == 'QU')}{said}{ending}{ok}" if said else ok

    def _numbers(self, name: str, rest: str) -> list[int]:
        counts = (_NEWER if self.newer else _BOTH).get(name)
        if counts is None or (name in ("LM", "LT") and self.version < (2, 7)):
            raise Rejected(f"!8 Err: Unknown command {name!a}")
        if not _NUMBERS.fullmatch(rest):
            raise Rejected("!5 Err: Need comma next")
        numbers = [*map(int, rest.split(",")[1:])]
        if not counts[0] <= len(numbers) <= counts[1]:
            raise Rejected("!4 Err: Missing parameter(s)" if len(numbers) < counts[0] else "!7 Err: Extra parameter")
        if name in ("SP", "TP", "S2", "SC", "EM", "SL"):
            return [number % 2**16 for number in numbers]
        for number in numbers:
            if abs(number) >= CARRY:
                return [(each + CARRY) % (2 * CARRY) - CARRY for each in numbers]
        return numbers

    def _obey(self, name: str, numbers: list[int]) -> str:
        queue, tick = self.queue, self._tick
        a, b, c, d, e, f, g, h, i = numbers + [0] * (9 - len(numbers))
        match name:
            case "T3":
                self._timed(a, (b, c, d), (e, f, g), h)
            case "SM":
                self._steady(a, b, c, d)
            case "XM":
                self._steady(a, b + c, b - c, d)
            case "LT":
                self._timed(a, (b, c, 0), (d, e, 0), f)
            case "LM":
                self._counted((a, b, c, 0), (d, e, f, 0), g)
            case "L3":
                self._counted((a, b, c, d), (e, f, g, h), i)
            case "HM":
                if not 2 <= a <= 25_000:
                    raise Rejected(_BAD_VALUE)
                one, two = queue.counts(queue.entries[-1].end)
                self._steady(max(1, math.ceil(1000 * max(abs(b - one), abs(c - two)) / a)), b - one, c - two, 3)
            case "EM":
                entry = queue.add(tick, 1, (Run(0), Run(0)))
                entry.counts, self._enabled = (0, 0), bool(a or b)
                entry.sixteenths = 1 << (a - 1) if 1 <= a <= 5 else entry.sixteenths
            case "SP":
                self._switch_pen(a, b, c if len(numbers) > 2 else 1)
            case "TP":
                self._switch_pen(int(not self._pen_is_up()), a, 1)
            case "S2":
                self._move_servo(a, b - 3, c, d)
            case "SC":
                self._settings |= {11: b, 12: b} if a == 10 else {a: b}
            case "SR":
                self._servo_timeout_ms = a % 2**32
            case "SL":
                self._layer = a % 256
            case "SN":
                self._node = a % 2**32
            case "CS":
                queue.zero(tick)
            case "CU":
                self._configure(a, b)
            case "ES":
                return str(int(queue.halt(tick, spare_pen=not self.newer))) + ",0,0,0,0" * (not self.newer)
            case _:
                return self._query(name, a)
        return ""

    def _query(self, name: str, which: int) -> str:
        queue, tick, now_s = self.queue, self._tick, self._tick * TICK_S
        if name == "QS":
            return "{},{}".format(*queue.counts(tick))
        index = queue.index_at(tick)
        entry, waiting = queue.entries[index], len(queue.entries) - 1 - index
        motion = [entry.end > tick, *(tick - entry.start < run.ticks for run in entry.runs), waiting > 0]
        match name:
            case "QG":
                dipped = any(first_s <= now_s and last_s > self._asked_s for first_s, last_s in queue.outages_s)
                # In firmware 2 the top bits are the states of two pins, which idle high.
                top = [False, dipped and self._watches_power] if self.newer else [True, True]
                bits = [*top, self.button, self._pen_is_up(), *motion]
                self.button, self._asked_s = False, now_s
                return f"{sum(bit << place for place, bit in enumerate(reversed(bits))):02X}"
            case "QC":
                return f"0394,{_SUPPLY if self.powered(now_s) else 12:04}"
            case "QB":
                pressed, self.button = self.button, False
                return str(int(pressed))
            case "QM":
                return "QM," * (not self.names_replies) + ",".join(str(int(bit)) for bit in motion)
            case "QE":
                return ",".join([str(16 // entry.sixteenths * self._enabled)] * 2)
            case "QU":
                return str({2: _DEEPEST, 3: queue.depth, 6: waiting}.get(which, 0))
            case "V":
                return "EBBv13_and_above EB Firmware Version {}.{}.{}".format(*self.version)
        values = {"QL": self._layer, "QN": self._node, "QP": self._pen_is_up(), "QR": tick < self._servo_off_tick}
        return str(int(values[name]))

    def _configure(self, key: int, value: int) -> None:
        if key == 1:
            self._says_ok = bool(value)
        elif key == 4 and self.newer:
            self.queue.depth = min(max(value, 1), _DEEPEST)
        elif key == 10 and self.newer:
            self.names_replies = bool(value)
        elif key == 60 and self.newer:
            self._watches_power, self._asked_s = value > 0, self._tick * TICK_S

    def _steady(self, ms: int, one: int, two: int, clear: int) -> None:
        if ms <= 0:
            raise Rejected(_BAD_VALUE)
        for axis, steps in enumerate((abs(one), abs(two)), 1):
            if steps > 25 * ms:
                raise Rejected(f"!0 Err: <axis{axis}> step rate too high")
            if not self.newer and ms // 1311 >= steps > 0:
                raise Rejected(f"!0 Err: <axis{axis}> step rate < 1.31Hz.")
        if one or two:
            left, right = self.queue.accumulators
            self._move(steady(left * (~clear & 1), one, 25 * ms), steady(right * (~clear >> 1 & 1), two, 25 * ms))
        else:
            self.queue.add(self._tick, 25 * min(ms, 100_000))

    def _timed(self, ticks: int, one: tuple[int, int, int], two: tuple[int, int, int], clear: int) -> None:
        if ticks <= 0 or not (self.newer or one[0] or two[0]):
            raise Rejected(_BAD_VALUE)
        left, right = self.queue.accumulators
        (a, b, c), (d, e, f), newer = one, two, self.newer
        self._move(ramp(left, clear & 1 > 0, a, b, c, newer, ticks), ramp(right, clear & 2 > 0, d, e, f, newer, ticks))

    def _counted(self, one: tuple[int, int, int, int], two: tuple[int, int, int, int], clear: int) -> None:
        runs = []
        for bit, accumulator, (rate, steps, accel, jerk) in zip(
            (1, 2), self.queue.accumulators, (one, two), strict=True
        ):
            if steps < 0:
                if rate < 0:
                    raise Rejected(_BAD_VALUE)
                rate, accel = (-rate, -accel) if self.newer else (rate, accel)
            run = ramp(accumulator, bool(clear & bit), rate, accel, jerk, self.newer).for_steps(abs(steps))
            runs.append(run if self.newer or steps >= 0 else run._replace(way=-1))
        self._move(*runs)

    def _move(self, one: Run, two: Run) -> None:
        self._enabled = True
        self.queue.add(self._tick, one.ticks if one.ticks > two.ticks else two.ticks, (one, two))

    def _switch_pen(self, state: int, ms: int, pin: int) -> None:
        up, settings = state > 0, self._settings
        if state < 2 or not self.newer:
            self._move_servo(settings[4 if up else 5], pin, settings[11 if up else 12], ms)
            return
        servo = settings[4], self._speed(settings[11])
        self.queue.jumps.append((self._tick, *servo))
        if state > 2:
            settings[5] = settings[4]
            for entry in self.queue.entries[self.queue.index_at(self._tick) + 1 :]:
                entry.servo = entry.servo and servo

    def _move_servo(self, level: int, pin: int, slew: int, ms: int) -> None:
        self._servo_off_tick = self._tick + (25 * self._servo_timeout_ms or math.inf)
        self.queue.add(self._tick, 25 * ms, servo=(level, self._speed(slew)) if level and pin == self._pin else None)

    def _speed(self, slew: int) -> float:
        return min(slew / (0.003 * max(self._settings[8], 1)) or math.inf, self._fastest)

    def _pen_is_up(self) -> bool:
        for index in range(self.queue.index_at(self._tick), 0, -1):
            if servo := self.queue.entries[index].servo:
                return servo[0] == self._settings[4]
        return True
