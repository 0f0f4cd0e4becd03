"""The top-down half of a derivation: which production each symbol takes, and where the pen stays down."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from penbot.grammar.rules import ENTRIES, EXITS, FIRST, LIFT, LOW, ON, Lines, Production, admits, productions_for
from penbot.grammar.writer import Writer

_LATER_DIGITS = 1000


class Option:
    """A production in a context, with the context that each of its children inherits."""

    def __init__(self, production: Production, context: int) -> None:
        self.production = production
        children = production.children
        # What runs on from a late child is late too.
        lateness = accumulate(children, lambda late, child: late if child.continues else child.late, initial=False)
        last = max(index for index, late in enumerate(lateness, -1) if not late)
        self.contexts: list[int] = []
        for index, child in enumerate(children):
            entry = context & ENTRIES if index == 0 else LOW if child.continues else FIRST
            goes_on = index + 1 < len(children) and children[index + 1].continues
            inner = entry | (context & EXITS if index == last else ON if goes_on else LIFT)
            self.contexts.append(context if isinstance(child, Lines) else inner)
        self.parts = [
            (child.symbol, inherited)
            for child, inherited in zip(children, self.contexts, strict=True)
            if not isinstance(child, Lines)
        ]


Tree = tuple[Option, ...]  # In preorder.


class _Menu(NamedTuple):
    options: list[Option]
    thresholds: list[float]


class Chooser:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._menus: dict[tuple[str, int], _Menu] = {}
        self._enterable: dict[str, bool] = {}

    def tree(self, symbol: str, context: int, draws: list[float]) -> Tree:
        """Expand a symbol, spending one draw on each choice."""
        tree: list[Option] = []
        waiting = [(symbol, context)]
        while waiting:
            wanted = waiting.pop()
            options, thresholds = self._menus.get(wanted) or self._menu(*wanted)
            # A draw that is used again gives its later digits, which are independent of its earlier ones.
            reuses, index = divmod(len(tree), len(draws))
            option = options[bisect_right(thresholds, draws[index] * (1 + _LATER_DIGITS * reuses) % 1)]
            tree.append(option)
            waiting += option.parts[::-1]
        return tuple(tree)

    def can_enter(self, symbol: str) -> bool:
        """Whether a join can arrive at this symbol."""
        if symbol not in self._enterable:
            self._enterable[symbol] = any(map(self._enters, self._productions(symbol)))
        return self._enterable[symbol]

    def _enters(self, production: Production) -> bool:
        first = production.children[0]
        return first.enters if isinstance(first, Lines) else self.can_enter(first.symbol)

    def _productions(self, symbol: str) -> tuple[Production, ...]:
        return self._writer.rules.get(symbol) or productions_for(self._writer.rules, symbol)

    def _menu(self, symbol: str, context: int) -> _Menu:
        fitting = [production for production in self._productions(symbol) if admits(production.when, context)]
        if not context & FIRST:
            fitting = list(filter(self._enters, fitting)) or fitting
        weights = [self._writer.liking(production) for production in fitting]
        if not self._writer.style.variety or not any(weights):
            fitting, weights = [fitting[weights.index(max(weights))]], [1.0]
        thresholds = [running / sum(weights) for running in accumulate(weights[:-1])]
        self._menus[symbol, context] = _Menu([Option(production, context) for production in fitting], thresholds)
        return self._menus[symbol, context]
