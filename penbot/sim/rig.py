"""A Rig: the simulated mechanics between the motors and the paper, with their faults."""

from pathlib import Path
from typing import Literal

from pydantic import Field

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


class Rig(Table):
    format: Literal[1]
    name: str
    description: str = ""
    lost_steps: LostSteps | None = None
    dry_pen: DryPen | None = None


_RIGS = Catalogue(Rig, DATA / "sim", "rig")


def rig_names() -> list[str]:
    return _RIGS.names()


def load_rig(name_or_path: str | Path = DEFAULT_RIG) -> Rig:
    return _RIGS.load(name_or_path)
