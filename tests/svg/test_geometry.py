"""Paths, shapes, dashes, clipping and hatching, measured against what plain geometry says."""

import numpy as np
import pytest
import shapely

from penbot.errors import BadInput
from penbot.ink import bezier
from penbot.svg import shapes
from penbot.svg.clipping import clip, regions
from penbot.svg.curves import Curves
from penbot.svg.dashes import dash
from penbot.svg.hatching import hatch
from penbot.svg.path_data import is_valid, parse_paths

SQUARE = "M0 0H10V10H0z"
STAR = "M50 0L79 90 2 35 98 35 21 90z"


def path(*data):
    return parse_paths(data)


def region(curves, rule="nonzero"):
    return shapely.union_all(regions(curves, rule))


def one(shape, *numbers):
    return shape(*np.array(numbers, float)[:, None])


def points(curves):
    return bezier.point_at(curves.controls[:, None], np.linspace(0, 1, 33)).ravel()


def lengths(curves):
    return np.add.reduceat(bezier.lengths(curves.controls), curves.starts[:-1])


def corners(curves):
    """The vertices of each subpath."""
    parts = [curves.select(np.array([index])) for index in range(len(curves))]
    return [np.append(part.controls[0, 0], part.controls[part.vertex, 3]).round(5).tolist() for part in parts]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("M1 2L3 4 5 6", [[1 + 2j, 3 + 4j, 5 + 6j]]),
        ("m1 2 2 2m1 1v1h1", [[1 + 2j, 3 + 4j], [4 + 5j, 4 + 6j, 5 + 6j]]),
        ("M.5.5-1-1e1", [[0.5 + 0.5j, -1 - 10j]]),
        ("M0,0\r\nl1.e1,2.", [[0, 10 + 2j]]),
        ("M1 1h2v2zl0 5", [[1 + 1j, 3 + 1j, 3 + 3j, 1 + 1j], [1 + 1j, 1 + 6j]]),
        ("M1 1h2zm1 0h1", [[1 + 1j, 3 + 1j, 1 + 1j], [2 + 1j, 3 + 1j]]),
        ("M0 0h1M1 0h1", [[0, 1], [1, 2]]),
        ("M1 1z", [[1 + 1j, 1 + 1j]]),
        ("m1 1z", [[1 + 1j, 1 + 1j]]),
        ("M0 0a5 5 0 0110 0 5 5 0 1010 0", [[0, 10, 20]]),
        ("M0 0A0 5 0 0 1 3 4", [[0, 3 + 4j]]),
        ("M0 0h1a5 5 0 1 1 0 0h1", [[0, 1, 1, 2]]),
        ("M1 1", []),
        ("", []),
    ],
)
def test_path_data_passes_through_its_vertices(data, expected):
    assert is_valid(data)
    assert corners(path(data)) == expected


@pytest.mark.parametrize("rest", ["L5", "5", "X1 1L9 9", "L1e999 0", "Lnan 1", "A1 1 0 2 0 5 5", "C1 1 2 2", "L,1 1"])
def test_a_path_is_drawn_up_to_its_first_error(rest):
    assert not is_valid(f"M0 0L3 4 {rest}")
    assert corners(path(f"M0 0L3 4 {rest}")) == [[0, 3 + 4j]]


def test_paths_keep_their_owners_and_order():
    curves = path("m0 0h1", "L1 1", "M0 0L2 0 2 2Z", "m0 0h3m1 0h1z", "M0 0 4 0")
    assert curves.owner.tolist() == [0, 2, 3, 3, 4]
    assert curves.closed.tolist() == [False, True, False, True, False]


def test_rounding_adds_no_closing_line():
    curves = path("m0 0l.1 0 .2 1-.3-1z")
    assert len(curves.controls) == 3
    assert curves.controls[-1, 3] == 0


def test_smooth_curves_reflect_only_their_own_kind():
    assert path("M0 0C0 1 1 2 2 2S4 1 4 0").controls[1, 1] == 3 + 2j
    assert path("M0 0Q1 2 2 0T4 0").bounds(1)[0] == pytest.approx([0, -1, 4, 1])
    assert path("M0 0C0 1 1 2 2 2a1 1 0 0 0 2 0S4 1 4 0").controls[-1, 1] == 4 + 2j


@pytest.mark.parametrize(
    ("flags", "centre", "quarters"), [("0 1", 400j, 1), ("1 0", 400j, 3), ("0 0", 400, 1), ("1 1", 400, 3)]
)
def test_a_large_arc_stays_on_its_circle(flags, centre, quarters):
    arc = path(f"M0 0A400 400 0 {flags} 400 400")
    assert np.abs(np.abs(points(arc) - centre) - 400).max() < 0.002
    assert lengths(arc) == pytest.approx([quarters * 200 * np.pi], rel=1e-5)


