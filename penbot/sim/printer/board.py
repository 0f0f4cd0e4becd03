"""What emulated printers share: their position, their feed and their homing."""

import cmath

from penbot.firmware.gcode.moves import Vector
from penbot.firmware.printer.dialect import Dialect, bend_mm_s
from penbot.ink.arrays import Floats
from penbot.machine.pens import ZPen
from penbot.sim.commands import CommandBoard, Work
from penbot.sim.stepper import Stepper

_HOMING_MM_S = 50.0
_SWITCH_S = 0.5  # To back off a switch and touch it again.
_FARTHEST_MM = 1e5


class PrinterBoard(CommandBoard):
    restarts_on_open = False

    def __init__(self, dialect: Dialect, stepper: Stepper, byte_s: float) -> None:
        super().__init__(stepper.advance, byte_s)
        self._dialect, self._profile, self._stepper = dialect, dialect.profile, stepper
        self._at_mm: Vector = (0.0, 0.0, 0.0)  # Where the last move ends, in the board's own count.
        self._shift_mm = [0.0, 0.0, 0.0]  # What G92 has added to it.
        self._homed = [False, False, False]
        self._relative, self._feed_mm_s, self._along_mm = False, 25.0, 0j

    def motion(self) -> Floats:
        return self._stepper.motion(self.now_s, isinstance(self._profile.pen, ZPen))

    def _target_mm(self, values: dict[str, float]) -> Vector:
        target_mm = [*self._at_mm]
        for index, axis in enumerate("XYZ"):
            if axis in values:
                mm = values[axis] + (target_mm[index] if self._relative else -self._shift_mm[index])
                target_mm[index] = -_FARTHEST_MM if mm < -_FARTHEST_MM else _FARTHEST_MM if mm > _FARTHEST_MM else mm
        return target_mm[0], target_mm[1], target_mm[2]

    def _bent_feed_mm_s(self, target_mm: Vector) -> float:
        along_mm = complex(target_mm[0] - self._at_mm[0], target_mm[1] - self._at_mm[1])
        turn, self._along_mm = abs(cmath.phase(along_mm * self._along_mm.conjugate() + 0j)), along_mm
        return min(self._feed_mm_s, bend_mm_s(abs(along_mm) + 1e-6, turn, self._profile.x.acceleration_mm_s2))

    def _shift(self, values: dict[str, float]) -> None:
        for index, axis in enumerate("XYZ"):
            if axis in values:
                self._shift_mm[index] = values[axis] - self._at_mm[index]

    def _report(self, decimals: int) -> str:
        places = zip("XYZE", (*self._at_mm, 0), (*self._shift_mm, 0), strict=True)
        return " ".join(f"{axis}:{at_mm + shift_mm:.{decimals}f}" for axis, at_mm, shift_mm in places)

    def _seek(self, axes: list[int], switches_mm: Vector) -> Work:
        """Drive these axes together until they really are at their switches, and count from there."""
        stepper = self._stepper
        place_mm = list(stepper.position_mm(self.now_s))
        for axis in axes:
            place_mm[axis] = switches_mm[axis] - stepper.miscount_mm[axis]
        stepper.queue((place_mm[0], place_mm[1], place_mm[2]), _HOMING_MM_S)
        stepper.start(self.now_s)
        while stepper.running:
            yield self.now_s + 0.05
        yield self.now_s + _SWITCH_S
        for axis in axes:
            place_mm[axis], self._shift_mm[axis], self._homed[axis] = switches_mm[axis], 0.0, True
        stepper.recount((place_mm[0], place_mm[1], place_mm[2]))

    def _switches_mm(self) -> Vector:
        """Z's switch trips with the nozzle on the bed, by when a pen has been forced well below the paper."""
        pen = self._profile.pen
        return self._dialect.home_mm.real, self._dialect.home_mm.imag, pen.down_mm - 3 if isinstance(pen, ZPen) else 0.0
