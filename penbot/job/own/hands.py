"""The user's own hands. Each is a numbered folder in their data folder, so a title is only ever data.

    base.hand     a line that extends a shipped hand, or an imported file
    taught.hand   extends that. It is made again from samples.json whenever the samples change.
    own.hand      extends that, with rules that the user drew or typed. It is the file to write with.

So teaching from samples and editing rules never write the same file.
"""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from penbot.errors import BadInput
from penbot.files import draft_for, read_text, write_all
from penbot.grammar.handfile import FORMAT_VERSION, LIMIT_BYTES, load_hand
from penbot.grammar.syntax import symbol_named, words_of
from penbot.grammar.writer import hand_names
from penbot.run.state import make_folder

BASE, TAUGHT, OWN = LAYERS = "base.hand", "taught.hand", "own.hand"
_HEADER = f"penbot hand {FORMAT_VERSION}\n"
_TITLE, _REMOVED = "title.txt", "removed"
_LONGEST_TITLE = 60


@dataclass(frozen=True)
class OwnHand:
    key: str
    title: str
    path: Path  # What `hand=` takes. Whatever edits it must keep its `extends` line.

    def rename(self, title: str) -> "OwnHand":
        title = _tidy(title)
        write_all({self.path.with_name(_TITLE): title.encode()})
        return replace(self, title=title)

    def remove(self) -> None:
        """It is only hidden, and `restore` brings it back."""
        write_all({self.path.with_name(_REMOVED): b""})

    def restore(self) -> None:
        self.path.with_name(_REMOVED).unlink(missing_ok=True)

    def export(self) -> str:
        """The text of one hand file that writes as this hand does, and extends only shipped hands."""
        productions = [one for found in load_hand(self.path).rules.values() for one in found]
        forms = {name for one in productions for name in ((one.form,), (one.symbol, one.form))}
        kept: list[_Statement] = []
        for name in LAYERS:
            layer = _statements(self.path.with_name(name))
            replaced = {one.symbol for one in layer if one.keyword == "rule"}
            kept = [one for one in kept if one.symbol not in replaced] + layer
        lines = [one.line for one in kept if one.keyword != "prefer"]
        # A preference must follow its form, and that form may have been replaced.
        lines += [
            one.line
            for one in kept
            if one.keyword == "prefer" and (*map(symbol_named, one.words[:-2]), one.words[-2].lower()) in forms
        ]
        return f"{_HEADER}about {self.title}\n" + "\n".join(lines).strip("\n") + "\n"


class _Statement(NamedTuple):
    line: str
    keyword: str
    words: list[str]
    symbol: str | None  # Whose rule it belongs to.


def own_hands(*, removed: bool = False) -> list[OwnHand]:
    """Oldest first. With `removed`, those that have been removed instead."""
    return [
        OwnHand(f"own-{folder.name}", read_text(folder / _TITLE, 1000).strip(), folder / OWN)
        for folder in _folders()
        if (folder / _TITLE).is_file() and (folder / _REMOVED).exists() == removed
    ]


def make_own_hand(title: str, *, base: str = "print") -> OwnHand:
    """A hand that writes as the shipped hand `base` until it is taught."""
    _check_shipped(base)
    return _make(title, extending(base))


def import_own_hand(title: str, content: bytes) -> OwnHand:
    """From the bytes of a hand file, which may extend only shipped hands."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "upload")).write_bytes(content)
        try:
            for words in map(words_of, read_text(path, LIMIT_BYTES).splitlines()):
                if words and words[0].lower() == "extends":
                    _check_shipped(" ".join(words[1:]))
            load_hand(path)
        except BadInput as error:
            raise BadInput(str(error).replace(str(path), "That file")) from error
    return _make(title, content)


def extending(name: str) -> bytes:
    """A layer that adds nothing to the one named."""
    return f"{_HEADER}extends {name}\n".encode()


def _make(title: str, base: bytes) -> OwnHand:
    title = _tidy(title)
    files = {BASE: base, TAUGHT: extending(BASE), OWN: extending(TAUGHT), _TITLE: title.encode()}
    draft = make_folder(draft_for(_home() / "new"))
    try:
        write_all({draft / name: content for name, content in files.items()})
        folder = draft.rename(_home() / str(max((int(one.name) for one in _folders()), default=0) + 1))
    except OSError as error:
        raise BadInput(f"Can't make a hand in {_home()}: {error.strerror}. Try again.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return OwnHand(f"own-{folder.name}", title, folder / OWN)


def _statements(path: Path) -> list[_Statement]:
    """A layer's lines, less those that introduce it and tie it to the layer below."""
    found, symbol = [], None
    for line in read_text(path, LIMIT_BYTES).splitlines():
        keyword, *words = words_of(line) or [""]
        keyword = keyword.lower()
        if keyword in ("rule", "extra"):
            symbol = symbol_named(words[0])
        if keyword not in ("penbot", "about") and not (keyword == "extends" and words[0] in LAYERS):
            in_rule = keyword not in ("", "extends", "set", "prefer")
            found.append(_Statement(line, keyword, words, symbol if in_rule else None))
    return found


def _check_shipped(name: str) -> None:
    if name.lower() not in hand_names():
        raise BadInput(f"A hand of your own can't be built on {name[:60]!r}. Use one of {', '.join(hand_names())}.")


def _tidy(title: str) -> str:
    title = " ".join(title.split())
    if not title or len(title) > _LONGEST_TITLE or not title.isprintable():
        raise BadInput(f"Give the hand a name of 1 to {_LONGEST_TITLE} printable characters.")
    return title


def _home() -> Path:
    return user_data_path("penbot", appauthor=False) / "hands"


def _folders() -> list[Path]:
    return sorted((path for path in _home().glob("*") if path.name.isdecimal()), key=lambda path: int(path.name))
