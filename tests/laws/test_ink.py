"""What every machine leaves on the paper."""

from dataclasses import replace

import numpy as np
import pytest

import penbot
from penbot.firmware.family import family_of
from penbot.ink.drawing import NO_CHARACTER, Lettering
from penbot.motion.plan import plan_motion
from tests.laws.bench import DOT, DRAWING, MEANT, PROFILES, SOURCES, Bench, drawn
from tests.motion.shapes import drawing_of, gap_mm

every_machine = pytest.mark.parametrize("name", PROFILES)


@every_machine
def test_the_ink_is_the_drawing_and_travels_leave_none(name):
    bench = drawn(name)
    assert len(bench.ink()) == len(MEANT)
    assert gap_mm(bench.ink(), MEANT) <= bench.profile.ink_tolerance_mm()
    assert (np.diff(bench.machine.paper().time_s) >= 0).all()


@every_machine
def test_the_pen_rests_on_a_dot(name):
    bench = drawn(name)
    time_s, x_mm, y_mm, level = bench.machine.motion().T
    near = np.abs(x_mm + 1j * y_mm - bench.on_sheet(MEANT[DOT][0])) <= bench.profile.ink_tolerance_mm()
    resting_s = time_s[near & (bench.profile.pen_depth(level) > 0.95)]
    assert np.ptp(resting_s) >= 0.02


@every_machine
def test_an_f_is_the_right_way_up(name):
    bench = drawn(name)
    time_s, x_mm, y_mm, _ = bench.machine.motion().T
    # From the board's own motion and the meaning of `axes`, since an error in a mapping and its inverse would cancel.
    ways, axes = {"+x": 1, "-x": -1, "+y": 1j, "-y": -1j}, bench.profile.axes
    paper = bench.machine.paper()
    seen_mm = np.interp(paper.time_s[: paper.stroke_starts[1]], time_s, x_mm * ways[axes[:2]] + y_mm * ways[axes[2:]])
    assert seen_mm[-1] - seen_mm[0] == pytest.approx(-4 - 7j, abs=0.5)  # Leftwards, then towards the operator.


@every_machine
def test_the_pen_stays_inside_the_travel_and_ends_up_at_zero(name):
    bench = Bench(name).ready()
    bench.talk(bench.driver.lift(None))
    bench.talk(bench.driver.travel(0j))  # A home switch may lie outside the travel.
    started_s = bench.machine.clock()
    bench.draw()
    rows, slack_mm = bench.machine.motion(), bench.profile.ink_tolerance_mm()
    for column, (least_mm, most_mm) in enumerate(bench.profile.board_limits_mm, 1):
        reached_mm = rows[rows[:, 0] >= started_s, column]
        assert least_mm - slack_mm <= reached_mm.min() <= reached_mm.max() <= most_mm + slack_mm
    assert bench.pen_is_up
    assert bench.is_at(0)


@every_machine
def test_the_predicted_time_is_near_the_emulated(name):
    bench = Bench(name).ready()
    bench.draw()  # Brings the pen to where a prediction takes it to start.
    assert bench.draw() == pytest.approx(bench.program.duration_s, rel=0.1, abs=0.3)


@every_machine
def test_a_blank_job_leaves_the_paper_blank(name):
    bench = Bench(name).ready()
    bench.draw(bench.family.encode(plan_motion(drawing_of([]), bench.profile, bench.placement), bench.profile))
    assert bench.shows([])
    assert bench.pen_is_up


@every_machine
def test_the_exported_file_draws_the_same_and_can_be_resumed(name, tmp_path):
    bench = Bench(name).ready()
    path = tmp_path / f"job{bench.family.suffix}"
    path.write_bytes(bench.program.to_bytes())
    loaded = bench.family.load(path, bench.profile)
    bench.draw(loaded)
    assert bench.shows(MEANT)
    bench.draw(bench.family.remainder(loaded, bench.profile, len(MEANT) - 2))
    assert bench.shows(MEANT + MEANT[-2:])


@every_machine
def test_every_remainder_draws_exactly_its_strokes(name):
    bench, expected = Bench(name).ready(), []
    for first in range(len(MEANT)):
        rest = bench.family.remainder(bench.program, bench.profile, first)
        bench.family.vet(rest, bench.profile)
        assert set(rest.stroke[rest.stroke >= 0]) == set(range(first, DRAWING.stroke_count))
        bench.draw(rest)
        expected += MEANT[first:]
        assert bench.pen_is_up
        assert bench.is_at(0)
    assert bench.shows(expected)


@pytest.mark.parametrize("name", SOURCES)
def test_writing_passes_its_check(name):
    job = penbot.write("Hi, jo", seed=1, machine=SOURCES[name], page=penbot.PageSetup(paper="100x80mm"))
    assert penbot.check_job(penbot.send(job, "sim").capture, job).passed


@pytest.mark.parametrize("name", SOURCES)
def test_a_users_text_never_reaches_the_wire(name):
    words = ["M112", "Zed!", "SP7", "Äö"]
    job = penbot.write(" ".join(words), seed=1, machine=SOURCES[name], page=penbot.PageSetup(paper="100x80mm"))
    [program], [page] = job.motion.programs, job.pages
    bench = Bench(name).ready()
    bench.draw(program)
    assert not [word for word in words if word.encode() in bench.wire]
    unlettered = replace(page, lettering=Lettering(), character=np.full_like(page.character, NO_CHARACTER))
    plan = plan_motion(unlettered, job.profile, job.motion.placement)
    assert family_of(job.profile).encode(plan, job.profile).lines == program.lines
