from dataclasses import replace

import numpy as np
import pytest

from benchmarks.plotted import check_text
from penbot.check.align import align
from penbot.errors import BadInput
from penbot.grammar.writer import find_writer, hand_names
from penbot.ink.trace import Trace

TEXT = "Dear Kitty, visit us at\n48 Mill Road.\n\nIt's just behind the big oak!"
HANDS = [find_writer(name, seed=0) for name in hand_names()]
every_hand = pytest.mark.parametrize("hand", hand_names())


def found(report):
    return [(fault.kind, fault.word, fault.line) for fault in report.faults]


@every_hand
def test_the_right_text_passes_whoever_wrote_it(write, hand):
    report = check_text(write(TEXT, hand, seed=11, size_mm=7.0).capture(), TEXT, HANDS)
    assert report.faults == ()
    assert report.verdicts == ("pass",) * len("".join(TEXT.split()))


@pytest.mark.parametrize("joining", [0.0, 1.0])
def test_the_joining_need_not_be_known(write, joining):
    text = "a bitter wind from the north"
    capture = write(text, joining=joining).capture()
    assert check_text(capture, text, HANDS).faults == ()
    assert found(check_text(capture, text.replace("wind", "wand"), HANDS)) == [("misread", "wand", 1)]


@every_hand
def test_one_wrong_missing_or_added_character_is_named(write, hand):
    page = write(TEXT, hand, seed=12, size_mm=1.5)
    text = TEXT.replace("Dear", "Deark").replace("48", "43").replace("behind", "beind")
    report = check_text(page.capture(), text, [replace(page.writer, seed=0)])
    assert found(report) == [("missing", "Deark", 1), ("misread", "43", 2), ("stray", "beind", 3)]
    assert (report.faults[1].character, report.faults[1].read_as) == ("3", "8")
    eight_mm = page.drawing.lettering.origin_mm[page.drawing.lettering.characters.index("8")]
    assert abs(complex(report.faults[1].x_mm, report.faults[1].y_mm) - eight_mm) < 3


@pytest.mark.parametrize(
    "text",
    [
        "Hello, word",
        "Hello world",
        "Hello. world",
        "Hello, world.",
        "Goodbye",
        "world Hello,",
        "Hello,",
        "x",
        "Hello, world " * 9,
    ],
)
def test_another_text_fails(write, text):
    page = write("Hello, world")
    assert check_text(page.capture(), text, [page.writer]).verdict == "fail"


@every_hand
def test_a_full_stop_too_many_is_stray(write, hand):
    page = write("Go home. I will follow", hand)
    report = check_text(page.capture(), "Go home I will follow", [page.writer])
    assert [(fault.kind, fault.read_as) for fault in report.faults] == [("stray", ".")]


def test_a_lost_line_is_missing_and_the_rest_passes(write):
    page = write("one two\nseven eight")
    report = check_text(page.capture(), "one two\nQUICK 345\nseven eight", [page.writer])
    assert [(fault.kind, fault.character) for fault in report.faults] == [("missing", one) for one in "QUICK345"]


def test_spaces_count_but_line_breaks_do_not(write):
    page = write("go now here and there")
    assert check_text(page.capture(), "go  now\r\nhere and\tthere\n", [page.writer]).passed
    report = check_text(page.capture(), "go nowhere and the re", [page.writer])
    assert [(fault.character, fault.detail) for fault in report.faults] == [
        ("w", "a space follows it"),
        ("e", "no space follows it"),
    ]


@pytest.mark.parametrize("text", ["a", "7", "I\nam", "No."])
def test_very_short_texts_pass(write, text):
    assert check_text(write(text).capture(), text, HANDS).faults == ()


@pytest.mark.parametrize(
    "strokes", [[], [[3 + 3j]], [[0, 50]], [np.random.default_rng(0).normal(size=(300, 2)) @ [3, 3j]]]
)
def test_paper_without_writing_fails(strokes):
    trace = Trace.from_strokes([np.array(stroke, complex) for stroke in strokes])
    assert check_text(trace, "Hello", HANDS[:2]).verdict == "fail"


def test_a_capture_that_sees_no_ink_is_unverified(write):
    report = check_text(replace(write("Hi").capture(), sees="steps"), "Hi", HANDS)
    assert (report.passed, report.verdicts) == (False, ("unverified", "unverified"))


@pytest.mark.parametrize("text", ["", " \n", "a \U0001f600"])
def test_a_text_that_cannot_be_written_is_refused(write, text):
    with pytest.raises(BadInput):
        check_text(write("a").capture(), text, HANDS)


def test_an_invented_writer_needs_no_hand(write):
    report = check_text(write(TEXT, "random", seed=20).capture(), TEXT.replace("48", "46"), HANDS)
    assert found(report) == [("misread", "46", 2)]


def test_alignment_takes_the_fewest_edits_and_keeps_gaps_whole():
    assert align("abcd", "axd") in ([(0, 0), (1, None), (2, 1), (3, 2)], [(0, 0), (1, 1), (2, None), (3, 2)])
    assert align("", "ab") == [(None, 0), (None, 1)]
    long = "".join(np.random.default_rng(0).choice(list("abcdefgh"), 2000))
    pairs = align(long, long[:500] + long[900:])
    gaps = [row for row, seen in pairs if seen is None]
    assert len(gaps) == 400 == gaps[-1] - gaps[0] + 1
