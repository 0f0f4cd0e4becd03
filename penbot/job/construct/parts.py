"""Moving children between a form and its parts, without moving their ink."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np

from penbot.grammar.choose import Option
from penbot.grammar.pack import with_parts
from penbot.grammar.rules import ANYWHERE, ENTRIES, EXITS, Knot, Lines, Part, Production, Rules, admits
from penbot.grammar.spline import unit
from penbot.job.construct.changes import Forms
from penbot.job.construct.figure import Figure
from penbot.teach.notation import format_rules

Child = Lines | Part


def with_children(form: Production, children: Sequence[Child]) -> Production:
    """Whichever comes first has nothing to go on from or to rest on, unless the form is an accent's."""
    tidy = [replace(child, continues=False) for child in children[:1]]
    if tidy and isinstance(tidy[0], Part) and not unicodedata.combining(form.symbol[0]):
        tidy = [replace(tidy[0], anchor=None)]
    return replace(form, children=(*tidy, *children[1:]))


def placed(child: Child, frame: Part) -> Child:
    """As it lies when its form is used as `frame`. A part must not be turned or anchored itself."""

    def vector(inner: complex) -> complex:
        return complex(inner.real * frame.scale.real, inner.imag * frame.scale.imag) * frame.turn

    if isinstance(child, Part):
        scale = complex(child.scale.real * frame.scale.real, child.scale.imag * frame.scale.imag)
        return replace(child, offset=frame.offset + vector(child.offset), scale=scale, turn=frame.turn)
    knots = []
    for knot in child.knots:
        arrive, leave = unit(np.array([vector(knot.arrive), vector(knot.leave)])).tolist()
        knots.append(knot._replace(point=frame.offset + vector(knot.point), arrive=arrive, leave=leave))
    return replace(child, knots=tuple(knots))


def taken_apart(form: Production, part: Part, index: int, figure: Figure) -> list[Child]:
    """The children of a part, to stand in its place. Where they can't be placed as they are, its plain strokes."""
    inner = figure.form_of(index, part.symbol).children
    if part.anchor or any(isinstance(child, Part) and (child.anchor or child.turn != 1) for child in inner):
        knots, own = figure.knots, np.flatnonzero(figure.owner == index)
        children: list[Child] = []
        for run in np.split(own, np.flatnonzero(knots.opens[own[1:]]) + 1):
            columns = (column[run].tolist() for column in (knots.point, knots.arrive, knots.leave))
            rows = zip(*columns, map(figure.is_corner, run.tolist()), strict=True)
            children.append(Lines(tuple(Knot._make((*row, ANYWHERE)) for row in rows), False, False, False, False))
    else:
        known = Option(form, 0).contexts[index]  # What its neighbours settle, wherever the symbol stands in a word.
        children = [placed(_settled(child, known), part) for child in inner]
    children[0] = replace(children[0], continues=part.continues)
    return [replace(child, late=child.late or part.late) for child in children]


def _settled(child: Child, known: int) -> Child:
    if isinstance(child, Part):
        return child
    sides = sum(side for side in (ENTRIES, EXITS) if known & side)
    knots = tuple(knot._replace(when=knot.when | sides) for knot in child.knots if admits(knot.when, known))
    return replace(child, knots=knots)


def borrowed(forms: Forms, theirs: Rules, ours: Rules) -> dict[str, Forms]:
    """Another hand's forms with their parts. A part whose name means something else here is renamed."""

    def text(rules: Rules, symbol: str) -> str:
        return format_rules(chain(*(rules[one] for one in with_parts(rules, [symbol]))))

    used = with_parts(theirs, [child.symbol for form in forms for child in form.children if isinstance(child, Part)])
    names = {
        symbol: next(name for name in chain([symbol], (f"{symbol}-{n}" for n in count(2))) if name not in ours)
        for symbol in used
        if text(theirs, symbol) != text(ours, symbol)
    }

    def renamed(form: Production, name: str) -> Production:
        children = (
            replace(child, symbol=names.get(child.symbol, child.symbol)) if isinstance(child, Part) else child
            for child in form.children
        )
        return replace(form, symbol=name, children=tuple(children))

    wanted = {forms[0].symbol: forms} | {name: theirs[symbol] for symbol, name in names.items()}
    return {name: tuple(renamed(form, name) for form in found) for name, found in wanted.items()}
