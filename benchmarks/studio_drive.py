"""Whether a busy preview slows a job: the time from first ink to last, by the clock of an emulated board.

    python -m benchmarks.studio_drive [--clients 4]

It starts a studio and an emulator of its own, in empty folders. It needs Linux or macOS.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any

import httpx
import numpy as np

import penbot
from benchmarks.studio import CARD, environment_in, own_studio

MACHINE = "grbl-servo"


def design(text: str, seed: int) -> dict[str, Any]:
    box = {"x_mm": 15, "y_mm": 15, "width_mm": 180, "height_mm": 260, "text": text}
    return {"width_mm": 210, "height_mm": 297, "boxes": [box], "seed": seed}


def preview_until(done: Event, api: httpx.Client, first_seed: int) -> int:
    for made in count():
        if done.is_set():
            break
        api.post("write/sheet", json=design(CARD * 6, first_seed + made)).raise_for_status()
    return made


def write_card(api: httpx.Client, link: Path, clients: int) -> int:
    """Returns the number of previews that were made meanwhile."""
    serial = api.post("drive/load", json={"design": design(CARD[:60], 1), "machine": MACHINE}).json()
    choice, done = {"machine": MACHINE, "port": str(link), "check": "none"}, Event()
    api.post("drive/start", json={"choice": choice, "serial": serial}).raise_for_status()
    with ThreadPoolExecutor(clients + 1) as pool:
        previews = [pool.submit(preview_until, done, api, 10_000 * client) for client in range(clients)]
        try:
            while (state := api.get("drive/state").json())["phase"] != "idle" and not state["question"]:
                time.sleep(0.1)
        finally:
            done.set()
    assert state["ending"] == "finished", state["message"]
    return sum(one.result() for one in previews)


def measure(clients: int) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as home:
        link, capture = Path(home, "link"), Path(home, "ink.jsonl")
        options = ["--machine", MACHINE, "--link", str(link), "--capture", str(capture)]
        command = [sys.executable, "-m", "penbot", "emulate", *options]
        with subprocess.Popen(command, env=environment_in(home), stdout=subprocess.DEVNULL) as emulator:
            try:
                with own_studio(home, "--port", str(link)) as address:
                    while not link.exists() and emulator.poll() is None:
                        time.sleep(0.1)
                    base = address.replace("?token=", "") + "/api/"
                    with httpx.Client(base_url=base, trust_env=False, timeout=60) as api:
                        previews = write_card(api, link, clients)
            finally:
                emulator.terminate()
        time_s = penbot.load_capture(capture).traces[0].time_s
    assert time_s is not None
    return float(np.ptp(time_s)), previews


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=4, help="that ask for previews of a page without a break")
    for clients in 0, parser.parse_args().clients:
        taken_s, previews = measure(clients)
        print(f"{clients} clients, {previews} previews: {taken_s:.2f} s from first ink to last")


if __name__ == "__main__":
    main()
