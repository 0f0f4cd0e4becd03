"""A simulated arm in real time, for any sender to drive: on loopback TCP or a pseudo-terminal, as its maker has it."""

import os
import select
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from penbot.interrupts import deferred_interrupts
from penbot.run.arm_ports import Address, serial_baud
from penbot.sim.arm.machine import SimulatedArm
from penbot.sim.sockets import Sockets, listening
from penbot.sim.terminal import RUN_OUT_S, UNPLUGGED_S, pseudo_terminal

_TICK_S = 0.001
# When this process is held up for longer, the arm's clock slips. A sender must not be blamed for the emulator's delay.
_LONGEST_STEP_S = 0.02


class _Terminal:
    """It can't tell senders apart, so to the controller they are one, who is there from the start."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def hear(self, wait_s: float) -> Iterator[tuple[int, bytes | None]]:
        readable = select.select([self._descriptor], [], [], wait_s)[0]
        yield 0, os.read(self._descriptor, 4096) if readable else b""

    def say(self, port: int, data: bytes) -> None:
        with suppress(BlockingIOError):  # Nobody is listening.
            os.write(self._descriptor, data)


def serve_arm(
    arm: SimulatedArm, link: str, ready: Callable[[], None] = lambda: None, stop: threading.Event | None = None
) -> None:
    """Serve at `link`, a path or an Address, until Ctrl-C, SIGTERM or `stop`.

    `ready` is called each time that the link can be opened anew: at first, and after a disconnection.
    """
    arm.rig.refuse(arm.profile.name, host_stall="an emulator can't hold up its sender")
    with deferred_interrupts() as interrupted:

        def serving() -> bool:
            return not interrupted.is_set() and not (stop and stop.is_set())

        while serving():
            with _open(arm, link) as wires:
                ready()
                _relay(arm, wires, serving)
            time.sleep(UNPLUGGED_S)
            arm.reopen()
            arm.wait(UNPLUGGED_S)
    arm.wait(RUN_OUT_S)


@contextmanager
def _open(arm: SimulatedArm, link: str) -> Iterator[Sockets | _Terminal]:
    if serial_baud(arm.profile):
        with pseudo_terminal(Path(link)) as descriptor:
            yield _Terminal(descriptor)
    else:
        with listening(Address.parse(link, arm.profile), arm.controller.ports) as sockets:
            yield sockets


def _relay(arm: SimulatedArm, wires: Sockets | _Terminal, serving: Callable[[], bool]) -> None:
    connected: set[int] = set()
    controller, before_s = arm.controller, time.perf_counter()
    while serving() and arm.plugged:
        if arm.controller is not controller:  # It has restarted, and knows of no sender.
            controller, connected = arm.controller, set()
        for port, data in wires.hear(_TICK_S):
            if data is None:
                connected.discard(port)
                arm.close(port)
            elif port not in connected:
                connected.add(port)
                arm.open(port)
            if data:
                arm.write(port, data)
        now_s = time.perf_counter()
        until_s, before_s = arm.clock() + min(now_s - before_s, _LONGEST_STEP_S), now_s
        for port in connected or arm.controller.ports[:1]:
            reply = b"".join(iter(partial(arm.run, port, until_s), b""))
            if reply and arm.plugged and connected:
                wires.say(port, reply)
