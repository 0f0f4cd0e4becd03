"""Teaching as Shao and Liu's teacher does: control lines in order, grouped into parts that other symbols reuse."""

import cmath
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from penbot.errors import BadInput
from penbot.grammar.named import is_named
from penbot.grammar.pack import with_parts
from penbot.grammar.rules import ANYWHERE, FINAL, FIRST, HIGH, LOW, ON, Knot, Lines, Part, Production, admits
from penbot.grammar.soundness import CONTEXTS
from penbot.grammar.square import GRID, is_square
from penbot.grammar.writer import Writer
from penbot.job.construct import views
from penbot.job.construct.changes import Changes, Forms, forms_in, writer_of
from penbot.job.construct.figure import Figure, Perceived
from penbot.job.construct.parts import Child, borrowed, placed, taken_apart, with_children

Point = tuple[float, float]
Position = Literal["alone", "start", "middle", "high", "end"]
_CONTEXTS = {"alone": FIRST | FINAL, "start": FIRST | ON, "middle": LOW | ON, "high": HIGH | ON, "end": LOW | FINAL}
_PART_NAME = re.compile(r"[^\W\d_][\w.-]{1,39}")
_THIN = 0.1  # A part no wider or taller than this has no size that way to stretch.


def construct(
    hand: str | Path, symbol: str, *, form: int = 0, place: Position = "alone", unsaved: str = ""
) -> "Construction":
    """Open a character or part of a hand. `unsaved` takes up the work of an earlier Construction."""
    changes, symbol = Changes(hand, unsaved), unicodedata.normalize("NFC", symbol.strip())
    known = symbol in changes.rules or symbol in changes.edited
    if not (known or (len(symbol) == 1 and symbol.isprintable()) or (symbol and is_named(symbol))):
        raise BadInput("Give one character, the name of a part, or a name between colons, such as :flower:.")
    return Construction(changes, symbol, min(max(form, 0), len(changes.forms(symbol)) - 1), place)


