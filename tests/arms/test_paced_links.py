"""The xArm and Feetech emulators in real time, driven by penbot and by the makers' SDKs."""

import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from penbot.run.arm_ports import open_arm
from penbot.sim.arm.machine import SimulatedArm
from penbot.sim.arm_server import serve_arm
from penbot.sim.rig import load_rig
from penbot.sim.sockets import free_address
from tests.arms.paced import LITE6, SO101, Bench, figure, relinked

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")


@contextmanager
def served(profile, tmp_path):
    """The emulator in real time: the arm, and its Address or path."""
    arm, ready, stop = SimulatedArm(profile, load_rig()), threading.Event(), threading.Event()
    link = free_address([502]) if profile.firmware.kind == "xarm" else tmp_path / "bus"
    server = threading.Thread(target=serve_arm, args=(arm, str(link), ready.set, stop))
    server.start()
    try:
        assert ready.wait(20)
        yield arm, link
    finally:
        stop.set()
        server.join()


@pytest.mark.parametrize("profile", [LITE6, pytest.param(SO101, marks=posix)], ids=["lite6", "so101"])
def test_in_real_time(profile, tmp_path):
    bench, trajectory = Bench(relinked(profile, late_s=2)), figure(profile, seconds=1, size_rad=0.03)
    with served(profile, tmp_path) as (arm, link), open_arm(str(link), profile) as bench.link:
        bench.connect().play(trajectory)
    assert bench.advance.executed == len(trajectory)
    assert np.ptp(arm.motion()[:, 1]) == pytest.approx(0.06 - profile.joints[0].play_rad, abs=0.005)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:xarm")
def test_the_xarm_sdk_drives_the_emulator(tmp_path, monkeypatch):
    from xarm.core.config.x_config import XCONF
    from xarm.wrapper import XArmAPI

    with served(LITE6, tmp_path) as (arm, address):
        monkeypatch.setattr(XCONF.SocketConf, "TCP_CONTROL_PORT", address.port(502))
        sdk = XArmAPI(address.host, is_radian=True, enable_report=False, forbid_uds=True)
        try:
            assert (sdk.axis, sdk.device_type) == (6, 9)
            code, angles = sdk.get_servo_angle()
            assert code == 0
            assert angles[:6] == pytest.approx([joint.ready_rad for joint in LITE6.joints], abs=1e-4)
            angles[0] += 0.01
            assert sdk.set_servo_angle_j(angles) != 0  # It is not ready yet.
            assert (sdk.motion_enable(), sdk.set_mode(1), sdk.set_state(0)) == (0, 0, 0)
            assert sdk.set_servo_angle_j(angles) == 0
            assert any(abs(sdk.get_servo_angle()[1][0] - angles[0]) < 1e-4 for _ in range(5000))
            assert (sdk.set_state(4), sdk.get_state()) == (0, (0, 4))
            arm.controller.trip_alarm()
            assert sdk.get_err_warn_code() == (0, [31, 0])
            sdk.clean_error()
            assert sdk.get_err_warn_code() == (0, [0, 0])
        finally:
            sdk.disconnect()


@posix
def test_the_feetech_sdk_drives_the_emulator(tmp_path, monkeypatch):
    import scservo_sdk as sdk

    monkeypatch.setattr(sdk.port_handler, "LATENCY_TIMER", 5000)  # Milliseconds, for a busy computer.
    with served(SO101, tmp_path) as (arm, path):
        port = sdk.PortHandler(str(path))
        assert port.openPort()
        try:
            bus = sdk.sms_sts(port)
            assert [bus.ping(servo) for servo in range(1, 7)] == [(777, sdk.COMM_SUCCESS, 0)] * 6
            goals = {servo: bus.ReadPos(servo)[0] + 20 for servo in (1, 2)}
            for servo, goal in goals.items():
                bus.SyncWritePosEx(servo, goal, 0, 0)
            assert bus.groupSyncWrite.txPacket() == sdk.COMM_SUCCESS
            reader = sdk.GroupSyncRead(bus, sdk.SMS_STS_PRESENT_POSITION_L, 2)
            for servo in goals:
                reader.addParam(servo)

            def positions():
                assert reader.txRxPacket() == sdk.COMM_SUCCESS
                return {servo: reader.getData(servo, sdk.SMS_STS_PRESENT_POSITION_L, 2) for servo in goals}

            assert any(positions() == goals for _ in range(5000))
            arm.controller.trip_alarm()
            assert bus.write1ByteTxRx(2, sdk.SMS_STS_TORQUE_ENABLE, 0) == (sdk.COMM_SUCCESS, sdk.ERRBIT_OVERLOAD)
        finally:
            port.closePort()
    assert arm.went_limp
