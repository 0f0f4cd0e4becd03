"""Every driver on its emulator, over a link that spoils what is said. benchmarks/links.py runs it at length."""

import random
import re
import struct
from collections import defaultdict
from contextlib import suppress

import numpy as np

from penbot.errors import BadInput, MachineFault, PenbotError
from penbot.firmware.arm.dialogue import HangUp
from penbot.firmware.dialogue import Advance
from penbot.firmware.dobot import frames as dobot
from penbot.firmware.feetech import packets as feetech
from penbot.machine.arm.loading import arm_names, load_arm
from penbot.run.arm_session import ArmSession
from penbot.run.streamer import Session
from tests.arms import bench as arms
from tests.laws import bench as plotters

ARMS = sorted({load_arm(name).firmware.kind: name for name in reversed(arm_names())}.values())
MACHINES = [*plotters.ONE_OF_EACH_FAMILY, *ARMS]
PATIENCE_S = 3000  # Of virtual time: a printer that says it is busy homing is given 20 minutes, and again to stop.
_BABBLING_S = 60  # A move that was spoiled on its way may truly take for ever.
_NUMBERS = [b"0", b"-1", b"1", b"65535", b"99999999", b"9" * 30, b"9" * 400, b"9" * 5000, b"nan", b"inf", b"1e999"]
_NUMBERS += [b"", b".", b"-", b"1.2.3", b"0.000", b"-99999.000", b"9" * 400 + b".0", b"\xb2"]
_FLOATS = [0.0, -1.0, 1e9, 3e38, np.nan, np.inf, -np.inf]
_WORDS = [struct.pack(form, value) for form in ("<f", ">d") for value in _FLOATS]
_WORDS += [b"\0\0", b"\xff\xff", b"\xff\x7f", b"\xff" * 8, struct.pack(">d", 1e300)]


