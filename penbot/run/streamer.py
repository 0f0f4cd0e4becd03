"""The streamer: carries a driver's dialogues over a transport, and has the pen lifted on every way out."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance, PositionLost
from penbot.firmware.family import family_of
from penbot.firmware.program import Program
from penbot.interrupts import deferred_interrupts
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile
from penbot.run.transport import Transport

T = TypeVar("T")
Said = TypeVar("Said")
Progress = Callable[[int, int], None]  # Lines that the board has accepted, and lines in all.
Clock = Callable[[], float]


class Streamer(ABC, Generic[Said]):
    """One connection to one machine. `Said` is what its driver's dialogues yield."""

    patience_s = math.inf  # After a first signal, how long the machine has to stop before another gives it up.

    def __init__(self) -> None:
        self.halted = False  # A guarded block was cut short, and the machine was then stopped with its pen up.
        self._interrupted = threading.Event()

    @abstractmethod
    def _carry(self, said: Said) -> tuple[bytes, float]:
        """Send it, and return what is heard next, with the time."""

    @abstractmethod
    def _make_safe(self) -> None:
        """Stop the machine and lift the pen."""

    def talk(self, dialogue: Generator[Said, tuple[bytes, float], T], between: Callable[[], None] = lambda: None) -> T:
        """`between` is called before each write, so it sees what is about to be sent, and once more at the end."""
        heard: tuple[bytes, float] | None = None
        while True:
            try:
                outgoing = next(dialogue) if heard is None else dialogue.send(heard)
            except StopIteration as end:
                between()
                return end.value
            between()
            if self._interrupted.is_set():
                raise KeyboardInterrupt
            heard = self._carry(outgoing)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Around all motion. Any exception first stops the machine and lifts the pen.

        So do Ctrl-C and such signals as SIGTERM, which raise KeyboardInterrupt. Nothing inside may wait for a person.
        """
        self.halted = False
        with deferred_interrupts(self.patience_s) as interrupted:
            self._interrupted = interrupted
            try:
                yield
                if interrupted.is_set():
                    raise KeyboardInterrupt
            except BaseException as cause:
                self._interrupted = threading.Event()
                self._halt(cause)
                raise
            finally:
                self._interrupted = threading.Event()

    def _halt(self, cause: BaseException) -> None:
        try:
            self._make_safe()
        except MachineFault as fault:
            first = cause if isinstance(cause, MachineFault) else fault
            kind = PositionLost if isinstance(cause, PositionLost) else MachineFault
            raise kind(f"{first} The pen may still be down.") from cause
        self.halted = True


class Session(Streamer[bytes]):
    """With a plotter's board."""

    def __init__(self, profile: Profile, transport: Transport, clock: Clock) -> None:
        super().__init__()
        self.profile, self.transport, self.clock = profile, transport, clock
        self.driver = family_of(profile).driver(profile)

    def _carry(self, said: bytes) -> tuple[bytes, float]:
        if said:
            self.transport.write(said)
        return self.transport.read(), self.clock()

    def _make_safe(self) -> None:
        self.talk(self.driver.stop())


def stream(
    program: Program,
    profile: Profile,
    transport: Transport,
    progress: Progress | None = None,
    clock: Clock = time.monotonic,
) -> float:
    """Run one program from the board's zero, with no journal and no questions, homing first if the board needs it.

    Returns the seconds from its first line to its last motion.
    """
    session, advance = Session(profile, transport, clock), Advance(len(program.lines))
    driver, reported = session.driver, 0

    def report() -> None:
        nonlocal reported
        if progress and advance.accepted != reported:
            reported = advance.accepted
            progress(reported, len(program.lines))

    session.talk(driver.connect())
    if profile.homes and session.talk(driver.locate()).count != "kept":
        with session.guarded():
            session.talk(driver.lift(level_after_reset(profile, None)))
            session.talk(driver.home())
    session.talk(driver.admit(program))
    started_s = clock()
    with session.guarded():
        session.talk(driver.run(program, advance), report)
    return clock() - started_s


def level_after_reset(profile: Profile, level_before: float | None) -> float | None:
    """Where a Z pen is once its board has restarted. One that could be anywhere is taken to be down."""
    if not isinstance(profile.pen, ZPen):
        return None
    up, down = profile.pen.levels
    return {"lifts": up, "drops": down, "stays": down if level_before is None else level_before}[profile.pen.on_reset]
