"""From SVG to G-code for the bench machine, beside vpype in the same run. Linux only.

python -m benchmarks.svg_speed [--vpype VPYPE CONFIG.toml] [segments:100000 circles:100000 ...]

VPYPE is the program, and CONFIG.toml its profile for the bench machine. Ink and travel are read from the G-code.
"""

import argparse
import cmath
import math
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.vpype_peer import vpype_plot_command

TWO_OPT_STROKES = 10_000  # Beyond this, vpype's two-opt takes many minutes.
WORD = re.compile(r"([GXYIJ])(-?[\d.]+)")


def drawing(kind: str, count: int, seed: int) -> str:
    """Segments 1 to 5 mm long, or circles as wide, spread evenly over 267 x 180 mm of an A4 sheet."""
    draw, elements = random.Random(seed), []
    for _ in range(count):
        at, size_mm = complex(draw.uniform(15, 282), draw.uniform(15, 195)), draw.uniform(1, 5)
        to = at + cmath.rect(size_mm, draw.uniform(0, math.tau))
        shapes = {
            "segments": f'<line x1="{at.real:.3f}" y1="{at.imag:.3f}" x2="{to.real:.3f}" y2="{to.imag:.3f}"/>',
            "paths": f'<path d="M{at.real:.3f},{at.imag:.3f} L{to.real:.3f},{to.imag:.3f}"/>',
            "circles": f'<circle cx="{at.real:.3f}" cy="{at.imag:.3f}" r="{size_mm / 2:.3f}"/>',
        }
        elements.append(shapes[kind])
    opening = '<svg xmlns="http://www.w3.org/2000/svg" width="297mm" height="210mm" viewBox="0 0 297 210">'
    return "\n".join([opening, '<g fill="none" stroke="black" stroke-width="0.3">', *elements, "</g></svg>"])


def cost(command: list[str], environment: dict[str, str]) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of the whole process."""
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[0]} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measured(gcode: Path) -> tuple[float, float, int]:
    """Millimetres of ink and of travel, from zero and back, and the number of strokes."""
    at, ink_mm, travel_mm, travels = 0j, 0.0, 0.0, 0
    with gcode.open(encoding="ascii") as lines:
        for line in lines:
            words = {letter: float(value) for letter, value in WORD.findall(line)}
            if "X" not in words:
                continue
            to = complex(words["X"], words["Y"])
            if words["G"] == 0:
                travel_mm, travels = travel_mm + abs(to - at), travels + 1
            elif words["G"] == 1:
                ink_mm += abs(to - at)
            else:
                spoke = -complex(words["I"], words["J"])
                turn = cmath.phase((to - at + spoke) / spoke) * (1 if words["G"] == 3 else -1)
                ink_mm += abs(spoke) * (turn % math.tau)
            at = to
    return ink_mm, travel_mm, travels - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=["segments:10000", "segments:100000", "circles:100000"])
    parser.add_argument("--vpype", nargs=2, type=Path)
    parser.add_argument("--seed", type=int, default=11)
    options = parser.parse_args()
    print("| Drawing | Program | CPU, s | Peak memory, MB | Pen-up, mm | Ink, mm | Strokes | File, MB |")
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.svg"), Path(folder, "out.gcode")
        # Both get compiled modules, as after `pip install`, and no idle BLAS threads.
        settings = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder, "OPENBLAS_NUM_THREADS": "1"}
        penbot = str(Path(sys.executable).with_name("penbot"))
        commands = {"penbot": [penbot, "plot", str(source), "--machine", "grbl-servo", "-o", str(output)]}
        if options.vpype:
            for name, two_opt in ("vpype", False), ("vpype, two-opt", True):
                commands[name] = vpype_plot_command(*options.vpype, source, output, two_opt=two_opt)
        for kind in {job.split(":")[0] for job in options.jobs}:
            source.write_text(drawing(kind, 1000, 0), encoding="ascii")
            for name in sorted(commands.keys() - {"vpype, two-opt"}):
                cost(commands[name], os.environ | settings)  # Fills the caches.
        for kind, count in (job.split(":") for job in options.jobs):
            source.write_text(drawing(kind, int(count), options.seed), encoding="ascii")
            for name, command in commands.items():
                if "two-opt" in name and int(count) > TWO_OPT_STROKES:
                    continue
                cpu_s, peak_mb = cost(command, os.environ | settings)
                ink_mm, travel_mm, strokes = measured(output)
                print(
                    f"| {int(count):,} {kind} | {name} | {cpu_s:.2f} | {peak_mb:.0f} | {travel_mm:,.0f} | "
                    f"{ink_mm:,.0f} | {strokes:,} | {output.stat().st_size / 1e6:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
