"""Cuts `<text>` into lines for a hand to write. The hand sets the widths, so letters are not placed one by one."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element

from penbot.svg.document import Document, kind_of
from penbot.svg.lengths import length, words
from penbot.svg.limits import CHARACTERS
from penbot.svg.paints import UNPAINTED, Paints
from penbot.svg.scene import Placed
from penbot.svg.style import Style

ADVANCE_EM = 0.5  # A guess at a letter's width.
_NEW_LINE_EM = 0.7  # A smaller step up or down is a superscript or the like, and stays in its line.
_DROP_EM = {"middle": 0.25, "central": 0.35, "mathematical": 0.4, "hanging": 0.72, "text-before-edge": 0.9}
_DROP_EM |= {"text-after-edge": -0.2, "ideographic": -0.2}


@dataclass
class Line:
    anchor: complex
    style: Style  # That of its first letter.
    colour: int
    text: str = ""


def lines_of(placed: Placed, document: Document, paints: Paints) -> list[Line]:
    setter = _Setter(placed, document, paints)
    setter.span(placed.element, placed.style)
    for line in setter.lines:
        line.text = " ".join(line.text.split())
    return setter.lines


class _Setter:
    def __init__(self, placed: Placed, document: Document, paints: Paints) -> None:
        self._frame, self._document, self._paints = placed.frame, document, paints
        self.lines: list[Line] = []
        self._line: Line | None = None
        self._at = 0j

    def span(self, element: Element, style: Style) -> None:
        wholes = self._frame.viewport[2:] * 2
        x, y, dx, dy = (
            length(next(iter(words(element.get(name, ""))), None), whole, style.font_size)
            for name, whole in zip(("x", "y", "dx", "dy"), wholes, strict=True)
        )
        before = self._at
        self._at = complex(before.real if x is None else x, before.imag if y is None else y) + complex(dx or 0, dy or 0)
        if x is not None or abs((self._at - before).imag) > _NEW_LINE_EM * style.font_size:
            self._line = None
        self._write(element.text, style)
        for child in element:
            kind, inner = kind_of(child.tag), self._document.cascade.style(child, style)
            if inner.display != "none" and inner.opacity > 0:
                if kind in ("tspan", "a"):
                    self.span(child, inner)
                elif kind == "textPath":
                    self._document.omissions.note(kind)
            self._write(child.tail, style)

    def _write(self, text: str | None, style: Style) -> None:
        if not text:
            return
        self._document.budget.spend(CHARACTERS, len(text.strip()))
        colour = next((colour for colour in self._paints.of(style, self._frame) if colour != UNPAINTED), None)
        if colour is None or not style.font_size:
            self._line = None
        elif self._line is None and not text.isspace():
            drop = _DROP_EM.get(style.dominant_baseline, 0) * style.font_size
            self._line = Line(self._at + 1j * drop, style, colour)
            self.lines.append(self._line)
        if self._line:
            self._line.text += text
        self._at += len(" ".join(text.split())) * ADVANCE_EM * style.font_size
