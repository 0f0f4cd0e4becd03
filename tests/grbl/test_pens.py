from dataclasses import replace

import numpy as np
import pytest

from tests.grbl.bench import Bench, changed
from tests.motion.shapes import drawing_of, loops


@pytest.mark.parametrize("name", ["grbl", "idraw2"])
def test_pressure_presses_a_z_pen_further_along_the_stroke(name):
    drawing = drawing_of([loops(20 + 100j, 4)])
    ramp = np.linspace(0, 1, len(drawing.controls_mm) + 1)
    bench = Bench(
        changed(name, pen={"pressure_mm": 0.5}),
        drawing=replace(drawing, pressure=np.column_stack([ramp[:-1], ramp[1:]])),
    )
    bench.draw()
    assert bench.shows_the_drawing()
    up_mm, down_mm = bench.profile.pen.levels
    _, x_mm, y_mm, z_mm = bench.motion().T
    past_mm, steps_mm = (z_mm - down_mm) * np.sign(down_mm - up_mm), np.abs(np.diff(x_mm + 1j * y_mm))
    drawn = (past_mm[1:] > -0.02) & (steps_mm > 0)
    share = np.cumsum(steps_mm[drawn]) / steps_mm[drawn].sum()
    assert past_mm[1:][drawn] == pytest.approx(0.5 * share, abs=0.04)


@pytest.mark.parametrize("name", ["grbl-servo", "grbl-corexy-servo"])
def test_a_soft_landing_spreads_the_last_of_the_swing_and_ends_before_the_stroke(name):
    bench = Bench(changed(name, pen={"landing_s": 0.12}))
    bench.draw()
    assert bench.shows_the_drawing()
    time_s, x_mm, y_mm, level = bench.motion().T
    depth = bench.profile.pen_depth(level)
    sinks = np.flatnonzero(np.diff(depth) > 0)[:5] + 1
    assert depth[sinks] == pytest.approx([0.6, 0.7, 0.8, 0.9, 1], abs=0.06)
    assert np.diff(time_s[sinks])[1:] == pytest.approx(0.03, abs=0.005)
    assert np.ptp(x_mm[sinks]) == np.ptp(y_mm[sinks]) == 0


@pytest.mark.parametrize(("up", "down", "on_reset"), [(0, 1000, "lifts"), (1000, 0, "drops")])
def test_a_solenoid_has_settled_whenever_the_carriage_moves(up, down, on_reset):
    pen = {"kind": "solenoid", "up_level": up, "down_level": down, "up_s": 0.08, "down_s": 0.05, "on_reset": on_reset}
    bench = Bench(changed("grbl", pen=pen))
    bench.draw()
    assert bench.shows_the_drawing()
    assert bench.pen_is_up
    time_s, x_mm, y_mm, level = bench.motion().T
    assert set(level) == {0, 1000}
    starts_s = time_s[:-1][np.diff(x_mm + 1j * y_mm) != 0]
    for at in np.flatnonzero(np.diff(level)) + 1:
        assert starts_s[starts_s >= time_s[at]][0] - time_s[at] >= (0.08 if level[at] == up else 0.05)
