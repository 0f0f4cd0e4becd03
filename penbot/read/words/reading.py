"""From ink to text, all at once or stroke by stroke."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from penbot.errors import BadInput
from penbot.ink.arrays import Floats, Points
from penbot.ink.trace import Trace
from penbot.read.reader import Reader
from penbot.read.words.groups import Groups, group, joining
from penbot.read.words.language import Language
from penbot.read.words.page import survey
from penbot.read.words.results import Reading, Word, joined
from penbot.read.words.rows import ROW_COST, ROW_LINE_COST, Row, may_be_row, row_space_costs
from penbot.read.words.search import read_line
from penbot.read.words.shapes import Shapes, classify
from penbot.read.words.spacing import space_costs

__all__ = ["CONTEXTS", "Listener", "Reading", "Word", "read_text"]

CONTEXTS = ("geometry", "language")
_SCRIPT = 0.2  # With this share of its ink in joined strokes, a page is taken for joined writing.
_JOIN_AS_GAP = 0.4  # What a joined hand leaves where it does lift the pen, as between digits.
_OPEN_WORDS, _OPEN_STROKES, _RECENT_WORDS = 4, 120, 12


def read_text(
    trace: Trace, reader: Reader, alphabet: Sequence[str] | None = None, context: bool | Sequence[str] = True
) -> Reading:
    """`alphabet` limits the characters. `context` is all of CONTEXTS, none, or those named."""
    wanted = set(reader.alphabet if alphabet is None else alphabet)
    allowed = [character for character in reader.alphabet if character in wanted]
    if not allowed:
        raise BadInput("The reader knows no character of that alphabet. Name another, or train a model.")
    names = CONTEXTS if context is True else context or ()
    if not set(names) <= set(CONTEXTS):
        raise BadInput(f"There is no context {context!r}. Give a list of any of {' and '.join(CONTEXTS)}.")
    if not trace.stroke_count:
        return Reading()
    page = survey(trace)
    script = joining(page) > _SCRIPT
    lines = [group(page, line, script) for line in page.lines]
    shapes = [classify(groups, reader, allowed, script) for groups in lines]
    gaps = np.concatenate([_gaps_between_characters(*line) for line in zip(lines, shapes, strict=True)])
    every_gap, ends = np.concatenate([groups.gaps for groups in lines]), np.cumsum([len(g.gaps) for g in lines])

    def read_as(language: type[Language | Row], spaces: Floats) -> tuple[Reading, float]:
        parts = zip(lines, shapes, np.split(spaces, ends[:-1]), strict=True)
        read = [read_line(number, *part, allowed, names, language) for number, part in enumerate(parts)]
        return joined(reading for reading, _ in read), sum(cost for _, cost in read)

    words, cost = read_as(Language, space_costs(every_gap, gaps))
    if "language" in names and may_be_row(gaps, words.text):
        row, row_cost = read_as(Row, row_space_costs(every_gap, gaps))
        if row_cost + ROW_COST + ROW_LINE_COST * len(lines) < cost:
            return row
    return words


def _gaps_between_characters(groups: Groups, shapes: Shapes) -> Floats:
    """By a first reading, from shape alone."""
    path = groups.lattice.best_path(shapes.costs[:, 0] + shapes.parting[groups.lattice.first])
    starts = groups.lattice.first[path[1:]]
    return np.where(groups.joined[starts], _JOIN_AS_GAP, groups.gaps[starts])


class _Settled(NamedTuple):
    """A word, with what it takes to read it again."""

    before: Reading
    line: int
    strokes: dict[int, Points]

    def holds(self, point: complex) -> bool:
        """Whether a mark here may be the word's own."""
        ink = np.concatenate(list(self.strokes.values()))
        top, bottom = ink.imag.min(), ink.imag.max()
        return bool(ink.real.min() <= point.real <= ink.real.max() + (bottom - top) / 3) and (
            2 * top - bottom <= point.imag <= bottom
        )


class Listener:
    """Reads while the pen writes. Only the last few words are read again with each stroke; the rest are settled.

    A stroke that goes back to a recent word, as a late dot does, opens that word again.
    """

    def __init__(
        self, reader: Reader, alphabet: Sequence[str] | None = None, context: bool | Sequence[str] = True
    ) -> None:
        self._reader, self._alphabet, self._context = reader, alphabet, context
        self._settled = Reading()
        self._recent: deque[_Settled] = deque(maxlen=_RECENT_WORDS)
        self._open: dict[int, Points] = {}
        self._count = self._line = 0

    def add(self, stroke: ArrayLike) -> Reading:
        """All that has been written so far. A stroke is points x + iy, or rows that start with x and y."""
        points = np.asarray(stroke)
        points = points[:, 0] + 1j * points[:, 1] if points.ndim == 2 else points.astype(np.complex128)
        if len(points):
            while any(word.holds(points.mean()) for word in self._recent):
                self._settled, self._line, own = self._recent.pop()
                self._open = dict(sorted((self._open | own).items()))
        strokes = self._open | ({self._count: points} if len(points) else {})
        read = read_text(Trace.from_strokes(list(strokes.values())), self._reader, self._alphabet, self._context)
        numbers, self._count = list(strokes), self._count + 1
        words = [
            replace(word, strokes=tuple(numbers[own] for own in word.strokes), line=word.line + self._line)
            for word in read.words
        ]
        reading = joined([self._settled, Reading(read.alternatives, tuple(words))])
        while words and (len(words) > _OPEN_WORDS or len(strokes) > _OPEN_STROKES):
            word = words.pop(0)
            self._recent.append(_Settled(self._settled, word.line, {own: strokes.pop(own) for own in word.strokes}))
            self._settled = joined([self._settled, Reading(word.alternatives, (word,))])
            self._line = words[0].line if words else word.line
        self._open = dict(list(strokes.items())[-_OPEN_STROKES:])  # Any beyond these are stray dots.
        return reading
