"""One connection to a Rotrics DexArm.

Its steppers make 483 steps a degree, and the encoders on its joints 11. So a reading is the step count, held to
within what the encoders allow: as fine as the one, and never far from the other.
"""

import math
import re

import numpy as np

from penbot.errors import MachineFault
from penbot.firmware.arm.dialogue import ArmDialogue
from penbot.firmware.arm.queued import QueuedDriver, Reading
from penbot.firmware.arm.route import CORNER_S, Route
from penbot.firmware.dexarm.link import DexarmLink
from penbot.firmware.gcode.words import number
from penbot.firmware.printer.link import LineRefused
from penbot.ink.arrays import Floats
from penbot.machine.arm.dexarm import Dexarm
from penbot.machine.arm.profile import ArmProfile

BLOCKS = 15
SEGMENT_MM = 0.5
COUNTS = 4096  # Of an encoder, in a turn.
LEVER_MM = 200.0  # The firmware's jerk is in degrees a second. This is about what a radian moves the pen.
_COUNT_RAD = math.tau / COUNTS
_SLACK_RAD = 1.5 * _COUNT_RAD  # The count starts within half a step of the truth, and an encoder may flicker.
# The firmware counts from the pose that it was calibrated in. The profile's joints there, and which way each turns:
_CALIBRATED_RAD, _SENSES = np.radians([0, -15.24, -9.6]), np.array([-1, 1, -1])
_TRIES = 8
_NUMBER = r"(-?\d{1,4}\.\d\d)"
_PLACE = rf"X:{_NUMBER} Y:{_NUMBER} Z:{_NUMBER} E:"
_ANGLES = rf"Theta A:{_NUMBER} +Theta B:{_NUMBER} +Theta C:{_NUMBER}\b"
_ENCODERS = r"M894 X(\d{1,5}) Y(\d{1,5}) Z(\d{1,5})\b"
_REFUSAL = re.compile(r"beyond limit|Send M1112")


