"""A hand with changes that are not in its file yet. They are kept as rules in the hand file's own notation."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from penbot.errors import BadInput
from penbot.files import read_text
from penbot.grammar import syntax
from penbot.grammar.handfile import LIMIT_BYTES
from penbot.grammar.pack import shipped_pack, with_parts
from penbot.grammar.rules import ANYWHERE, Production, Rules, admits, productions_for
from penbot.grammar.soundness import CONTEXTS, check_rules
from penbot.grammar.square import is_square
from penbot.grammar.writer import Writer, find_writer
from penbot.job.hand import copies_of
from penbot.teach.hand_file import rewrite
from penbot.teach.notation import format_rules

_MOST_CHARACTERS = 500_000
_MOST_FORMS = 100
Forms = tuple[Production, ...]


@dataclass(frozen=True, eq=False)
class Changes:
    hand: str | Path
    text: str = ""

    @cached_property
    def base(self) -> Writer:
        return writer_of(self.hand)

    @cached_property
    def edited(self) -> Rules:
        return _parse(self.text)

    @cached_property
    def drawn(self) -> Rules:
        """Without the forms that are still blank."""
        inked = {symbol: tuple(one for one in forms if one.children) for symbol, forms in self.edited.items()}
        return {symbol: _for_every_place(forms) for symbol, forms in inked.items() if forms}

    @cached_property
    def rules(self) -> Rules:
        layers: list[Any] = [self.drawn, self.base.square.rules]  # They are only ever read.
        rules = ChainMap(*layers)
        users = [symbol for symbol in self.base.rules if symbol not in self.drawn] if self.drawn else []
        check_rules({symbol: rules[symbol] for symbol in with_parts(rules, [*self.drawn, *users])})
        return rules

    @cached_property
    def writer(self) -> Writer:
        used = {symbol: self.rules[symbol] for symbol in with_parts(self.rules, self.drawn)}
        return replace(self.base, rules={**self.base.rules, **used})

    def forms(self, symbol: str) -> Forms:
        """A symbol that the hand lacks has one blank form."""
        return self.edited.get(symbol) or forms_in(self.rules, symbol) or (Production(symbol, ()),)

    def setting(self, forms: Mapping[str, Forms]) -> "Changes":
        if max(map(len, forms.values())) > _MOST_FORMS:
            raise BadInput(f"A symbol may have {_MOST_FORMS} forms here. Remove one first.")
        changes = Changes(self.hand, format_rules(chain(*{**self.edited, **forms}.values())))
        _ = changes.rules  # Checking them refuses a change that the hand could not write.
        return changes

    @cached_property
    def saved(self) -> list[str]:
        """The symbols with rules in the hand's own file."""
        here = f"{self.hand}, line "
        return [symbol for symbol, forms in self.base.rules.items() if forms[-1].source.startswith(here)]

    def save(self) -> "Changes":
        pack, forms = shipped_pack(), dict(self.drawn)
        # A hand file can borrow parts from the pack, but not from penbot's other square rules.
        for symbol in with_parts(self.rules, self.drawn):
            if symbol not in self.base.rules and self.rules[symbol] is not pack.get(symbol):
                forms[symbol] = self.rules[symbol]
        self._store(forms)
        return Changes(self.hand)

    def withdraw(self, symbol: str) -> "Changes":
        """Its rules leave the file and become unsaved changes, so nothing is lost."""
        kept = self.setting({symbol: self.forms(symbol)})
        self._store({symbol: ()})
        return Changes(self.hand, kept.text)

    def _store(self, forms: Mapping[str, Forms]) -> None:
        """Each symbol's rules take the place of those in the file, whose other lines stay as they are."""
        if not isinstance(self.hand, Path):
            raise BadInput(f"Give the hand as the Path of a file of your own, to save in it. {self.hand} is a name.")
        texts, lines = {symbol: format_rules(found) for symbol, found in forms.items()}, []
        old, dropping, pack = read_text(self.hand, LIMIT_BYTES), False, shipped_pack()
        for line in old.splitlines():
            keyword, *words = syntax.words_of(line) or [""]
            if keyword.lower() in ("rule", "extra"):
                symbol = syntax.symbol_named(words[0])
                dropping = symbol in forms
                lines += texts.pop(symbol, "").splitlines()
            if not (dropping and keyword.lower() in ("rule", "extra", "stroke", "part", "then", "late")):
                lines.append(line)
        if any(symbol in pack for symbol in texts) and pack.notice.splitlines()[0] not in old:
            lines += ["", *pack.notice.splitlines()]
        lines += [line for text in texts.values() for line in ("", *text.splitlines())]
        rewrite(self.hand, "".join(f"{line}\n" for line in lines).encode(), "saved")


def forms_in(rules: Rules, symbol: str) -> Forms:
    return rules.get(symbol) or (() if is_square(symbol) else productions_for(rules, symbol))


def writer_of(hand: str | Path) -> Writer:
    return _writer(hand, copies_of(hand) if isinstance(hand, Path) else ())


@lru_cache(maxsize=4)
def _writer(hand: str | Path, content: tuple[str, ...]) -> Writer:
    """`content` is the cache's key: a drag asks for the hand many times a second."""
    return find_writer(hand, seed=0)


def _for_every_place(forms: Forms) -> Forms:
    covered = all(any(admits(one.when, context) for one in forms) for context in CONTEXTS)
    return forms if covered else (replace(forms[0], when=ANYWHERE), *forms[1:])


def _parse(text: str) -> dict[str, Forms]:
    """Only rules, so that no line can name a file."""
    if len(text) > _MOST_CHARACTERS:
        raise BadInput("There are too many unsaved changes. Save them in the hand first.")
    read: list[tuple[dict[str, Any], list[Any]]] = []
    try:
        for words in filter(None, map(syntax.words_of, text.splitlines())):
            if words[0] == "rule" or not read:
                read.append((syntax.heading(words[1:] if words[0] == "rule" else []), []))
            else:
                read[-1][1].append(syntax.child(words))
    except ValueError as mistake:
        raise BadInput(f"That change can't be made: {mistake}.") from None
    forms: dict[str, list[Production]] = {}
    for heading, children in read:
        form = Production(children=tuple(children), source=f"In {heading['symbol']}", **heading)
        forms.setdefault(form.symbol, []).append(form)
    return {symbol: tuple(found) for symbol, found in forms.items()}
