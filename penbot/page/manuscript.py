"""A text whose words are derived once, and then arranged on sheets at any size.

A long text is arranged a few sheets at a time. The lines of the last sheet, which may not be full yet, are carried
over and set again with those that follow. Drift is a function of place, so the ink is as if all were set at once.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from penbot.errors import BadInput
from penbot.grammar import keyed
from penbot.grammar.derive import WordInk, derive
from penbot.grammar.glyphs import Word
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Floats, Ints, Points, run_index
from penbot.ink.drawing import Drawing, Lettering
from penbot.page.compose import Composed, Place, compose
from penbot.page.drift import Drift
from penbot.page.lines import Line, break_lines
from penbot.page.measure import Deriver, Measured, completed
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
_SECTION_WEIGHT = 4000  # Two to four sheets.
_Fitted = TypeVar("_Fitted")
_Setter = Callable[[list[Line], list[WordInk], Place], Composed]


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
    runs_over: bool = False  # More of the text follows, with no form feed before it. `composed` may hold some of that.

    def is_tidy(self, sheets: int = 1) -> bool:
        """No word was forced apart, and it takes no more than these sheets, or those that form feeds ask for."""
        asked = np.cumsum([line.new_page for line in self.lines])[[bool(line.pieces) for line in self.lines]]
        within = self.sheet[-1] + self.runs_over < max(sheets, len(set(asked.tolist())))
        return within and not any(line.forced for line in self.lines)

    def pages(self) -> Iterator[Drawing]:
        line_starts = np.append(np.flatnonzero(np.diff(self.sheet, prepend=-1)), len(self.sheet))
        return (_drawing(self, first, end) for first, end in pairwise(line_starts))


class Manuscript:
    """The words keep their shapes at every size. `derived` holds any that a larger batch has made already."""

    def __init__(
        self,
        paragraphs: Sequence[Paragraph],
        writer: Writer,
        frame: Frame,
        derived: Mapping[Word, WordInk] | None = None,
    ) -> None:
        self._paragraphs, self._writer, self._frame, self._drift = paragraphs, writer, frame, Drift(writer)
        self._derive = _knowing(derived or {})
        self._measured = Measured(paragraphs, writer, frame.setup.vertical, self._derive)
        self._spaces = self._drift.spaces(np.arange(len(self._measured.edges), dtype=np.float64)).tolist()

    def arrange(self, size_mm: float, *, wrap: bool = True) -> Arrangement | None:
        """All of it. None if some character then fits on no sheet, or a line that may not wrap is too long."""
        return next(self._sections(size_mm, math.inf, wrap))

    def sections(self, size_mm: float) -> Iterator[Arrangement | None]:
        """Likewise, a few whole sheets at a time. Nothing follows a None."""
        return self._sections(size_mm, _SECTION_WEIGHT, wrap=True)

    def shrink(self, least_mm: float, sheets: int = 1, *, wrap: bool = True) -> Arrangement | None:
        """The largest tidy arrangement below the size that was asked for."""

        def tidy(size_mm: float) -> Arrangement | None:
            tried = self.arrange(size_mm, wrap=wrap)
            return tried if tried and tried.is_tidy(sheets) else None

        return largest(tidy, least_mm, self._frame.setup.x_height_mm)

    def rewrite(self, arrangement: Arrangement, takes: Mapping[int, int]) -> Arrangement:
        """With fresh ink for the tokens of these numbers, each in the room that it had. Take 0 is the first ink."""

        def afresh(words: Sequence[Word], writer: Writer) -> list[WordInk]:
            seeds = {number: keyed.offspring(writer.seed, "take", take) for number, take in takes.items() if take}
            return self._derive([word._replace(seed=seeds.get(word.number)) for word in words], writer)

        measured = Measured(self._paragraphs, self._writer, self._frame.setup.vertical, afresh)
        _, set_down = self._lines(size_mm := arrangement.size_mm)
        lines = _written(arrangement.lines)
        fresh = set_down(lines, measured.inks(_words(lines)), self._among_neighbours(lines, Place()))
        chosen = np.array([bool(takes.get(piece.token.number)) for line in lines for piece in line.pieces])
        area, baseline_mm = self._frame.area, arrangement.baseline_mm
        rise, fall = (baseline_mm - area.top_mm) / size_mm, (area.bottom_mm - baseline_mm) / size_mm
        return replace(arrangement, composed=splice(arrangement.composed, fresh, chosen, rise, fall))

    def _sections(self, size_mm: float, weight: float, wrap: bool) -> Iterator[Arrangement | None]:
        (setup, area, _), (coming, set_down) = self._frame, self._lines(size_mm)
        lines: list[Line] = []
        inks: list[WordInk] = []
        place, ended = Place(), False
        while not ended:
            # At least as much again as was carried over, so that a sheet of any size takes linear time.
            added, ended = _take(coming, max(weight, sum(map(_weight, lines))))
            if not (wrap or all(line.indented for line in added)):
                yield None
                return
            lines, inks = lines + added, inks + self._measured.inks(_words(added))
            written = _written(lines)
            composed = set_down(written, inks, self._among_neighbours(written, place))
            stacked = stack(lines, composed, self._drift, setup, area, size_mm, place.line, self._measured.has_squares)
            if stacked is None or composed.squeeze.min() < _LEAST_SQUEEZE:
                yield None
                return
            sheet, baseline_mm = stacked
            if ended:
                yield Arrangement(self._frame, lines, composed, sheet, baseline_mm, size_mm)
            elif done := int(np.searchsorted(sheet, sheet[-1])):
                rows = [at for at, line in enumerate(lines) if line.pieces]
                cut = rows[done - 1] + 1
                runs_over = not any(line.new_page for line in lines[cut : rows[done] + 1])
                yield Arrangement(
                    self._frame, lines[:cut], composed, sheet[:done], baseline_mm[:done], size_mm, runs_over
                )
                openers = [place.line + at for at, line in enumerate(written[:done]) if line.indented]
                place = Place(place.line + done, max(openers, default=place.opened))
                lines, inks = lines[cut:], inks[sum(len(line.pieces) for line in written[:done]) :]

    def _among_neighbours(self, written: list[Line], place: Place) -> Place:
        """The text's two ends count as neighbours."""
        first, last, upright = written[0].pieces[0], written[-1].pieces[-1], self._measured.upright
        return place._replace(
            after_upright=first.first == 0 and upright[first.token.number - 1],
            before_upright=last.end == len(last.token.characters) and upright[(last.token.number + 1) % len(upright)],
        )

    def _lines(self, size_mm: float) -> tuple[Iterator[Line], _Setter]:
        """The lines, and the way to set ink along those that have any."""
        setup, area, reach_mm = self._frame
        width_mm, drift, edges, spaces = area.right_mm - area.left_mm, self._drift, self._measured.edges, self._spaces
        if side_mm := setup.squared_mm:
            row = Cells(round(width_mm / side_mm), side_mm / size_mm, reach_mm / size_mm + _CELL_INSET, setup.align)
            rows = fill_rows(self._paragraphs, edges, row)
            return rows, lambda lines, inks, place: compose_rows(lines, inks, drift, row, place.line)
        width, ruled = width_mm / size_mm, setup.ruled_mm is not None
        broken = break_lines(self._paragraphs, edges, spaces, max(width - _LINE_RESERVE, width * 0.8))
        return broken, lambda lines, inks, place: compose(lines, inks, spaces, drift, width, setup.align, ruled, place)


