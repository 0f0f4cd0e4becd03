import signal

import numpy as np
import pytest

from penbot.errors import BadInput, MachineFault
from penbot.firmware.grbl.encoder import encode
from penbot.firmware.grbl.programs import load_gcode
from penbot.firmware.program import Program
from penbot.machine.profile import load_profile, profile_names
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from penbot.run.serial_port import run_on_port
from penbot.run.streamer import stream
from penbot.sim.grbl.board import GrblEmulator
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import load_rig
from tests.motion.shapes import drawing_of, farthest_mm, gap_mm, loops

DRAWING = drawing_of([loops(10 + 200j, 8), loops(10 + 190j, 8)])


class Bench(SimulatedMachine):
    """A simulated machine with its job, and a cable that can be tapped or tampered with."""

    def __init__(self, machine="grbl", first=b""):
        self.profile = load_profile(machine)
        super().__init__(self.profile, load_rig())
        plan = plan_motion(DRAWING, self.profile, place(DRAWING, self.profile))
        self.program, self.meant = encode(plan, self.profile), plan.ink.sample(0.002).trace
        self.sent, self.tamper, self.hear = b"", lambda data: data, lambda data: data
        self.write(first)
        while self.clock() < 1:
            self.read()
        self.sent = b""

    def write(self, data):
        self.sent += data
        super().write(self.tamper(data))

    def read(self):
        return self.hear(super().read())

    def run(self, at_line=None, mishap=None):
        def progress(done, total):
            self.progress = done, total
            if done == at_line:
                mishap()

        return stream(self.program, self.profile, self, progress, self.clock)

    def assert_at_rest_with_the_pen_up(self):
        core = self.board.core
        assert not core.busy
        if self.profile.pen.kind == "z":
            assert core.stepper.position_mm(self.clock())[2] - core.state.offset_mm[2] >= 3
        else:
            assert core.stepper.power == 100


@pytest.mark.parametrize("machine", profile_names())
def test_a_job_is_over_when_the_streamer_returns(machine):
    bench = Bench(machine)
    assert bench.run() == pytest.approx(bench.program.duration_s, rel=0.05)
    assert bench.progress == (len(bench.program.lines),) * 2
    assert not bench.sent.startswith(b"\n")
    bench.assert_at_rest_with_the_pen_up()


@pytest.mark.parametrize("machine", profile_names())
@pytest.mark.parametrize("at_line", [1, 4, 5, 6, 7, 30, 61, 75, 100])
def test_ctrl_c_stops_on_the_curve_and_lifts_the_pen(machine, at_line):
    bench = Bench(machine)
    bench.tamper = lambda data: (b"\x18" in data and signal.raise_signal(signal.SIGINT)) or data  # And a second one.
    with pytest.raises(KeyboardInterrupt):
        bench.run(at_line, lambda: signal.raise_signal(signal.SIGINT))
    bench.assert_at_rest_with_the_pen_up()
    assert bench.sent[bench.sent.index(b"!") : bench.sent.index(b"\x18")].strip(b"?") == b"!"
    assert b"$X" not in bench.sent, "the reset came before the machine had stopped"
    ink_mm = bench.paper().points_mm
    assert not len(ink_mm) or farthest_mm(ink_mm, bench.meant.points_mm) < 0.04
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("setup", [b"G10L2P1X20Y30Z0\n", b"G92X-20Y-30\n", b"$13=1\n$10=0\nG92X-20Y-30\nG20G91\n"])
def test_the_users_work_zero_is_used_and_survives_an_interruption(setup):
    bench = Bench(first=setup)
    with pytest.raises(ZeroDivisionError):
        bench.run(30, lambda: 1 / 0)
    bench.assert_at_rest_with_the_pen_up()
    bench.run()
    assert gap_mm([stroke - (20 + 30j) for stroke in bench.paper().strokes()[-2:]], bench.meant.strokes()) < 0.04


def test_a_files_own_g92_does_not_outlast_it(tmp_path):
    bench = Bench()
    (tmp_path / "job.nc").write_text("G0X50Y50\nG92X0Y0\nG0X5")
    bench.program = load_gcode(tmp_path / "job.nc", bench.profile)
    bench.run()
    assert bench.board.core.state.position_mm == (55, 50, 3)
    assert bench.board.core.state.offset_mm == (0, 0, 0)


