"""The board as its host meets it. It takes one command at a time, and while the FIFO is full it reads nothing."""

import math
from collections import deque

import numpy as np

from penbot.ink.arrays import Floats
from penbot.machine.ebb import Ebb
from penbot.machine.profile import Profile
from penbot.sim.board import Pose
from penbot.sim.ebb.commands import QUEUED, Firmware
from penbot.sim.ebb.queue import TICK_S

_VERSIONS = {2: (2, 8, 1), 3: (3, 0, 3)}
_BUFFER_BYTES = 256
_OUTAGE_S = 1.0
ENUMERATION_S = 0.3  # Until the host has set up a USB device, no byte can reach it.
_CONTROLS = bytes(set(range(32)) - set(b"\r\n"))
_ONE_LINE_END = bytes.maketrans(b"\n", b"\r")


class EbbBoard:
    restarts_on_open = False

    def __init__(self, profile: Profile, pose: Pose, version: tuple[int, int, int]) -> None:
        self.firmware = Firmware(profile, version, profile.firmware_as(Ebb).servo_pin)
        self.now_s = 0.0
        self._profile, self._pose = profile, pose
        self._lines: deque[tuple[float, str]] = deque()  # Each with its time of arrival.
        self._partial = ""
        self._free_s = 0.0
        # The documented shortest moves that stream. A query's time is a guess.
        self._parsing_s = dict.fromkeys(QUEUED, 0.002 if self.firmware.newer else 0.004)
        self._parsing_s |= dict.fromkeys(("LM", "LT", "L3", "T3"), 0.004 if self.firmware.newer else 0.006)

    def write(self, data: bytes, delay_s: float = 0.0) -> None:
        if self.now_s < ENUMERATION_S:
            return
        text = self._partial + data.translate(_ONE_LINE_END, _CONTROLS).upper().decode("latin-1")
        lines = text.split("\r")
        self._partial = lines.pop()[-2 * _BUFFER_BYTES :]
        for line in lines:
            if line:
                self._lines.append((self.now_s + delay_s, line))

    def run(self, until_s: float) -> bytes:
        queue = self.firmware.queue
        while self._lines:
            arrived_s, line = self._lines[0]
            name, begun_s = line[:2], arrived_s if arrived_s > self._free_s else self._free_s
            tick = math.ceil((begun_s + self._parsing_s.get(name, 0.001)) / TICK_S - 1e-6)
            if name in QUEUED and not (name == "SP" and self.firmware.newer and line[:4] in ("SP,2", "SP,3")):
                tick = max(tick, queue.room_tick)
            elif line.startswith("CU,4,"):
                tick = max(tick, queue.entries[-1].end)
            if tick * TICK_S > until_s:
                break
            self._lines.popleft()
            self.now_s = self._free_s = max(tick * TICK_S, self.now_s)
            overrun = len(line) >= _BUFFER_BYTES
            if said := "!3 Err: RX Buffer overrun\r\n" if overrun else self.firmware.execute(line, tick):
                return said.encode("latin-1")
        self.now_s = max(self.now_s, until_s)
        return b""

    def motion(self) -> Floats:
        profile, queue, tick = self._profile, self.firmware.queue, int(self.now_s / TICK_S + 1e-6)
        motors, servo = queue.motor_path(tick), queue.servo_path(tick, self._pose.level)
        times_s = np.union1d(motors[:, 0], servo[:, 0])
        one, two = (np.interp(times_s, motors[:, 0], motor) for motor in motors.T[1:])
        moved_mm = profile.geometry.to_board(one / profile.x.steps_per_mm + 1j * two / profile.y.steps_per_mm)
        board_mm = self._pose.board_mm + moved_mm
        levels = np.interp(times_s, servo[:, 0], servo[:, 1])
        return np.column_stack([np.minimum(times_s, self.now_s), board_mm.real, board_mm.imag, levels])

    def trip_alarm(self) -> None:
        """The power plug slips for a second."""
        self.cut_motor_power(_OUTAGE_S)

    def cut_motor_power(self, seconds: float) -> None:
        """The board and the servo live on USB, so they go on, and the counters count steps that are never made."""
        self.firmware.queue.outages_s.append((self.now_s, self.now_s + seconds))

    def press_button(self) -> None:
        self.firmware.button = True


def power_up(profile: Profile, pose: Pose) -> EbbBoard:
    return EbbBoard(profile, pose, _VERSIONS[profile.firmware_as(Ebb).generation])
