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
