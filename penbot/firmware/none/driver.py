"""Setpoints, each answered with the encoders' angles. They carry the state of the pen's lifter too."""

from collections.abc import Callable

import numpy as np

from penbot.errors import MachineFault
from penbot.firmware.arm.dialogue import ArmDialogue, Feedback, Turn
from penbot.firmware.arm.paced import Bus, PacedDriver
from penbot.firmware.dialogue import Advance
from penbot.firmware.none.frames import GARBLED, Frames, Order, State
from penbot.ink.arrays import Floats
from penbot.machine.arm.profile import ArmProfile, LiftedPen
from penbot.motion.arm.trajectory import Trajectory

_ANSWER_S = 1.0
_TROUBLES: dict[int, str] = {
    GARBLED: "A message to or from the arm was garbled. Check the cable.",
    State.FRESH: "The arm's controller has restarted. Check its power.",
    State.STOPPED: "The arm has stopped itself for safety. Clear whatever is in its way.",
}


class PlainBus(Bus):
    def __init__(self, joints: int, up_s: float) -> None:
        self.lifter_down: Callable[[], bool] = lambda: False
        self._frames, self._up_s = Frames(joints), up_s
        self._joints_rad, self._owed, self._intact = np.zeros(joints), 0, False

    def connect(self) -> ArmDialogue[None]:
        yield from self._ask(Order.HELLO)

    def measure(self) -> ArmDialogue[Floats]:
        yield from self._ask(Order.READ)
        if not self._intact:
            self.raise_trouble()
        return self._joints_rad

    def engage(self, rows_rad: Floats) -> ArmDialogue[Floats]:
        return self.measure()

    def aim(self, joints_rad: Floats) -> ArmDialogue[None]:
        yield from self._ask(Order.GO_DOWN if self.lifter_down() else Order.GO_UP, joints_rad)

    def read(self, until_s: float) -> ArmDialogue[Floats | None]:
        yield from ()
        return self._joints_rad if self._intact else None

    def hold(self, give_way: bool) -> ArmDialogue[None]:
        yield from self._ask(Order.HOLD)
        yield from self.pause(self._up_s)

    def hear(self, heard: bytes) -> None:
        for state, joints_rad in self._frames.feed(heard):
            self._owed, self._intact = max(self._owed - 1, 0), state != GARBLED
            self.trouble = _TROUBLES.get(state)
            if self._intact:
                self._joints_rad = np.array(joints_rad)
            else:  # Nothing marks where a frame starts.
                self._frames = Frames(len(joints_rad))

    def _ask(self, order: Order, joints_rad: Floats | None = None) -> ArmDialogue[None]:
        frame = self._frames.pack(order, (self._joints_rad if joints_rad is None else joints_rad).tolist())
        heard, self.now_s = yield Turn(frame, self.now_s + _ANSWER_S)
        # Only now has it surely been sent. A dialogue that was abandoned may have left its own reply unread.
        self._owed, self.turns = self._owed + 1, self.turns + 1
        self.hear(heard)
        until_s = self.now_s + _ANSWER_S
        while self._owed:
            if self.now_s >= until_s:
                self._owed, self._frames = 0, Frames(len(self._joints_rad))  # A later order may yet be answered.
                raise MachineFault("The arm does not answer. Check the cable.")
            yield from self.turn(b"", until_s)


class PlainDriver(PacedDriver):
    def __init__(self, profile: ArmProfile) -> None:
        self._plain = PlainBus(len(profile.joints), profile.pen.up_s if isinstance(profile.pen, LiftedPen) else 0.0)
        super().__init__(profile, self._plain)

    def play(self, trajectory: Trajectory, advance: Advance, feedback: Feedback) -> ArmDialogue[None]:
        """The rows allow the lifter its time. It is up whenever no play is under way."""
        first = advance.sent
        self._plain.lifter_down = lambda: advance.sent > first and bool(trajectory.pen_down[advance.sent - 1])
        yield from super().play(trajectory, advance, feedback)
        if self._plain.lifter_down():
            yield from self._plain.hold(give_way=False)
