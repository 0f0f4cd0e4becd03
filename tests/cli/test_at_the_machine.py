import json
import os
import select
import signal
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

import penbot
from penbot.job.operate.ports import Port
from tests.cli.test_commands import HELLO, emulator, farthest_mm, posix, start, strokes_mm


@contextmanager
def at_terminal(*arguments):
    """Yields `answer(prompt, keys)`, which waits for a prompt and then types."""
    keyboard, terminal = os.openpty()
    with start(*arguments, stdin=terminal) as process:

        def answer(prompt, keys):
            shown = b""
            while prompt.encode() not in shown:
                assert select.select([process.stderr], [], [], 30)[0], shown
                more = os.read(process.stderr.fileno(), 4096)
                assert more, shown
                shown += more
            os.write(keyboard, keys.encode())

        try:
            yield answer
            assert process.wait(30) == 0, process.stderr.read()
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)


@pytest.fixture
def plugged(monkeypatch):
    ports = []
    monkeypatch.setattr("penbot.run.discovery.comports", lambda: [SimpleNamespace(**port) for port in ports])
    monkeypatch.setattr("serial.serial_for_url", lambda *_, **__: pytest.fail("a port was opened"))
    return lambda device, vid, pid: ports.append({"device": device, "vid": vid, "pid": pid, "description": "x"})


@pytest.mark.parametrize("rig", ["disconnection", "reset"])
def test_a_simulated_job_is_resumed_on_the_same_paper(run, rig):
    stopped = run(*HELLO, "--port", "sim", "--rig", rig)
    assert (stopped.status, stopped.err.endswith("To go on, run penbot resume.\n")) == (3, True)
    assert "unfinished" not in run(*HELLO, "--port", "sim").err
    (listed,) = json.loads(run("resume", "--list", "--json").out)["unfinished"]
    assert (listed["number"], listed["title"], listed["running"]) == (1, "Hello, world", False)
    done = run("resume", "--check", "--capture", "c.jsonl", "--json")
    assert (done.status, json.loads(done.out)["check"]["passed"]) == (0, True)
    assert run("resume").status == 2


def test_the_latest_simulated_job_needs_no_number(run):
    for _ in range(3):
        assert run(*HELLO, "--port", "sim", "--rig", "disconnection").err.endswith("penbot resume.\n")
    assert "Going on with job 3" in run("resume").out
    assert run("resume", "--discard", 1).out.splitlines()[1].startswith('2  "Hello, world" on grbl')
    assert (run("resume", 1).status, run("resume", 2).status) == (2, 0)


