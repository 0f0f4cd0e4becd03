"""The watch, and host-paced streaming."""

import itertools

import numpy as np
import pytest

from penbot.errors import MachineFault
from penbot.firmware.arm.dialogue import Feedback, arm_family_of
from penbot.firmware.arm.watch import Watch
from penbot.firmware.dialogue import Advance
from penbot.motion.arm.trajectory import Trajectory
from tests.arms.paced import LITE6, SO101, Bench, Left, both, figure, near_mm


def watch_of(trajectory, paced=True):
    advance = Advance(len(trajectory))
    return Watch(LITE6, trajectory, advance, Feedback(), paced), advance


def test_a_way_that_crosses_itself_is_not_counted_ahead():
    trajectory = figure(LITE6)
    watch, advance = watch_of(trajectory, paced=False)
    advance.sent = len(trajectory)
    for row, joints_rad in enumerate(trajectory.joints_rad):
        watch.see(row * 0.01, joints_rad)
        assert row - 10 <= advance.executed <= row + 1


def test_an_arm_that_never_moves_is_behind_and_has_executed_nothing():
    trajectory = figure(LITE6)
    watch, advance = watch_of(trajectory)
    with pytest.raises(MachineFault, match="behind"):
        for advance.sent in range(1, 60):
            watch.see(advance.sent * 0.01, trajectory.joints_rad[0])
    assert advance.executed == 0


def test_a_queue_may_be_slow_but_not_stand():
    trajectory = figure(LITE6)[:50]
    watch, advance = watch_of(trajectory, paced=False)
    advance.sent = 50
    for row in range(30):
        watch.see(row * 0.5, trajectory.joints_rad[row])
    assert not watch.settled()
    with pytest.raises(MachineFault, match="short of"):
        watch.see(19, trajectory.joints_rad[29])


@pytest.mark.parametrize(("error_rad", "words"), [(0.03, "off its way"), (np.nan, "not a number")])
def test_a_reading_off_the_way_is_a_fault(error_rad, words):
    watch, _ = watch_of(trajectory := figure(LITE6))
    with pytest.raises(MachineFault, match=words):
        watch.see(0, trajectory.joints_rad[0] + error_rad)


@both
def test_every_row_goes_out_on_time_from_the_present_pose(profile):
    trajectory = figure(profile)
    start_rad = trajectory.joints_rad[0] + 0.003
    bench = Bench(profile, joints_rad=start_rad).connect()
    assert bench.off_mm(start_rad) < near_mm(profile)
    assert not bench.setpoints
    bench.play(trajectory)
    assert bench.advance.executed == len(trajectory)
    assert np.allclose(np.diff(bench.times_s[1:]), trajectory.period_s)
    assert bench.off_mm(trajectory.joints_rad[-1]) < near_mm(profile)
    assert np.abs(bench.arm.motion()[:, 1:] - start_rad).max() < 0.07  # A stale goal lies over a radian away.
    assert np.ptp(bench.feedback.joints_rad, axis=0)[0] == pytest.approx(0.12, abs=0.005)
    if profile is LITE6:
        assert np.allclose(bench.setpoints[0], start_rad, atol=1e-4)
        assert bench.worst_acceleration() <= 1


@both
@pytest.mark.parametrize("joint", [0, -1])
def test_an_arm_that_is_elsewhere_is_refused_before_any_setpoint(profile, joint):
    trajectory = figure(profile)
    bench = Bench(profile, joints_rad=trajectory.joints_rad[0] + 0.5 * np.eye(len(profile.joints))[joint]).connect()
    with pytest.raises(MachineFault, match="from where this move starts"):
        bench.play(trajectory)
    assert not bench.setpoints


