"""Walks the tree as a browser does, and lists each shape with its style and its place."""

from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from penbot.ink.arrays import Floats
from penbot.svg import transforms
from penbot.svg.document import Document, kind_of
from penbot.svg.layers import is_layer, is_notes
from penbot.svg.lengths import Box, length, view_box, words
from penbot.svg.limits import CLIPS
from penbot.svg.outlines import SHAPES, outlines
from penbot.svg.style import NO_PAINT, Style
from penbot.svg.transforms import IDENTITY, Matrix, product

_DRAWN = SHAPES | {"g", "a", "svg", "switch", "use", "text", "image", "foreignObject", "flowRoot"}
_NO_BOX = Box(0, 0, 0, 0)
_MASK_REGION = {"x": "-10%", "y": "-10%", "width": "120%", "height": "120%"}


class Clip(NamedTuple):
    """One more bound on what shows, within `outer`."""

    outer: "Clip | None"
    matrix: Matrix  # To the page.
    box: Box  # The bound itself, or the viewport of the source's shapes.
    source: Element | None = None  # A <clipPath> or a <mask>.


class Frame(NamedTuple):
    """What an element takes from those around it, other than style."""

    matrix: Matrix  # To the page.
    viewport: Box
    clip: Clip | None = None
    layer: Element | None = None  # The outermost Inkscape layer, or else the outermost group with an id.
    context: tuple[str, str] = (NO_PAINT, NO_PAINT)  # The fill and stroke of the <use>, or of the marked shape.
    markers: tuple[Element, ...] = ()  # Those that it is a part of.

    def under(self, matrix: Matrix) -> "Frame":
        return Frame(product(self.matrix, matrix), *self[1:])

    def lengths(self, element: Element, style: Style, *names: str) -> list[float | None]:
        """Attributes that are across and down by turns."""
        wholes = self.viewport[2:]
        return [length(element.get(name), wholes[index % 2], style.font_size) for index, name in enumerate(names)]

    def inside(self, element: Element, style: Style, port: Box) -> "Frame":
        """For the contents of an <svg>, <symbol> or <marker> that fills `port`."""
        view = view_box(element.get("viewBox")) or Box(0, 0, port.width, port.height)
        clip = self.clip if style.overflow in ("visible", "auto") else Clip(self.clip, self.matrix, port)
        fit = transforms.fitted(view, port, element.get("preserveAspectRatio", ""))
        return Frame(product(self.matrix, fit), view, clip, *self[3:])

    def lending(self, style: Style) -> "Frame":
        """With this style's paints as `context-fill` and `context-stroke`."""
        return Frame(*self[:4], self.paints(style), self.markers)

    def paints(self, style: Style) -> tuple[str, str]:
        named = {"currentcolor": style.color, "context-fill": self.context[0], "context-stroke": self.context[1]}
        return named.get(style.fill, style.fill), named.get(style.stroke, style.stroke)


class Placed(NamedTuple):
    element: Element
    style: Style
    frame: Frame
    shapes_before: int


