"""How steadily this computer paces an arm: a real port, the real clock, and the emulator in another process.

python -m benchmarks.streaming lite6
"""

import argparse
import multiprocessing
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from penbot.firmware.dialogue import Advance
from penbot.machine.arm.loading import load_arm
from penbot.motion.arm.trajectory import Trajectory
from penbot.run.arm_ports import open_arm, serial_baud
from penbot.run.arm_session import ArmSession
from penbot.sim.arm.machine import SimulatedArm
from penbot.sim.arm_server import serve_arm
from penbot.sim.rig import load_rig
from penbot.sim.sockets import free_address

SECONDS = 20


def serve(name, link, ready, stop):
    serve_arm(SimulatedArm(load_arm(name), load_rig()), link, ready.set, stop)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machine", choices=["lite6", "so101"])
    profile = load_arm(name := parser.parse_args().machine)
    period_s = 1 / profile.firmware.rate_hz
    rows = np.tile([joint.ready_rad for joint in profile.joints], (round(SECONDS / period_s) + 1, 1))
    rows[:, 0] += 0.025 * (1 - np.cos(2 * np.pi * period_s * np.arange(len(rows))))
    ready, stop = multiprocessing.Event(), multiprocessing.Event()
    with TemporaryDirectory() as folder:
        link = str(Path(folder, "bus") if serial_baud(profile) else free_address([502]))
        server = multiprocessing.Process(target=serve, args=(name, link, ready, stop))
        server.start()
        try:
            ready.wait(30)
            with open_arm(link, profile) as transport:
                session = ArmSession(profile, transport)
                session.talk(session.driver.connect())
                before_s = time.process_time()
                session.play(Trajectory.in_the_air(period_s, rows), Advance(len(rows)))
                cpu_s = time.process_time() - before_s
        finally:
            stop.set()
            server.join()
    gaps_ms = np.diff(session.feedback.time_s) * 1000
    low, median, high = np.percentile(gaps_ms, [1, 50, 99])
    print(f"{SECONDS} s of rows took {gaps_ms.sum() / 1000:.1f} s, and {cpu_s / SECONDS:.0%} of a core.")
    print(f"Between readings: median {median:.1f} ms, 98% within {low:.1f} to {high:.1f}, longest {gaps_ms.max():.0f}.")


if __name__ == "__main__":
    main()
