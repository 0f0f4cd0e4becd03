"""One connection to Klipper's host program."""

from collections import deque
from collections.abc import Callable

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Dialogue, PositionLost
from penbot.firmware.gcode.words import number
from penbot.firmware.klipper.dialect import dialect_of
from penbot.firmware.klipper.link import KlipperLink
from penbot.firmware.printer.dialect import FINISH
from penbot.firmware.printer.driver import Count, PrinterDriver
from penbot.firmware.printer.guard import Rehearsal
from penbot.firmware.printer.link import SILENCE_S, Batch, stopped_answering
from penbot.firmware.program import Program
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile

# A dwell is answered at most 1 s before it ends. But if the printer loses power and the host computer doesn't,
# Klipper goes on answering until five of its once-a-second clock queries have gone unanswered.
_DOUBT_S = 1.0 + 6.0
_RESTART_TRIES = 30
_NEEDS_FORCE_MOVE = "Add `[force_move]` with `enable_force_move: True` to printer.cfg"


class KlipperDriver(PrinterDriver):
    _link: KlipperLink

    def __init__(self, profile: Profile) -> None:
        super().__init__(dialect_of(profile), KlipperLink())

    def admit(self, program: Program) -> Dialogue[None]:
        """Klipper tells its travel to no G-code. It refuses a move beyond it, which stops the job."""
        self._rehearse(program)
        yield from ()

    def _identify(self) -> Dialogue[None]:
        link = self._link
        try:
            yield from link.settle(2 * SILENCE_S)
            named = yield from link.ask("M115", "FIRMWARE_NAME:")
        except MachineFault as fault:
            raise MachineFault(
                f"Klipper doesn't answer on this port: {link.heard}. Give the pseudo-terminal that its host "
                "program makes, such as ~/printer_data/comms/klippy.serial, not the printer's USB port."
            ) from fault
        if not named:
            raise MachineFault("What answers on this port is not Klipper. Check that it is the machine named.")
        if (yield from self._is_ready()):
            yield from link.command([FINISH], 3 * SILENCE_S)
        self._lifted_at = link.restarts

    def _is_ready(self) -> Dialogue[bool]:
        for _ in range(5):
            if any("Klipper state" in reply for reply in (yield from self._link.answer("STATUS")) or ()):
                return self._link.ready
        raise stopped_answering()

    def _is_homed(self, axis: str) -> Dialogue[bool]:
        """No command tells. But a move that no printer can make is refused in one of two ways."""
        for _ in range(5):
            said = " ".join((yield from self._link.answer(f"G0 {axis}-99999")) or ())
            if "out of range" in said or "Must home" in said or not self._link.ready:
                return "out of range" in said
        raise stopped_answering()

    def _count(self, board_mm: complex) -> Dialogue[Count]:
        kept = self._link.ready and (yield from self._is_homed("X")) and (yield from self._is_homed("Y"))
        if self._located and not kept:
            self._link.restarts += 1  # It restarted or released its motors, and nobody heard.
        return "kept" if kept else "lost"

    def _unlock(self) -> Dialogue[None]:
        yield from self._restart()
        if isinstance(self._profile.pen, ZPen) and not (yield from self._is_homed("Z")):
            self._located_at = None  # Klipper releases all its motors together.
            _, z_mm = yield from self._position()
            yield from self._force([*self._dialect.free_z(z_mm), f"G92 Z{number(z_mm)}"], "Z")

    def _declare(self, board_mm: complex) -> Dialogue[None]:
        yield from self._unlock()
        place = f"X={number(board_mm.real)} Y={number(board_mm.imag)}"
        yield from self._force([f"SET_KINEMATIC_POSITION {place} SET_HOMED=XY"], "X")

    def _force(self, lines: list[str], axis: str) -> Dialogue[None]:
        """Without `force_move` the first line is unknown, which is no matter if the axis is homed."""
        for _ in range(3):
            yield from self._link.answer(lines[0])
            if (yield from self._is_homed(axis)):
                yield from self._link.command(lines[1:])
                return
        raise MachineFault(
            f"Klipper won't move {axis} before it is homed. {_NEEDS_FORCE_MOVE}, or home it with the pen taken out."
        )

    def _restart(self) -> Dialogue[None]:
        link = self._link
        if (yield from self._is_ready()):
            return
        yield from link.answer("FIRMWARE_RESTART")
        for _ in range(_RESTART_TRIES):
            yield from link.rest(1.0)
            if (yield from self._is_ready()):
                return
        raise MachineFault("Klipper isn't ready, even after a restart. Check the printer's power, and klippy.log.")

    def _follow(self, batch: Batch, rehearsal: Rehearsal) -> Callable[[], None]:
        link, advance = self._link, batch.advance
        dwells: deque[tuple[float, int, int]] = deque()

        def follow() -> None:
            if dwells and dwells[0][2] != link.markers:
                dwells.clear()  # It may have restarted while it was silent.
            if batch.lines[advance.accepted - 1].startswith((FINISH, "G4")):
                dwells.append((link.now_s + _DOUBT_S, advance.accepted, link.markers))
            while dwells and dwells[0][0] <= link.asked_s:
                _, advance.executed, _ = dwells.popleft()

        return follow

    def _come_to_rest(self, patience_s: float) -> Dialogue[bool]:
        """Only M112 drops Klipper's queue, and that loses the position and leaves the pen down."""
        yield from self._link.settle(patience_s)
        if not (yield from self._is_ready()):
            # It may have been an emergency stop, after which nothing should move until someone asks.
            raise PositionLost("Klipper has shut down. Mend the cause, then resume.")
        yield from self._link.command([FINISH], patience_s)
        return (yield from self._count(0j)) == "kept"
