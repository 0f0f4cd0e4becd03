from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest

from penbot.ink import bezier
from penbot.motion.routing import route
from tests.motion.shapes import circle, drawing_of, farthest_mm, loops, polyline


def scattered(count, seed=1):
    draw = np.random.default_rng(seed)
    return 100 * draw.random(count) + 100j * draw.random(count)


def segments(count, seed=1):
    turns = np.random.default_rng(seed + 1).random(count)
    return [
        polyline(at, at + 3 * np.exp(2j * np.pi * turn)) for at, turn in zip(scattered(count, seed), turns, strict=True)
    ]


def ends(drawing):
    return [(stroke[0], stroke[-1]) for stroke in drawing.sample().trace.strokes()]


def round_trip_mm(pairs, home=0):
    return np.abs(np.diff([home, *np.ravel(pairs), home])[::2]).sum()


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_keeps_its_ink_and_its_pens(seed):
    draw = np.random.default_rng(seed)
    makers = [
        lambda a, b: polyline(a, b),
        lambda a, b: polyline(a, a + 1j, b, a),
        lambda a, _: polyline(a, a),
        lambda a, _: circle(a, 1.0),
        lambda a, _: loops(a, 1, per_turn=4),
    ]
    places = draw.integers(0, 5, (1 + 4 * seed, 2, 2)) @ [1, 1j]  # So that many ends coincide.
    before = drawing_of([makers[draw.integers(5)](a, b) for a, b in places])
    before = replace(before, pen=draw.integers(0, 2, before.stroke_count) * 2)
    after = route(before, join_mm=0)
    assert after.pen.tolist() == sorted(after.pen)
    inner = np.setdiff1d(np.arange(1, len(after.controls_mm)), after.stroke_starts)
    assert np.allclose(after.controls_mm[inner, 0], after.controls_mm[inner - 1, 3], atol=1e-9, rtol=0)
    assert after.by_pen().keys() == before.by_pen().keys()
    for was, now in zip(before.by_pen().values(), after.by_pen().values(), strict=True):
        assert now.ink_mm == pytest.approx(was.ink_mm, rel=1e-5)
        assert moment(now) == pytest.approx(moment(was), rel=1e-3)
    assert np.array_equal(route(before, join_mm=0).controls_mm, after.controls_mm)


def moment(drawing):
    """It changes if any ink moves, and not if it is reversed, cut or reordered."""
    t = (np.arange(40) + 0.5) / 40
    controls_mm = drawing.controls_mm[:, None]
    return ((bezier.point_at(controls_mm, t) + 3) ** 2 * np.abs(bezier.velocity_at(controls_mm, t))).sum()


def test_an_empty_drawing_stays_empty():
    assert route(drawing_of([])).stroke_count == 0


@pytest.mark.parametrize("turn", [1, np.exp(0.4j)])
def test_a_grid_of_edges_is_drawn_in_straight_lines(turn):
    edges = [(x + 1j * y, x + 1 + 1j * y) for x in range(-1, 5) for y in range(5)]
    edges += [(1j * b.conjugate(), 1j * a.conjugate()) for a, b in edges]
    routed = route(drawing_of([polyline(turn * a, turn * b) for a, b in np.random.default_rng(1).permutation(edges)]))
    assert [abs(last - first) for first, last in ends(routed)] == pytest.approx([6] * 10)


def test_the_spokes_of_a_star_pair_off_through_its_middle():
    routed = route(drawing_of([polyline(0, 50 * np.exp(2j * np.pi * k / 600)) for k in range(600)]))
    assert [abs(first + last) for first, last in ends(routed)] == pytest.approx([0] * 300, abs=1e-9)


def test_lines_shorter_than_the_join_stay_in_sequence():
    x = np.random.default_rng(1).permutation(200) * 0.01
    routed = route(drawing_of([polyline(at, at + 0.01) for at in x]))
    assert (routed.stroke_count, routed.ink_mm) == (1, pytest.approx(2))


def test_many_copies_of_one_line_need_no_lift():
    assert route(drawing_of([polyline(5, 15)] * 1200)).stroke_count == 1


@pytest.mark.parametrize(("gap_mm", "strokes", "ink_mm"), [(0.04, 1, 20.04), (0.06, 2, 20)])
def test_only_a_gap_within_the_join_is_bridged(gap_mm, strokes, ink_mm):
    routed = route(drawing_of([polyline(0, 10), polyline(20 + gap_mm, 10 + gap_mm)]), join_mm=0.05)
    assert (routed.stroke_count, routed.ink_mm) == (strokes, pytest.approx(ink_mm))


