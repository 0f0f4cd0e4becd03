import json
import random
import subprocess
import sys
import zipfile
from io import BytesIO
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

import penbot
from penbot.errors import BadInput
from penbot.grammar.square import CELL, CELL_FOOT, is_square
from penbot.grammar.writer import find_writer
from penbot.ink import bezier
from penbot.ink.raster import drawing_png
from penbot.job.store import format_job, load_job
from penbot.page.layout import lay_out, lay_out_for_pen
from penbot.page.setup import PageSetup

PROSE = (
    "\u3000\u3000今天是2027年1月12日，晴。他说：“一笔一画都不能急。”我问：“您练了多少年？”“四十年了……”\n"
    "我用Python写了程序——它像人一样写字（每分钟30个）。读过《红楼梦》、列夫·托尔斯泰；“Practice makes perfect”，对！"
)
SETUPS = {
    "lines": {},
    "ruled": {"ruled_mm": 9},
    "right": {"align": "right", "valign": "bottom"},
    "columns": {"vertical": True},
    "ruled columns": {"vertical": True, "ruled_mm": 10, "align": "center"},
    "squared": {"squared_mm": 8, "row_gap_mm": 2},
    "squared columns": {"squared_mm": 7, "vertical": True, "align": "right", "valign": "middle"},
}
each_setup = pytest.mark.parametrize("setup", SETUPS.values(), ids=SETUPS)


def write(text, hand="cursive", seed=1, **setup):
    return lay_out(text, find_writer(hand, seed=seed), PageSetup(**setup))


def lines_of(pages):
    return [
        "".join(np.array(page.lettering.characters)[page.lettering.line == line])
        for page in pages
        for line in range(page.lettering.line[-1] + 1)
    ]


def inks_mm(page):
    samples = page.sample()
    owner = page.character[samples.segment]
    return [samples.trace.points_mm[owner == index] for index in range(len(page.lettering.characters))]


def boxes_mm(page):
    """(characters, 4) left, top, right, bottom."""
    return np.array([(ink.real.min(), ink.imag.min(), ink.real.max(), ink.imag.max()) for ink in inks_mm(page)])


