"""How GRBL's relatives differ, as far as a sender is concerned."""

import re
from dataclasses import dataclass

from penbot.machine.grbl import Grbl, Variant
from penbot.machine.profile import Profile


@dataclass(frozen=True)
class Dialect:
    title: str
    sign: str  # A pattern that its replies to `$I` and `v` match.
    planner_blocks: int
    speed: float = 1.0  # Of its processor, as a multiple of an ATmega328P's.
    feed_along_motors: bool = True  # On CoreXY, F is the speed in motor space, so the pen goes at F/√2.
    tells_corexy: bool = True
    tells_power: bool = False  # Its reports are known to give the S word that is in force.
    arcs: bool = True
    has_settings: bool = True  # `$$` lists the whole set-up, and homing puts the travel below machine zero.
    keeps_g92: bool = False  # Through resets and power cuts.


# The most particular sign comes first.
DIALECTS: dict[Variant, Dialect] = {
    "drawcore": Dialect("DrawCore", r"DrawCore", 15, tells_corexy=False, arcs=False),
    "fluidnc": Dialect(
        "FluidNC", r"FluidNC", 15, speed=10, feed_along_motors=False, tells_corexy=False, has_settings=False
    ),
    "grblhal": Dialect("grblHAL", r"\[FIRMWARE:grblHAL", 100, speed=10, feed_along_motors=False, keeps_g92=True),
    "0.9-servo": Dialect("GRBL 0.9", r"\[0\.9", 17, tells_corexy=False),
    "1.1": Dialect("GRBL 1.1", r"\[VER:1\.1", 15, tells_power=True),
}


def dialect_of(profile: Profile) -> Dialect:
    return DIALECTS[profile.firmware_as(Grbl).variant]


def identify(said: str) -> Variant | None:
    return next((variant for variant, dialect in DIALECTS.items() if re.search(dialect.sign, said)), None)
