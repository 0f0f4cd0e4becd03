"""The driver. Each move is one run of the script, and with no program running the robot holds its pose."""

import numpy as np

from penbot.errors import MachineFault
from penbot.firmware.arm.dialogue import ArmDialogue, Feedback, HangUp, Turn
from penbot.firmware.arm.watch import Watch
from penbot.firmware.dialogue import Advance
from penbot.firmware.ur.feeder import Feeder
from penbot.firmware.ur.readiness import FULL_SPEED, vet_identity, vet_remote_control, vet_safety, vet_slider
from penbot.firmware.ur.rtde import Rtde, Status
from penbot.firmware.ur.script import Outcome, script
from penbot.firmware.ur.wire import DASHBOARD, SCRIPT, Runtime
from penbot.ink.arrays import Floats
from penbot.machine.arm.profile import ArmProfile
from penbot.machine.arm.ur import Ur
from penbot.motion.arm.trajectory import Trajectory

_NO_TICKET = 0
_JUMP_MARGIN = 1.1
_KEEP_S = 0.007  # A reading is kept every 8 ms, and the watch sees every other one.
_LOOK_S = 0.015
_END_S = 1.5  # Any run of the script ends within this time of its host's last word.
_LAUNCH_S = 5.0
_SLOWED_S = 0.5
_STILL_S = 0.05
_STILL_RAD = 5e-5
_FAILURES: dict[int, str] = {
    Outcome.LATE: "A setpoint came late, so the robot stopped. Use a cable and a less busy computer, or raise ahead_s.",
    Outcome.JUMP: "The robot refused a setpoint that was too far from the last, and stopped. Plan the job again.",
    Outcome.HALTED: "The robot's registers were changed, so it stopped. Close any other program that talks to it.",
}


