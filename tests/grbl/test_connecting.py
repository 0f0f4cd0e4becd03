import pytest

import penbot
from penbot.errors import MachineFault
from penbot.firmware.grbl.encoder import encode
from penbot.machine.profile import load_profile
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from tests.grbl.bench import DRAWING, GRBL_MACHINES, Bench, changed

ONE_OF_EACH = [name for name in GRBL_MACHINES if name != "grbl-servo"]


@pytest.mark.parametrize(
    ("setup", "complaint"),
    [
        (b"$32=1\n", "laser mode"),
        (b"$30=255\n", r"\$30=255"),
        (b"$12=0.05\n", r"\$12=0.05"),
        (b"$101=5\n", r"\$101=5"),
        (b"$130=20\n", "takes X to"),
        (b"$22=1\n", "-300 to 0 mm"),
        (b"$22=1\nG10L2P1X-20Y-200\n", "-280 to 20 mm"),
        (b"G55\n", "G55"),
        (b"$SLP\n", "locked"),
    ],
)
def test_a_board_that_would_spoil_the_job_is_refused_before_any_motion(setup, complaint):
    bench = Bench("grbl-servo", setup)
    with pytest.raises(MachineFault, match=complaint):
        bench.draw()
    assert not any(word in bench.sent for word in (b"G0", b"M3", b"$X"))


@pytest.mark.parametrize("board", ONE_OF_EACH)
@pytest.mark.parametrize("named", ONE_OF_EACH)
def test_each_firmware_is_told_from_the_others(board, named):
    bench, profile = Bench(board), load_profile(named)
    if board == named:
        assert bench.connect().count == "unsure"
        return
    with pytest.raises(MachineFault, match=f'variant = "{bench.profile.firmware.variant}"'):
        bench.draw(profile=profile)
    assert not bench.motion()[:, 1:3].any()


@pytest.mark.parametrize("name", ["grbl", "grblhal"])
def test_corexy_is_told_from_cartesian_and_draws_at_the_profiles_speed(name):
    cartesian, corexy = load_profile(name), changed(name, geometry={"kind": "corexy"})
    for board, named in ((cartesian, corexy), (corexy, cartesian)):
        with pytest.raises(MachineFault, match="built for CoreXY"):
            Bench(board).draw(profile=named)
    slow = changed(name, geometry={"kind": "corexy"}, feed_mm_min=600)
    bench = Bench(slow)
    assert bench.draw() == pytest.approx(bench.program.duration_s, rel=0.03)
    assert bench.shows_the_drawing()
    paper = bench.paper()
    end = paper.stroke_starts[1]
    length_mm = abs(paper.points_mm[1:end] - paper.points_mm[: end - 1]).sum()
    assert length_mm / (paper.time_s[end - 1] - paper.time_s[0]) == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize(("reply", "complaint"), [(b"", "silent"), (b"echo:busy\n", "echo:busy")])
def test_a_port_with_no_grbl_on_it_is_refused_and_sent_no_line(reply, complaint):
    bench = Bench()
    bench.hear = lambda _: reply
    with pytest.raises(MachineFault, match=complaint):
        bench.draw()
    assert set(bench.sent) == set(b"?" if reply else b"?\x18")


def test_a_board_that_reboots_on_opening_is_waited_for():
    bench = Bench()
    bench.tamper = lambda data: data if bench.clock() > 3 else b""
    bench.hear = lambda data: b"\xff\x00\r\nGrbl 1.1h ['$' for help]\r\n" if 2.85 < bench.clock() < 3 else data
    bench.draw()
    assert bench.shows_the_drawing()


@pytest.mark.parametrize("name", GRBL_MACHINES)
@pytest.mark.parametrize("left", [b"G0X100Y1", b"G1X5\n", b"!", b"$C\n", b"G20G91\n"])
def test_what_an_earlier_sender_left_does_no_harm(name, left):
    bench = Bench(name, left)
    assert bench.connect().board_mm == 0
    bench.draw()
    assert bench.paper().stroke_count == 2
    assert bench.shows_the_drawing()


@pytest.mark.parametrize("name", ["grbl", "grbl-servo", "grbl-corexy-servo", "grblhal", "fluidnc"])
@pytest.mark.parametrize("held", [False, True])
def test_a_board_that_a_killed_sender_left_running_is_found_with_its_pen_and_its_zero(name, held):
    bench = Bench(name, b"G92X-20Y-30\n")
    bench.connect()
    bench.run_until(lambda: bench.advance.executed > 8)
    bench.write(b"!" * held)
    fix = bench.connect()
    assert not bench.board.core.busy
    assert fix.count == "kept"
    assert fix.board_mm == pytest.approx(bench.pose.board_mm - (20 + 30j), abs=0.02)
    bench.talk(bench.driver.lift(None))
    assert bench.pen_is_up
    bench.draw()
    assert bench.shows_the_drawing(20 + 30j)


