"""Moving a machine a little at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from penbot.errors import BadInput, MachineFault, PenbotError
from penbot.firmware.dialogue import Dialogue
from penbot.job.operate.ports import Answers, Port, PortLike
from penbot.machine.calibration import load_plotter, states_heights, store
from penbot.run.operator import Operator
from penbot.run.position import Carriage, Tracker, require_reach

_SHORT_MM = 0.2  # Some firmware holds back a tiny move, and adds it to the next.


class Jogger:
    """Positions are machine coordinates: X to the right and Y away from the operator. Each call waits for its end."""

    def __init__(self, tracker: Tracker, machine: str | Path | None) -> None:
        self._tracker, self._machine, self._driver = tracker, machine, tracker.session.driver
        self.profile = tracker.session.profile
        # Kept as it was asked for, so that many small moves don't gather the rounding of each.
        self.position_mm = self.profile.machine_point(tracker.fix.board_mm)
        self.pen_down = False

    def move_to(self, x_mm: float, y_mm: float) -> None:
        """The pen stays as it is, so a lowered one draws."""
        require_reach((x_mm, y_mm), self.profile)
        self._do(self._driver.travel(board_mm := self.profile.board_point((x_mm, y_mm))))
        if abs(self._tracker.fix.board_mm - board_mm) > self.profile.ink_tolerance_mm() + _SHORT_MM:
            raise MachineFault(f"The machine did not go to X{x_mm:g} Y{y_mm:g}. Check the travel in its profile.")
        self.position_mm = x_mm, y_mm

    def move_by(self, x_mm: float, y_mm: float) -> None:
        self.move_to(round(self.position_mm[0] + x_mm, 6), round(self.position_mm[1] + y_mm, 6))

    def lift(self) -> None:
        self._do(self._driver.lift(None))
        self.pen_down = False

    def lower(self) -> None:
        self._do(self._driver.set_pen(self.profile.pen.levels[1]))
        self.pen_down = True

    def home(self) -> None:
        """By the switches. A machine that has none goes back to its zero."""
        self.lift()
        if self.profile.homes:
            with self._tracker.finding():
                self._tracker.session.talk(self._driver.home())
            self.position_mm = self.profile.machine_point(self._tracker.fix.board_mm)
        else:
            self.move_to(*self.profile.zero_mm)

    def set_origin(self) -> None:
        """Store this place as the sheet's corner, for later jobs."""
        store(self._machine, {"origin_mm": self.position_mm})

    def set_zero(self) -> None:
        """Take the carriage to be at the board's zero now."""
        if self.profile.homes:
            raise BadInput(f"The zero of {self.profile.name} is fixed by its switches. Set the origin instead.")
        self._do(self._driver.set_position(0j))
        self.position_mm = self.profile.zero_mm

    def _do(self, dialogue: Dialogue[None]) -> None:
        self._tracker.recheck()
        with self._tracker.moving():
            self._tracker.session.talk(dialogue)


@contextmanager
def jog(
    port: PortLike,
    *,
    machine: str | Path | None = None,
    operator: Operator | None = None,
    yes: bool = False,
    carriage: Carriage | None = None,
) -> Iterator[Jogger]:
    """Connect, lift the pen and settle the position. An exception lifts the pen; a plain end leaves all as it is."""
    link, answers = Port(port), Answers(operator, yes, carriage)
    profile = load_plotter(machine, real_port=not link.sees_ink)
    with link.connect(profile, answers) as tracker:
        link.require_heights(profile, answers, stated=states_heights(machine))
        link.establish(tracker, answers)
        jogger = Jogger(tracker, machine)
        try:
            yield jogger
        except BaseException:
            if jogger.pen_down and not tracker.session.halted:
                with suppress(PenbotError), tracker.moving():
                    tracker.session.talk(tracker.session.driver.lift(None))
            raise
