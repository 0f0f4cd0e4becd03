"""The areas that curves fill, and curves cut to an area. Units are millimetres."""

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from penbot.errors import BadInput
from penbot.ink import bezier
from penbot.ink.arrays import Flags, Floats, Ints, Points, run_index, starts_of
from penbot.svg.curves import Curves, steps

Areas = NDArray[np.object_]

_TOLERANCE_MM = 0.002
_EDGE_MM = 1e-6  # A line along the very edge is inside.
_CURVED_EDGE_MM = 1.25 * _TOLERANCE_MM  # So is a curve that the edge's chords stand for.
_MOST_CROSSINGS = 20_000  # Of one shape with itself: a few seconds of work.
_FARTHEST_MM = 1e9  # Shapely overflows on absurd coordinates.
_MOST_CUTS = 2_000_000


def regions(curves: Curves, rule: str = "nonzero") -> Areas:
    """The area that each owner fills by the rule, "nonzero" or "evenodd". An open subpath fills as if closed."""
    curves = curves.in_owner_order()
    areas = np.full(curves.owner.max(initial=-1) + 1, shapely.Polygon(), object)
    row, t0, _ = steps(curves.controls, _TOLERANCE_MM)
    starts = np.searchsorted(row, curves.starts)
    points = np.insert(bezier.point_at(curves.controls[row], t0), starts[1:], curves.controls[curves.starts[1:] - 1, 3])
    counts = np.diff(starts) + 1
    wide = counts > 2
    if not wide.any():
        return areas
    xy = np.clip(_xy(points[np.repeat(wide, counts)]), -_FARTHEST_MM, _FARTHEST_MM)
    rings = np.asarray(shapely.linearrings(xy, indices=run_index(starts_of(counts[wide]))))
    owner, first, count = np.unique(curves.owner[wide], return_index=True, return_counts=True)
    areas[owner] = shapely.polygons(rings[first])
    for index in np.flatnonzero((count > 1) | ~shapely.is_valid(areas[owner])):
        areas[owner[index]] = _filled(rings[first[index] : first[index] + count[index]], rule)
    return areas


def clip(curves: Curves, area: BaseGeometry) -> Curves:
    """What lies in the area, in the same order and direction."""
    if area.is_empty or not len(curves):
        return Curves.empty()
    edge_mm = _EDGE_MM if area.equals(area.envelope) else _CURVED_EDGE_MM
    area = area.buffer(edge_mm, join_style="mitre")
    shapely.prepare(area)
    inside, unsure = _sort_segments(curves.controls, area)
    if inside.all():
        return curves
    # Cut at every joint and crossing, judge each piece by its middle, and join the neighbours that are kept.
    places: Floats = np.unique(np.append(np.arange(len(inside) + 1), _crossings(curves.controls, unsure, area)))
    row = places[:-1].astype(np.int64)
    kept, judged = inside[row], unsure[row]
    middle = bezier.point_at(curves.controls[row[judged]], ((places[:-1] + places[1:]) / 2 - row)[judged])
    kept[judged] = shapely.intersects_xy(area, middle.real, middle.imag)
    subpath = run_index(curves.starts)[row]
    joined = kept[:-1] & kept[1:] & (subpath[:-1] == subpath[1:])
    opens, closes = kept & ~np.append(False, joined), kept & ~np.append(joined, False)
    subpath, first, last = subpath[opens], places[:-1][opens], places[1:][closes]
    parts = curves.stretches(subpath, first, last)
    # A line that only touches the area from outside leaves no dot.
    size_mm = np.add.reduceat(np.abs(np.diff(parts.controls)).sum(axis=1), parts.starts[:-1])
    return parts.select((size_mm > _TOLERANCE_MM + 4 * edge_mm) | (last - first == np.diff(curves.starts)[subpath]))


def edges_of(areas: Areas | BaseGeometry) -> tuple[Points, Points, Ints]:
    """Both ends of every edge, holes included, and which area it belongs to."""
    polygons, area = shapely.get_parts(areas, return_index=True)
    rings, polygon = shapely.get_rings(polygons, return_index=True)
    first, last, ring = _ring_edges(rings)
    return first, last, area[polygon[ring]]


def _ring_edges(rings: Areas) -> tuple[Points, Points, Ints]:
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    points, joined = xy[:, 0] + 1j * xy[:, 1], ring[:-1] == ring[1:]
    return points[:-1][joined], points[1:][joined], ring[1:][joined].astype(np.int64)


