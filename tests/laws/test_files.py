"""What holds for other programs' files, on every machine that takes them."""

import pytest

import penbot
from penbot.firmware.family import family_of

GCODE = "G21\nG0 X10 Y10\nG1 Z0 F600\nG1 X20\n"
HPGL = "IN;SP1;PU400,400;PD800,400;PU;"


@pytest.fixture
def lines_of(tmp_path):
    def lines_of(machine, content):
        profile = penbot.load_profile(machine)
        (tmp_path / "drawing").write_bytes(content)
        return family_of(profile).load(tmp_path / "drawing", profile).lines

    return lines_of


@pytest.mark.parametrize("machine", ["grbl", "ender3", "klipper"])
def test_g_code_is_read_alike(lines_of, machine):
    messy = b"%\r\nN1 g21*27\rN2 M117 Caf\xe9 (1)\nG0 X10 (a; b) Y10 (open\nG1 Z0 F600 ; \xe9\nG1 X20\n%\n\x1a"
    assert lines_of(machine, messy) == lines_of(machine, GCODE.encode())


def test_an_hpgl_comment_may_hold_anything(lines_of):
    assert lines_of("hp7475a", b'CO "Caf\xe9; PD9,9";' + HPGL.encode()) == lines_of("hp7475a", HPGL.encode())


@pytest.mark.parametrize(("machine", "text"), [("grbl", GCODE), ("ender3", GCODE), ("hp7475a", HPGL)])
def test_utf_16_is_refused_for_its_encoding(lines_of, machine, text):
    with pytest.raises(penbot.BadInput, match="save it as UTF-8"):
        lines_of(machine, text.encode("utf-16"))


@pytest.mark.parametrize(
    ("machine", "text"),
    [("grbl", GCODE), ("ender3", GCODE), ("hp7475a", "PU4,4;PD800,400;"), ("axidraw-v3", "SP,0\nSM,90,80,40\n")],
)
def test_a_last_line_that_breaks_off_in_a_stroke_is_refused(lines_of, machine, text):
    assert lines_of(machine, text.encode())
    for padding in b"", b"\0" * 9 * (machine != "axidraw-v3"):
        with pytest.raises(penbot.BadInput, match="cut short"):
            lines_of(machine, text[:-2].encode() + padding)


def test_a_last_line_needs_no_end_with_the_pen_up(lines_of):
    assert lines_of("grbl", f"{GCODE}G0 Z3\nG0 X5".encode())[-1] == "G0X5"


def test_a_tape_mark_must_be_closed(lines_of):
    assert lines_of("grbl", f"%\n{GCODE}M30\n".encode())
    with pytest.raises(penbot.BadInput, match="cut short"):
        lines_of("grbl", f"%\n{GCODE}".encode())


@pytest.mark.parametrize("machine", ["grbl-servo", "ender3", "klipper", "axidraw-v3", "hp7475a"])
def test_an_export_is_refused_without_its_last_line(lines_of, machine):
    lines = penbot.write("i", seed=1, machine=machine, quality="fine").programs()[0].lines
    assert lines_of(machine, "\r\n".join(lines).encode())
    with pytest.raises(penbot.BadInput, match="cut short"):
        lines_of(machine, "\r\n".join([*lines[:-1], ""]).encode())


def test_an_hpgl_export_is_refused_without_its_strokes(lines_of):
    with pytest.raises(penbot.BadInput, match="cut short"):
        lines_of("hp7475a", b"IN;\nSP1;\nPU;PA355,533;\n")


def test_an_edited_export_may_park_elsewhere(lines_of):
    edited = "\n".join([*penbot.write("i", seed=1).programs()[0].lines[:-2], "G0X0Y200\n"]).encode()
    with pytest.raises(penbot.BadInput, match="start it with an empty line"):
        lines_of("grbl", edited)
    assert lines_of("grbl", b"\n" + edited)[-1] == "G0X0Y200"


@pytest.mark.parametrize(
    ("machine", "text"),
    [
        ("grbl", "G0 Z3\nG0 X5 Y5\nG1 Z0 F900\nX20\nY20\nX5\nY5"),
        ("ender3", "G0 X5 Y5\nG1 Z0 F900\nX20\nY20\nX5\nY5"),
        ("grbl", f"{GCODE}; made with Sketcher 1.2"),
        ("grbl", f"%\n{GCODE}G0 Z3\nG00 X0.000 Y0.000"),
        ("hp7475a", "IN;PU40,40;PD800,40,800,800,40,40"),
        ("hp7475a", "IN;\nSP1;\nPU;PA40,40;\nPD;\nPA800,40;\nPU;\nSP0;\n"),
    ],
)
def test_another_programs_whole_file_is_not_taken_for_a_cut_one(lines_of, machine, text):
    assert lines_of(machine, text.encode())


@pytest.mark.parametrize(
    ("machine", "dropped", "added"),
    [
        ("grbl", 2, "G0X0Y200\nM2"),
        ("grbl-servo", 0, "G0 Y200"),
        ("ender3", 0, "G1 Y200 F3000"),
        ("ender3", 1, "G0 Y200\nM84"),
        ("ender3", 1, "G28 X Y"),
        ("axidraw-v3", 0, "SM,100,200,200"),
        ("hp7475a", 0, "PA4000,0;"),
    ],
)
def test_an_export_may_be_given_another_ending(lines_of, machine, dropped, added):
    lines = penbot.write("i", seed=1, machine=machine, quality="fine").programs()[0].lines
    assert lines_of(machine, "\n".join([*lines[: len(lines) - dropped], added]).encode())
