import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from penbot.errors import BadInput
from penbot.grammar.writer import find_writer, hand_names
from penbot.page.layout import lay_out_for_pen
from penbot.page.setup import PageSetup
from penbot.page.text import MOST_CHARACTERS
from penbot.page.units import parse_lengths_mm
from tests.ink.pictures import render

HANDS = [*hand_names(), "random"]
PROSE = "Just a jolly good day for flying the big kite high over quiet fields, so bring Ågot along. "
TEXTS = st.lists(
    st.sampled_from(["jiffy", "Wolf", "ỆỖ", "gjy_", "(Ąą)", "—", "i", "W" * 30, "fj" * 30, " ", " ", "\n", "\t", "\f"]),
    max_size=14,
).map(lambda parts: "".join(parts) + "Jy")


@pytest.mark.parametrize("hand", HANDS)
@settings(max_examples=14, derandomize=True, deadline=None, database=None)
@given(
    text=TEXTS,
    seed=st.integers(0, 10**6),
    size_mm=st.floats(1, 40),
    room=st.tuples(st.floats(7, 60), st.floats(11, 60)),
    margins_mm=st.tuples(*[st.floats(0, 40)] * 4),
    align=st.sampled_from(["left", "center", "right"]),
    valign=st.sampled_from(["top", "middle", "bottom"]),
    spacing=st.sampled_from([None, "ruled_mm", "line_spacing_mm"]),
    pen_share=st.floats(0.01, 1),
)
def test_all_of_the_text_lies_inside_the_margins(
    hand, text, seed, size_mm, room, margins_mm, align, valign, spacing, pen_share
):
    pen_mm, (top, right, bottom, left) = min(5, pen_share * size_mm), margins_mm
    width_mm, height_mm = round(left + right + room[0] * size_mm, 3), round(top + bottom + room[1] * size_mm, 3)
    pitch = {spacing: 2.5 * size_mm} if spacing else {}
    setup = PageSetup(f"{width_mm}x{height_mm}", margins_mm, size_mm, align=align, valign=valign, **pitch)
    pages = lay_out_for_pen(text, find_writer(hand, seed=seed), setup, pen_mm).pages
    assert "".join(word for page in pages for word in page.lettering.words()) == "".join(text.split())
    for page in pages:
        assert set(page.character) == set(range(len(page.lettering.characters)))
        points_mm = page.sample().trace.points_mm
        assert left + pen_mm / 2 <= points_mm.real.min() <= points_mm.real.max() <= width_mm - right - pen_mm / 2
        assert top + pen_mm / 2 <= points_mm.imag.min() <= points_mm.imag.max() <= height_mm - bottom - pen_mm / 2


def test_picture_of_a_wide_pen_leaves_the_margins_clean():
    setup = PageSetup("120x90", 10, 12, align="right", valign="bottom")
    for page in lay_out_for_pen("jiffy" * 5, find_writer(seed=1), setup, 5).pages:
        grey = np.asarray(render(page, 5, px_per_mm=4).convert("L"))
        assert (grey < 240).sum() == (grey[40:-40, 40:-40] < 240).sum() > 0


@pytest.mark.parametrize(
    ("setup", "size_mm"),
    [
        ({"paper": " A5"}, (148, 210)),
        ({"paper": "a5", "landscape": True}, (210, 148)),
        ({"paper": "DL", "landscape": True}, (220, 110)),
        ({"paper": "Index card"}, (127, 76.2)),
        ({"paper": "4x6in"}, (101.6, 152.4)),
        ({"paper": "10cm × 80mm"}, (100, 80)),
    ],
)
def test_sheets(ink, setup, size_mm):
    (page,) = ink.write("a", **setup)
    assert (page.sheet.width_mm, page.sheet.height_mm) == pytest.approx(size_mm)


@pytest.mark.parametrize("text", ["10,20", "1cm 20mm", " 10 mm , 2 cm ", "10, 20"])
def test_lists_of_lengths(text):
    assert parse_lengths_mm(text) == (10, 20)


