"""The check during a job, on the simulator: needless stops, how soon a fault stops it, and repairs.

python -m benchmarks.check_live [--seeds 10]
"""

import argparse
import os
import tempfile
from unittest.mock import patch

import numpy as np

import penbot
from penbot.ink.trace import Trace
from penbot.job.live.inspection import Inspection
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import DryPen, LostSteps, Rig, load_rig

_TEXT = "It is just a little gift for Mia, with a big thank you from all of us at 48 Mill Road."
_MACHINES = ("grbl", "grbl-servo", "axidraw-v3", "hp7475a", "ender3", "klipper")
_ONCE_MM = 1e6


def _length_mm(trace: Trace) -> float:
    return sum(float(np.abs(np.diff(stroke)).sum()) for stroke in trace.strokes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds, hands = parser.parse_args().seeds, list(penbot.list_hands())
    needless, mended, drawn = 0, 0, []
    stops: dict[str, list[tuple[bool, bool, bool, float]]] = {"dry-pen": [], "lost-steps": []}
    for seed in range(seeds):
        job = penbot.write(_TEXT, seed=seed, hand=hands[seed % len(hands)], machine=_MACHINES[seed % len(_MACHINES)])
        with patch.object(Inspection, "review", autospec=True, side_effect=Inspection.review) as review:
            penbot.send(job, SimulatedMachine(job.profile, load_rig()), check=penbot.LiveCheck())
        needless += review.call_count
        at_mm = float(np.random.default_rng(seed).uniform(0.15, 0.5) * job.ink_mm)
        skip = DryPen(after_ink_mm=at_mm, every_ink_mm=_ONCE_MM, length_mm=3)
        slip = LostSteps(after_ink_mm=at_mm, every_ink_mm=_ONCE_MM, x_mm=1.0)
        for rig in Rig(format=1, name="dry-pen", dry_pen=skip), Rig(format=1, name="lost-steps", lost_steps=slip):
            run = penbot.send(job, SimulatedMachine(job.profile, rig), check=penbot.LiveCheck())
            assert run.findings
            names = [cause.name for cause in run.findings.causes]
            after_mm = _length_mm(run.capture.traces[0]) - at_mm
            stops[rig.name].append((bool(run.stopped), rig.name in names, bool({*names} - {rig.name}), after_mm))
        run = penbot.send(job, "sim", rig="dry-pen", check=penbot.LiveCheck(repair=True))
        mended += bool(run.findings and run.findings.passed)
        drawn.append(run.repaired_mm / job.ink_mm)
    print(f"Needless stops: {needless} in {seeds} jobs")
    for name, rows in stops.items():
        stopped, named, wrong, more_mm = np.array(rows).T
        print(
            f"{name}: stopped {stopped.sum():.0f}, cause named {named.sum():.0f}, a wrong one {wrong.sum():.0f}; "
            f"ink after the fault: median {np.median(more_mm):.0f} mm, most {more_mm.max():.0f} mm"
        )
    print(f"Repaired to a pass: {mended}; ink drawn again: {np.mean(drawn):.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        main()
