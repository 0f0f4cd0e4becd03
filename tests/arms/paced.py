"""A bench for the drivers that send each setpoint when it is due."""

import struct

import numpy as np
import pytest

from penbot.firmware.arm.dialogue import Feedback, arm_family_of
from penbot.firmware.dialogue import Advance
from penbot.firmware.feetech.packets import COUNT_RAD
from penbot.machine.arm.loading import load_arm
from penbot.motion.arm.trajectory import Trajectory
from penbot.sim.arm.machine import SimulatedArm
from penbot.sim.rig import load_rig

LITE6, SO101 = load_arm("lite6"), load_arm("so101")
both = pytest.mark.parametrize("profile", [LITE6, SO101], ids=lambda profile: profile.name)


def relinked(profile, **changes):
    return profile.model_copy(update={"firmware": profile.firmware.model_copy(update=changes)})


def figure(profile, seconds=2.0, size_rad=0.06):
    """A figure of eight from the ready pose, which crosses its start halfway and ends there."""
    period_s = 1 / profile.firmware.rate_hz
    share = np.linspace(0, 1, round(seconds / period_s) + 1)
    phase = 2 * np.pi * share**2 * (3 - 2 * share)
    rows = np.tile([joint.ready_rad for joint in profile.joints], (len(share), 1))
    rows[:, 0] += size_rad * np.sin(phase)
    rows[:, 1] += size_rad / 3 * np.sin(2 * phase)
    return Trajectory.in_the_air(period_s, rows)


class Left(Exception):
    """As Ctrl-C leaves a dialogue."""


class Bench:
    """A driver and a simulated arm. `meddle` sees each Turn first, and `hears` may change each reply."""

    def __init__(self, profile, arm_profile=None, joints_rad=None):
        self.profile = profile
        self.link = self.arm = SimulatedArm(arm_profile or profile, load_rig(), joints_rad)
        self.driver = arm_family_of(profile).driver(profile)
        self.meddle = self.hears = lambda same: same
        self.times_s, self.setpoints = [], []
        self.feedback = Feedback()

    def talk(self, dialogue):
        answer = None
        while True:
            try:
                turn = self.meddle(dialogue.send(answer))
            except StopIteration as end:
                return end.value
            self._note(turn.data)
            answer = self.hears(self.link.exchange(turn)), self.link.clock()

    def connect(self):
        self.talk(self.driver.connect())
        return self

    def measure(self):
        return self.talk(self.driver.measure())

    def play(self, trajectory, advance=None):
        self.advance = advance or Advance(len(trajectory))
        self.talk(self.driver.play(trajectory, self.advance, self.feedback))

    def stop(self):
        self.talk(self.driver.stop())

    def once_at(self, setpoints, act):
        def meddle(turn):
            if len(self.setpoints) >= setpoints and not turn.data:
                self.meddle = lambda same: same
                act()
            return turn

        self.meddle = meddle

    def sleep(self, seconds):
        """The host does nothing, and the replies wait for it."""
        until_s, late = self.arm.clock() + seconds, b""
        while more := self.arm.run(self.arm.controller.ports[0], until_s):
            late += more
        held = [late]
        self.hears = lambda heard: (held.pop() if held else b"") + heard

    def leave(self):
        raise Left

    def off_mm(self, joints_rad):
        return np.linalg.norm(np.subtract(*self.profile.chain.tip_mm(np.array([self.measure(), joints_rad]))))

    def worst_acceleration(self, setpoints=None):
        """As a share of the joints' limits. For an xArm only: counts are too coarse."""
        limits = [joint.acceleration_rad_s2 for joint in self.profile.joints]
        bends = np.diff(self.setpoints if setpoints is None else setpoints, 2, axis=0)
        return (np.abs(bends) * self.profile.firmware.rate_hz**2 / limits).max()

    def _note(self, data):
        if data[6:7] == b"\x1d" and self.profile.firmware.kind == "xarm":
            self.setpoints.append(struct.unpack_from("<6f", data, 7))
        elif data[4:7] == b"\x83\x2a\x02":
            self.setpoints.append([goal * COUNT_RAD for goal in struct.unpack_from("<" + "xH" * 5, data, 7)])
        else:
            return
        self.times_s.append(self.link.clock())


def near_mm(profile):
    return 0.6 if profile.firmware.kind == "feetech" else 0.03
