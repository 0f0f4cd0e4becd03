"""Finds a hand's named symbols in text. A name that the hand lacks is ordinary text."""

import re
import unicodedata
from collections.abc import Callable

from penbot.grammar.named import NAME, is_named
from penbot.grammar.writer import Writer

# One code point stands for a symbol while a word is cut into characters and lines. Unicode has it for pictures in text.
STAND_IN = "\ufffc"
# Not in an address, a path or code, such as 2001:db8:1 or std::vector::at, and not after a backslash.
_APART = re.compile(rf"(?<![\\:/A-Za-z0-9]){NAME.pattern}(?![A-Za-z0-9])")
_MOST_NOTED = 5


def take_symbols(word: str, can_write: Callable[[str], bool]) -> tuple[str, dict[int, str]]:
    """The word with a stand-in for each symbol, and the symbols by their offsets in it.

    Backslashes count only just before a symbol's name. Two make one, and an odd one has the name spelt out.
    """
    pieces: list[str] = []
    symbols: dict[int, str] = {}
    done = at = length = 0
    while found := NAME.search(word, at):
        name, at = unicodedata.normalize("NFC", found[0]), found.end() - 1  # Its last colon may open the next name.
        if can_write(name):
            plain = word[done : found.start()].rstrip("\\")
            pairs, escaped = divmod(found.start() - done - len(plain), 2)
            pieces.append(plain + "\\" * pairs + (found[0] if escaped else STAND_IN))
            length += len(pieces[-1])
            if not escaped:
                symbols[length - 1] = name
            done = at = found.end()
    return "".join(pieces) + word[done:], symbols


def unknown_symbols(text: str, writer: Writer) -> tuple[str, ...]:
    """A sentence for each name that looks like a symbol's, and will be spelt out since the hand has none such."""
    names = dict.fromkeys(unicodedata.normalize("NFC", name) for name in _APART.findall(text))
    notes = []
    for name in [name for name in names if not writer.can_write(name)][:_MOST_NOTED]:
        from difflib import get_close_matches

        near = get_close_matches(name, [symbol for symbol in writer.rules if is_named(symbol)], 1, 0.75)
        hint = f" Did you mean {near[0]}?" if near else ""
        notes.append(f"The hand {writer.name} has no symbol {name}, so it is spelt out.{hint}")
    return tuple(notes)
