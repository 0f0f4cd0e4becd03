import os
import sys
import threading

import numpy as np
import pytest

from penbot.errors import BadInput, MachineFault
from penbot.firmware.grbl.encoder import encode
from penbot.machine.profile import load_profile, profile_names
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from penbot.run.serial_port import open_port, run_on_port
from penbot.sim.machine import SimulatedMachine, simulate
from penbot.sim.rig import load_rig
from penbot.sim.terminal import serve
from tests.motion.shapes import drawing_of, gap_mm, loops, polyline, scribble

# "Hi" at an x-height of 1.7 mm, and a page of loops.
HI_ENDS = [(0, 3j), (2, 2 + 3j), (1.5j, 2 + 1.5j), (3 + 1.3j, 3 + 3j), (3 + 0.5j, 3 + 0.5j)]
HI = drawing_of([polyline(*ends) + (5 + 200j) for ends in HI_ENDS])
PAGE = drawing_of([loops(10 + 8j * line, 30) for line in range(1, 9)])


def prepared(drawing, machine="grbl", **where):
    profile = load_profile(machine)
    placement = place(drawing, profile, **where)
    return encode(plan_motion(drawing, profile, placement), profile), profile, placement


def captured(drawing, machine="grbl", rig="ideal", **where):
    program, profile, placement = prepared(drawing, machine, **where)
    return placement.trace_to_page(simulate(program, profile, load_rig(rig)).trace)


def length_mm(trace):
    return sum(np.abs(np.diff(stroke)).sum() for stroke in trace.strokes())


@pytest.mark.parametrize("machine", profile_names())
@pytest.mark.parametrize("where", [{}, {"origin_mm": (30, 40), "rotate_deg": 90}])
def test_the_paper_shows_the_drawing_and_nothing_else(machine, where):
    trace = captured(scribble(), machine, **where)
    assert gap_mm(trace.strokes(), scribble().sample(0.001).trace.strokes()) < 0.04
    assert (np.diff(trace.time_s) >= 0).all()


@pytest.mark.parametrize("machine", profile_names())
def test_a_blank_job_leaves_the_paper_blank(machine):
    assert captured(drawing_of([]), machine, "lost-steps").stroke_count == 0


@pytest.mark.parametrize("machine", profile_names())
@pytest.mark.parametrize("drawing", [HI, PAGE], ids=["hi", "page"])
def test_faulty_rigs_spoil_short_and_long_jobs_part_of_the_way_through(machine, drawing):
    good, shifted, dry = (captured(drawing, machine, rig) for rig in ("ideal", "lost-steps", "dry-pen"))
    assert shifted.points_mm[0] == dry.points_mm[0] == good.points_mm[0]
    assert abs(shifted.points_mm[-1] - good.points_mm[-1]) > 1
    assert 3.9 < length_mm(good) - length_mm(dry) < 0.5 * length_mm(good)


def test_faults_have_the_sizes_that_the_rig_states():
    ruled = drawing_of([polyline(10 + 10j, 70 + 90j)])
    good, shifted, dry = (captured(ruled, rig=rig) for rig in ("ideal", "lost-steps", "dry-pen"))
    assert shifted.points_mm[-1] - good.points_mm[-1] == pytest.approx(-1 - 1.2j)
    assert [abs(stroke[-1] - stroke[0]) for stroke in dry.strokes()] == pytest.approx([4, 46, 42])


def test_a_travel_with_the_pen_down_leaves_ink():
    machine = SimulatedMachine(load_profile("grbl"), load_rig())
    machine.write(b"G0X10\nX19Z3\nX30\n")
    while machine.clock() < 2:
        machine.read()
    assert machine.paper().points_mm == pytest.approx([0, 10, 13])


def test_an_unknown_rig_is_refused_with_the_choices():
    with pytest.raises(BadInput, match="dry-pen, ideal, lost-steps"):
        load_rig("wobbly")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
def test_pyserial_drives_the_emulator_on_a_pseudo_terminal(tmp_path):
    program, profile, placement = prepared(HI)
    link, ready, stop, papers = tmp_path / "plotter", threading.Event(), threading.Event(), []
    server = threading.Thread(target=lambda: papers.append(serve(profile, load_rig(), link, ready.set, stop)))
    server.start()
    try:
        assert ready.wait(10)
        with pytest.raises(BadInput, match="exists"):
            serve(profile, load_rig(), link)
        with open_port(str(link), 115_200), pytest.raises(MachineFault, match="in use"):
            run_on_port(program, profile, str(link))
        run_on_port(program, profile, str(link))
    finally:
        stop.set()
        server.join()
    assert gap_mm(placement.trace_to_page(papers[0]).strokes(), HI.sample().trace.strokes()) < 0.02
    assert not os.path.lexists(link)
