import io
import json
import subprocess
import sys
import zipfile
from dataclasses import astuple, replace

import numpy as np
import pytest

import penbot
from penbot.files import DATA
from penbot.grammar.invent import base_for
from penbot.job import store
from penbot.page.layout import lay_out

CARD = penbot.PageSetup(paper="60x30mm", margin_mm=5)


@pytest.fixture(scope="module")
def job():
    return penbot.write("Hello, world", seed=1)


@pytest.fixture(scope="module")
def two_cards():
    job = penbot.write("Dear Ann\fBye now", seed=2, page=CARD, machine="grbl")
    assert len(job.pages) == 2
    return job


def rewritten(job, path, changes):
    """Store a job with some of its members changed, or left out."""
    with zipfile.ZipFile(io.BytesIO(b"".join(store.format_job(job)))) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            if (content := changes.get(name, bytes)(old.read(name))) is not None:
                new.writestr(name, content)
    return path


def test_every_public_name_resolves():
    assert all(getattr(penbot, name).__name__ == name for name in penbot.__all__)
    assert not hasattr(penbot, "wirte")


def test_fresh_seed_is_kept_and_gives_the_same_job_again():
    first, second = penbot.write("Hello"), penbot.write("Hello")
    assert first.motion.programs[0].lines != second.motion.programs[0].lines
    assert list(store.format_job(penbot.write("Hello", seed=first.seed))) == list(store.format_job(first))


def test_stored_job_gives_the_very_same_outputs(two_cards, tmp_path):
    penbot.save(two_cards, tmp_path / "a.penbot")
    loaded = penbot.load_job(tmp_path / "a.penbot")
    assert (loaded.text, loaded.hand, loaded.profile) == (two_cards.text, two_cards.hand, two_cards.profile)
    assert loaded.to_json() == two_cards.to_json()
    for suffix in ".gcode", ".svg", ".png", ".jsonl", ".penbot":
        before, after = penbot.save(two_cards, tmp_path / f"b{suffix}"), penbot.save(loaded, tmp_path / f"c{suffix}")
        assert [path.read_bytes() for path in before] == [path.read_bytes() for path in after]


def test_job_of_format_1_still_opens_and_draws_its_ink(request):
    job = penbot.load_job(request.path.with_name("format-1.penbot"))
    assert (job.text, job.seed, job.profile.name) == ("Hi", 1, "grbl")
    (trace,) = penbot.send(job, "sim").capture.traces
    landings_mm = job.pages[0].controls_mm[job.pages[0].stroke_starts[:-1], 0]
    assert np.abs(trace.points_mm[trace.stroke_starts[:-1]] - landings_mm).max() < 0.05


def test_pages_are_numbered_except_in_json_lines_and_the_job(two_cards, tmp_path):
    names = ["a.GCODE", "a.inkml.gz", "a.jsonl", "a.penbot"]
    saved = penbot.save(two_cards, *(tmp_path / name for name in names))
    assert [path.name for path in saved] == ["a-1.GCODE", "a-2.GCODE", "a-1.inkml.gz", "a-2.inkml.gz", *names[2:]]
    records = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert [(record["label"], record["page"]) for record in records] == [
        ("Dear", 1),
        ("Ann", 1),
        ("Bye", 2),
        ("now", 2),
    ]


@pytest.mark.parametrize("bad", ["a.pdf", "nowhere/a.png"])
def test_one_bad_output_leaves_no_file(job, tmp_path, bad):
    with pytest.raises(penbot.BadInput, match=r"a\.p"):
        penbot.save(job, tmp_path / "a.svg", tmp_path / bad)
    assert not list(tmp_path.iterdir())


