"""The areas that clip paths, masks and viewports leave open, and the curves that show through them."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from penbot.ink.arrays import Flags, Ints, ranges, starts_of
from penbot.svg import transforms
from penbot.svg.curves import Curves, straight
from penbot.svg.document import kind_of
from penbot.svg.limits import CLIPS, DEPTH
from penbot.svg.outlines import SHAPES, outlines
from penbot.svg.paints import UNPAINTED, Paints, channels
from penbot.svg.scene import Clip, Frame, Scene

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from shapely.geometry.base import BaseGeometry

    from penbot.svg.clipping import Areas

_ROUNDING = 1e-9
_NESTED_COST = 50  # Clips on clips multiply.
_MOST_NESTED = 16
_INSET_MM = 0.005  # A clip's edge this near to a shape's own is not drawn a second time.


def filled_areas(curves: Curves, rules: list[str]) -> Areas:
    """What each owner fills, by its own rule."""
    import shapely

    from penbot.svg.clipping import regions

    areas = np.full(len(rules), shapely.Polygon(), object)
    for rule in set(rules):
        chosen = np.array(rules) == rule
        found = regions(curves.select(chosen[curves.owner]), rule)
        owners = np.flatnonzero(chosen[: len(found)])
        areas[owners] = found[owners]
    return areas


def polygons_of(geometry: BaseGeometry) -> BaseGeometry:
    """Areas that merely touch meet in lines and points, which have no inside."""
    import shapely

    return geometry if geometry.geom_type.endswith("Polygon") else shapely.buffer(geometry, 0)


class Clips:
    """Shapely is imported only for a file that needs something cut."""

    def __init__(self, scene: Scene, paints: Paints) -> None:
        self._scene, self._document, self._paints = scene, scene.document, paints
        self._areas: dict[Clip, BaseGeometry | None] = {}
        self._open: list[Element] = []

    def area(self, clip: Clip | None) -> BaseGeometry | None:
        """On the page. None bounds nothing."""
        unknown = []
        while clip is not None and clip not in self._areas:
            unknown.append(clip)
            clip = clip.outer
        area = None if clip is None else self._areas[clip]
        for inner in reversed(unknown):
            self._document.budget.spend(CLIPS, _NESTED_COST if self._open else 1)
            area = self._areas[inner] = _common(area, self._own_area(inner))
        return area

    def leaves_open(self, clip: Clip | None, bounds_mm: tuple[float, float, float, float]) -> bool:
        if (area := self.area(clip)) is None:
            return True
        import shapely

        return area.contains(shapely.box(*bounds_mm))

    def shown(self, curves: Curves, outlined: Flags) -> Curves:
        """Where a clip cuts through the fill of a shape that is `outlined`, the cut is a part of the outline."""
        groups = self._cutting(curves)
        if not groups:
            return curves
        from penbot.svg import clipping

        counts = np.bincount(curves.owner, minlength=len(outlined))
        starts, whole, parts = starts_of(counts), np.ones(len(curves), np.bool_), []
        for clip, members in groups.items():
            if (area := self.area(clip)) is None:
                continue
            shapes = np.array(members)
            subpaths = ranges(starts[shapes], counts[shapes])
            whole[subpaths] = False
            parts.append(clipping.clip(curves.select(subpaths), area))
            if len(filled := shapes[outlined[shapes]]):
                parts += self._cuts(curves.select(ranges(starts[filled], counts[filled])), filled, area)
        return Curves.concatenate([curves.select(whole), *parts]).in_owner_order()

    def _cutting(self, curves: Curves) -> dict[Clip, list[int]]:
        """The shapes under each clip. Viewports that hold a shape whole, as most do, are ruled out in batches."""
        clips = [frame.clip for frame in self._scene.frames]
        groups = defaultdict(list)
        if not any(clips):
            return {}
        pending = np.unique(curves.owner).tolist()
        while pending:
            boxed = {}
            for shape in pending:
                if (clip := clips[shape]) and clip.source is None:
                    boxed[shape] = clip
                elif clip:
                    groups[clip].append(shape)
            shapes = np.array(list(boxed), np.int64)
            number = np.full(len(clips), -1)
            number[shapes] = np.arange(len(shapes))
            inverses = transforms.stacked([transforms.inverse(clip.matrix) for clip in boxed.values()])
            bounds = curves.select(number[curves.owner] >= 0).owned_by(number).transformed(inverses).bounds(len(shapes))
            corner, size = np.hsplit(np.array([clip.box for clip in boxed.values()]).reshape(-1, 4), 2)
            inside = (bounds[:, :2] >= corner - _ROUNDING) & (bounds[:, 2:] <= corner + size + _ROUNDING)
            pending = []
            for (shape, clip), held in zip(boxed.items(), inside.all(axis=1), strict=True):
                clips[shape] = clip.outer
                (pending if held else groups[clip]).append(shape)
        if len(groups) > CLIPS.most:
            self._document.budget.refuse(CLIPS)
        return {clip: sorted(members) for clip, members in groups.items()}

    def _cuts(self, curves: Curves, shapes: Ints, area: BaseGeometry) -> list[Curves]:
        import shapely

        from penbot.svg.clipping import clip, edges_of

        curves = Curves(
            curves.controls, curves.starts, curves.closed, np.searchsorted(shapes, curves.owner), curves.vertex
        )
        rim = area.boundary
        shapely.prepare(rim)
        near = np.asarray(shapely.intersects(rim, shapely.box(*curves.bounds(len(shapes)).T)))
        if not near.any():
            return []
        fills = filled_areas(
            curves.select(near[curves.owner]), [self._scene.styles[shape].fill_rule for shape in shapes]
        )
        first, last, _ = edges_of(area)
        starts = np.flatnonzero(np.append(True, np.append(first[1:] != last[:-1], True)))
        rings = len(starts) - 1
        edges = Curves(
            straight(first, last),
            starts,
            np.ones(rings, np.bool_),
            np.zeros(rings, np.int64),
            np.ones(len(first), np.bool_),
        )
        return [
            clip(edges, shapely.buffer(fills[index], -_INSET_MM)).owned_by(shapes[[index]])
            for index in np.flatnonzero(near)
        ]

    def _own_area(self, clip: Clip) -> BaseGeometry | None:
        import shapely

        if clip.source is None:
            x, y, width, height = clip.box
            matrix = transforms.stacked([clip.matrix])[0]
            return shapely.transform(
                shapely.box(x, y, x + width, y + height), lambda xy: xy @ matrix[:, :2].T + matrix[:, 2]
            )
        if clip.source in self._open:  # A browser ignores the reference that closes a circle.
            return None
        if len(self._open) >= _MOST_NESTED:
            self._document.budget.refuse(DEPTH._replace(most=_MOST_NESTED, what="clip paths within clip paths"))
        self._open.append(clip.source)
        area = self._source_area(clip.source, Frame(clip.matrix, clip.box))
        self._open.pop()
        return area

    def _source_area(self, source: Element, frame: Frame) -> BaseGeometry | None:
        import shapely

        document, is_mask = self._document, kind_of(source.tag) == "mask"
        document.charge(source)
        scene, style = Scene(document), document.style_in_place(source)
        allowed = SHAPES | {"use", "text"}
        scene.add(
            [child for child in source if is_mask or kind_of(child.tag) in allowed],
            style,
            scene.clipped(source, style, frame),
        )
        if scene.texts or scene.left_out:
            document.omissions.note("clip")
            return None
        curves = outlines(scene.elements, scene.styles, [frame.viewport for frame in scene.frames], document)
        rules = [style.fill_rule if is_mask else style.clip_rule for style in scene.styles]
        areas = filled_areas(curves.transformed(scene.matrices()), rules)
        shapes = [
            (_common(area, self.area(frame.clip)), style, frame)
            for area, style, frame in zip(areas, scene.styles, scene.frames, strict=True)
            if style.visibility == "visible"
        ]
        if not is_mask:
            return polygons_of(shapely.union_all([area for area, *_ in shapes]))
        document.omissions.note("mask")
        by_alpha = "alpha" in source.get("style", "") + source.get("mask-type", "")
        opened: BaseGeometry = shapely.Polygon()
        for area, style, frame in shapes:
            if area is not None and (fill := self._paints.of(style, frame)[0]) != UNPAINTED:
                opens = by_alpha or style.fill.startswith("url") or channels(np.array(fill)).max() > 32
                opened = polygons_of(opened.union(area) if opens else opened.difference(area))
        return opened


def _common(first: BaseGeometry | None, second: BaseGeometry | None) -> BaseGeometry | None:
    if first is None or second is None:
        return second if first is None else first
    return polygons_of(first.intersection(second))