def _filled(rings: Areas, rule: str) -> BaseGeometry:
    """The rings part the plane into faces. A ray from inside each face counts how often they wind round it."""
    first, last, _ = _ring_edges(rings)
    edges = _lines(first, last)
    tree, meetings = shapely.STRtree(edges), 0
    if len(edges) ** 2 > 2 * _MOST_CROSSINGS:
        for some in np.array_split(edges, len(edges) // 128 + 1):
            meetings += tree.query(some, "crosses").shape[1]
            if meetings > 2 * _MOST_CROSSINGS:
                raise BadInput(
                    f"A shape to clip by or to hatch crosses itself over {_MOST_CROSSINGS:,} times. Simplify it."
                )
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(rings)]))
    faces = faces[shapely.area(faces) > _EDGE_MM * shapely.length(faces)]  # Rounding leaves slivers.
    xy = shapely.get_coordinates(shapely.point_on_surface(faces))
    winding = np.zeros(len(faces))
    for batch in np.array_split(np.arange(len(faces)), len(faces) // 1024 + 1):
        probes = xy[batch, 0] + 1j * xy[batch, 1]
        ray, edge = tree.query(_lines(probes, first.real.max() + 1j * probes.imag))
        a, b = first[edge] - probes[ray], last[edge] - probes[ray]
        rising = (b.imag > 0).astype(np.int64) - (a.imag > 0)
        winding[batch] = np.bincount(ray, rising * (rising * _cross(a, b) > 0), len(batch))
    return shapely.union_all(faces[winding % 2 == 1 if rule == "evenodd" else winding != 0])


def _sort_segments(controls: Points, area: BaseGeometry) -> tuple[Flags, Flags]:
    """Which segments are surely inside, and which need a closer look, going by the boxes round their controls."""
    left, top, right, bottom = area.bounds
    x0, y0, x1, y1 = (
        pick.reduce(list(part.T)) for pick in (np.minimum, np.maximum) for part in (controls.real, controls.imag)
    )
    inside = (x0 >= left) & (y0 >= top) & (x1 <= right) & (y1 <= bottom)
    if not area.equals(area.envelope):
        boxes = shapely.box(x0[inside] - _EDGE_MM, y0[inside] - _EDGE_MM, x1[inside] + _EDGE_MM, y1[inside] + _EDGE_MM)
        inside[inside.copy()] = shapely.contains_properly(area, boxes)
    return inside, ~inside & (x1 >= left) & (y1 >= top) & (x0 <= right) & (y0 <= bottom)


def _crossings(controls: Points, unsure: Flags, area: BaseGeometry) -> Floats:
    """The places (row plus t) where these segments cross the area's edge."""
    rows = np.flatnonzero(unsure)
    first, last, _ = edges_of(area)
    tree = shapely.STRtree(_lines(first, last))
    which, t0, t1 = steps(controls[rows], _TOLERANCE_MM)
    found, cuts = [], 0
    for batch in np.array_split(np.arange(len(which)), len(which) // 1024 + 1):
        row = rows[which[batch]]
        a, b = bezier.point_at(controls[row], t0[batch]), bezier.point_at(controls[row], t1[batch])
        chord, edge = tree.query(_lines(a, b), "intersects")
        if (cuts := cuts + len(edge)) > _MOST_CUTS:
            raise BadInput(f"A clip path cuts the drawing in over {_MOST_CUTS:,} places. Simplify it.")
        along, cubics = last[edge] - first[edge], controls[row[chord]]
        low, high = t0[batch][chord], t1[batch][chord]
        with np.errstate(all="ignore"):
            share = _cross(first[edge] - a[chord], along) / _cross((b - a)[chord], along)
            t = low + np.clip(np.nan_to_num(share), 0, 1) * (high - low)
            # One step of Newton's method moves the cut from the chord to the curve, unless the curve only grazes.
            velocity = bezier.velocity_at(cubics, t)
            step = _cross(first[edge] - bezier.point_at(cubics, t), along) / _cross(velocity, along)
            t = np.where(np.abs(step * velocity) < 10 * _TOLERANCE_MM, np.clip(t + step, 0, 1), t)
        found.append(row[chord] + t)
    return np.concatenate(found)


def _cross(a: Points, b: Points) -> Floats:
    return a.real * b.imag - a.imag * b.real


def _xy(points: Points) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


def _lines(first: Points, last: Points) -> Areas:
    return np.asarray(shapely.linestrings(_xy(np.column_stack([first, last]))))
