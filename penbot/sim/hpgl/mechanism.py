"""The carriage, paper drive and carousel of an HP-GL plotter. Each action is booked for when the last one ends."""

import math
from array import array

import numpy as np

from penbot.ink.arrays import Floats
from penbot.machine.hpgl import Hpgl
from penbot.machine.pens import CarouselPen
from penbot.machine.profile import Profile
from penbot.sim.board import Pose


class Mechanism:
    def __init__(self, profile: Profile, pose: Pose) -> None:
        assert isinstance(profile.pen, CarouselPen)
        self._profile, self._pen = profile, profile.pen
        self._scale = profile.x.steps_per_mm, profile.y.steps_per_mm
        (left, right), (low, high) = (
            (math.ceil(least_mm * scale), math.floor(most_mm * scale))
            for (least_mm, most_mm), scale in zip(profile.board_limits_mm, self._scale, strict=True)
        )
        self.limits = left, low, right, high
        self.now_s = self.free_s = self._lever_up_until_s = 0.0
        self.place = self._in_units(pose.board_mm)  # It finds this by its end stops.
        self.down = False
        self.stall = 0  # That of the pen in the holder.
        self.stalls_drawn_with: list[int] = []  # One for each landing.
        self.speed_mm_s = math.inf
        self._log = array("d", [0, pose.board_mm.real, pose.board_mm.imag, pose.level])
        self._book(0)

    @property
    def lever_up(self) -> bool:
        return self.now_s < self._lever_up_until_s

    def select(self, stall: int) -> None:
        if stall != self.stall and stall <= self._pen.stalls:
            self.set_pen(False)
            self.stall = stall
            self._book(self._profile.firmware_as(Hpgl).pen_change_s)

    def set_pen(self, down: bool) -> None:
        if down != self.down:
            self._book(0)
            self.down = down
            self._book(0)
            self._book(self._pen.down_s if down else self._pen.up_s)
            self.stalls_drawn_with += [self.stall] * down

    def vector(self, start: complex, end: complex, down: bool) -> None:
        """Follow as much of a line as lies within the limits. The pen waits at the edge, raised, for the rest."""
        left, low, right, high = self.limits
        first, last, step = 0.0, 1.0, end - start
        for origin, along, least, most in ((start.real, step.real, left, right), (start.imag, step.imag, low, high)):
            if along:
                enters, leaves = sorted([(least - origin) / along, (most - origin) / along])
                first, last = max(first, enters), min(last, leaves)
            elif not least <= origin <= most:
                last = -1
        if first <= last:
            if first and down:
                self._go(start + first * step)
            self.set_pen(down)
            self._go(start + last * step)
        if first > last or last < 1:
            self.set_pen(False)

    def release_paper(self, seconds: float) -> None:
        rows = self.motion()
        self._log = array("d", rows.ravel())
        self.place, self.down = self._in_units(complex(rows[-1, 1], rows[-1, 2])), False
        self.free_s, self._lever_up_until_s = self.now_s, self.now_s + seconds
        self._book(0)

    def motion(self) -> Floats:
        rows = np.array(self._log).reshape(-1, 4)
        past = np.searchsorted(rows[:, 0], self.now_s, "right")
        around = rows[past - 1 : past + 1]
        return np.vstack(
            [rows[:past], [self.now_s, *(np.interp(self.now_s, around[:, 0], one) for one in around.T[1:])]]
        )

    def _go(self, place: complex) -> None:
        """From rest to rest."""
        step, motor = place - self.place, self._profile.x
        length_mm = math.hypot(step.real / self._scale[0], step.imag / self._scale[1])
        top_mm_s = min(motor.max_rate_mm_min / 60, self.speed_mm_s if self.down else math.inf)
        peak_mm_s = min(top_mm_s, math.sqrt(length_mm * motor.acceleration_mm_s2))
        if length_mm:
            if self._log[-4] < max(self.now_s, self.free_s):
                self._book(0)
            self.place = complex(round(place.real), round(place.imag))
            self._book(length_mm / peak_mm_s + peak_mm_s / motor.acceleration_mm_s2)

    def _book(self, seconds: float) -> None:
        self.free_s = max(self.now_s, self.free_s) + seconds
        x_mm, y_mm = self.place.real / self._scale[0], self.place.imag / self._scale[1]
        self._log.extend((self.free_s, x_mm, y_mm, self.down and self.stall > 0))  # An empty holder leaves no ink.

    def _in_units(self, board_mm: complex) -> complex:
        return complex(round(board_mm.real * self._scale[0]), round(board_mm.imag * self._scale[1]))