@pytest.mark.parametrize("name", GRBL_MACHINES)
def test_a_lost_position_stays_known_to_later_senders_after_the_pen_is_lifted(name):
    bench = Bench(name)
    bench.connect()
    bench.run_until(lambda: bench.advance.executed > 8)
    bench.board.trip_alarm()
    bench.wait(2)
    assert bench.connect().count == "lost"
    bench.talk(bench.driver.lift(None))
    assert bench.pen_is_up
    assert bench.connect().count == "lost"
    bench.talk(bench.driver.set_position(bench.pose.board_mm))
    assert bench.connect().count == "kept"


def test_a_count_is_not_vouched_for_by_motors_that_let_go_or_by_a_stored_origin():
    assert Bench(first=b"G0X5\n").connect().count == "kept"
    assert Bench(first=b"$1=25\nG0X5\n").connect().count == "unsure"
    assert Bench(first=b"G10L2P1X20\n").connect().count == "lost"


@pytest.mark.parametrize("name", GRBL_MACHINES)
@pytest.mark.parametrize("zero_mm", [(0, 0), (297, 210)])
def test_homing_finds_the_sheet_from_anywhere(name, zero_mm):
    profile = changed(
        name,
        homes=True,
        x={"travel_mm": 297},
        y={"travel_mm": 210},
        origin_mm=(5, 5),
        sheet_corner="bottom-left",
        zero_mm=zero_mm,
    )
    bench = Bench(profile)
    bench.connect()
    bench.talk(bench.driver.lift(None))
    bench.move_by_hand(profile.board_point((40, 70)))
    bench.power_cycle()
    bench.draw()
    assert bench.paper().stroke_count == 2
    assert bench.shows_the_drawing()


def test_soft_limits_leave_an_unhomed_z_to_the_homing():
    bench = Bench(changed("grbl", homes=True), b"$20=1\n")
    bench.draw()
    assert bench.shows_the_drawing()


def test_an_idraw_gets_straight_lines_on_swapped_and_negated_axes():
    profile = load_profile("idraw2")
    lines = encode(plan_motion(DRAWING, profile, place(DRAWING, profile, rotate_deg=0)), profile).lines
    assert lines[1:4] == ("G0Z0.5", "F2000", "G0X-201Y-10")
    assert lines[4] == "G1Z5F5000"
    assert {line[:2] for line in lines[3:]} == {"G0", "G1"}


@pytest.mark.parametrize(
    ("name", "tables", "complaint"),
    [
        ("grbl", {"pen": {"kind": "carousel", "up_s": 0.1, "down_s": 0.1}}, "carousel"),
        ("idraw2", {"pen": load_profile("grbl-servo").pen.model_dump()}, "with Z"),
        ("grbl-corexy-servo", {"pen": {"down_level": 255}}, "S90"),
        ("grbl-servo", {"firmware": {"full_power": 255}}, "S255"),
    ],
)
def test_a_pen_that_the_firmware_cannot_drive_is_refused(name, tables, complaint):
    with pytest.raises(ValueError, match=complaint):
        changed(name, **tables)


class StandIn:
    """What a sender's author writes in ten lines: `ok` to every line, and a status that never changes."""

    def __init__(self, settings):
        self.settings, self.lines, self.heard, self.said, self.now_s = settings, [], b"", b"", 0.0

    def write(self, data):
        *lines, self.heard = (self.heard + data.replace(b"?", b"")).split(b"\n")
        self.lines += [line.decode() for line in lines]
        self.said += b"".join(self.settings * (line == b"$$") + b"ok\r\n" for line in lines)
        self.said += b"<Idle|MPos:0.000,0.000,0.000|FS:0,0>\r\n" * data.count(b"?")

    def read(self):
        said, self.said, self.now_s = self.said, b"", self.now_s + 0.05
        return said

    def clock(self):
        return self.now_s


@pytest.mark.parametrize("name", ["grbl", "grbl-servo"])
def test_a_report_that_a_board_leaves_out_is_not_judged_and_the_others_are(name):
    job = penbot.write("Hi", seed=1, machine=name)
    for settings, complaint in (b"$32=1\r\n", "laser"), (b"$131=100\r\n", "takes Y to"):
        with pytest.raises(MachineFault, match=complaint):
            penbot.send(job, StandIn(settings), yes=True)
    penbot.send(job, board := StandIn(b""), yes=True)
    assert "\n".join(job.motion.programs[0].lines) in "\n".join(board.lines)
