import pytest

from penbot.errors import BadInput
from penbot.firmware.grbl.encoder import MODES, encode
from penbot.firmware.grbl.programs import load_gcode
from penbot.machine.profile import load_profile
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from tests.grbl.bench import GRBL_MACHINES
from tests.motion.shapes import scribble


@pytest.fixture
def load(tmp_path):
    def load(content, machine="grbl"):
        (tmp_path / "job.nc").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_gcode(tmp_path / "job.nc", load_profile(machine))

    return load


@pytest.mark.parametrize("name", GRBL_MACHINES)
def test_an_exported_file_is_sent_as_it_is(load, name):
    profile = load_profile(name)
    program = encode(plan_motion(scribble(), profile, place(scribble(), profile)), profile)
    loaded = load(program.to_bytes(), name)
    assert loaded.lines == program.lines
    assert list(loaded.stroke) == list(program.stroke)
    assert loaded.duration_s == pytest.approx(program.duration_s, rel=0.01)


def test_comments_and_their_real_time_bytes_are_stripped(load):
    messy = "\ufeff%\r\n(Hello! Ä – ready?)\r\ng0 z3 ; ~\x18\r\n\r\nG0\tX 1 (a) Y2\r".encode() + b"(caf\xe9\n%"
    assert load(messy).lines == (MODES, "G0Z3", "G0X1Y2")


def test_the_pen_is_lifted_before_the_first_travel_and_at_the_end(load):
    assert load("G91G0Z1\nG1Z-1F500\n").lines == (MODES, "G91G0Z1", "G1Z-1F500", MODES, "G0Z3")
    assert load("G0X5Y5\nG1Z0F500\nX9\n").lines == (MODES, "G0Z3", "G0X5Y5", "G1Z0F500", "X9", MODES, "G0Z3")
    servo = load("G0X5\nM3S500\nG1X9F500\nM2", "grbl-servo").lines
    assert servo[1:3] == servo[-2:] == ("M3S100", "G4P0.15")


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ("M104 S200", "heater"),
        ("n7 m0140 s60", "heater"),
        ("$110=99999", "settings"),
        ("$RST=*", "settings"),
        ("G10 L20 P1 X0", "settings"),
        ("G28.1", "settings"),
        ("M500", "settings"),
        ("$H", "not part of a drawing"),
        ("G28", "bounds"),
        ("G53 G0 X1", "bounds"),
        ("G55", "origin"),
        ("M0", "pauses"),
        ("G4 P150", "milliseconds"),
        ("M8", "coolant"),
        ("M3 S1000", "laser"),
        ("G0 X1 !", "error:1"),
        ("G0 X1\x18 ?", "error:1"),
        ("G0 X１", "error:2"),
        ("G0 X1,5", "error:1"),
        ("G1 X5", "feed"),
        ("G1 X5 E2 F100", "not supported"),
        ("G0X0." + "0" * 80, "longer"),
        ("G2 X2.01 Y0 I1 J0 F100", "error:33"),
        ("G0 X301", "X to 301 mm"),
        ("G0 Y-1", "Y to -1 mm"),
        ("G0 Z-5", "Z to -5 mm"),
        ("G20 G0 X12", "X to 304.8 mm"),
        ("G91 G0 X200\nX200", "X to 400 mm"),
        ("G0 X200\nG92 X0\nG0 X150", "X to 350 mm"),
        ("G0 Z3\nG92 Z0", "heights"),
        ("G3 X20 Y0 I10 J0 F100", "Y to -10 mm"),
        ("G0 X1 Y50\nG2 X1 Y70 R10 F100", "X to -9 mm"),
        ("G0 X290 Y50\nG2 X290 I6 F100", "X to 302 mm"),
    ],
)
def test_an_unsafe_line_is_refused_by_its_number(load, lines, complaint):
    with pytest.raises(BadInput, match=rf"job\.nc.* line {2 + len(lines.splitlines())}, .*{complaint}"):
        load(f"(title)\n\n{lines}\nG0 X0")


def test_an_arc_may_have_its_centre_or_its_other_half_off_the_machine(load):
    assert load("G2 X20 Y0 I10 J0 F100\nG2 X40 Y0 R500").duration_s > 30


def test_a_file_for_another_kind_of_pen_or_with_no_gcode_is_refused(load):
    with pytest.raises(BadInput, match="moves Z"):
        load("G0 Z2", "grbl-servo")
    with pytest.raises(BadInput, match="no G-code"):
        load("; nothing\n")
