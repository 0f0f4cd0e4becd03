"""A Rig: the simulated mechanics between the motors and the paper, with their faults."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from penbot.files import DATA
from penbot.machine.catalogue import Catalogue, Table

DEFAULT_RIG = "ideal"


class Mishap(Table):
    """A fault that strikes after a length of ink, and again and again: the rig can't know how long a job is."""

    after_ink_mm: float = Field(ge=0, strict=True)
    every_ink_mm: float = Field(ge=1, strict=True)


class LostSteps(Mishap):
    """Each motor stalls for its next so many millimetres in one direction, given by the sign."""

    x_mm: float = Field(default=0, ge=-1000, le=1000, strict=True)
    y_mm: float = Field(default=0, ge=-1000, le=1000, strict=True)


class DryPen(Mishap):
    length_mm: float = Field(gt=0, strict=True)


class Backlash(Table):
    """On turning back, each motor goes this far before the pen follows."""

    play_mm: float = Field(gt=0, le=10, strict=True)


class Resonance(Table):
    """The pen hangs from the motors on a damped spring."""

    frequency_hz: float = Field(ge=1, le=200, strict=True)
    damping: float = Field(ge=0.001, le=0.99, strict=True)  # As a share of critical damping.


class ServoLag(Table):
    """The least time for the pen's whole swing: in seconds, or as a multiple of what the profile allows."""

    swing_s: float | None = Field(default=None, ge=0.001, le=10, strict=True)
    swing_ratio: float | None = Field(default=None, ge=0.01, le=100, strict=True)

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if (self.swing_s is None) == (self.swing_ratio is None):
            raise ValueError("give either swing_s or swing_ratio")
        return self


class Accident(Table):
    """A fault of the link or the board. It strikes once, so that a resumed job can finish."""

    after_ink_mm: float = Field(ge=0, strict=True)


class LineNoise(Accident):
    """One bit is flipped in each of some of the next bytes, in both directions, for a second at the most."""

    span_bytes: int = Field(ge=1, le=100_000, strict=True)
    flips: int = Field(ge=1, le=100_000, strict=True)
    seed: int = Field(default=0, strict=True)


class Rig(Table):
    format: Literal[1]
    name: str
    description: str = ""
    lost_steps: LostSteps | None = None
    dry_pen: DryPen | None = None
    backlash: Backlash | None = None
    resonance: Resonance | None = None
    servo_lag: ServoLag | None = None
    line_noise: LineNoise | None = None
    disconnection: Accident | None = None
    reset: Accident | None = None


_RIGS = Catalogue(Rig, DATA / "sim", "rig")


def rig_names() -> list[str]:
    return _RIGS.names()


def load_rig(name_or_path: str | Path = DEFAULT_RIG) -> Rig:
    return _RIGS.load(name_or_path)
