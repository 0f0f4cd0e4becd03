"""What it costs to simulate a text on each machine, and how closely the ink and the time come out.

python -m benchmarks.simulator TEXT_FILE [MACHINE ...]
"""

import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np

import penbot
from penbot.run.streamer import stream
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import load_rig
from tests.motion.shapes import gap_mm


def measure(text: str, name: str) -> str:
    job = penbot.write(text, seed=1, machine=name, page=penbot.PageSetup(paper="a5", size_mm=1.7))
    motion, profile = job.motion, job.profile
    if motion is None:
        return f"| `{name}` | The page doesn't fit | | | | | |"

    def run() -> tuple[SimulatedMachine, float]:
        machine = SimulatedMachine(profile, load_rig())
        return machine, stream(motion.programs[0], profile, machine, clock=machine.clock)

    started_s = time.process_time()
    machine, emulated_s = run()
    ink = motion.placement.trace_to_page(machine.paper())
    cpu_s = time.process_time() - started_s
    tracemalloc.start()
    run()[0].paper()
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    rows = machine.motion()
    turns_mm = np.diff(profile.geometry.to_motors(rows[:, 1] + 1j * rows[:, 2]))
    steps = np.abs(turns_mm.real).sum() * profile.x.steps_per_mm + np.abs(turns_mm.imag).sum() * profile.y.steps_per_mm
    error_mm = gap_mm(ink.strokes(), job.pages[0].sample(0.002).trace.strokes())
    return (
        f"| `{name}` | {motion.programs[0].duration_s:.0f}, {emulated_s:.0f} "
        f"| {error_mm:.3f}, {profile.ink_tolerance_mm():.3f} "
        f"| {steps:,.0f} | {len(rows):,} | {peak_mb:.1f} | {cpu_s:.1f} |"
    )


if __name__ == "__main__":
    print("| Machine | Predicted, emulated s | Ink error, allowed mm | Steps | Rows held | Peak MB | CPU s |")
    for machine_name in sys.argv[2:] or penbot.profile_names():
        print(measure(Path(sys.argv[1]).read_text("utf-8"), machine_name), flush=True)