def test_awkward_arcs():
    assert path("M0 0A-1 1 0 0 1 10 0").bounds(1)[0] == pytest.approx([0, -5, 10, 0], abs=1e-4)
    assert path("M0 0A20 5 90 0 1 10 0").bounds(1)[0] == pytest.approx([0, -20, 10, 0], abs=1e-4)
    assert path("M0 0A1e20 1e20 0 0 1 10 0").bounds(1)[0] == pytest.approx([0, 0, 10, 0])
    assert lengths(path("M0 0a5 5 0 1 1 1e-6 0")) == pytest.approx([10 * np.pi], rel=1e-5)


def test_rects_clamp_and_share_their_radii():
    assert corners(one(shapes.rects, 1, 1, 4, 2, np.nan, np.nan)) == [[1 + 1j, 5 + 1j, 5 + 3j, 1 + 3j, 1 + 1j]]
    assert lengths(one(shapes.rects, 0, 0, 20, 10, 2, np.nan)) == pytest.approx([44 + 4 * np.pi], rel=1e-5)
    assert lengths(one(shapes.rects, 0, 0, 20, 10, 2, 0)) == pytest.approx([60])
    assert np.abs(points(one(shapes.rects, 0, 0, 10, 10, np.nan, 99)) - 5 - 5j) == pytest.approx(5, abs=1e-4)
    assert len(one(shapes.rects, 0, 0, 0, 10, 0, 0)) == 0


def test_ellipses_start_on_the_right_and_run_clockwise():
    assert corners(one(shapes.ellipses, 0, 0, 2, 1)) == [[2, 1j, -2, -1j, 2]]
    assert len(one(shapes.ellipses, 0, 0, 0, 1)) == 0


def test_points_are_read_up_to_an_error():
    curves = shapes.polylines(["0,0 1,0 1", "5 5", "0 0 1 0 1 1 x 2 2", "0 0 1 0 0 0"], np.array([0, 0, 1, 1], bool))
    assert corners(curves) == [[0, 1], [0, 1, 1 + 1j, 0], [0, 1, 0]]
    assert curves.owner.tolist() == [0, 2, 3]


def test_each_owner_has_its_own_matrix_and_exact_bounds():
    rng = np.random.default_rng(1)
    curves = Curves.separate(rng.normal(size=(50, 4, 2)) @ [1, 1j], np.arange(50))
    matrices = rng.normal(size=(50, 2, 3))
    before = bezier.point_at(curves.controls[:, None], np.linspace(0, 1, 500))
    after = matrices @ np.stack([before.real, before.imag, np.ones(before.shape)], axis=1)
    bounds = curves.transformed(matrices).bounds(51)
    assert bounds[:50] == pytest.approx(np.hstack([after.min(axis=2), after.max(axis=2)]), abs=1e-4)
    assert np.isnan(bounds[50]).all()


@pytest.mark.parametrize(
    ("pattern", "offset", "expected"),
    [
        ([3, 2], 0, [[0, 3], [5, 8]]),
        ([4], 0, [[0, 4], [8, 10]]),
        ([3, 2], 1, [[0, 2], [4, 7], [9, 10]]),
        ([3, 2], -1, [[1, 4], [6, 9]]),
        ([3, 2], 3, [[2, 5], [7, 10]]),
        ([1, 2, 3], 0, [[0, 1], [3, 6], [7, 9]]),
        ([0, 4], 0, [[0, 0], [4, 4], [8, 8]]),
        ([1, 50], 5, []),
        ([0, 0], 0, [[0, 10]]),
        ([3, -1], 0, [[0, 10]]),
    ],
)
def test_dashes_start_afresh_on_each_subpath(pattern, offset, expected):
    assert corners(dash(path("M0 0H10M0 0H10"), pattern, offset)) == expected * 2


def test_dashes_turn_corners_and_are_measured_along_curves():
    assert corners(dash(path(SQUARE), [15, 5])) == [[0, 10, 10 + 5j], [10 + 10j, 10j, 5j]]
    assert lengths(dash(path("M0 0C0 0 90 0 90 60S0 200 5 90"), [3, 1]))[:-1] == pytest.approx(3, abs=0.001)


