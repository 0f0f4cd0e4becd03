"""Where the carriage is: when to believe the board, and how to find out again.

Many boards restart when their port opens, and then call wherever they stand zero. So a board's own word is never
enough. Before any motion the port's record is set to "moving", and afterwards to the place of rest, or to "lost".
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from penbot.errors import BadInput, PenbotError
from penbot.firmware.dialogue import Fix, PositionLost
from penbot.machine.grbl import Grbl
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile
from penbot.run.operator import Operator
from penbot.run.state import Memory, Record
from penbot.run.streamer import Session, level_after_reset

# The carriage has stayed where penbot left it; is at zero; is where the board says; or is at this machine X and Y.
Carriage = Literal["stayed", "zero", "board"] | tuple[float, float]

_SAME_MM = 0.05


class Tracker:
    """Keeps one port's record true."""

    def __init__(self, session: Session, memory: Memory) -> None:
        self.session, self.memory = session, memory
        self.fix = session.talk(session.driver.locate())  # As of the last time that the machine was at rest.
        profile = session.profile
        self._z = isinstance(profile.pen, ZPen)
        homes_z = profile.homes and isinstance(profile.firmware, Grbl) and profile.firmware.homes_z
        # Neither a restart nor homing brings this pen to a known height.
        self._height_by_hand = self._z and profile.pen.on_reset == "stays" and not homes_z

    @contextmanager
    def moving(self) -> Iterator[None]:
        """Around all motion from a known position."""
        self.memory.write(Record())
        try:
            with self.session.guarded():
                yield
                self._locate()
        except BaseException as cause:
            with suppress(PenbotError):
                if isinstance(cause, PositionLost):
                    self.lose()
                elif self.session.halted:
                    if self._locate().count == "lost":
                        self.lose()
                    elif not self._may_have_restarted():
                        self._rest()
            raise
        with suppress(BadInput):  # On a full disk the record stays "moving", which claims nothing.
            self._rest()

    def lose(self) -> None:
        self.memory.write(Record(state="lost"))

    def recheck(self) -> None:
        """After a wait for a person, during which the board may have been switched off."""
        before = self.fix
        if self._locate().count != "kept" and (self.fix.count == "lost" or not self._at(before.board_mm, before.level)):
            raise PositionLost("The board lost its position while penbot waited. Check its power.")

    def establish(
        self,
        record: Record | None,
        *,
        carriage: Carriage | None,
        operator: Operator | None,
        presume: bool = False,
        on_path: Callable[[complex], bool] | None = None,
    ) -> None:
        """Lift the pen, and see that the board knows where it is. If that can't be done, nothing moves.

        `on_path` is given for a job that has begun, and tells whether the job could have left the pen at a place.
        With `presume`, a carriage that penbot left at zero, or has never moved, is taken to be at zero.
        On a machine that homes, only the height of its pen can be in question.
        """
        session, driver, profile = self.session, self.session.driver, self.session.profile
        if isinstance(carriage, tuple):
            require_reach(carriage, profile)
        resting = record if record and record.state == "resting" else None
        # A board that was pushed by hand looks no different, so the user's word comes first.
        if carriage == "board" or (carriage in (None, "stayed") and self._believable(record, on_path)):
            with self.moving():
                session.talk(driver.lift(None))
                if self.fix.count == "lost":
                    session.talk(driver.set_position(self.fix.board_mm))
            return
        by_hand, counting = self._height_by_hand, self._counting(record)
        if by_hand and profile.homes and counting and not self._as_left(record):
            resting, counting = None, False  # A printer that has printed since counts Z from its bed.
        level = None if counting else level_after_reset(profile, resting.level if resting else None)
        if not profile.homes or (by_hand and not counting):
            at_zero = resting and max(abs(complex(*resting.board_mm)), abs(self.fix.board_mm)) < _SAME_MM
            if carriage is None and resting and (at_zero or profile.homes) and (presume or not by_hand):
                carriage = "stayed"
            elif carriage is None and presume and not record:
                carriage = "zero"
            answers = self._answers(resting, by_hand)
            if carriage is None and operator:
                carriage = self._ask(operator, answers, resting, level)
                level = None
            elif carriage is None or (carriage == "stayed" and not resting):
                choices = "; or ".join(f"--carriage {key} if {meaning}" for key, meaning in answers.items())
                raise BadInput(f"The position of {profile.name} is not known. Add {choices}.")

        board_mm = profile.board_point(carriage) if isinstance(carriage, tuple) else 0j
        if resting and carriage == "stayed":
            board_mm = complex(*resting.board_mm)
        elif by_hand and carriage not in (None, "stayed"):
            level = profile.pen.levels[1]
        with self.finding():
            session.talk(driver.lift(level))
            session.talk(driver.home() if profile.homes else driver.set_position(board_mm))

    def _ask(
        self, operator: Operator, answers: dict[str, str], resting: Record | None, level: float | None
    ) -> Carriage:
        """The pen is lifted first, so that the carriage can be pushed without drawing."""
        self.lose()
        with self.session.guarded():
            self.session.talk(self.session.driver.lift(level))
        if resting:
            self.memory.write(resting.model_copy(update={"level": self.session.profile.pen.levels[0]}))
        question = "The board can't tell where the pen is. Which is true?"
        if (answer := operator.choose(question, answers | {"quit": "you want to stop for now"})) == "quit":
            raise KeyboardInterrupt
        return "stayed" if answer == "stayed" else "zero"

    @contextmanager
    def finding(self) -> Iterator[None]:
        """Until this is over, no place is worth remembering."""
        self.lose()
        with self.session.guarded():
            yield
            self._locate()
        self._rest()

    def _counting(self, record: Record | None) -> bool:
        """Whether nothing suggests a restart or an alarm."""
        return not (self.fix.count == "lost" or self._may_have_restarted() or (record and record.state == "lost"))

    def _believable(self, record: Record | None, on_path: Callable[[complex], bool] | None) -> bool:
        if not self._counting(record):
            return False
        as_left, homes = self._as_left(record), self.session.profile.homes
        if on_path:
            return as_left if record and record.state == "resting" else on_path(self.fix.board_mm)
        # A new job may follow another program, which has moved the carriage or set its own zero.
        if homes:
            return self.fix.count == "kept" and (as_left or not self._height_by_hand)
        return self.fix.count == "kept" or as_left or abs(self.fix.board_mm) >= _SAME_MM

    def _as_left(self, record: Record | None) -> bool:
        return record is not None and record.state == "resting" and self._at(complex(*record.board_mm), record.level)

    def _answers(self, resting: Record | None, by_hand: bool) -> dict[str, str]:
        profile, answers = self.session.profile, {}
        if resting:
            x_mm, y_mm = profile.machine_point(complex(*resting.board_mm))
            answers["stayed"] = f"it has stayed where penbot left it, at X{x_mm:.1f} Y{y_mm:.1f}"
        if profile.homes:
            return answers | {"zero": "you have set the pen touching the paper, away from any writing"}
        x_mm, y_mm = profile.zero_mm
        touching = " with the pen touching the paper" * by_hand
        return answers | {"zero": f"you have put it at its zero (X{x_mm:g} Y{y_mm:g} of the travel){touching}"}

    def _may_have_restarted(self) -> bool:
        return self.fix.count == "unsure" and self._at(0j, 0.0)

    def _at(self, board_mm: complex, level: float | None) -> bool:
        same_height = not self._z or level is None or self.fix.level is None or abs(self.fix.level - level) < _SAME_MM
        return same_height and abs(self.fix.board_mm - board_mm) < _SAME_MM

    def _locate(self) -> Fix:
        self.fix = self.session.talk(self.session.driver.locate())
        return self.fix

    def _rest(self) -> None:
        at_mm = self.fix.board_mm
        self.memory.write(Record(state="resting", board_mm=(at_mm.real, at_mm.imag), level=self.fix.level))


def require_reach(machine_mm: tuple[float, float], profile: Profile) -> None:
    travel_mm = profile.x.travel_mm, profile.y.travel_mm
    if not all(
        math.isfinite(at) and -1e-3 <= at <= most + 1e-3 for at, most in zip(machine_mm, travel_mm, strict=True)
    ):
        raise BadInput(
            f"X{machine_mm[0]:g} Y{machine_mm[1]:g} is beyond the {travel_mm[0]:g} x {travel_mm[1]:g} mm travel of "
            f"{profile.name}. Choose a place within it."
        )
