import io
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import penbot

LETTER = Path(__file__).parents[3] / "shared" / "inputs" / "letter.txt"
HELLO = ("write", "Hello, world", "--seed", "1")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


def records(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def strokes_mm(name):
    return [np.array(stroke)[:, :2] @ [1, 1j] for record in records(name) for stroke in record["strokes"]]


def farthest_mm(strokes, others):
    """How far any point of one ink lies from the lines of another."""
    points = np.concatenate(strokes)[:, None]
    starts, ends = np.concatenate(others), np.concatenate([np.append(one[1:], one[-1]) for one in others])
    steps = ends - starts
    along = np.clip(((points - starts) * steps.conj()).real / np.maximum(np.abs(steps) ** 2, 1e-12), 0, 1)
    return np.abs(points - starts - along * steps).min(axis=1).max()


def start(*arguments, **options):
    command = [sys.executable, "-m", "penbot", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


@contextmanager
def emulator(*options):
    with start("emulate", "--machine", "grbl", "--link", "plotter", "--capture", "paper.jsonl", *options) as process:
        try:
            assert "Listening" in process.stdout.readline()
            yield
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0
    assert not Path("plotter").is_symlink()


@pytest.mark.parametrize(
    "options", [(), ("--machine", "grbl-servo", "--paper", "a6", "--rotate", "90", "--origin", "2cm,10")]
)
def test_paper_shows_the_ink_that_every_output_holds(run, options):
    outputs = ("-o", "a.png", "-o", "a.jsonl", "-o", "a.gcode", "--capture", "c.jsonl")
    done = run(*HELLO, *options, *outputs, "--port", "sim", "--check", "--json")
    figures = json.loads(done.out)
    assert (done.status, figures["check"]["passed"], figures["check"]["faults"]) == (0, True, [])
    assert "100%" in done.err
    assert ("top edge towards -X" in done.err) == bool(options)

    meant, seen = strokes_mm("a.jsonl"), strokes_mm("c.jsonl")
    assert [record["label"] for record in records("a.jsonl")] == ["Hello,", "world"]
    assert len(records("c.jsonl")) == figures["pages"] == figures["seed"] == 1
    assert max(farthest_mm(meant, seen), farthest_mm(seen, meant)) < 0.05
    assert figures["pen_lifts"] == len(seen)
    assert figures["ink_mm"] == pytest.approx(sum(np.abs(np.diff(one)).sum() for one in seen), rel=0.02)
    assert figures["duration_s"] == pytest.approx(figures["run_s"], rel=0.05)

    image = Image.open("a.png")
    rows, columns = np.nonzero(np.asarray(image.convert("L")) < 128)
    dark_mm = (columns + 0.5 + 1j * (rows + 0.5)) * 25.4 / image.info["dpi"][0]
    assert max(farthest_mm([dark_mm], seen), farthest_mm(seen, list(dark_mm[:, None]))) < 0.35


def test_exported_gcode_and_stored_job_draw_what_write_drew(run):
    run(*HELLO, "--port", "sim", "--capture", "write.jsonl", "-o", "a.gcode", "-o", "a.penbot")
    assert run("send", "a.gcode", "--port", "sim", "--capture", "gcode.jsonl").status == 0
    assert run("send", "a.penbot", "--port", "sim", "--capture", "job.jsonl", "--check").status == 0
    for name in "gcode.jsonl", "job.jsonl":
        assert np.allclose(np.concatenate(strokes_mm(name)), np.concatenate(strokes_mm("write.jsonl")), atol=0.002)


@pytest.mark.parametrize("rig", ["lost-steps", "dry-pen"])
def test_faulty_rig_fails_and_names_characters(run, rig):
    done = run(*HELLO, "--port", "sim", "--rig", rig, "--check", "-o", "a.penbot", "--capture", "c.inkml")
    assert done.status == 1
    assert re.search(r'"[Helo]" in "Hello,"', done.out)
    again = run("check", "c.inkml", "--job", "a.penbot", "--json")
    found = json.loads(again.out)["check"]
    assert (again.status, found["passed"]) == (1, False)
    assert {fault["word"] for fault in found["faults"]} >= {"Hello,"}


def test_good_capture_passes_only_against_the_right_text(run):
    run(*HELLO, "--port", "sim", "--capture", "c.jsonl.gz")
    assert run("check", "c.jsonl.gz", "--expect", "Hello, world").status == 0
    wrong = run("check", "c.jsonl.gz", "--expect", "Hello, would")
    assert wrong.status == 1
    assert '"u" in "would"' in wrong.out


@pytest.mark.skipif(not LETTER.exists(), reason="needs the shared folder beside the checkout")
def test_bench_letter_is_written_captured_and_passes(run):
    done = run("write", "-f", LETTER, "--seed", 1, "--machine", "grbl-servo", "--port", "sim", "--check", "--json")
    found = json.loads(done.out)["check"]
    assert (done.status, found["passed"], found["characters"]) == (0, True, len("".join(LETTER.read_text().split())))


def test_argument_windows_file_and_stdin_give_the_same_ink(run, monkeypatch):
    text = "[b]50% {off}\n<a> & (M3)"
    content = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode() + b"\r\n"
    Path("text.txt").write_bytes(content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    for number, source in enumerate([(text,), ("-f", "text.txt"), ("-f", "-")]):
        assert run("write", *source, "--seed", 1, "-o", f"{number}.jsonl").status == 0
    assert records("0.jsonl") == records("1.jsonl") == records("2.jsonl")
    assert [record["label"] for record in records("0.jsonl")] == text.split()


def test_size_paper_and_margin_shape_the_ink(run):
    run(
        "write", "max " * 12, "--seed", 1, "--size", "0.5cm", "--paper", "120x150mm", "--margin", "1in", "-o", "a.jsonl"
    )
    points_mm = np.concatenate(strokes_mm("a.jsonl"))
    assert 25.4 <= points_mm.real.min() < 32 and 70 < points_mm.real.max() <= 120 - 25.4
    heights_mm = [np.ptp(np.concatenate(record["strokes"])[:, 1]) for record in records("a.jsonl")]
    assert np.median(heights_mm) == pytest.approx(5, rel=0.3)


SIM = ("--port", "sim", "-o", "a.png")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("write", "Hi ☃", *SIM), 2, "☃"),
        (("write", " \n", *SIM), 2, "empty|nothing|no text"),
        (("write", *SIM), 2, "no text"),
        (("write", "-f", "absent.txt", *SIM), 2, "absent.txt"),
        (("write", "-f", "latin.txt", *SIM), 2, "UTF-8"),
        (("write", "-f", "text.gcode", "-o", "./text.gcode"), 2, "overwritten"),
        ((*HELLO, *SIM, "--origin", "400,400"), 2, "travel"),
        ((*HELLO, "-o", "a.png", "-o", "a.gcode", "--origin", "400,400"), 2, "travel"),
        ((*HELLO, *SIM, "--machine", "typo.toml"), 2, "feed_mm_mn"),
        ((*HELLO, *SIM, "--machine", "nope"), 2, "grbl-servo"),
        ((*HELLO, *SIM, "--rig", "nope"), 2, "dry-pen"),
        ((*HELLO, *SIM, "--hand", "nope"), 2, "print"),
        ((*HELLO, *SIM, "--size", "big"), 2, "not a length"),
        ((*HELLO, *SIM, "--origin", "5"), 2, "X,Y"),
        ((*HELLO, *SIM, "--rotate", "nan"), 2, "degrees"),
        ((*HELLO, *SIM, "--variety", "nan"), 2, "between 0 and 1"),
        ((*HELLO, *SIM, "--pen-width", "0"), 2, "pen width"),
        ((*HELLO, *SIM, "--seed", "x"), 2, "--seed"),
        ((*HELLO, *SIM, "--sise", "3"), 2, "--sise"),
        ((*HELLO, *SIM, "-o", "a.pdf"), 2, r"\.gcode"),
        ((*HELLO, *SIM, "--capture", "nowhere/c.jsonl"), 2, "nowhere"),
        ((*HELLO, *SIM, "--capture", "a.png"), 2, "two outputs"),
        ((*HELLO, "--check", "-o", "a.png"), 2, "--port sim"),
        ((*HELLO, "--port", "absent", "-o", "a.png"), 2, "named machine"),
        ((*HELLO, "--port", "absent", "--machine", "grbl", "-o", "a.png"), 3, "absent"),
        ((*HELLO, "--port", "absent", "--machine", "grbl", "--capture", "c.jpg"), 2, "No camera"),
        ((*HELLO, "--port", "absent", "--machine", "grbl", "--rig", "ideal"), 2, "real port"),
        (("send", "hot.gcode", "--port", "sim", "--capture", "c.jsonl"), 2, "line 2.*heater"),
        (("send", "hot.gcode", "--port", "absent"), 2, "named machine"),
        (("send", "hot.gcode", "--port", "sim", "--check"), 2, r"\.penbot"),
        (("send", "hot.gcode", "--port", "sim", "--origin", "5,5"), 2, "never moves"),
        (("send", "hot.gcode"), 2, "--port"),
        (("check", "c.jsonl"), 2, "--expect"),
        (("check", "absent.jsonl", "--expect", "Hi"), 2, "absent.jsonl"),
        (("wirte",), 2, "wirte"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(run, tmp_path, arguments, status, cause):
    files = {
        "latin.txt": b"caf\xe9",
        "text.gcode": b"Hello",
        "typo.toml": b'extends = "grbl"\nfeed_mm_mn = 100\n',
        "hot.gcode": b"G21\nM104 S200\n",
    }
    for name, content in files.items():
        Path(name).write_bytes(content)
    done = run(*arguments)
    assert (done.status, done.out) == (status, "")
    assert re.fullmatch(f"penbot: .*({cause}).*\n", done.err)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_version_and_machines(run):
    assert run("--version").out == f"penbot {penbot.__version__}\n"
    listed = run("machines").out.split("\n\n")[0]
    assert [line.split()[0] for line in listed.splitlines()] == penbot.profile_names()


@posix
def test_real_port_draws_the_job_but_cannot_vouch_for_the_ink(run):
    import serial

    on_port = ("write", "Hi", "--seed", "1", "--machine", "grbl", "--port", "plotter", "-o", "a.penbot")
    with emulator():
        with serial.Serial("plotter", exclusive=True):
            busy = run(*on_port)
        assert (busy.status, "in use" in busy.err, Path("a.penbot").exists()) == (3, True, False)
        done = run(*on_port, "--check", "--json")
    found = json.loads(done.out)["check"]
    assert (done.status, found["passed"], found["verdict"]) == (1, False, "unverified")
    assert run("check", "paper.jsonl", "--job", "a.penbot").status == 0


@posix
def test_second_page_waits_for_its_sheet_and_ctrl_c_stops_it(run):
    keyboard, terminal = os.openpty()
    arguments = ("write", "o\f" + "many words " * 20, "--seed", "1", "--paper", "100x50mm", "--margin", "5")
    arguments += ("--machine", "grbl", "--port", "plotter", "-o", "a.jsonl")
    with emulator(), start(*arguments, stdin=terminal) as writer:
        assert any("page 2. Then press Enter" in line for line in writer.stderr)
        os.write(keyboard, b"\n")
        time.sleep(2)
        writer.send_signal(signal.SIGINT)
        assert writer.wait(20) == 130
        assert writer.stderr.read().endswith("Stopped before the end. To go on, run penbot resume.\n")
    os.close(keyboard)
    os.close(terminal)
    meant, seen = strokes_mm("a.jsonl"), strokes_mm("paper.jsonl")
    shift_mm = seen[0][0] - meant[0][0]  # The emulator has a sheet of another size.
    assert farthest_mm([stroke - shift_mm for stroke in seen], meant) < 0.05
    assert 0 < len(seen) < len(meant)