def cells_of(page):
    """The column and the row in which the middle of each character lies."""
    boxes, grid = boxes_mm(page), page.sheet.grid
    middles_mm = (boxes[:, :2] + boxes[:, 2:]) / 2
    return [tuple(cell) for cell in ((middles_mm - grid.corner_mm) // grid.step_mm).astype(int).tolist()]


@each_setup
def test_every_character_is_written_inside_the_margins_and_touches_no_other(setup):
    setup = {"paper": "80x70", "margin_mm": 5, **setup}
    pages = write(PROSE, **setup)
    assert len(pages) > 1
    assert "".join(lines_of(pages)) == "".join(PROSE.split())
    left_mm, top_mm, right_mm, bottom_mm = PageSetup(**setup).area
    for page in pages:
        boxes, text = boxes_mm(page), page.lettering
        assert (boxes[:, :2] >= (left_mm + 0.25, top_mm + 0.25)).all()
        assert (boxes[:, 2:] <= (right_mm - 0.25, bottom_mm - 0.25)).all()
        points = bezier.point_at(page.controls_mm[:, None], np.linspace(0, 1, 16)).ravel()
        near = KDTree(np.stack([points.real, points.imag], axis=1)).query_pairs(0.25, output_type="ndarray")
        near = page.character[near // 16]
        for one, other in np.unique(near[near[:, 0] != near[:, 1]], axis=0):
            pair = text.characters[one] + text.characters[other]
            assert pair == "——" or (pair.isascii() and text.word[one] == text.word[other]), pair


@each_setup
def test_lines_break_by_the_rules(setup):
    chance = random.Random(4)
    endings = ["，", "。", "。”", "、", "……", "——", "？", "：“丁”", "（人）", "《十》，", "12%", "ok，", '"人"', "·人"]
    text = "".join("丁人十"[: chance.randint(1, 3)] + chance.choice(endings) for _ in range(130))
    lines = lines_of(write(text, paper="75x75", margin_mm=5, **setup))
    assert "".join(lines) == text
    assert len(lines) > 35
    for line, following in pairwise(lines):
        assert following[0] not in "，。”、？：）》%·2k"
        assert line[-1] not in "“（《"
        assert line[-1] + following[0] not in ("……", "——")
        assert line.count('"') % 2 == 0


@pytest.mark.parametrize(
    "text", ["！" * 40, "“" * 30 + "丁", "…" * 21, "丁" + "w" * 60 + "丁", "丁" + "7" * 41, "\u3000" * 30 + "丁"]
)
@pytest.mark.parametrize("setup", [{}, {"vertical": True}, {"squared_mm": 8}], ids=["lines", "columns", "squared"])
def test_text_with_nowhere_to_break_is_kept_on_the_sheet(text, setup):
    pages = write(text, paper="50x50", margin_mm=4, **setup)
    assert "".join(lines_of(pages)) == text.strip()
    boxes = np.concatenate([boxes_mm(page) for page in pages])
    assert boxes.min() > 4 and boxes.max() < 46


def test_a_run_of_chinese_is_one_word_a_line():
    assert write("我用Python写字，“好”。 再见")[0].lettering.words() == ["我用", "Python", "写字，“好”。", "再见"]
    (page,) = write("人" * 30, paper="a6")
    assert page.lettering.words() == lines_of([page])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("说“I don’t”", ["说“", "I", "don’t", "”"]),
        ("‘it’s ok’人", ["‘", "it’s", "ok", "’人"]),
        ("人 “so” a—b wait…", ["人", "“so”", "a—b", "wait…"]),
        ("人\n“……”", ["人", "“……”"]),
    ],
)
def test_shared_marks_follow_their_context(text, words):
    assert write(text)[0].lettering.words() == words


def test_chinese_dots_and_dashes_take_two_cells_at_mid_height():
    (page,) = write("国……国——国")
    boxes, cell_mm = boxes_mm(page), CELL * 2.5
    middles_mm = boxes[:, 1::2].mean(axis=1)
    for first in 1, 4:
        assert 1.5 < (boxes[first + 1, 2] - boxes[first, 0]) / cell_mm < 2.1
        assert middles_mm[first : first + 2] == pytest.approx(middles_mm[first - 1], abs=0.15 * cell_mm)


def test_latin_slants_and_hanzi_do_not(tmp_path):
    hand = tmp_path / "leaning.hand"
    hand.write_text("penbot hand 1\nextends print\nset slant_deg 30\n")
    (page,) = write("十l" * 8, hand=hand)
    leans = []
    for ink in inks_mm(page):
        top, foot = ink[ink.imag.argmin()], ink[ink.imag.argmax()]
        leans.append(np.degrees(np.arctan2((top - foot).real, (foot - top).imag)))
    assert abs(np.mean(leans[::2])) < 8
    assert np.mean(leans[1::2]) > 20


def test_a_line_is_not_typeset_and_an_indent_is_two_cells():
    (page,) = write("\u3000\u3000" + "国" * 40)
    origins_mm, line = page.lettering.origin_mm, page.lettering.line
    assert origins_mm[0].real - origins_mm[line == 1][0].real == pytest.approx(2 * CELL * 2.5, abs=2.5)
    assert 0.1 < np.diff(origins_mm[line == 0].real).std() < 1
    assert 0.05 < origins_mm[line == 0].imag.std() < 1.5


@each_setup
def test_a_square_character_lies_in_the_cell_that_its_origin_gives(setup):
    (page,) = write("国家，一人（口）" * 4, **setup)
    text = page.lettering
    for character, ink, origin_mm, size_mm in zip(
        text.characters, inks_mm(page), text.origin_mm, text.x_height_mm, strict=True
    ):
        assert is_square(character)
        if character not in "（）":  # A column turns these, with their origins.
            ink = (ink - origin_mm).conj() / size_mm + 1j * CELL_FOOT
            assert -0.2 < min(ink.real.min(), ink.imag.min()) < max(ink.real.max(), ink.imag.max()) < CELL + 0.2


def test_hanzi_stand_between_the_rules():
    (page,) = write("国家草率" * 20, ruled_mm=9)
    boxes = boxes_mm(page)
    above = np.searchsorted(page.sheet.rules_mm, boxes[:, 1::2] + (0.3, -0.3))
    assert (above == page.lettering.line[:, None]).all()


def test_columns_run_down_from_the_right_with_their_own_marks():
    (page,) = write("一国。国——国12国Hello国\n国", vertical=True)
    boxes = boxes_mm(page)
    (widths, heights), (x, y) = (boxes[:, 2:] - boxes[:, :2]).T, (boxes[:, 2:] + boxes[:, :2]).T / 2
    assert x[0] > 180 and x[-1] < x[0] - CELL * 2.5
    assert (np.diff(np.delete(y, [8, -1])) > 0).all()
    assert widths[0] > 3 * heights[0], "一 stays level"
    assert x[2] > x[1] + 0.8 and y[2] - boxes[1, 3] < boxes[3, 1] - y[2], "the stop is at the top right"
    assert heights[4] > 5 * widths[4], "the dash is turned"
    assert x[7] < x[8] and abs(y[7] - y[8]) < 1, "a short number stands across the column"


def test_columns_turn_quotes_into_corner_brackets():
    quoted, cornered = (write(text, vertical=True)[0] for text in ("“人‘口’”", "『人「口」』"))
    assert quoted.lettering.words() == ["“人‘口’”"]
    assert np.array_equal(quoted.controls_mm, cornered.controls_mm)


GRID = {"paper": "a6", "squared_mm": 8, "row_gap_mm": 3, "grid_at_mm": (11, 7), "cells": (5, 6)}


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("\u3000\u3000人口丁十", "20 30 40 01"),
        ("2027年", "00 00 10 10 20"),
        ("人口丁十大。人", "00 10 20 30 40 40 01"),
        ("人口丁十大。”人", "00 10 20 30 40 40 40 01"),
        ("人口丁十“大", "00 10 20 30 01 11"),
        ("人：“口。”丁", "00 10 10 20 30 30 40"),
        ("人口丁十……", "00 10 20 30 01 11"),
        ("人\n\n口", "00 02"),
    ],
)
def test_squared_paper_is_filled_as_schools_teach(text, cells):
    (page,) = write(text, **GRID)
    assert " ".join(f"{column}{row}" for column, row in cells_of(page)) == cells


