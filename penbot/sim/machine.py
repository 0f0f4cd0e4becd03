"""A whole simulated machine, behind the transport that hardware uses, in virtual time."""

from dataclasses import dataclass

from penbot.firmware.program import Program
from penbot.ink.trace import Trace
from penbot.machine.profile import Profile
from penbot.run.streamer import Progress, stream
from penbot.sim.board import Pose, power_up
from penbot.sim.paper import lay_ink
from penbot.sim.rig import Rig

_HOST_DELAY_S = 0.001  # One USB frame.
_READ_TIMEOUT_S = 0.1


class SimulatedMachine:
    """A board set up as the profile says, the rig's mechanics, and a sheet of paper. Time passes in `read`."""

    def __init__(self, profile: Profile, rig: Rig) -> None:
        self.board = power_up(profile, Pose(0j, 0.0 if profile.pen.kind == "z" else profile.pen.levels[0]))
        self._profile, self._rig = profile, rig

    def write(self, data: bytes) -> None:
        self.board.write(data, _HOST_DELAY_S)

    def read(self) -> bytes:
        return self.board.run(self.board.now_s + _READ_TIMEOUT_S)

    def clock(self) -> float:
        return self.board.now_s

    def paper(self) -> Trace:
        """The ink so far, in machine coordinates."""
        return lay_ink(self.board.motion(), self._profile, self._rig)


@dataclass(frozen=True, eq=False)
class Simulation:
    trace: Trace  # In machine coordinates: `Placement.trace_to_page` maps it to the sheet.
    duration_s: float


def simulate(program: Program, profile: Profile, rig: Rig, progress: Progress | None = None) -> Simulation:
    machine = SimulatedMachine(profile, rig)
    duration_s = stream(program, profile, machine, progress, machine.clock)
    return Simulation(machine.paper(), duration_s)
