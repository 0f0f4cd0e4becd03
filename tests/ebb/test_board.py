"""The emulator against a tick-by-tick count and the command reference, and the driver against its traps."""

import random

import numpy as np
import pytest

from penbot.errors import MachineFault
from penbot.firmware.dialogue import PositionLost
from penbot.sim.board import Pose
from penbot.sim.ebb.board import ENUMERATION_S, EbbBoard
from penbot.sim.ebb.motor import ramp
from tests.laws.bench import MEANT, PROFILES, Abandoned, Bench

OLD, NEW = (2, 8, 1), (3, 0, 3)
V3 = PROFILES["axidraw-v3"]


def board_of(version):
    board = EbbBoard(V3, Pose(0j, V3.pen.up_level), version)
    board.run(ENUMERATION_S)
    return board


def say(board, text, seconds=1.0):
    board.write(text.encode())
    until_s = board.now_s + seconds
    return b"".join(iter(lambda: board.run(until_s), b"")).decode("latin-1")


def bench_of(version, left=""):
    bench = Bench("axidraw-v3")
    bench.machine.board = board_of(version)
    say(bench.machine.board, left, 0.01)
    return bench


def test_the_closed_forms_match_a_count_of_every_tick():
    rng = random.Random(0)
    for _ in range(100):
        rate, accel, jerk = (rng.randint(-most, most) for most in (10**8 * 3, 10**6 * 2, 5000))
        run = ramp(rng.randrange(2**31), False, rate, accel, jerk, True)._replace(ticks=400)
        rate, accel, total, made = rate - int(accel / 2) + int(jerk / 6), accel - jerk, run.accumulator, []
        for tick in range(1, 401):
            accel += jerk
            rate += accel
            made += [tick] * ((total + rate) // 2**31 != total // 2**31)
            total += rate
            assert run.total(tick) == total
        assert run.for_steps(len(made)).ticks == made[-1]


@pytest.mark.parametrize("version", [OLD, NEW])
def test_the_references_worked_example(version):
    board = board_of(version)
    assert say(board, "LM,3865471,60,1732,3865471,-60,1732,3\r") + say(board, "QS\r") == "OK\r\n60,-60\n\rOK\r\n"
    assert [run.ticks for run in board.firmware.queue.entries[-1].runs] == [10_169, 10_169]


def test_the_boards_traps():
    board = board_of(OLD)
    assert "Err" in say(board, "SM,10,251,0\r")
    assert "Err" in say(board, "SM,1400,1,0\r")
    assert "Unknown" in say(board, "T3,250,1,0,0,0,0,0\r")
    assert say(board, "SM,1000,500,0\r" * 3 + "ES\r", 0.9) == "OK\r\n" * 2  # ES waits behind the full FIFO.
    say(board, "")
    assert 500 <= int(say(board, "QS\r").split(",")[0]) <= 502
    assert say(board, "EM,1,1\rQS\r") == "OK\r\n0,0\n\rOK\r\n"
    assert say(board, "SR,500\rSP,1\rQR\r") + say(board, "QR\r") == "OK\r\nOK\r\n1\r\nOK\r\n0\r\nOK\r\n"
    assert say(board_of(NEW), "CU,10,1\rSM,5,1\rQS,1\rCU,10,0\r").startswith("\nSM\nQS,!7 Err")


@pytest.mark.parametrize("version", [OLD, NEW])
def test_no_garbage_crashes_the_board(version):
    rng = random.Random(1)
    names = ["SM", "XM", "LM", "LT", "T3", "L3", "HM", "EM", "ES", "SP", "S2", "SC", "CU", "CS", "QG", "QU", "TP", "QM"]
    for _ in range(300):
        board = board_of(version)
        for _ in range(8):
            fields = [
                rng.choice([0, 1, 3, -1, 8, 250, 2**31, rng.randint(-(10**9), 10**9)]) for _ in range(rng.randrange(10))
            ]
            board.write(rng.randbytes(300) + b"\r" if rng.random() < 0.1 else b"")
            say(board, ",".join(map(str, [rng.choice(names), *fields])) + "\r", 0.05)
        assert np.isfinite(board.motion()).all()


@pytest.mark.parametrize(
    ("version", "left"),
    [(OLD, ""), ((2, 6, 2), "CU,1,0\r"), (NEW, ""), (NEW, "CU,10,1\r"), (NEW, "SM,100,800"), (OLD, "SM,100,800,8")],
)
def test_any_board_draws_the_same_program_without_a_gap(version, left):
    bench = bench_of(version, left).ready()
    assert bench.draw() == pytest.approx(bench.program.duration_s, rel=0.02)
    assert bench.shows(MEANT)
    assert bench.machine.pose.board_mm == 0
    assert bench.machine.board.firmware.queue.gaps_s == []
    assert bench.machine.board.firmware.names_replies == (left == "CU,10,1\r")


def test_a_slow_host_leaves_gaps_but_the_same_ink():
    bench = bench_of(OLD).ready()
    board, tamper = bench.machine.board, []

    def dawdle(heard):
        until_s = board.now_s + 0.1
        tamper[:] = iter(lambda: board.run(until_s), b"")
        return heard + b"".join(tamper)

    bench.tamper = dawdle
    assert bench.draw() > 1.2 * bench.program.duration_s
    assert len(board.firmware.queue.gaps_s) > 10
    assert bench.shows(MEANT)


def test_firmware_that_is_too_old_is_named():
    with pytest.raises(MachineFault, match=r"2\.5\.1"):
        bench_of((2, 5, 1)).ready()


@pytest.mark.parametrize("version", [OLD, NEW])
def test_motor_power_off_is_said_and_not_waited_for(version):
    bench = bench_of(version)
    bench.machine.board.cut_motor_power(1e9)
    with pytest.raises(MachineFault, match="no power"):
        bench.ready()
    assert bench.machine.clock() < 5


@pytest.mark.parametrize("version", [OLD, NEW])
def test_a_loss_of_power_loses_the_position_and_claims_no_ink(version):
    bench, cut = bench_of(version).ready(), []

    def watch(advance):
        if advance.accepted >= bench.end_of_stroke(1) + 40 and not cut:
            cut.append(advance.accepted)
            bench.machine.board.trip_alarm()

    with pytest.raises(PositionLost, match="power"):
        bench.draw(watch=watch)
    bench.talk(bench.driver.stop())
    assert bench.pen_is_up
    assert bench.advance.executed < cut[0]
    bench.driver = bench.family.driver(V3)
    bench.talk(bench.driver.connect())
    assert bench.talk(bench.driver.locate()).count == "lost"


@pytest.mark.parametrize("version", [OLD, NEW])
def test_the_button_asks_for_a_pause_but_an_earlier_press_does_not(version):
    bench = bench_of(version).ready()
    bench.machine.board.press_button()
    bench.draw()
    assert not bench.advance.pause_asked
    bench.draw(watch=lambda advance: advance.accepted == 50 and bench.machine.board.press_button())
    assert bench.advance.pause_asked


@pytest.mark.parametrize("version", [OLD, NEW])
def test_a_stop_in_a_fast_travel_brakes(version):
    bench = bench_of(version).ready()
    started_s = bench.machine.clock()

    def watch():
        if bench.machine.clock() > started_s + 0.6:
            raise Abandoned

    with pytest.raises(Abandoned):
        bench.talk(bench.driver.travel(250 + 200j), watch)
    bench.talk(bench.driver.stop())
    time_s, x_mm, y_mm, _ = bench.machine.motion().T
    speeds_mm_s = np.diff(np.interp(np.arange(0, time_s[-1], 0.03), time_s, np.hypot(x_mm, y_mm))) / 0.03
    assert speeds_mm_s.max() > 150
    assert np.diff(speeds_mm_s).min() / 0.03 > -1.5 * V3.firmware.travel_mm_s2
    assert bench.talk(bench.driver.locate()).board_mm == pytest.approx(bench.machine.pose.board_mm)
    assert abs(bench.machine.pose.board_mm) < 150


def test_a_position_outlasts_the_connection_but_not_a_restart():
    bench = Bench("axidraw-a3").ready()
    bench.talk(bench.driver.set_position(12.5 + 290j))
    bench.driver = bench.family.driver(bench.profile)
    bench.talk(bench.driver.connect())
    fix = bench.talk(bench.driver.locate())
    assert (fix.board_mm, fix.count) == (pytest.approx(12.5 + 290j), "kept")
    bench.machine.power_cycle()
    bench.talk(bench.driver.connect())
    assert bench.talk(bench.driver.locate()).count == "unsure"
