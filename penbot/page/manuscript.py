"""A text whose words are derived once, and then arranged on sheets at any size."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from penbot.errors import BadInput
from penbot.grammar import keyed
from penbot.grammar.derive import WordInk, derive
from penbot.grammar.glyphs import Word
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Floats, Ints, Points, run_index
from penbot.ink.drawing import Drawing, Lettering
from penbot.page.compose import Composed, compose
from penbot.page.drift import Drift
from penbot.page.lines import Line, break_lines
from penbot.page.measure import Deriver, measure
from penbot.page.setup import Area, PageSetup
from penbot.page.splice import splice
from penbot.page.squared import Cells, compose_rows, fill_rows
from penbot.page.stack import stack
from penbot.page.text import Paragraph

_PEN_REACH = 0.65  # From the centre-line, in pen widths: a pen that is pressed spreads.
_LEAST_PEN_REACH_MM = 0.3  # So that all ordinary pens get the same layout.
_LINE_RESERVE = 1.5  # In x-heights, for the slant and the drifting margin.
_LEAST_SQUEEZE = 0.7
_CELL_INSET = 0.04  # In x-heights, beyond the reach of the pen.


class Frame(NamedTuple):
    """Where the middle of the pen may go."""

    setup: PageSetup
    area: Area
    reach_mm: float

    @classmethod
    def of(cls, setup: PageSetup, pen_width_mm: float) -> "Frame":
        reach_mm = max(_PEN_REACH * pen_width_mm, _LEAST_PEN_REACH_MM)
        if setup.squared_mm and reach_mm > setup.squared_mm / 4:
            raise BadInput(
                f"A pen of {pen_width_mm:g} mm is too wide for cells of {setup.squared_mm:g} mm. Use a finer one."
            )
        # Each cell keeps the pen inside itself.
        inset_mm = 0 if setup.squared_mm else reach_mm
        area = Area(*(np.array(setup.writing_area) + inset_mm * np.array([1, 1, -1, -1])).tolist())
        if area.left_mm >= area.right_mm or area.top_mm >= area.bottom_mm:
            raise BadInput(
                f"The margins leave no room for a pen of {pen_width_mm:g} mm. Use smaller ones, or a finer pen."
            )
        return cls(setup, area, reach_mm)


@dataclass(frozen=True, eq=False)
class Arrangement:
    frame: Frame
    lines: list[Line]
    composed: Composed
    sheet: Ints  # (lines with ink,)
    baseline_mm: Floats
    size_mm: float

    def is_tidy(self, sheets: int = 1) -> bool:
        """No word was forced apart, and it takes no more than these sheets, or those that form feeds ask for."""
        asked = np.cumsum([line.new_page for line in self.lines])[[bool(line.pieces) for line in self.lines]]
        return self.sheet[-1] < max(sheets, len(set(asked.tolist()))) and not any(line.forced for line in self.lines)

    def pages(self) -> list[Drawing]:
        line_starts = np.append(np.flatnonzero(np.diff(self.sheet, prepend=-1)), len(self.sheet))
        return [_drawing(self, first, end) for first, end in pairwise(line_starts)]


class Manuscript:
    """The words keep their shapes at every size. `derived` holds any that a larger batch has made already."""

    def __init__(
        self, paragraphs: list[Paragraph], writer: Writer, frame: Frame, derived: Mapping[Word, WordInk] | None = None
    ) -> None:
        self._paragraphs, self._writer, self._frame, self._drift = paragraphs, writer, frame, Drift(writer)
        self._derived = derived or {}
        self._edges, self._inks = measure(paragraphs, writer, frame.setup.vertical, self._derive)
        self._spaces = self._drift.spaces(np.arange(len(self._edges), dtype=np.float64)).tolist()

    def arrange(self, size_mm: float, *, wrap: bool = True) -> Arrangement | None:
        """None if at this size some character fits on no sheet, or a line that may not wrap is too long."""
        lines, set_down = self._lines(size_mm)
        if not (wrap or all(line.indented for line in lines)):
            return None
        # A broken word is written afresh, so that each half starts and ends as a word does.
        composed = set_down(_completed(_words(lines), self._inks, derive, self._writer))
        stacked = stack(lines, composed, self._drift, self._frame.setup, self._frame.area, size_mm)
        if stacked is None or composed.squeeze.min() < _LEAST_SQUEEZE:
            return None
        return Arrangement(self._frame, lines, composed, *stacked, size_mm)

    def shrink(self, least_mm: float, sheets: int = 1, *, wrap: bool = True) -> Arrangement | None:
        """The largest tidy arrangement below the size that was asked for."""
        too_large_mm = self._frame.setup.x_height_mm
        best = self.arrange(least_mm, wrap=wrap)
        if best is None or not best.is_tidy(sheets):
            return None
        # Sizes are whole hundredths of a millimetre, so the one reported can be asked for again.
        while best.size_mm < (size_mm := round((best.size_mm * too_large_mm) ** 0.5, 2)) < too_large_mm:
            tried = self.arrange(size_mm, wrap=wrap)
            best, too_large_mm = (tried, too_large_mm) if tried and tried.is_tidy(sheets) else (best, size_mm)
        return best

    def rewrite(self, arrangement: Arrangement, takes: Mapping[int, int]) -> Arrangement:
        """With fresh ink for the tokens of these numbers, each in the room that it had. Take 0 is the first ink."""

        def afresh(words: Sequence[Word], writer: Writer) -> list[WordInk]:
            seeds = {number: keyed.offspring(writer.seed, "take", take) for number, take in takes.items() if take}
            return self._derive([word._replace(seed=seeds.get(word.number)) for word in words], writer)

        _, inks = measure(self._paragraphs, self._writer, self._frame.setup.vertical, afresh)
        lines, set_down = self._lines(size_mm := arrangement.size_mm)
        fresh = set_down(_completed(_words(lines), inks, afresh, self._writer))
        chosen = np.array([bool(takes.get(piece.token.number)) for line in lines for piece in line.pieces])
        area, baseline_mm = self._frame.area, arrangement.baseline_mm
        rise, fall = (baseline_mm - area.top_mm) / size_mm, (area.bottom_mm - baseline_mm) / size_mm
        return replace(arrangement, composed=splice(arrangement.composed, fresh, chosen, rise, fall))

    def _derive(self, words: Sequence[Word], writer: Writer) -> list[WordInk]:
        return _completed(words, self._derived, derive, writer)

    def _lines(self, size_mm: float) -> tuple[list[Line], Callable[[list[WordInk]], Composed]]:
        """The lines, and the way to set ink along them."""
        setup, area, reach_mm = self._frame
        width_mm, drift = area.right_mm - area.left_mm, self._drift
        if side_mm := setup.squared_mm:
            row = Cells(round(width_mm / side_mm), side_mm / size_mm, reach_mm / size_mm + _CELL_INSET, setup.align)
            lines, slots = fill_rows(self._paragraphs, self._edges, row)
            return lines, lambda inks: compose_rows(_written(lines), slots, inks, drift, row)
        width, ruled = width_mm / size_mm, setup.ruled_mm is not None
        lines = break_lines(self._paragraphs, self._edges, self._spaces, max(width - _LINE_RESERVE, width * 0.8))
        return lines, lambda inks: compose(_written(lines), inks, self._spaces, drift, width, setup.align, ruled)


def _written(lines: list[Line]) -> list[Line]:
    return [line for line in lines if line.pieces]


def _words(lines: list[Line]) -> list[Word]:
    return [piece.word for line in lines for piece in line.pieces]


def _completed(words: Sequence[Word], known: Mapping[Word, WordInk], rest: Deriver, writer: Writer) -> list[WordInk]:
    lacking = [word for word in words if word not in known]
    derived = iter(rest(lacking, writer) if lacking else ())
    return [known.get(word) or next(derived) for word in words]


def _drawing(arrangement: Arrangement, first: int, end: int) -> Drawing:
    setup, area, _ = arrangement.frame
    sheet, vertical = setup.sheet, setup.vertical
    composed, baseline_mm = arrangement.composed, arrangement.baseline_mm[first:end]
    segment_starts, character_starts = (
        composed.segment_starts[first : end + 1],
        composed.character_starts[first : end + 1],
    )
    segments, characters = slice(*segment_starts[[0, -1]]), slice(*character_starts[[0, -1]])
    line = run_index(character_starts)

    def on_sheet(points: Points, lines: Ints) -> Points:
        points_mm = points.conj() * arrangement.size_mm + (area.left_mm + 1j * baseline_mm[lines])
        return sheet.width_mm + 1j * points_mm if vertical else points_mm

    stroke_starts = np.flatnonzero(np.append(composed.opens[segments], True))
    return Drawing(
        sheet,
        on_sheet(composed.controls[segments], run_index(segment_starts)[:, None]),
        stroke_starts,
        composed.pressure[segments],
        composed.character[segments] - character_starts[0],
        np.zeros(len(stroke_starts) - 1, np.int64),
        Lettering(
            composed.characters[characters],
            composed.word[characters] - composed.word[character_starts[0]],
            line,
            on_sheet(composed.origin[characters], line),
            composed.size[characters] * arrangement.size_mm,
        ),
    )