class DexarmDriver(QueuedDriver):
    def __init__(self, profile: ArmProfile) -> None:
        super().__init__(profile)
        assert isinstance(profile.firmware, Dexarm)
        self._link = DexarmLink(profile.firmware.baud)
        self._zero_rad = np.zeros(3)  # What the encoders read where the angles are 0.
        self._set_up_at = -1  # The link's count of restarts.
        self._moving = True
        self._counted_rad: Floats | None = None  # At the last reading, if no move has been sent since.

    @property
    def _now_s(self) -> float:
        return self._link.now_s

    def connect(self) -> ArmDialogue[None]:
        yield from self._link.greet()
        try:
            yield from self._link.command(["M893"])
        except MachineFault as fault:
            if isinstance(fault.__cause__, LineRefused):
                raise MachineFault(
                    "This Marlin can't read a DexArm's encoders. Check the --machine, or update the arm's firmware."
                ) from fault
            raise
        yield from self.stop()
        yield from self._set_up()

    def measure(self) -> ArmDialogue[Floats]:
        if self._set_up_at != self._link.restarts:
            yield from self._set_up()
        counted_rad, sensed_rad = yield from self._angles()
        if np.abs(sensed_rad - counted_rad).max() > _SLACK_RAD:
            return (yield from self._recount())
        return _joints_rad(np.radians((yield from self._numbers("M114", _ANGLES))))

    def stop(self) -> ArmDialogue[None]:
        """M410 drops the planner's moves but not a line that waits to enter it, so the link lets that one in first."""
        if self._moving:
            yield from self._link.command(["M410"])
            yield from self._link.command(["M400"])
            self._moving = False

    def _set_up(self) -> ArmDialogue[None]:
        slopes = yield from self._link.ask("M892", r"SLOPE IS (-?\d\.\d{5})")
        if any(map(float, slopes)):
            raise MachineFault(
                "The DexArm tilts every move by its own levelling, which `penbot calibrate` replaces. "
                "Send it `M891 X0 Y0` from any terminal."
            )
        # Without M84 S0, the motors are released after two minutes at rest.
        yield from self._link.command(["M84 S0", "G21", "G90", "G92.1", "M220 S100"])
        yield from self._recount()
        self._set_up_at = self._link.restarts

    def _recount(self) -> ArmDialogue[Floats]:
        """M17 takes the position from the encoders, as homing does, but without the swing to the home pose."""
        yield from self._link.command(["M400", "M17"])
        encoders = yield from self._numbers("M893", _ENCODERS)
        counted_rad = np.rint(np.radians((yield from self._numbers("M114", _ANGLES))) / _COUNT_RAD) * _COUNT_RAD
        self._zero_rad = encoders * _COUNT_RAD - counted_rad
        joints_rad = _joints_rad(counted_rad)
        self._find_tool(joints_rad, (yield from self._numbers("M114", _PLACE)))
        return joints_rad

    def _numbers(self, line: str, pattern: str) -> ArmDialogue[Floats]:
        if not (found := (yield from self._link.ask(line, pattern))):
            raise MachineFault(f"The arm does not answer {line} as a DexArm does. Check that it is the machine named.")
        return np.array(found[0], float)

    def _angles(self) -> ArmDialogue[tuple[Floats, Floats]]:
        """By the step count and by the encoders. Replies have no checksum, so a quarrel must be seen thrice."""
        pairs = []
        for _ in range(_TRIES):
            counted = re.search(_ANGLES, (yield from self._link.command(["M114"])))
            sensed = re.search(_ENCODERS, (yield from self._link.command(["M893"])))
            if counted and sensed:
                turned_rad = np.array(sensed.groups(), float) * _COUNT_RAD - self._zero_rad
                pair = np.radians(np.array(counted.groups(), float)), (turned_rad + math.pi) % math.tau - math.pi
                if np.abs(pair[0] - pair[1]).max() <= _SLACK_RAD:
                    return pair
                pairs.append(pair)
                if len(pairs) == 3:
                    counted_rad, sensed_rad = np.median(pairs, axis=0)
                    return counted_rad, sensed_rad
            elif not counted and not sensed:  # After an `ok` too many, each gets the other's answer.
                yield from self._link.settle()
        raise MachineFault("The DexArm's reports of its angles can't be read. Try a shorter, shielded cable.")

    def _prepare(self, route: Route) -> ArmDialogue[None]:
        acceleration = number(route.acceleration_mm_s2)
        jerk = number(math.degrees(CORNER_S * route.acceleration_mm_s2 / LEVER_MM))
        yield from self._link.command([f"M204 P{acceleration} T{acceleration}", f"M205 X{jerk} Y{jerk} Z{jerk}"])

    def _has_room(self) -> ArmDialogue[bool]:
        """Marlin holds back its `ok` until it has."""
        yield from ()
        return True

    def _push(self, place_mm: Floats, feed_mm_s: float, rows: int) -> ArmDialogue[None]:
        self._moving, self._counted_rad = True, None
        line = "G1 X{} Y{} Z{} F{}".format(*map(number, place_mm), number(round(feed_mm_s * 60, 1)))
        if found := _REFUSAL.search((yield from self._link.command([line]))):
            raise MachineFault(
                f"The DexArm refused {line!r}, saying {found[0]!r}. Lay the sheet nearer the middle of its reach."
            )

    def _read(self) -> ArmDialogue[Reading]:
        counted_rad, sensed_rad = yield from self._angles()
        time_s = self._now_s
        joints_rad = _joints_rad(counted_rad.clip(sensed_rad - _SLACK_RAD, sensed_rad + _SLACK_RAD))
        slip_mm = math.dist(*self._profile.chain.tip_mm(np.array([_joints_rad(counted_rad), joints_rad])))
        if slip_mm > self._profile.firmware.tracking_mm:
            raise MachineFault(
                f"The DexArm's motors have slipped by {slip_mm:.1f} mm. Clear its way, or lower acceleration_mm_s2."
            )
        idle = not self._moving
        # M400 would blind the driver until the end of the moves, so it only confirms that they have ended.
        if self._moving and self._counted_rad is not None and np.array_equal(counted_rad, self._counted_rad):
            yield from self._link.command(["M400"])
            self._moving = False
        self._counted_rad = counted_rad
        return Reading(time_s, joints_rad, idle)

    def _pause(self, until_s: float) -> ArmDialogue[None]:
        return self._link.pause(until_s)


def _joints_rad(angles_rad: Floats) -> Floats:
    return _CALIBRATED_RAD + _SENSES * angles_rad