@dataclass(frozen=True, eq=False)
class Construction:
    """One form of one symbol. Each edit returns a new Construction, or raises BadInput and changes nothing."""

    changes: Changes
    symbol: str
    form: int
    place: Position

    def add_stroke(self, points: Sequence[Point]) -> "Construction":
        return self._with([*self._children, Lines(tuple(map(_knot, points)), False, False, False, False)])

    def add_point(self, child: int, point: Point, after: int | None = None) -> "Construction":
        """At the stroke's end, unless `after` names a point."""
        knots = list(self._lines(child, after or 0).knots)
        knots.insert(len(knots) if after is None else after + 1, _knot(point))
        return self._changing(child, knots=tuple(knots))

    def move_point(self, child: int, knot: int, to: Point) -> "Construction":
        return self._changing_knot(child, knot, point=complex(*to))

    def shape_point(self, child: int, knot: int, corner: bool, heading_deg: float | None = None) -> "Construction":
        """A smooth point with no heading finds its own."""
        heading = 0j if corner or heading_deg is None else cmath.rect(1, math.radians(heading_deg))
        return self._changing_knot(child, knot, corner=corner, arrive=heading, leave=heading)

    def remove_point(self, child: int, knot: int) -> "Construction":
        knots = tuple(one for index, one in enumerate(self._lines(child, knot).knots) if index != knot)
        return self._changing(child, knots=knots) if knots else self.remove([child])

    def reverse(self, child: int) -> "Construction":
        knots = (one._replace(arrive=-one.leave, leave=-one.arrive) for one in reversed(self._lines(child).knots))
        return self._changing(child, knots=tuple(knots))

    def set_pen(self, child: int, flag: Literal["continues", "late", "enters", "exits"], value: bool) -> "Construction":
        """The flags are a hand file's `then`, `late`, and the `~` at a stroke's start and at its end."""
        if flag in ("enters", "exits"):
            self._lines(child)
        return self._changing(child, **{flag: value, **({"continues": False} if flag == "late" and value else {})})

    def move(self, children: Sequence[int], by: Point) -> "Construction":
        moved, step = list(self._children), complex(*by)
        for index in set(children):
            one = self._child(index)
            shift = Part("", offset=step)
            moved[index] = replace(one, offset=one.offset + step) if isinstance(one, Part) else placed(one, shift)
        return self._with(moved)

    def reorder(self, child: int, to: int) -> "Construction":
        others = self._without([child])
        others.insert(min(max(to, 0), len(others)), self._child(child))
        return self._with(others)

    def remove(self, children: Sequence[int]) -> "Construction":
        return self._with(self._without(children))

    def group(self, children: Sequence[int], name: str) -> "Construction":
        """They become a new part, which stands where the first of them stood."""
        name = unicodedata.normalize("NFC", "-".join(name.split()))
        if not _PART_NAME.fullmatch(name):
            raise BadInput("A part's name is 2 to 40 letters, digits or hyphens, and starts with a letter.")
        if name in self.changes.rules or name in self.changes.edited:
            raise BadInput(f"The hand has a part called {name} already. Choose another name.")
        if not children:
            raise BadInput("Choose the lines that make up the part.")
        members, others = [self._child(index) for index in sorted(set(children))], self._without(children)
        others.insert(min(children), Part(name, members[0].continues))
        return self._with(others, {name: (with_children(Production(name, ()), members),)})

    def ungroup(self, child: int) -> "Construction":
        """This form gets its own copy of a part's lines. Other symbols keep the part."""
        children = list(self._children)
        children[child : child + 1] = taken_apart(self._production, self._part(child), child, self._figure)
        return self._with(children)

    def add_part(self, name: str) -> "Construction":
        """Any part or character of the hand. One from the other script is brought into view."""
        name = unicodedata.normalize("NFC", name.strip())
        if name not in self.changes.rules:
            raise BadInput(f"The hand has no part or character {name!r}.")
        scale = 1 / 3 if is_square(name) and not self.square else 1
        added = self._with([*self._children, Part(name, scale=complex(scale, scale))])
        last = len(self._children)
        low, high = added._figure.box_of(last)
        if self.square and min(low.real, low.imag) < 0:  # The pack's parts lie about their own middle.
            return added.move([last], views.pair(GRID * (0.5 + 0.5j) - (low + high) / 2))
        return added

    def place_part(self, child: int, scale: Point, turn_deg: float = 0) -> "Construction":
        """Its middle stays where it is."""
        self._part(child)
        changed = self._changing(child, scale=complex(*scale), turn=cmath.rect(1, math.radians(turn_deg)))
        return changed.move(
            [child], views.pair((sum(self._figure.box_of(child)) - sum(changed._figure.box_of(child))) / 2)
        )

    def stretch_part(self, child: int, by: Point) -> "Construction":
        """Move the top right corner of its box, about its middle. A turned part keeps its proportions."""
        part, (low, high) = self._part(child), self._figure.box_of(child)
        size = high - low
        wanted = size + 2 * complex(*by)
        across, up = (
            new / old if old > _THIN else 1 for new, old in zip(views.pair(wanted), views.pair(size), strict=True)
        )
        if part.turn != 1:
            across = up = abs(wanted) / max(abs(size), _THIN)
        scale = part.scale.real * max(across, 0.1), part.scale.imag * max(up, 0.1)
        return self.place_part(child, scale, math.degrees(cmath.phase(part.turn)))

    def add_form(self, copy: bool = False) -> "Construction":
        new = replace(self._production, form="", children=self._children if copy else (), when=ANYWHERE)
        return self._with_forms((*self._forms, new), len(self._forms))

    def remove_form(self) -> "Construction":
        others = tuple(one for index, one in enumerate(self._forms) if index != self.form)
        return self._with_forms(others, max(self.form - 1, 0)) if others else self.clear()

    def weigh(self, weight: float) -> "Construction":
        """How often this form is taken, against the others."""
        return self._with_forms(self._forms_with(replace(self._production, weight=weight)), self.form)

    def clear(self) -> "Construction":
        """One blank form. Until it has ink, the hand writes the symbol as before."""
        return self._with_forms((Production(self.symbol, ()),), 0)

    def start_from(self, hand: str | Path) -> "Construction":
        """Take another hand's forms of this symbol, in place of these."""
        theirs = writer_of(hand).square.rules
        if not (forms := forms_in(theirs, self.symbol)):
            raise BadInput(f"That hand has no {self.symbol}.")
        return replace(self, changes=self.changes.setting(borrowed(forms, theirs, self.changes.rules)), form=0)

    def save(self) -> "Construction":
        """Write the changes to every symbol into the hand's file."""
        return construct(self.changes.save().hand, self.symbol, form=self.form, place=self.place)

    def withdraw(self) -> "Construction":
        """Take this symbol out of the hand's file, which then writes it as its base does. Its rules stay here."""
        return replace(self, changes=self.changes.withdraw(self.symbol))

    @cached_property
    def users(self) -> list[str]:
        """The hand's characters that this is a part of. The pack's are not searched."""
        rules = self.changes.writer.rules
        characters = (symbol for symbol in rules if len(symbol) == 1 or is_named(symbol))
        return sorted(one for one in characters if one != self.symbol and self.symbol in with_parts(rules, [one]))

    @cached_property
    def square(self) -> bool:
        """Whether it is drawn in the cell of a Chinese character."""
        if len(self.symbol) == 1 or is_square(self.symbol):
            return is_square(self.symbol)
        return bool(self.users) and all(map(is_square, self.users))

    def relations(self) -> list[Perceived]:
        return self._figure.relations() if self._children else []

    def describe(self) -> dict[str, Any]:
        """All that an editor shows, as plain data. docs/studio/construct.md lists it."""
        children = [views.child(one, index, self._figure, self._context) for index, one in enumerate(self._children)]
        return {
            "symbol": self.symbol,
            "form": self.form,
            "unsaved": self.changes.text,
            "saved": self.changes.saved,
            "changed": list(self.changes.edited),
            "square": self.square,
            "users": self.users,
            "children": children,
            "strokes": views.strokes(self._figure) if children else [],
            "relations": [views.relation(one) for one in self.relations()],
            **views.forms(self._forms, self.form, self._writer),
        }

    def parts(self) -> list[dict[str, Any]]:
        """The named parts that this symbol may use, the newest first, each with its curves."""
        return views.parts(self.changes, self.symbol)

    def variations(self, text: str = "", *, count: int = 12, seed: int = 0) -> list[dict[str, Any]]:
        """Fresh words of `text`, as the hand writes them. With none, the symbol, or the characters that use a part."""
        return views.variations(self.changes, self.symbol, text.split() or self._showing(), count, seed)

    def _showing(self) -> list[str]:
        return [] if self.changes.writer.can_write(self.symbol) else self.users

    @cached_property
    def _forms(self) -> Forms:
        return self.changes.forms(self.symbol)

    @property
    def _production(self) -> Production:
        return self._forms[self.form]

    @property
    def _children(self) -> tuple[Child, ...]:
        return self._production.children

    @property
    def _writer(self) -> Writer:
        return replace(self.changes.base.square if self.square else self.changes.base, rules=self.changes.rules)

    @property
    def _context(self) -> int:
        return next(one for one in (_CONTEXTS[self.place], *CONTEXTS) if admits(self._production.when, one))

    @cached_property
    def _figure(self) -> Figure:
        return Figure(self._production, self._context, self._writer)

    def _child(self, index: int) -> Child:
        if not 0 <= index < len(self._children):
            raise BadInput("That line or part is no longer there.")
        return self._children[index]

    def _lines(self, index: int, knot: int = 0) -> Lines:
        if not (isinstance(lines := self._child(index), Lines) and 0 <= knot < len(lines.knots)):
            raise BadInput("There is no such point. To change the points of a part, open the part.")
        return lines

    def _part(self, index: int) -> Part:
        if not isinstance(part := self._child(index), Part):
            raise BadInput("That is a stroke. Group it into a part first.")
        return part

    def _without(self, children: Sequence[int]) -> list[Child]:
        gone = set(map(self._child, children))
        return [one for one in self._children if one not in gone]

    def _changing(self, child: int, **fields: Any) -> "Construction":
        changed = replace(self._child(child), **fields)
        return self._with([changed if index == child else one for index, one in enumerate(self._children)])

    def _changing_knot(self, child: int, knot: int, **fields: Any) -> "Construction":
        knots = list(self._lines(child, knot).knots)
        knots[knot] = knots[knot]._replace(**fields)
        return self._changing(child, knots=tuple(knots))

    def _forms_with(self, form: Production) -> Forms:
        return tuple(form if index == self.form else one for index, one in enumerate(self._forms))

    def _with(self, children: Sequence[Child], parts: dict[str, Forms] | None = None) -> "Construction":
        forms = self._forms_with(with_children(self._production, children))
        return replace(self, changes=self.changes.setting({self.symbol: forms, **(parts or {})}))

    def _with_forms(self, forms: Forms, form: int) -> "Construction":
        return replace(self, changes=self.changes.setting({self.symbol: forms}), form=form)


def _knot(point: Point) -> Knot:
    return Knot(complex(*point), 0j, 0j, False, ANYWHERE)