def test_the_simulator_needs_no_state_folder(run, monkeypatch):
    Path("file").touch()
    for name in ("HOME", "XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(Path("file", "home").absolute()))
    assert run("write", "One\fTwo", "--port", "sim", "--check").status == 0
    stopped = run(*HELLO, "--port", "sim", "--rig", "reset")
    assert (stopped.status, "penbot resume" in stopped.err) == (3, False)
    assert run("resume", "--list").out == "No job is unfinished.\n"
    refused = run(*HELLO, "--machine", "grbl", "--port", "loop://", "--yes")
    assert (refused.status, "writable" in refused.err) == (2, True)


@pytest.mark.parametrize(("machine", "file"), [("ender3", "a.gcode"), ("axidraw-minikit", "a.ebb")])
def test_a_file_is_captured_on_an_overhanging_sheet_as_write_laid_it(run, machine, file):
    run(*HELLO, "--machine", machine, "-o", file, "-o", "a.jsonl")
    run("send", file, "--machine", machine, "--port", "sim", "--capture", "c.jsonl")
    assert farthest_mm(strokes_mm("c.jsonl"), strokes_mm("a.jsonl")) < 0.1


@posix
def test_an_emulator_whose_link_comes_back_as_another_device_finishes_the_job_from_zero(run):
    lower = os.openpty()
    with emulator("--rig", "disconnection", "--paper", "50x25mm"):
        for end in lower:
            os.close(end)
        job = (
            "write",
            "Hil",
            "--seed",
            1,
            "--margin",
            3,
            "--machine",
            "grbl",
            "--port",
            "plotter",
            "--paper",
            "50x25mm",
        )
        assert run(*job, "-o", "a.penbot").status == 3
        assert not penbot.unfinished_jobs()[0].real
        assert any(time.sleep(0.02) or Port("plotter").emulated for _ in range(1000))
        refused = run("resume")
        assert (refused.status, "--carriage zero" in refused.err) == (2, True)
        assert run("resume", "--carriage", "zero").status == 0
    assert run("check", "paper.jsonl", "--job", "a.penbot").status == 0


def test_ports_are_listed_and_offered_but_never_opened(run, plugged):
    auto = (*HELLO, "--machine", "grbl", "--port", "auto", "--yes")
    plugged("COM1", None, None)
    plugged("COM4", 0x04D8, 0xFD92)
    assert run(*auto).status == 3
    plugged("COM7", 0x1A86, 0x7523)
    refused = run(*auto)
    assert (refused.status, "COM7" in refused.err, "COM4" in refused.err) == (2, True, False)
    listed = run("machines").out
    assert "COM4: an EiBotBoard" in listed and "COM1" not in listed


def test_scripted_jog_stores_the_origin_for_later_jobs(run):
    run(*HELLO, "-o", "before.penbot")
    done = run("jog", "--port", "sim", "--to", "2cm,5", "--by", "-5,1", "--set-origin", "--json")
    assert json.loads(done.out) == {"position_mm": [0, 0], "pen_down": False, "origin_mm": [15, 6]}
    assert "grbl: origin_mm = (15.0, 6.0)" in run("machines").out
    run(*HELLO, "-o", "after.penbot")
    assert penbot.load_job("after.penbot").motion.placement.origin_mm == (15, 6)
    assert run("send", "before.penbot", "--machine", "grbl", "--port", "sim", "--check").status == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("jog", "--port", "sim"), "terminal"),
        (("jog", "--port", "sim", "--to", "301,0"), "travel"),
        (("jog", "--port", "sim", "--by", "-1,0"), "travel"),
        (("jog", "--port", "sim", "--up", "--carriage", "400,0"), "travel"),
        (("jog", "--port", "absent", "--up"), "named machine"),
        (("calibrate", "--machine", "grbl", "--port", "sim"), "terminal"),
        (("resume", "--carriage", "home"), "stayed"),
        (("resume", "--discard", "4"), "no unfinished job 4"),
        (("send", "a.hpgl", "--port", "sim"), r".gcode files"),
        ((*HELLO, "--frame"), "--port"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, cause):
    done = run(*arguments)
    assert (done.status, done.out, done.err.count("\n"), cause in done.err) == (2, "", 1, True)


@posix
def test_keys_jog_and_calibrate(run):
    with at_terminal("jog", "--port", "sim") as answer:
        for prompt, key in ("X0 Y0", "3"), ("10 mm", "\x1b[C"), ("X10 Y0", "\x1b[A"), ("Y10", "o"), ("Y10", "q"):
            answer(prompt, key)
    with at_terminal("calibrate", "--machine", "grbl", "--port", "sim") as answer:
        answer("yes or no", "y\n")
        for prompt, key in ("Now 3", "U"), ("Now 3.5", "\n"), ("marks", "D"), ("Now 3", "\n"), ("Enter.", "\n"):
            answer(prompt, key)
        answer("which F", "2\n")
    profile = penbot.load_machine("grbl")
    assert (profile.origin_mm, profile.pen.levels, profile.axes) == ((10, 10), (3.5, 3), "-x+y")


@posix
def test_a_paused_and_then_killed_process_is_resumed(run):
    arguments = ("write", "It is", "--seed", "1", "--hand", "print", "--machine", "grbl", "--port", "plotter")
    sheet = "--paper", "50x25mm"
    keyboard, terminal = os.openpty()

    def await_stroke(number):
        while not any(one.mark.finished >= number for one in penbot.unfinished_jobs()):
            assert writer.poll() is None
            time.sleep(0.01)

    with emulator(*sheet):
        with start(*arguments, *sheet, "-o", "a.jsonl", "-o", "a.penbot", stdin=terminal) as writer:
            os.write(keyboard, b" ")
            assert any("Paused" in line for line in writer.stderr)
            os.write(keyboard, b"\n")
            await_stroke(2)
            writer.send_signal(signal.SIGKILL)
        assert Path("plotter").exists() and run("resume").status == 0
    os.close(keyboard)
    os.close(terminal)
    meant, seen = strokes_mm("a.jsonl"), strokes_mm("paper.jsonl")
    assert max(farthest_mm(meant, seen), farthest_mm(seen, meant)) < 0.07
    assert len(seen) <= 2 * len(meant) - 2
    assert run("check", "paper.jsonl", "--job", "a.penbot").status == 0


@posix
@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_job_outlasts_the_reader_of_its_output(run, stream):
    with start(*HELLO, "--port", "sim", "--capture", "c.jsonl") as process:
        getattr(process, stream).close()
        assert process.wait(60) == 0
    assert strokes_mm("c.jsonl")
