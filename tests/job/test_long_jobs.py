"""Long jobs go a few sheets at a time. Here the batches are made tiny, so that short texts cross their edges."""

import copy
import gzip
import os
import pickle
import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import penbot
from penbot.check import passages
from penbot.check.against_text import check_sheets
from penbot.cli import main
from penbot.firmware.ebb import guard
from penbot.grammar.writer import find_writer
from penbot.ink import spool
from penbot.page import manuscript
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup

CARD = PageSetup("90x45mm", margin_mm=5.0)
LATIN = (
    "We went down to the harbour before breakfast, and watched the boats come in with their lamps still lit.\n\n"
    "Nobody spoke.\f\nThe gulls had it all their own way until seven, when the market opened its doors."
)
CHINESE = "我们在12点以前到了山上，看见A和B两个人。他们说：“今天的天气很好，可以多走一会。”于是大家又向前走了3里。" * 2


@pytest.fixture
def tiny(monkeypatch):
    def shrink():
        monkeypatch.setattr(spool, "HELD_BYTES", 1)
        monkeypatch.setattr(manuscript, "_SECTION_WEIGHT", 40)

    return shrink


@pytest.mark.parametrize(
    ("text", "setup"),
    [
        (LATIN, CARD),
        (LATIN, PageSetup("90x45mm", margin_mm=5.0, fit=True)),
        (CHINESE, PageSetup("45x90mm", margin_mm=5.0, vertical=True)),
        (CHINESE, PageSetup("90x45mm", margin_mm=5.0, squared_mm=10.0)),
    ],
    ids=["latin", "fitted", "columns", "squared"],
)
def test_ink_does_not_depend_on_where_the_sections_end(tiny, text, setup):
    whole = lay_out(text, find_writer(seed=5), setup)
    tiny()
    parts = lay_out(text, find_writer(seed=5), setup)
    assert len(whole) > 1
    for one, other in zip(whole, parts, strict=True):
        assert one.lettering.words() == other.lettering.words()
        np.testing.assert_allclose(one.controls_mm, other.controls_mm, rtol=0, atol=1e-9)
        np.testing.assert_allclose(one.pressure, other.pressure, rtol=0, atol=1e-9)


def test_pages_that_wait_on_the_disk_give_the_same_files(tiny, tmp_path):
    def saved(job):
        paths = penbot.save(job, *(tmp_path / name for name in ("a.penbot", "a.gcode", "a.svg", "a.jsonl.gz")))
        return {path.name: path.read_bytes() for path in paths}

    held = saved(job := penbot.write(LATIN, page=CARD, seed=5))
    tiny()
    loaded = penbot.load_job(tmp_path / "a.penbot")
    assert not isinstance(loaded.pages, tuple)
    assert saved(loaded) == held == saved(pickle.loads(pickle.dumps(loaded)))
    assert gzip.decompress(held["a.jsonl.gz"]).count(b"\n") == len(LATIN.split())
    assert loaded.pages[1:][-1].lettering.words() == job.pages[-1].lettering.words()


def test_more_pages_take_no_more_memory(tiny):
    def kept_bytes(count):
        tracemalloc.start()
        job = penbot.write("\f".join(["We went down to the harbour before breakfast."] * count), page=CARD, seed=5)
        kept = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return kept, job.pages[0].size_bytes

    tiny()
    (few, page_bytes), (many, _) = kept_bytes(3), kept_bytes(15)
    assert many - few < 3 * page_bytes


def test_a_temporary_folder_that_fails_is_named(tiny, monkeypatch, tmp_path):
    tiny()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(penbot.BadInput, match="temporary folder"):
        penbot.write(LATIN, page=CARD)


def test_an_ebb_program_is_rehearsed_alike_in_parts(monkeypatch):
    job = penbot.write("it is", machine="axidraw-v3", seed=5)
    whole = guard.rehearse(program := job.programs()[0], job.plotter)
    monkeypatch.setattr(guard, "_PART_LINES", 1)
    assert len(list(guard.rehearse_parts(program, job.plotter))) > job.pen_lifts
    for name, rows in vars(guard.rehearse(program, job.plotter)).items():
        np.testing.assert_allclose(rows, vars(whole)[name], atol=1e-9)


def test_a_text_is_followed_from_sheet_to_sheet(monkeypatch):
    monkeypatch.setattr(passages, "_VIEWS", [(30, 10)])
    monkeypatch.setattr(passages, "_NEXT_OPENING", 25)
    text = "We went down to the harbour before breakfast\fand watched the boats come in with their lamps still lit"
    first, second = lay_out(text, find_writer("print", seed=5), CARD)
    word_of_stroke = second.lettering.word[second.character[second.stroke_starts[:-1]]]
    traces = [page.sample().trace for page in (first, second.taking(np.flatnonzero(word_of_stroke != 3)))]
    reports = check_sheets(traces, text, [find_writer("print", seed=0)])
    assert [{(fault.kind, fault.word) for fault in one.faults} for one in reports] == [set(), {("missing", "boats")}]


def test_readers_of_a_spool_do_not_move_the_position_that_forks_share(tiny):
    tiny()
    items = [bytes([number]) * 70_000 for number in range(9)]
    kept = spool.Spool(len, items)
    position = os.lseek(kept._file.fileno(), 0, os.SEEK_CUR)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(kept.__getitem__, [*range(9), 3] * 20)) == [*items, items[3]] * 20
    assert os.lseek(kept._file.fileno(), 0, os.SEEK_CUR) == position
    assert list(copy.deepcopy(kept)) == items


def test_many_long_jobs_do_not_use_up_the_descriptors(tiny):
    tiny()
    kept = [spool.Spool(len, ["one", "two", str(number)]) for number in range(300)]
    files = [one._file for one in kept if one._file]
    assert 0 < len(files) <= spool.MOST_FILES
    assert [one[2] for one in kept] == [str(number) for number in range(300)]
    del kept
    assert all(file.closed for file in files)
    assert spool.Spool(len, ["one", "two"])._file


def test_a_temporary_folder_that_fails_does_not_stop_the_machine(tiny, monkeypatch, tmp_path):
    def fail(*_):
        tiny()
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))

    run = penbot.send(penbot.write("i\fl\fi", page=CARD, seed=5), "sim", progress=fail)
    assert [trace.stroke_count for trace in run.capture.traces] == [page.stroke_count for page in run.job.pages]


def test_any_failure_between_pages_says_how_to_go_on(monkeypatch, capsys):
    def fail(*_):
        raise spool.NoRoom("No room.")

    monkeypatch.setattr("penbot.job.merge.record.Clerk.close_page", fail)
    assert main(["write", "i", "--port", "sim"]) == 2
    assert "No room. To go on, run penbot resume" in capsys.readouterr().err
