"""What the encoder makes, judged by the maker's own arithmetic and by the emulator."""

from functools import cache

import numpy as np
import pytest
from plotink import ebb_calc

from penbot.errors import BadInput
from penbot.firmware.ebb.family import FAMILY
from penbot.firmware.ebb.guard import rehearse
from penbot.firmware.ebb.slices import slice_travels
from penbot.firmware.ebb.steps import to_board
from penbot.grammar.writer import find_writer
from penbot.machine.profile import load_profile
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup
from penbot.run.streamer import stream
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import load_rig
from tests.motion.shapes import drawing_of, gap_mm, polyline

V3 = load_profile("axidraw-v3")
WRITING = lay_out("Quick jazz, fix it!", find_writer("cursive", seed=3), PageSetup(paper="a5", size_mm=1.7))[0]


def variant(tmp_path, text):
    (tmp_path / "mine.toml").write_text(f'format = 1\nextends = "axidraw-v3"\n{text}')
    return load_profile(tmp_path / "mine.toml")


def encoded(profile, drawing=WRITING):
    return FAMILY.encode(plan_motion(drawing, profile, place(drawing, profile)), profile)


def drawn(program, profile):
    machine = SimulatedMachine(profile, load_rig())
    stream(program, profile, machine, None, machine.clock)
    return machine


@cache
def job(name):
    profile = load_profile(name)
    return profile, encoded(profile)


def timed_moves(program):
    lines = enumerate(program.lines)
    return [(at, [*map(int, line.split(",")[1:])]) for at, line in lines if line.startswith("T3")]


@pytest.mark.parametrize("name", ["axidraw-v3", "nextdraw-8511"])
def test_plotink_agrees_on_the_steps_and_accumulator_of_every_move(name):
    profile, program = job(name)
    course, moves = rehearse(program, profile), timed_moves(program)
    entries = [entry for entry in drawn(program, profile).board.firmware.queue.entries if entry.runs[0].ticks]
    assert len(entries) == len(moves) > 400
    for motor in (0, 1):
        position = accumulator = 0
        for (at, (ticks, *fields)), entry in zip(moves, entries, strict=True):
            if fields[6:] == [3]:
                accumulator = "clear"
            else:
                assert accumulator == course.accumulators[at, motor]
            steps, accumulator = ebb_calc.move_dist_t3(ticks, *fields[3 * motor : 3 * motor + 3], accumulator)
            position += steps
            assert position == course.steps[at + 1, motor]
            assert divmod(entry.runs[motor].total(ticks), 2**31) == (steps, accumulator)
        assert position == 0


@pytest.mark.parametrize("name", ["axidraw-v3", "nextdraw-8511"])
def test_the_commands_keep_the_limits_and_never_jump_in_speed(name):
    profile, program = job(name)
    moves, firmware = timed_moves(program), profile.firmware
    down = rehearse(program, profile).pen_down[[at for at, _ in moves]]
    table = np.array([fields[:7] for _, fields in moves])
    ticks, rate, accel = table[:, :1], table[:, [1, 4]], table[:, [2, 5]]
    first_mm_s, last_mm_s = (to_board(each * 25_000 / 2**31, profile) for each in (rate, rate + accel * ticks))
    used = np.abs(to_board(accel * 25_000**2 / 2**31, profile))
    used /= np.where(down, firmware.drawing_mm_s2, firmware.travel_mm_s2)
    assert 0.99 < used.max() < 1.001
    assert (np.abs(first_mm_s) < 1.001 / 60 * np.where(down, profile.feed_mm_min, firmware.travel_mm_min)).all()
    assert np.abs(np.append(first_mm_s, 0) - np.append(0, last_mm_s)).max() < 0.001
    assert ticks.min() >= 8 * 25


def test_travels_of_every_length_end_on_their_step():
    rng = np.random.default_rng(0)
    at_mm = 60 + 60j + np.cumsum(10 ** rng.uniform(-3, 0.5, 2000) * np.exp(2j * np.pi * rng.integers(0, 16, 2000) / 16))
    program = encoded(V3, drawing_of([polyline(at, at) for at in at_mm]))
    FAMILY.vet(program, V3)
    for steps in [(6401, 1), (-20_000, -1), (1, -30_000), (-2, 9000), (0, 7)]:  # One motor all but stands still.
        assert slice_travels(np.array([steps]), V3).piece_steps.tolist() == [list(steps)]


