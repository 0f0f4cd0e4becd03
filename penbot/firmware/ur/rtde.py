"""The host's end of RTDE."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

from penbot.errors import MachineFault
from penbot.firmware.arm.dialogue import ArmDialogue, Turn
from penbot.firmware.ur import wire
from penbot.firmware.ur.script import BATCH_ROWS

SILENCE_S = 2.0
_OUTPUTS = {
    "timestamp": "DOUBLE",
    "robot_mode": "INT32",
    "safety_mode": "INT32",
    "runtime_state": "UINT32",
    "target_speed_fraction": "DOUBLE",
    "speed_scaling": "DOUBLE",
    "input_int_register_24": "INT32",
    **{f"output_int_register_{number}": "INT32" for number in range(24, 28)},
    "actual_q": "VECTOR6D",
    "target_q": "VECTOR6D",
}
_INPUTS = {
    **{f"input_int_register_{number}": "INT32" for number in range(24, 27)},
    **{f"input_double_register_{number}": "DOUBLE" for number in range(24, 24 + 6 * BATCH_ROWS)},
}
_STATUS, _ORDER = wire.layout(_OUTPUTS.values()), wire.layout(_INPUTS.values())
_NO_ROWS = (0.0,) * (6 * BATCH_ROWS)


class Status(NamedTuple):
    """One cycle of the controller, in the order of `_OUTPUTS`."""

    time_s: float
    robot_mode: int
    safety_mode: int
    runtime: int
    slider: float
    scaling: float
    ticket_given: int
    ticket: int  # The next three belong to the run of the script that had this one.
    filled: int
    played: int
    outcome: int
    joints_rad: tuple[float, ...]
    target_rad: tuple[float, ...]


class Rtde:
    """The controller drops a client that doesn't read, so the stream is paused whenever nobody listens."""

    def __init__(self) -> None:
        self.now_s = 0.0
        self.ready = False  # The recipes are set up.
        self.streaming = False
        self._framer = wire.Framer()
        self._replies: dict[int, bytes] = {}
        self._recipe = 0
        self._latest_s = -math.inf  # By the robot's clock.

    def software(self) -> ArmDialogue[tuple[int, int]]:
        """Agree on the protocol, and return the major and minor version of the controller's software."""
        accepted = yield from self._ask(wire.HANDSHAKE, struct.pack(">H", wire.PROTOCOL))
        version = yield from self._ask(wire.VERSION)
        if accepted != b"\1" or len(version) < 8:
            raise MachineFault("The robot doesn't speak version 2 of RTDE. Update its software.")
        return struct.unpack_from(">II", version)

    def set_up(self, rate_hz: float) -> ArmDialogue[None]:
        yield from self._define(wire.OUTPUTS, struct.pack(">d", rate_hz), _OUTPUTS)
        self._recipe = yield from self._define(wire.INPUTS, b"", _INPUTS)
        self.ready = True

    def start(self, before: bytes = b"") -> ArmDialogue[Status]:
        """Start afresh, wherever the last dialogue was left, and return the first news."""
        yield from self.pause(before)
        if (yield from self._ask(wire.START)) != b"\1":
            raise MachineFault("The robot refuses to start RTDE. Restart its controller.")
        self.streaming, self._latest_s = True, -math.inf
        return (yield from self.news())[-1]

    def pause(self, before: bytes = b"") -> ArmDialogue[None]:
        self.streaming = False
        yield from self._ask(wire.PAUSE, before=before)

    def order(self, ticket: int, batch_end: int = 0, total: int = 0, rows_rad: Sequence[float] = _NO_ROWS) -> bytes:
        return wire.packet(wire.DATA, _ORDER.pack(self._recipe, ticket, batch_end, total, *rows_rad))

    def news(self, data: bytes = b"") -> ArmDialogue[list[Status]]:
        """Send `data`, and wait for at least one cycle."""
        asked_s = None
        while True:
            heard, self.now_s = yield Turn(data, port=wire.RTDE)
            if statuses := self._take(heard):
                return statuses
            data, asked_s = b"", self._be_patient(asked_s)

    def _define(self, kind: int, head: bytes, fields: dict[str, str]) -> ArmDialogue[int]:
        reply = yield from self._ask(kind, head + ",".join(fields).encode())
        types = reply[1:].split(b",")
        if b"IN_USE" in types:
            raise MachineFault(
                "The robot's RTDE input registers 24 to 47 are in use. "
                "Close the other program or URCap that writes to them, and try again."
            )
        if types != [name.encode() for name in fields.values()]:
            raise MachineFault("The robot's RTDE lacks fields that penbot needs. Update its software.")
        return reply[0]

    def _ask(self, kind: int, payload: bytes = b"", before: bytes = b"") -> ArmDialogue[bytes]:
        self._replies.pop(kind, None)
        data, asked_s = before + wire.packet(kind, payload), None
        while True:
            heard, self.now_s = yield Turn(data, port=wire.RTDE)
            self._take(heard)
            if kind in self._replies:
                return self._replies[kind]
            data, asked_s = b"", self._be_patient(asked_s)

    def _be_patient(self, asked_s: float | None) -> float:
        if asked_s is not None and self.now_s - asked_s > SILENCE_S:
            self._framer = wire.Framer()  # Half a packet must not swallow the answers to a stop.
            raise MachineFault("The robot has fallen silent. Check the cable and the controller.")
        return self.now_s if asked_s is None else asked_s

    def _take(self, heard: bytes) -> list[Status]:
        """Waits go by the robot's clock, so a cycle in which it stands still is no news. Nor is one with a NaN."""
        statuses = []
        for kind, payload in self._framer.feed(heard):
            if kind == wire.DATA and len(payload) == _STATUS.size:
                values = _STATUS.unpack(payload)
                if values[1] > self._latest_s and math.isfinite(sum(values)):
                    self._latest_s = values[1]
                    statuses.append(Status._make((*values[1:-12], values[-12:-6], values[-6:])))
            else:
                self._replies[kind] = payload
        return statuses
