"""Words to glyphs. A glyph is one written symbol: a character, or a ligature of several."""

import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import NamedTuple

import numpy as np

from penbot.grammar import keyed
from penbot.grammar.choose import Chooser, Tree
from penbot.grammar.forms import Form, Forms
from penbot.grammar.keyed import Keys
from penbot.grammar.rules import FINAL, FIRST, HIGH, LIFT, LOW, ON
from penbot.grammar.square import is_square
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Flags, Floats, Ints, ranges, run_index, starts_of

_CHOICE_DRAWS = 5
_HIGH_EXIT = 0.45
_OPENS_LEFTWARD = frozenset("acdgoq")  # The pen must double back to start these, so half-joined hands lift first.
_CLOSES_LEFTWARD = frozenset("bgjpqsxyz")


class Word(NamedTuple):
    """Characters written without a space. The rest says where in the text they stand, which keys their draws."""

    characters: tuple[str, ...]
    number: int
    first: int = 0  # Above 0 for the rest of a word that was broken across lines.
    seed: int | None = None  # In place of the writer's, so that one batch can hold many pieces of writing.


@dataclass(frozen=True, eq=False)
class Glyphs:
    """One row a glyph, in reading order."""

    form: Ints
    word: Ints
    character: Ints  # Its first, counted through all the words.
    key: Keys
    word_key: Keys
    index: Ints  # Of its first character, within the word.
    symbol_hash: Ints
    lower_case: Flags
    letter: Flags
    progress: Floats  # From 0 to 1 along its word.

    def take(self, rows: Ints) -> "Glyphs":
        return Glyphs(*(getattr(self, column.name)[rows] for column in fields(self)))


def choose_glyphs(words: Sequence[Word], writer: Writer) -> tuple[Glyphs, Forms]:
    lengths = np.array([len(word.characters) for word in words])
    word_of = run_index(starts_of(lengths))
    roots = keyed.root(*(writer.seed if word.seed is None else word.seed for word in words))
    word_keys = keyed.branch(roots, [word.number for word in words])
    indices = ranges(np.array([word.first for word in words]), lengths)
    keys = keyed.branch(word_keys[word_of], indices)
    draws = keyed.uniform(keys, "choice", _CHOICE_DRAWS).T.tolist()
    join_draws = keyed.uniform(keys, "join", 1)[0].tolist()

    chooser, style = Chooser(writer), writer.style
    ligatures = () if writer.script.square else {symbol for symbol, rules in writer.rules.items() if rules[0].splits}
    longest = max(map(len, ligatures), default=1)
    heads = {ligature[0] for ligature in ligatures}
    numbered: dict[tuple[Tree, int, float], int] = {}
    forms: list[Form] = []
    rows: list[tuple[int, int, int, bool, bool]] = []
    at = 0
    for word in words:
        shapes = [_small_capital(character, writer) for character in word.characters]
        symbols = [symbol for symbol, _ in shapes]
        index, entry = 0, FIRST
        while index < len(symbols):
            symbol, scale = shapes[index]
            count = 1
            if symbol in heads:
                for count in range(min(longest, len(symbols) - index), 0, -1):
                    if (joined := "".join(symbols[index : index + count])) in ligatures:
                        symbol = joined
                        break
            following = symbols[index + count] if index + count < len(symbols) else " "
            leaving = LIFT if _traits(symbol).letter and _traits(following).letter else FINAL
            if leaving == LIFT and join_draws[at] < _join_chance(symbol, following, style.joining):
                leaving = ON if chooser.can_enter(following) else LIFT
            wanted = chooser.tree(symbol, entry | leaving, draws[at]), entry | leaving, scale
            if wanted not in numbered:
                numbered[wanted] = len(forms)
                forms.append(Form(*wanted, -writer.script.middle))
            form = forms[numbered[wanted]]
            rows.append((numbered[wanted], at, *_traits(symbol)))
            entry = FIRST if form.exit is None or leaving != ON else HIGH if form.exit.imag > _HIGH_EXIT else LOW
            index, at = index + count, at + count

    form_of, character, symbol_hash, lower_case, letter = map(np.array, zip(*rows, strict=True))
    word_of = word_of[character]
    progress = (character - starts_of(lengths)[word_of]) / np.maximum(lengths[word_of] - 1, 4)
    place = keys[character], word_keys[word_of], indices[character]
    return Glyphs(form_of, word_of, character, *place, symbol_hash, lower_case, letter, progress), Forms.of(forms)


def _small_capital(character: str, writer: Writer) -> tuple[str, float]:
    """The symbol that stands for a character, and its scale."""
    if writer.style.small_capitals and character[0].islower():
        capital = unicodedata.normalize("NFC", character.upper())
        if writer.can_write(capital):
            return capital, writer.style.small_capitals
    return character, 1.0


class _Traits(NamedTuple):
    symbol_hash: int
    lower_case: bool
    letter: bool


@cache
def _traits(symbol: str) -> _Traits:
    base = unicodedata.normalize("NFD", symbol)[0]
    category = unicodedata.category(base)
    if is_square(base):
        return _Traits(zlib.crc32(base.encode()), lower_case=False, letter=category == "Lo")
    return _Traits(zlib.crc32(base.encode()), category == "Ll", category in ("Ll", "Lu"))


def _join_chance(symbol: str, following: str, joining: float) -> float:
    """0 and 1 are kept. Between them, the awkward joins are the first to go."""
    return joining ** (0.7 + 1.5 * (following in _OPENS_LEFTWARD) + 1.5 * (symbol in _CLOSES_LEFTWARD))
