"""Text as a person reads it: paragraphs of words, with accents on their letters and unseen marks left out."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count

from penbot.errors import BadInput
from penbot.grammar.square import is_square
from penbot.ink.spool import spooled
from penbot.page.chinese import IDEOGRAPHIC_SPACE, room_before, runs
from penbot.page.symbols import take_symbols

MOST_CHARACTERS = 200_000
_MOST_PLACES_LISTED = 5
_TOKEN_BYTES = 600
_SQUARE_WEIGHT = 4
LINE_END = re.compile("\r\n|[\n\r\v\x85\u2028\u2029]")
_WORD = re.compile(r"(\s*)(\S+)")
_SOFT_HYPHEN, WORD_JOINER, _LAST_LATIN = "\xad", "\u2060", "\u024f"
# Marks that only choose a glyph. Format characters are unseen too.
_UNSEEN = re.compile("[\u034f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_TYPE_LIGATURES = re.compile("[\ufb00-\ufb06]")  # Left in text that was copied from a PDF.
_SPACE_WIDTHS = {"\u2009": 0.5, "\u200a": 0.3, "\u202f": 0.5, "\u2006": 0.5, "\u2003": 2.0, "\u3000": 2.0}


class Unwritable(BadInput):
    """The hand lacks some characters of the text."""

    characters: dict[str, str]  # Each, and how a message shows it.


@dataclass(frozen=True, eq=False)
class Token:
    """A word with its punctuation, or what takes a cell in Chinese, and the white space before it."""

    characters: tuple[str, ...]
    number: int
    before: str
    source: str  # As typed, with the marks that allow or forbid breaks.
    offsets: Sequence[int]  # Of each character in the source.
    tab_stop: float = 0.0  # Where its column starts, in x-heights.
    square: bool = False
    room: float | None = None  # In Chinese text, the x-heights before it that are no Latin spaces.
    bound: bool | None = None  # Next to Chinese, whether it must stay on the line of the token before.

    @property
    def weight(self) -> int:
        """How much ink it is likely to take, in Latin letters."""
        return len(self.characters) * (_SQUARE_WEIGHT if self.square else 1)

    @cached_property
    def gap(self) -> tuple[int, float]:
        """The tabs before it, and the spaces after the last of them."""
        *tabbed, spaces = self.before.split("\t")
        if self.room is not None:
            spaces = spaces.replace(IDEOGRAPHIC_SPACE, "")
        return len(tabbed), sum(_SPACE_WIDTHS.get(space, 1.0) for space in spaces if space.isspace())

    @cached_property
    def inner_breaks(self) -> list[int]:
        """The characters that may start a line."""
        if self.square or (max(self.source) <= _LAST_LATIN and self.source.rstrip(".,;:!?").isalnum()):
            return []
        boundaries = _boundaries(self.source)
        return [index for index, offset in enumerate(self.offsets) if index and offset in boundaries]

    def hyphenates_at(self, index: int) -> bool:
        return 0 < index < len(self.offsets) and self.source[self.offsets[index] - 1] == _SOFT_HYPHEN

    def may_start_line(self, previous: "Token") -> bool:
        if self.bound is not None:
            return not (self.bound or previous.source.endswith(WORD_JOINER))
        if self.before == " " and self.source[0].isalpha() and previous.source.rstrip(".,;:!?")[-1:].isalnum():
            return True
        head = previous.source[-8:] + self.before[-8:]
        return len(head) + self.offsets[0] in _boundaries(head + self.source[: self.offsets[0] + 8])


@dataclass(frozen=True)
class Paragraph:
    new_page: bool
    tokens: list[Token] = field(default_factory=list)


def read_paragraphs(text: str, can_write: Callable[[str], bool], hand: str) -> Sequence[Paragraph]:
    if len(text) > MOST_CHARACTERS:
        raise BadInput(f"The text has {len(text):,} characters, over the limit of {MOST_CHARACTERS:,}. Split it up.")
    paragraphs = _paragraphs(text, cache(can_write), hand)
    if not text.isascii() and any(map(is_square, set(text) - {IDEOGRAPHIC_SPACE})):
        paragraphs = _cut(paragraphs)
    return spooled(paragraphs, lambda paragraph: _TOKEN_BYTES * len(paragraph.tokens))


def _paragraphs(text: str, can_write: Callable[[str], bool], hand: str) -> Iterator[Paragraph]:
    if not can_write("-"):
        text = text.replace(_SOFT_HYPHEN, "")
    unwritable: dict[str, list[str]] = {}
    number = 0
    for line_number, line in enumerate(LINE_END.split(text), 1):
        column = 0
        for page, part in enumerate(line.split("\f")):
            paragraph = Paragraph(new_page=page > 0)
            before, column = "", column + 1
            for spaces, source in _WORD.findall(part.rstrip()):
                before, column = before + spaces, column + len(spaces)
                source, characters, offsets = _characters(source, can_write)
                for index, character in enumerate(characters):
                    if not can_write(character):
                        unwritable.setdefault(character, []).append(f"line {line_number}, column {column + index}")
                column += len(characters)
                if characters:
                    paragraph.tokens.append(Token(characters, number, before, source, offsets))
                    before, number = "", number + 1
            yield paragraph
    if unwritable:
        listed = "; ".join(_describe(character, places) for character, places in unwritable.items())
        error = Unwritable(f"The hand {hand} can't write {listed}. Change the text, or choose another hand.")
        error.characters = {character: _shown(character) for character in unwritable}
        raise error
    if not number:
        raise BadInput("There is nothing to write: the text is empty or only white space.")


def _cut(paragraphs: Iterable[Paragraph]) -> Iterator[Paragraph]:
    """Chinese has no spaces, so its words are cut into square characters and the Latin between them."""
    numbers = count()
    return (Paragraph(whole.new_page, list(_cut_words(whole.tokens, numbers))) for whole in paragraphs)


def _cut_words(words: list[Token], numbers: Iterator[int]) -> Iterator[Token]:
    places = [(word, index) for word in words for index in range(len(word.characters))]
    characters = [word.characters[index] for word, index in places]
    spaces = ["" if index else word.before for word, index in places]
    last = None
    for run in runs(characters, spaces):
        word, first = places[run.first]
        end = first + run.end - run.first
        start, stop = word.offsets[first] if first else 0, word.offsets[end] if end < len(word.offsets) else None
        offsets = [offset - start for offset in word.offsets[first:end]]
        room = room_before(run, last, characters, spaces[run.first])
        own = word.characters[first:end], next(numbers), spaces[run.first], word.source[start:stop], offsets
        yield Token(*own, square=run.square, room=room, bound=run.bound)
        last = run


def _characters(source: str, can_write: Callable[[str], bool]) -> tuple[str, tuple[str, ...], Sequence[int]]:
    if source.isascii() and ":" not in source:
        return source, tuple(source), range(len(source))
    source = _TYPE_LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), source)
    source, symbols = take_symbols(source, can_write)
    clusters: list[list[str]] = []
    offsets: list[int] = []
    for offset, character in enumerate(source):
        if unicodedata.category(character) == "Cf" or _UNSEEN.match(character):
            continue
        if clusters and unicodedata.combining(character) and len(clusters[-1]) < 4:
            clusters[-1].append(character)
        else:
            clusters.append([symbols.get(offset, character)])
            offsets.append(offset)
    return source, tuple(unicodedata.normalize("NFC", "".join(cluster)) for cluster in clusters), offsets


def _boundaries(text: str) -> set[int]:
    # Imported here, since plain words don't need its tables.
    from uniseg.linebreak import line_break_boundaries

    return set(line_break_boundaries(text))


def _shown(character: str) -> str:
    codes = " ".join(f"U+{ord(point):04X}" for point in character)
    return f"'{character}' ({codes})" if character.isprintable() else codes


def _describe(character: str, places: list[str]) -> str:
    more = len(places) - _MOST_PLACES_LISTED
    return f"{_shown(character)} at {' and '.join(places[:_MOST_PLACES_LISTED])}" + (
        f" and {more} more places" * (more > 0)
    )