class Scene:
    """Shapes are kept in parallel lists, which is what the batches that follow want."""

    def __init__(self, document: Document, *, measuring: bool = False) -> None:
        self.document = document
        self.elements: list[Element] = []
        self.styles: list[Style] = []
        self.frames: list[Frame] = []
        self.texts: list[Placed] = []
        self.left_out = 0  # Bitmaps and the like.
        self._measuring = measuring
        self._boxes: dict[tuple[Element, Style, Box], Box] = {}

    def matrices(self) -> Floats:
        """(shapes, 2, 3)"""
        return transforms.stacked([frame.matrix for frame in self.frames])

    def add(self, elements: Iterable[Element], parent: Style, outer: Frame, user: Element | None = None) -> None:
        """`user` is the <use> that brings them in."""
        if transforms.is_flat(outer.matrix):
            return
        style_of = self.document.cascade.style
        for element in elements:
            kind = kind_of(element.tag)
            if kind not in _DRAWN and (kind != "symbol" or user is None):
                continue
            style = style_of(element, parent)
            if style.display == "none" or style.opacity <= 0 or not _applies(element):
                continue
            frame = outer
            if "transform" in element.attrib or style.transform:
                frame = self.transformed(element, style, frame)
                if transforms.is_flat(frame.matrix):
                    continue
            if kind == "use":
                x, y = frame.lengths(element, style, "x", "y")
                frame = frame.under(transforms.shift(x or 0, y or 0))
            if (style.clip_path or style.mask or style.filter) and not self._measuring:
                frame = self.clipped(element, style, frame)
            self._contents(element, kind, style, frame, user)

    def _contents(self, element: Element, kind: str, style: Style, frame: Frame, user: Element | None = None) -> None:
        if kind in SHAPES:
            self.elements.append(Element(kind, element.attrib | dict(style.geometry)) if style.geometry else element)
            self.styles.append(style)
            self.frames.append(frame)
        elif kind == "use":
            if (target := self.document.linked(element)) is not None:
                self.add([target], style, frame.lending(style), element)
        elif kind in ("g", "a"):
            if not is_notes(element):
                self.add(element, style, _in_layer(element, frame))
        elif kind in ("svg", "symbol"):
            self.add(element, style, frame.inside(element, style, _port(element, user, style, frame)))
        elif kind == "switch":
            self.add([child for child in element if _is_choice(child)][:1], style, frame)
        elif kind == "text":
            self.texts.append(Placed(element, style, frame, len(self.elements)))
        elif style.visibility == "visible" and not self._measuring:
            self.document.omissions.note(kind)
            self.left_out += 1

    def transformed(self, element: Element, style: Style, frame: Frame) -> Frame:
        own_box = style.transform_box != "view-box"
        box = self._box_of(element, style, frame) if own_box else Box(0, 0, *frame.viewport[2:])
        matrix = transforms.parse_transform(style.transform or element.get("transform", ""), box, style.font_size)
        if own_box or style.transform_origin:
            x, y = transforms.origin(style.transform_origin or "0 0", box, style.font_size)
            matrix = transforms.about(matrix, box.x + x, box.y + y)
        return frame.under(matrix)

    def clipped(self, element: Element, style: Style, frame: Frame) -> Frame:
        document, clip = self.document, frame.clip
        if style.filter:
            document.omissions.note("filter")
        if style.clip_path and not style.clip_path.lower().startswith("url"):
            document.omissions.note("clip")
        for value, kind, units in (
            (style.clip_path, "clipPath", "clipPathUnits"),
            (style.mask, "mask", "maskContentUnits"),
        ):
            if (source := document.named(value, kind)) is None:
                continue
            inner = frame
            if kind == "clipPath":
                inner = self.transformed(source, document.style_in_place(source), frame)
            elif region := self._mask_region(source, element, style, frame):
                clip = Clip(clip, frame.matrix, region)
            if source.get(units) == "objectBoundingBox":
                box = self._box_of(element, style, frame)
                if box == _NO_BOX:  # Text has no size until a hand writes it.
                    document.omissions.note("clip")
                    continue
                inner = inner.under((box.width, 0, 0, box.height, box.x, box.y))
            clip = Clip(clip, inner.matrix, frame.viewport, source)
        return frame._replace(clip=clip)

    def _mask_region(self, mask: Element, element: Element, style: Style, frame: Frame) -> Box | None:
        """The rectangle beyond which a mask hides everything, if it states one."""
        if not _MASK_REGION.keys() & mask.attrib.keys():
            return None
        absolute = mask.get("maskUnits") == "userSpaceOnUse"
        wholes = frame.viewport[2:] if absolute else (1, 1)
        x, y, width, height = (
            length(mask.get(name, usual), whole, style.font_size) or 0
            for (name, usual), whole in zip(_MASK_REGION.items(), wholes * 2, strict=True)
        )
        box = Box(0, 0, 1, 1) if absolute else self._box_of(element, style, frame)
        if box == _NO_BOX:
            return None
        return Box(
            box.x + x * box.width, box.y + y * box.height, max(width, 0) * box.width, max(height, 0) * box.height
        )

    def _box_of(self, element: Element, style: Style, frame: Frame) -> Box:
        """The bounds of its shapes, in its own units."""
        key, kind = (element, style, frame.viewport), kind_of(element.tag)
        if key not in self._boxes and kind in _DRAWN:
            self.document.charge(element)
            self.document.budget.spend(CLIPS, 1)
            scene = Scene(self.document, measuring=True)
            scene._boxes = self._boxes
            scene._contents(element, kind, style, Frame(IDENTITY, frame.viewport))
            curves = outlines(scene.elements, scene.styles, [frame.viewport for frame in scene.frames], self.document)
            if len(curves):
                bounds = curves.transformed(scene.matrices()).bounds(len(scene.elements))
                (left, top), (right, bottom) = np.nanmin(bounds[:, :2], axis=0), np.nanmax(bounds[:, 2:], axis=0)
                self._boxes[key] = Box(left, top, right - left, bottom - top)
        return self._boxes.setdefault(key, _NO_BOX)


def _applies(element: Element) -> bool:
    """No extension is supported, and the reader's language is taken to be English."""
    attributes = element.attrib
    if "systemLanguage" in attributes:
        return any(tag.lower().partition("-")[0] == "en" for tag in words(attributes["systemLanguage"]))
    return "requiredExtensions" not in attributes


def _is_choice(element: Element) -> bool:
    """Diagram editors offer each label as HTML first, and then as the <text> that a pen can write."""
    return kind_of(element.tag) in _DRAWN - {"foreignObject"} and _applies(element)


def _in_layer(group: Element, frame: Frame) -> Frame:
    if frame.layer is None:
        return frame._replace(layer=group) if is_layer(group) or group.get("id") else frame
    return frame._replace(layer=group) if is_layer(group) and not is_layer(frame.layer) else frame


def _port(element: Element, user: Element | None, style: Style, frame: Frame) -> Box:
    x, y, *size = frame.lengths(element, style, "x", "y", "width", "height")
    asked = [None, None] if user is None else frame.lengths(user, style, "width", "height")
    width, height = (
        next(value for value in choices if value is not None and value >= 0)
        for choices in zip(asked, size, frame.viewport[2:], strict=True)
    )
    return Box(x or 0, y or 0, width, height)
