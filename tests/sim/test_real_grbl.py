"""The emulator against recordings of real GRBL, which lie beside the project."""

import re
from pathlib import Path

import pytest

from penbot.firmware.grbl.programs import load_gcode
from penbot.machine.profile import load_profile
from penbot.sim.board import Pose
from penbot.sim.grbl.board import GrblEmulator
from penbot.sim.grbl.text import FACTORY, settings_for
from penbot.sim.machine import simulate
from penbot.sim.rig import load_rig

REFERENCE = Path(__file__).parents[3] / "shared" / "reference"
pytestmark = pytest.mark.skipif(not REFERENCE.is_dir(), reason="needs the recordings in ../shared/reference")

BENCH = settings_for(load_profile("grbl"))
SETTINGS = {1: None, 2: FACTORY, 16: BENCH | {20: 1, 22: 1}, 19: BENCH | {32: 1}}
# Replies must be the same text, but for the two figures that depend on the very microsecond: X and the speed.
LATE_S, PLACE_MM, FEED_MM_MIN = 0.035, 0.15, 100
MOTION = re.compile(r"(?<=Pos:)[-.\d]+|(?<=FS:)[.\d]+")


def recording(section):
    text = (REFERENCE / "grbl-transcripts.txt").read_text().split("\n## ")[section]
    assert text.startswith(f"{section} ")
    rows = re.findall(r"^ +([.\d]*) ([<>]) ?(.*)$", text, re.MULTILINE)
    sent = [
        (float(at), line.encode().decode("unicode_escape").encode("latin-1")) for at, way, line in rows if way == ">"
    ]
    return sent, [(float(at) if at else None, line) for at, way, line in rows if way == "<"]


def replay(section, sent):
    board, heard = GrblEmulator(load_profile("grbl"), Pose(0j, 0.0), SETTINGS.get(section, BENCH)), []

    def run(until_s):
        while reply := board.run(until_s):
            assert reply.endswith(b"\r\n")
            heard.append((board.now_s - 1, reply[:-2].decode()))

    if section > 1:
        board.write(b"$X\n", 0.1)
        run(1)
        heard.clear()
    for at_s, data in sent:
        if section == 6 and data.startswith(b"G2"):  # The recording describes these lines without showing them.
            run(1 + at_s - 0.005)
            board.write(b"G92X0Y0\n")
            run(1 + at_s)
            assert heard.pop()[1] == "ok"
        if section == 17 and at_s == 1.3:
            run(1.2)
            board.trip_alarm()
        run(1 + at_s)
        board.write(data)
    run(board.now_s + 1)
    return heard


@pytest.mark.parametrize("section", range(1, 22))
def test_replies_agree_with_the_transcript(section):
    sent, recorded = recording(section)
    heard = replay(section, sent)
    assert [MOTION.sub("", line) for _, line in heard] == [MOTION.sub("", line) for _, line in recorded]
    for (at_s, line), (real_s, real) in zip(heard, recorded, strict=True):
        assert real_s is None or at_s == pytest.approx(real_s, abs=LATE_S), real
        for ours, theirs, slack in zip(
            MOTION.findall(line), MOTION.findall(real), (PLACE_MM, FEED_MM_MIN), strict=False
        ):
            assert float(ours) == pytest.approx(float(theirs), abs=slack), real


@pytest.mark.parametrize("row", range(1, 7))
def test_job_times_are_within_five_percent(row):
    name, seconds = (REFERENCE / "grbl-timing" / "times.tsv").read_text().splitlines()[row].split()
    profile = load_profile("grbl" if "z_pen" in name else "grbl-servo")
    program = load_gcode(REFERENCE / "grbl-timing" / name, profile)
    assert simulate(program, profile, load_rig()).duration_s == pytest.approx(float(seconds), rel=0.05)
    assert program.duration_s == pytest.approx(float(seconds), rel=0.05)
