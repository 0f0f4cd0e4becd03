"""A port of any kind, and what it takes before a machine on it may move."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from penbot.errors import BadInput
from penbot.job.model import SIM_PORT
from penbot.machine.arm.profile import ArmProfile
from penbot.machine.calibration import confirm_heights, heights, heights_confirmed
from penbot.machine.profile import Profile
from penbot.run.arm_ports import arm_port_key, open_arm, serial_baud
from penbot.run.arm_transport import ArmTransport
from penbot.run.emulator_link import EmulatorLink
from penbot.run.journal import unfinished
from penbot.run.operator import Operator, agrees
from penbot.run.position import Carriage, Tracker
from penbot.run.serial_port import open_port
from penbot.run.state import Memory, Record
from penbot.run.streamer import Session
from penbot.run.transport import ClockedTransport
from penbot.sim.arm.machine import SimulatedArm
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import DEFAULT_RIG, load_rig

if TYPE_CHECKING:
    from penbot.run.arm_session import ArmSession

PortLike = str | ClockedTransport | ArmTransport
_MEMORIES: WeakKeyDictionary[SimulatedMachine, Memory] = WeakKeyDictionary()


@dataclass(frozen=True)
class Answers:
    """Who can be asked, and what has been answered beforehand."""

    operator: Operator | None = None
    yes: bool = False
    carriage: Carriage | None = None

    def agree(self, question: str) -> bool:
        """A person who is there is asked, whatever was answered beforehand."""
        return agrees(self.operator, question) if self.operator else self.yes


class Port:
    """Nothing is opened until `connect`."""

    def __init__(self, given: PortLike, rig: str | Path | None = None, arm: ArmProfile | None = None) -> None:
        self._given = given
        self.own_simulator = given == SIM_PORT  # Its machine and its paper end with each connection.
        self.sees_ink = self.own_simulator or isinstance(given, SimulatedMachine | SimulatedArm)
        self.name = given if isinstance(given, str) else ""
        self.key = self.name or type(given).__name__
        if self.name and not self.own_simulator:
            if arm and serial_baud(arm) is None:
                self.key = arm_port_key(self.name, arm)
            elif os.name == "posix" and "://" not in self.name:
                self.name, self.key = str(Path(self.name).absolute()), os.path.realpath(self.name)
        if rig is not None and not self.own_simulator:
            what = f"{given} is a real port" if self.name else "this machine has its own"
            raise BadInput(f"A rig is simulated mechanics, and {what}. Drop --rig, or use --port sim.")
        self._rig = load_rig(rig or DEFAULT_RIG) if self.own_simulator else None

    @property
    def emulated(self) -> bool:
        return not self.sees_ink and EmulatorLink(self.key).is_served()

    @property
    def harmless(self) -> bool:
        """No mistake here can hurt anything, and no hand moves the carriage."""
        return self.sees_ink or self.emulated

    @contextmanager
    def connect(self, profile: Profile, answers: Answers) -> Iterator[Tracker]:
        """A real port stays open for the whole job, since opening it restarts most boards."""
        if self._rig:
            machine = SimulatedMachine(profile, self._rig)
            yield _greet(Session(profile, machine, machine.clock), Memory(None))
        elif isinstance(given := self._given, str):
            with open_port(given, profile.firmware.baud) as transport:
                if answers.carriage == "zero" and self.emulated:
                    EmulatorLink(self.key).put_at_zero()
                yield _greet(Session(profile, transport, time.monotonic), Memory(self.key))
        elif isinstance(given, SimulatedMachine):
            yield _greet(Session(profile, given, given.clock), _MEMORIES.setdefault(given, Memory(None)))
        elif isinstance(given, ArmTransport):
            raise BadInput(f"{profile.name} is a plotter, and that is an arm's transport.")
        else:
            yield _greet(Session(profile, given, given.clock), Memory(self.key))

    @contextmanager
    def connect_arm(self, profile: ArmProfile) -> Iterator["ArmSession"]:
        from penbot.run.arm_session import ArmSession  # It loads Numba.

        with ExitStack() as links:
            if self._rig:
                transport: object = SimulatedArm(profile, self._rig)
            elif isinstance(self._given, str):
                transport = links.enter_context(open_arm(self._given, profile))
            else:
                transport = self._given
            if not isinstance(transport, ArmTransport):
                raise BadInput(f"{profile.name} is an arm, and that is a plotter's transport.")
            session = ArmSession(profile, transport)
            session.talk(session.driver.connect())
            yield session

    def require_heights(self, profile: Profile, answers: Answers, *, stated: bool) -> None:
        if stated or self.harmless or heights_confirmed(profile):
            return
        danger = "Z is down on some plotters" if profile.pen.kind == "z" else "on a laser this would fire it"
        claim = f"{profile.name} moves its pen to {heights(profile)} ({danger})."
        if not answers.yes and not (answers.operator and agrees(answers.operator, f"{claim} Is that right here?")):
            raise BadInput(f"{claim} Find your own heights with penbot calibrate, or confirm these with --yes.")
        confirm_heights(profile)

    def establish(
        self,
        tracker: Tracker,
        answers: Answers,
        on_path: Callable[[complex], bool] | None = None,
        earlier_key: str | None = None,
    ) -> None:
        """Lift the pen and settle the position. The last two arguments are for a job that has begun."""
        profile, record, carriage = tracker.session.profile, tracker.memory.read(), answers.carriage
        if self.own_simulator:
            on_path = None
        elif earlier_key not in (None, self.key) and not self.sees_ink:
            record = _later(record, Memory(earlier_key).read())
        elif earlier_key is None and not self.harmless:
            # A cable that is plugged in again may get another name, whose record is then out of date.
            for header in (one.header for one in unfinished() if one.real and not one.running):
                if header and header.machine == profile.name and _unplugged(header.port_key):
                    other = Memory(header.port_key).read()
                    record = _later(record, other and Record(time_s=other.time_s))
        presume = answers.yes or (self.harmless and not on_path)
        if on_path:
            record = record or Record()
        elif carriage is None and self.harmless:
            if record and record.state == "resting":
                carriage = "board" if tracker.fix.count == "kept" else "stayed"
            elif not record and (tracker.fix.count == "kept" or not profile.homes):
                carriage = "board"
        operator = None if self.emulated else answers.operator  # Nobody can push its carriage while penbot waits.
        tracker.establish(record, carriage=carriage, operator=operator, presume=presume, on_path=on_path)


def _greet(session: Session, memory: Memory) -> Tracker:
    session.talk(session.driver.connect())
    return Tracker(session, memory)


def _later(one: Record | None, other: Record | None) -> Record | None:
    return max(one, other, key=lambda record: record.time_s if record else -1)


def _unplugged(key: str) -> bool:
    return key.startswith("/") and not Path(key).exists()
