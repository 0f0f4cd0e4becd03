import numpy as np
import pytest

from penbot.ink.arrays import starts_of
from penbot.motion.timing.corners import plane_path, round_corners
from penbot.motion.timing.fairing import fair
from penbot.motion.timing.grid import Path
from penbot.motion.timing.limits import Acceleration, Speed, SpeedChange, per_joint
from penbot.motion.timing.retime import retime
from tests.motion.shapes import drawing_of, gap_mm, loops, polyline

PLANE, BELTS = np.eye(2), np.array([[1.0, 1], [1, -1]])
TIP = [Speed(50, PLANE), Acceleration(800, PLANE)]
LIMITS = {
    "tip": TIP,
    "motors": [*per_joint(Speed, [60, 90], BELTS), *per_joint(Acceleration, [1500, 700], BELTS)],
    "both": [*TIP, *per_joint(Speed, [40, 90], BELTS), *per_joint(Acceleration, [900, 900], BELTS)],
    "along": [Speed(50, PLANE), *per_joint(Acceleration, [1600, 1600], BELTS), SpeedChange(760, PLANE)],
    "slow": [Speed(5, PLANE), Acceleration(5000, PLANE)],
}
AWKWARD = [
    loops(turns=2),
    loops(turns=2, advance=1.0),
    loops(turns=2, advance=0.99, per_turn=7),
    np.array([[0, 2 + 2j, 2j, 2]]),  # A cusp inside a segment.
    np.array([[0, 3, -1, 2.0 + 0j]]),  # There, back and there again.
    np.array([[0, 0, 1 + 1j, 1 + 1j], [1 + 1j, 1 + 1j, 1 + 1j, 3]]),  # Handles of no length.
    polyline(0, 1, 1, 1, 2, 2 + 1j, 2 + 1j, 0),
    polyline(0, 1, 1 + 1e-7j, 2, 2 + 1e-12, 3),
    polyline(5, 5),
    polyline(0, 1e-4),
]


def path_of(strokes):
    return plane_path(np.concatenate(strokes), starts_of([len(stroke) for stroke in strokes]))


def trace(timing, piece, dt_s):
    """From before the start until after the end, so that a jump to or from rest shows."""
    times_s = np.arange(-3 * dt_s, timing.durations_s[piece] + 3 * dt_s, dt_s)
    return timing.position_at(np.full(len(times_s), piece), times_s)


def shares(timing, limits, dt_s=1e-4):
    """The most of each limit that any piece uses."""
    traces = [trace(timing, piece, dt_s) for piece in range(len(timing.durations_s))]

    def share(points, limit):
        if isinstance(limit, SpeedChange):
            return np.abs(np.diff(np.linalg.norm(np.diff(points, axis=0), axis=1))).max() / dt_s**2 / limit.most
        order = 1 if isinstance(limit, Speed) else 2
        return np.linalg.norm(np.diff(points, order, axis=0) @ limit.axes.T, axis=1).max() / dt_s**order / limit.most

    return np.array([max(share(points, limit) for points in traces) for limit in limits])


@pytest.mark.parametrize("name", LIMITS)
@pytest.mark.parametrize("fineness", [0.1, 1])
def test_limits_hold_between_grid_points_on_awkward_paths(name, fineness):
    rng = np.random.default_rng(1)
    strokes = [*AWKWARD, *(rng.normal(size=(10, 1, 4)) + 1j * rng.normal(size=(10, 1, 4)))]
    timing = retime(path_of(strokes), LIMITS[name], fineness)
    assert 0.99 < shares(timing, LIMITS[name]).max() < 1.001
    for piece, stroke in enumerate(strokes):
        assert np.allclose(trace(timing, piece, 1e-2)[[0, -1]] @ [1, 1j], [stroke[0, 0], stroke[-1, 3]])


@pytest.mark.parametrize("name", LIMITS)
def test_a_much_finer_grid_gains_under_two_percent(name):
    usual, fine = (retime(path_of(AWKWARD), LIMITS[name], fineness).durations_s for fineness in (1, 16))
    assert usual.sum() < 1.01 * fine.sum()
    assert (usual <= 1.02 * fine).all()


@pytest.mark.parametrize("length_mm", [0.01, 1, 3.2, 10, 300])
@pytest.mark.parametrize("cuts", [1, 7, 500])
def test_a_line_takes_the_time_of_its_trapezoid_however_it_is_cut(length_mm, cuts):
    best_s = length_mm / 50 + 50 / 800 if length_mm > 50**2 / 800 else 2 * np.sqrt(length_mm / 800)
    line = polyline(*np.linspace(0, length_mm * np.exp(0.3j), cuts + 1))
    assert best_s * 0.9999 < retime(path_of([line]), TIP).durations_s[0] < best_s * 1.01


