"""The streamer, with a robot arm."""

import gc
import math
from collections.abc import Callable

from penbot.errors import BadInput, MachineFault
from penbot.firmware.arm.dialogue import Feedback, Turn, arm_family_of
from penbot.firmware.dialogue import Advance
from penbot.ink.arrays import Floats
from penbot.machine.arm.profile import ArmProfile, SprungPen
from penbot.motion.arm.moves import approach, rise
from penbot.motion.arm.trajectory import Trajectory
from penbot.run.arm_transport import ArmTransport
from penbot.run.streamer import Streamer


class ArmSession(Streamer[Turn]):
    patience_s = 15.0

    def __init__(self, profile: ArmProfile, transport: ArmTransport) -> None:
        super().__init__()
        self.profile, self.transport = profile, transport
        self.driver = arm_family_of(profile).driver(profile)
        self.feedback = Feedback()
        # Until the arm has gone by the desk, as while it is calibrated, nothing says which way is off the paper.
        self._desk_trusted = False

    def joints_rad(self) -> Floats:
        """A hand may have put a joint past its range, but not by a whole turn."""
        joints_rad = self.talk(self.driver.measure())
        for joint, angle_rad in zip(self.profile.joints, joints_rad, strict=True):
            if not joint.range_rad[0] - math.tau < angle_rad < joint.range_rad[1] + math.tau:
                raise MachineFault(
                    f"Joint {joint.name} reads {math.degrees(angle_rad):.4g}°, over a turn past its range. "
                    "Turn it back, or restart the arm's controller."
                )
        return joints_rad

    def move(self, trajectory: Trajectory) -> None:
        """All the rows, from where the arm stands."""
        if len(trajectory) > 1 or not isinstance(self.profile.pen, SprungPen):
            with self.guarded():
                self.play(trajectory, Advance(len(trajectory)))

    def go_to(self, joints_rad: Floats) -> None:
        """Rise from wherever the arm is, cross the desk, and descend to that pose."""
        way = approach(self.profile, self.joints_rad(), joints_rad)
        self._desk_trusted = True
        self.play(way, Advance(len(way)))

    def rise(self, height_mm: float | None = None) -> None:
        way = rise(self.profile, self.joints_rad(), height_mm)
        self.play(way, Advance(len(way)))

    def play(self, trajectory: Trajectory, advance: Advance, between: Callable[[], None] = lambda: None) -> None:
        """This, `go_to` and `rise` belong in a guarded block."""
        collecting = gc.isenabled()
        gc.disable()  # A full collection outlasts several setpoints.
        try:
            self.talk(self.driver.play(trajectory, advance, self.feedback), between)
        finally:
            if collecting:
                gc.enable()

    def _carry(self, said: Turn) -> tuple[bytes, float]:
        return self.transport.exchange(said), self.transport.clock()

    def _make_safe(self) -> None:
        self.talk(self.driver.stop())
        if self._desk_trusted:
            # Something may be in the arm's way, so it goes no further than takes the pen off the paper.
            pen = self.profile.pen
            try:
                self.rise(pen.lift_mm if isinstance(pen, SprungPen) else None)
            except BadInput as error:
                raise MachineFault(str(error)) from error
            except MachineFault:
                self.talk(self.driver.stop())
                raise
