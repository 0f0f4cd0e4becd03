"""One form as its teacher sees it: the curves, whose they are, and the relations that penbot perceives in them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from penbot.grammar.choose import Chooser, Option, Tree
from penbot.grammar.forms import Form, Forms
from penbot.grammar.perceive import perceive
from penbot.grammar.relations import Kind
from penbot.grammar.rules import Production
from penbot.grammar.spline import along
from penbot.grammar.writer import Writer
from penbot.ink import bezier
from penbot.ink.arrays import Ints, Points

_SENTENCES = {
    Kind.JOINED: "{mark} joins {other_mark}",
    Kind.TOUCHING: "{mark} touches {other}",
    Kind.APART: "{mark} stays clear of {other}",
    Kind.CROSSING: "{one} crosses {other}",
    Kind.BESIDE: "{one} is to the right of {other}",
    Kind.ABOVE: "{one} is above {other}",
    Kind.OVER: "{one} stays over {other}",
    Kind.PARALLEL: "{one} is parallel to {other}",
    Kind.LONGER: "{one} is longer than {other}",
}


@dataclass(frozen=True)
class Perceived:
    kind: str
    sentence: str
    strokes: tuple[int, int]  # Counted from 1, as in the sentence.
    points: tuple[complex, complex]  # Where it holds, on each of the two.


class Figure:
    """Parts take their likeliest forms. Lengths are those of the rules, with y up."""

    def __init__(self, production: Production, context: int, writer: Writer) -> None:
        self._chooser = Chooser(replace(writer, style=replace(writer.style, variety=0)))
        self._option, self._sight = Option(production, context), writer.script.sight
        subtrees = (option for symbol, inherited in self._option.parts for option in self._tree(symbol, inherited))
        self._form = Form((self._option, *subtrees), context)
        self._forms = Forms.of([self._form])
        self.knots = self._forms.knots

    @cached_property
    def curves(self) -> Points:
        """(knots, 4) the Bézier that leaves each knot, which is a point at the end of a stroke."""
        return self.knots.curves()

    @cached_property
    def owner(self) -> Ints:
        """(knots,) the child of the form that gave each."""
        children = np.cumsum(np.array(self._form.parents) == 0) - 2  # The nodes are in preorder, after the root.
        return np.asarray(children[self._forms.node], np.int64)

    def curves_of(self, child: int) -> Points:
        return self.curves[(self.owner[self.knots.following] == child) & ~self.knots.closes]

    def strokes_of(self, child: int) -> list[int]:
        return [int(stroke) + 1 for stroke in np.unique(self.knots.stroke[self.owner == child])]

    def box_of(self, child: int) -> tuple[complex, complex]:
        """The bottom left and top right corners."""
        ink = np.append(along(self.curves_of(child), 9), self.knots.point[self.owner == child])
        return complex(ink.real.min(), ink.imag.min()), complex(ink.real.max(), ink.imag.max())

    def form_of(self, child: int, symbol: str) -> Production:
        """The form that a part took."""
        return self._tree(symbol, self._option.contexts[child])[0].production

    def is_corner(self, knot: int) -> bool:
        return self._form.rows[knot].corner

    def relations(self) -> list[Perceived]:
        found, _ = perceive(self._forms, self._sight)
        told: dict[tuple[Kind, frozenset[object]], Perceived] = {}
        for kind, first, second in zip(map(Kind, found.kind), found.first.tolist(), found.second.tolist(), strict=True):
            one, other = (int(self.knots.stroke[int(site)]) + 1 for site in (first, second))
            sentence = _SENTENCES[kind].format(
                one=f"stroke {one}",
                other="itself" if one == other else f"stroke {other}",
                mark=self._mark(first),
                other_mark=self._mark(round(second)),
            )
            ends = (self._point(first), self._point(second))
            if kind > Kind.CROSSING:  # These are about whole strokes.
                ends = (self._middle(one - 1), self._middle(other - 1))
            # Two ends that meet are perceived from both sides.
            key = frozenset([round(first), round(second)] if kind == Kind.JOINED else [(first, second)])
            told[kind, key] = Perceived(kind.name.lower(), f"{sentence.capitalize()}.", (one, other), ends)
        return [told[key] for key in sorted(told, key=lambda key: key[0] > Kind.CROSSING)]  # Contacts matter most.

    def _tree(self, symbol: str, context: int) -> Tree:
        return self._chooser.tree(symbol, context, [0.0])

    def _mark(self, site: float) -> str:
        knot, knots = int(site), self.knots
        where = "the start of " if knots.opens[knot] else "the end of " if knots.closes[knot] else "a corner of "
        return f"{where * bool(site == knot and knots.stops[knot])}stroke {knots.stroke[knot] + 1}"

    def _point(self, site: float) -> complex:
        return complex(bezier.point_at(self.curves[int(site)], site % 1))

    def _middle(self, stroke: int) -> complex:
        first, end = self.knots.stroke_starts[stroke : stroke + 2]
        return self._point(float(first + end - 1) / 2)
