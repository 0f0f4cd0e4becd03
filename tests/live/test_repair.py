from types import SimpleNamespace

import numpy as np
import pytest

import penbot
from penbot.check.nearest import NONE, nearest_within
from penbot.ink.trace import Trace
from penbot.job.live.inspection import MOST_REPAIRS
from penbot.read.preprocess import resample
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import load_rig

REPAIR = penbot.LiveCheck(repair=True)


def checked(job, rig):
    machine = SimulatedMachine(job.profile, rig)
    return machine, penbot.check_job(penbot.send(job, machine).capture, job)


def test_repair_is_the_gap_with_a_short_overlap_at_each_end(skipping):
    job = penbot.write("0", seed=1, hand="print")
    machine, findings = checked(job, skipping(4))
    before = machine.paper()
    penbot.send(penbot.repair_job(findings, job), machine)
    (patch,) = machine.paper().strokes()[before.stroke_count :]
    assert 3.1 < np.abs(np.diff(patch)).sum() < 4
    assert (nearest_within(resample(before, 0.01).points_mm, patch[[0, -1]], 0.06) != NONE).all()
    meant_mm = job.motion.placement.to_machine(resample(job.pages[0].sample().trace, 0.01).points_mm)
    assert (nearest_within(meant_mm, resample(Trace.from_strokes([patch]), 0.05).points_mm, 0.08) != NONE).all()


@pytest.mark.parametrize(("machine", "text"), [("grbl", "One day\fnext"), ("ur5e", "Hi"), ("grbl", "你好")])
def test_skipping_pen_is_repaired_until_the_check_passes(machine, text):
    job = penbot.write(text, seed=1, machine=machine, rotate_deg=90, page=penbot.PageSetup(paper="a6"))
    run = penbot.send(job, "sim", rig="dry-pen", check=REPAIR)
    assert run.findings.passed
    assert 3 < run.repaired_mm < 0.25 * job.ink_mm


def test_repairs_that_gain_nothing_end(job, skipping):
    machine = SimulatedMachine(job.profile, skipping(job.ink_mm - 10, length_mm=1e5))
    run = penbot.send(job, machine, check=REPAIR)
    assert run.findings.verdict == "fail"
    assert 0 < run.repaired_mm < 10 * (MOST_REPAIRS - 1)


def test_displaced_ink_is_refused(job, slipping):
    with pytest.raises(penbot.BadInput, match="can't be trusted"):
        penbot.repair_job(checked(job, slipping)[1], job)
    run = penbot.send(job, "sim", rig="lost-steps", check=REPAIR)
    assert (run.repaired_mm, "can't be trusted" in run.unrepaired) == (0, True)


def test_sound_and_blank_sheets_are_refused(job, skipping):
    for rig, reason in (load_rig(), "no ink is missing"), (skipping(0, length_mm=1e5), "no ink was seen"):
        with pytest.raises(penbot.BadInput, match=reason):
            penbot.repair_job(checked(job, rig)[1], job)


def test_port_that_sees_no_ink_is_refused_before_it_is_touched(job):
    with pytest.raises(penbot.BadInput, match="--watch"):
        penbot.send(job, SimpleNamespace(), check=REPAIR)


def test_of_several_pages_one_must_be_named():
    job = penbot.write("one\ftwo", seed=1)
    findings = penbot.check_job(penbot.send(job, "sim", rig="dry-pen").capture, job)
    with pytest.raises(penbot.BadInput, match="Pages 1, 2"):
        penbot.repair_job(findings, job)
    assert penbot.repair_job(findings, job, page=2).pen_lifts == sum(gap.page == 2 for gap in findings.lacking)


def test_fixture_saves_reports(simulated_plotter, tmp_path):
    plotter = simulated_plotter(rig="dry-pen")
    plotter.write("no")
    (path,) = plotter.save_report(tmp_path / "ink.xml")
    assert '<failure type="missing"' in path.read_text(encoding="utf-8")
