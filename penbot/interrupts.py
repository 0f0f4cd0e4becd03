"""The signals that ask a process to end. Each is treated as Ctrl-C is."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from penbot.errors import MachineFault

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")  # No system has them all.
_ECHO_S = 1.0  # A terminal that closes sends SIGHUP twice, and the second must not cut the tidying short.


@contextmanager
def raised_interrupts() -> Iterator[None]:
    """Raise KeyboardInterrupt for a signal that would otherwise end the process where it stands."""
    last_s = -math.inf

    def hear(*_: object) -> None:
        nonlocal last_s
        if time.monotonic() - last_s > _ECHO_S:
            last_s = time.monotonic()
            raise KeyboardInterrupt

    with _handled(hear, lambda number: signal.getsignal(number) == signal.SIG_DFL):
        yield


@contextmanager
def deferred_interrupts(patience_s: float = math.inf) -> Iterator[threading.Event]:
    """Turn signals into a flag, so that none cuts a line in half and a second Ctrl-C can't prevent the lift.

    One that comes `patience_s` after the first raises MachineFault, so that a hang can still be ended.
    """
    interrupted, first_s = threading.Event(), math.inf

    def hear(*_: object) -> None:
        nonlocal first_s
        interrupted.set()
        first_s = min(first_s, now_s := time.monotonic())
        if now_s - first_s > patience_s:
            raise MachineFault(f"The machine has not stopped within {patience_s:g} s. Use its own stop.")

    # `nohup` ignores SIGHUP so that the job goes on.
    with _handled(hear, lambda number: number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN):
        yield interrupted


@contextmanager
def _handled(hear: Callable[..., None], wanted: Callable[[int], bool]) -> Iterator[None]:
    names = _NAMES if threading.current_thread() is threading.main_thread() else ()
    numbers = filter(wanted, [getattr(signal, name) for name in names if hasattr(signal, name)])
    previous = {number: signal.signal(number, hear) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
