import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import penbot
from penbot.firmware.family import family_of
from penbot.machine.calibration import adjusted
from penbot.machine.profile import load_profile
from penbot.motion.plan import plan_motion
from penbot.motion.polylines import corners_of
from penbot.motion.step_lines import fit_step_lines
from penbot.sim.machine import simulate
from penbot.sim.rig import load_rig
from tests.motion.shapes import drawing_of, gap_mm, loops, polyline, scribble

SERVO = load_profile("grbl-servo")
PROFILES = [
    SERVO,
    load_profile("grbl-corexy-servo"),
    adjusted(SERVO, {"tolerance_mm": 0.08}),
    adjusted(SERVO, {"x.steps_per_mm": 157.48, "y.steps_per_mm": 157.48}),
]


def fitted(drawing, profile=SERVO):
    corners_mm, starts = corners_of(fit_step_lines(drawing, profile, 0.01))
    return np.split(corners_mm, starts[1:-1])


def error_mm(drawing, profile):
    return gap_mm(fitted(drawing, profile), drawing.sample(0.0002).trace.strokes())


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(
    st.integers(0, 10**6),
    st.sampled_from([0, 0.003, 0.03, 0.3, 3, 60]),
    st.sampled_from([1, 0.02, 0.001, 0]),
    st.sampled_from(PROFILES),
)
def test_any_curve_is_followed_both_ways(seed, size_mm, flatness, profile):
    rng = np.random.default_rng(seed)
    spread = (rng.uniform(-1, 1, 10) + 1j * flatness * rng.uniform(-1, 1, 10)) * np.exp(1j * seed)
    points = 150.003 + 100.007j + size_mm * spread
    drawing = drawing_of([np.array([points[0:4], points[3:7]]), points[None, 6:10]])
    assert error_mm(drawing, profile) <= profile.tolerance_mm


@pytest.mark.parametrize("profile", PROFILES)
def test_loops_and_cusps_of_any_size_are_followed(profile):
    rows = [
        loops(turns=2, radius_mm=size, advance=advance) for size in (0.02, 0.2, 1.5) for advance in (0, 0.9, 1, 1.1)
    ]
    assert error_mm(drawing_of(rows), profile) <= profile.tolerance_mm


def test_a_dot_stays_a_stroke_of_its_own():
    line, dot = polyline(5 + 5j, 9 + 6j), polyline(9 + 6j, 9.0001 + 6j)
    assert [len(stroke) for stroke in fitted(drawing_of([dot, line, dot, dot]))] == [1, 2, 1, 1]


def test_corners_lie_on_whole_steps():
    steps = 80 * np.concatenate(fitted(scribble()))
    assert np.abs(steps - np.round(steps)).max() < 0.06  # Three decimals.


@pytest.mark.parametrize("profile", PROFILES)
def test_ink_at_the_edge_stays_within_the_travel(profile):
    profile = adjusted(profile, {"x.travel_mm": 20.007, "y.travel_mm": 20.007})
    middle_mm = 10.0035 + 10.0035j
    rows = [loops(18.007j + 5, 6, 2.0), loops(18.007j + 4.3, 6, 2.0, 0.3)]
    rows = [row[(row.real < 20).all(axis=1)] for row in rows]
    drawing = drawing_of([middle_mm + (row - middle_mm) * 1j**turn for row in rows for turn in range(4)])
    places_mm = np.concatenate(fitted(drawing, profile)).view(np.float64)
    assert 0 <= places_mm.min() < 0.1
    assert 19.9 < places_mm.max() <= 20.007


@pytest.mark.parametrize("change", [{"y.steps_per_mm": 100}, {"x.steps_per_mm": 20, "y.steps_per_mm": 20}])
def test_steps_that_are_uneven_or_coarse_get_arcs(change):
    job = penbot.write("o", seed=1)
    profile = adjusted(SERVO, change)
    program = family_of(profile).encode(plan_motion(job.pages[0], profile, job.motion.placement), profile)
    assert any(line.startswith(("G2X", "G3X")) for line in program.lines)


@pytest.mark.parametrize("name", ["grbl-servo", "grbl-corexy-servo", "grblhal", "fluidnc", "idraw2", "klipper"])
def test_they_are_quicker_wherever_they_are_turned_on(name):
    job = penbot.write("minimum loop", hand="cursive", seed=3, machine=name, page=penbot.PageSetup("a5", size_mm=1.7))
    plain = adjusted(job.profile, {"firmware.fit": "lines" if name == "klipper" else "arcs"})
    program = family_of(plain).encode(plan_motion(job.pages[0], plain, job.motion.placement), plain)
    quick_s, plain_s = (simulate(one, plain, load_rig()).duration_s for one in (job.motion.programs[0], program))
    assert quick_s < plain_s