def test_pictures_need_no_machine_to_fit_but_programs_do(tmp_path):
    job = penbot.write("Poster", page=penbot.PageSetup(paper="900x900mm", size_mm=60), seed=1)
    assert (job.duration_s, job.travel_mm) == (None, None)
    assert len(penbot.save(job, tmp_path / "a.svg", tmp_path / "a.jsonl")) == 2
    for name in "a.gcode", "a.penbot":
        with pytest.raises(penbot.BadInput, match="travel"):
            penbot.save(job, tmp_path / name)
    with pytest.raises(penbot.BadInput, match="travel"):
        penbot.send(job, "sim")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"job.json": lambda old: old.replace(b'"format": 1', b'"format": 2', 1)}, "Upgrade"),
        ({"job.json": lambda old: old[:100]}, "damaged"),
        ({"job.json": lambda old: old.replace(b'"up_mm"', b'"upp_mm"')}, "profile"),
        ({"1/pen": lambda old: None}, "missing"),
        ({"1/controls_mm": lambda old: old[:-3]}, "damaged"),
        ({"1/controls_mm": lambda old: b"\xff" * len(old)}, "inconsistent"),
        ({"1/character": lambda old: b"\x01" * len(old)}, "inconsistent"),
        ({"1/stroke_starts": lambda old: b""}, "inconsistent"),
        ({"1/program": lambda old: old + b"G0X1\n"}, "does not match"),
    ],
)
def test_damaged_job_is_refused(job, tmp_path, changes, cause):
    with pytest.raises(penbot.BadInput, match=cause):
        penbot.load_job(rewritten(job, tmp_path / "a.penbot", changes))


def test_truncated_or_oversized_job_is_refused(job, tmp_path, monkeypatch):
    content, path = b"".join(store.format_job(job)), tmp_path / "a.penbot"
    for length in 0, 10, len(content) // 2, len(content) - 1:
        path.write_bytes(content[:length])
        with pytest.raises(penbot.BadInput, match="damaged"):
            penbot.load_job(path)
    path.write_bytes(content)
    monkeypatch.setattr(store, "MAX_JOB_BYTES", len(content) + 1)
    with pytest.raises(penbot.BadInput, match="unpacks to more"):
        penbot.load_job(path)


@pytest.mark.parametrize("line", [b"M104S200", b"$32=1", b"G0X900Y0", b"G0X0Y0\x18", b"G0X0Y0(!)"])
def test_stored_program_is_vetted_whole_before_any_page_is_sent(two_cards, tmp_path, line):
    path = rewritten(two_cards, tmp_path / "a.penbot", {"2/program": lambda old: old.replace(b"G0X0Y0", line)})
    accepted = []
    with pytest.raises(penbot.BadInput):
        penbot.send(penbot.load_job(path), "sim", progress=lambda *counts: accepted.append(counts))
    assert not accepted


def test_real_port_gets_no_guesses(job, two_cards):
    with pytest.raises(penbot.BadInput, match="named machine"):
        penbot.send(job, "loop://")
    with pytest.raises(penbot.BadInput, match="planned for grbl"):
        penbot.send(job, "loop://", machine="grbl-servo")
    with pytest.raises(penbot.BadInput, match="change the sheet"):
        penbot.send(two_cards, "loop://")


@pytest.mark.parametrize("name", ["c.jsonl", "c.inkml"])
def test_fault_on_a_later_page_is_put_on_that_page(two_cards, tmp_path, name):
    capture = penbot.load_capture(*penbot.save(penbot.send(two_cards, "sim").capture, tmp_path / name))
    assert penbot.check_job(capture, two_cards).passed
    first, second = capture.pages
    starts = second.trace.stroke_starts[:-1]
    cut = replace(second.trace, points_mm=second.trace.points_mm[: starts[-1]], stroke_starts=starts, time_s=None)
    findings = penbot.check_job(penbot.Capture((first, replace(second, trace=cut))), two_cards)
    assert set(findings.fault_pages) == {2}
    assert findings.verdicts[:10] == ("pass",) * 10
    assert findings.verdicts[-1] == "fail"
    with pytest.raises(penbot.BadInput, match="every page"):
        penbot.check_job(penbot.Capture((first,)), two_cards)


