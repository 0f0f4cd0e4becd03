"""A construction as plain data for an editor. A point is [x, y] with y up, and a curve is a Bézier's four points."""

import cmath
import math
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import cycle, islice, pairwise
from typing import Any

import numpy as np

from penbot.errors import BadInput
from penbot.grammar.named import NAME, is_named
from penbot.grammar.pack import with_parts
from penbot.grammar.rules import FINAL, FIRST, Lines, Part, Production, admits, is_mark
from penbot.grammar.soundness import CONTEXTS
from penbot.grammar.square import is_square
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Points
from penbot.job.construct.changes import Changes, Forms
from penbot.job.construct.figure import Figure, Perceived
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup
from penbot.teach.notation import format_rules

_MOST_VARIATIONS, _LONGEST_WORD = 100, 40
_STAND_IN, _SQUARE_STAND_IN = ":shown-part:", "〇"
_SHEET = PageSetup("1000x2000", size_mm=2.5)


def pair(point: complex) -> tuple[float, float]:
    return round(point.real, 3), round(point.imag, 3)


def child(one: Lines | Part, index: int, figure: Figure, context: int) -> dict[str, Any]:
    own = np.flatnonzero(figure.owner == index)
    landings = own[figure.knots.opens[own]]
    common = {
        "curves": _curves(figure.curves_of(index)),
        "box": list(map(pair, figure.box_of(index))),
        "strokes": figure.strokes_of(index),
        "starts": [
            {
                "stroke": int(figure.knots.stroke[knot]) + 1,
                "point": pair(complex(figure.knots.point[knot])),
                "heading": pair(complex(figure.knots.leave[knot])),
            }
            for knot in landings
        ],
        "continues": one.continues,
        "late": one.late,
    }
    if isinstance(one, Part):
        return common | {"part": one.symbol, "scale": pair(one.scale), "turn_deg": _degrees(one.turn)}
    points = [
        {"knot": at, "point": pair(knot.point), "corner": knot.corner, "heading_deg": _degrees(knot.leave)}
        for at, knot in enumerate(one.knots)
        if admits(knot.when, context)
    ]
    return common | {"points": points, "enters": one.enters, "exits": one.exits}


def strokes(figure: Figure) -> list[Any]:
    return [_curves(figure.curves[first : end - 1]) for first, end in pairwise(figure.knots.stroke_starts)]


def relation(one: Perceived) -> dict[str, Any]:
    return asdict(one) | {"points": list(map(pair, one.points))}


def forms(found: Forms, shown: int, writer: Writer) -> dict[str, Any]:
    return {
        "forms": [{"name": one.form, "weight": one.weight, "curves": _outline(one, writer)} for one in found],
        "rule": format_rules([found[shown]]),
    }


def parts(changes: Changes, symbol: str) -> list[dict[str, Any]]:
    rules = changes.writer.rules
    used = {one.symbol for found in rules.values() for form in found for one in form.children if isinstance(one, Part)}
    names = dict.fromkeys([*reversed(list(changes.drawn)), *reversed(list(rules))])
    return [
        {"name": name, "curves": _outline(rules[name][0], changes.writer)}
        for name in names
        if len(name) > 1 and not is_named(name) and not rules[name][0].splits
        if (name in used or name in changes.drawn or rules[name][0].source.startswith(str(changes.hand)))
        if symbol not in with_parts(rules, [name])
    ]


def variations(changes: Changes, symbol: str, words: Sequence[str], count: int, seed: int) -> list[dict[str, Any]]:
    """In x-heights, from the left end of each word's baseline."""
    if not 1 <= count <= _MOST_VARIATIONS or max(map(len, words), default=0) > _LONGEST_WORD:
        raise BadInput(f"Ask for 1 to {_MOST_VARIATIONS} variations, of words of up to {_LONGEST_WORD} characters.")
    writer = replace(changes.writer, name="that is open", seed=seed)
    if not words:
        if not any(form.children for form in changes.forms(symbol)):
            return []
        words = [symbol]
        if not (writer.can_write(symbol) and (len(symbol) == 1 or is_named(symbol))):  # Text can't call a part.
            words = [_SQUARE_STAND_IN if is_square(symbol) else _STAND_IN]
            lacking = {one: changes.rules[one] for one in with_parts(changes.rules, [symbol])}
            alone = {words[0]: (Production(words[0], (Part(symbol),)),)}
            writer = replace(writer, rules={**writer.rules, **lacking, **alone})
    words = ["o" * is_mark(word[0]) + word for word in words]  # An accent needs a letter to rest on.
    for character in unicodedata.normalize("NFC", NAME.sub("", "".join(words))):
        if not (writer.can_write(character) or is_mark(character)):
            raise BadInput(f"The hand can't write {character!r} yet.")
    shown = list(islice(cycle(words), count))
    page = lay_out("\n".join(shown), writer, _SHEET)[0]
    lines, found = page.lettering.line[page.character], []
    for line, word in zip(np.unique(lines), shown, strict=False):
        origin_mm = page.lettering.origin_mm[page.lettering.line == line][0]
        found.append(
            {"word": word, "curves": _curves((page.controls_mm[lines == line] - origin_mm).conj() / _SHEET.x_height_mm)}
        )
    return found


def _outline(form: Production, writer: Writer) -> list[Any]:
    if not form.children:
        return []
    figure = Figure(form, next(one for one in (FIRST | FINAL, *CONTEXTS) if admits(form.when, one)), writer)
    return _curves(figure.curves[~figure.knots.closes])


def _curves(controls: Points) -> list[Any]:
    return list(np.stack([controls.real, controls.imag], axis=-1).round(3).tolist())


def _degrees(direction: complex) -> int | None:
    return round(math.degrees(cmath.phase(direction))) if direction else None
