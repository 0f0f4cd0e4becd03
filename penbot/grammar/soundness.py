"""Checks on a whole grammar, after which every derivation ends and yields ink."""

import unicodedata
from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

from penbot.errors import BadInput
from penbot.grammar.rules import ANYWHERE, FINAL, FIRST, HIGH, LIFT, LOW, ON, Lines, Part, Production, Rules, admits
from penbot.grammar.syntax import MOST_KNOTS, REACH

MOST_DEPTH = 12
MOST_LENGTH = 1000  # Of one symbol's control lines, in x-heights. Time and memory go with the ink.
CONTEXTS = [entry | leaving for entry in (FIRST, LOW, HIGH) for leaving in (ON, LIFT, FINAL)]


class _Size(NamedTuple):
    """The most that a symbol can have, whichever productions it takes."""

    knots: float = 0
    depth: float = 0
    reach: float = 0  # From its origin, across or up.
    length: float = 0


def check_rules(rules: Rules) -> None:
    sizes: dict[str, _Size] = {}

    def measure(symbol: str, within: tuple[str, ...]) -> _Size:
        if symbol not in sizes:
            measured = [measure_one(production, (*within, symbol)) for production in rules[symbol]]
            sizes[symbol] = _Size(*map(max, zip(*measured, strict=True)))
        return sizes[symbol]

    def measure_one(production: Production, within: tuple[str, ...]) -> _Size:
        knots = depth = reach = length = 0.0
        for child in production.children:
            if isinstance(child, Lines):
                points = [knot.point for knot in child.knots]
                knots, reach = knots + len(points), max(reach, *map(_extent, points))
                length += sum(abs(end - start) for start, end in pairwise(points))
                continue
            if child.symbol not in rules:
                raise _mistake(production, f"there is no rule for its part {child.symbol!r}")
            if child.symbol in within:
                raise _mistake(production, f"{child.symbol!r} is a part of itself")
            inner = measure(child.symbol, within) if len(within) <= MOST_DEPTH else _Size(depth=MOST_DEPTH)
            knots, depth, scale = knots + inner.knots, max(depth, inner.depth + 1), _extent(child.scale)
            reach = max(reach, (reach if child.anchor else 0) + _extent(child.offset) + scale * inner.reach)
            length += scale * inner.length
        if knots > MOST_KNOTS or depth > MOST_DEPTH:
            raise _mistake(production, f"a symbol may have {MOST_KNOTS} knots, in parts nested {MOST_DEPTH} deep")
        if reach > REACH or length > MOST_LENGTH:
            raise _mistake(production, f"a symbol may reach {REACH} x-heights, with lines {MOST_LENGTH} long in all")
        return _Size(knots, depth, reach, length)

    for symbol, productions in rules.items():
        measure(symbol, ())
        for production in productions:
            _check_children(production)
            if production.splits or productions[0].splits:
                _check_ligature(production, rules)
        for context in CONTEXTS:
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
            for context in CONTEXTS:
                if admits(production.when, context) and not any(admits(knot.when, context) for knot in child.knots):
                    raise _mistake(production, "in some place in a word, one of its strokes has no knots")


def _check_ligature(production: Production, rules: Rules) -> None:
    if not (production.splits and rules[production.symbol][0].splits):
        raise _mistake(production, "either every form of a ligature has a `split`, or none has")
    inked = {bisect_left(production.splits, point.real) for point in _points(production, rules)}
    if len(inked) < len(production.symbol):
        raise _mistake(production, "its `split` leaves one of its characters without a knot")


def _points(production: Production, rules: Rules) -> list[complex]:
    """Its knots, with each part in its first form. Anchored parts are left out, since they have no fixed place."""
    points: list[complex] = []
    for child in production.children:
        if isinstance(child, Lines):
            points += [knot.point for knot in child.knots]
        elif not child.anchor:
            across, up = child.scale.real * child.turn, child.scale.imag * child.turn * 1j
            points += [child.offset + p.real * across + p.imag * up for p in _points(rules[child.symbol][0], rules)]
    return points


def _extent(point: complex) -> float:
    return max(abs(point.real), abs(point.imag))


def _mistake(production: Production, what: str) -> BadInput:
    return BadInput(f"{production.source}: {what}.")
