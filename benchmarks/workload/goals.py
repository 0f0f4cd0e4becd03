"""The project's goals for computing speed, each with what was measured and whether that meets it."""

import json
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.vpype_peer import vpype_command
from benchmarks.workload.bench import PENBOT, Bench, Cost
from benchmarks.workload.inputs import Case
from benchmarks.workload.rows import ARM, PLOTTER

_FIRST_COMMAND = ["write", "Hello, world", "--port", "sim", "--check", "-o", "hello.png", "-o", "hello.gcode"]
_SIMULATED = dict.fromkeys([PLOTTER, "grbl-servo", "grblhal", "ender3", "klipper", "axidraw-a3", "hp7475a"], 200) | {
    ARM: 10
}
_HELD_WHOLE = "plot", "teach", "train"  # One drawing, hand or model, which has no pages to stream.
_ROUNDS = 7


class Goal(NamedTuple):
    job: str
    goal: str
    measured: str
    met: bool


def beside_vpype(bench: Bench, vpype: Path, config: Path) -> Iterator[Goal]:
    folder = bench.prepared("text.txt", Case(bench.seed, "page", "latin", PLOTTER))
    text = (folder / "text.txt").read_text(encoding="utf-8")
    pairs = {
        "2,000 characters to G-code": (
            [PENBOT, "write", "-f", "text.txt", "--size", "1.68", "--machine", "grbl-servo", "-o", "out/a.gcode"],
            vpype_command(vpype, config, text, "scripts", Path("out/b.gcode"), two_opt=False),
        ),
        "`--help`": ([PENBOT, "--help"], [str(vpype), "--help"]),
    }
    for job, pair in pairs.items():
        # In turns, so that a busy spell slows both alike. The first round fills the caches.
        rounds = [[bench.cost(command, folder).cpu_s for command in pair] for _ in range(_ROUNDS + 1)]
        ours_s, theirs_s = map(statistics.median, zip(*rounds[1:], strict=True))
        measured = f"{ours_s:.3f} s against {theirs_s:.3f} s: {ours_s / theirs_s:.2f}"
        yield Goal(job, "Half of vpype's CPU time", measured, ours_s <= theirs_s / 2)


def first_commands(bench: Bench) -> Iterator[Goal]:
    """With no bytecode at all, not even the libraries', and nothing that Numba has compiled."""
    for job, machine in ("The README's first command, on a new install", PLOTTER), ("The same on an arm", ARM):
        folder = bench.prepared("", Case(bench.seed, "word", "first", machine))
        empty = dict.fromkeys(["PYTHONPYCACHEPREFIX", "NUMBA_CACHE_DIR"], str(folder / "caches"))
        command = [PENBOT, *_FIRST_COMMAND] if machine == PLOTTER else [PENBOT, *_FIRST_COMMAND[:-2], "--machine", ARM]
        started_s = time.perf_counter()
        cost = bench.cost(command, folder, **empty)
        waited_s = time.perf_counter() - started_s
        measured = f"{waited_s:.1f} s, of which {cost.cpu_s:.1f} s of CPU"
        yield Goal(job, "15 s", measured, waited_s <= 15 and cost.status == 0)


def simulation(bench: Bench) -> Iterator[Goal]:
    """The whole `send` of a stored page, start-up included, against the time that the machine would take."""
    for machine, times in _SIMULATED.items():
        folder = bench.prepared("text.txt", Case(bench.seed, "page", "latin", PLOTTER))
        write = [PENBOT, "write", "-f", "text.txt", "--paper", "a5", "--size", "1.68", "--machine", machine]
        bench.cost([*write, "--seed", str(bench.seed), "-o", "out/job.penbot"], folder)
        cost = bench.cost([PENBOT, "send", "out/job.penbot", "--port", "sim", "--json"], folder)
        ratio = json.loads(cost.printed)["duration_s"] / cost.cpu_s
        yield Goal(f"Simulating `{machine}`", f"{times} times real time", f"{ratio:.0f}", ratio >= times)


def growth(costs: dict[tuple[str, str], Cost]) -> Iterator[Goal]:
    """From the commands that were measured, by name and size. Each step gives its worst, and all that miss."""
    for small, large, step in ("page", "10", "1 page to 10"), ("10", "100", "10 pages to 100"):
        both = [name for name, size in costs if size == small and (name, large) in costs]
        paged = [name for name in both if large == "100" and not name.startswith(_HELD_WHOLE)]
        for what, field, most, names in ("Time", "cpu_s", 12, both), ("Peak memory", "peak_mb", 1.5, paged):
            if not names:
                continue
            ratios = {name: getattr(costs[name, large], field) / getattr(costs[name, small], field) for name in names}
            ranked = sorted(names, key=ratios.get, reverse=True)
            shown = [name for name in ranked if ratios[name] > most] or ranked[:1]
            measured = "; ".join(f"{ratios[name]:.1f} ({name})" for name in shown)
            yield Goal(f"{what}, from {step}", f"At most {most} times", measured, ratios[ranked[0]] <= most)
