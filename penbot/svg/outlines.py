"""From shape elements to their curves, each kind in one batch."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from xml.etree.ElementTree import Element

import numpy as np

from penbot.ink.arrays import Floats, ranges, starts_of
from penbot.svg import shapes
from penbot.svg.curves import Curves
from penbot.svg.document import Document, kind_of
from penbot.svg.lengths import Box, length
from penbot.svg.limits import SEGMENTS
from penbot.svg.path_data import draws_over, is_valid, parse_paths
from penbot.svg.style import Style

SHAPES = frozenset({"path", "line", "rect", "circle", "ellipse", "polyline", "polygon"})
_ACROSS = {"x", "x1", "x2", "cx", "rx", "width"}


def outlines(
    elements: Sequence[Element], styles: Sequence[Style], viewports: Sequence[Box], document: Document
) -> Curves:
    """In each shape's own units. Its owner is its place in the lists."""
    by_tag = defaultdict(list)
    for index, element in enumerate(elements):
        by_tag[element.tag].append(index)

    def numbers(members: list[int], name: str) -> Floats:
        absent = math.nan if name in ("rx", "ry") else 0.0
        texts = [elements[index].get(name) for index in members]
        with suppress(ValueError):  # Nearly always they are bare numbers.
            values = np.array([absent if text is None else float(text) for text in texts])
            return np.where(np.isfinite(values), values, absent)
        side = "diagonal" if name == "r" else "width" if name in _ACROSS else "height"
        found = (
            length(text, getattr(viewports[index], side), styles[index].font_size)
            for index, text in zip(members, texts, strict=True)
        )
        return np.array([absent if value is None else value for value in found])

    parts = []
    for tag, members in by_tag.items():
        kind = kind_of(tag)
        if kind == "line":
            part = shapes.lines(*(numbers(members, name) for name in ("x1", "y1", "x2", "y2")))
        elif kind == "rect":
            part = shapes.rects(*(numbers(members, name) for name in ("x", "y", "width", "height", "rx", "ry")))
        elif kind == "ellipse":
            part = shapes.ellipses(*(numbers(members, name) for name in ("cx", "cy", "rx", "ry")))
        elif kind == "circle":
            x, y, radius = (numbers(members, name) for name in ("cx", "cy", "r"))
            part = shapes.ellipses(x, y, radius, radius)
        else:
            part = _listed(
                kind, [elements[index].get("d" if kind == "path" else "points", "") for index in members], document
            )
        if kind not in ("path", "polyline", "polygon"):
            document.budget.spend(SEGMENTS, len(part.controls))
        parts.append(part.owned_by(np.array(members)))
    return Curves.concatenate(parts).in_owner_order()


def _listed(kind: str, texts: list[str], document: Document) -> Curves:
    """A text that is used many times is parsed once, and its copies are paid for before they are made."""
    distinct: dict[str, int] = {}
    which = np.array([distinct.setdefault(text, len(distinct)) for text in texts])
    if draws_over(SEGMENTS.most, [text if kind == "path" else "M" + text for text in distinct]):
        document.budget.refuse(SEGMENTS)
    if kind == "path":
        curves = parse_paths(list(distinct))
        document.omissions.note("path", sum(not is_valid(text) for text in distinct))
    else:
        curves = shapes.polylines(list(distinct), kind == "polygon")
    segments = np.bincount(curves.owner, np.diff(curves.starts), len(distinct))
    document.budget.spend(SEGMENTS, int(segments[which].sum()))
    if len(distinct) == len(texts):
        return curves
    counts = np.bincount(curves.owner, minlength=len(distinct))
    copies = curves.select(ranges(starts_of(counts)[which], counts[which]))
    return Curves(
        copies.controls, copies.starts, copies.closed, np.repeat(np.arange(len(texts)), counts[which]), copies.vertex
    )
