import threading
from types import SimpleNamespace

import numpy as np
import pytest

import penbot
from penbot.check.screen import Screen
from penbot.ink.trace import Trace
from penbot.job.live.inspection import Inspection
from penbot.sim.arm.machine import SimulatedArm
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import load_rig

CHECK = penbot.LiveCheck()
PROTOCOLS = ["grbl", "axidraw-v3", "hp7475a", "ender3", "klipper"]


def length_mm(trace):
    return sum(np.abs(np.diff(stroke)).sum() for stroke in trace.strokes())


@pytest.fixture(autouse=True)
def path_alone(monkeypatch):
    """Reading is most of a check's time, and no part of pausing. The tests of repairs keep it."""
    monkeypatch.setattr("penbot.check.against_job.reading_faults", lambda *_: [])


@pytest.fixture
def reviews(monkeypatch):
    """The strokes after which the machine was held."""
    held, review = [], Inspection.review
    monkeypatch.setattr(Inspection, "review", lambda self, strokes: held.append(strokes) or review(self, strokes))
    return held


@pytest.mark.parametrize("machine", ["grbl", "ender3"])
def test_sound_machine_is_never_held_for_late_dots(machine, reviews):
    job = penbot.write("it is little", seed=2, machine=machine)
    run = penbot.send(job, "sim", check=penbot.LiveCheck("pause"))
    assert (run.findings.passed, run.stopped, reviews) == (True, "", [])


def test_with_nobody_there_it_stops_and_can_be_resumed_and_repaired(job, skipping):
    machine = SimulatedMachine(job.profile, skipping(60))
    run = penbot.send(job, machine, check=CHECK)
    assert "penbot resume" in run.stopped
    assert job.profile.pen_depth(machine.pose.level) < 0.01
    assert 60 < length_mm(machine.paper()) < 130 < job.ink_mm / 2
    assert {(fault.kind, fault.word) for fault in run.findings.faults} == {("missing", "just")}
    assert (run.findings.verdicts[0], run.findings.verdicts[-1]) == ("pass", "unverified")
    assert len(run.findings.verdicts) == len(job.text.replace(" ", ""))

    run = penbot.resume(machine, check=penbot.LiveCheck(repair=True))
    assert (run.findings.passed, penbot.unfinished_jobs()) == (True, [])
    assert length_mm(machine.paper()) == pytest.approx(job.ink_mm, abs=0.02 * job.ink_mm)


def test_person_may_go_on_and_hears_only_of_new_faults(job, skipping, person):
    machine = SimulatedMachine(job.profile, skipping(60, 130))
    operator = person(machine, "go", "finish")
    run = penbot.send(job, machine, operator=operator, check=CHECK)
    (first, answers, height), (second, _, _) = operator.asked
    assert ('"just"' in first, '"just"' in second, height > 0.99) == (True, False, True)
    assert answers == ["go", "repair", "finish", "stop"]
    assert (run.stopped, run.findings.verdict, run.findings.verdicts[-1]) == ("", "fail", "pass")


@pytest.mark.parametrize("machine", PROTOCOLS)
def test_person_may_repair_in_the_middle(machine, skipping, person):
    job = penbot.write("it is, it is, it is it", seed=1, machine=machine)
    plotter = SimulatedMachine(job.profile, skipping(20))
    operator = person(plotter, "repair")
    assert penbot.send(job, plotter, operator=operator, check=CHECK).findings.passed
    assert "stop" in operator.asked[0][1]
    assert length_mm(plotter.paper()) == pytest.approx(job.ink_mm, abs=0.03 * job.ink_mm)


def test_lost_steps_are_named_and_no_repair_is_offered(job, slipping, person):
    machine = SimulatedMachine(job.profile, slipping)
    operator = person(machine, "stop")
    run = penbot.send(job, machine, operator=operator, check=penbot.LiveCheck(repair=True))
    ((question, answers, _),) = operator.asked
    assert "repair" not in answers
    assert (run.findings.causes[0].name, run.findings.causes[0].axis) == ("lost-steps", "X")
    assert run.findings.causes[0].sentence in question
    assert (run.repaired_mm, len(penbot.unfinished_jobs())) == (0, 1)


