"""Checks on a whole grammar, after which every derivation ends and yields ink."""

import unicodedata

from penbot.errors import BadInput
from penbot.grammar.rules import ANYWHERE, FINAL, FIRST, HIGH, LIFT, LOW, ON, Lines, Part, Production, Rules, admits

MOST_DEPTH = 12
MOST_KNOTS = 600  # In one symbol, with its parts. Relations are sought between all pairs of its lines.
_CONTEXTS = [entry | leaving for entry in (FIRST, LOW, HIGH) for leaving in (ON, LIFT, FINAL)]


def check_rules(rules: Rules) -> None:
    sizes: dict[str, tuple[int, int]] = {}

    def measure(symbol: str, within: tuple[str, ...]) -> tuple[int, int]:
        """The most knots and the deepest nesting that a symbol can have."""
        if symbol not in sizes:
            measured = [measure_one(production, (*within, symbol)) for production in rules[symbol]]
            sizes[symbol] = max(knots for knots, _ in measured), max(depth for _, depth in measured)
        return sizes[symbol]

    def measure_one(production: Production, within: tuple[str, ...]) -> tuple[int, int]:
        knots = depth = 0
        for child in production.children:
            if isinstance(child, Lines):
                knots += len(child.knots)
                continue
            if child.symbol not in rules:
                raise _mistake(production, f"there is no rule for its part {child.symbol!r}")
            if child.symbol in within:
                raise _mistake(production, f"{child.symbol!r} is a part of itself")
            inner_knots, inner_depth = measure(child.symbol, within) if len(within) <= MOST_DEPTH else (0, MOST_DEPTH)
            knots, depth = knots + inner_knots, max(depth, inner_depth + 1)
        if knots > MOST_KNOTS or depth > MOST_DEPTH:
            raise _mistake(production, f"a symbol may have {MOST_KNOTS} knots, in parts nested {MOST_DEPTH} deep")
        return knots, depth

    for symbol, productions in rules.items():
        measure(symbol, ())
        for production in productions:
            _check_children(production)
        for context in _CONTEXTS:
            if not any(admits(production.when, context) for production in productions):
                raise _mistake(productions[0], "some place in a word has no form; give it a rule with no `when`")


def _check_children(production: Production) -> None:
    children = production.children
    if not children:
        raise _mistake(production, "it has no strokes or parts")
    first = children[0]
    if first.continues:
        raise _mistake(production, "it starts with `then`, but nothing comes before")
    if isinstance(first, Part) and first.anchor and not unicodedata.combining(production.symbol[0]):
        raise _mistake(production, "its first part has an anchor, but there is no ink to anchor it on")
    for child in children:
        if isinstance(child, Lines) and not any(knot.when == ANYWHERE for knot in child.knots):
            for context in _CONTEXTS:
                if admits(production.when, context) and not any(admits(knot.when, context) for knot in child.knots):
                    raise _mistake(production, "in some place in a word, one of its strokes has no knots")


def _mistake(production: Production, what: str) -> BadInput:
    return BadInput(f"{production.source}: {what}.")
