"""The words of a text as ink, and how wide they are. Lengths are x-heights."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from penbot.grammar.derive import WordInk, derive
from penbot.grammar.glyphs import Word
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Floats
from penbot.page import cells
from penbot.page.drift import Drift
from penbot.page.text import Paragraph

Deriver = Callable[[Sequence[Word], Writer], list[WordInk]]
_LONGEST_RUN = 64  # A word is derived again whenever one letter fails, so a very long one is measured in runs.


class Edges(NamedTuple):
    """Where the eye puts the two sides of each character of a token."""

    left: Floats
    right: Floats

    @property
    def width(self) -> float:
        return float(self.right[-1] - self.left[0])


def runs_of(paragraphs: Sequence[Paragraph], vertical: bool) -> list[list[Word]]:
    """What to derive for each token."""
    return [
        cells.words_of(token, vertical)
        if token.square
        else [
            Word(token.characters[first : first + _LONGEST_RUN], token.number, first)
            for first in range(0, len(token.characters), _LONGEST_RUN)
        ]
        for paragraph in paragraphs
        for token in paragraph.tokens
    ]


def measure(
    paragraphs: Sequence[Paragraph], writer: Writer, vertical: bool, derived_by: Deriver = derive
) -> tuple[list[Edges], dict[Word, WordInk]]:
    """The edges of each token, and the ink that was derived to find them."""
    tokens = [token for paragraph in paragraphs for token in paragraph.tokens]
    runs = runs_of(paragraphs, vertical)
    words = [word for run in runs for word in run]
    inks = dict(zip(words, derived_by(words, writer), strict=True))
    if squares := [token for token in tokens if token.square]:
        derived = [inks.pop(word) for token in squares for word in runs[token.number]]
        gaps = Drift(writer).cell_gaps(np.array([token.number for token in squares], np.float64)).tolist()
        for token, ink in zip(squares, cells.in_cells(squares, derived, gaps, vertical), strict=True):
            runs[token.number] = [Word(token.characters, token.number)]
            inks[runs[token.number][0]] = ink
    if vertical:
        for word in (runs[token.number][0] for paragraph in paragraphs for token in cells.standing(paragraph.tokens)):
            inks[word] = cells.upright(inks[word], writer.style.slant_deg)
    return [_end_to_end([inks[word] for word in run]) for run in runs], inks


def _end_to_end(inks: list[WordInk]) -> Edges:
    if len(inks) == 1:
        return Edges(inks[0].left, inks[0].right)
    lefts, rights = [inks[0].left], [inks[0].right]
    for ink in inks[1:]:
        shift = rights[-1][-1] - ink.left[0]
        lefts.append(ink.left + shift)
        rights.append(ink.right + shift)
    return Edges(np.concatenate(lefts), np.concatenate(rights))
