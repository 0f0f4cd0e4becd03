"""Pens that state when they are clear of the paper. The simulated ones mark in the lowest third of their swing."""

from dataclasses import replace

import numpy as np
import pytest

from penbot.errors import BadInput
from penbot.firmware.dialogue import Advance
from penbot.firmware.family import family_of
from penbot.machine.calibration import adjusted
from penbot.machine.profile import load_profile
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from penbot.sim.machine import SimulatedMachine, simulate
from penbot.sim.rig import ServoLag, load_rig
from tests.laws import bench as laws
from tests.motion.shapes import drawing_of, gap_mm, polyline

SERVO = {"pen.clear_s": 0.05, "pen.contact_s": 0.1}
CLEARING = {
    "servo": ("grbl-servo", SERVO),
    "z": ("grbl", {"pen.clear_mm": 1}),
    "z pressed": ("grbl", {"pen.clear_mm": 0.1, "pen.pressure_mm": 0.5}),
    "z downwards": ("idraw2", {"pen.clear_mm": 1.5}),
    "marlin": ("ender3", {"pen.clear_mm": 0.5}),
    "klipper": ("klipper", {"pen.clear_mm": 0.5}),
}
SLOW_SERVO = load_rig().model_copy(update={"servo_lag": ServoLag(swing_ratio=1.0)})
every_pen = pytest.mark.parametrize("kind", CLEARING)


def clearing(kind):
    name, keys = CLEARING[kind]
    return adjusted(load_profile(name), keys)


def encoded(drawing, profile):
    return family_of(profile).encode(plan_motion(drawing, profile, place(drawing, profile, rotate_deg=0)), profile)


@pytest.fixture
def bench(kind, monkeypatch):
    name = f"clearing {kind}"
    monkeypatch.setitem(laws.PROFILES, name, clearing(kind))
    bench = laws.Bench(name)
    if kind == "servo":
        bench.machine = SimulatedMachine(bench.profile, SLOW_SERVO)
    return bench.ready()


@every_pen
def test_the_same_ink_comes_sooner(bench, kind):
    plain = laws.Bench(CLEARING[kind][0]).ready()
    bench.draw(), plain.draw()  # Each now starts from zero.
    seconds = bench.draw()
    assert seconds < plain.draw() - 0.3
    assert seconds == pytest.approx(bench.program.duration_s, rel=0.1)
    assert bench.shows(laws.MEANT * 2)


@every_pen
def test_a_pause_after_any_stroke_leaves_the_nib_clear_and_the_ink_whole(bench):
    advance = Advance(0)
    bench.talk(bench.driver.admit(bench.program))
    for stroke in range(len(laws.MEANT)):
        advance.limit = bench.end_of_stroke(stroke)
        bench.talk(bench.driver.run(bench.program, advance))
        bench.machine.wait(1)
        assert bench.profile.pen_depth(bench.machine.pose.level) < 2 / 3
        assert bench.shows(laws.MEANT[: stroke + 1])


@every_pen
def test_an_exported_file_keeps_its_strokes_and_any_remainder_starts_at_full_height(bench, tmp_path):
    (path := tmp_path / "job.gcode").write_bytes(bench.program.to_bytes())
    loaded, expected = bench.family.load(path, bench.profile), []
    assert loaded.stroke.max() == len(laws.MEANT) - 1
    for program, first in (bench.program, 2), (bench.program, 4), (loaded, 1), (loaded, 5):
        bench.draw(bench.family.remainder(program, bench.profile, first))
        expected += laws.MEANT[first:]
    assert bench.shows(expected)
    _, x_mm, y_mm, level = bench.machine.motion().T
    far = np.abs(np.diff(x_mm + 1j * y_mm)) > 40  # Longer than any stroke.
    assert far.any()
    assert bench.profile.pen_depth(np.append(level[1:][far], level[:-1][far])).max() < 0.05


def test_a_slow_servo_is_fully_down_before_it_draws_even_after_a_pause():
    profile = adjusted(clearing("servo"), {"x.acceleration_mm_s2": 20_000, "y.acceleration_mm_s2": 20_000})
    drawing = drawing_of([polyline(x + 9j, x + 9.01j) for x in np.cumsum([9, 0, 0.1, 1, 5, 11, 30])])
    program = encoded(drawing, profile)
    for stroke in range(1, drawing.stroke_count):
        rest = family_of(profile).remainder(program, profile, stroke)
        opening = np.flatnonzero(rest.stroke == stroke)[0]
        machine = SimulatedMachine(profile, load_rig())
        machine.wait(3)
        for line in rest.lines[: opening + 6]:
            machine.write(line.encode() + b"\n")
        machine.wait(20)
        time_s, _, y_mm, level = machine.motion().T
        sinks = np.flatnonzero(np.diff(profile.pen_depth(level)) > 0)[0] + 1
        draws = sinks + np.flatnonzero((np.diff(y_mm[sinks:]) != 0) & (profile.pen_depth(level[sinks:-1]) == 1))[0]
        assert time_s[draws] - time_s[sinks] >= profile.pen.down_s


def test_a_z_pen_hops_low_to_a_near_stroke_and_rises_fully_for_a_far_one_or_another_pen():
    strokes = [polyline(x + 9j, x + 12j) for x in (10, 12, 60, 62)]
    program = encoded(replace(drawing_of(strokes), pen=np.array([0, 0, 0, 1])), clearing("z"))

    def top_mm(stroke):
        lines = np.array(program.lines)[program.stroke == stroke]
        return max(float(line.split("Z")[1].split("F")[0]) for line in lines[:-2] if "Z" in line)

    assert 1 < top_mm(1) < 1.5
    assert top_mm(2) == 3
    assert program.lines[np.flatnonzero(program.stroke == 2)[-1]] == "G0Z3"


def test_running_on_does_not_leave_the_travel():
    profile, strokes = clearing("z"), [polyline(3 + 9j, 9j), polyline(12j, 3 + 12j)]
    program = encoded(drawing := drawing_of(strokes), profile)
    assert not any("X-" in line for line in program.lines)
    ink = place(drawing, profile).trace_to_page(simulate(program, profile, load_rig()).trace)
    assert gap_mm(ink.strokes(), drawing.sample().trace.strokes()) <= 0.02


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [("grbl", "clear_mm", 3.1), ("grbl-servo", "clear_s", 0.2), ("grbl-servo", "contact_s", 0.2)],
)
def test_a_pen_cannot_clear_later_than_it_is_up(name, key, value):
    with pytest.raises(BadInput, match=key):
        adjusted(load_profile(name), {f"pen.{key}": value})
