import json
import string
from dataclasses import replace

import numpy as np
import pytest

from penbot.check.against_job import check_drawing
from penbot.check.nearest import NONE, nearest_within
from penbot.errors import BadInput
from penbot.grammar.writer import hand_names
from penbot.ink.drawing import NO_CHARACTER, Lettering
from penbot.ink.trace import Trace

TEXT = "Hello, world\nfifty little jugs"
ASCII = " ".join(string.printable[first : min(first + 8, 94)] for first in range(0, 94, 8))
every_hand = pytest.mark.parametrize("hand", [*hand_names(), "random"])


def found(report):
    return [(fault.kind, fault.index) for fault in report.faults]


@every_hand
@pytest.mark.parametrize(("size_mm", "variety"), [(1.5, 1.0), (20.0, 0.0)])
def test_sound_writing_passes(write, hand, size_mm, variety):
    page = write(f"{TEXT} {ASCII}", hand, seed=5, size_mm=size_mm, variety=variety)
    report = check_drawing(page.capture(), page.drawing, page.writer)
    assert report.faults == ()
    assert report.passed
    assert set(report.verdicts) == {"pass"}


@every_hand
def test_each_kind_of_fault_is_named(write, hand):
    page = write(TEXT, hand)
    lettering = page.drawing.lettering
    labels = (*lettering.characters[:23], "k", *lettering.characters[24:])  # The "u" of "jugs".
    trace = page.spoilt(lambda piece, row: None if row == 1 else piece + (0.4 + 0.4j) * (row == 10))
    report = check_drawing(trace, replace(page.drawing, lettering=replace(lettering, characters=labels)), page.writer)
    assert found(report) == [("missing", 1), ("displaced", 10), ("misread", 23)]
    assert [(fault.character, fault.word, fault.line) for fault in report.faults] == [
        ("e", "Hello,", 1),
        ("d", "world", 1),
        ("k", "jkgs", 2),
    ]
    assert report.faults[2].read_as in ("u", "U")
    for fault in report.faults:
        assert abs(complex(fault.x_mm, fault.y_mm) - lettering.origin_mm[fault.index]) < 8
    assert [row for row, verdict in enumerate(report.verdicts) if verdict == "fail"] == [1, 10, 23]
    assert json.loads(json.dumps(report.to_json()))["faults"][0]["word"] == "Hello,"
    assert str(report.faults[0]).startswith('missing: "e" in "Hello," (line 1, ')


def test_lost_steps_fail_everything_after_them(write):
    page = write(TEXT)
    report = check_drawing(page.spoilt(lambda piece, row: piece + 0.6 * (row >= 11)), page.drawing, page.writer)
    assert found(report) == [("displaced", row) for row in range(11, 26)]


def test_a_short_skip_of_the_pen_is_missing_ink(write):
    page = write("oOo", size_mm=5.0)
    middle_mm = page.spoilt(lambda piece, row: piece if row == 1 else None).points_mm
    gap_mm = middle_mm[middle_mm.imag.argmin()]
    strokes = []
    for stroke in page.drawing.sample(0.0005).trace.strokes():
        inked = np.flatnonzero(np.abs(stroke - gap_mm) > 0.3)
        strokes += np.split(stroke[inked], np.flatnonzero(np.diff(inked) > 1) + 1)
    assert found(check_drawing(Trace.from_strokes(strokes), page.drawing, page.writer)) == [("missing", 1)]


def test_order_and_direction_of_strokes_do_not_matter(write):
    page = write(TEXT)
    backwards = Trace.from_strokes([stroke[::-1] for stroke in page.capture().strokes()[::-1]])
    assert check_drawing(backwards, page.drawing, page.writer).passed


def test_stray_ink_is_put_down_to_a_character_only_when_near_one(write):
    page = write("H")
    trace = page.capture()
    edge_mm = trace.points_mm[trace.points_mm.real.argmax()]
    strokes = [*trace.strokes(), edge_mm + np.array([0.5, 1.5]), np.array([90 + 90j])]
    assert found(check_drawing(Trace.from_strokes(strokes), page.drawing, page.writer)) == [
        ("stray", 0),
        ("stray", None),
    ]


def test_blank_paper_fails_every_character(write):
    page = write(TEXT)
    assert found(check_drawing(Trace.from_strokes([]), page.drawing, page.writer)) == [
        ("missing", row) for row in range(26)
    ]


@pytest.mark.parametrize("sees", ["steps", "joints"])
def test_a_capture_that_sees_no_ink_can_fail_but_never_pass(write, sees):
    page = write(TEXT)
    sparse = replace(Trace.from_strokes([page.capture().points_mm[::25]]), sees=sees)
    report = check_drawing(sparse, page.drawing, page.writer)
    assert (report.passed, report.verdict, set(report.verdicts)) == (False, "unverified", {"unverified"})
    report = check_drawing(replace(sparse, points_mm=sparse.points_mm + 1), page.drawing, page.writer)
    assert (report.verdict, set(report.verdicts) - {"unverified"}) == ("fail", {"fail"})


def test_a_drawing_without_lettering_is_checked_by_its_path(write):
    page = write("a b")
    plain = replace(page.drawing, character=np.full_like(page.drawing.character, NO_CHARACTER), lettering=Lettering())
    assert check_drawing(page.capture(), plain, None).passed
    report = check_drawing(page.spoilt(lambda piece, row: piece if row else None), plain, None)
    assert set(found(report)) == {("missing", None)}


@pytest.mark.parametrize("points", [[0, 1e12], [0, np.nan], [0, 9e4] * 9])
def test_an_absurd_capture_is_refused(write, points):
    page = write("a")
    with pytest.raises(BadInput, match="millimetres"):
        check_drawing(Trace.from_strokes([np.array(points, complex)]), page.drawing, page.writer)


def test_the_grid_finds_what_a_full_search_finds():
    targets, queries = np.random.default_rng(0).uniform(-10, 10, (2, 400, 2)) @ np.array([1, 1j])
    nearest, least = nearest_within(targets, queries, 0.5), np.abs(queries[:, None] - targets).min(axis=1)
    hit, slack = nearest != NONE, 0.5 / 8 * np.sqrt(2)
    assert hit[least < 0.5 - slack].all()
    assert not hit[least > 0.5].any()
    assert (np.abs(targets[nearest] - queries)[hit] <= least[hit] + slack).all()
