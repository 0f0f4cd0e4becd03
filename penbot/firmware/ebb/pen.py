"""The commands that set up the servo, and raise and lower the pen."""

from penbot.machine.ebb import Ebb
from penbot.machine.pens import ServoPen
from penbot.machine.profile import Profile

FIRST_RP = 3  # S2 numbers the pins of port B from here.
_AWAKE_MS = 60_000


class Servo:
    def __init__(self, profile: Profile) -> None:
        assert isinstance(profile.pen, ServoPen)
        self._pen, self._firmware = profile.pen, profile.firmware_as(Ebb)
        self.longest_s = max(self._pen.up_s, self._pen.down_s)
        self.dot = [f"SM,{_ms(self._pen.dot_s)},0,0"]
        self.lift = [self._switch(1, self._pen.up_s)]
        self.leave = self.lift if self._pen.clear_s is None else [self._switch(1, self._pen.clear_s)]
        # Starts the pen down while the motors run on. A soft landing is no time to be moving.
        self.sink = f"SP,0,0,{self._firmware.servo_pin}" if self._pen.contact_s and not self._pen.landing_s else None
        self.lower, self._landing_slew = [self._switch(0, self._pen.down_s)], self._firmware.lower_slew
        if self._pen.landing_s:
            level, wait_s = self._pen.descent()[0]
            self.lower = [self._go(level, self._firmware.lower_slew, wait_s), self._switch(0, self._pen.landing_s)]
            self._landing_slew = (
                int(abs(self._pen.down_level - level) * self._firmware.pulse_s / self._pen.landing_s) + 1
            )
            self._landing_slew = min(self._landing_slew, 32_000)

    def opening(self, longest_ms: float = 0) -> list[str]:
        """Set the servo up and lift the pen. It keeps its power through `longest_ms` with no pen command.

        The first lift is not slewed: a fresh board's signal starts below the paper, and the pen would follow it.
        """
        pen, firmware = self._pen, self._firmware
        return [
            f"SC,4,{pen.up_level:.0f}",
            f"SC,5,{pen.down_level:.0f}",
            f"SC,8,{firmware.servo_channels}",
            f"SC,12,{self._landing_slew}",
            f"SR,{max(_AWAKE_MS, round(2 * longest_ms))}",
            "SC,11,0",
            *self.lift,
            f"SC,11,{firmware.raise_slew}",
        ]

    def arrive(self, way: list[str], slice_ms: int) -> list[str]:
        """A travel after `leave`, and the landing. The pen starts down early enough to be unable to touch on the way.

        On a short way it turns back before the top, so it is near the paper sooner, in proportion to its rise.
        It always has all of `down_s` to land in, since after a pause it starts from the top.
        """
        pen = self._pen
        if not self.sink or not pen.contact_s:
            return [*way, *self.lower]
        rising_s = 0 if pen.clear_s is None else pen.up_s - pen.clear_s
        early_ms = pen.contact_s * min(1000, len(way) * slice_ms / (rising_s + pen.contact_s))
        count = int(early_ms / slice_ms)
        if not count:
            return [*way, *self.lower]
        return [*way[:-count], self.sink, *way[-count:], self._switch(0, pen.down_s - count * slice_ms / 1000)]

    def set_level(self, level: float) -> list[str]:
        return [self._go(level, 0, self.longest_s)]

    def _switch(self, state: int, wait_s: float) -> str:
        return f"SP,{state},{_ms(wait_s)},{self._firmware.servo_pin}"

    def _go(self, level: float, slew: int, wait_s: float) -> str:
        return f"S2,{level:.0f},{self._firmware.servo_pin + FIRST_RP},{slew},{_ms(wait_s)}"


def _ms(seconds: float) -> int:
    return max(1, round(1000 * seconds))
