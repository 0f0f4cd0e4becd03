"""Decides which lines stand for each shape: its stroke, the outline of its fill, hatching, or none."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from penbot.errors import BadInput
from penbot.ink import bezier
from penbot.ink.arrays import Flags, Floats, Ints, ranges, run_index, starts_of
from penbot.svg.artwork import Hatch
from penbot.svg.clips import Clips, filled_areas, polygons_of
from penbot.svg.curves import Curves, straight
from penbot.svg.dashes import dash
from penbot.svg.lengths import MM_PER_PX, length, words
from penbot.svg.limits import MOST_MM, OVERLAPS, SEGMENTS
from penbot.svg.markers import marked_outlines
from penbot.svg.paints import UNPAINTED, Paints, is_white
from penbot.svg.scene import Scene

_COVERS_MM = 0.5  # A background may fall this short of the page's edge.
_DOT_MM = 1e-9


class Painting:
    """Arrays here have one entry for each shape of the scene."""

    def __init__(self, scene: Scene, paints: Paints, clips: Clips, page_mm: complex | None) -> None:
        self._scene, self._clips, self._document, self._page_mm = scene, clips, scene.document, page_mm
        self._own, self.place = marked_outlines(scene)
        self._count = len(scene.elements)
        self._matrices = scene.matrices()
        self._curves = self._own.transformed(self._matrices)
        if not np.abs(self._curves.controls.view(np.float64)).max(initial=0) < MOST_MM:
            raise BadInput(f"{self._document.name} has a shape over {MOST_MM / 1e6:,.0f} km from its page. Remove it.")
        colours = np.array(list(map(paints.of, scene.styles, scene.frames)), np.int64).reshape(-1, 2)
        colours[np.bincount(self._curves.owner, minlength=self._count) == 0] = UNPAINTED
        self.fill, stroke = colours.T
        # A white rim only parts a fill from its neighbours.
        self._stroked = (stroke != UNPAINTED) & ~(is_white(stroke) & (self.fill != UNPAINTED))
        self._outlined = (self.fill != UNPAINTED) & ~self._stroked
        self.line = np.where(self._stroked, stroke, self.fill)
        self._backdrop = np.zeros(self._count, np.bool_)
        self._under: defaultdict[int, list[int]] = defaultdict(list)  # For each white fill, the colours it may cover.
        if self._outlined.any():
            self._leave_out_paper()

    def lines(self) -> Curves:
        """Strokes and outlines, in the colours of `line`."""
        curves, styles = self._curves, self._scene.styles
        stroked, outlined = self._stroked[curves.owner], self._outlined[curves.owner]
        butt = np.array([style.stroke_linecap == "butt" for style in styles], np.bool_)[curves.owner]
        unseen = stroked & butt & _is_dot(curves)
        if outlined.any():
            flat = _is_flat(curves)
            unseen |= outlined & flat
            curves = _closed(curves, outlined & ~flat)
        drawn = stroked | outlined
        # If nothing else would be drawn, the file is one of bare paths, made for a plotter and never looked at.
        if (drawn & ~unseen).any() or self._scene.texts:
            drawn &= ~unseen
            self._document.omissions.note("invisible", len(np.setdiff1d(curves.owner[unseen], curves.owner[drawn])))
        dashed = self._stroked & np.array([style.stroke_dasharray != "none" for style in styles], np.bool_)
        solid = drawn & ~dashed[curves.owner]
        parts = [curves if solid.all() else curves.select(solid), *self._dashes(drawn & ~solid)]
        return self._against_colour(self._clips.shown(Curves.concatenate(parts).in_owner_order(), self._outlined))

    def _against_colour(self, curves: Curves) -> Curves:
        """The edge of a white fill shows only where there is colour under it."""
        if not self._under:
            return curves
        import shapely

        from penbot.svg.clipping import clip

        lower = np.isin(self._curves.owner, np.concatenate(list(self._under.values())))
        areas = filled_areas(self._curves.select(lower), [style.fill_rule for style in self._scene.styles])
        parts = [curves.select(~np.isin(curves.owner, list(self._under)))]
        for shape, below in self._under.items():
            own = curves.select(np.arange(*np.searchsorted(curves.owner, [shape, shape + 1])))
            parts.append(clip(own, shapely.union_all(areas[below])))
        return Curves.concatenate(parts).in_owner_order()

    def hatching(self, hatch: Hatch) -> Curves:
        """In the colours of `fill`. As on screen, a fill hides those under it, and a white one leaves bare paper."""
        import shapely

        from penbot.svg import hatching

        scene, filled = self._scene, (self.fill != UNPAINTED) & ~self._backdrop
        areas = filled_areas(
            self._curves.select(filled[self._curves.owner]), [style.fill_rule for style in scene.styles]
        )
        page = None if self._page_mm is None else shapely.box(0, 0, self._page_mm.real, self._page_mm.imag)
        for shape in np.flatnonzero(filled):
            for bound in self._clips.area(scene.frames[shape].clip), page:
                if bound is not None and not bound.contains(areas[shape]):
                    areas[shape] = polygons_of(areas[shape].intersection(bound))
        white = is_white(self.fill)
        inked = filled & (~white | white[filled].all() & ~self._stroked.any())
        opaque = np.array([min(style.opacity, style.fill_opacity) >= 1 for style in scene.styles], np.bool_)
        covers = defaultdict(list)
        for lower, upper in self._stacked(shapely.bounds(areas), inked, filled & opaque):
            for shape, cover in zip(lower.tolist(), upper.tolist(), strict=True):
                covers[shape].append(cover)
        seen = areas.copy()
        seen[~inked] = shapely.Polygon()
        for shape, above in covers.items():
            seen[shape] = polygons_of(areas[shape].difference(shapely.union_all(areas[above])))
        curves = hatching.hatch(seen, hatch.spacing_mm / hatch.scale, hatch.angle_deg)
        self._document.budget.spend(SEGMENTS, len(curves.controls))
        return curves

    def _leave_out_paper(self) -> None:
        """A backdrop, and white with no colour under it, stand for the paper, unless they are all there is."""
        bounds, white = self._curves.bounds(self._count), is_white(self.fill)
        backdrop = self._backdrops(bounds)
        bare = self._outlined & white & ~backdrop
        for lower, upper in self._stacked(bounds, (self.fill != UNPAINTED) & ~white, bare.copy()):
            bare[upper], self.line[upper] = False, self.fill[lower]
            for shape, covered in zip(upper.tolist(), lower.tolist(), strict=True):
                self._under[shape].append(covered)
        for kind, paper in ("background", backdrop), ("white", bare):
            if self._scene.texts or (self._stroked | self._outlined & ~paper).any():
                self._outlined &= ~paper
                self._document.omissions.note(kind, int(paper.sum()))
        self._backdrop = backdrop & ~self._outlined

    def _backdrops(self, bounds: Floats) -> Flags:
        found = np.zeros(self._count, np.bool_)
        if self._page_mm is None:
            return found
        inner = _COVERS_MM, _COVERS_MM, self._page_mm.real - _COVERS_MM, self._page_mm.imag - _COVERS_MM
        wide = (bounds[:, :2] <= inner[:2]).all(axis=1) & (bounds[:, 2:] >= inner[2:]).all(axis=1)
        for shape in np.flatnonzero(self._outlined & wide):
            low, high = np.searchsorted(self._curves.owner, [shape, shape + 1])
            controls = self._curves.controls[self._curves.starts[low] : self._curves.starts[high]]
            beyond = [
                controls.real <= inner[0],
                controls.imag <= inner[1],
                controls.real >= inner[2],
                controls.imag >= inner[3],
            ]
            if high - low == 1 and np.all(beyond, axis=2).any(axis=0).all():  # No part of its outline is on the page.
                found[shape] = self._clips.leaves_open(self._scene.frames[shape].clip, inner)
        return found

    def _stacked(self, bounds: Floats, lower: Flags, upper: Flags) -> Iterator[tuple[Ints, Ints]]:
        """Batches of pairs whose bounds overlap, where the second lies over the first."""
        known = ~np.isnan(bounds[:, 0])
        below, above = np.flatnonzero(lower & known), np.flatnonzero(upper & known)
        if not len(below) or not len(above):
            return
        import shapely

        rank = self.place * self._count + np.arange(self._count)
        tree = shapely.STRtree(np.asarray(shapely.box(*bounds[below].T)))
        for batch in np.array_split(above, len(above) // 64 + 1):
            which, found = tree.query(np.asarray(shapely.box(*bounds[batch].T)))
            self._document.budget.spend(OVERLAPS, len(found))
            over = rank[batch[which]] > rank[below[found]]
            yield below[found[over]], batch[which[over]]

    def _dashes(self, subpaths: Flags) -> Iterator[Curves]:
        """Dashes are measured in a shape's own units, so they stretch with it."""
        if not subpaths.any():
            return
        own = self._own.select(subpaths)
        counts = np.bincount(own.owner, minlength=self._count)
        starts, groups = starts_of(counts), defaultdict(list)
        for shape in np.flatnonzero(counts).tolist():
            style, whole = self._scene.styles[shape], self._scene.frames[shape].viewport.diagonal
            scale, on_page = 1.0, style.vector_effect == "non-scaling-stroke"
            if on_page:
                scale = MM_PER_PX
            elif (stated := length(self._scene.elements[shape].get("pathLength"), 0) or 0) > 0:
                scale = (
                    bezier.lengths(own.controls[own.starts[starts[shape]] : own.starts[starts[shape + 1]]]).sum()
                    / stated
                )
            groups[style.stroke_dashoffset, style.stroke_dasharray, whole, style.font_size, scale, on_page].append(
                shape
            )
        for (offset, pattern, whole, em, scale, on_page), shapes in groups.items():
            first, *steps = ((length(word, whole, em) or 0) * scale for word in [offset, *words(pattern)])
            part = own.select(ranges(starts[shapes], counts[shapes]))
            part = dash(part.transformed(self._matrices) if on_page else part, steps, first)
            self._document.budget.spend(SEGMENTS, len(part.controls))
            yield part if on_page else part.transformed(self._matrices)


