"""Reading a long capture against its text a few sheets at a time, so that memory does not grow with it.

A text doesn't say where its pages break. So some sheets are read as one, each below the last, with the opening of the
next sheet under them, against rather more of the text than their ink can hold. Where that opening is found in the
text, the next passage starts. If much is misread, a sheet may be lost or out of place, and a wider view is taken.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from penbot.check.chinese import Chinese
from penbot.check.judge import refuse_oversized
from penbot.check.letters import Letters, Reached
from penbot.check.report import Fault
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Floats, starts_of
from penbot.ink.labelled import join
from penbot.ink.trace import Trace
from penbot.page.setup import USUAL_SIZE_MM
from penbot.page.text import Paragraph, read_paragraphs
from penbot.read.cells import LETTER_INK
from penbot.read.preprocess import distance_along
from penbot.read.upright import opening, steadied

# Amounts of text are weights: one for a Latin letter, and more for a square character.
_VIEWS = (1400, 300), (4000, 3000)  # The least that is read at once, and the text to spare: first narrow, then wide.
_NEXT_OPENING = 150
_LAST_SPARE = 10_000  # Text that lies further beyond the last ink is missing, with no need to look.
_GROWTHS = 1, 2, 4
_GARBLED = 0.05
_BETWEEN_PAGES_MM = 30.0
_LETTER_MM = LETTER_INK * USUAL_SIZE_MM


class Passage(NamedTuple):
    sheets: range
    ink: Trace
    rows: range  # Of the text's characters.
    faults: list[tuple[int, Fault]]  # Each with its sheet, and placed on that.
    lines: int
    vertical: bool


def text_of(text: str, paragraphs: Sequence[Paragraph], writers: Sequence[Writer]) -> Letters | Chinese:
    square = any(token.square for paragraph in paragraphs for token in paragraph.tokens)
    return Chinese(paragraphs, writers) if square else Letters(text, writers)


class Passages:
    """The sheets are upright, at the usual size, and have their ink's corner at zero."""

    def __init__(self, sheets: Sequence[Trace], paragraphs: Sequence[Paragraph], whole: Letters | Chinese) -> None:
        self._sheets, self._whole = sheets, whole
        self._spelt: list[str] = []  # Each character as it was typed, with the white space before it.
        weights: list[int] = []
        for paragraph in paragraphs:
            for at, token in enumerate(paragraph.tokens):
                cuts = [0, *token.offsets[1:], None]
                own = [token.source[first:end] for first, end in pairwise(cuts)]
                self._spelt += ["\n" * (at == 0) + token.before + own[0], *own[1:]]
                weights += [token.weight // len(own)] * len(own)
        self._weights = starts_of(weights)
        self._ink_mm: Floats = np.cumsum([0, *(distance_along(steadied(one, USUAL_SIZE_MM))[-1] for one in sheets)])

    def __iter__(self) -> Iterator[Passage]:
        sheet = row = line = 0
        # At first the whole tells how much a millimetre of ink says, within reason. Then what was read tells.
        rate = float(np.clip(self._weights[-1] * _LETTER_MM / max(self._ink_mm[-1], 1), 0.5, 2.5)) / _LETTER_MM
        while sheet < len(self._sheets):
            for least, spare in _VIEWS:
                passage = self._read(sheet, row, rate, least, spare)
                wrong = sum(fault.kind != "missing" for _, fault in passage.faults)
                if (clean := wrong <= _GARBLED * len(passage.rows)) or passage.sheets.stop == len(self._sheets):
                    break
            lined = [(on, replace(one, line=one.line and one.line + line)) for on, one in passage.faults]
            yield passage._replace(faults=lined)
            ink_mm = self._ink_mm[passage.sheets.stop] - self._ink_mm[sheet]
            if clean and len(passage.faults) < _GARBLED * len(passage.rows):
                rate = (self._weights[passage.rows.stop] - self._weights[row]) / max(ink_mm, 1)
            sheet, row, line = passage.sheets.stop, passage.rows.stop, line + passage.lines

    def _read(self, first: int, row: int, rate: float, least: int, spare: int) -> Passage:
        count, total = len(self._sheets), len(self._spelt)
        said = (self._ink_mm - self._ink_mm[first]) * rate
        end = count if said[-1] < 1.5 * least else min(int(np.searchsorted(said, least)), count)
        sheets = list(self._sheets[first:end])
        if row == total:
            stray = Fault("stray", 0, 0, "there is more ink after it, on another sheet", total - 1)
            return Passage(
                range(first, end), sheets[0], range(row, row), [(on, stray) for on in range(first, end)], 0, False
            )
        for sheet in self._sheets[end:]:  # A sheet may hold only a word.
            sheets.append(opening(sheet, _NEXT_OPENING * _LETTER_MM))
            if said[first + len(sheets)] - said[end] > _NEXT_OPENING:
                break
        tops_mm = np.cumsum([0, *(sheet.points_mm.imag.max() + _BETWEEN_PAGES_MM for sheet in sheets)])
        ink = join(
            [replace(one, points_mm=one.points_mm + 1j * top) for one, top in zip(sheets, tops_mm, strict=False)]
        )
        refuse_oversized(steady := steadied(ink, USUAL_SIZE_MM))
        borders_mm = tops_mm[1 : end - first + 1] - _BETWEEN_PAGES_MM / 2
        until_mm = borders_mm[-1] if end < count else np.inf

        wanted = 1.1 * said[end] + (_NEXT_OPENING + spare if end < count else _LAST_SPARE)
        for growth in _GROWTHS:
            last = min(int(np.searchsorted(self._weights, self._weights[row] + growth * wanted)), total)
            reached, vertical = self._judged(steady, row, last, until_mm)
            left = self._weights[last] - self._weights[row + reached.rows]
            if last == total or end == count or left > _NEXT_OPENING:
                break  # Or else the ink said more than it seemed to, and the text ran out.
        faults, stop = [replace(one, index=row + (one.index or 0)) for one in reached.faults], row + reached.rows
        if end == count:
            at_mm = steady.points_mm[-1]
            faults += [
                Fault("missing", at_mm.real, at_mm.imag, "it is not in the ink", at) for at in range(last, total)
            ]
            stop = total
        on_sheet = np.searchsorted(borders_mm[:-1], [fault.y_mm for fault in faults]).tolist()
        placed = [
            (first + on, replace(one, y_mm=one.y_mm - tops_mm[on])) for on, one in zip(on_sheet, faults, strict=True)
        ]
        return Passage(
            range(first, end), join(sheets[: end - first]), range(row, stop), placed, reached.lines, vertical
        )

    def _judged(self, ink: Trace, first: int, end: int, until_mm: float) -> tuple[Reached, bool]:
        """Against these rows of the text; and whether the ink is in columns."""
        text = self._whole
        if end - first < len(self._spelt):
            typed, writer = "".join(self._spelt[first:end]).lstrip(), text.writers[0]
            text = text_of(typed, read_paragraphs(typed, writer.can_write, writer.name), text.writers)
        if isinstance(text, Letters):
            return text.faults(ink, until_mm), False
        vertical = text.in_columns(ink, USUAL_SIZE_MM)
        return text.faults(ink, USUAL_SIZE_MM, vertical, until_mm), vertical