def test_text_is_checked_across_pages(two_cards):
    capture = penbot.send(two_cards, "sim").capture
    assert penbot.check_expected(capture, "Dear Ann Bye now", hand=two_cards.hand.name).passed
    findings = penbot.check_expected(capture, "Dear Ann Bye bow", hand=two_cards.hand.name)
    assert set(findings.fault_pages) == {2}
    assert all(0 < fault.y_mm < 30 for fault in findings.faults)
    with pytest.raises(penbot.BadInput, match="limit"):
        penbot.check_expected(capture, "word " * 40_001)


def test_job_in_a_hand_file_is_checked_from_another_folder(tmp_path, monkeypatch):
    (tmp_path / "mine.hand").write_bytes(b"penbot hand 1\nextends print\nset slant_deg 12\n")
    monkeypatch.chdir(tmp_path)
    penbot.save(penbot.write("Hi there", hand="mine.hand", seed=1), "a.penbot")
    monkeypatch.chdir(DATA)
    job = penbot.load_job(tmp_path / "a.penbot")
    assert penbot.check_job(penbot.send(job, "sim").capture, job).passed


def rewrites_its_own_ink(job):
    (page,) = lay_out(job.text, job.hand.writer())
    return np.array_equal(page.controls_mm, job.pages[0].controls_mm)


@pytest.mark.parametrize("base", ["print", "cursive"])
def test_random_writer_is_kept_even_if_penbot_would_now_invent_another(tmp_path, monkeypatch, base):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "random").write_text("A file of that name is not the hand.")
    seed = next(seed for seed in range(99) if base_for(seed) == base)
    penbot.save(penbot.write("Hello there", hand="random", seed=seed, variety=0.4), "a.penbot")
    monkeypatch.setattr("penbot.grammar.writer.invent", lambda hand, _: hand)
    job = penbot.load_job("a.penbot")
    assert job.hand.name == "random" and rewrites_its_own_ink(job)
    assert penbot.check_job(penbot.send(job, "sim").capture, job).passed


def test_job_outlives_its_hand_files_and_the_shipped_hands(tmp_path, monkeypatch):
    files = {
        tmp_path / "mine.hand": b"\xef\xbb\xbfpenbot hand 1\r\nextends print\r\n  Extends my base.hand\r\n",
        tmp_path / "my base.hand": b"penbot hand 1\nextends print\nset slant_deg 9\nrule l\n  stroke 0,2 0,0! .6,0\n",
    }
    for path, content in files.items():
        path.write_bytes(content)
    penbot.save(penbot.write("Hello", hand=tmp_path / "mine.hand", seed=1), tmp_path / "a.penbot")
    for path in files:
        path.unlink()
    monkeypatch.setattr("penbot.grammar.handfile.SHIPPED", tmp_path)
    job = penbot.load_job(tmp_path / "a.penbot")
    assert rewrites_its_own_ink(job)
    assert penbot.check_job(penbot.send(job, "sim").capture, job).passed


def test_job_with_no_copy_of_its_hand_is_read_with_the_hand_that_it_names(request):
    hand = penbot.load_job(request.path.with_name("format-1.penbot")).hand
    assert not hand.files
    assert astuple(hand.writer().style) == astuple(penbot.write("a", hand=hand.name).hand.writer().style)


@pytest.mark.parametrize("added", [b"rule\n", b"extends ../other.hand\n"])
def test_damaged_copy_of_the_hand_can_be_replaced(job, tmp_path, added):
    damaged = penbot.load_job(rewritten(job, tmp_path / "a.penbot", {"hand/1.hand": lambda old: old + added}))
    capture = penbot.send(damaged, "sim").capture
    with pytest.raises(penbot.BadInput, match="copy of its hand is damaged"):
        penbot.check_job(capture, damaged)
    assert penbot.check_job(capture, damaged, hand="cursive").passed


@pytest.mark.parametrize(
    ("arguments", "more"), [(["--help"], {"numpy", "pydantic"}), (["write", "Hi", "-o", "a.gcode"], set())]
)
def test_quick_commands_load_no_heavy_library(tmp_path, arguments, more):
    script = f"import sys, penbot.cli; assert not penbot.cli.main({arguments}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not set(done.stdout.splitlines()[-1].split()) & {"numba", "scipy", "PIL", "serial", "rich", *more}
