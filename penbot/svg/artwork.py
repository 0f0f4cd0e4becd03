"""What an SVG file shows, as lines for pens. Page millimetres, from the top left corner, y down."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import Floats, Ints
from penbot.svg.curves import Curves

if TYPE_CHECKING:
    from shapely.geometry.base import BaseGeometry

PenChoice = Literal["auto", "layers", "colours"]
Side = Literal["start", "middle", "end"]
LEAST_HATCH_MM = 0.05


@dataclass(frozen=True)
class Hatch:
    """Parallel lines that stand for a fill."""

    spacing_mm: float = 1.0
    angle_deg: float = 45.0  # Anticlockwise from level, as seen on the sheet.
    scale: float = 1.0  # By which the artwork will be enlarged. The spacing is meant after that.

    def __post_init__(self) -> None:
        if not (LEAST_HATCH_MM <= self.spacing_mm < math.inf and math.isfinite(self.angle_deg)):
            raise BadInput(f"Hatch lines need a finite angle and a spacing of {LEAST_HATCH_MM:g} mm or more.")


@dataclass(frozen=True)
class Pen:
    name: str
    colour: str  # "#rrggbb"
    number: int | None = None  # The one that its layer's name starts with, as for AxiDraw.
    pause: bool = False  # Its layer asks for a stop before it, even if the pen stays the same.


class Span(NamedTuple):
    """Where a line of text changes its pen, its size or its level."""

    first: int  # How many letters come before it, spaces aside.
    pen: int
    drop: float  # Below the baseline, in the line's units.
    scale: float


@dataclass(frozen=True, eq=False)
class TextRun:
    """One line of `<text>`. Its anchor and size are in its own units, which `matrix` takes to the page."""

    text: str
    anchor: complex  # On the baseline.
    side: Side  # The part of the line that lies at the anchor.
    font_size: float  # The em.
    matrix: Floats  # (2, 3)
    pen: int
    clip: BaseGeometry | None = None  # On the page. Only what lies within it shows.
    spans: tuple[Span, ...] = ()

    @property
    def pens(self) -> set[int]:
        return {self.pen, *(span.pen for span in self.spans)}

    def with_pens(self, renamed: list[int]) -> TextRun:
        """Letters whose pen becomes -1 take their room, and are not drawn."""
        spans = tuple(span._replace(pen=renamed[span.pen]) for span in self.spans)
        return replace(self, pen=renamed[self.pen], spans=spans)


@dataclass(frozen=True, eq=False)
class Artwork:
    width_mm: float
    height_mm: float
    curves: Curves  # In document order.
    pen: Ints  # (subpaths,) index into `pens`
    pens: tuple[Pen, ...]
    texts: tuple[TextRun, ...] = ()
    skipped: tuple[str, ...] = ()  # Sentences that name what can't be drawn.

    def placed(self, scale: float, offset_mm: complex) -> Artwork:
        """Scaled about the top left corner, then moved. The size is scaled too."""
        move = np.array([[scale, 0, offset_mm.real], [0, scale, offset_mm.imag], [0, 0, 1]])

        def moved(run: TextRun) -> TextRun:
            clip = run.clip
            if clip is not None:
                import shapely

                clip = shapely.transform(clip, lambda points: points * scale + move[:2, 2])
            return replace(run, matrix=move[:2] @ np.vstack([run.matrix, [0, 0, 1]]), clip=clip)

        return replace(
            self,
            width_mm=self.width_mm * scale,
            height_mm=self.height_mm * scale,
            curves=replace(self.curves, controls=self.curves.controls * scale + offset_mm),
            texts=tuple(map(moved, self.texts)),
        )
