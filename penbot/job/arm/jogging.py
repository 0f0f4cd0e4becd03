"""Moving a calibrated arm a little at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from penbot.errors import BadInput
from penbot.job.arm.calibrating import plain_arm
from penbot.job.arm.steering import Stance
from penbot.job.operate.ports import Port, PortLike
from penbot.machine.arm.profile import SprungPen
from penbot.machine.arm.touchoff import TouchOff
from penbot.machine.calibration import calibrated, store_touch_off, stored_touch_off
from penbot.motion.arm.hazards import dipping
from penbot.motion.arm.moves import approach, nudge, rise
from penbot.run.arm_session import ArmSession
from penbot.run.operator import Operator, agrees


class ArmJogger:
    """Positions are desk coordinates: X to the right and Y up the sheet. Each call waits for its end.

    The pen stays off the paper, since only a planned job knows how to press it.
    """

    def __init__(self, session: ArmSession, machine: str | Path) -> None:
        self._stance, self._machine, self.profile = Stance(session), machine, session.profile

    @property
    def position_mm(self) -> tuple[float, float, float]:
        """X, Y and the height over the paper."""
        at_mm, height_mm = self.profile.desk.from_base(self.profile.chain.tip_mm(self._stance.now_rad()))
        x_mm, y_mm, height_mm = (np.array([at_mm.real, at_mm.imag, height_mm]).round(3) + 0.0).tolist()
        return x_mm, y_mm, height_mm

    def move_to(self, x_mm: float, y_mm: float) -> None:
        self._go(x_mm, y_mm, max(self.position_mm[2], self._hover_mm))

    def move_by(self, x_mm: float, y_mm: float) -> None:
        at_x_mm, at_y_mm, _ = self.position_mm
        self.move_to(at_x_mm + x_mm, at_y_mm + y_mm)

    def lift(self) -> None:
        self._stance.move(rise(self.profile, self._stance.now_rad()))

    def lower(self) -> None:
        """To the height that the pen travels at between strokes, where it points out a place well."""
        self._go(*self.position_mm[:2], self._hover_mm)

    def home(self) -> None:
        """To the profile's ready pose, or over it if a calibrated desk is too near."""
        ready_rad = np.array([joint.ready_rad for joint in self.profile.joints])
        ready_rad = rise(self.profile, ready_rad).joints_rad[-1]
        self._stance.move(approach(self.profile, self._stance.now_rad(), ready_rad))

    def set_origin(self) -> None:
        """Store the place under the pen as the sheet's corner, for later jobs."""
        plain, desk = plain_arm(self._machine), self.profile.desk
        if desk.residual_mm is None:
            raise BadInput(f"{plain.name} has no desk yet to put a corner on. Find it with penbot calibrate.")
        zero_mm = desk.to_base(np.array(complex(*self.position_mm[:2])), 0).tolist()
        touched = stored_touch_off(plain) or TouchOff(tool=plain.tool, desk=desk)
        moved = desk.model_copy(update={"zero_mm": tuple(zero_mm)})
        self.profile = store_touch_off(plain, touched.model_copy(update={"desk": moved}))

    @property
    def _hover_mm(self) -> float:
        return self.profile.pen.lift_mm if isinstance(self.profile.pen, SprungPen) else 0.0

    def _go(self, x_mm: float, y_mm: float, height_mm: float) -> None:
        profile, from_rad = self.profile, self._stance.now_rad()
        if self.position_mm[2] < self._hover_mm / 2 and isinstance(profile.pen, SprungPen):
            self._stance.move(rise(profile, from_rad, self._hover_mm))
            from_rad = self._stance.now_rad()
        by_mm = profile.desk.to_base(np.array(complex(x_mm, y_mm)), height_mm) - profile.chain.tip_mm(from_rad)
        way = nudge(profile, from_rad, by_mm)
        if hazard := dipping(profile, way.joints_rad):
            raise BadInput(f"On that move {profile.name} {hazard.cause}. Go another way.")
        self._stance.move(way)


@contextmanager
def jog_arm(
    port: PortLike, *, machine: str | Path, operator: Operator | None = None, yes: bool = False
) -> Iterator[ArmJogger]:
    """Connect. A real arm needs a calibration and a confirmation. Nothing moves until it is told to."""
    profile = calibrated(plain_arm(machine))
    link = Port(port, arm=profile)
    if not link.harmless:
        if profile.desk.residual_mm is None:
            raise BadInput(f"{profile.name} doesn't know where its desk is. Steer it with penbot calibrate first.")
        question = f"{profile.name} will move. Is its space clear, and its stop within reach?"
        if not (yes or (operator and agrees(operator, question))):
            raise BadInput(f"{profile.name} was not moved. Clear its space, and confirm at a terminal or with --yes.")
    with link.connect_arm(profile) as session:
        yield ArmJogger(session, machine)
