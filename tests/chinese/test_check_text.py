from dataclasses import replace

import pytest

from benchmarks.plotted import check_text
from penbot.grammar.writer import find_writer
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup

TEXT = "今天天气很晴，请在12点前\n把“土豆”送到 Room 48。"
WRITERS = [find_writer("print", seed=0)]


def ink(text=TEXT, joining=None, **setup):
    (page,) = lay_out(text, find_writer("print", seed=3, joining=joining), PageSetup("a5", **setup))
    return page.sample(0.02).trace


def found(trace, text):
    return [
        (fault.kind, fault.character, fault.read_as, fault.line) for fault in check_text(trace, text, WRITERS).faults
    ]


@pytest.mark.parametrize("setup", [{"joining": 1}, {"vertical": True}, {"squared_mm": 9}])
def test_only_the_wrong_characters_are_named(setup):
    wrong = TEXT.replace("晴", "清").replace("土", "士").replace("48", "43")
    assert found(ink(**setup), wrong) == [
        ("misread", "清", "晴", 1),
        ("misread", "士", "土", 2),
        ("misread", "3", "8", 2),
    ]


def test_a_missing_and_an_added_character_are_named():
    text = "我们一起去公园看花。"
    assert found(ink(text), "我们一起去大公园花。") == [("missing", "大", None, 1), ("stray", "园", None, 1)]


def test_a_tablet_may_lie_any_way_under_columns():
    text = "春眠不觉晓，\n处处闻啼鸟。"
    trace = ink(text, vertical=True)
    report = check_text(replace(trace, points_mm=trace.points_mm.conj() * (30 - 40j)), text, WRITERS)
    assert report.passed
    assert report.registration.mirrored
    assert report.registration.turn * (30 + 40j) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("written", ["Hello", ".", "再见"])
def test_other_ink_fails(written):
    assert check_text(ink(written), "你好", WRITERS).verdict == "fail"
