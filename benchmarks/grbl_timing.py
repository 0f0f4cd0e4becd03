"""Predicted and emulated job times against times recorded on real GRBL.

python -m benchmarks.grbl_timing FOLDER   (G-code files, and their seconds in times.tsv)
"""

import csv
import sys
from pathlib import Path

from penbot.firmware.grbl.programs import load_gcode
from penbot.machine.profile import load_profile
from penbot.sim.machine import simulate
from penbot.sim.rig import load_rig


def main(folder: Path) -> None:
    print(f"{'job':24} {'real s':>7} {'predicted':>10} {'emulated':>9}")
    for row in csv.DictReader((folder / "times.tsv").read_text().splitlines(), delimiter="\t"):
        path, real_s = folder / row["file"], float(row["seconds"])
        profile = load_profile("grbl" if "Z" in path.read_text() else "grbl-servo")
        program = load_gcode(path, profile)
        emulated_s = simulate(program, profile, load_rig()).duration_s
        print(f"{path.name:24} {real_s:7.2f} {program.duration_s / real_s - 1:+10.1%} {emulated_s / real_s - 1:+9.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