def largest(attempt: Callable[[float], _Fitted | None], least_mm: float, too_large_mm: float) -> _Fitted | None:
    """What `attempt` makes at the largest size at which it succeeds."""
    if (best := attempt(least_mm)) is None:
        return None
    # Sizes are whole hundredths of a millimetre, so the one reported can be asked for again.
    while least_mm < (size_mm := round((least_mm * too_large_mm) ** 0.5, 2)) < too_large_mm:
        if (tried := attempt(size_mm)) is None:
            too_large_mm = size_mm
        else:
            best, least_mm = tried, size_mm
    return best


def _knowing(known: Mapping[Word, WordInk]) -> Deriver:
    return lambda words, writer: completed(words, [known.get(word) for word in words], derive, writer)


def _take(coming: Iterator[Line], weight: float) -> tuple[list[Line], bool]:
    """Lines until they pass this weight, and whether they ran out first."""
    lines = []
    for line in coming:
        lines.append(line)
        if (weight := weight - _weight(line)) < 0:
            return lines, False
    return lines, True


def _weight(line: Line) -> int:
    return sum(piece.token.weight * (piece.end - piece.first) // len(piece.token.characters) for piece in line.pieces)


def _written(lines: list[Line]) -> list[Line]:
    return [line for line in lines if line.pieces]


def _words(lines: list[Line]) -> list[Word]:
    return [piece.word for line in lines for piece in line.pieces]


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
