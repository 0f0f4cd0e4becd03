"""What the xArm's and the Feetech servos' protocols have of their own."""

import itertools

import numpy as np
import pytest

from penbot.errors import BadInput, MachineFault
from penbot.firmware.arm.dialogue import Turn
from penbot.firmware.feetech.packets import Packet, Packets, Register, pack_word, sync_write, word
from penbot.firmware.xarm.frames import Frame, Frames, Function, pack_floats
from penbot.motion.arm.trajectory import Trajectory
from tests.arms.paced import LITE6, SO101, Bench, figure, near_mm, relinked


def test_frames_are_those_of_the_makers_sdks():
    setpoint = Frame(9, Function.SETPOINT, pack_floats([1.0], 10)).to_bytes()
    assert (setpoint[:11].hex(" "), len(setpoint)) == ("00 09 00 02 00 29 1d 00 00 80 3f", 47)
    goals = sync_write(Register.GOAL, {1: pack_word(2048), 2: pack_word(1024)})
    assert goals.hex(" ") == "ff ff fe 0a 83 2a 02 01 00 08 02 00 04 39"
    assert word(b"\x05\x80") == -5


def test_replies_may_arrive_a_byte_at_a_time():
    frame, frames = Frame(7, Function.STATE, b"\0\2"), Frames()
    assert [found for byte in frame.to_bytes() * 2 for found in frames.feed(bytes([byte]))] == [frame] * 2
    packet, packets = Packet(1, 0, b"\xff\xff"), Packets()
    noisy = b"\xff\xff\xff\x01\x70" + packet.to_bytes()[:5] + packet.to_bytes() + b"\xff" + packet.to_bytes()
    assert [found for byte in noisy for found in packets.feed(bytes([byte]), 2)] == [packet] * 2


@pytest.mark.parametrize(
    ("version", "words"),
    [("6,6,XI1303,AC1302,v2.5.0", "This is an xArm 6 .* lite6 is a Lite 6"), ("v1.0.0", "does not say which")],
)
def test_another_xarm_is_refused(version, words):
    bench = Bench(LITE6)
    bench.arm.controller.version = version
    with pytest.raises(MachineFault, match=words):
        bench.connect()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda _: b"HTTP/1.1 400 Bad Request\r\n",
        lambda reply: reply[:4] + b"\0\6" + reply[6:12],
        lambda reply: reply[:6] + b"\x0d" + reply[7:],
        lambda reply: reply[:8] + b"\xff" * 28,
    ],
    ids=["another protocol", "short", "another function", "no numbers"],
)
def test_a_reply_that_is_no_xarms_is_a_fault(spoil):
    bench = Bench(LITE6).connect()
    bench.hears = lambda heard: heard and spoil(heard)
    with pytest.raises(MachineFault, match="not an xArm's"):
        bench.measure()


def test_someone_elses_stop_is_not_undone():
    bench, trajectory = Bench(LITE6).connect(), figure(LITE6)
    bench.once_at(30, lambda: bench.arm.write(502, Frame(0, Function.SET_STATE, b"\4").to_bytes()))
    with pytest.raises(MachineFault, match="someone else has stopped it"):
        bench.play(trajectory)
    bench.stop()
    with pytest.raises(MachineFault, match="someone else has stopped it"):
        bench.play(Trajectory.in_the_air(0.01, bench.measure()[None]))
    assert not bench.arm.controller.ready


def test_an_xarm_at_its_highest_rate_loses_no_setpoint():
    profile = relinked(LITE6, rate_hz=250)
    bench = Bench(profile).connect()
    bench.once_at(50, lambda: bench.sleep(0.002))
    bench.play(figure(profile, seconds=1))
    assert np.diff(bench.times_s).min() >= 0.004


@pytest.mark.parametrize(
    ("register", "values", "words"),
    [
        (Register.MODEL, [2825], "is a 2825"),
        (Register.MODE, [1], "not in position mode"),
        (Register.LOWEST, [0, 4095], "not calibrated.*lerobot-calibrate"),
        (Register.LOWEST, [0, 0], "not calibrated"),
        (Register.LOWEST, [1500, 2500], "over only 88°"),
    ],
)
def test_a_servo_that_is_not_fit_is_refused_by_name(register, values, words):
    bench = Bench(SO101)
    bench.arm.controller.bus[3].store(register, b"".join(map(pack_word, values)))
    with pytest.raises(MachineFault, match=rf"servo 3 \(elbow_flex\).*{words}"):
        bench.connect()


