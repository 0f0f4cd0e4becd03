"""The serial interface of an HP 7475A: a buffer that overflows in silence, and device control that bypasses it."""

import math
import re
from collections import deque

from penbot.ink.arrays import Floats
from penbot.machine.hpgl import Hpgl
from penbot.machine.profile import Profile
from penbot.sim.board import Pose
from penbot.sim.hpgl.language import Language
from penbot.sim.hpgl.mechanism import Mechanism

_ESCAPE = 0x1B
_RUN = re.compile(rb"\x1b.{,2}|[^\x1b;]{,15};|[^\x1b;]{1,16}", re.DOTALL)  # Bytes that are taken to arrive together.
_COLLISION, _BAD_CONTROL, _BAD_PARAMETER, _OVERFLOW = 10, 11, 12, 16
_LEVER_UP_S = 1.0


def power_up(profile: Profile, pose: Pose) -> "HpglEmulator":
    return HpglEmulator(profile, pose)


class HpglEmulator:
    restarts_on_open = False

    def __init__(self, profile: Profile, pose: Pose) -> None:
        firmware = profile.firmware_as(Hpgl)
        self.now_s = 0.0
        self.mechanism = Mechanism(profile, pose)
        self.line_error = 0
        self.viewing = False  # The VIEW button, which suspends the plot.
        self._language = Language(self.mechanism, firmware.model, self._answer_in_turn)
        self._size, self._byte_s = firmware.buffer_bytes, 10 / firmware.baud
        self._buffer: deque[int] = deque()
        self._coming: deque[tuple[float, bytes]] = deque()  # When each has arrived.
        self._answers: deque[tuple[float, bytes]] = deque()
        self._inbound_free_s = 0.0
        self._control = b""  # As much of a device-control instruction as has come.

    def write(self, data: bytes, delay_s: float = 0.0) -> None:
        self._inbound_free_s = max(self._inbound_free_s, self.now_s + delay_s)
        for run in _RUN.findall(data):
            self._inbound_free_s += len(run) * self._byte_s
            self._coming.append((self._inbound_free_s, run))

    def run(self, until_s: float) -> bytes:
        mechanism, buffer = self.mechanism, self._buffer
        while True:
            arrival_s = self._coming[0][0] if self._coming else math.inf
            answer_s = self._answers[0][0] if self._answers else math.inf
            parse_s = mechanism.free_s if buffer and not self.viewing else math.inf
            due_s = min(arrival_s, answer_s, parse_s)
            self.now_s = mechanism.now_s = max(self.now_s, min(due_s, until_s))
            if due_s > until_s:
                return b""
            if due_s == answer_s:
                return self._answers.popleft()[1]
            if due_s == arrival_s:
                for byte in self._coming.popleft()[1]:
                    self._receive(byte)
            while buffer and mechanism.free_s <= self.now_s and not self.viewing:
                self._language.take(chr(buffer.popleft()))

    def motion(self) -> Floats:
        return self.mechanism.motion()

    def trip_alarm(self) -> None:
        """The paper lever is raised, and lowered again a moment later."""
        self._language.lever_raised()
        self.mechanism.release_paper(_LEVER_UP_S)

    def _receive(self, byte: int) -> None:
        control = self._control
        if byte == _ESCAPE:
            self._control = b"\x1b"
        elif not control:
            if len(self._buffer) < self._size:
                self._buffer.append(byte & 0x7F)
            else:
                self.line_error = _OVERFLOW
        elif len(control) == 1:
            self._control = b"\x1b." * (byte == ord("."))
        elif len(control) == 2:
            self._control = b"\x1b.:" * (byte in b"@HIMN")  # Parameters follow, up to a colon.
            self._obey(chr(byte))
        elif byte not in b"0123456789;":
            self._control = b""
            self.line_error = self.line_error if byte == ord(":") else _BAD_PARAMETER

    def _obey(self, letter: str) -> None:
        if letter in "BELO" and self._answers:
            self.line_error = _COLLISION
        elif letter == "B":
            self._answer(str(self._size - len(self._buffer)), self.now_s)
        elif letter == "L":
            self._answer(str(self._size), self.now_s)
        elif letter == "E":
            self._answer(str(self.line_error), self.now_s)
            self.line_error = 0
        elif letter == "O":
            self._answer(str(8 * (not self._buffer) + 16 * self.viewing + 32 * self.mechanism.lever_up), self.now_s)
        elif letter == "J":
            self._answers.clear()
        elif letter == "K":  # The vector that is being drawn is finished.
            self._buffer.clear()
            self._language.forget()
        elif letter not in "@HIMNRYZ()":
            self.line_error = _BAD_CONTROL

    def _answer(self, text: str, from_s: float) -> float:
        done_s = max(from_s, self._answers[-1][0] if self._answers else 0) + (len(text) + 1) * self._byte_s
        self._answers.append((done_s, text.encode("ascii") + b"\r"))
        return done_s

    def _answer_in_turn(self, text: str) -> None:
        """Nothing more is parsed until the answer has gone."""
        self.mechanism.free_s = self._answer(text, max(self.now_s, self.mechanism.free_s))