def _is_dot(curves: Curves) -> Flags:
    controls = curves.controls
    size_mm = sum(np.abs(controls[:, index] - controls[:, 0]) for index in (1, 2, 3))
    return np.bincount(run_index(curves.starts), size_mm, len(curves)) < _DOT_MM


def _is_flat(curves: Curves) -> Flags:
    """Whether each subpath lies on one line: only then do its points, squared, all point the same way."""
    squares = (curves.controls - curves.controls[curves.starts[:-1], 0][run_index(curves.starts), None]) ** 2
    together, apart = (np.add.reduceat(values.sum(axis=1), curves.starts[:-1]) for values in (squares, np.abs(squares)))
    return np.abs(together) >= apart * (1 - 1e-12)


def _closed(curves: Curves, subpaths: Flags) -> Curves:
    first, last = curves.controls[curves.starts[:-1], 0], curves.controls[curves.starts[1:] - 1, 3]
    gap = subpaths & (first != last)
    ends = curves.starts[1:][gap]
    return replace(
        curves,
        controls=np.insert(curves.controls, ends, straight(last[gap], first[gap]), axis=0),
        starts=starts_of(np.diff(curves.starts) + gap),
        closed=curves.closed | subpaths,
        vertex=np.insert(curves.vertex, ends, True),
    )
