"""What comes of one flipped bit on the way to an emulated GRBL board, which has no checksum.

python -m benchmarks.grbl_noise [RUNS]
"""

import random
import sys
from collections import Counter

from penbot.errors import MachineFault
from penbot.grammar.writer import find_writer
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup
from tests.grbl.bench import Bench


def outcome(bench: Bench, chance: random.Random) -> str:
    job = bench.program.to_bytes()
    before = chance.randrange(len(job))

    def flip(data: bytes) -> bytes:
        nonlocal before
        if bench.program.lines[0].encode() not in bench.sent:
            return data
        at, before = before, before - len(data)
        if not 0 <= at < len(data):
            return data
        return data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :]

    bench.tamper = flip
    try:
        bench.draw()
    except MachineFault:
        return "stopped" if bench.pen_is_up else "stopped with the pen down"
    ink = bench.paper()
    right = ink.stroke_count == bench.meant.stroke_count and bench.gap_mm() <= bench.profile.ink_tolerance_mm()
    return "finished, ink right" if right else "finished, ink wrong"


def main(runs: int) -> None:
    [drawing] = lay_out("Hello there", find_writer("print", seed=1), PageSetup())
    for machine in ("grbl", "grbl-servo", "idraw2"):
        counts = Counter(outcome(Bench(machine, drawing=drawing), random.Random(seed)) for seed in range(runs))
        print(machine, dict(sorted(counts.items())))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
