"""What `job.json` holds in a `.penbot` file. A field that is added needs a default, for the files already made."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from penbot.ink.drawing import MOST_CELLS
from penbot.job.model import PEN_WIDTHS_MM
from penbot.machine.arm.profile import ArmProfile
from penbot.machine.profile import Profile
from penbot.machine.quality import Quality

FARTHEST_MM = 100_000
_MOST_HAND_FILES = 100

_Length = Annotated[float, Field(gt=0, le=FARTHEST_MM)]
_Place = Annotated[float, Field(ge=0, le=FARTHEST_MM)]
_Cells = Annotated[int, Field(ge=1, le=MOST_CELLS)]
_Machine = Annotated[
    Annotated[Profile, Tag("plotter")] | Annotated[ArmProfile, Tag("arm")],
    Discriminator(lambda table: "arm" if "joints" in (table if isinstance(table, dict) else dir(table)) else "plotter"),
]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class Version(_Record):
    format: int


class HandRecord(_Record):
    name: str
    seed: int
    variety: float | None
    joining: float | None
    files: int = Field(default=0, ge=0, le=_MOST_HAND_FILES)
    style: dict[str, float] = {}
    preferences: dict[str, Annotated[float, Field(ge=0, le=1e6)]] = {}


class GridRecord(_Record):
    corner_mm: tuple[_Place, _Place]
    cell_mm: tuple[_Length, _Length]
    step_mm: tuple[_Length, _Length]
    counts: tuple[_Cells, _Cells]


class PageRecord(_Record):
    width_mm: _Length
    height_mm: _Length
    rules_mm: tuple[float, ...]
    grid: GridRecord | None = None
    characters: tuple[str, ...]
    duration_s: float = Field(ge=0)


class PenRecord(_Record):
    number: int = Field(ge=1)
    name: str
    colour: str = Field(pattern=r"^#[0-9a-f]{6}$")
    pause: bool = False


class Manifest(_Record):
    format: Literal[1]
    text: str
    hand: HandRecord
    size_mm: _Length | None = None
    shrunk: bool = False
    pen_width_mm: float = Field(ge=PEN_WIDTHS_MM[0], le=PEN_WIDTHS_MM[1])
    profile: _Machine
    machine_named: bool
    heights_stated: bool = False
    quality: Quality = "normal"
    origin_mm: tuple[float, float]
    rotate_deg: float
    travel_mm: float = Field(ge=0)
    pages: list[PageRecord] = Field(min_length=1)
    pens: list[PenRecord] = []
    skipped: tuple[str, ...] = ()
    scale: float = Field(default=1.0, gt=0)
    file_stops: tuple[tuple[int, int], ...] = ()
