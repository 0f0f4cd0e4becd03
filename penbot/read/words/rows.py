"""Rows of single characters, such as a quiz's answers or a sampler of signs, in which every gap is a space.

Their gaps look like those of a word written in boxes, so only the characters can tell. Ink that is set so wide is
read both ways. A word or a name is the likelier under the language, and stays whole.
"""

from collections.abc import Sequence

import numpy as np

from penbot.ink.arrays import Floats, Ints
from penbot.read.words.language import USUAL_COST, WEIGHT

# Against a row, for a sample and for each line: a list of short words in boxes must not add up to one.
ROW_COST, ROW_LINE_COST = 4.0, 3.0
_FEWEST_GAPS = 8  # Fewer are more likely those of a code.
_MOST_DIGITS = 0.15  # With a larger share, it is a number or a code in boxes, however long.
_WIDE = 1.0  # The least typical gap of a row.
_UNEVEN = 0.2  # The most that its gaps typically differ from that, as a share of a gap and a letter.
_NARROWEST, _SURENESS = 0.4, 15.0  # A gap is a space from this share of the typical one.
_SAME_KIND = 0.9995
_KIND_SIZES = np.array([26, 26, 10, 32])  # Small letters, capitals, digits and signs.
_FIRST = len(_KIND_SIZES)


def may_be_row(between_characters: Floats, as_words: str) -> bool:
    if len(between_characters) < _FEWEST_GAPS or sum(map(str.isdigit, as_words)) > _MOST_DIGITS * len(as_words):
        return False
    typical = np.median(between_characters)
    return bool(typical > _WIDE and np.median(np.abs(between_characters - typical)) < _UNEVEN * (typical + 1))


def row_space_costs(gaps: Floats, between_characters: Floats) -> Floats:
    """How much more each gap costs as a space than as none."""
    return _SURENESS * (_NARROWEST - gaps / np.median(between_characters)).clip(-1, 1)


class Row:
    """A context in place of the language: any character, most likely of the last one's kind, which is the state."""

    def __init__(self, symbols: Sequence[str]) -> None:
        self._kind = np.array([[s.islower(), s.isupper(), s.isdigit(), True].index(True) for s in symbols])
        self._inked = np.array([symbol != " " for symbol in symbols])
        follows = np.where(np.eye(_FIRST), _SAME_KIND, (1 - _SAME_KIND) / (_FIRST - 1))
        chances = np.vstack([follows, np.full(_FIRST, 1 / _FIRST)]) / _KIND_SIZES
        self._costs = WEIGHT * (-np.log(chances) - USUAL_COST)

    def start(self) -> Ints:
        return np.array([_FIRST])

    def advance(self, states: Ints, edges: Ints, labels: Ints) -> tuple[Ints, Floats]:
        kinds, inked = self._kind[labels], self._inked[labels]
        return np.where(inked, kinds, states), self._costs[states, kinds] * inked

    def keys(self, states: Ints) -> Ints:
        return states

    def finish(self, states: Ints) -> Floats:
        return np.zeros(len(states))
