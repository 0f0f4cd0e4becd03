import numpy as np
import pytest

import penbot
from penbot.errors import BadInput, MachineFault
from penbot.machine.profile import Profile, load_profile
from penbot.sim.noise import Burst
from penbot.sim.paper import lay_ink
from penbot.sim.rig import Rig, load_rig
from tests.laws.bench import MEANT, ONE_OF_EACH_FAMILY, Bench

SERVO = load_profile("grbl-servo")
UP, DOWN = SERVO.pen.levels
every_family = pytest.mark.parametrize("machine", ONE_OF_EACH_FAMILY)


def ink(rows, profile=SERVO, **faults):
    return lay_ink(np.array(rows, float), profile, Rig(format=1, name="test", **faults))


@every_family
@pytest.mark.parametrize("rig", ["backlash", "belt-resonance", "servo-lag", "lost-steps", "dry-pen"])
def test_bad_mechanics_fail_the_check_of_a_short_job(machine, rig):
    job = penbot.write("Hello, world", seed=1, machine=machine)
    assert not penbot.check_job(penbot.send(job, "sim", rig=rig).capture, job).passed


@every_family
@pytest.mark.parametrize("rig", ["disconnection", "reset"])
def test_an_accident_stops_a_short_job(machine, rig):
    with pytest.raises(MachineFault):
        penbot.send(penbot.write("Hello, world", seed=1, machine=machine), "sim", rig=rig)


@every_family
@pytest.mark.parametrize("rig", ["disconnection", "reset", "line-noise"])
def test_an_accident_strikes_once_and_alike_on_every_run(machine, rig):
    def struck():
        bench = Bench(machine, rig).ready()
        try:
            bench.draw()
        except MachineFault as fault:
            return bench, str(fault)
        return bench, None

    (bench, fault), (again, same_fault), sound = struck(), struck(), Bench(machine).ready()
    sound.draw()
    assert fault or bench.wire != sound.wire or not bench.shows(MEANT)
    assert (fault, bench.wire) == (same_fault, again.wire)
    bench.machine.reopen()
    bench.machine.power_cycle()
    bench.driver = bench.family.driver(bench.profile)
    bench.ready().draw()
    assert bench.advance.executed == len(bench.program.lines)


def test_noise_flips_the_stated_bits_however_the_stream_is_cut():
    noise = load_rig("line-noise").line_noise
    whole, pieces = Burst(noise).garble("to host", bytes(300), 0), Burst(noise)
    assert b"".join(pieces.garble("to host", bytes(3), 0) for _ in range(100)) == whole
    assert int.from_bytes(whole[: noise.span_bytes]).bit_count() == int.from_bytes(whole).bit_count() == noise.flips
    assert pieces.garble("to board", bytes(300), 1.5) == bytes(300)


def test_backlash_holds_a_motor_still_for_its_play():
    rows = [(0, 0, 0, UP), (0, 0, 0, DOWN), (1, 10, 0, DOWN), (2, 0, 10, DOWN)]
    expected = [0, 9.5, 9.5, 9.5 + 0.5j, 0.5 + 9.5j]
    assert np.unique(ink(rows, backlash={"play_mm": 1}).points_mm.round(6)).tolist() == np.unique(expected).tolist()


def test_backlash_lies_in_the_belts_of_a_corexy_machine():
    corexy = Profile.model_validate(SERVO.model_dump() | {"geometry": {"kind": "corexy"}})
    rows = [(0, 0, 0, DOWN), (1, 10, 10, DOWN)]  # Only one motor turns.
    assert ink(rows, corexy, backlash={"play_mm": 1}).points_mm[-1] == pytest.approx(9.75 + 9.75j)


def test_a_slow_pen_lands_late_and_drags_after_its_lift():
    rows = [(0, 0, 0, UP), (0, 0, 0, DOWN), (1, 100, 0, DOWN), (1, 100, 0, UP), (2, 100, 100, UP)]
    assert ink(rows, servo_lag={"swing_s": 0.3}).points_mm[[0, -1]] == pytest.approx([20, 100 + 10j])
    assert ink(rows, servo_lag={"swing_ratio": 2}).points_mm[0] == pytest.approx(20)
    assert ink(rows, servo_lag={"swing_s": 2}).stroke_count == 0


def test_a_pen_that_is_quick_enough_follows_its_axis():
    rows = [(0, 0, 0, UP), (1, 30, 0, DOWN), (2, 60, 0, UP)]
    assert ink(rows, servo_lag={"swing_s": 0.5}).points_mm == pytest.approx([20, 30, 40])


def test_a_dead_stop_rings_at_the_stated_frequency_and_dies_away():
    rows = [(0, 0, 0, DOWN), (5, 250, 0, DOWN), (60, 250, 0, DOWN)]
    trace = ink(rows, resonance={"frequency_hz": 20, "damping": 0.05})
    after_s, omega = trace.time_s[trace.time_s > 5] - 5, 2 * np.pi * 20
    damped = omega * np.sqrt(1 - 0.05**2)
    expected_mm = 250 + 50 / damped * np.exp(-0.05 * omega * after_s) * np.sin(damped * after_s)
    assert trace.points_mm[trace.time_s > 5] == pytest.approx(expected_mm, abs=1e-6)
    assert trace.points_mm.real.max() > 250.35
    assert len(trace.points_mm) < 1000


def test_limiting_jerk_rings_less():
    def overshoot_mm(ramp_s):
        """Of a move whose acceleration takes this long to change, given as rows of 2 ms."""
        pushes = np.convolve(np.repeat([1500.0, 0, -1500, 0], [17, 500, 17, 200]), np.ones(round(ramp_s / 0.002)))
        x_mm = np.cumsum(np.cumsum(pushes * 0.002 / ramp_s)) * 0.002**2
        rows = np.column_stack([np.arange(len(x_mm)) * 0.002, x_mm, 0 * x_mm, DOWN + 0 * x_mm])
        return lay_ink(rows, SERVO, load_rig("belt-resonance")).points_mm.real.max() - x_mm[-1]

    assert overshoot_mm(0.002) > 0.2
    assert overshoot_mm(0.06) < overshoot_mm(0.002) / 4


@every_family
def test_a_capture_grows_with_the_moves_and_not_with_the_steps(machine):
    bench = Bench(machine).ready()
    bench.draw()
    rows = bench.machine.motion()
    steps = np.abs(np.diff(rows[:, 1:3], axis=0)).sum() * bench.profile.x.steps_per_mm
    assert len(rows) < steps / 10


@pytest.mark.parametrize("text", ["[servo_lag]", "[resonance]\nfrequency_hz = 20\ndamping = 1", "[reset]\nafter = 3"])
def test_a_mistake_in_a_rig_is_named(tmp_path, text):
    (tmp_path / "rig.toml").write_text(f"format = 1\n{text}")
    with pytest.raises(BadInput, match=text[1 : text.index("]")]):
        load_rig(tmp_path / "rig.toml")
