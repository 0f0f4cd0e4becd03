"""The G-code is read back here by a reader that shares nothing with penbot's own."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from penbot.firmware.grbl.encoder import WORDS, encode
from penbot.machine.profile import load_profile
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from tests.grbl.bench import GRBL_MACHINES
from tests.motion.shapes import drawing_of, gap_mm, loops, polyline, scribble

SERVO = load_profile("grbl-servo")


def written(drawing, profile=SERVO):
    plan = plan_motion(drawing, profile, place(drawing, profile))
    return plan, encode(plan, profile)


def strokes_of(lines):
    strokes, at, motion = [], 0j, None
    for line in lines:
        words = {letter: float(value) for letter, value in re.findall(r"([A-Z])([-.\d]+)", line)}
        if "X" not in words:
            continue
        end = complex(words["X"], words["Y"])
        if (motion := words.get("G", motion)) == 0:
            strokes.append([])
        elif motion > 1:
            centre = at + complex(words["I"], words["J"])
            assert abs(abs(end - centre) - abs(at - centre)) < 0.005, f"{line} gets error:33"
            sense = 1 if motion == 3 else -1
            sweep = (sense * np.angle((end - centre) / (at - centre))) % (2 * np.pi)
            assert 1e-5 < sweep < 3, f"{line} is a full circle, or nearly"
            strokes[-1] += list(centre + (at - centre) * np.exp(1j * sense * np.linspace(0, sweep, 40)))
        strokes[-1].append(at := end)
    return [np.array(stroke) for stroke in strokes[:-1]]


def error_mm(drawing, profile=SERVO):
    plan, program = written(drawing, profile)
    return gap_mm(strokes_of(program.lines), plan.ink.sample(0.0002).trace.strokes())


@pytest.mark.parametrize("name", GRBL_MACHINES)
def test_ink_is_within_tolerance_and_the_pen_is_up_at_both_ends(name):
    profile = load_profile(name)
    lines, lift = list(written(scribble(), profile)[1].lines), WORDS.lift(profile.pen)
    assert error_mm(scribble(), profile) <= 0.02
    assert lines[1 : 1 + len(lift)] == lift
    assert lines[lines.index("G0X0Y0") - len(lift) :] == [*lift, "G0X0Y0", *["M2"] * (name == "grbl")]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.integers(0, 10**6), st.sampled_from([0.003, 0.03, 0.3, 1, 3, 20]), st.sampled_from([1, 0.02, 0.001, 0]))
def test_any_curve_is_followed(seed, size_mm, flatness):
    rng = np.random.default_rng(seed)
    points = 70 + 100j + size_mm * (rng.uniform(-1, 1, 10) + 1j * flatness * rng.uniform(-1, 1, 10)) * np.exp(1j * seed)
    points[4] = 2 * points[3] - points[2]  # One smooth joint and one corner.
    assert error_mm(drawing_of([np.array([points[0:4], points[3:7], points[6:10]])])) <= 0.02


def test_an_arc_does_not_bulge_between_the_samples_of_a_flat_stretch():
    x = [-0.3063, -1.6351, 1.5133, -0.8261, -1.5278, -2.5119, -2.0806, 2.332, -0.0743, -2.9142]
    y = [-0.5193, -0.821, 0.3013, -0.5865, -0.8528, -1.1898, -0.9007, 0.4007, -0.0427, -0.565]
    points = 70 + 100j + np.array(x) + 1j * np.array(y)
    assert error_mm(drawing_of([np.array([points[0:4], points[3:7], points[6:10]])])) <= 0.02


@pytest.mark.parametrize("advance", [0, 0.5, 0.9, 1, 1.1])
@pytest.mark.parametrize("radius_mm", [0.02, 0.2, 1.5])
def test_loops_and_cusps_are_followed(radius_mm, advance):
    assert error_mm(drawing_of([loops(turns=2, radius_mm=radius_mm, advance=advance)])) <= 0.02


def test_arcs_run_across_the_joints_between_beziers():
    coarse, fine = (
        len(written(drawing_of([loops(per_turn=count)]), load_profile("grbl"))[1].lines) for count in (12, 48)
    )
    assert coarse < 60
    assert fine < 1.2 * coarse
    straight = written(drawing_of([polyline(*np.linspace(10 + 10j, 90 + 70j, 50))]))[1]
    assert sum(line.startswith("G1") for line in straight.lines) == 1


@pytest.mark.parametrize("name", GRBL_MACHINES)
def test_a_dot_rests_on_the_paper(name):
    profile = load_profile(name)
    lines = written(drawing_of([polyline(9 + 9j, 9.0001 + 9j)]), profile)[1].lines
    assert lines[lines.index("G0X0Y0") - 1 - len(WORDS.lift(profile.pen))] == "G4P0.05"


def test_each_line_knows_its_stroke():
    plan, program = written(scribble())
    travels = [stroke for line, stroke in zip(program.lines, program.stroke, strict=True) if line.startswith("G0")]
    assert travels == [*range(plan.pen_lifts), -1]


def test_a_blank_sheet_only_lifts_the_pen():
    program = written(drawing_of([]))[1]
    assert "M3S500" not in program.lines
    assert program.duration_s == pytest.approx(0.15)
