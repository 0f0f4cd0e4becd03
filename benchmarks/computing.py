"""The CPU time of the whole process, from 2,000 characters to G-code, beside vpype's in the same run. POSIX only.

python -m benchmarks.computing TEXT VPYPE CONFIG.toml

The text is repeated to that length. VPYPE is the program, and CONFIG.toml its profile for the bench machine.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.vpype_peer import vpype_command

CHARACTERS = 2000


def cpu_s(command: list[str], environment: dict[str, str]) -> float:
    import resource

    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("text", "vpype", "config"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    text = options.text.read_text(encoding="utf-8")
    text = (text * (CHARACTERS // len(text) + 1))[:CHARACTERS]
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "text.txt"), Path(folder, "out.gcode")
        source.write_text(text, encoding="utf-8")
        write = [str(Path(sys.executable).with_name("penbot")), "write", "-f", str(source), "-o", str(output)]
        commands = {
            "vpype, script": vpype_command(options.vpype, options.config, text, "scripts", output, two_opt=False),
            "vpype, script, two-opt": vpype_command(options.vpype, options.config, text, "scripts", output),
        }
        for hand, size in ("cursive", "1.68"), ("print", "2.27"):
            for machine in "grbl-servo", "grbl":
                choices = ["--hand", hand, "--size", size, "--machine", machine, "--seed", "1"]
                commands[f"penbot, {hand}, {machine}"] = write + choices
        # Both get compiled modules, as after `pip install`, and no idle BLAS threads, which penbot turns off by itself.
        settings = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder, "OPENBLAS_NUM_THREADS": "1"}
        # In turns, so that a busy spell slows them all alike. The first round fills the caches.
        rounds = [
            [cpu_s(command, os.environ | settings) for command in commands.values()] for _ in range(options.runs + 1)
        ]
    medians_s = [statistics.median(times_s) for times_s in zip(*rounds[1:], strict=True)]
    for name, median_s in zip(commands, medians_s, strict=True):
        print(f"| {name} | {median_s:.2f} | {median_s / medians_s[0]:.2f} |")


if __name__ == "__main__":
    main()
