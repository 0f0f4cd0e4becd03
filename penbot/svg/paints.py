"""The one flat colour that stands for each fill and stroke."""

from xml.etree.ElementTree import Element

import numpy as np

from penbot.ink.arrays import Flags, Ints
from penbot.svg.document import Document, kind_of
from penbot.svg.lengths import length
from penbot.svg.scene import Frame
from penbot.svg.style import BLACK, NO_PAINT, Style, paint, reference

UNPAINTED = -1  # Any other colour is 0xRRGGBB.
_GRADIENTS = ("linearGradient", "radialGradient")
_PALEST = 250  # A colour with no channel under this can't be told from the paper.


def channels(colours: Ints) -> Ints:
    return colours[..., None] >> np.array([16, 8, 0]) & 255


def is_white(colours: Ints) -> Flags:
    return (colours != UNPAINTED) & (channels(colours).min(axis=-1) >= _PALEST)


class Paints:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._known: dict[tuple[int, tuple[str, str]], tuple[int, int]] = {}
        self._served: dict[str, str] = {}

    def of(self, style: Style, frame: Frame) -> tuple[int, int]:
        """The fill and the stroke."""
        key = id(style), frame.context
        if (colours := self._known.get(key)) is None:
            fill, stroke = frame.paints(style)
            visible = style.visibility == "visible"
            colours = self._known[key] = (
                self._flat(fill) if visible and style.fill_opacity > 0 else UNPAINTED,
                self._flat(stroke)
                if visible and style.stroke_opacity > 0 and length(style.stroke_width, 1)
                else UNPAINTED,
            )
        return colours

    def _flat(self, value: str) -> int:
        if linked := reference(value):
            if value not in self._served:
                self._served[value] = self._from_server(value) or paint(linked[1] or NO_PAINT) or NO_PAINT
            value = self._served[value]
        return int(value[1:], 16) if value.startswith("#") else UNPAINTED

    def _from_server(self, value: str) -> str | None:
        """A gradient counts as its darkest stop, so that a fade to white is still drawn."""
        document = self._document
        server = document.named(value, "pattern", *_GRADIENTS)
        if server is None:
            return None
        if kind_of(server.tag) == "pattern":
            document.omissions.note("pattern")
            return BLACK
        stops = [document.style_in_place(stop) for stop in self._stops(server)]
        colours = [
            stop.color if stop.stop_color == "currentcolor" else stop.stop_color
            for stop in stops
            if stop.stop_opacity > 0
        ]
        painted = [colour for colour in colours if colour != NO_PAINT]
        return min(painted, key=lambda colour: sum(bytes.fromhex(colour[1:])), default=NO_PAINT)

    def _stops(self, gradient: Element | None) -> list[Element]:
        """Its own, or those of the gradient that it is based on."""
        for _ in range(16):
            if gradient is None:
                break
            if stops := [child for child in gradient if kind_of(child.tag) == "stop"]:
                return stops
            gradient = self._document.linked(gradient)
        return []
