"""Reads a hand file and the files that it extends. docs/hand-files.md gives the format."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from penbot.errors import BadInput
from penbot.files import DATA, read_text
from penbot.grammar import syntax
from penbot.grammar.rules import Lines, Part, Production
from penbot.grammar.soundness import check_rules
from penbot.grammar.style import RANGES

FORMAT_VERSION = 1
SHIPPED = DATA / "grammars"
_LIMIT_BYTES = 20_000_000
_MOST_FILES = 32


@dataclass
class Hand:
    about: str = ""
    rules: dict[str, tuple[Production, ...]] = field(default_factory=dict)
    settings: dict[str, float] = field(default_factory=dict)
    preferences: dict[str, float] = field(default_factory=dict)  # By "form" or "symbol form".


def load_hand(path: Path) -> Hand:
    hand = Hand()
    _read_into(hand, path, [], set())
    if not hand.rules:
        raise BadInput(f"{path} has no rules. Add some, or a line such as `extends print`.")
    check_rules(hand.rules)
    return hand


def _read_into(hand: Hand, path: Path, extending: list[Path], read: set[Path]) -> None:
    read.add(path.resolve())
    numbered = [(number, line.split()) for number, line in enumerate(read_text(path, _LIMIT_BYTES).splitlines(), 1)]
    statements = [(number, words) for number, words in numbered if words and not words[0].startswith("#")]
    _check_version(path, statements[0][1] if statements else [])
    own: list[tuple[bool, dict[str, Any], list[Lines | Part]]] = []
    for number, (keyword, *words) in statements[1:]:
        where = f"{path}, line {number}"
        try:
            match keyword.lower(), words:
                case "about", _:
                    hand.about = " ".join(words)
                case "extends", [_, *_]:
                    base = _find_base(" ".join(words), path)
                    if base.resolve() in (*extending, path.resolve()) or len(read) > _MOST_FILES:
                        raise ValueError(f"{base.name} extends itself, or over {_MOST_FILES} files extend each other")
                    if base.resolve() not in read:
                        _read_into(hand, base, [*extending, path.resolve()], read)
                case "set", [name, value]:
                    if name.lower() not in RANGES:
                        raise ValueError(f"{name!r} is no setting; they are {', '.join(RANGES)}")
                    hand.settings[name.lower()] = syntax.number(value, *RANGES[name.lower()])
                case "prefer", [*form, factor] if 1 <= len(form) <= 2:
                    forms = {(rule.symbol, rule.form) for rules in hand.rules.values() for rule in rules}
                    forms |= {(heading["symbol"], heading.get("form", "")) for _, heading, _ in own}
                    if not any(list(known[-len(form) :]) == form for known in forms):
                        raise ValueError(f"no rule above has the form {' '.join(form)!r}")
                    hand.preferences[" ".join(form)] = syntax.number(factor, 0, 1e3)
                case ("rule" | "extra") as kind, _:
                    where += f", rule {' '.join(words[:1])}"
                    own.append((kind == "rule", syntax.heading(words) | {"source": where}, []))
                case _ if own:
                    where += f", rule {own[-1][1]['symbol']}"
                    own[-1][2].append(syntax.child([keyword.lower(), *words]))
                case _:
                    raise ValueError("expected about TEXT, extends HAND, set NAME VALUE, prefer FORM FACTOR or a rule")
        except ValueError as mistake:
            raise BadInput(f"{where}: {mistake}.") from None
    productions = {heading["symbol"]: list(hand.rules.get(heading["symbol"], ())) for _, heading, _ in own}
    productions |= {heading["symbol"]: [] for replaces, heading, _ in own if replaces}
    for _, heading, children in own:
        productions[heading["symbol"]].append(Production(children=tuple(children), **heading))
    hand.rules |= {symbol: tuple(found) for symbol, found in productions.items()}


def _check_version(path: Path, words: list[str]) -> None:
    match [word.lower() for word in words]:
        case ["penbot", "hand", version] if version == str(FORMAT_VERSION):
            return
        case ["penbot", "hand", version]:
            raise BadInput(f"{path} is a hand of format {version}, and this penbot reads {FORMAT_VERSION}. Upgrade it.")
    raise BadInput(f"{path} is not a hand file: its first line should be `penbot hand {FORMAT_VERSION}`.")


def _find_base(name: str, beside: Path) -> Path:
    """A name with its suffix is a file near this one; a bare name is a shipped hand."""
    path = beside.parent / name if name.lower().endswith(".hand") else SHIPPED / f"{name.lower()}.hand"
    if not path.is_file():
        raise ValueError(f"there is no hand {name!r} to extend")
    return path
