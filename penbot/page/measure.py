"""The words of a text as ink, and how wide they are. Lengths are x-heights."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from penbot.grammar.derive import WordInk, derive
from penbot.grammar.glyphs import Word
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Floats, starts_of
from penbot.ink.spool import OnDemand, Spool, batched
from penbot.page import cells
from penbot.page.drift import Drift
from penbot.page.text import Paragraph, Token

Deriver = Callable[[Sequence[Word], Writer], list[WordInk]]
_LONGEST_RUN = 64  # A word is derived again whenever one letter fails, so a very long one is measured in runs.
_BATCH_WEIGHT = 4000
_SEGMENT_BYTES = 100


class Edges(NamedTuple):
    """Where the eye puts the two sides of each character of a token."""

    left: Floats
    right: Floats

    @property
    def width(self) -> float:
        return float(self.right[-1] - self.left[0])


def runs_of(token: Token, vertical: bool) -> list[Word]:
    """What to derive for it."""
    if token.square:
        return cells.words_of(token, vertical)
    firsts = range(0, len(token.characters), _LONGEST_RUN)
    return [Word(token.characters[first : first + _LONGEST_RUN], token.number, first) for first in firsts]


class Measured:
    """The edges of each token, and the ink that was derived to find them, a batch at a time."""

    def __init__(
        self,
        paragraphs: Iterable[Paragraph],
        writer: Writer,
        vertical: bool,
        derived_by: Deriver = derive,
        batch_weight: int = _BATCH_WEIGHT,
    ) -> None:
        self._writer, self._derived_by = writer, derived_by
        self._inks = Spool[dict[Word, WordInk]](lambda inks: _SEGMENT_BYTES * sum(len(i.opens) for i in inks.values()))
        self._firsts: list[int] = []
        self.upright: list[bool] = []  # For each token: it takes no slant from the page.
        self.has_squares = False
        sides, counts = [], list[int]()
        for batch in batched(_stances(paragraphs, vertical), lambda one: one[0].weight, batch_weight):
            self._firsts.append(len(counts))
            edges, inks = _measure(batch, writer, vertical, derived_by)
            self._inks.append(inks)
            self.upright += [token.square or stands for token, stands in batch]
            self.has_squares |= any(token.square for token, _ in batch)
            sides.append([np.concatenate(side) for side in zip(*edges, strict=True)])
            counts += [len(one.left) for one in edges]
        (left, right), starts = np.concatenate(sides, axis=1), starts_of(counts)

        def edges_of(number: int) -> Edges:
            own = slice(starts[number], starts[number + 1])
            return Edges(left[own], right[own])

        self.edges: Sequence[Edges] = OnDemand(edges_of, range(len(counts)))

    def inks(self, words: Sequence[Word]) -> list[WordInk]:
        """A broken word is written afresh, so that each half starts and ends as a word does."""
        known = [self._inks[bisect_right(self._firsts, word.number) - 1].get(word) for word in words]
        return completed(words, known, self._derived_by, self._writer)


def completed(words: Sequence[Word], known: Sequence[WordInk | None], rest: Deriver, writer: Writer) -> list[WordInk]:
    lacking = [word for word, ink in zip(words, known, strict=True) if ink is None]
    derived = iter(rest(lacking, writer) if lacking else ())
    return [ink or next(derived) for ink in known]


def _stances(paragraphs: Iterable[Paragraph], vertical: bool) -> Iterator[tuple[Token, bool]]:
    """Each token, and whether it is Latin that stands across a column."""
    for paragraph in paragraphs:
        standing = set(cells.standing(paragraph.tokens) if vertical else ())
        yield from ((token, token in standing) for token in paragraph.tokens)


def _measure(
    batch: Sequence[tuple[Token, bool]], writer: Writer, vertical: bool, derived_by: Deriver
) -> tuple[list[Edges], dict[Word, WordInk]]:
    runs = {token: runs_of(token, vertical) for token, _ in batch}
    words = [word for run in runs.values() for word in run]
    inks = dict(zip(words, derived_by(words, writer), strict=True))
    if squares := [token for token in runs if token.square]:
        derived = [inks.pop(word) for token in squares for word in runs[token]]
        gaps = Drift(writer).cell_gaps(np.array([token.number for token in squares], np.float64)).tolist()
        for token, ink in zip(squares, cells.in_cells(squares, derived, gaps, vertical), strict=True):
            runs[token] = [Word(token.characters, token.number)]
            inks[runs[token][0]] = ink
    for word in (runs[token][0] for token, stands in batch if stands):
        inks[word] = cells.upright(inks[word], writer.style.slant_deg)
    return [_end_to_end([inks[word] for word in run]) for run in runs.values()], inks


def _end_to_end(inks: list[WordInk]) -> Edges:
    if len(inks) == 1:
        return Edges(inks[0].left, inks[0].right)
    lefts, rights = [inks[0].left], [inks[0].right]
    for ink in inks[1:]:
        shift = rights[-1][-1] - ink.left[0]
        lefts.append(ink.left + shift)
        rights.append(ink.right + shift)
    return Edges(np.concatenate(lefts), np.concatenate(rights))
