"""Setpoints and readings for an xArm, one request at a time, as its maker's SDK sends them."""

import re

import numpy as np

from penbot.errors import MachineFault
from penbot.firmware.arm.dialogue import ArmDialogue
from penbot.firmware.arm.paced import Bus
from penbot.firmware.xarm import frames
from penbot.firmware.xarm.codes import describe_error, describe_model
from penbot.firmware.xarm.frames import Frame, Frames, Function, Garbled, State, pack_floats
from penbot.ink.arrays import Floats
from penbot.machine.arm.profile import ArmProfile
from penbot.machine.arm.xarm import Xarm

_PATIENCE_S = 1.0
_ENABLING_S = 5.0  # The brakes open one by one.
_TAKE_UP_S = 0.05  # For a command to take effect.
_IDENTITY = re.compile(rb"\b(\d{1,4}),(\d{1,4}),")
_GARBLED = "The reply is not an xArm's. Check the address, and that nothing else answers on its port 502."
_NOT_READY = "The arm is not ready to move: someone else has stopped it. Close other programs that control it."


class XarmBus(Bus):
    port = frames.PORT
    closest_s = frames.CLOSEST_S

    def __init__(self, profile: ArmProfile) -> None:
        assert isinstance(profile.firmware, Xarm)
        self._name, self._joints, self._device_type = profile.name, len(profile.joints), profile.firmware.device_type
        self._frames = Frames()
        self._transaction = 0
        self._reply: Frame | None = None
        self._status = 0
        self._enabled = self._following = False

    def connect(self) -> ArmDialogue[None]:
        yield from self.wait(self.now_s)
        found = _IDENTITY.search((yield from self._ask(Function.VERSION)))
        if not found:
            raise MachineFault("The controller does not say which arm it has. Update its firmware in UFACTORY Studio.")
        model, wanted = (int(found[2]), int(found[1])), (self._device_type, self._joints)
        if model != wanted:
            raise MachineFault(
                f"This is {describe_model(*model)}, but {self._name} is {describe_model(*wanted)}. "
                "Name the right machine."
            )
        if (yield from self._ask(Function.STATE, size=1))[0] == State.MOVING:
            raise MachineFault("The arm is moving. Stop the program that controls it.")
        yield from self._explain()

    def measure(self) -> ArmDialogue[Floats]:
        yield from self.wait(self.now_s)
        return (yield from self._angles())

    def engage(self, rows_rad: Floats) -> ArmDialogue[Floats]:
        """An error, or a stop that someone else made, is never undone here: that is for a person who sees the arm."""
        yield from self._explain()
        self.raise_trouble()
        if not self._following:
            if not self._enabled:
                yield from self._ask(Function.ENABLE, bytes([frames.ALL_JOINTS, 1]), patience_s=_ENABLING_S)
                self._enabled = True
            yield from self._ask(Function.SET_MODE, bytes([frames.SERVO_MODE, 0]))
            yield from self._ask(Function.SET_STATE, bytes([State.READY]))
            for _ in range(round(_PATIENCE_S / _TAKE_UP_S)):
                yield from self.pause(_TAKE_UP_S)
                yield from self._ask(Function.STATE)
                if not self._status & frames.NOT_READY:
                    break
            self._following = True
        return (yield from self.read(self.now_s))

    def aim(self, joints_rad: Floats) -> ArmDialogue[None]:
        yield from self._ask(Function.SETPOINT, pack_floats(joints_rad.tolist(), frames.AXES + 3))
        if self._status & frames.INVALID:
            self.trouble = "The arm has refused a setpoint. Close other programs that control it."

    def read(self, until_s: float) -> ArmDialogue[Floats]:
        """TCP loses nothing, so it waits for the reply. A slow one makes the next setpoint late."""
        joints_rad = yield from self._angles()
        if self._status & frames.NOT_READY:
            self.trouble = _NOT_READY
        yield from self._explain()
        return joints_rad

    def hold(self, give_way: bool) -> ArmDialogue[None]:
        """The stopped state keeps the motors on, and takes no setpoint from anyone."""
        if give_way and not self.trouble:
            yield from self.pause(self.closest_s)
            yield from self.aim((yield from self._angles()))
            yield from self.pause(_TAKE_UP_S)
        self._following = False
        yield from self._ask(Function.SET_STATE, bytes([State.STOPPED]))

    def hear(self, heard: bytes) -> None:
        try:
            replies = self._frames.feed(heard)
        except Garbled:
            raise MachineFault(_GARBLED) from None
        # Any other answers a dialogue that was left.
        self._reply = next((reply for reply in replies if reply.transaction == self._transaction), self._reply)

    def _angles(self) -> ArmDialogue[Floats]:
        data = yield from self._ask(Function.ANGLES, size=4 * frames.AXES)
        joints_rad = np.frombuffer(data, "<f4", self._joints).astype(float)
        if not np.isfinite(joints_rad).all():
            raise MachineFault(_GARBLED)
        return joints_rad

    def _explain(self) -> ArmDialogue[None]:
        if self._status & frames.ERROR:
            self.trouble = describe_error((yield from self._ask(Function.CODES, size=2))[0])

    def _ask(
        self, function: Function, data: bytes = b"", size: int = 0, patience_s: float = _PATIENCE_S
    ) -> ArmDialogue[bytes]:
        """The reply's data after its status, which is at least `size` bytes."""
        self._transaction, self._reply = self._transaction % 0xFFFF + 1, None
        until_s = self.now_s + patience_s
        yield from self.turn(Frame(self._transaction, function, data).to_bytes(), until_s)
        while (reply := self._reply) is None:
            overdue = self.now_s >= until_s
            yield from self.turn(b"", until_s)  # Once more even so: it may be this computer that slept.
            if overdue and self._reply is None:
                self._frames = Frames()
                raise MachineFault("The arm does not answer. Check its cable, and that its controller is on.")
        if reply.function != function or len(reply.data) <= size:
            raise MachineFault(_GARBLED)
        self._status = reply.data[0]
        return reply.data[1:]
