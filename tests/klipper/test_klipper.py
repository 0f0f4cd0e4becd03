"""Klipper's traps in the emulator, and the driver among them."""

import pytest

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance, PositionLost
from penbot.sim.board import Pose
from penbot.sim.klipper.board import KlipperBoard
from tests.laws.bench import MEANT, Bench
from tests.printer.bench import booted, play, say


def test_every_line_gets_ok_and_later_lines_run_after_a_failed_one():
    bench = booted("klipper")
    assert say(bench, "G1 X5") == ["!! Must home axis first: 5.000 0.000 0.000 [0.000]", "ok"]
    assert say(bench, "M3") == ['// Unknown command:"M3"', "ok"]
    assert say(bench, "") == ["ok"]
    said = play(bench, ["G28 X Y", "G1 X999", "G20", "G1 X3 (note)", "N7 g1 x5*1"])
    assert [line.split()[1] for line in said] == ["Move", "Machine", "Unable"]
    assert bench.is_at(5)


def test_a_move_is_answered_about_a_second_before_it_ends():
    bench = booted("klipper")
    play(bench, ["G28 X Y"])
    assert say(bench, "G1 X5 F600", 0.05) == ["ok"]
    assert bench.is_at(0)


def test_nothing_follows_a_line_that_failed():
    bench = Bench("klipper").ready()
    write, lift = bench.machine.write, bench.end_of_stroke(0) - 2
    bench.machine.write = lambda data: write(b"G0 Z999\n" if bench.advance.sent == lift + 1 else data)
    with pytest.raises(MachineFault, match=r"G0 Z1\.5.*out of range"):
        bench.draw()
    bench.machine.write = write
    bench.talk(bench.driver.stop())
    assert bench.shows(MEANT[:1])
    assert bench.pen_is_up


def test_a_lost_answer_is_recovered():
    bench, count = Bench("klipper").ready(), iter(range(10**6))
    bench.tamper = lambda heard: b"" if heard == b"ok\n" and next(count) == 20 else heard
    bench.draw()
    assert bench.shows(MEANT)


def test_an_emergency_stop_is_undone_only_by_a_new_request():
    bench = Bench("klipper").ready()
    with pytest.raises(PositionLost, match="shut down"):
        bench.draw(watch=lambda advance: advance.accepted == 60 and bench.machine.board.trip_alarm())
    pose = bench.machine.pose
    with pytest.raises(PositionLost):
        bench.talk(bench.driver.stop())
    assert bench.machine.pose == pose
    bench.driver = bench.family.driver(bench.profile)
    bench.ready()
    assert bench.is_at(0)
    assert bench.pen_is_up


def test_motors_released_in_a_pause_are_noticed_before_the_pen_goes_down():
    bench = Bench("klipper-servo").ready()
    advance = Advance(bench.end_of_stroke(1))
    bench.talk(bench.driver.run(bench.program, advance))
    bench.machine.wait(700)
    advance.limit = len(bench.program.lines)
    with pytest.raises(PositionLost, match="pause"):
        bench.talk(bench.driver.run(bench.program, advance))
    assert bench.shows(MEANT[:2])


def test_without_force_move_the_remedy_is_named_and_nothing_moves():
    bench = Bench("klipper")
    bench.machine.board = KlipperBoard(bench.profile, Pose(0j, 0.0), force_move=False)
    with pytest.raises(MachineFault, match="enable_force_move"):
        bench.ready()
    assert bench.machine.pose == (0, 0)


@pytest.mark.parametrize(("driver", "board"), [("klipper", "ender3"), ("ender3", "klipper"), ("ender3", "grbl")])
def test_the_wrong_firmware_is_refused(driver, board):
    bench = Bench(driver)
    bench.machine = Bench(board).machine
    with pytest.raises(MachineFault):
        bench.ready()
    assert bench.machine.pose == (0, 0)