@pytest.mark.parametrize(
    ("setup", "complaint"),
    [
        (b"$32=1\n", "laser mode"),
        (b"$SLP\n", "asleep"),
        (b"!", "on hold"),
        (b"$C\n", "check mode"),
        (b"$30=255\n", r"\$30=255"),
        (b"$12=0.05\n", r"\$12=0.05"),
        (b"$101=5\n", r"\$101=5"),
        (b"$130=20\n", "takes X to"),
        (b"$22=1\n", "-300 to 0 mm"),
        (b"$22=1\nG10L2P1X-20Y-200\n", "-280 to 20 mm"),
        (b"G55\n", "G55"),
    ],
)
def test_a_board_that_would_spoil_the_job_is_refused_before_any_motion(setup, complaint):
    bench = Bench("grbl-servo", setup)
    with pytest.raises(MachineFault, match=complaint):
        bench.run()
    assert all(line.startswith(b"$") for line in bench.sent.replace(b"?", b"").split())


def test_a_locked_board_is_not_unlocked():
    bench = Bench()
    bench.board = GrblEmulator(bench.board.core.settings | {22: 1})
    with pytest.raises(MachineFault, match="alarm"):
        bench.run()
    assert set(bench.sent) == set(b"?")


def test_a_stored_program_is_vetted_too():
    bench = Bench()
    bench.program = Program(("G0X5", "$RST=*"), np.array([0, 0]), 1.0)
    with pytest.raises(BadInput, match="line 2"):
        bench.run()
    assert b"G0" not in bench.sent


def test_a_stored_program_that_ends_with_the_pen_down_is_lifted():
    bench = Bench("grbl-servo")
    bench.program = Program(("M3S500", "G1X5F600"), np.array([0, 0]), 1.0)
    bench.run()
    bench.assert_at_rest_with_the_pen_up()


def test_half_a_line_from_an_earlier_sender_never_runs():
    bench = Bench(first=b"G0X100Y1")
    bench.run()
    assert gap_mm(bench.paper().strokes(), bench.meant.strokes()) < 0.04


def test_a_board_that_reboots_on_opening_is_waited_for():
    bench = Bench()
    bench.tamper = lambda data: data if bench.clock() > 3 else b""
    bench.hear = lambda data: b"\xff\x00\r\nGrbl 1.1h ['$' for help]\r\n" if 2.85 < bench.clock() < 3 else data
    bench.run()
    assert bench.paper().stroke_count == 2


@pytest.mark.parametrize(("reply", "complaint"), [(b"", "silent"), (b"echo:busy\n", "echo:busy")])
def test_a_port_with_no_grbl_on_it_is_refused(reply, complaint):
    bench = Bench()
    bench.hear = lambda _: reply
    with pytest.raises(MachineFault, match=complaint):
        bench.run()
    assert set(bench.sent) == set(b"?")


@pytest.mark.parametrize("machine", profile_names())
def test_a_refused_line_stops_the_lines_in_flight_behind_it(machine):
    bench = Bench(machine)
    spoiled = bench.program.lines[40].encode()
    bench.tamper = lambda data: data.replace(spoiled, spoiled.replace(b"X", b"Q"))
    with pytest.raises(MachineFault, match=r"line 41, .*error:20"):
        bench.run()
    bench.assert_at_rest_with_the_pen_up()
    assert farthest_mm(bench.paper().points_mm, bench.meant.points_mm) < 0.04


@pytest.mark.parametrize("machine", profile_names())
@pytest.mark.parametrize("cause", ["limit switch", "reset while moving"])
def test_an_alarm_ends_the_job_with_the_pen_up(machine, cause):
    bench = Bench(machine, b"$21=1\n")
    with pytest.raises(MachineFault, match=cause):
        bench.run(30, bench.board.trip_alarm if cause == "limit switch" else lambda: bench.write(b"\x18"))
    bench.assert_at_rest_with_the_pen_up()


def test_a_board_that_falls_silent_times_out():
    bench = Bench()
    with pytest.raises(MachineFault, match=r"stopped answering.*may still be down"):
        bench.run(30, lambda: setattr(bench, "hear", lambda _: b""))


def test_a_lost_ok_does_not_hang_the_job():
    bench, losses = Bench(), iter([b""])
    with pytest.raises(MachineFault, match="never answered"):
        bench.run(30, lambda: setattr(bench, "hear", lambda data: next(losses, data) if data else data))
    bench.assert_at_rest_with_the_pen_up()


def test_long_dwells_and_moves_are_not_silence():
    bench = Bench()
    bench.program = Program(("G0Z3", "G4P30", "G1X10F20"), np.zeros(3, int), 60.0)
    assert bench.run() == pytest.approx(60, abs=0.5)


def test_a_missing_or_mistaken_port_is_named(tmp_path):
    bench = Bench()
    with pytest.raises(MachineFault, match="nowhere doesn't exist"):
        run_on_port(bench.program, bench.profile, str(tmp_path / "nowhere"))
    with pytest.raises(BadInput, match="pyserial URL"):
        run_on_port(bench.program, bench.profile, "nonsense://")
