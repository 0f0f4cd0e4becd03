"""The CPU time from an address list to a G-code file for each envelope, beside vpype's in the same run. POSIX only.

python -m benchmarks.envelopes ADDRESSES.csv VPYPE CONFIG.toml

The list has the columns name, street and city. VPYPE is the program, and CONFIG.toml its profile for the bench machine.
vpype is scripted: one Python process runs its pipeline for each row, so it starts only once.
"""

import argparse
import csv
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import penbot
from benchmarks.computing import cpu_s
from benchmarks.vpype_peer import SIZES

TEMPLATE = "{{name}}\n{{street}}\n{{city}}\n"
PAPER, MARGIN = "220x110mm", "50,15,15,90"
SCRIPT = """
import csv, re, shlex, sys
import vpype, vpype_cli
addresses, config, size, folder = sys.argv[1:]
vpype.config_manager.load_config_file(config)
with open(addresses, encoding="utf-8", newline="") as file:
    for number, row in enumerate(csv.DictReader(file), 1):
        text = re.sub("[%{}]", r"\\g<0>\\g<0>", "\\n".join([row["name"], row["street"], row["city"]]))
        vpype_cli.execute(
            f"pagesize --landscape 220x110mm text -f scripts -s {size} -w 115mm -p 90mm 50mm {shlex.quote(text)} "
            f"linemerge -t 0.1mm linesort linesimplify -t 0.01mm gwrite -p bench {shlex.quote(folder)}/{number}.gcode"
        )
"""
LACKING = """
import sys, vpype
print(sum(not len(vpype.text_line(one, "scripts")) for one in sys.argv[1]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("addresses", "vpype", "config"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with options.addresses.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    python = str(options.vpype.with_name("python"))
    with tempfile.TemporaryDirectory() as folder:
        template, outputs = Path(folder, "address.txt"), [Path(folder, str(number)) for number in range(5)]
        template.write_text(TEMPLATE, encoding="utf-8")
        outputs[0].mkdir()
        script = [python, "-c", SCRIPT, options.addresses, options.config, SIZES["scripts"], outputs[0]]
        commands = {"vpype, scripted": script}
        merge = [Path(sys.executable).with_name("penbot"), "merge", template, options.addresses, "--format", "gcode"]
        for hand, size in ("cursive", "1.68"), ("print", "2.27"):
            for machine in "grbl-servo", "grbl":
                page = ["--paper", PAPER, "--margin", MARGIN, "--size", size]
                choices = ["--hand", hand, "--machine", machine, "--seed", "1", "-o", outputs[len(commands)]]
                commands[f"penbot, {hand}, {machine}"] = merge + page + choices
        settings = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder, "OPENBLAS_NUM_THREADS": "1"}
        # In turns, so that a busy spell slows them all alike. The first round fills the caches.
        rounds = [
            [cpu_s(list(map(str, command)), os.environ | settings) for command in commands.values()]
            for _ in range(options.runs + 1)
        ]
        files = [len(list(output.glob("*.gcode"))) for output in outputs]
        pieces = penbot.merge(template, options.addresses, page=penbot.PageSetup(PAPER), seed=1).pieces
    medians_s = [statistics.median(times_s) for times_s in zip(*rounds[1:], strict=True)]
    for name, count, median_s in zip(commands, files, medians_s, strict=True):
        print(f"| {name} | {count} | {median_s:.2f} | {median_s / medians_s[0]:.2f} |")

    wanted = "".join(one for row in rows for cell in row.values() for one in cell if not one.isascii())
    inked = Counter(
        page.lettering.characters[row] for one in pieces for page in one.pages for row in set(page.character.tolist())
    )
    lacking = subprocess.run([python, "-c", LACKING, wanted], check=True, capture_output=True, text=True).stdout
    print(f"Of {len(wanted)} characters beyond ASCII, penbot inks {(Counter(wanted) & inked).total()}", end="")
    print(f" and vpype {len(wanted) - int(lacking)}.")


if __name__ == "__main__":
    main()
