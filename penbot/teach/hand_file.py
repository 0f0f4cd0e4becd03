"""The hand file that is being taught. It only ever grows at its end, so its owner's edits and comments stay."""

import os
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from penbot.errors import BadInput
from penbot.files import draft_for, read_bytes, read_text, write_all
from penbot.grammar.handfile import FORMAT_VERSION, LIMIT_BYTES, find_base, load_hand
from penbot.grammar.rules import Rules
from penbot.grammar.syntax import symbol_named, words_of
from penbot.grammar.writer import Writer, find_writer, hand_names
from penbot.teach.learning import Learnt
from penbot.teach.notation import format_number, format_rules

DEFAULT_BASE = "print"


@dataclass(frozen=True, eq=False)
class HandFile:
    path: Path
    content: bytes
    writer: Writer
    bases: tuple[str, ...]
    own: Rules  # The productions that stand in this file.
    stated: frozenset[str] = frozenset()  # And the settings.
    extras_only: frozenset[str] = frozenset()  # Symbols that keep their inherited forms, which a `rule` would replace.


def open_hand(path: Path, base: str | Path | None, about: str) -> HandFile:
    """The hand at that path, or the start of a new one. Nothing is written yet."""
    content = read_bytes(path, LIMIT_BYTES) if os.path.lexists(path) else b""
    if not content.strip():
        name = _base_name(base or DEFAULT_BASE, path)
        start = f"penbot hand {FORMAT_VERSION}\nabout {_one_line(about)}\nextends {name}\n"
        return HandFile(path, start.encode(), find_writer(base or DEFAULT_BASE, seed=0), (name,), {})
    writer = find_writer(path, seed=0)
    said: dict[str, list[list[str]]] = {"extends": [], "set": [], "rule": [], "extra": []}
    for keyword, *words in filter(None, map(words_of, read_text(path, LIMIT_BYTES).splitlines())):
        said.get(keyword.lower(), []).append(words)
    bases = tuple(" ".join(words) for words in said["extends"])
    if base and find_base(_base_name(base, path), path).resolve() not in [find_base(b, path).resolve() for b in bases]:
        raise BadInput(f"{path} was not built on {base}. Leave the base out, or teach a new file.")
    replaced, extended = ({symbol_named(words[0]) for words in said[keyword]} for keyword in ("rule", "extra"))
    own = {
        symbol: tuple(one for one in writer.rules[symbol] if one.source.startswith(f"{path}, line "))
        for symbol in replaced | extended
    }
    stated = frozenset(words[0].lower() for words in said["set"])
    return HandFile(path, content, writer, bases, own, stated, frozenset(extended - replaced))


def add_to(hand: HandFile, learnt: Learnt, sources: str) -> None:
    if not (learnt.settings or learnt.productions):
        return
    blocks = [f"# Taught from {_one_line(sources)}\n"]
    blocks[0] += "".join(f"set {name} {format_number(value)}\n" for name, value in learnt.settings.items())
    for symbol, forms in groupby(learnt.productions, key=lambda production: production.symbol):
        unlinks = symbol in hand.writer.rules and hand.writer.rules[symbol][0].splits and symbol not in learnt.taught
        remark = "# With no split, this turns off the base's ligature.\n" if unlinks else ""
        blocks.append(remark + format_rules(forms, "extra" if symbol in hand.extras_only else "rule"))
    text = "\n" * (1 + (not hand.content.endswith(b"\n"))) + "\n".join(blocks)
    content = hand.content + text.replace("\n", "\r\n" if b"\r\n" in hand.content else "\n").encode()
    rewrite(hand.path, content, "taught")


def rewrite(path: Path, content: bytes, verb: str) -> None:
    """`verb` ends the words "Nothing was" in a refusal."""
    if path.exists() and not os.access(path, os.W_OK):
        raise BadInput(f"Can't add to {path}: it is read-only. Teach a copy of it.")
    _vet(content, path, verb)
    write_all({path: content})


def _vet(content: bytes, path: Path, verb: str) -> None:
    """A hand that would not open must not replace one that does. The trial lies beside it, to find the same bases."""
    try:
        trial = draft_for(path.with_name(f"{path.name}.trial"))
        try:
            trial.write_bytes(content)
            load_hand(trial)
        except BadInput as error:
            raise BadInput(f"Nothing was {verb}, since {str(error).replace(str(trial), str(path))}") from error
        finally:
            trial.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"Can't write {path}: {error.strerror}. Choose another place.") from error


def _base_name(base: str | Path, path: Path) -> str:
    """As `extends` takes it."""
    if isinstance(base, str) and base.lower() in hand_names():
        return base.lower()
    if not (str(base).lower().endswith(".hand") and os.path.isfile(base)):  # noqa: PTH113  Path's raises on a long name.
        raise BadInput(f"There is no base hand {str(base)!r}. Name a .hand file, or one of {', '.join(hand_names())}.")
    whole, folder = Path(base).resolve(), path.parent.resolve()
    return Path(os.path.relpath(whole, folder) if whole.drive == folder.drive else whole).as_posix()


def _one_line(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())
