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


def drawn(program, profile, rig=None):
    machine = SimulatedMachine(profile, rig or load_rig())
    stream(program, profile, machine, None, machine.clock)
    return machine


def error_mm(program, profile, rig=None):
    ink = place(WRITING, profile).trace_to_page(drawn(program, profile, rig).paper())
    return gap_mm(ink.strokes(), WRITING.sample(0.002).trace.strokes())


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


def commanded(program, profile):
    """Whether the pen is down in each move; its jerk; and its velocity and acceleration at both ends."""
    moves = timed_moves(program)
    table = np.array([fields[:7] for _, fields in moves])
    lasts_s = table[:, 0] / 25_000
    rate, accel, jerk = (to_board(table[:, [n, n + 3]] * 25_000.0**n / 2**31, profile) for n in (1, 2, 3))
    assert lasts_s.min() >= 0.008
    down = rehearse(program, profile).pen_down[[at for at, _ in moves]]
    velocities = np.array([rate, rate + accel * lasts_s + jerk * lasts_s**2 / 2])
    return down, lasts_s, velocities, np.array([accel, accel + jerk * lasts_s]), jerk


def jumps(ends):
    return np.abs(np.append(ends[0], 0) - np.append(0, ends[1]))


@pytest.mark.parametrize("keys", ["turning_mm_s2 = 762", "turning_mm_s2 = 1000", ""])
def test_the_commands_keep_the_limits_and_never_jump_in_speed(tmp_path, keys):
    profile = variant(tmp_path, f"[firmware]\n{keys}")
    firmware = profile.firmware
    down, lasts_s, velocities, (accel, _), _ = commanded(encoded(profile), profile)
    belts = profile.geometry.to_motors(accel[down])
    used = [np.abs(belts.view(float)).max() / 1617, np.abs(accel[down]).max() / (firmware.turning_mm_s2 or np.inf)]
    assert 0.99 < max(used) < 1.001
    assert 0.99 < np.abs(accel[~down]).max() / firmware.travel_mm_s2 < 1.001
    assert (np.abs(velocities) < 1.001 / 60 * np.where(down, profile.feed_mm_min, firmware.travel_mm_min)).all()
    assert jumps(velocities).max() < 0.001
    # A slice's velocity is a mean, which is shorter in a tight turn. So this limit is exact only before slicing.
    along = np.abs(np.diff(np.abs(velocities), axis=0)[0] / lasts_s)[down] / firmware.drawing_mm_s2
    assert 0.98 < np.quantile(along, 0.95) < 1.001
    assert along.max() < 1.05


@pytest.mark.parametrize("mm_s3", [3000, 20_000, 214_325])
def test_jerk_is_limited_with_the_other_limits_and_the_ink_kept(tmp_path, mm_s3):
    keys = f"drawing_mm_s3 = {mm_s3}\ntravel_mm_s3 = {mm_s3}\ndrawing_mm_s2 = 1720\nturning_mm_s2 = 1720"
    profile = variant(tmp_path, f"[firmware]\n{keys}")
    program = encoded(profile)
    down, _, velocities, accelerations, jerk = commanded(program, profile)
    assert 0.6 * mm_s3 < np.abs(jerk).max() < mm_s3 + 92  # The board's unit.
    assert jumps(accelerations).max() < 2
    assert jumps(velocities).max() < 0.02
    assert np.abs(profile.geometry.to_motors(accelerations.ravel()).view(float)).max() < 1.001 * 1617
    assert np.abs(accelerations[:, ~down]).max() < 1.001 * 1143
    assert (np.abs(velocities) < 1.001 / 60 * np.where(down, profile.feed_mm_min, profile.firmware.travel_mm_min)).all()
    assert error_mm(program, profile) < 0.05


def test_a_jerk_limit_rings_less_than_a_lower_acceleration_that_is_no_quicker(tmp_path):
    smooth = variant(tmp_path, "[firmware]\ndrawing_mm_s3 = 20000\ntravel_mm_s3 = 20000")
    gentle = variant(tmp_path, "[firmware]\nturning_mm_s2 = 300\ntravel_mm_s2 = 300")
    programs = [(encoded(profile), profile) for profile in (smooth, gentle, V3)]
    errors_mm = [error_mm(*each, load_rig("belt-resonance")) for each in programs]
    assert programs[0][0].duration_s <= programs[1][0].duration_s
    assert errors_mm[0] < errors_mm[1] < errors_mm[2] / 4


@pytest.mark.parametrize("generation", [2, 3])
def test_writing_lies_within_a_twentieth_of_a_millimetre(tmp_path, generation):
    profile = variant(tmp_path, f"[firmware]\ngeneration = {generation}")
    assert error_mm(encoded(profile), profile) < 0.05


def test_a_job_for_firmware_3_keeps_its_ink_and_its_pace_on_firmware_2(tmp_path):
    machine = SimulatedMachine(variant(tmp_path, "[firmware]\ngeneration = 2"), load_rig())
    stream(job("axidraw-v3")[1], V3, machine, None, machine.clock)
    ink = place(WRITING, V3).trace_to_page(machine.paper())
    assert gap_mm(ink.strokes(), WRITING.sample(0.002).trace.strokes()) < V3.ink_tolerance_mm()
    assert not machine.board.firmware.queue.gaps_s


def test_strokes_are_sliced_alike_in_one_batch_and_in_many(monkeypatch):
    whole = encoded(V3)
    monkeypatch.setattr("penbot.firmware.ebb.slices._BATCH_MM", 20)
    batched = encoded(V3)
    assert batched.duration_s == pytest.approx(whole.duration_s, abs=0.02)
    assert error_mm(batched, V3) < 0.05


def test_overlapped_lifts_save_time_and_neither_drag_nor_cut_the_ink(tmp_path):
    profile, rig = variant(tmp_path, "[pen]\nclear_s = 0.05\ncontact_s = 0.075"), load_rig("servo-lag")
    rig = rig.model_copy(update={"servo_lag": rig.servo_lag.model_copy(update={"swing_ratio": 1.0})})
    program = encoded(profile)
    assert program.duration_s < job("axidraw-v3")[1].duration_s - 0.1 * WRITING.stroke_count
    assert max(error_mm(program, profile), error_mm(program, profile, rig)) < 0.05
    for keys in "clear_s = 0.005", "contact_s = 0.14":  # The measure would see it.
        rash = variant(tmp_path, f"[pen]\n{keys}")
        assert error_mm(encoded(rash), rash, rig) > 0.2


@pytest.mark.parametrize("keys", ["", "travel_mm_s3 = 5000"])
def test_travels_of_every_length_end_on_their_step(tmp_path, keys):
    profile = variant(tmp_path, f"[firmware]\n{keys}")
    rng = np.random.default_rng(0)
    at_mm = 60 + 60j + np.cumsum(10 ** rng.uniform(-3, 0.5, 2000) * np.exp(2j * np.pi * rng.integers(0, 16, 2000) / 16))
    FAMILY.vet(encoded(profile, drawing_of([polyline(at, at) for at in at_mm])), profile)
    for steps in [(6401, 1), (-20_000, -1), (1, -30_000), (-2, 9000), (0, 7)]:  # One motor all but stands still.
        assert slice_travels(np.array([steps]), profile).piece_steps.tolist() == [list(steps)]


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
    (tmp_path / "a.ebb").write_text(
        "EM,1,1\rSC,4,9000\rXM,500,800,800\rSP,0\rSP,1\rSM,200,160,0\rSP,0,10\rSM,3000,2,2\r"
    )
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
