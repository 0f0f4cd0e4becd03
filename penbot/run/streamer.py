"""The streamer: carries a driver's dialogue over a transport, and has the pen lifted on every way out."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance, Dialogue
from penbot.firmware.family import family_of
from penbot.firmware.program import Program
from penbot.machine.profile import Profile
from penbot.run.transport import Transport

Progress = Callable[[int, int], None]  # Lines that the board has accepted, and lines in all.
Clock = Callable[[], float]


def stream(
    program: Program,
    profile: Profile,
    transport: Transport,
    progress: Progress | None = None,
    clock: Clock = time.monotonic,
) -> float:
    """Run a program to its end, and return the seconds from its first line to its last motion.

    On Ctrl-C, SIGTERM or SIGHUP the machine is stopped and the pen lifted, and then KeyboardInterrupt is raised.
    """
    driver, advance = family_of(profile).driver(profile), Advance(len(program.lines))
    reported = 0

    def converse(dialogue: Dialogue[None], between: Callable[[], None] = lambda: None) -> None:
        if (outgoing := next(dialogue, None)) is None:
            return
        while True:
            if outgoing:
                transport.write(outgoing)
            try:
                outgoing = dialogue.send((transport.read(), clock()))
            except StopIteration:
                return
            between()

    def report() -> None:
        nonlocal reported
        if progress and advance.accepted != reported:
            reported = advance.accepted
            progress(reported, len(program.lines))
        if interrupted.is_set():
            raise KeyboardInterrupt

    converse(driver.connect())
    converse(driver.admit(program))
    started_s = clock()
    with deferred_interrupts() as interrupted:
        try:
            converse(driver.run(program, advance), report)
            report()
        except BaseException as cause:
            try:
                converse(driver.stop())
            except MachineFault as fault:
                first = cause if isinstance(cause, MachineFault) else fault
                raise MachineFault(f"{first} The pen may still be down.") from cause
            raise
    return clock() - started_s


@contextmanager
def deferred_interrupts() -> Iterator[threading.Event]:
    """Turn signals into a flag, so that none cuts a line in half and a second Ctrl-C can't prevent the lift."""
    interrupted = threading.Event()
    names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    # `nohup` ignores SIGHUP so that the job goes on.
    wanted = [number for number in numbers if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, lambda *_: interrupted.set()) for number in wanted}
    try:
        yield interrupted
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
