"""The driver of any arm that heads for the newest setpoint, so that the host must keep the time."""

from abc import ABC, abstractmethod
from contextlib import suppress

import numpy as np

from penbot.errors import MachineFault
from penbot.firmware.arm.course import Course, lead_in
from penbot.firmware.arm.dialogue import ArmDialogue, Feedback, Turn
from penbot.firmware.arm.watch import Watch
from penbot.firmware.dialogue import Advance
from penbot.ink.arrays import Floats
from penbot.machine.arm.links import PacedLink
from penbot.machine.arm.profile import ArmProfile
from penbot.motion.arm.trajectory import Trajectory

_CLOSEST = 0.75  # Of a period: the least time between setpoints, however late the first was.
_BLIND_S = 0.25
_SETTLE_S = 5.0
_LONGEST_LEAD_IN_RAD = 0.2  # Far more than a joint sags.
_ROUNDING_S = 1e-9  # A clock that is a sum of floats may stop this short of the time that was waited for.


class Bus(ABC):
    """One protocol's way to give setpoints and read encoders."""

    port = 0
    closest_s = 0.0  # The controller loses a setpoint that follows another sooner.
    now_s = 0.0
    turns = 0  # That have been carried.
    trouble: str | None = None  # Why the arm won't follow, by its latest replies, as a sentence with a remedy.

    @abstractmethod
    def connect(self) -> ArmDialogue[None]: ...

    @abstractmethod
    def measure(self) -> ArmDialogue[Floats]: ...

    @abstractmethod
    def engage(self, rows_rad: Floats) -> ArmDialogue[Floats]:
        """Get ready to follow these rows, without moving. Gives the setpoint that keeps the arm where it is."""

    @abstractmethod
    def aim(self, joints_rad: Floats) -> ArmDialogue[None]: ...

    @abstractmethod
    def read(self, until_s: float) -> ArmDialogue[Floats | None]:
        """The encoders, between two setpoints; None if a reply is lost or is not in by then."""

    @abstractmethod
    def hold(self, give_way: bool) -> ArmDialogue[None]:
        """Stay at the last setpoint; or, to `give_way` to an obstacle, where the encoders say."""

    @abstractmethod
    def hear(self, heard: bytes) -> None: ...

    def turn(self, data: bytes, until_s: float) -> ArmDialogue[None]:
        heard, now_s = yield Turn(data, until_s, self.port)
        self.now_s = until_s if 0 < until_s - now_s < _ROUNDING_S else now_s
        self.turns += 1
        self.hear(heard)

    def wait(self, until_s: float) -> ArmDialogue[None]:
        """It always looks at the clock, even for a time that has passed."""
        yield from self.turn(b"", until_s)
        while self.now_s < until_s:
            yield from self.turn(b"", until_s)

    def pause(self, for_s: float) -> ArmDialogue[None]:
        yield from self.wait(self.now_s)
        yield from self.wait(self.now_s + for_s)

    def raise_trouble(self) -> None:
        if self.trouble:
            raise MachineFault(self.trouble)


class PacedDriver:
    def __init__(self, profile: ArmProfile, bus: Bus) -> None:
        self._profile, self._bus = profile, bus
        self._stream: _Stream | None = None

    def connect(self) -> ArmDialogue[None]:
        yield from self._bus.connect()
        self._bus.raise_trouble()

    def measure(self) -> ArmDialogue[Floats]:
        return self._bus.measure()

    def play(self, trajectory: Trajectory, advance: Advance, feedback: Feedback) -> ArmDialogue[None]:
        rows_rad = trajectory.joints_rad[advance.sent : advance.limit]
        if not len(rows_rad):
            return
        watch = Watch(self._profile, trajectory, advance, feedback)
        watch.begin((yield from self._bus.measure()))
        held_rad = yield from self._bus.engage(rows_rad)
        self._bus.raise_trouble()
        if np.abs(held_rad - rows_rad[0]).max() > _LONGEST_LEAD_IN_RAD:
            raise MachineFault("The arm's angles jumped as its motors took hold. Was the arm moved? Try again.")
        course = Course(self._profile, trajectory, advance)
        self._stream = _Stream(self._profile, self._bus, watch, course, trajectory.period_s)
        yield from self._stream.run(lead_in(self._profile, trajectory.period_s, held_rad, rows_rad[0]))
        self._stream = None

    def stop(self) -> ArmDialogue[None]:
        """Only a play that was left has anything to stop. So an arm that is being guided by hand stays loose."""
        if stream := self._stream:
            with suppress(MachineFault):  # Whatever goes wrong while braking, the arm must still be told to hold.
                yield from stream.brake()
            yield from self._bus.hold(give_way=stream.astray or bool(self._bus.trouble))
            self._stream = None
            yield from self._bus.pause(stream.rest_s)


