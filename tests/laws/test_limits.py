"""Limits are kept, and are as docs/limits.md states them."""

import csv
import io
import os
import pkgutil
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import penbot
from benchmarks.file_kinds import INKML, KINDS, LAYOUT, TOUCHES
from penbot.svg.path_data import draws_over

OPEN = {kind.name: kind.open for kind in KINDS}


def test_the_page_of_limits_states_the_constants():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
    rows = re.findall(r"\| ([\d,]+) ?([\w-]*) \| `([\w.]+)` \|", page)
    assert len(rows) == len(re.findall(r"\| \d", page)) - 1  # One is the standard library's.
    assert f"| {csv.field_size_limit():,} |" in page
    stated = {
        name: int(figure.replace(",", "")) * {"MB": 10**6, "kB": 1000}.get(unit, 1) for figure, unit, name in rows
    }
    assert stated == {name: pkgutil.resolve_name(f"penbot.{name}") for name in stated}


@pytest.mark.parametrize("name", OPEN)
def test_a_file_past_its_size_is_refused(tmp_path, monkeypatch, name):
    (tmp_path / name).touch()
    real = os.fstat
    monkeypatch.setattr(os, "fstat", lambda file: os.stat_result([*real(file)[:6], 10**11, *real(file)[7:]]))
    with pytest.raises(penbot.BadInput, match="over the limit"):
        OPEN[name](tmp_path / name)


@pytest.mark.parametrize(
    ("name", "start", "piece", "count", "end", "cause"),
    [
        ("layout.toml", "", "a.", 50_000, "a = 1", "100 parts"),
        ("grbl.toml", "x = {", '"a" . ', 10_000, "a = 1}", "deeply nested"),
        ("ink.jsonl", "", "\r", 1_000_001, "", "1,000,000 lines"),
        ("ink.jsonl", '{"strokes": [[', "[1,1],", 4_000_000, "[1,1]]]}", "4,000,000 points"),
        ("ink.jsonl", '{"strokes": [[', "[1,1],", 2, "", "cut short"),
        ("ink.inkml", "<ink>", "<a/>", 2_000_000, "</ink>", "2,000,000 XML elements"),
        ("ink.inkml", "<ink><trace>1", " ", 1_000_000, "x</trace></ink>", "not a point"),
        ("ink.inkml", INKML.partition("3 0 40")[0] + "3 0 ", "9", 400, "</trace></traceGroup></ink>", "a time"),
        ("font.jhf", "", "12345  1JZ\n", 10_001, "", "10,000 glyphs"),
        ("drawing.svg", '<svg><path stroke="red" d="M0 0', "h1", 5_000_001, '"/></svg>', "5,000,000 segments"),
        ("drawing.svg", "<svg><style>", "a{b:c}", 250_001, "</style></svg>", "style sheets"),
        ("drawing.svg", '<svg><path style="opacity: ', "9", 5000, '"/></svg>', "thousands of digits"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_would_run_away_is_refused(tmp_path, name, start, piece, count, end, cause):
    (tmp_path / name).write_bytes((start + piece * count + end).encode())
    with pytest.raises(penbot.BadInput, match=cause):
        OPEN[name](tmp_path / name)


def test_dots_in_a_layouts_strings_and_comments_are_no_key(tmp_path):
    dots = "a." * 200
    (tmp_path / "a.toml").write_text(LAYOUT.replace('"{{name}}"', f'"""\\"it\'s\n{dots}""" # {dots}'))
    text, drawing = penbot.load_template(tmp_path / "a.toml").boxes
    assert text.text == f"\"it's\n{dots}"
    assert drawing.svg.startswith(b"<svg viewBox")


def test_toml_from_a_web_page_is_read_alike(tmp_path):
    (tmp_path / "a.toml").write_bytes('extends =\xa0"backlash"\r\xa0description = "a\xa0b"\r'.encode())
    rig = penbot.load_rig(tmp_path / "a.toml")
    assert (rig.description, rig.backlash) == ("a\xa0b", penbot.load_rig("backlash").backlash)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_touches_from_a_european_spreadsheet_are_read_alike(tmp_path, encoding):
    (tmp_path / "a.csv").write_bytes(TOUCHES.encode())
    (tmp_path / "b.csv").write_bytes(TOUCHES.translate(str.maketrans(",.-", ";,\u2212")).encode(encoding))
    plain, saved = (OPEN["touches.csv"](tmp_path / name) for name in ("a.csv", "b.csv"))
    assert np.array_equal(plain.sheet_rad, saved.sheet_rad)


@pytest.mark.parametrize("harm", ["header", "bzip2", "label"])
def test_a_damaged_archive_is_refused(tmp_path, harm):
    arrays = {
        "images": np.ones((1, 4, 4)),
        "labels": np.array([0x110000 if harm == "label" else 97], "<u4").view("<U1"),
    }
    with zipfile.ZipFile(
        tmp_path / "a.npz", "w", zipfile.ZIP_BZIP2 if harm == "bzip2" else zipfile.ZIP_STORED
    ) as archive:
        for name, array in arrays.items():
            np.save(file := io.BytesIO(), array)
            archive.writestr(f"{name}.npy", file.getvalue().replace(b"}", b"(" if harm == "header" else b"}"))
    with pytest.raises(penbot.BadInput, match="damaged"):
        OPEN["images.npz"](tmp_path / "a.npz")


@pytest.mark.parametrize("repeated", ["m0 0 {}", "M0,0h{}", "M0 0 l{}", "M0 0c{}", "M0 0 q {} z"])
def test_commands_that_repeat_unspelt_are_counted_without_tracing(repeated):
    data = repeated.format("1 1-.5.5,1e0 2 " * 4000)
    segments = {"h": 24_000, "c": 4000, "q": 6000}.get(repeated[4:].strip()[0], 12_000)
    assert draws_over(segments - 1500, [data])
    assert not draws_over(segments + 1, [data])
