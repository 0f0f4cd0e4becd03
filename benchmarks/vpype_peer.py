"""vpype at its best, writing for the bench machine. It needs vpype-gcode beside it."""

import re
import subprocess
import tempfile
from pathlib import Path

# Each font's size in pixels, for an advance of 2.57 mm a character.
SIZES = {"scripts": 26, "futural": 19}


def vpype_command(vpype: Path, config: Path, text: str, font: str, output: Path, *, two_opt: bool = True) -> list[str]:
    escaped = re.sub(r"[%{}]", r"\g<0>\g<0>", text.rstrip("\n"))  # It takes single ones for expressions.
    lettering = ["text", "-f", font, "-s", str(SIZES[font]), "-w", "118mm", "-p", "15mm", "15mm", escaped]
    return _command(vpype, config, ["pagesize", "a5", *lettering], output, two_opt)


def vpype_plot_command(vpype: Path, config: Path, svg: Path, output: Path, *, two_opt: bool) -> list[str]:
    return _command(vpype, config, ["read", str(svg)], output, two_opt)


def _command(vpype: Path, config: Path, source: list[str], output: Path, two_opt: bool) -> list[str]:
    tidying = ["linemerge", "-t", "0.1mm", "linesort", *["--two-opt"] * two_opt, "linesimplify", "-t", "0.01mm"]
    return [str(vpype), "-c", str(config), *source, *tidying, "gwrite", "-p", "bench", str(output)]


def vpype_gcode(vpype: Path, config: Path, text: str, font: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "vpype.gcode")
        subprocess.run(vpype_command(vpype, config, text, font, output), check=True)
        return output.read_bytes()
