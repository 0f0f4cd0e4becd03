"""A simulated machine on a pseudo-terminal, in real time, for any sender to drive."""

import os
import select
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from penbot.errors import BadInput
from penbot.ink.trace import Trace
from penbot.interrupts import deferred_interrupts
from penbot.machine.profile import Profile
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import Rig

_TICK_S = 0.002
UNPLUGGED_S = 0.1  # Less than a command takes to start, so that a script can resume at once.
_RESTART_S = 0.2
_BOOT_S = 1.5  # Passes before the link appears, since a board that is starting up is deaf.
RUN_OUT_S = 120.0  # A sender is done when its last line is taken, and the board draws on from its queue.


def serve(
    profile: Profile,
    rig: Rig,
    link: Path,
    ready: Callable[[], None] = lambda: None,
    stop: threading.Event | None = None,
    zero_wanted: Callable[[], bool] = lambda: False,
) -> Trace:
    """Serve at `link` until Ctrl-C, SIGTERM or `stop`, and return the paper, in machine coordinates.

    `ready` is called each time that the link can be opened anew: at first, and after a disconnection.
    Whenever `zero_wanted` says so, a hand puts the carriage at zero.
    """
    machine = SimulatedMachine(profile, rig)
    started_s = time.monotonic() - _BOOT_S
    with deferred_interrupts() as interrupted:

        def serving() -> bool:
            if zero_wanted():
                machine.put_at_zero()
            return not interrupted.is_set() and not (stop and stop.is_set())

        with pseudo_terminal(link) as terminal:
            ready()
            _relay(machine, terminal, started_s, serving)
        if not machine.plugged:  # As with a USB cable, the device goes away, and a new one appears.
            time.sleep(UNPLUGGED_S)
            machine.wait(time.monotonic() - started_s - machine.clock())
            machine.reopen()
            started_s -= _BOOT_S
            with pseudo_terminal(link) as terminal:
                ready()
                _relay(machine, terminal, started_s, serving)
    machine.wait(RUN_OUT_S)
    return machine.paper()


def _relay(machine: SimulatedMachine, terminal: int, started_s: float, serving: Callable[[], bool]) -> None:
    board = machine.board
    while serving() and machine.plugged:
        readable = select.select([terminal], [], [], _TICK_S)[0]
        now_s = time.monotonic() - started_s
        while True:
            reply = machine.run(now_s)
            if machine.board is not board:
                board, readable = machine.board, []
                _sit_out_restart(terminal)
            if not (reply and machine.plugged):
                break
            with suppress(BlockingIOError):  # Nobody is listening.
                os.write(terminal, reply)
        if readable and machine.plugged:
            machine.write(os.read(terminal, 4096))


def _sit_out_restart(terminal: int) -> None:
    """No chip starts at once, so the lines that were on their way to the old board are lost, not run by the new."""
    time.sleep(_RESTART_S)
    with suppress(BlockingIOError):
        while os.read(terminal, 4096):
            pass


@contextmanager
def pseudo_terminal(link: Path) -> Iterator[int]:
    if sys.platform == "win32":
        raise BadInput("Windows has no pseudo-terminals. Use --port sim instead.")
    import tty

    if link.is_symlink() and not link.exists():
        link.unlink()  # Left by an emulator that was killed.
    # The sender's end stays open here too, so that senders can come and go.
    board_end, sender_end = os.openpty()
    try:
        tty.setraw(sender_end)
        os.set_blocking(board_end, False)
        try:
            link.symlink_to(os.ttyname(sender_end))
        except OSError as error:
            raise BadInput(f"Can't make the link {link}: {error.strerror}. Choose another path.") from error
        try:
            yield board_end
        finally:
            link.unlink(missing_ok=True)
    finally:
        os.close(board_end)
        os.close(sender_end)