@pytest.mark.parametrize("hand", HANDS)
def test_alignment_moves_every_line_and_the_whole_block(ink, hand):
    def edges_mm(align, valign):
        (page,) = ink.write("Ann Lee\n14 Long Meadow Road\nYork", hand, paper="dl", align=align, valign=valign)
        lines, heights_mm = ink.points_mm(page, "line"), ink.points_mm(page).imag
        return np.array([[line.real.min(), line.real.max()] for line in lines]), heights_mm.min(), heights_mm.max()

    across_mm, top_mm, _ = edges_mm("left", "top")
    assert across_mm[:, 0] == pytest.approx(16, abs=3) and top_mm == pytest.approx(15, abs=2.5)
    across_mm, top_mm, bottom_mm = edges_mm("Centre", "middle")
    assert across_mm.mean(axis=1) == pytest.approx(110, abs=1) and top_mm + bottom_mm == pytest.approx(110, abs=1)
    across_mm, _, bottom_mm = edges_mm("right", "bottom")
    assert across_mm[:, 1] == pytest.approx(204, abs=3) and bottom_mm == pytest.approx(96, abs=1)


def test_line_spacing_as_a_length_and_as_a_multiple(ink):
    def pitch_mm(**setup):
        return np.diff(ink.baselines_mm(ink.write("some more news\n" * 12, **setup)[0])).mean()

    assert pitch_mm(line_spacing_mm=14) == pytest.approx(14, abs=0.2)
    assert pitch_mm(line_spacing_times=1) == pitch_mm()
    assert pitch_mm(line_spacing_times=1.5) == pytest.approx(1.5 * pitch_mm(), rel=0.02)
    assert pitch_mm(ruled_mm=8, line_spacing_times=2) == pytest.approx(16, abs=0.1)


@pytest.mark.parametrize("hand", HANDS)
def test_crowded_lines_do_not_touch(ink, hand):
    (page,) = ink.write("gypsy jig Ågot\nỄlf held fjords\n" * 2, hand, line_spacing_times=0.5)
    lines = ink.points_mm(page, "line")
    assert min(np.abs(lines[row][:, None] - lines[row + 1]).min() for row in range(3)) > 0.2


@pytest.mark.parametrize("hand", HANDS)
@pytest.mark.parametrize("valign", ["top", "middle"])
def test_writing_sits_on_the_rules(ink, hand, valign):
    text = f"{PROSE}\n\nsummer"
    (page,) = ink.write(text, hand, paper="a5", ruled_mm=7.1, first_rule_mm=31, valign=valign)
    assert page.sheet.rules_mm[:2] == pytest.approx((31, 38.1))
    rule = (page.lettering.origin_mm.imag - 31) / 7.1
    assert np.abs(rule - rule.round()).max() * 7.1 < 1
    used = np.unique(rule.round())
    assert np.diff(used).tolist() == [1] * (len(used) - 2) + [2]
    assert (used[0] == 0) == (valign == "top")
    assert ink.points_mm(page, "line")[-1].imag.max() == pytest.approx(31 + 7.1 * used[-1], abs=0.8)


def test_large_writing_takes_every_second_rule(ink):
    (page,) = ink.write("one\nmore\nrow", ruled_mm=7, size_mm=4)
    assert np.diff(ink.baselines_mm(page)) == pytest.approx(14, abs=1)


@pytest.mark.parametrize("hand", HANDS)
def test_text_flows_over_full_pages_or_shrinks_onto_one(ink, hand):
    text, writer = PROSE * 4, find_writer(hand, seed=1)
    pages = ink.write(text, hand, paper="a7")
    assert len(pages) > 1 and " ".join(ink.lines(pages)) == text.strip()
    assert all(ink.points_mm(page).imag.max() > 105 - 8.9 - 16 for page in pages[:-1])
    assert all(ink.points_mm(page).imag.min() < 8.9 + 5 for page in pages)

    fitted, size_mm = lay_out_for_pen(text, writer, PageSetup("a7", fit=True), 0.35)
    assert len(fitted) == 1 and " ".join(ink.lines(fitted)) == text.strip()
    assert np.median(fitted[0].lettering.x_height_mm) == pytest.approx(size_mm, rel=0.06)
    assert ink.same(fitted, ink.write(text, hand, paper="a7", size_mm=size_mm))
    assert len(ink.write(text, hand, paper="a7", size_mm=size_mm + 0.01)) > 1


