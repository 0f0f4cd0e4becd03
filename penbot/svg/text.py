"""Cuts `<text>` into lines for a hand to write. The hand sets the widths, so letters are not placed one by one.

A stated place starts a new line unless it is about where the letter would come anyway: that is kerning.
"""

import math
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

from penbot.svg import transforms
from penbot.svg.document import Document, kind_of
from penbot.svg.lengths import length, words
from penbot.svg.limits import CHARACTERS
from penbot.svg.paints import UNPAINTED, Paints
from penbot.svg.scene import Placed
from penbot.svg.style import Style

ADVANCE_EM = 0.5  # A guess at a letter's width.
_ADVANCE_DOUBT_EM = 0.6
_NEW_LINE_EM = 0.7  # A smaller step up or down is a superscript or the like, and stays in its line.
_LEVEL_EM = 0.05
_DROP_EM = {"middle": 0.25, "central": 0.35, "mathematical": 0.4, "hanging": 0.72, "text-before-edge": 0.9}
_DROP_EM |= {"text-after-edge": -0.2, "ideographic": -0.2}
_MIRRORED = {"start": "end", "middle": "middle", "end": "start"}
_CASES = {"uppercase": str.upper, "lowercase": str.lower}
_SHIFTS = {"super": "0.35em", "sub": "-0.2em"}


class Look(NamedTuple):
    colour: int
    drop: float  # Below the line's baseline.
    font_size: float


@dataclass
class Line:
    anchor: complex
    style: Style  # That of its first letter.
    looks: dict[int, Look] = field(default_factory=dict)  # By the letter that each starts at, spaces aside.
    text: str = ""
    letters: int = 0


def lines_of(placed: Placed, document: Document, paints: Paints) -> list[tuple[Placed, Line]]:
    """Each with its own frame, which is turned for vertical text."""
    setter = _Setter(placed, document, paints)
    setter.span(placed.element, placed.style, 0)
    for line in setter.lines:
        line.text = " ".join(line.text.split())
        if line.style.direction == "rtl":
            line.style = line.style._replace(text_anchor=_MIRRORED[line.style.text_anchor])
    document.omissions.note("letters", int(setter.letter_by_letter))
    if not _is_vertical(placed.style):
        return [(placed, line) for line in setter.lines]
    document.omissions.note("vertical")
    return [(placed._replace(frame=placed.frame.under(_downwards(line))), line) for line in setter.lines]


def _is_vertical(style: Style) -> bool:
    return style.writing_mode.startswith(("tb", "vertical"))


def _downwards(line: Line) -> transforms.Matrix:
    """A column is centred on its x."""
    turned = transforms.about(transforms.turn(math.pi / 2), line.anchor.real, line.anchor.imag)
    return transforms.product(turned, transforms.shift(0, _DROP_EM["central"] * line.style.font_size))


class _Setter:
    def __init__(self, placed: Placed, document: Document, paints: Paints) -> None:
        self._frame, self._document, self._paints = placed.frame, document, paints
        self.lines: list[Line] = []
        self.letter_by_letter = False
        self._line: Line | None = None
        self._at = 0j
        self._guessed = 0  # Letters since the last stated x.
        self._last = " "  # The piece of text before.
        self._places: list[list[list[float | None]]] = []  # Each open element's unused x, y, dx and dy, last first.

    def span(self, element: Element, style: Style, rise: float) -> None:
        content = "".join(element.itertext())
        places = [
            [length(word, whole, style.font_size) for word in reversed(words(element.get(name, ""))[: len(content)])]
            for name, whole in zip(("x", "y", "dx", "dy"), self._frame.viewport[2:] * 2, strict=True)
        ]
        turned = any(length(word, 0) for word in words(element.get("rotate", "")))
        self.letter_by_letter |= turned or max(map(len, places)) > 1
        if content.isspace():  # An editor's blank line still moves the lines after it.
            self._at += 1j * ((places[3] or [0])[-1] or 0)
        self._places.append(places)
        self._pieces(element.text, style, rise)
        for child in element:
            kind, inner = kind_of(child.tag), self._document.cascade.style(child, style)
            if inner.display != "none" and inner.opacity > 0:
                if kind in ("tspan", "a"):
                    shift = _SHIFTS.get(inner.baseline_shift, inner.baseline_shift)
                    self.span(child, inner, rise + (length(shift, style.font_size, style.font_size) or 0))
                elif kind == "textPath":
                    self._document.omissions.note(kind)
            self._pieces(child.tail, style, rise)
        self._places.pop()

    def _pieces(self, text: str | None, style: Style, rise: float) -> None:
        """Each letter that has a place of its own starts a piece."""
        if not text:
            return
        self._document.budget.spend(CHARACTERS, len(text.strip()))
        if text.isspace():
            self._write(" ", style, rise)
            return
        if text[0].isspace():
            self._write(" ", style, rise)
        text = " ".join(text.split()) + " " * text[-1].isspace()
        text = _CASES.get(style.text_transform, str)(text)
        placed = min(len(text), max(len(values) for places in self._places for values in places))
        for index in range(max(placed, 1)):
            piece = text[index:] if index >= placed - 1 else text[index]
            self._move(piece, style)
            self._write(piece, style, rise)

    def _move(self, piece: str, style: Style) -> None:
        """The innermost element that still has a value gives it, and all use one up."""
        x, y, dx, dy = (
            [None, *(places[which].pop() for places in self._places if places[which])][-1] for which in range(4)
        )
        before, em = self._at, max(style.font_size, self._line.style.font_size if self._line else 0)
        self._at = complex(before.real if x is None else x, before.imag if y is None else y) + complex(dx or 0, dy or 0)
        step = self._at - before
        doubt = _ADVANCE_DOUBT_EM * em * math.sqrt(self._guessed)
        if x is None:
            flows = abs(step.real) <= 2 * em
            self._write(" " * (step.real > ADVANCE_EM * em / 2), style, 0)
        else:
            # Whole words that are placed apart may have no space between them, so they stay apart.
            parted = self._last[-1] == " " or 1 in (len(self._last), len(piece.strip()))
            flows = (
                parted and style.text_anchor == "start" and max(-doubt, -0.4 * em * self._guessed) < step.real < doubt
            )
            flows, self._guessed = flows and not _is_vertical(style), 0
        if not flows or (self._line and abs(self._at.imag + _drop(style) - self._line.anchor.imag) > _NEW_LINE_EM * em):
            self._line = None

    def _write(self, text: str, style: Style, rise: float) -> None:
        if not text or (text == " " and self._last[-1] == " "):
            return
        colour = next((colour for colour in self._paints.of(style, self._frame) if colour != UNPAINTED), None)
        if colour is None or not style.font_size:
            self._line = None
        elif not text.isspace():
            at = self._at + 1j * (_drop(style) - rise)
            if self._line is None:
                self._line = Line(at, style)
                self.lines.append(self._line)
            line, drop = self._line, (at - self._line.anchor).imag
            look = Look(colour, drop * (abs(drop) > _LEVEL_EM * style.font_size), style.font_size)
            if look != next(reversed(line.looks.values()), None):
                line.looks[line.letters] = look
            line.letters += sum(not (char.isspace() or unicodedata.combining(char)) for char in text)
        if self._line:
            self._line.text += text
        self._at += len(text) * ADVANCE_EM * style.font_size
        self._guessed, self._last = self._guessed + len(text), text


def _drop(style: Style) -> float:
    return _DROP_EM.get(style.dominant_baseline, 0) * style.font_size
