"""Templates, written on the spot by the writer whose ink is to be read."""

import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from penbot.grammar.rules import Production
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Ints
from penbot.ink.drawing import Drawing
from penbot.ink.trace import Trace
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup
from penbot.read.preprocess import Glyphs, describe_labelled
from penbot.read.template import TemplateReader

_SETUP = PageSetup(paper="a4", margin_mm=10.0, size_mm=2.5)
_FIRST_SEED = 1_900_000_000
_LEAST_VARIETY = 0.75
_LOWER_CASE_ROUNDS = 32
_OTHER_ROUNDS = 7
_MOST_TEMPLATES = 160  # Of one character: reading then takes time in proportion to the page.


@dataclass(frozen=True, eq=False)
class Specimen:
    """Generated ink, cut into its characters."""

    glyphs: Glyphs
    characters: tuple[str, ...]
    word: Ints  # Of each character; a space lies wherever it changes.

    def __add__(self, other: Self) -> Self:
        glyphs = Glyphs.join([self.glyphs, other.glyphs])
        return type(self)(
            glyphs, self.characters + other.characters, np.append(self.word, other.word + self.word[-1] + 1)
        )

    def reader(self, most: int = _MOST_TEMPLATES) -> TemplateReader:
        """A reader of these characters. Where one is very common, its first instances stand for it."""
        characters = np.array(self.characters)
        rows = np.concatenate([np.flatnonzero(characters == one)[:most] for one in np.unique(characters)])
        return TemplateReader(self.glyphs[rows], characters[rows].tolist())


def pieces_of(drawing: Drawing, tolerance_mm: float = 0.01) -> tuple[Trace, Ints]:
    """The drawing's strokes, cut wherever they pass to another character, and the character of each piece."""
    starts = np.union1d(drawing.stroke_starts, np.flatnonzero(np.diff(drawing.character)) + 1)
    cut = replace(drawing, stroke_starts=starts, pen=np.zeros(len(starts) - 1, np.int64))
    return cut.sample(tolerance_mm).trace, drawing.character[starts[:-1]]


class _Versatile(Writer):
    """Writes rare letter forms as often as common ones, so that few templates cover them all."""

    def liking(self, production: Production) -> float:
        return float(super().liking(production) > 0)


def afresh(writer: Writer, draw: int) -> Writer:
    """A writer of fresh ink: each `draw` has its own seed, which is never the writer's."""
    seed = _FIRST_SEED + 2 * draw
    style = replace(writer.style, variety=max(writer.style.variety, _LEAST_VARIETY))
    fresh = replace(writer, seed=seed + (seed == writer.seed), style=style)
    return _Versatile(**vars(fresh))


def write_pages(text: str, writer: Writer, draw: int = 0) -> list[Drawing]:
    return list(lay_out(text, afresh(writer, draw), _SETUP))


def cut_out(pages: Sequence[Drawing]) -> Specimen:
    return reduce(Specimen.__add__, (_cut_page(page) for page in pages if page.lettering.characters))


def _cut_page(page: Drawing) -> Specimen:
    lettering = page.lettering
    glyphs = describe_labelled(*pieces_of(page, 0.03), lettering.origin_mm.imag, lettering.x_height_mm)
    return Specimen(glyphs, lettering.characters, lettering.word)


def drill(writer: Writer, characters: Iterable[str] = ()) -> Specimen:
    """The writer's ASCII and these `characters`, alone and at every place in a word, among random neighbours."""
    alphabet = sorted({one for one in writer.characters if one.isascii() and not one.isspace()} | set(characters))
    lower = [one for one in alphabet if one in string.ascii_lowercase]
    others = [one for one in alphabet if one not in lower]
    random = np.random.default_rng(0)
    words = alphabet + [one + one + after for one in lower for after in ("", "e")]  # Twins may share a stroke.
    for round_ in range(_LOWER_CASE_ROUNDS):
        letters, length = "".join(random.permutation(lower)), 3 + round_ % 4
        words += [letters[first : first + length] for first in range(0, len(letters), length)]
    for round_ in range(_OTHER_ROUNDS):
        for one in others:
            before, after = random.choice(lower or others, 2)
            if one.islower():
                words.append([one + after, before + one + after, before + one][round_ % 3])
            else:
                words.append(one + after if one.isupper() and round_ % 2 == 0 else one)
    return cut_out(write_pages(" ".join(random.permutation(words)), writer, draw=1))


def rehearse(writer: Writer, words: Iterable[str], effort: int = 1, kin: Sequence[Writer] = ()) -> Specimen:
    """These very words, many times over: their letters' forms among the neighbours that they have there.

    Each of `kin` writes them too.
    """
    distinct = sorted(set(words))
    repeats = int(np.clip(effort * 750 // sum(map(len, distinct)), 1, effort * 20))
    # The ink in doubt is often a form that the writer seldom uses, so the words are also written favouring none.
    impartial = {f"{rule.symbol} {rule.form}": 1 / rule.weight for rules in writer.rules.values() for rule in rules}
    text = " ".join(distinct * repeats)
    pages = write_pages(text, writer, draw=2) + write_pages(text, replace(writer, preferences=impartial), draw=3)
    for draw, other in enumerate(kin, 4):
        pages += write_pages(" ".join(distinct * -(-repeats // 2)), replace(other, preferences=impartial), draw)
    return cut_out(pages)
