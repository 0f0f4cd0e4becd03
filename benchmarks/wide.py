"""CPU time and peak memory of every command, its Python call and the studio's preview; then the goals. Linux only.

python -m benchmarks.wide [--vpype VPYPE CONFIG.toml] [--rows write send ...] [--sizes word page 10 100]

The inputs are drawn from a fresh seed. A page is 2,000 Latin or 600 Chinese characters, 1,000 circles, 10 addresses,
78 letters to learn from or 1,000 samples to generate.
"""

import argparse
import random
import tempfile
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, product
from pathlib import Path

from benchmarks.workload import goals
from benchmarks.workload.bench import Bench, Cost, Failed
from benchmarks.workload.inputs import Case
from benchmarks.workload.rows import ROWS, SIZES, Row

_HEADINGS = {"word": "A word", "page": "A page", "10": "10 pages", "100": "100 pages"}


def parsed() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    lists = {
        "--rows": [row.name for row in ROWS],
        "--sizes": SIZES,
        "--scripts": ["latin", "chinese"],
        "--machines": sorted({machine for row in ROWS for machine in row.machines}),
        "--ways": ["command", "call"],
        "--goals": ["first", "simulation"],
    }
    for flag, choices in lists.items():
        parser.add_argument(flag, nargs="*", choices=choices, default=choices)
    parser.add_argument("--vpype", nargs=2, type=Path, metavar=("VPYPE", "CONFIG"), help="and its bench profile")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--most-s", type=float, default=600, help="skip a size that is likely to take longer")
    parser.add_argument("--caches", type=Path, help="keep compiled code here between runs")
    return parser.parse_args()


def measure(
    way: Callable[[Row, Case], Cost], row: Row, cases: list[Case], most_s: float
) -> tuple[list[str], dict[str, Cost]]:
    """A cell for each case, and the costs of those that ran, by size."""
    cells, costs, likely_s = [], {}, 0.0
    for case in cases:
        if case.size not in row.sizes:
            cells.append("")
        elif likely_s > most_s:
            cells.append("skipped")
        else:
            try:
                cost = costs[case.size] = way(row, case)
            except Failed as failure:
                cells.append(f"failed: {failure}")
                continue
            cells.append(
                f"{cost.cpu_s:.{3 if cost.cpu_s < 0.1 else 2}f}, {cost.peak_mb:.0f}{' *' * (cost.status == 1)}"
            )
            smaller = list(costs.values())[-2:-1]
            likely_s = cost.cpu_s + 10 * (cost.cpu_s - smaller[0].cpu_s if smaller else 0)
    return cells, costs


def table(bench: Bench, options: argparse.Namespace) -> dict[tuple[str, str], Cost]:
    print("| Row | Way |", " | ".join(_HEADINGS[size] for size in options.sizes), "|")
    print("|---" * (2 + len(options.sizes)) + "|")
    commands = {}
    for row in (row for row in ROWS if row.name in options.rows):
        for machine, script in product(row.machines, row.scripts):
            if machine not in options.machines or script not in options.scripts:
                continue
            name = ", ".join([row.name, *[machine] * (len(row.machines) > 1), *[script] * (len(row.scripts) > 1)])
            ways = [way for way in options.ways if getattr(row, way)]
            with suppress(Failed):  # To fill the caches. The table will tell of a failure.
                for way in ways[:1]:
                    getattr(bench, way)(row, Case(bench.seed, "word", script, machine))
            for way in ways:
                cases = [Case(bench.seed, size, script, machine) for size in options.sizes]
                cells, costs = measure(getattr(bench, way), row, cases, options.most_s)
                print(f"| {name} | {way} |", " | ".join(cells), "|", flush=True)
                if way == "command":
                    commands |= {(name, size): cost for size, cost in costs.items()}
    return commands


def main() -> None:
    options = parsed()
    print(f"Seed {options.seed}. Each cell has CPU seconds and peak MB; * marks a check that did not pass.\n")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), (options.caches or Path(folder, "caches")).resolve(), options.seed)
        commands = table(bench, options)
        print("\n| Job | Goal | Measured | Met |\n|---|---|---|---|")
        for goal in chain(
            goals.beside_vpype(bench, *map(Path.absolute, options.vpype)) if options.vpype else (),
            goals.first_commands(bench) if "first" in options.goals else (),
            goals.simulation(bench) if "simulation" in options.goals else (),
            goals.growth(commands),
        ):
            print(f"| {goal.job} | {goal.goal} | {goal.measured} | {'Yes' if goal.met else 'No'} |", flush=True)


if __name__ == "__main__":
    main()
