"""The words of a text as ink, and how wide they are. Lengths are x-heights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from penbot.grammar.derive import WordInk, derive
from penbot.grammar.glyphs import Word
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Floats
from penbot.page.text import Token

_LONGEST_RUN = 64  # A word is derived again whenever one letter fails, so a very long one is measured in runs.


class Edges(NamedTuple):
    """Where the eye puts the two sides of each character of a token."""

    left: Floats
    right: Floats

    @property
    def width(self) -> float:
        return float(self.right[-1] - self.left[0])


def measure(tokens: Sequence[Token], writer: Writer) -> tuple[list[Edges], dict[Word, WordInk]]:
    """The edges of each token, and the ink that was derived to find them."""
    runs = [
        [
            Word(token.characters[first : first + _LONGEST_RUN], token.number, first)
            for first in range(0, len(token.characters), _LONGEST_RUN)
        ]
        for token in tokens
    ]
    words = [word for run in runs for word in run]
    inks = dict(zip(words, derive(words, writer), strict=True))
    return [_end_to_end([inks[word] for word in run]) for run in runs], inks


def _end_to_end(inks: list[WordInk]) -> Edges:
    lefts, rights = [inks[0].left], [inks[0].right]
    for ink in inks[1:]:
        shift = rights[-1][-1] - ink.left[0]
        lefts.append(ink.left + shift)
        rights.append(ink.right + shift)
    return Edges(np.concatenate(lefts), np.concatenate(rights))