def test_a_circle_is_run_at_the_speed_that_its_radius_allows():
    timing = retime(path_of([loops(turns=40, advance=0)]), TIP)
    assert timing.durations_s[0] == pytest.approx(80 * np.pi / np.sqrt(800), rel=0.015)


def test_six_joints_and_a_tip():
    rng = np.random.default_rng(2)
    points = np.cumsum(rng.normal(scale=0.1, size=(23, 9)), axis=0)
    to_bezier = np.array([[1, 4, 1, 0], [0, 4, 2, 0], [0, 2, 4, 0], [0, 1, 4, 1]]) / 6
    path = Path(np.array([to_bezier @ points[at : at + 4] for at in range(20)]), np.array([0, 12, 20]))
    joints, tip = np.eye(9)[:6], np.eye(9)[6:]
    limits = [*per_joint(Speed, [0.6] * 6, joints), *per_joint(Acceleration, range(3, 9), joints), Speed(0.6, tip)]
    timing = retime(path, limits)
    used = shares(timing, limits)
    assert used.max() < 1.001
    assert min(used[6:12].max(), used[-1]) > 0.99
    assert timing.durations_s.sum() < 1.01 * retime(path, limits, 16).durations_s.sum()


def test_pieces_are_timed_alike_together_and_apart():
    apart = [retime(path_of([stroke]), TIP).durations_s[0] for stroke in AWKWARD]
    assert np.allclose(retime(path_of(AWKWARD), TIP).durations_s, apart, rtol=1e-6)
    assert apart[-2] == 0


def test_rounded_corners_stay_within_the_tolerance_and_save_time():
    polygon = polyline(*5 * np.exp(1j * np.linspace(0, 6, 60)))
    ink = drawing_of([polygon, *AWKWARD])
    timing = retime(round_corners(ink.controls_mm, ink.stroke_starts, 0.02)[0], TIP)
    drawn = [trace(timing, piece, 1e-3) @ [1, 1j] for piece in range(ink.stroke_count)]
    assert gap_mm(drawn, ink.sample(0.0005).trace.strokes()) < 0.021
    assert shares(timing, TIP).max() < 1.001
    assert timing.durations_s[0] < retime(path_of([polygon]), TIP).durations_s[0] / 3


def test_a_limit_on_speeding_up_leaves_turning_free():
    limits = [Speed(50, PLANE), Acceleration(1600, PLANE), SpeedChange(400, PLANE)]
    circle_s, line_s = retime(path_of([loops(turns=40, advance=0), polyline(0, 4)]), limits).durations_s
    assert circle_s == pytest.approx(80 * np.pi / 40 + 40 / 400, rel=0.015)
    assert line_s == pytest.approx(2 * np.sqrt(4 / 400), rel=0.01)


@pytest.mark.parametrize("name", ["tip", "along", "slow"])
@pytest.mark.parametrize("tolerance_mm", [0.005, 0.025, 0.1])
def test_fairing_stays_within_its_tolerance_and_saves_time(name, tolerance_mm):
    rng = np.random.default_rng(3)
    jagged = polyline(*np.cumsum(rng.normal(size=(12, 2)) @ [0.3, 0.3j]))
    ink = drawing_of([polyline(*np.exp(1j * np.linspace(0, 6, 20))), jagged, *AWKWARD])
    timing = retime(fair(ink.controls_mm, ink.stroke_starts, LIMITS[name], tolerance_mm), LIMITS[name])
    faired = drawing_of(np.split(timing.path.controls @ [1, 1j], timing.path.starts[1:-1]))
    strokes = (each.sample(0.0002).trace.strokes() for each in (faired, ink))
    assert gap_mm(*strokes) < tolerance_mm + 0.0004  # For the chords of both.
    assert shares(timing, LIMITS[name]).max() < 1.001
    rounded, _ = round_corners(ink.controls_mm, ink.stroke_starts, tolerance_mm)
    # There is nothing to gain where speed is the limit, and little in a tolerance of half a step.
    most = 0.99 if name != "slow" and tolerance_mm > 0.01 else 1.005
    assert timing.durations_s.sum() < most * retime(rounded, LIMITS[name]).durations_s.sum()
