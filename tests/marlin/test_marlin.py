"""Marlin's traps in the emulator, and the driver among them."""

import random

import numpy as np
import pytest

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance, PositionLost
from penbot.firmware.marlin.link import framed
from penbot.sim.board import Pose
from penbot.sim.marlin.board import Build, MarlinBoard
from tests.laws.bench import MEANT, Abandoned, Bench
from tests.motion.shapes import farthest_mm, gap_mm
from tests.printer.bench import booted, loaded, play, say

BUILDS = [Build(), Build(advanced_ok=True, emergency_parser=True), Build(keepalive=False, restarts_on_open=False)]
every_build = pytest.mark.parametrize("build", BUILDS, ids=["plain", "advanced", "quiet"])


def built(build, name="ender3"):
    bench = Bench(name)
    bench.machine.board = MarlinBoard(bench.profile, Pose(0j, bench.machine.pose.level), build)
    return bench


def spoil(bench, change):
    write = bench.machine.write
    bench.machine.write = lambda data: write(change(data))


def test_framing_and_its_errors_are_as_recorded():
    bench = booted("ender3")
    assert framed(1, "G21") == b"N1 G21*27\n"
    assert say(bench, "N0 M110 N0*125") == say(bench, "N1 G21*27") == ["ok"]
    assert say(bench, "N1 G21*27") == say(bench, "") == say(bench, "; note") == []
    for line, reason in [
        ("N2 G21*1", "checksum mismatch"),
        ("N2 G21", "No Checksum with line number"),
        ("N4 G21*30", "Line Number is not Last Line Number+1"),
    ]:
        assert say(bench, line) == [f"Error:{reason}, Last Line: 1", "Resend: 2", "ok"]
    assert say(bench, "g1 x5") == ['echo:Unknown command: "g1 x5"', "ok"]


def test_the_emulator_has_marlins_silent_traps():
    bench = booted("ender3")
    play(bench, ["G0 Z2", "G1 X0.06"])
    assert bench.machine.pose.board_mm == 0  # Under six steps.
    play(bench, [f"G1{' ' * 90}X10 Y10"])
    assert bench.machine.pose.board_mm == 10  # Cut at 95 characters.
    assert say(bench, "G1 X40 F300\nM114")[1].startswith("X:40.00")
    assert bench.machine.pose.board_mm.real < 20
    assert say(bench, "M400", 7) == ["echo:busy: processing"] * 2 + ["ok"]


@every_build
@pytest.mark.parametrize("name", ["ender3", "polargraph"])
@pytest.mark.parametrize("seed", range(4))
def test_garbled_lost_and_added_bytes_leave_the_ink_exact(build, name, seed):
    bench, chance = built(build, name), random.Random(seed)

    def noisy(data):
        if not data or chance.random() > 0.04:
            return data
        at = chance.randrange(len(data))
        put = chance.choice(
            [b"", bytes([data[at] ^ 1 << chance.randrange(8)]), chance.randbytes(1) + data[at : at + 1]]
        )
        return data[:at] + put + data[at + 1 :]

    spoil(bench, noisy)
    bench.tamper = noisy
    bench.ready().draw()
    assert bench.shows(MEANT)
    assert bench.pen_is_up


@every_build
def test_a_checksum_error_with_several_lines_in_flight_costs_little(build):
    bench, spoiled = built(build).ready(), []

    def once(data):
        advance = getattr(bench, "advance", None)
        if advance and advance.sent - advance.accepted == 3 and not spoiled and b"X" in data:
            spoiled.append(data)
            return data.replace(b"X", b"Y")
        return data

    spoil(bench, once)
    assert bench.draw() < bench.program.duration_s + 1
    assert spoiled
    assert bench.shows(MEANT)