def test_a_missing_servo_is_named_but_the_gripper_is_not_needed():
    bench = Bench(SO101)
    del bench.arm.controller.bus[6]
    bench.connect()
    del bench.arm.controller.bus[4]
    with pytest.raises(MachineFault, match=r"servo 4 \(wrist_flex\) does not answer"):
        bench.connect()
    with pytest.raises(BadInput, match="5 joints"):
        Bench(relinked(SO101, ids=(1, 2)), SO101)


@pytest.mark.parametrize("sign", [1, -1])
def test_zero_is_the_middle_of_the_sweep(sign):
    bench = Bench(relinked(SO101, reversed_ids=(1,) if sign < 0 else ()), joints_rad=[np.pi / 4, 0, 0, 0, 0]).connect()
    assert bench.measure()[0] == pytest.approx(np.pi / 4)
    held = bench.arm.controller.bus[1].registers
    assert word(held, 56) == (word(held, 9) + word(held, 11)) / 2 + sign * 512


def test_the_gripper_and_stored_settings_are_left_alone_and_a_left_over_speed_is_lifted():
    bench = Bench(SO101)
    bus = bench.arm.controller.bus
    bus[1].store(Register.GOAL_SPEED, pack_word(5))
    before = {number: bytes(servo.registers) for number, servo in bus.items()}
    bench.connect().stop()
    assert not any(servo.driven for servo in bus.values())  # It can still be guided by hand.
    bench.play(figure(SO101))
    assert bus[6].registers == before[6]
    assert all(servo.registers[:40] == before[number][:40] for number, servo in bus.items())


def test_a_servo_that_restarts_is_named():
    bench = Bench(SO101).connect()
    bench.once_at(20, lambda: bench.arm.controller.bus[2].store(Register.TORQUE, bytes(8)))
    with pytest.raises(MachineFault, match=r"shoulder_lift\) has restarted"):
        bench.play(figure(SO101))


def test_a_joint_that_sags_is_not_let_down_further():
    bench, trajectory = Bench(SO101).connect(), figure(SO101)[:1]
    bench.play(trajectory)
    held = bench.setpoints[-1]
    bench.arm.move_by_hand(trajectory.joints_rad[0] + [0, 0.015, 0, 0, 0])
    bench.setpoints.clear()
    bench.play(trajectory)
    assert bench.setpoints[0] == held


@pytest.mark.parametrize(("start_rad", "end_rad", "words"), [(2.0, 1.9, "stands outside"), (1.9, 2.0, "have to leave")])
def test_a_servos_own_limits_are_checked_before_torque(start_rad, end_rad, words):
    rows = np.linspace([start_rad, 0, 0, 0, 0], [end_rad, 0, 0, 0, 0], 30)
    bench = Bench(SO101, joints_rad=rows[0]).connect()
    with pytest.raises(MachineFault, match=f"shoulder_pan.*{words}"):
        bench.play(Trajectory.in_the_air(0.02, rows))
    assert not bench.arm.controller.bus[1].driven


@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_bus_with_an_echo_still_gets_there(seed):
    bench, trajectory, random = Bench(SO101), figure(SO101), np.random.default_rng(seed)

    def spoil(data):
        if len(data) < 2 or random.random() > 0.04:
            return data
        at = random.integers(len(data))
        return data[:at] + (bytes([data[at] ^ 0x10]) + data[at + 1 :] if random.random() < 0.5 else b"")

    echo = []
    bench.meddle = lambda turn: echo.append(turn.data) or Turn(spoil(turn.data), turn.until_s)
    bench.hears = lambda heard: echo.pop() + spoil(heard)
    bench._note = lambda _: None
    bench.connect().play(trajectory)
    assert bench.off_mm(trajectory.joints_rad[-1]) < near_mm(SO101)
    assert np.abs(bench.arm.motion()[:, 1:] - trajectory.joints_rad[0]).max() < 0.07


def test_replies_held_back_longer_than_a_period_are_still_used():
    profile = relinked(SO101, rate_hz=100)
    bench, trajectory, on_the_way = Bench(profile), figure(profile, seconds=1), []

    def hears(heard):
        on_the_way.append((bench.arm.clock() + 0.012, heard))
        due = list(itertools.takewhile(lambda piece: piece[0] <= bench.arm.clock(), on_the_way))
        del on_the_way[: len(due)]
        return b"".join(piece for _, piece in due)

    bench.hears = hears
    bench.connect().play(trajectory)
    assert len(bench.feedback.time_s) > 0.9 * len(trajectory)