def test_fit_never_grows_keeps_words_whole_and_keeps_form_feeds(ink):
    assert ink.same(ink.write("Hi", fit=True), ink.write("Hi"))
    assert ink.lines(ink.write("Featherstonehaugh", paper="a7", size_mm=30, fit=True)) == ["Featherstonehaugh"]
    assert len(ink.write(f"{PROSE * 3}\f{PROSE}", paper="a7", fit=True)) == 2


@pytest.mark.parametrize("hand", HANDS)
def test_changing_one_word_leaves_the_shapes_of_the_others(ink, hand):
    def shapes(text, seed=1):
        (page,) = ink.write(text, hand, seed, paper="a5")
        word = page.lettering.word[page.character]
        return [page.controls_mm[word == number].ravel() for number in range(word.max() + 1)]

    def misfit_mm(one, other):
        """What remains once place, size, slant and the bend of the line, which drift over the page, are taken out."""
        if len(one) != len(other):
            return np.inf
        basis = np.column_stack([one.imag, np.vander(one.real - one.real.mean(), 4)])
        return np.abs(basis @ np.linalg.lstsq(basis, other)[0] - other).max()

    before, after = shapes(PROSE), shapes(PROSE.replace("jolly", "tremendously"))
    assert [row for row, pair in enumerate(zip(before, after, strict=True)) if misfit_mm(*pair) > 0.05] == [2]
    assert np.median([misfit_mm(*pair) for pair in zip(before, shapes(PROSE, seed=2), strict=True)]) > 0.2


@pytest.mark.parametrize(
    ("text", "setup", "cause"),
    [
        ("a", {"paper": "a99"}, "no paper"),
        ("a", {"paper": "2x9000"}, "each side"),
        ("a", {"margin_mm": (1, 2, 3)}, "one margin, two"),
        ("a", {"margin_mm": -1}, "margin is -1"),
        ("a", {"margin_mm": 105}, "no room"),
        ("a", {"size_mm": float("nan")}, "size is nan"),
        ("a", {"align": "justify"}, "left, center, right"),
        ("a", {"line_spacing_mm": 1.5}, "line spacing"),
        ("a", {"line_spacing_times": 0}, "0x"),
        ("a", {"line_spacing_mm": 9, "line_spacing_times": 2}, "only one"),
        ("a", {"first_rule_mm": 20}, "ruled paper"),
        ("a", {"ruled_mm": 8, "first_rule_mm": 295}, "rules"),
        ("Wj", {"paper": "5x5"}, "don't fit"),
        pytest.param(PROSE * 9, {"paper": "business-card", "fit": True}, "even with letters of 1.2", id="overfull"),
        pytest.param("a" * (MOST_CHARACTERS + 1), {}, "limit", id="endless"),
    ],
)
def test_impossible_pages_are_refused(ink, text, setup, cause):
    with pytest.raises(BadInput, match=cause):
        ink.write(text, **setup)


def test_blank_lines_make_no_blank_sheets(ink):
    assert [ink.lines([page]) for page in ink.write("a" + "\n" * 100_000 + "b")] == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("text", "setup"),
    [
        (lambda count: "minimum" * (count // 7), {}),
        (lambda count: "a" + "\n" * 10 * count + "b", {}),
        (lambda count: "on " * (count // 3), {"paper": "14x14"}),
        (lambda count: "a\t" * (count // 2), {}),
        (lambda count: "a" + " " * count + "b" + "\na" * (count // 2), {"paper": "5000x5000", "size_mm": 0.5}),
    ],
    ids=["one word", "blank lines", "tiny sheets", "tabs", "one wide line among many"],
)
def test_memory_grows_no_faster_than_the_text(ink, text, setup):
    def peak_bytes(count):
        tracemalloc.start()
        try:
            pages = ink.write(text(count), **setup)
            assert sum(len(page.lettering.characters) for page in pages) == len("".join(text(count).split()))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    ink.write(text(50), **setup)  # Tables that load once are no part of the growth.
    assert peak_bytes(1600) < 5 * peak_bytes(400)
