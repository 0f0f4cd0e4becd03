"""A whole simulated machine, behind the transport that hardware uses, in virtual time."""

import math
from dataclasses import dataclass

import numpy as np

from penbot.errors import MachineFault
from penbot.firmware.program import Program
from penbot.ink.arrays import Floats
from penbot.ink.trace import Trace
from penbot.machine.profile import Profile
from penbot.run.streamer import Progress, stream
from penbot.sim.board import Pose, power_up
from penbot.sim.noise import Burst
from penbot.sim.paper import ink_laid_mm, lay_ink
from penbot.sim.rig import ARM_FAULTS, Rig

_HOST_DELAY_S = 0.001  # One USB frame.
_READ_TIMEOUT_S = 0.1
_LOOK_S = 0.02  # An accident strikes within this time of the ink that it waits for.
_LINK_LOST = "The link to the simulated machine was lost. Check the cable."


class SimulatedMachine:
    """A board set up as the profile says, the rig's mechanics, and a sheet of paper.

    It is a Transport. Time passes in `read` and `wait`. The clock and the paper outlast any one board.
    """

    def __init__(self, profile: Profile, rig: Rig) -> None:
        rig.refuse(profile.name, **dict.fromkeys(ARM_FAULTS, "it is for robot arms"))
        self.profile, self.rig = profile, rig
        self.plugged = True
        self._burst: Burst | None = None
        accidents = (rig.line_noise, self._start_noise), (rig.disconnection, self.unplug), (rig.reset, self.power_cycle)
        self._accidents = [(accident.after_ink_mm, strike) for accident, strike in accidents if accident]
        self._look_s = 0.0 if self._accidents else math.inf
        self._earlier: list[Floats] = []  # The motion under each board before this one.
        self._set_down_s: list[float] = []  # When a hand has set the pen at zero.
        up, down = profile.pen.levels
        level = 0.0 if profile.pen.kind == "z" else down if profile.pen.on_reset == "drops" else up
        self._switch_on(Pose(0j, level), 0.0)

    def write(self, data: bytes) -> None:
        if not self.plugged:
            raise MachineFault(_LINK_LOST)
        if self._burst and data:
            data = self._burst.garble("to board", data, self.clock())
        self.board.write(data, _HOST_DELAY_S)

    def read(self) -> bytes:
        heard = self.run(self.clock() + _READ_TIMEOUT_S) if self.plugged else b""
        if not self.plugged:  # The cable may have been pulled meanwhile.
            raise MachineFault(_LINK_LOST)
        return heard

    def run(self, until_s: float) -> bytes:
        """Let time pass until the clock reads `until_s`, or until some reply has come, and return that."""
        while True:
            unbroken = until_s <= self._look_s
            if heard := self.board.run((until_s if unbroken else self._look_s) - self._powered_s):
                return self._burst.garble("to host", heard, self.clock()) if self._burst else heard
            if unbroken:
                return b""
            self._look_for_accidents()

    def clock(self) -> float:
        return self._powered_s + self.board.now_s

    def wait(self, seconds: float) -> None:
        """Let time pass with nobody listening."""
        until_s = self.clock() + seconds
        while self.run(until_s):
            pass

    def unplug(self) -> None:
        """Pull the cable. The board keeps its power, and goes on with what it has been sent."""
        self.plugged = False

    def reopen(self) -> None:
        """A sender opens the port again, which restarts some boards."""
        self.plugged, self._burst = True, None
        if self.board.restarts_on_open:
            self.power_cycle()

    def power_cycle(self) -> None:
        """A fresh board. The pen does what the profile's `on_reset` says."""
        self._earlier.append(self._present_motion())
        (board_mm, level), (up, down) = self.pose, self.profile.pen.levels
        level = {"lifts": up, "drops": down, "stays": level}[self.profile.pen.on_reset]
        self._switch_on(Pose(board_mm, level), self.clock())

    def put_at_zero(self) -> None:
        """Switch off, carry the pen to zero clear of the sheet, and switch on. A Z pen is set on the paper."""
        pen, (up, down) = self.profile.pen, self.profile.pen.levels
        touches = pen.on_reset == "drops" or (pen.kind == "z" and pen.on_reset == "stays")
        self._set_down_s.append(self.clock())
        for pose in Pose(self.pose.board_mm, up), Pose(0j, up), Pose(0j, down if touches else up):
            self._earlier.append(self._present_motion())
            self._switch_on(pose, self.clock())

    def move_by_hand(self, board_mm: complex) -> None:
        """Push the pen, as it is, to this place. The board doesn't know."""
        ends_mm = self.profile.geometry.to_motors(np.array([self.pose.board_mm, board_mm]))
        row = np.array([self.board.now_s, self.pose.board_mm.real, self.pose.board_mm.imag, self.pose.level])
        self._pushes.append((row, ends_mm[1] - ends_mm[0]))

    @property
    def pose(self) -> Pose:
        """Where the motors have put the pen. A rig's play and lost steps show only on the paper."""
        _, x_mm, y_mm, level = self._present_motion()[-1].tolist()
        return Pose(complex(x_mm, y_mm), level)

    def motion(self) -> Floats:
        """As a Board's, but over the machine's whole life."""
        return np.concatenate([*self._earlier, self._present_motion()])

    def paper(self) -> Trace:
        """The ink so far, in machine coordinates."""
        return lay_ink(self.motion(), self.profile, self.rig, self._set_down_s)

    def _switch_on(self, pose: Pose, now_s: float) -> None:
        self.board, self._powered_s = power_up(self.profile, pose), now_s
        self._pushes: list[tuple[Floats, complex]] = []  # The row just before each, and how far the motors turned.

    def _present_motion(self) -> Floats:
        rows, geometry = self.board.motion(), self.profile.geometry
        rows = np.vstack([rows, [self.board.now_s, *rows[-1, 1:]]])
        for row, turned_mm in self._pushes:
            at = np.searchsorted(rows[:, 0], row[0], "right")
            rows = np.insert(rows, at, [row, row], axis=0)
            pushed_mm = geometry.to_board(geometry.to_motors(rows[at + 1 :, 1] + 1j * rows[at + 1 :, 2]) + turned_mm)
            rows[at + 1 :, 1], rows[at + 1 :, 2] = pushed_mm.real, pushed_mm.imag
        rows[:, 0] += self._powered_s
        return rows

    def _look_for_accidents(self) -> None:
        """Measuring the ink takes time, so the next look waits until the pen could have drawn enough."""
        laid_mm = ink_laid_mm(self.motion(), self.profile)
        for after_mm, strike in self._accidents:
            if laid_mm > after_mm:
                strike()
        self._accidents = [accident for accident in self._accidents if laid_mm <= accident[0]]
        left_mm = min((after_mm for after_mm, _ in self._accidents), default=math.inf) - laid_mm
        fastest_mm_s = math.hypot(self.profile.x.max_rate_mm_min, self.profile.y.max_rate_mm_min) / 60
        self._look_s = self.clock() + max(left_mm / fastest_mm_s, _LOOK_S)

    def _start_noise(self) -> None:
        assert self.rig.line_noise
        self._burst = Burst(self.rig.line_noise)


@dataclass(frozen=True, eq=False)
class Simulation:
    trace: Trace  # In machine coordinates: `Placement.trace_to_page` maps it to the sheet.
    duration_s: float


def simulate(program: Program, profile: Profile, rig: Rig, progress: Progress | None = None) -> Simulation:
    machine = SimulatedMachine(profile, rig)
    duration_s = stream(program, profile, machine, progress, machine.clock)
    return Simulation(machine.paper(), duration_s)