@pytest.mark.parametrize(
    ("data", "nonzero", "evenodd"),
    [
        (SQUARE + "M2 2H8V8H2z", 100, 64),
        (SQUARE + "M2 2V8H8V2z", 64, 64),
        (SQUARE + SQUARE, 100, 0),
        (SQUARE + "M5 0H15V10H5", 150, 100),
        ("M0 0L10 10V0L0 10", 50, 50),
        ("M0 0H5H10", 0, 0),
        ("M0 0H5", 0, 0),
        ("", 0, 0),
    ],
)
def test_fill_rules(data, nonzero, evenodd):
    assert [region(path(data), rule).area for rule in ("nonzero", "evenodd")] == pytest.approx([nonzero, evenodd])


def test_a_rule_holds_within_a_shape_and_not_between_shapes():
    assert shapely.area(regions(path(SQUARE, SQUARE), "evenodd")).tolist() == [100, 100]
    assert [region(path(STAR), rule).contains(shapely.Point(50, 50)) for rule in ("nonzero", "evenodd")] == [1, 0]


def test_slivers_and_vast_shapes_still_clip():
    assert region(path("m25.25,-30 T19.44 -27.26")).area == pytest.approx(0)
    assert corners(clip(path("M-5 1H5"), region(path("M0 0H1e38V1e38H0z")))) == [[1j, 5 + 1j]]


def test_a_clipped_circle_is_still_an_arc():
    arc = clip(one(shapes.ellipses, 0, 0, 10, 10), shapely.box(-20, -20, -5, 20))
    assert lengths(arc) == pytest.approx([20 * np.pi / 3], abs=0.005)
    assert np.abs(points(arc)) == pytest.approx(10, abs=1e-4)
    assert points(arc).real.max() == pytest.approx(-5, abs=1e-5)
    assert len(arc.controls) == 4
    assert not arc.closed[0]


def test_clipping_keeps_edges_and_dots_but_not_touches():
    curves = clip(path(SQUARE, "M5 5z", "M20 5z", "M-5 5L5-5", "M15 5H-5", "M-5 0H5"), region(path(SQUARE)))
    assert curves.owner.tolist() == [0, 1, 4, 5]
    assert curves.closed.tolist() == [True, True, False, False]
    assert corners(curves)[2:] == [[10 + 5j, 5j], [0, 5]]
    assert len(clip(path("M20 20h5"), region(path(SQUARE)))) == 0


def test_an_area_and_the_rest_share_all_the_ink():
    curves = Curves.separate(np.random.default_rng(2).uniform(0, 100, (40, 4, 2)) @ [1, 1j], np.arange(40))
    star = region(path(STAR), "evenodd")
    inside, outside = clip(curves, star), clip(curves, shapely.box(0, 0, 100, 100) - star)
    ink = [np.abs(np.diff(points(part).reshape(-1, 33))).sum() for part in (inside, outside, curves)]
    assert ink[0] + ink[1] == pytest.approx(ink[2], rel=0.002)
    assert shapely.intersects_xy(star.buffer(0.003), points(inside).real, points(inside).imag).all()


@pytest.mark.parametrize("angle_deg", [0, 45, 90, 160])
def test_hatching_covers_each_area_evenly(angle_deg):
    areas = regions(path(STAR, "", "M0 0H40V40H0zM10 10H30V30H10z"), "evenodd")
    lines = hatch(areas, 0.25, angle_deg)
    assert np.bincount(lines.owner, lengths(lines)) * 0.25 == pytest.approx(shapely.area(areas), rel=0.005)
    turned = (lines.controls[:, 3] - lines.controls[:, 0]) * np.exp(1j * np.radians(angle_deg))
    assert np.abs(turned.imag).max() < 1e-9
    middle = lines.controls.mean(axis=1)
    assert shapely.intersects_xy(areas[lines.owner], middle.real, middle.imag).all()


def test_hatching_through_corners_goes_to_and_fro():
    lines = hatch(region(path("M0 .5L2 2.5 0 4.5-2 2.5z")), 1, 0)
    assert corners(lines) == [[1 + 1.5j, -1 + 1.5j], [-2 + 2.5j, 2 + 2.5j], [1 + 3.5j, -1 + 3.5j]]


def test_runaway_dashes_hatching_and_crossings_are_refused():
    with pytest.raises(BadInput, match="dashes"):
        dash(path(SQUARE), [1e-9])
    with pytest.raises(BadInput, match="hatching"):
        hatch(region(path(SQUARE)), 1e-9, 0)
    scribble = " ".join(map(str, np.random.default_rng(3).uniform(0, 100, 1200)))
    with pytest.raises(BadInput, match="crosses itself"):
        region(shapes.polylines([scribble]))
