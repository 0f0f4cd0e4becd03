import numpy as np
import pytest

from penbot.errors import BadInput, MachineFault
from penbot.firmware.dialogue import Advance, PositionLost
from penbot.firmware.program import Program
from tests.grbl.bench import GRBL_MACHINES, Bench, changed

every_machine = pytest.mark.parametrize("name", GRBL_MACHINES)


@every_machine
@pytest.mark.parametrize("at_line", [1, 6, 30, 75])
def test_a_stop_keeps_the_position_and_the_curve(name, at_line):
    bench = Bench(name)
    with pytest.raises(ZeroDivisionError):
        bench.draw(at_line, lambda: 1 / 0)
    assert bench.pen_is_up
    assert b"$X" not in bench.sent, "the reset came before the machine had stopped"
    assert bench.stray_mm < 0.04


@pytest.mark.parametrize("share", np.linspace(0.03, 0.97, 16))
def test_a_stop_leaves_no_dot_from_a_servo_that_a_reset_drops(share):
    bench = Bench(changed("grbl-servo", pen={"on_reset": "drops"}))
    bench.connect()
    bench.talk(bench.driver.lift(None))
    until_s = bench.clock() + 0.1 + share * bench.program.duration_s
    bench.run_until(lambda: bench.clock() > until_s)
    bench.talk(bench.driver.stop())
    assert bench.pen_is_up
    assert bench.stray_mm < 0.04


@pytest.mark.parametrize("setup", [b"G10L2P1X20Y30Z0\n", b"G92X-20Y-30\n", b"$13=1\n$10=0\nG92X-20Y-30\nG20G91\n"])
def test_the_users_work_zero_is_used_and_survives_an_interruption(setup):
    bench = Bench(first=setup)
    with pytest.raises(ZeroDivisionError):
        bench.draw(30, lambda: 1 / 0)
    bench.draw()
    assert bench.shows_the_drawing(20 + 30j)


@every_machine
def test_a_refused_line_stops_the_lines_in_flight_behind_it(name):
    bench = Bench(name)
    spoiled = bench.program.lines[40].encode()
    bench.tamper = lambda data: data.replace(spoiled, spoiled.replace(b"X", b"Q"))
    with pytest.raises(MachineFault, match=r"line 41, .*(not |un)supported"):
        bench.draw()
    assert bench.pen_is_up
    assert bench.stray_mm < 0.04


@pytest.mark.parametrize("name", ["grbl", "grbl-servo", "idraw2"])
def test_a_line_that_is_garbled_into_a_valid_one_is_caught_by_the_reported_position(name):
    bench = Bench(name)
    travel = next(
        line for line, stroke in zip(bench.program.lines, bench.program.stroke, strict=True) if stroke == 1
    ).encode()
    bench.tamper = lambda data: data.replace(travel, travel.replace(b"Y", b"Y.").replace(b"Y.-", b"Y-.")[:-1] + b"1")
    bench.connect()
    with pytest.raises(MachineFault, match=r"garbled|error:33"):
        bench.run_until(lambda: False)
    bench.talk(bench.driver.stop())
    assert bench.pen_is_up
    assert bench.program.stroke[bench.advance.executed] <= 1
    assert bench.stray_mm < 0.04


def test_a_garbled_servo_level_does_not_cost_a_stroke_unnoticed():
    bench = Bench("grbl-servo")
    bench.tamper = lambda data: data.replace(b"M3S500", b"M3S100")
    bench.connect()
    with pytest.raises(MachineFault, match="S100 where the pen should be down"):
        bench.run_until(lambda: False)
    assert bench.program.stroke[bench.advance.executed] == 0


@every_machine
@pytest.mark.parametrize("cause", ["limit switch", "reset", "power cut"])
def test_an_alarm_or_a_restart_ends_the_job_with_the_pen_up(name, cause):
    bench = Bench(name)
    mishaps = {"limit switch": lambda: bench.board.trip_alarm(), "reset": lambda: bench.write(b"\x18")}
    with pytest.raises(PositionLost):
        bench.draw(40, mishaps.get(cause, bench.power_cycle))
    assert bench.pen_is_up
    assert bench.connect().count == "lost"


def test_a_hold_may_be_released_but_is_not_waited_on_for_ever():
    bench = Bench()
    bench.draw(30, lambda: (bench.write(b"!"), bench.board.write(b"~", 5)))
    assert bench.shows_the_drawing()
    with pytest.raises(MachineFault, match="held"):
        bench.draw(30, lambda: bench.write(b"!"))
    assert bench.pen_is_up


def test_a_lost_ok_does_not_hang_the_job():
    bench, losses = Bench(), iter([b""])
    with pytest.raises(MachineFault, match="never answered"):
        bench.draw(30, lambda: setattr(bench, "hear", lambda data: next(losses, data) if data == b"ok\r\n" else data))
    assert bench.pen_is_up


def test_long_dwells_and_moves_are_not_silence():
    bench = Bench()
    bench.program = Program(("G0Z3", "G4P30", "G1X10F20"), np.zeros(3, int), 60.0)
    assert bench.draw() == pytest.approx(60, abs=0.5)


def test_a_stored_program_is_vetted_and_its_pen_is_lifted():
    bench = Bench("grbl-servo")
    bench.program = Program(("G0X5", "$RST=*"), np.array([0, 0]), 1.0)
    with pytest.raises(BadInput, match="line 2"):
        bench.draw()
    assert b"G0" not in bench.sent
    bench.program = Program(("M3S500", "G1X5F600"), np.array([0, 0]), 1.0)
    bench.draw()
    assert bench.pen_is_up


def test_the_pen_may_be_moved_during_a_pause():
    bench = Bench()
    bench.connect()
    advance = Advance(int(np.flatnonzero(bench.program.stroke == 1)[0]))
    bench.talk(bench.driver.run(bench.program, advance))
    bench.talk(bench.driver.travel(200 + 5j))
    advance.limit = len(bench.program.lines)
    bench.talk(bench.driver.run(bench.program, advance))
    assert bench.shows_the_drawing()