class UrDriver:
    def __init__(self, profile: ArmProfile) -> None:
        assert isinstance(profile.firmware, Ur)
        self._profile, self._table = profile, profile.firmware
        self._rtde = Rtde()
        self._ticket = _NO_TICKET
        self._launched = False  # A script of this connection may be running.

    def connect(self) -> ArmDialogue[None]:
        if len(self._profile.joints) != 6:
            raise MachineFault(f"A UR has 6 joints, and {self._profile.name} has not. Check the profile.")
        software = yield from self._rtde.software()
        yield from vet_identity(self._table, software)
        yield from self._rtde.set_up(self._table.rate_hz)
        yield from self._get_ready()
        yield from self._rtde.pause()

    def measure(self) -> ArmDialogue[Floats]:
        status = yield from self._rtde.start()
        yield from self._rtde.pause()
        vet_safety(status)
        return np.array(status.joints_rad)

    def play(self, trajectory: Trajectory, advance: Advance, feedback: Feedback) -> ArmDialogue[None]:
        if advance.sent >= advance.limit:
            return
        period_s = 1 / self._table.rate_hz
        if abs(trajectory.period_s - period_s) > 1e-9:
            raise MachineFault("This move was planned for another rate than the robot's. Plan the job again.")
        watch = Watch(self._profile, trajectory, advance, feedback)
        status = yield from self._get_ready()
        watch.begin(np.array(status.joints_rad))
        watch.begin(np.array(status.target_rad))  # The lead-in starts there.
        ticket = self._ticket = max(status.ticket, status.ticket_given, self._ticket) % 1_000_000 + 1
        ahead = round(self._table.ahead_s / period_s)
        feeder = Feeder(self._rtde, ticket, ahead, trajectory, advance, status.target_rad)
        jump_rad = [_JUMP_MARGIN * joint.speed_rad_s * period_s for joint in self._profile.joints]
        brake_rad_s2 = max(joint.acceleration_rad_s2 for joint in self._profile.joints)
        status = yield from self._launch(script(ticket, period_s, ahead, jump_rad, brake_rad_s2), ticket, feeder)
        yield from self._follow(status, feeder, watch, feedback)
        self._launched = False
        yield from self._rtde.pause()

    def stop(self) -> ArmDialogue[None]:
        rtde = self._rtde
        if not rtde.ready:
            return
        halt = rtde.order(_NO_TICKET)
        status = yield from rtde.start(halt if rtde.streaming else b"")
        if self._launched:
            status = yield from self._await_end(status, halt)
            if status.runtime == Runtime.PLAYING:
                yield Turn(b"stop\n", port=DASHBOARD)
                status = yield from self._await_end(status, halt)
                yield HangUp(until_s=0, port=DASHBOARD)
            if status.runtime == Runtime.PLAYING:
                raise MachineFault("The robot's program won't stop. Press the emergency stop.")
            yield HangUp(until_s=0, port=SCRIPT)
            yield from self._await_rest(status)
            self._launched = False
        yield from rtde.pause()

    def _get_ready(self) -> ArmDialogue[Status]:
        yield from vet_remote_control(self._table)
        status = yield from self._rtde.start()
        if status.runtime == Runtime.PLAYING:  # It may be a dead sender's script, which ends by itself.
            status = yield from self._await_rest((yield from self._await_end(status)))
        vet_safety(status)
        if status.runtime == Runtime.PLAYING:
            raise MachineFault("The robot is running another program. Stop it on the pendant, and try again.")
        vet_slider(status)
        return status

    def _launch(self, program: bytes, ticket: int, feeder: Feeder) -> ArmDialogue[Status]:
        """The ticket must be in its register before the script looks for it, and the two go by different sockets."""
        self._launched = True
        status = (yield from self._rtde.news(feeder.order(None)))[-1]
        since_s = status.time_s
        while status.ticket != ticket:
            if program and status.ticket_given == ticket:
                yield Turn(program, 0, SCRIPT)
                program = b""
            status = (yield from self._rtde.news())[-1]
            vet_safety(status)
            if status.time_s - since_s > _LAUNCH_S:
                raise MachineFault("The robot did not start penbot's script. See the log on the pendant.")
        yield HangUp(until_s=0, port=SCRIPT)
        return status

    def _follow(self, status: Status, feeder: Feeder, watch: Watch, feedback: Feedback) -> ArmDialogue[None]:
        host_minus_robot_s = self._rtde.now_s - status.time_s
        kept_s = looked_s = unslowed_s = playing_s = status.time_s
        while True:
            statuses = yield from self._rtde.news(feeder.order(status))
            status = statuses[-1]
            look = status.time_s - looked_s >= _LOOK_S
            for reading in statuses[:-1] if look else statuses:
                if reading.time_s - kept_s >= _KEEP_S:
                    kept_s = reading.time_s
                    feedback.time_s.append(kept_s + host_minus_robot_s)
                    feedback.joints_rad.append(reading.joints_rad)
            if not look:
                continue
            kept_s = looked_s = status.time_s
            vet_safety(status)
            if status.outcome in _FAILURES:
                raise MachineFault(_FAILURES[status.outcome])
            watch.see(looked_s + host_minus_robot_s, np.array(status.joints_rad), feeder.row(status.played))
            if status.outcome == Outcome.DONE:
                if status.runtime != Runtime.PLAYING and watch.settled():
                    return
                if looked_s - playing_s > _LAUNCH_S:
                    raise MachineFault("The arm does not come to rest. Check the payload that is set on the pendant.")
                continue
            vet_slider(status)
            playing_s = looked_s
            if status.runtime == Runtime.PLAYING and status.scaling >= FULL_SPEED:
                unslowed_s = looked_s
            elif looked_s - unslowed_s > _SLOWED_S:  # The scaling may ramp up as a program starts.
                raise MachineFault(
                    f"The robot's safety settings slow it to {status.scaling:.0%}. Write more slowly, or raise them."
                    if status.runtime == Runtime.PLAYING
                    else "penbot's script was stopped or paused on the robot. See the log on the pendant."
                )

    def _await_end(self, status: Status, data: bytes = b"") -> ArmDialogue[Status]:
        since_s = status.time_s
        status = (yield from self._rtde.news(data))[-1]
        while status.runtime == Runtime.PLAYING and status.time_s - since_s < _END_S:
            status = (yield from self._rtde.news())[-1]
        return status

    def _await_rest(self, status: Status) -> ArmDialogue[Status]:
        since_s, rest = status.time_s, status
        while status.time_s - rest.time_s < _STILL_S and status.time_s - since_s < _END_S:
            status = (yield from self._rtde.news())[-1]
            if np.abs(np.subtract(status.joints_rad, rest.joints_rad)).max() > _STILL_RAD:
                rest = status
        return status
