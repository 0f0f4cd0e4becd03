"""The Drawing: what one sheet is meant to show.

Page coordinates are millimetres from the sheet's top left corner, x right and y down.
"""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from penbot.ink import bezier
from penbot.ink.arrays import Floats, Ints, Points, in_batches, ranges, run_index, starts_of
from penbot.ink.trace import Trace
from penbot.phrases import printable

NO_CHARACTER = -1
MOST_CELLS = 500  # Along one side of a grid.
USUAL_PRESSURE = 0.75  # The line is one pen width wide at this pressure.
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Grid:
    """Printed cells. Each pair is across, then down."""

    corner_mm: tuple[float, float]  # The top left one.
    cell_mm: tuple[float, float]
    step_mm: tuple[float, float]  # More than the cell, where gaps part the rows or the columns.
    counts: tuple[int, int]

    def edges_mm(self, axis: int) -> Floats:
        """(cells, 2) where each column (axis 0) or row (axis 1) starts and ends."""
        starts_mm = self.corner_mm[axis] + self.step_mm[axis] * np.arange(self.counts[axis])
        return starts_mm[:, None] + np.array([0, self.cell_mm[axis]])

    def lines_mm(self) -> Points:
        """(lines, 2) ends. The lines between cells don't cross the gaps, but those of the frame do."""
        lines = []
        for axis, (across, along) in enumerate([(1, 1j), (1j, 1)]):
            places, spans = self.edges_mm(axis).ravel(), self.edges_mm(1 - axis)
            whole = spans.ravel()[None, [0, -1]]
            parted = self.step_mm[1 - axis] > self.cell_mm[1 - axis]
            for at, ends in (np.unique(places[1:-1].round(6)), spans if parted else whole), (places[[0, -1]], whole):
                lines.append((across * at[:, None, None] + along * ends).reshape(-1, 2))
        return np.concatenate(lines)


@dataclass(frozen=True)
class Sheet:
    width_mm: float
    height_mm: float
    rules_mm: tuple[float, ...] = ()  # Lines already printed on the paper: previews show them, pens never draw them.
    grid: Grid | None = None  # Likewise.

    def printed_mm(self) -> Points:
        """(lines, 2) the ends of all that is printed: each line is level or plumb, and runs right or down."""
        rules_mm = 1j * np.array(self.rules_mm)[:, None] + np.array([0, self.width_mm])
        return np.concatenate([rules_mm, self.grid.lines_mm()]) if self.grid else rules_mm


@dataclass(frozen=True)
class NamedPen:
    number: int  # Counted from 1: it draws the strokes whose `pen` is one less.
    name: str
    colour: str  # "#rrggbb"
    pause: bool = False  # A machine that changes its own pens stops before this one too.

    def __post_init__(self) -> None:
        """The name comes from a file, and goes to terminals and into XML."""
        object.__setattr__(self, "name", printable(self.name)[:_LONGEST_NAME])

    def __str__(self) -> str:
        return f"pen {self.number}" + f" ({self.name})" * (self.name not in ("", str(self.number)))


@dataclass(frozen=True, eq=False)
class Lettering:
    """What a drawing says: one row for each written character, in reading order. Spaces have none."""

    characters: tuple[str, ...] = ()  # Composed (NFC): a letter with its accents is one character.
    word: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # Counted from 0 on each sheet.
    line: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    origin_mm: Points = field(default_factory=lambda: np.zeros(0, np.complex128))  # Its left end, on the baseline.
    x_height_mm: Floats = field(default_factory=lambda: np.zeros(0))

    def words(self) -> list[str]:
        starts = starts_of(np.bincount(self.word))
        return ["".join(self.characters[first:end]) for first, end in pairwise(starts)]


@dataclass(frozen=True, eq=False)
class Samples:
    """Points along a drawing's strokes, with where on the curves each was taken."""

    trace: Trace
    segment: Ints
    pressure: Floats


@dataclass(frozen=True, eq=False)
class Drawing:
    """Strokes of cubic Béziers, in the order and direction that they are written.

    Within a stroke each segment starts where the last one ended. A stroke may pass through several
    characters, and a character's dots and crosses may come after the rest of its word.
    """

    sheet: Sheet
    controls_mm: Points  # (segments, 4)
    stroke_starts: Ints  # (strokes + 1,) offsets into the segments
    pressure: Floats  # (segments, 2) at each end: 0 barely touching, 1 full
    character: Ints  # (segments,) row of `lettering`, or NO_CHARACTER
    pen: Ints  # (strokes,)
    lettering: Lettering = field(default_factory=Lettering)

    @property
    def stroke_count(self) -> int:
        return len(self.stroke_starts) - 1

    @property
    def size_bytes(self) -> int:
        """Roughly, in memory."""
        return self.controls_mm.nbytes + self.pressure.nbytes + self.character.nbytes

    @property
    def ink_mm(self) -> float:
        return float(in_batches(bezier.lengths, self.controls_mm).sum())

    @property
    def travel_mm(self) -> float:
        """Between the strokes."""
        inner = self.stroke_starts[1:-1]
        return float(np.abs(self.controls_mm[inner, 0] - self.controls_mm[inner - 1, 3]).sum())

    def taking(self, strokes: Ints) -> "Drawing":
        """Only these strokes, in this order. The lettering stays whole."""
        counts = np.diff(self.stroke_starts)[strokes]
        segments = ranges(self.stroke_starts[strokes], counts)
        return replace(
            self,
            controls_mm=self.controls_mm[segments],
            stroke_starts=starts_of(counts),
            pressure=self.pressure[segments],
            character=self.character[segments],
            pen=self.pen[strokes],
        )

    def by_pen(self) -> dict[int, "Drawing"]:
        """What each pen draws, by its number from 1."""
        return {pen + 1: self.taking(np.flatnonzero(self.pen == pen)) for pen in np.unique(self.pen).tolist()}

    def sample(self, tolerance_mm: float = 0.01) -> Samples:
        """Polylines that stay within `tolerance_mm` of the curves."""
        chords = bezier.chord_counts(self.controls_mm, tolerance_mm)
        opens_stroke = np.zeros(len(chords), np.int64)
        opens_stroke[self.stroke_starts[:-1]] = 1
        starts = starts_of(chords + opens_stroke)
        segment = run_index(starts)
        t = ranges(1 - opens_stroke, chords + opens_stroke) / chords[segment]
        return Samples(
            Trace(bezier.point_at(self.controls_mm[segment], t), starts[self.stroke_starts]),
            segment,
            self.pressure[segment, 0] * (1 - t) + self.pressure[segment, 1] * t,
        )