@every_build
def test_stopping_cuts_long_moves_short_and_keeps_the_pens_height(build, tmp_path):
    bench = built(build).ready()
    program = loaded(bench, tmp_path, "G0 X10 Y10\nG1 Z0\nG1 X200 F300\nG1 Y200\nG0 Z2\n")
    until_s = bench.machine.clock() + 5

    def watch(_):
        if bench.machine.clock() > until_s:
            raise Abandoned

    with pytest.raises(Abandoned):
        bench.draw(program, watch)
    bench.talk(bench.driver.stop())
    assert bench.machine.clock() < until_s + 5
    assert bench.machine.pose.level == pytest.approx(1.5)
    assert bench.strokes_within(bench.advance.executed) == 0
    [stroke] = bench.machine.paper().strokes()
    assert farthest_mm(stroke, np.array([10 + 10j, 60 + 10j])) < 0.01


def test_a_long_pause_keeps_the_motors_held():
    bench = Bench("polargraph").ready()
    advance = Advance(bench.end_of_stroke(1))
    bench.talk(bench.driver.run(bench.program, advance))
    bench.machine.wait(300)
    advance.limit = len(bench.program.lines)
    bench.talk(bench.driver.run(bench.program, advance))
    assert bench.shows(MEANT)
    raw = booted("polargraph")
    play(raw, ["G28"])
    raw.machine.wait(300)
    assert play(raw, ["G0 X0 Y0"]) == ["echo:Home XY First"]


def test_a_polargraph_bows_long_lines_unless_penbot_cuts_them():
    bench = booted("polargraph")
    play(bench, ["G28", "G0 X-100 Y200 F3000", "M280 P0 S25", "G1 X100 Y200 F9000", "M280 P0 S90"])
    stroke = bench.profile.to_board(bench.machine.paper().strokes()[-1])
    assert gap_mm([stroke], [np.array([-100 + 200j, 100 + 200j])]) > bench.profile.ink_tolerance_mm()
    assert max(map(len, bench.program.lines)) < 40
    assert "M280 P0 S25 T250" in bench.program.lines


@pytest.mark.parametrize(
    ("name", "old", "new", "reason"),
    [
        ("ender3", b"X:235.00", b"X:20.00", "software endstops"),
        ("ender3", b"M92 X80.00", b"M92 X20.00", "coarser"),
        ("polargraph", b"L-325.00", b"L-400.00", "frame"),
        ("marlin-servo", b"echo: Servo 0:", b"echo:", "no servo"),
    ],
)
def test_a_board_that_would_spoil_the_job_is_refused(name, old, new, reason):
    bench = Bench(name)
    bench.tamper = lambda heard: heard.replace(old, new)
    with pytest.raises(MachineFault, match=reason):
        bench.talk(bench.driver.connect())
        bench.talk(bench.driver.admit(bench.program))
    assert bench.machine.pose.board_mm == 0


def test_a_board_that_says_ok_to_everything_is_not_called_silent():
    bench = Bench("ender3")
    bench.tamper = lambda heard: b"ok\n" * heard.count(b"ok")
    with pytest.raises(MachineFault, match="says only ok"):
        bench.talk(bench.driver.connect())


def test_a_build_without_servos_is_refused():
    bench = Bench("marlin-servo")
    bench.machine = Bench("ender3").machine
    with pytest.raises(MachineFault, match="no servo"):
        bench.ready()


def test_a_restart_is_noticed_even_if_its_greeting_is_lost():
    bench = Bench("ender3").ready()
    bench.tamper = lambda heard: heard.replace(b"start", b"")

    def watch(advance):
        if advance.accepted == 30 and bench.machine.board.now_s > 2:
            bench.machine.power_cycle()

    with pytest.raises(PositionLost, match="restarted"):
        bench.draw(watch=watch)


def test_homing_without_motor_power_ends_in_a_message():
    bench = Bench("ender3")
    spoil(bench, lambda data: (b"G28" in data and bench.machine.board.trip_alarm()) or data)
    with pytest.raises(PositionLost, match="halted"):
        bench.ready()
