import numpy as np
import pytest

from penbot.errors import BadInput
from penbot.firmware.grbl.programs import load_gcode, remainder
from tests.grbl.bench import Bench
from tests.motion.shapes import gap_mm

FILES = {
    "low hops, modal words": ("grbl", "G0Z1\nX5Y5\nG1Z0F900\nX9\nZ1\nY8\nZ0\nX12\nZ1\nX20\nZ0\nY15\nG0Z5\nX0Y0\nM2"),
    "relative inches": ("grbl", "G20G91\nG0Z.1\n" + "G0X.5Y.2\nG1Z-.1F40\nG2X.2I.1\nG0Z.1\n" * 3),
    "shifted zero": ("grbl", "G0Z3\n" + "G0X20Y10\nG92X0Y0\nG1Z0F900\nX5Y5\nG0Z3\n" * 3 + "G92.1\nG0X1Y1"),
    "speed set once": (
        "grbl-servo",
        "S500F900\nM5\n" + "".join(f"G0X{x}Y5\nM3\nG4P.2\nG1Y9\nM5\nG4P.2\n" for x in (3, 6, 9)),
    ),
}


def loaded(tmp_path, name, text):
    bench = Bench(name)
    (tmp_path / "job.nc").write_text(text)
    bench.program = load_gcode(tmp_path / "job.nc", bench.profile)
    return bench


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("stroke", [1, 2, 3])
def test_a_remainder_draws_the_later_strokes_at_the_same_places_and_speeds(tmp_path, kind, stroke):
    whole, rest = loaded(tmp_path, *FILES[kind]), loaded(tmp_path, *FILES[kind])
    assert whole.program.stroke.max() == 2
    whole.draw()
    rest.program = remainder(whole.program, whole.profile, stroke)
    assert set(rest.program.stroke) == {-1, *range(stroke, 3)}
    assert rest.draw() == pytest.approx(rest.program.duration_s, abs=0.15)
    assert rest.pen_is_up
    assert rest.paper().stroke_count == 3 - stroke
    if stroke < 3:
        assert gap_mm(rest.paper().strokes(), whole.paper().strokes()[stroke:]) < 0.02
        last_s = [np.ptp(paper.time_s[paper.stroke_starts[-2] :]) for paper in (rest.paper(), whole.paper())]
        assert last_s[0] == pytest.approx(last_s[1], abs=0.03)


def test_a_files_own_g92_is_obeyed_and_never_reaches_the_board(tmp_path):
    bench = loaded(tmp_path, "grbl", "G0X50Y50\nG92X0Y0\nG0X10\nG20\nG92X1\nG0X2")
    bench.draw()
    assert bench.pose == (pytest.approx(85.4 + 50j), 3)
    assert b"G92" not in bench.sent


def test_arcs_are_not_sent_to_an_idraw(tmp_path):
    with pytest.raises(BadInput, match=r"line 2, .*arcs"):
        loaded(tmp_path, "idraw2", "G0X-9Y-9\nG2X-7I1F100")
