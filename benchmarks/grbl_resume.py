"""Kill penbot while it drives real GRBL firmware, resume, and compare the steps with the drawing.

python -m benchmarks.grbl_resume RUNNER.py FIRMWARE.elf --machine grbl-servo

RUNNER.py is called as `serve FIRMWARE.elf PORT --trace STEPS.csv`. It puts the board behind a pseudo-terminal, and
on SIGTERM writes the rows that `step_trace` describes.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import penbot
from benchmarks.step_trace import stepped_strokes
from penbot.machine.profile import load_profile
from tests.motion.shapes import farthest_mm

TEXT = "Pack my box with five dozen liquor jugs, and then jump quickly over the lazy dog."


def kill_and_resume(command: list, port: Path, kills: int, chance: random.Random, environment: dict) -> None:
    for _ in range(kills):
        with subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL) as sender:
            time.sleep(chance.uniform(5, 8))
            if sender.poll() is not None:
                sys.exit("penbot ended before it could be killed.")
            sender.kill()
        command = [sys.executable, "-m", "penbot", "resume", "--port", port]
    subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("runner", "firmware"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--machine", default="grbl-servo")
    parser.add_argument("--kills", type=int, default=3)
    options = parser.parse_args()
    profile, job = load_profile(options.machine), penbot.write(TEXT, machine=options.machine, seed=1)

    with tempfile.TemporaryDirectory() as folder:
        stored, port, steps = Path(folder, "job.penbot"), Path(folder, "port"), Path(folder, "steps.csv")
        penbot.save(job, stored)
        environment = os.environ | dict.fromkeys(("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"), folder)
        with subprocess.Popen(
            [sys.executable, options.runner, "serve", options.firmware, port, "--trace", steps]
        ) as board:
            try:
                while not port.exists() and board.poll() is None:
                    time.sleep(0.1)
                send = [
                    sys.executable,
                    "-m",
                    "penbot",
                    "send",
                    stored,
                    "--port",
                    port,
                    "--machine",
                    options.machine,
                    "--yes",
                ]
                kill_and_resume(send, port, options.kills, random.Random(1), environment)
            finally:
                board.terminate()
        drawn = stepped_strokes(steps, profile)

    [page] = job.pages
    meant = [
        profile.to_board(job.motion.placement.to_machine(stroke)) for stroke in page.sample(0.0005).trace.strokes()
    ]
    whole_mm, stray_mm = np.full(len(meant), np.inf), []
    for ink in drawn:
        index = int(np.argmin([farthest_mm(ink[:: len(ink) // 20 + 1], stroke) for stroke in meant]))
        stray_mm.append(farthest_mm(ink, meant[index]))
        whole_mm[index] = min(whole_mm[index], farthest_mm(meant[index], ink))
    print(f"{options.kills} kills; {len(meant)} strokes, and {len(drawn) - len(meant)} begun again")
    print(
        f"steps at most {max(stray_mm):.3f} mm from the drawing, and the drawing {whole_mm.max():.3f} mm from the steps"
    )


if __name__ == "__main__":
    main()