def test_a_dot_on_a_line_s_end_keeps_its_landing():
    assert route(drawing_of([polyline(0, 10), polyline(10, 10)])).stroke_count == 2


def test_a_closed_path_starts_where_the_pen_comes_from():
    ring = circle(50 + 50j, 10)
    routed = route(drawing_of([ring]), start_mm=0)
    ((first, last),) = ends(routed)
    assert first == pytest.approx(last)
    assert abs(first) == pytest.approx(abs(50 + 50j) - 10, abs=0.05)
    assert len(routed.controls_mm) == 5
    assert farthest_mm(routed.sample().trace.points_mm, drawing_of([ring]).sample(1e-4).trace.points_mm) < 2e-4


def test_four_sides_become_a_square_with_a_free_start():
    sides = [polyline(10, 20), polyline(20 + 10j, 20), polyline(10 + 10j, 10), polyline(20 + 10j, 10 + 10j)]
    assert ends(route(drawing_of(sides), start_mm=30 + 20j)) == [(20 + 10j, 20 + 10j)]


def test_a_path_that_all_but_closes_has_a_free_start_too():
    routed = route(drawing_of([polyline(10, 20, 20 + 10j, 10.01), polyline(40, 40.01)]), start_mm=20 + 20j)
    assert ends(routed)[0] == (20 + 10j, 20 + 10j)
    assert routed.ink_mm == pytest.approx(20 + abs(9.99 + 10j) + 0.02)


def test_pressure_stays_with_its_place():
    drawing = drawing_of([polyline(90, 60), polyline(50, 40, 30), polyline(10 + 9j, 20 + 9j, 15 + 19j, 10 + 9j)])
    routed = route(replace(drawing, pressure=drawing.controls_mm[:, [0, 3]].real / 100), start_mm=16)
    assert np.allclose(routed.pressure, routed.controls_mm[:, [0, 3]].real / 100)


def test_lettering_keeps_its_order_and_comes_last_in_its_pen():
    drawing = drawing_of([polyline(9, 8), polyline(8, 1), polyline(50, 60), polyline(1, 0)])
    routed = route(replace(drawing, character=np.array([0, 1, -1, -1]), pen=np.array([0, 0, 0, 1])))
    assert ends(routed) == [(50, 60), (9, 8), (8, 1), (0, 1)]
    assert routed.character.tolist() == [-1, 0, 1, -1]


def test_five_strokes_get_nearly_the_best_of_all_tours():
    orders, flips = np.array(list(permutations(range(5)))), np.array(list(product([0, 1], repeat=5)))
    ratios = []
    for seed in range(10):
        pairs = scattered(10, seed).reshape(5, 2)
        enters, leaves = (pairs[orders[:, None], side] for side in (flips, 1 - flips))
        best_mm = (abs(enters[..., 0]) + abs(enters[..., 1:] - leaves[..., :-1]).sum(-1) + abs(leaves[..., -1])).min()
        ratios.append(round_trip_mm(ends(route(drawing_of([polyline(*pair) for pair in pairs])))) / best_mm)
    assert 1 - 1e-9 < np.mean(ratios) < 1.03


def nearest_first_mm(pairs):
    left, at, total_mm = np.array(pairs), 0, 0
    while len(left):
        stroke, side = divmod(np.abs(left - at).argmin(), 2)
        total_mm, at = total_mm + abs(left[stroke, side] - at), left[stroke, 1 - side]
        left = np.delete(left, stroke, axis=0)
    return total_mm + abs(at)


@pytest.mark.parametrize(
    ("strokes", "share"),
    [
        (segments(300), 0.85),
        (segments(1200), 0.85),
        ([circle(at, 1.5) for at in scattered(1200)], 0.75),
        ([polyline(at, at) for at in scattered(1200)], 0.9),
    ],
    ids=["few segments", "segments", "circles", "dots"],
)
def test_travel_is_well_under_that_of_taking_the_nearest(strokes, share):
    drawing = drawing_of(strokes)
    assert round_trip_mm(ends(route(drawing))) < share * nearest_first_mm(ends(drawing))


def test_far_clusters_are_each_visited_once():
    centres = np.array([0, 1000, 1000 + 1000j, 1000j])
    routed = route(drawing_of([stroke + centre for centre in centres for stroke in segments(60)]), join_mm=0)
    assert routed.stroke_count == 240
    assert (np.abs(np.diff(np.ravel(ends(routed)))) > 500).sum() <= 4
