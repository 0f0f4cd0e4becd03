"""LinuxCNC's interpreter reads the `grbl` profile's G-code, and its moves are held against the drawing."""

import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from penbot.grammar.writer import find_writer
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup
from tests.grbl.bench import Bench, changed
from tests.motion.shapes import gap_mm

pytestmark = pytest.mark.skipif(
    not shutil.which("rs274") and os.environ.get("CI") != "true", reason="needs LinuxCNC's rs274"
)


def strokes_made(calls):
    strokes, at, down = [], 0j, False
    for call, numbers in re.findall(r"(STRAIGHT_TRAVERSE|STRAIGHT_FEED|ARC_FEED)\((.*)\)", calls):
        x, y, *rest = map(float, numbers.split(","))
        end, z = complex(x, y), rest[3 if call == "ARC_FEED" else 0]
        if z > 0 or not down:
            assert end == at or (z == 3 and not down), "the pen moves sideways while it rises or sinks"
            strokes += [[end]] * (z <= 0)
        elif call == "ARC_FEED":
            centre, sense = complex(*rest[:2]), rest[2]
            sweep = sense * np.angle((end - centre) / (at - centre)) % (2 * np.pi) or 2 * np.pi
            strokes[-1] += list(centre + (at - centre) * np.exp(1j * sense * np.linspace(0, sweep, 30)))
        else:
            assert call == "STRAIGHT_FEED"
            strokes[-1].append(end)
        at, down = end, z <= 0
    assert (at, down) == (0, False)
    return list(map(np.array, strokes))


@pytest.mark.parametrize(("hand", "pressure_mm"), [("print", 0), ("cursive", 0.3)])
def test_rs274_accepts_the_gcode_and_makes_the_same_moves(tmp_path, hand, pressure_mm):
    [drawing] = lay_out("Jinxed wizards, 1908!", find_writer(hand, seed=1), PageSetup())
    bench = Bench(changed("grbl", pen={"pressure_mm": pressure_mm}), drawing=drawing)
    (tmp_path / "job.ngc").write_bytes(bench.program.to_bytes())
    (tmp_path / "tools.tbl").write_text("T1 P1\n")
    result = subprocess.run(
        ["rs274", "-t", "tools.tbl", "-g", "job.ngc"],
        cwd=tmp_path,
        env=os.environ | {"HOME": str(tmp_path)},  # It keeps its tools in a file there.
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    assert gap_mm(strokes_made(result.stdout), bench.meant.strokes()) <= 0.022  # With the drawing's own sampling.