@pytest.mark.parametrize("generation", [2, 3])
def test_a_profile_that_asks_too_much_stays_under_the_step_rate(tmp_path, generation):
    motors = "".join(f"[{axis}]\nmax_rate_mm_min = 90000\nacceleration_mm_s2 = 20000\n" for axis in "xy")
    rates = "travel_mm_min = 60000\ntravel_mm_s2 = 9000\ndrawing_mm_s2 = 9000"
    profile = variant(tmp_path, f"feed_mm_min = 60000\n[firmware]\ngeneration = {generation}\n{rates}\n{motors}")
    drawing = drawing_of([polyline(5 + 5j, 140 + 140j, 140 + 5j)])
    program = encoded(profile, drawing)
    course = rehearse(program, profile)
    assert (
        24 < (np.abs(np.diff(course.steps, axis=0)).max(axis=1) / np.maximum(np.diff(course.times_ms), 1)).max() <= 25
    )
    ink = place(drawing, profile).trace_to_page(drawn(program, profile).paper())
    assert gap_mm(ink.strokes(), drawing.sample().trace.strokes()) < profile.ink_tolerance_mm()


def test_a_soft_landing_slows_the_pen_and_costs_no_time(tmp_path):
    def landing_speed(profile):
        time_s, _, _, level = drawn(encoded(profile), profile).motion().T
        depth = profile.pen_depth(level)
        at = np.flatnonzero(depth > 0.999)[0]
        return (depth[at] - depth[at - 1]) / (time_s[at] - time_s[at - 1])

    soft = variant(tmp_path, "[firmware]\nlower_slew = 0\n[pen]\nlanding_s = 0.1")
    assert landing_speed(soft) < 0.6 * landing_speed(V3)
    assert encoded(soft).duration_s == encoded(V3).duration_s


def test_the_servo_keeps_its_power_through_a_long_stroke(tmp_path):
    profile = variant(tmp_path, "feed_mm_min = 100")
    program = encoded(profile, drawing_of([polyline(5 + 5j, 125 + 5j)]))
    assert next(int(line[3:]) for line in program.lines if line.startswith("SR")) > 72_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [("homes = true", "home"), ("[pen]\nup_level = 60", "pulse widths"), ("[pen]\ndown_s = 0.05", "slew")],
)
def test_a_profile_that_the_board_cannot_have_is_refused(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        variant(tmp_path, text)


@pytest.mark.parametrize("name", ["axidraw-v3", "axidraw-minikit"])
def test_an_export_loads_as_it_was_however_it_is_saved(tmp_path, name):
    profile, program = job(name)
    (tmp_path / "a.ebb").write_bytes(b"\xef\xbb\xbf" + program.to_bytes().lower().replace(b"\n", b" \r\r\n"))
    loaded = FAMILY.load(tmp_path / "a.ebb", profile)
    assert (loaded.lines, loaded.stroke.tolist()) == (program.lines, program.stroke.tolist())


def test_another_programs_file_gets_the_profiles_pen_its_dots_and_a_way_home(tmp_path):
    (tmp_path / "a.ebb").write_text("EM,1,1\rSC,4,9000\rXM,500,800,800\rSP,0\rSP,1\rSM,200,160,0\rSP,0,10\rSM,3000,2,2")
    machine = drawn(FAMILY.load(tmp_path / "a.ebb", V3), V3)
    meant = [np.array([10 + 208j]), np.array([11 + 207j, 11.025 + 207j])]
    assert gap_mm(machine.paper().strokes(), meant) < 0.009  # One step.
    assert machine.pose == pytest.approx((0, V3.pen.up_level))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("SM,10,251,0", "25,000 steps"),
        ("T3,250,2000000000,900000,0,0,0,0,3", "25,000 steps"),
        ("SM,100,-900,-900", "outside"),
        ("T3,250,1000,0,0,0,0,0", "clears"),
        ("LT,250,1000,0,0,0", "no SM"),
        ("EM,2,2", "no SM"),
        ("BL", "no SM"),
        ("S2,30000,4,0,10", "pen"),
        ("SM,0,1,1", "last"),
        ("G1 X5.5", "no EBB command"),
    ],
)
def test_an_unsafe_line_is_refused_by_its_number(tmp_path, line, cause):
    (tmp_path / "a.ebb").write_text(f"SM,100,80,0\n\n{line}\n")
    with pytest.raises(BadInput, match=f"(?i)line 3.*{cause}"):
        FAMILY.load(tmp_path / "a.ebb", V3)