class _Stream:
    """One setpoint a period, and one reading after each.

    Lost time is never made up, so there is no jump and no burst: every row is sent, and the job ends later. If a
    setpoint is so late that the arm has come to a stand, the pace builds up again from rest. Past `late_s`, it is a
    fault.
    """

    def __init__(self, profile: ArmProfile, bus: Bus, watch: Watch, course: Course, period_s: float) -> None:
        assert isinstance(profile.firmware, PacedLink)
        self._link, self._bus, self._watch, self._course = profile.firmware, bus, watch, course
        self._period_s = period_s
        self._due_s = self._sent_s = bus.now_s
        self._unread = 0
        self._aimed_after_turns = -1
        self._under_way = False
        self.rest_s = period_s + 5 * self._link.lag_s  # From the last setpoint until the arm stands.
        self.astray = False

    def run(self, lead_in_rad: Floats) -> ArmDialogue[None]:
        for joints_rad in lead_in_rad:
            yield from self._await_turn()
            yield from self._send(joints_rad)
        yield from self._await_turn()
        self._under_way = True
        yield from self._send(self._course.setpoint())
        while not self._course.done:
            if (late_s := (yield from self._await_turn())) > self._link.late_s:
                raise MachineFault(
                    f"A setpoint was {late_s * 1000:.0f} ms late, so the arm has stopped. "
                    "Close busy programs, keep the computer awake, and use a direct cable."
                )
            yield from self._send(self._course.step(towards_pace=1))
        # The last setpoint is repeated, since nothing else would make up for its loss.
        for _ in range(round(_SETTLE_S / self._period_s)):
            yield from self._await_turn()
            yield from self._send(self._course.setpoint())
            if self._watch.settled():
                return
        raise MachineFault("The arm does not come to rest. Check that its base is firm, and its servos' gains.")

    def brake(self) -> ArmDialogue[None]:
        if self._under_way and self._bus.turns == self._aimed_after_turns:  # It was left with a setpoint unsent.
            self._due_s -= self._period_s
            yield from self._await_turn()
            yield from self._send(self._course.setpoint())
        while self._under_way and not (self.astray or self._bus.trouble or self._course.done):
            yield from self._await_turn()
            if not self._course.pace:
                break
            yield from self._send(self._course.step(towards_pace=0))
        if not self.astray:
            yield from self._bus.pause(self.rest_s)
            self._see((yield from self._bus.measure()))

    def _await_turn(self) -> ArmDialogue[float]:
        """Gives how late the coming setpoint is."""
        yield from self._bus.wait(self._due_s)
        late_s = self._bus.now_s - self._sent_s - self._period_s
        if self._under_way and late_s > max(self._period_s, self._link.lag_s):
            self._course.pace = 0
        return late_s

    def _send(self, joints_rad: Floats) -> ArmDialogue[None]:
        bus = self._bus
        self._sent_s, self._aimed_after_turns = bus.now_s, bus.turns
        self._due_s += self._period_s
        yield from bus.aim(joints_rad)
        self._due_s = max(self._due_s, bus.now_s + max(_CLOSEST * self._period_s, bus.closest_s))
        reading_rad = yield from bus.read(self._due_s)
        bus.raise_trouble()
        self._unread = self._unread + 1 if reading_rad is None else 0
        if reading_rad is not None:
            self._see(reading_rad)
        elif self._unread * self._period_s > _BLIND_S:
            raise MachineFault("The arm has stopped reporting its angles. Check its cables and its power supply.")

    def _see(self, joints_rad: Floats) -> None:
        try:
            self._watch.see(self._bus.now_s, joints_rad)
        except MachineFault:
            self.astray = True
            raise
