"""One connection to a Marlin board."""

import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Dialogue
from penbot.firmware.gcode.bounds import first_beyond
from penbot.firmware.marlin.dialect import dialect_of, steps_between
from penbot.firmware.marlin.link import MarlinLink
from penbot.firmware.printer.dialect import FINISH
from penbot.firmware.printer.driver import DECIMAL, Count, PrinterDriver
from penbot.firmware.printer.guard import Rehearsal
from penbot.firmware.printer.link import SILENCE_S, Batch, LineRefused
from penbot.firmware.program import Program
from penbot.machine.geometry.polargraph import Polargraph
from penbot.machine.marlin import Marlin
from penbot.machine.profile import Profile

_BOOT_S = 2 * SILENCE_S  # A display's splash screen takes seconds.
_GRACE_S = 1.5  # Moves that end this soon are left to end, since M410 stops dead and may lose steps.
_HOLD_MOTORS = "M84 S0"  # They would be released after two minutes of a pause.


class MarlinDriver(PrinterDriver):
    _link: MarlinLink

    def __init__(self, profile: Profile) -> None:
        self._marlin = profile.firmware_as(Marlin)
        super().__init__(dialect_of(profile), MarlinLink(self._marlin.baud))
        self._blocks = self._marlin.planner_blocks - 1
        self._fenced = True

    def admit(self, program: Program) -> Dialogue[None]:
        """Marlin clips a move at its software endstops and says nothing."""
        moves = self._rehearse(program).moves
        found = yield from self._query("M211", rf"(?i)\boff\b|(?:Min|Max): +X:?{DECIMAL} Y:?{DECIMAL}")
        numbers = [float(text) for text in re.findall(DECIMAL, " ".join(found))]
        if len(found) == 2 and len(numbers) == 4:
            limits_mm = [(numbers[0], numbers[2]), (numbers[1], numbers[3])]
            if beyond := first_beyond(moves, limits_mm, self._profile.ink_tolerance_mm()):
                raise MachineFault(
                    f"The job doesn't fit this printer: {beyond[1]} that its software endstops (M211) allow. "
                    "Move the sheet, or correct the profile's travel."
                )

    def home(self) -> Dialogue[None]:
        yield from super().home()
        if not self._fenced:
            yield from self._query("M211 S1", "ok")

    def _identify(self) -> Dialogue[None]:
        link, profile = self._link, self._profile
        yield from link.erase()
        try:
            yield from link.settle(_BOOT_S)
        except MachineFault as fault:
            raise MachineFault(
                f"No Marlin board answers at {self._marlin.baud} baud: {link.heard}. "
                "Check the port, the power and the baud rate (often 115200 or 250000), or restart the printer."
            ) from fault
        self._lifted_at = link.restarts
        if not (named := (yield from link.ask("M115", r"FIRMWARE_NAME:(?:Marlin \D{0,8}(\d\.\d))?"))):
            raise MachineFault(
                "The board doesn't name its firmware as Marlin does. Check that it is the machine named."
            )
        # An older M114 may wait for the planner to empty. Only a Z pen is lifted without such a wait.
        self._answers_at_once = named[0] >= "2.1" or profile.pen.kind != "z"
        yield from link.command([FINISH, _HOLD_MOTORS], _BOOT_S)
        # With ADVANCED_OK, an idle board tells how many blocks its planner really holds.
        self._blocks = max([self._blocks, *map(int, (yield from link.ask(FINISH, r"ok N\d+ P(\d{1,4}) B")))])
        settings = yield from self._query("M503", rf"M(?:92|665)(?: [A-Z]{DECIMAL})+")
        _check_settings({line.split()[0]: line.split()[1:] for line in reversed(settings)}, profile)
        if profile.pen.kind == "servo" and not (yield from self._query(f"M280 P{self._marlin.servo}", r"Servo \d+:")):
            raise MachineFault(f"This build of Marlin has no servo {self._marlin.servo}. Build it with NUM_SERVOS.")

    def _query(self, line: str, pattern: str) -> Dialogue[list[str]]:
        """Nothing, if this build lacks the command."""
        with suppress(LineRefused):
            return (yield from self._link.ask(line, pattern))
        return []

    def _count(self, board_mm: complex) -> Dialogue[Count]:
        yield from ()
        if self._located or self._link.restarts:
            return "kept" if self._located else "lost"
        # A board starts out believing that it is at home.
        return "unsure" if abs(board_mm - self._dialect.home_mm) < 0.02 else "kept"

    def _unlock(self) -> Dialogue[None]:
        yield from self._link.command([_HOLD_MOTORS])

    def _declare(self, board_mm: complex) -> Dialogue[None]:
        self._fenced = False
        yield from self._query("M211 S0", "ok")  # G92 leaves the software endstops where they were.

    def _follow(self, batch: Batch, rehearsal: Rehearsal) -> Callable[[], None]:
        """A move is answered once it is in the planner, so the move a plannerful before it has left."""
        moves, profile, advance = rehearsal.moves, self._profile, batch.advance
        z_steps = np.abs(np.diff(moves.z_mm)) * profile.motors[2].steps_per_mm
        steps = np.maximum(steps_between(moves.xy_mm[:-1], moves.xy_mm[1:], profile), z_steps)
        # A shorter move may be carried into the next. The first travel starts from anywhere, so may be none.
        takes_block = steps >= 2 * self._marlin.min_steps
        takes_block[np.flatnonzero(np.diff(moves.xy_mm))[:1]] = False
        planned: deque[int] = deque()

        def follow() -> None:
            if takes_block[advance.accepted - 1]:
                planned.append(advance.accepted)
                if len(planned) > self._blocks:
                    advance.executed = planned.popleft()
            elif batch.lines[advance.accepted - 1].startswith((FINISH, "G4")) and not self._jolted:
                planned.clear()
                advance.executed = advance.accepted

        return follow

    def _come_to_rest(self, patience_s: float) -> Dialogue[bool]:
        """M410 drops the planner's moves but not the lines behind them, which would then draw from the wrong place.

        So it is sent only once M400 alone is left. With a slot free, a build with no emergency parser sees it too.
        """
        link = self._link

        def finish() -> Dialogue[None]:
            yield from link.settle(patience_s)
            yield from link.command([FINISH], patience_s)

        finishing, due_s = finish(), link.now_s + _GRACE_S
        outgoing, cut = next(finishing), False
        with suppress(StopIteration):
            while True:
                cuts = self._profile.homes and not cut and link.now_s > due_s and set(link.unanswered) == {FINISH}
                if cuts:
                    cut = self._jolted = True
                outgoing = finishing.send((yield outgoing + b"M410\n" * cuts))
        if cut:
            yield from link.settle(SILENCE_S)
        return not cut


