"""On a port that shows no paper, the capture is the board's own reports. They can fail a job, and never pass it."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import penbot
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import load_rig
from tests.laws.bench import ONE_OF_EACH_FAMILY, SOURCES


class Cable:
    """Only bytes and a clock, as from a serial port. `to_board` may change what is sent."""

    def __init__(self, profile, to_board=lambda data: data):
        self.machine, self.to_board = SimulatedMachine(profile, load_rig()), to_board
        self.read, self.clock = self.machine.read, self.machine.clock

    def write(self, data):
        self.machine.write(self.to_board(data))


class Pauser:
    def __init__(self):
        self.wanted, self.waits = False, 0

    def progress(self, page, done, total):
        self.wanted = not self.waits and done > total / 3

    def pause_wanted(self):
        return self.wanted

    def wait(self, request):
        self.wanted, self.waits = False, self.waits + 1

    def choose(self, question, answers):
        assert "yes" in answers, question
        return "yes"


@cache
def job_for(name, text="it is so"):
    return penbot.write(text, hand="print", seed=1, machine=SOURCES[name])


def send(job, cable, **options):
    return penbot.send(job, cable, **{"yes": True, "carriage": "zero", "check": penbot.LiveCheck()} | options)


@pytest.mark.parametrize("name", SOURCES)
def test_reports_lie_on_the_ink_and_leave_it_unverified(name):
    job = job_for(name)
    run = send(job, cable := Cable(job.profile))
    [trace] = run.capture.traces
    assert (run.findings.verdict, run.stopped, trace.sees) == ("unverified", "", "steps")
    assert trace.stroke_count == len(trace.points_mm) >= 3
    assert 0 <= trace.time_s[0] < trace.time_s[-1] + 1e-9 <= cable.clock()
    shifted = replace(run.capture.pages[0], trace=replace(trace, points_mm=trace.points_mm + 1 + 1j))
    assert penbot.check_job(replace(run.capture, pages=(shifted,)), job).verdict == "fail"


@pytest.mark.parametrize("name", ONE_OF_EACH_FAMILY)
def test_reports_cost_no_time_and_a_saved_capture_fails_another_job(name, tmp_path):
    job = job_for(name)
    run = send(job, Cable(job.profile))
    assert run.duration_s < 1.005 * penbot.send(job, "sim").duration_s
    for path in penbot.save(run.capture, tmp_path / "c.jsonl", tmp_path / "c.inkml", tmp_path / "c.png")[:2]:
        assert penbot.check_job(penbot.load_capture(path), job).verdict == "unverified"
    findings = penbot.check_job(run.capture, job_for(name, "it is TV"))
    assert {fault.word for fault in findings.faults} - {None, ""} == {"TV"}


@pytest.mark.parametrize("name", ONE_OF_EACH_FAMILY)
def test_a_frame_a_pause_and_a_resume_raise_no_alarm(name):
    job, person = job_for(name, "it is so, it is"), Pauser()
    cable = Cable(job.profile)

    def interrupt(page, done, total):
        person.progress(page, done, total)
        if person.waits and done > 0.8 * total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        send(job, cable, progress=interrupt, operator=person, frame=True)
    run = penbot.resume(cable, yes=True, check=penbot.LiveCheck())
    [trace] = run.capture.traces
    assert (person.waits, run.findings.verdict, run.stopped) == (1, "unverified", "")
    assert np.ptp(trace.points_mm.real) > 0.6 * np.ptp(job.pages[0].controls_mm.real)  # Both parts are there.
    assert (np.diff(trace.time_s) >= 0).all()


def test_grbl_reports_in_inches_from_a_work_offset():
    job = job_for("grbl-servo")
    cable = Cable(job.profile)
    for line in b"$13=1\n", b"G10L2P1X-7Y-3\n":
        cable.machine.wait(2)
        cable.write(line)
    run = send(job, cable, carriage="board")
    assert (run.findings.verdict, run.capture.traces[0].stroke_count > 2) == ("unverified", True)


def test_a_printer_that_is_off_its_way_is_stopped_at_that_word():
    job = job_for("klipper", "it is so " + "long " * 12)
    drawing, program = job.pages[0], job.programs()[0]
    strokes = np.flatnonzero(drawing.character[drawing.stroke_starts[:-1]] == 4)
    spoilt = {f"{program.lines[line]}\n".encode() for line in np.flatnonzero(np.isin(program.stroke, strokes))}

    def garble(data):
        return re.sub(rb"Y([\d.]+)", lambda y: b"Y%.3f" % (float(y[1]) - 1), data) if data in spoilt else data

    run = send(job, Cable(job.profile, garble))
    assert [fault.word for fault in run.findings.faults] == ["so"]
    assert run.stopped


@pytest.mark.parametrize("name", ["grbl", "grbl-servo"])
def test_grbl_keeps_the_place_where_its_pen_was_off_the_way(name):
    job = job_for(name)
    program = job.programs()[0]
    lines = [program.lines[at].encode() for at in np.flatnonzero(program.stroke == 2) if "X" in program.lines[at]]
    spoilt = [lines[-1] + b"\n"]  # The last move of a stroke.
    cable = Cable(job.profile, lambda data: data.replace(spoilt[0], b"G1Y100\n") if spoilt else data)
    with pytest.raises(penbot.MachineFault, match="off the drawing"):
        send(job, cable)
    spoilt.clear()
    stopped_mm = job.motion.placement.to_page(job.profile.to_machine(np.array([cable.machine.pose.board_mm])))[0]
    [fault] = penbot.resume(cable, yes=True, carriage="board", check=penbot.LiveCheck()).findings.faults
    assert abs(complex(fault.x_mm, fault.y_mm) - stopped_mm) < 0.1
