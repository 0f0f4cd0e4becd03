import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import penbot
from penbot.run.state import Memory

SIM = penbot.Hookup("grbl")
PATIENCE_S = 60


@pytest.fixture
def drive():
    with penbot.Drive() as opened:
        opened.set_pace(None)
        yield opened


def ink_mm(change):
    return np.nansum(np.abs(np.diff(change.points_mm)))


def answered(drive, *keys):
    """The questions that the order asked, which must then have ended."""
    asked = []
    for key in keys:
        asked.append((question := drive.wait(timeout_s=PATIENCE_S).question).text)
        drive.answer(question.number, key)
    assert drive.wait(timeout_s=PATIENCE_S).phase == "idle"
    return asked


def test_one_drive_jogs_frames_stops_resumes_and_merges(drive, tmp_path):
    for order in ("move_by", 10, 5), ("lower",), ("move_by", -50, 0):
        drive.jog(SIM, *order)
        state = drive.wait()
    assert (state.position_mm, state.pen_down, state.refused) == ((10, 5), True, True)
    drive.jog(SIM, "set_origin")
    assert "simulator" in answered(drive, "no")[0]
    assert penbot.load_machine("grbl").origin_mm == (0, 0)
    drive.stop()
    assert not drive.wait().pen_down

    job = penbot.write("Hello there, Ann", hand="print", seed=1)
    serial = drive.load(job)
    drive.start(SIM, frame=True)
    answered(drive, "no")
    assert (drive.state.ending, ink_mm(drive.ink(0)), penbot.unfinished_jobs()) == ("framed", 0, [])
    with pytest.raises(penbot.BadInput, match="Another job"):
        drive.start(SIM, serial=serial)

    drive.set_pace(2)
    drive.start(SIM)
    drive.wait(lambda state: state.done > 0.2)
    drive.pause()
    paused = drive.wait()
    assert paused.phase == "paused"
    with pytest.raises(penbot.BadInput, match="busy"):
        drive.jog(SIM, "home")
    drive.answer(paused.question.number - 1, "go")
    assert drive.state.question is paused.question
    early = drive.ink(0)
    drive.stop()
    stopped = drive.wait()
    assert 0 < ink_mm(early) < job.ink_mm
    assert [one.number for one in penbot.unfinished_jobs()] == [stopped.number]
    drive.resume(stopped.number)
    assert drive.wait(lambda state: state.share).done == pytest.approx(stopped.done, abs=0.15)
    drive.set_pace(None)
    assert drive.wait().ending == "finished"
    assert ink_mm(drive.ink(0)) == pytest.approx(job.ink_mm, rel=0.03)

    (tmp_path / "card.txt").write_text("{{name}}")
    (tmp_path / "names.csv").write_text("name\nAnn\nBo\n")
    drive.load(merge := penbot.merge(tmp_path / "card.txt", tmp_path / "names.csv", seed=1))
    drive.start(SIM)
    assert "row 2" in answered(drive, "go")[0]
    assert drive.record_of(merge).read_text("utf-8").count(",written,") == 2
    assert [ink_mm(drive.ink(page)) for page in (0, 1)] == pytest.approx([one.ink_mm for one in merge.job.pages], 0.03)


@pytest.mark.skipif(os.name != "posix", reason="It needs a pseudo-terminal")
def test_killing_the_caller_lifts_the_pen_and_leaves_the_journal(tmp_path):
    link, ready, stop, captures = tmp_path / "link", threading.Event(), threading.Event(), []
    emulator = threading.Thread(
        target=lambda: captures.append(penbot.emulate(link, machine="grbl", ready=ready.set, stop=stop))
    )
    penbot.save(job := penbot.write("minimum " * 20, machine="grbl", seed=1), tmp_path / "job.penbot")
    script = (
        "import os, sys, penbot\n"
        "drive = penbot.Drive()\n"
        "drive.load(penbot.load_job(sys.argv[1]))\n"
        "drive.start(penbot.Hookup('grbl', sys.argv[2]))\n"
        "drive.wait(lambda state: state.strokes)\n"
        "os.killpg(0, 9)\n"
    )
    emulator.start()
    try:
        assert ready.wait(PATIENCE_S)
        command = [sys.executable, "-c", script, tmp_path / "job.penbot", link]
        assert subprocess.run(command, start_new_session=True, timeout=PATIENCE_S, check=False).returncode == -9
        until_s = time.monotonic() + PATIENCE_S
        while penbot.unfinished_jobs()[0].running and time.monotonic() < until_s:
            time.sleep(0.05)
        board = Memory(os.path.realpath(link)).read()
    finally:
        stop.set()
        emulator.join()
    (left,) = penbot.unfinished_jobs()
    assert not left.running
    assert 0 < left.mark.finished < job.pen_lifts / 2
    assert (board.state, board.level) == ("resting", pytest.approx(job.profile.pen.levels[0]))
    assert 0 < captures[0].traces[0].stroke_count < job.pen_lifts / 2
