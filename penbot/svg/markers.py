"""Puts a copy of each marker at the vertices of the shapes that ask for it."""

import cmath
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from penbot.ink.arrays import Ints, Points
from penbot.svg import transforms
from penbot.svg.curves import Curves
from penbot.svg.document import kind_of
from penbot.svg.lengths import Box, angle_rad, length, view_box
from penbot.svg.outlines import outlines
from penbot.svg.scene import Frame, Scene
from penbot.svg.style import Style

_MARKABLE = {"path", "line", "polyline", "polygon"}
_NESTED_COST = 100  # Markers on markers multiply, and are all but unknown in real files.


class _Vertex(NamedTuple):
    point: complex
    heading_rad: float


def marked_outlines(scene: Scene) -> tuple[Curves, Ints]:
    """The curves of all shapes, with their markers' shapes added to the scene, and each shape's place in the stack.

    A marker's shapes may have markers too, so this goes in rounds. They share the place of the shape that they mark.
    """
    parts, places, done = [], list(range(len(scene.elements))), 0
    while done < len(scene.elements):
        first, done = done, len(scene.elements)
        viewports = [frame.viewport for frame in scene.frames[first:]]
        curves = outlines(scene.elements[first:], scene.styles[first:], viewports, scene.document)
        parts.append(curves.owned_by(np.arange(first, done)))
        for shape in range(first, done):
            style = scene.styles[shape]
            if style.marker_start or style.marker_mid or style.marker_end:
                low, high = np.searchsorted(curves.owner, [shape - first, shape - first + 1])
                if low < high and style.visibility == "visible" and kind_of(scene.elements[shape].tag) in _MARKABLE:
                    _mark(scene, style, scene.frames[shape], _vertices(curves, low, high))
                    places += [places[shape]] * (len(scene.elements) - len(places))
    return Curves.concatenate(parts), np.array(places, np.int64)


def _mark(scene: Scene, style: Style, frame: Frame, vertices: list[_Vertex]) -> None:
    document = scene.document
    wanted = (style.marker_start, vertices[:1]), (style.marker_mid, vertices[1:-1]), (style.marker_end, vertices[-1:])
    for position, (value, places) in enumerate(wanted):
        marker = document.named(value, "marker")
        if marker is None or marker in frame.markers:
            continue
        document.charge(marker, len(places) * _NESTED_COST ** len(frame.markers))
        own = document.style_in_place(marker)
        within = frame.lending(style)._replace(markers=(*frame.markers, marker))
        for inside in _frames(marker, own, style, within, places, at_start=position == 0):
            scene.add(marker, own, inside)


def _frames(
    marker: Element, own: Style, marked: Style, frame: Frame, vertices: list[_Vertex], *, at_start: bool
) -> Iterator[Frame]:
    size = frame.lengths(marker, own, "markerWidth", "markerHeight")
    width, height = (3 if value is None else max(value, 0) for value in size)
    port = Box(0, 0, width, height)
    view = view_box(marker.get("viewBox")) or port
    x, y = frame._replace(viewport=view).lengths(marker, own, "refX", "refY")
    fit = transforms.fitted(view, port, marker.get("preserveAspectRatio", ""))
    tip = transforms.applied(fit, complex(x or 0, y or 0))
    matrix = transforms.shift(-tip.real, -tip.imag)
    if marker.get("markerUnits") != "userSpaceOnUse":
        stroke_width = length(marked.stroke_width, frame.viewport.diagonal, marked.font_size) or 0
        matrix = transforms.product(transforms.scaling(stroke_width), matrix)
    orient = marker.get("orient", "0")
    fixed_rad = cmath.pi if at_start and orient == "auto-start-reverse" else angle_rad(orient) or 0
    for point, heading_rad in vertices:
        turned = transforms.turn(fixed_rad + heading_rad * orient.startswith("auto"))
        placed = transforms.product((*turned[:4], point.real, point.imag), matrix)
        yield frame.under(placed).inside(marker, own, port)


def _vertices(curves: Curves, low: int, high: int) -> list[_Vertex]:
    """Of a run of subpaths. Where two segments meet, the heading is halfway between theirs."""
    vertices: list[_Vertex] = []
    for subpath in range(low, high):
        rows = slice(curves.starts[subpath], curves.starts[subpath + 1])
        controls = curves.controls[rows]
        leaving, arriving = _direction(controls), -_direction(controls[:, ::-1])
        closed = curves.closed[subpath]
        before = np.append(arriving[-1] if closed else leaving[0], arriving)
        after = np.append(leaving, leaving[0] if closed else arriving[-1])
        before = np.where(before == 0, after, before)
        headings_rad = np.angle(before) + np.angle(after * before.conj()) / 2
        kept = np.append(True, curves.vertex[rows])
        vertices += map(_Vertex, np.append(controls[0, 0], controls[:, 3])[kept].tolist(), headings_rad[kept].tolist())
    return vertices


def _direction(controls: Points) -> Points:
    """From each cubic's first control to the next that differs from it."""
    steps = controls[:, 1:] - controls[:, :1]
    return steps[np.arange(len(steps)), (steps != 0).argmax(axis=1)] + 0  # Adding 0 rids it of negative zeros.