def test_squared_paper_in_columns_and_aligned():
    assert cells_of(write("人口丁十大小山", **GRID, vertical=True)[0])[::6] == [(4, 0), (3, 0)]
    assert cells_of(write("人口丁", **GRID, align="center", valign="bottom")[0]) == [(1, 5), (2, 5), (3, 5)]


@pytest.mark.parametrize("vertical", [False, True])
def test_hanzi_keep_within_their_printed_cells(vertical):
    (page,) = write("藏一赢了川。疆" * 4, **GRID, vertical=vertical, size_mm=2.85)
    grid = page.sheet.grid
    within_mm = boxes_mm(page) - np.tile(grid.corner_mm + np.array(cells_of(page)) * grid.step_mm, 2)
    assert within_mm.min() > 0.25 and within_mm.max() < 7.75


def test_the_grid_is_shown_and_stored_but_not_drawn(tmp_path):
    job = penbot.write("人", seed=1, page=PageSetup(**GRID))
    (page,) = job.pages
    assert page.stroke_count <= 2
    shade = 255 - np.array(Image.open(BytesIO(drawing_png(page))).convert("L"), int)
    assert 15 < shade[220, 190] < 60, "between two cells"
    assert shade[165, 190] == shade[220, 230] == shade[0, 0], "in the gap between rows, and in a cell"

    path, older = tmp_path / "new.penbot", tmp_path / "older.penbot"
    path.write_bytes(b"".join(format_job(job)))
    assert load_job(path).pages[0].sheet == page.sheet
    with zipfile.ZipFile(path) as new, zipfile.ZipFile(older, "w") as old:
        manifest = json.loads(new.read("job.json"))
        del manifest["pages"][0]["grid"]
        for name in new.namelist():
            old.writestr(name, json.dumps(manifest) if name == "job.json" else new.read(name))
    assert load_job(older).pages[0].sheet.grid is None


@pytest.mark.parametrize("vertical", [False, True])
def test_fit_shrinks_chinese_to_one_sheet(vertical):
    setup = PageSetup(paper="a7", fit=True, vertical=vertical)
    pages, size_mm = lay_out_for_pen(PROSE * 2, find_writer(seed=1), setup, 0.35)
    assert len(pages) == 1 and 1.2 < size_mm < 2.5


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        ({"row_gap_mm": 2}, "needs squared paper"),
        ({"squared_mm": 8, "ruled_mm": 8}, "only one"),
        ({"squared_mm": 8, "size_mm": 4}, "at most 2.85 mm"),
        ({"squared_mm": 8, "cells": (30, 5)}, "don't fit"),
        ({"squared_mm": 8, "cells": (0, 5)}, "number of cells"),
        ({"squared_mm": 8, "grid_at_mm": (200, 10)}, "don't fit"),
        ({"squared_mm": float("nan")}, "side of a cell"),
        ({"squared_mm": 8, "cells": (2, 2), "fit": True}, "can't shrink"),
        ({"line_spacing_mm": 5}, "at least 7 mm"),
    ],
)
def test_impossible_pages_are_refused(setup, cause):
    with pytest.raises(BadInput, match=cause):
        write("人口丁十大", **setup)


def test_the_command_sets_chinese_without_unicode_tables(tmp_path):
    options = [
        "--squared",
        "8",
        "--row-gap",
        "2",
        "--grid-at",
        "10,20",
        "--cells",
        "4x5",
        "--vertical",
        "-o",
        "a.penbot",
    ]
    command = [sys.executable, "-X", "importtime", "-m", "penbot", "write", "你好，penbot。“丁。”" * 2, *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True)
    assert "penbot.page.chinese" in done.stderr and "uniseg" not in done.stderr
    grid = load_job(tmp_path / "a.penbot").pages[0].sheet.grid
    assert (grid.corner_mm, grid.step_mm, grid.counts) == ((10, 20), (10, 8), (4, 5))