def test_dead_pen_is_not_left_for_the_end_of_the_page(job, skipping):
    machine = SimulatedMachine(job.profile, skipping(30, length_mm=1e5))
    run = penbot.send(job, machine, check=penbot.LiveCheck(repair=True))
    assert run.stopped
    assert run.findings.verdicts.count("unverified") > len(run.findings.verdicts) / 2


def test_fault_at_the_end_of_a_page_keeps_its_sheet(skipping):
    job = penbot.write("on\fto", seed=1)
    machine = SimulatedMachine(job.profile, skipping(job.pages[0].ink_mm - 3.5))
    run = penbot.send(job, machine, check=CHECK)
    assert (set(run.findings.fault_pages), run.capture.traces[1].stroke_count) == ({1}, 0)
    assert penbot.resume(machine, check=penbot.LiveCheck(repair=True)).findings.passed


def test_screen_looks_at_each_point_a_bounded_number_of_times(monkeypatch):
    from penbot.check import screen

    sizes, nearest = [], screen.nearest_within
    monkeypatch.setattr(screen, "nearest_within", lambda a, b, r: sizes.append(len(a) + len(b)) or nearest(a, b, r))
    work = []
    for words in 6, 18:
        job = penbot.write("little " * words, seed=1)
        sizes.clear()
        penbot.send(job, "sim", check=penbot.LiveCheck("pause"))
        work.append(sum(sizes) / job.ink_mm)
    assert 0 < work[1] < 1.3 * work[0]


def test_real_port_never_waits_for_a_look(job, monkeypatch):
    machine, over = SimulatedMachine(job.profile, load_rig()), threading.Event()
    monkeypatch.setattr("penbot.job.live.lookout.Lookout._judge", lambda *_: not over.wait(20))
    cable = SimpleNamespace(write=machine.write, read=machine.read, clock=machine.clock)
    run = penbot.send(job, cable, yes=True, check=CHECK, progress=lambda _, done, total: done == total and over.set())
    assert (run.stopped, run.findings.verdict) == ("", "unverified")
    assert machine.paper().stroke_count == job.pen_lifts


def test_tablet_in_its_own_frame_passes_with_one_rest(job, desk, tmp_path, reviews):
    path = tmp_path / "tablet.jsonl"
    path.write_text('{"strokes": [[[1, 2], [300, 400]]]}\n')  # From before the sheet was laid.
    run = penbot.send(job, desk(job, load_rig(), path), check=penbot.LiveCheck(watch=path))
    assert (run.findings.passed, len(reviews)) == (True, 1)


def test_tablet_stops_a_job_and_follows_it_when_resumed(job, desk, skipping, tmp_path):
    path = tmp_path / "tablet.jsonl"
    path.write_text('{"strokes": [[[1, 2], [300, 400]]]}\n')
    machine = desk(job, skipping(100), path)
    run = penbot.send(job, machine, check=penbot.LiveCheck(watch=path))
    assert "--watch" in run.stopped
    assert {fault.kind for fault in run.findings.faults} == {"missing"}
    assert penbot.resume(machine, check=penbot.LiveCheck(watch=path, repair=True)).findings.passed


@pytest.mark.parametrize("machine", ["grbl", "hp7475a"])
def test_silent_tablet_stops_the_job_early_and_nothing_is_drawn_twice(machine, tmp_path):
    job = penbot.write("little " * 12, seed=1, machine=machine)
    machine = SimulatedMachine(job.profile, load_rig())
    run = penbot.send(job, machine, check=penbot.LiveCheck(watch=tmp_path / "none.inkml", repair=True))
    assert (bool(run.stopped), run.repaired_mm) == (True, 0)
    assert length_mm(machine.paper()) < job.ink_mm / 2


def test_arm_is_held_with_its_pen_up_and_repaired(skipping, person):
    job = penbot.write("to Jo", seed=1, machine="ur5e")
    arm = SimulatedArm(job.profile, skipping(5))
    operator = person(arm, "repair")
    assert penbot.send(job, arm, operator=operator, check=CHECK).findings.passed
    ((_, answers, height_mm),) = operator.asked
    assert ("stop" in answers, height_mm > 1) == (True, True)


def test_screen_blames_no_ink_before_it_is_due(job):
    strokes = job.pages[0].sample().trace.strokes()
    for due, faulty in (3, False), (4, True):
        ink = Trace.from_strokes(strokes[:3])
        assert Screen(job.pages[0], 0, 0.15, 0).finds_fault(ink, due, 6) == faulty
