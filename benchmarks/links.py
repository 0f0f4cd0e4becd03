"""Fuzz every driver and emulator over a spoiled link: python -m benchmarks.links [--seeds N] [MACHINE ...]"""

import argparse
import sys
import warnings
from functools import partial
from itertools import product

from tests.laws.bench import SOURCES
from tests.laws.fuzzing import ARMS, SPOILERS, hold_driver, hold_emulator, hold_split


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machines", nargs="*", default=[*SOURCES, *ARMS])
    parser.add_argument("--seeds", type=int, default=20)
    given = parser.parse_args()
    warnings.simplefilter("error", RuntimeWarning)
    laws = {"split": hold_split} | {
        f"{law.__name__} {spoiler}": partial(law, spoiler=spoiler)
        for law, spoiler in product((hold_driver, hold_emulator), SPOILERS)
    }
    runs, failed = list(product(given.machines, laws, range(given.seeds))), 0
    for name, law, seed in runs:
        try:
            laws[law](name, seed=seed)
        except Exception as error:
            failed += 1
            print(f"{name}, {law}, seed {seed}: {error!a:.200}", flush=True)
    print(f"{len(runs)} runs on {len(given.machines)} machines, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
