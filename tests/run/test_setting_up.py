from typing import get_args

import numpy as np
import pytest

import penbot
from penbot.job.operate.calibrating import LOOKS
from penbot.machine.calibration import adjusted
from penbot.machine.profile import Axes

MACHINES = penbot.profile_names()
WAYS = {"right": 1, "away": 1j, "left": -1, "towards": -1j}


def ink_mm(bench):
    """Without the dots of a pen that rests on the paper."""
    return np.concatenate([stroke for stroke in bench.paper().strokes() if len(stroke) > 1])


def near_job(bench, job):
    meant_mm = job.motion.placement.to_machine(job.pages[0].sample().trace.points_mm)
    return np.abs(meant_mm[:, None] - ink_mm(bench)).min(axis=0).max() < 0.5


def test_heights_are_confirmed_once_and_again_when_they_change(hi, person, cable, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('extends = "grbl-servo"\n')
    bench = person(penbot.load_profile(path), says=["no", "yes", "zero"])
    for operator in None, bench:
        with pytest.raises(penbot.BadInput, match="calibrate"):
            penbot.send(hi(path), cable(bench), operator=operator)
    assert not bench.paper().stroke_count and not penbot.unfinished_jobs()
    penbot.send(hi(path), cable(bench), operator=bench)
    penbot.send(hi(path), cable(bench))
    assert bench.paper().stroke_count == 2 * hi(path).pen_lifts
    path.write_text('extends = "grbl"\n')
    with pytest.raises(penbot.BadInput, match="calibrate"):
        penbot.send(hi(path), cable(person(penbot.load_profile(path))))


def test_own_heights_count_but_a_new_port_still_needs_its_origin(hi, person, cable, tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "grbl"\n[pen]\nup_mm = 4\n')
    penbot.save(hi(tmp_path / "mine.toml"), tmp_path / "a.penbot")
    job = penbot.load_job(tmp_path / "a.penbot")
    bench = person(job.profile)
    with pytest.raises(penbot.BadInput, match="--carriage zero"):
        penbot.send(job, cable(bench))
    penbot.send(job, cable(bench), carriage="zero")
    assert near_job(bench, job)


def test_a_z_pen_left_up_still_reaches_the_paper_after_a_restart(hi, person, cable):
    job = hi("grbl")
    bench = person(job.profile)
    penbot.send(job, cable(bench), yes=True)
    bench.power_cycle()
    penbot.send(job, cable(bench), yes=True)
    assert bench.paper().stroke_count == 2 * job.pen_lifts


@pytest.mark.parametrize("machine", MACHINES)
def test_the_frame_is_traced_in_the_air(machine, hi, person):
    job = hi(machine)
    bench = person(job.profile, says=["no"])
    assert not penbot.send(job, bench, frame=True, operator=bench).written
    assert not bench.paper().stroke_count and not penbot.unfinished_jobs()
    visited_mm = job.profile.to_machine(bench.motion()[:, 1:3] @ [1, 1j])
    meant_mm = job.motion.placement.to_machine(job.pages[0].sample().trace.points_mm)
    for x_mm in meant_mm.real.min(), meant_mm.real.max():
        for y_mm in meant_mm.imag.min(), meant_mm.imag.max():
            assert np.abs(visited_mm - complex(x_mm, y_mm)).min() < job.profile.ink_tolerance_mm() + 0.05
    assert penbot.check_job(penbot.send(job, bench, frame=True, yes=True).capture, job).passed


@pytest.mark.parametrize("machine", MACHINES)
def test_jogging_draws_where_it_says_and_its_origin_places_later_jobs(machine, hi, person):
    bench = person(penbot.load_profile(machine))
    with penbot.jog(bench, machine=machine) as jogger:
        jogger.home()
        jogger.move_to(120, 90)
        jogger.lower()
        jogger.move_by(10, 0)
        jogger.lift()
        with pytest.raises(penbot.BadInput, match="beyond"):
            jogger.move_by(-131, 0)
        jogger.set_origin()
    (line_mm,) = bench.paper().strokes()
    assert np.abs(line_mm[[0, -1]] - [120 + 90j, 130 + 90j]).max() < bench.profile.ink_tolerance_mm()
    assert hi(machine).profile.origin_mm == (130, 90)


@pytest.mark.parametrize("machine", MACHINES)
def test_every_corner_of_the_travel_is_in_reach(machine, person):
    bench = person(profile := penbot.load_profile(machine))
    right_mm, far_mm = profile.x.travel_mm, profile.y.travel_mm
    with penbot.jog(bench, machine=machine) as jogger:
        for corner_mm in (0, 0), (right_mm, 0), (right_mm, far_mm), (0, far_mm):
            jogger.move_to(*corner_mm)
            assert profile.machine_point(bench.pose.board_mm) == pytest.approx(corner_mm, abs=0.15)


def test_a_job_after_a_jog_and_a_restart_does_not_take_the_new_zero(hi, person, cable):
    job = hi("grbl-servo")
    bench = person(job.profile)
    with penbot.jog(cable(bench), machine="grbl-servo", yes=True) as jogger:
        jogger.move_to(50, 40)
    bench.power_cycle()
    with pytest.raises(penbot.BadInput, match=r"X50\.0 Y40\.0"):
        penbot.send(job, cable(bench), yes=True)
    penbot.send(job, cable(bench), carriage="stayed")
    assert near_job(bench, job)


def test_a_printer_that_has_printed_since_is_not_believed_about_the_paper(hi, person, cable):
    job = hi("ender3")
    bench = person(job.profile)
    penbot.send(job, cable(bench), yes=True)
    penbot.send(job, cable(bench))
    bench.write(b"G92 Z8\nG0 X50 Y50\n")
    bench.wait(10)
    with pytest.raises(penbot.BadInput, match="touching the paper"):
        penbot.send(job, cable(bench), yes=True)


def test_an_exception_in_a_jog_lifts_the_pen(person):
    bench = person(penbot.load_profile("grbl"))
    with pytest.raises(KeyboardInterrupt), penbot.jog(bench) as jogger:
        jogger.lower()
        raise KeyboardInterrupt
    assert bench.pose.level == 3


@pytest.mark.parametrize(("machine", "levels"), [("grbl", (3.1, -0.9)), ("grbl-servo", (80, 1000))])
def test_heights_are_found_in_small_steps_within_the_range(machine, levels, hi, person, cable):
    keys = ["u", "enter", *"D" * 9, "enter"]
    bench = person(penbot.load_profile(machine), says=["yes"], keys=keys)
    if machine == "grbl-servo":
        bench.keys[-1:-1] = ["d"]
    penbot.calibrate(cable(bench), machine=machine, operator=bench, axes=False, carriage="zero")
    assert hi(machine).profile.pen.levels == levels
    assert bench.pose.level == pytest.approx(levels[0], abs=0.02)
    penbot.send(hi(machine), cable(bench))
    penbot.forget_calibration(machine)
    assert hi(machine).profile == penbot.load_profile(machine)


@pytest.mark.parametrize("axes", get_args(Axes))
@pytest.mark.parametrize("machine", ["grbl-servo", "hp7475a"])
def test_the_f_corrects_every_way_of_wiring_the_axes(machine, axes, person):
    shipped = penbot.load_profile(machine)
    real = adjusted(shipped, {"axes": axes})

    class Looker(person):
        def choose(self, question, answers):
            stem_mm, _ = (real.to_machine(shipped.to_board(stroke)) for stroke in self.paper().strokes())
            corner_mm = stem_mm[np.argmax(np.abs(stem_mm - stem_mm[0]) + np.abs(stem_mm - stem_mm[-1]))]
            ways = corner_mm - stem_mm[0], stem_mm[-1] - corner_mm
            look = tuple(max(WAYS, key=lambda name: (way / WAYS[name]).real) for way in ways)
            return str(LOOKS.index(look) + 1)

    bench = Looker(shipped)
    found = penbot.calibrate(bench, machine=machine, operator=bench, heights=False)
    assert found.axes == axes == penbot.load_machine(machine).axes
    if shipped.homes:
        assert np.allclose(found.board_limits_mm, shipped.board_limits_mm)


def test_an_edit_to_an_own_profile_outranks_what_was_stored(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('extends = "grbl"\nname = "../odd name"\n')
    with penbot.jog("sim", machine=path) as jogger:
        jogger.move_to(5, 6)
        jogger.set_origin()
    assert penbot.load_machine(path).origin_mm == (5, 6)
    path.write_text(path.read_text() + "origin_mm = [1.0, 2.0]\n")
    assert penbot.load_machine(path).origin_mm == (1, 2)


@pytest.mark.parametrize("machine", MACHINES)
def test_every_machine_can_be_calibrated(machine, person):
    bench = person(penbot.load_profile(machine), says=["yes", "1"], keys=["enter", "d", "d", "D", "enter"])
    found = penbot.calibrate(bench, machine=machine, operator=bench, axes=False)
    assert found.pen.levels[0] == bench.profile.pen.levels[0]
    assert 0 < bench.profile.pen_depth(found.pen.levels[1]) <= 1
    penbot.forget_calibration(machine)
    before = bench.paper().stroke_count
    penbot.calibrate(bench, machine=machine, operator=bench, heights=False)
    assert bench.paper().stroke_count == before + 2
