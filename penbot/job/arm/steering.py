"""Steering an arm by keys, in its base's coordinates, before its desk is known."""

from contextlib import suppress

import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import Floats
from penbot.machine.arm.profile import ArmProfile, SprungPen
from penbot.motion.arm.moves import nudge
from penbot.motion.arm.pace import period_s
from penbot.motion.arm.trajectory import Trajectory
from penbot.run.arm_session import ArmSession
from penbot.run.operator import Operator

KEYS = """\
Steer the tip until it just touches, without pressing the spring, and press Enter. Or move the arm by its pendant.
Arrows move along the base's X and Y, u and d along its Z, and i and o in and out along the pen.
x, y and z turn the pen about those axes, and X, Y and Z turn it back. r and R roll the last joint.
1, 2, 3 and 4 choose steps of 0.1, 1, 5 and 20 mm, or of 0.5, 2, 5 and 10 degrees. Ctrl-C gives up.
Stand clear of the arm."""
_X, _Y, _Z = np.eye(3)
_MOVES = {"right": _X, "left": -_X, "up": _Y, "down": -_Y, "u": _Z, "d": -_Z}
_ALONG_PEN = {"i": 1, "o": -1}
_ROLLS = {"r": 1, "R": -1}
_TURNS = {"x": _X, "X": -_X, "y": _Y, "Y": -_Y, "z": _Z, "Z": -_Z}
_STEPS_MM_DEG = {"1": (0.1, 0.5), "2": (1.0, 2.0), "3": (5.0, 5.0), "4": (20.0, 10.0)}
_ROLL_RAD_S = 0.3
_BACK_OFF_MM, _SETTLED_STEPS, _SETTLED_RAD = 5.0, 3, 1e-4


class Stance:
    """Where an arm is, for the next small move. Moves from the encoders alone would lose any under one count."""

    def __init__(self, session: ArmSession) -> None:
        self._session = session
        self.sent_rad: Floats | None = None

    def now_rad(self) -> Floats:
        """What was last sent, unless the arm has been moved from there. Then `sent_rad` becomes None."""
        measured_rad = self._session.joints_rad()
        slack_rad = [_SETTLED_STEPS * joint.step_rad + _SETTLED_RAD for joint in self._session.profile.joints]
        if self.sent_rad is not None and (np.abs(measured_rad - self.sent_rad) > slack_rad).any():
            self.sent_rad = None
        return measured_rad if self.sent_rad is None else self.sent_rad

    def move(self, trajectory: Trajectory) -> None:
        self._session.move(trajectory)
        self.sent_rad = trajectory.joints_rad[-1]


class Steering:
    def __init__(self, session: ArmSession, profile: ArmProfile, operator: Operator) -> None:
        self._session, self._profile, self.operator = session, profile, operator
        self._stance = Stance(session)

    def touch(self, goal: str) -> Floats:
        """The joint angles at which the operator pressed Enter. If keys brought the pen there, it then backs off."""
        step_mm, step_deg = _STEPS_MM_DEG["2"]
        while (key := self.operator.key(f"Touch {goal} ({step_mm:g} mm, {step_deg:g} deg)")) != "enter":
            step_mm, step_deg = _STEPS_MM_DEG.get(key, (step_mm, step_deg))
            try:
                self._obey(key, step_mm, step_deg)
            except BadInput as error:
                self.operator.wait(str(error))
        self._stance.now_rad()
        touched_rad = self._session.joints_rad()
        # Whoever moved it by other means may have a hand on it.
        if self._stance.sent_rad is not None and isinstance(self._profile.pen, SprungPen):
            with suppress(BadInput):  # At a joint's end, the operator finds another way off the paper.
                self._obey("o", _BACK_OFF_MM, 0)
        return touched_rad

    def _obey(self, key: str, step_mm: float, step_deg: float) -> None:
        if key in _ROLLS:
            self._stance.move(_roll(self._profile, self._stance.now_rad(), np.radians(step_deg) * _ROLLS[key]))
        elif key in _MOVES or key in _ALONG_PEN or key in _TURNS:
            from_rad, still = self._stance.now_rad(), np.zeros(3)
            way = _MOVES.get(key, _ALONG_PEN.get(key, 0) * self._profile.chain.pen_direction(from_rad))
            self._stance.move(
                nudge(self._profile, from_rad, step_mm * way, np.radians(step_deg) * _TURNS.get(key, still))
            )


def _roll(profile: ArmProfile, from_rad: Floats, by_rad: float) -> Trajectory:
    """The last joint alone, eased by half a cosine. A nudge can't do it, since it leaves the pen's spin free."""
    joint = profile.joints[-1]
    if not joint.range_rad[0] <= from_rad[-1] + by_rad <= joint.range_rad[1]:
        raise BadInput(f"That would take {joint.name} out of its range. Roll it the other way.")
    lever_mm = max(float(np.linalg.norm(profile.chain.rates(from_rad)[0][:, -1])), 1.0)
    speed_rad_s = min(_ROLL_RAD_S, joint.speed_rad_s, profile.tip_mm_s / 2 / lever_mm)
    duration_s = np.pi * max(abs(by_rad) / 2 / speed_rad_s, np.sqrt(abs(by_rad) / 2 / joint.acceleration_rad_s2))
    phases = np.linspace(0, np.pi, 2 + int(duration_s / period_s(profile)))
    rows_rad = np.tile(from_rad, (len(phases), 1))
    rows_rad[:, -1] += by_rad * (1 - np.cos(phases)) / 2
    return Trajectory.in_the_air(period_s(profile), rows_rad)