def _check_settings(settings: dict[str, list[str]], profile: Profile) -> None:
    """A build may leave out any report, so only what it does report is judged."""
    steps, belts = ({word[0]: float(word[1:]) for word in settings.get(code, [])} for code in ("M92", "M665"))
    for letter, axis in (("X", profile.x), ("Y", profile.y)):
        if steps.get(letter, axis.steps_per_mm) < 0.9 * axis.steps_per_mm:
            raise MachineFault(
                f"The printer's steps (M92 {letter}{steps[letter]:g}) are coarser than {profile.name}'s "
                f"{axis.steps_per_mm:g} a millimetre, so it would skip short moves. Correct the profile."
            )
    geometry = profile.geometry
    if not isinstance(geometry, Polargraph):
        if {"T", "B"} <= belts.keys() and "X" not in belts:
            raise MachineFault(f"The board is a polargraph, and {profile.name} is not. Name the right --machine.")
        return
    belt_mm = profile.firmware_as(Marlin).belt_mm
    for letter, mm in (("L", geometry.left_mm), ("R", geometry.right_mm), ("T", geometry.top_mm), ("H", belt_mm)):
        if abs(belts.get(letter, mm) - mm) > 1:
            raise MachineFault(
                f"The board's frame (M665 {letter}{belts[letter]:g}) is not that of {profile.name} ({mm:g} mm). "
                "Measure it, and correct the one that is wrong."
            )