def garbage(chance, _):
    return lambda data, past: chance.choice([chance.randbytes(chance.randrange(200)), data[: len(data) // 2], data])


def silence(*_):
    return lambda data, past: b""


def endless(chance, _):
    """One line that never ends."""
    byte = chance.choice([b"9", b"x", b"\0", b"\xff", b"\xaa", b"ok"])
    return lambda data, past: byte * 600


def stuck(*_):
    """The last thing that was said, for ever. Not HP-GL's 16: its VIEW button is waited for as long as it is on."""
    return lambda data, past: past[-1] if past and past[-1] != b"16\r" else b"0\r\n"


def shuffled(chance, _):
    """Sound messages, at the wrong time."""
    return lambda data, past: chance.choice(past) if past and chance.random() < 0.3 else data


def numbers(chance, kind):
    """One field takes a wild value, and keeps it, so that asking twice doesn't help. Checksums are made good."""
    at, text, word = chance.random() ** 2, chance.choice(_NUMBERS), chance.choice(_WORDS)
    share, salt = chance.choice([0.2, 0.5, 1]), chance.random()

    def patched(payload):
        if len(payload) < len(word) or random.Random(len(payload) + salt).random() > share:
            return payload
        start = int(at**0.5 * (len(payload) - len(word) + 1))
        start -= (start - len(payload)) % min(len(word), 4)
        return payload if start < 0 else payload[:start] + word + payload[start + len(word) :]

    def spoil(data, past):
        if kind == "dobot":
            frames = dobot.Frames().feed(data)
            return b"".join(frame._replace(parameters=patched(frame.parameters)).encode() for frame in frames)
        if kind == "feetech":
            return b"".join(one._replace(data=patched(one.data)).to_bytes() for one in feetech.Packets().feed(data))
        if kind in ("xarm", "none") or (kind == "ur" and b"\0" in data):
            return patched(data)
        return re.sub(rb"[^\r\n]+", in_line, data)

    def in_line(line):
        fields = list(re.finditer(rb"-?\d+(\.\d+)?", line := line[0]))
        if not fields or random.Random(f"{line[:3]}{salt}").random() > share:
            return line
        field = fields[int(at * len(fields))]
        return line[: field.start()] + text + line[field.end() :]

    return spoil


SPOILERS = {spoiler.__name__: spoiler for spoiler in (garbage, silence, endless, stuck, shuffled, numbers)}


class Link:
    """A transport of either sort. From turn `first` on, `spoil` has what is heard, or with `outward` what is sent."""

    def __init__(self, machine, spoil, first, outward=False):
        self.machine, self.clock, self.spoil, self.first, self.outward = machine, machine.clock, spoil, first, outward
        self.turns, self._past = 0, []
        self._deadline_s, self._instant_s, self._spins = np.inf, 0.0, 0

    def write(self, data):
        self.machine.write(self._pass(data, True))

    def read(self):
        return self._hear(self.machine.read())

    def exchange(self, turn):
        return self._hear(self.machine.exchange(turn._replace(data=self._pass(turn.data, True)) if turn.data else turn))

    def _hear(self, heard):
        if self.turns == self.first:
            self._deadline_s = self.clock() + (_BABBLING_S if self.outward else PATIENCE_S)
        self.turns += 1
        self._instant_s, self._spins = self.clock(), (self._spins + 1) * (self.clock() == self._instant_s)
        assert self._spins < 5000, "The driver spins."
        if self.clock() > self._deadline_s:
            raise TimeoutError("The driver hangs.")
        return self._pass(heard, False)

    def _pass(self, data, outward):
        if outward != self.outward:
            return data
        if self.spoil and self.turns > self.first:
            return self.spoil(data, self._past)
        self._past += [data] * bool(data)
        return data


class Splitter:
    """A transport that loses nothing, but hands over a few bytes at a time."""

    def __init__(self, machine, chance):
        self.machine, self.clock, self._chance = machine, machine.clock, chance
        self._held = defaultdict(bytes)

    def write(self, data):
        self.machine.write(data)

    def read(self):
        return self._some(0, b"" if self._held[0] else self.machine.read())

    def exchange(self, turn):
        if isinstance(turn, HangUp):
            self._held[turn.port] = b""
        return self._some(turn.port, self.machine.exchange(turn._replace(until_s=0) if self._held[turn.port] else turn))

    def _some(self, port, heard):
        heard = self._held[port] + heard
        cut = self._chance.choice([1, 2, self._chance.randint(1, len(heard) + 1), len(heard)])
        self._held[port] = heard[cut:]
        return heard[:cut]


class Trial:
    """One short job, from connecting on, through the streamer."""

    def __init__(self, name, spoil=None, first=0, *, outward=False):
        self.is_arm = name in ARMS
        self.bench = arms.Bench(name) if self.is_arm else plotters.Bench(name)
        self.machine = self.bench.arm if self.is_arm else self.bench.machine
        self.link = Link(self.machine, spoil, first, outward)
        profile = self.bench.profile
        self.session = ArmSession(profile, self.link) if self.is_arm else Session(profile, self.link, self.link.clock)
        self.moved = False

    def run(self, *, heals=False):
        """With `heals`, the link is sound again by the time that the driver gives up."""
        session, driver, bench = self.session, self.session.driver, self.bench
        session.talk(driver.connect())
        kept = self.is_arm or session.talk(driver.locate()).count == "kept"
        with session.guarded():
            try:
                if self.is_arm:
                    session.go_to(bench.rows.joints_rad[0])
                    self.moved = True
                    session.play(bench.rows, Advance(len(bench.rows)))
                else:
                    if not kept:
                        session.talk(driver.home() if bench.profile.homes else driver.set_position(0j))
                    session.talk(driver.admit(bench.program))
                    self.moved = True
                    session.talk(driver.run(bench.program, Advance(len(bench.program.lines))))
            finally:
                if heals:
                    self.link.spoil = None

    @property
    def pen_is_up(self):
        self.machine.wait(1)  # A false `ok` may have come before the lift was over.
        if not self.is_arm:
            return self.bench.pen_is_up
        if self.bench.profile.pen.kind == "sprung":
            return self.bench.profile.desk.from_base(self.bench.tip_mm())[1] > 0
        before = self.machine.paper().points_mm
        self.machine.move_by_hand(self.machine.joints_rad + 0.01)  # A pen that is down would draw.
        return np.array_equal(self.machine.paper().points_mm, before)


_TURNS = {}


def spoiled(name, spoiler, seed, *, outward=False):
    """A trial whose link goes bad at a seeded turn. Early turns, where most is asked and parsed, are favoured."""
    if name not in _TURNS:
        (clean := Trial(name)).run()
        _TURNS[name] = clean.link.turns
    chance = random.Random(f"{name} {spoiler} {seed}")
    kind = (load_arm(name) if name in ARMS else plotters.PROFILES[name]).firmware.kind
    return Trial(name, SPOILERS[spoiler](chance, kind), int(_TURNS[name] * chance.random() ** 3), outward=outward)


def hold_driver(name, spoiler, seed):
    """Only MachineFault, no hang, and the pen is up: always if the link heals, or else the fault warns of it."""
    trial, heals = spoiled(name, spoiler, seed), seed % 2 == 0
    try:
        trial.run(heals=heals)
    except BadInput:
        assert trial.is_arm and not trial.moved  # It may claim a pose from which there is no way to the page.
    except MachineFault as fault:
        assert str(fault).isprintable() and len(str(fault)) < 500, ascii(fault)
        warned = "may still be down" in str(fault)
        assert not trial.moved or (warned and not heals) or trial.pen_is_up, f"The pen is down after: {fault}"


def hold_split(name, seed):
    """Replies that are split anywhere give the same ink."""
    trial = Trial(name)
    trial.link.machine = Splitter(trial.machine, random.Random(seed))
    trial.run()
    bench = trial.bench
    assert max(bench.stray_mm(), bench.missing_mm()) <= bench.slack_mm if trial.is_arm else bench.shows(plotters.MEANT)


def hold_emulator(name, spoiler, seed):
    """Whatever it is sent, it raises nothing, and its motion stays finite and in order."""
    trial = spoiled(name, spoiler, seed, outward=True)
    with suppress(PenbotError, TimeoutError):
        trial.run()
    rows = trial.machine.motion()
    assert np.isfinite(rows).all()
    assert (np.diff(rows[:, 0]) >= 0).all()