@both
@pytest.mark.parametrize("stall_s", [0.004, 0.015, 0.06, 0.15])
def test_jitter_costs_time_and_nothing_else(profile, stall_s):
    bench, trajectory = Bench(profile).connect(), figure(profile)
    bench.once_at(len(trajectory) // 2, lambda: bench.sleep(stall_s))
    bench.play(trajectory)
    assert bench.advance.executed == len(trajectory)
    assert np.diff(bench.times_s).min() >= 0.749 * trajectory.period_s
    longest_rad = np.abs(np.diff(trajectory.joints_rad, axis=0)).max()
    assert np.abs(np.diff(bench.setpoints, axis=0)).max() <= longest_rad + profile.joints[0].step_rad
    if profile is LITE6 and stall_s > 0.05:
        stood = np.argmax(np.diff(bench.times_s))
        assert bench.worst_acceleration([bench.setpoints[stood], *bench.setpoints[stood:]]) <= 1.01


@both
def test_a_late_setpoint_is_never_sent(profile):
    bench, trajectory = Bench(profile).connect(), figure(profile)
    bench.once_at(40, lambda: bench.sleep(1.5))
    with pytest.raises(MachineFault, match="ms late"):
        bench.play(trajectory)
    bench.stop()
    assert len(bench.setpoints) == 40
    assert bench.off_mm(trajectory.joints_rad[bench.advance.sent - 1]) < near_mm(profile)
    assert not bench.arm.went_limp


@both
@pytest.mark.parametrize("share", [0.02, 0.3, 0.5, 0.97])
def test_stop_brakes_along_the_way_and_holds(profile, share):
    bench, trajectory = Bench(profile).connect(), figure(profile, size_rad=0.1)
    bench.once_at(row := round(share * len(trajectory)), bench.leave)
    with pytest.raises(Left):
        bench.play(trajectory)
    bench.stop()
    assert (len(bench.setpoints) - row) * trajectory.period_s <= 0.15
    assert bench.advance.executed <= bench.advance.sent
    if profile is LITE6:
        assert bench.worst_acceleration([*bench.setpoints, bench.setpoints[-1]]) <= 1.01
    here_rad = bench.measure()
    bench.arm.wait(60)
    assert bench.off_mm(here_rad) < near_mm(profile)
    bench.play(Trajectory.in_the_air(trajectory.period_s, np.linspace(here_rad, here_rad + 0.01, 20)))
    assert bench.off_mm(here_rad + 0.01) < near_mm(profile)
    assert not bench.arm.went_limp


@pytest.mark.parametrize("turns", range(200, 205))
def test_braking_skips_no_setpoint_whichever_turn_was_not_carried(turns):
    bench, count = Bench(LITE6).connect(), itertools.count()
    bench.meddle = lambda turn: bench.leave() if next(count) == turns else turn
    with pytest.raises(Left):
        bench.play(figure(LITE6, size_rad=0.1))
    bench.stop()
    assert bench.worst_acceleration([*bench.setpoints, bench.setpoints[-1]]) <= 1.01
    assert np.allclose(np.diff(bench.times_s[1:]), 0.01)


@both
def test_an_obstructed_arm_gives_way_and_does_not_spring_on(profile):
    bench, trajectory = Bench(profile).connect(), figure(profile, size_rad=0.15)
    bench.once_at(3, lambda: bench.arm._servos.hold(0, np.inf))
    with pytest.raises(MachineFault, match="in its way"):
        bench.play(trajectory)
    bench.stop()
    stuck_rad = bench.measure()
    bench.arm.reopen()
    bench.arm.wait(1)
    assert bench.off_mm(stuck_rad) < near_mm(profile)


@pytest.mark.parametrize(
    ("profile", "words"), [(LITE6, "C31: it has felt a collision"), (SO101, r"\(shoulder_lift\) is overloaded")]
)
def test_an_alarm_is_named_and_never_cleared(profile, words):
    bench, trajectory = Bench(profile).connect(), figure(profile)
    bench.once_at(30, bench.arm.controller.trip_alarm)
    with pytest.raises(MachineFault, match=words):
        bench.play(trajectory)
    bench.stop()
    with pytest.raises(MachineFault, match=words):
        bench.play(Trajectory.in_the_air(trajectory.period_s, bench.measure()[None]))
    with pytest.raises(MachineFault, match=words):
        bench.talk(arm_family_of(profile).driver(profile).connect())
    assert len(bench.setpoints) <= 32  # The one that meets the alarm, and the one that holds.
    assert not bench.arm.went_limp


@both
def test_silence_is_a_fault(profile):
    bench = Bench(profile).connect()
    bench.once_at(20, lambda: setattr(bench, "hears", lambda _: b""))
    with pytest.raises(MachineFault, match=r"does not answer|stopped reporting"):
        bench.play(figure(profile))
    assert len(bench.setpoints) < 35
    with pytest.raises(MachineFault, match=r"does not answer|No servo answers"):
        bench.connect()
