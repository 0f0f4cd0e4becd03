import numpy as np
import pytest

import penbot
from penbot import BadInput, Box, PageSetup, Template
from penbot.job.commission import commission
from penbot.job.compose.composing import compose_pieces
from penbot.page.artwork import bounds_mm

ADDRESS = Template(text="{{name}}\n{{street}}")
ENVELOPE = PageSetup("dl", margin_mm=(45, 10, 25, 120))
ANN, BOB = {"Name": "Ann Lee", "street": "1 Mill Lane"}, {"name": "Bob Lee", "street": "1 Mill Lane"}
LOGO = b"""<svg xmlns="http://www.w3.org/2000/svg" width="210mm" height="297mm" viewBox="0 0 210 297">
<rect x="20" y="20" width="8" height="4" fill="red"/><line x1="20" y1="21" x2="27" y2="23" stroke="blue"/>
<image width="5" height="5" href="photo.png"/></svg>"""


@pytest.fixture(scope="module")
def order():
    return commission({"seed": 3})


def _box(y_mm, **keys):
    return Box(**{"x_mm": 10, "y_mm": y_mm, "width_mm": 60, "height_mm": 20} | keys)


def _word(page, number):
    return page.controls_mm[page.lettering.word[page.character] == number]


def _same(one, other):
    return one.shape == other.shape and np.abs(one - other).max() < 1e-8


def test_a_template_without_fields_is_what_write_writes(ink):
    assert ink.same(penbot.compose(Template(text="Hi there"), seed=3).pages, penbot.write("Hi there", seed=3).pages)


@pytest.mark.parametrize("hand", ["cursive", "random"])
def test_ink_depends_only_on_the_seed_and_the_row(hand):
    def inks(rows, wanted=None, seed=3):
        pieces = compose_pieces(ADDRESS, rows, commission({"seed": seed, "hand": hand}), wanted=wanted)
        return [piece.pages[0].controls_mm for piece in pieces]

    ann, bob, again = inks([ANN, BOB, ANN])
    assert _same(bob, inks([BOB])[0])
    assert _same(again, inks([BOB, BOB, ANN, ANN], wanted=[3])[0])
    assert not _same(ann, again)
    assert not _same(ann, inks([ANN], seed=4)[0])


def test_a_shared_word_is_written_differently_on_each_piece(order):
    ann, bob = (_word(piece.pages[0], 3) for piece in compose_pieces(ADDRESS, [ANN, BOB], order))
    assert not _same(ann[:5] - ann[0, 0], bob[:5] - bob[0, 0])


def test_typing_at_the_end_keeps_the_ink_before_it(order):
    texts = "Dear {{name}},\nthank you", "Dear {{name}},\nthank you for\nthe book"
    short, long = (compose_pieces(Template(text=text), [ANN], order)[0].pages[0].controls_mm for text in texts)
    assert _same(short, long[: len(short)])


def test_a_value_is_never_syntax(order):
    template = Template(text="{{a}} :{{b}}: {{c}}:flower:")
    (piece,) = compose_pieces(template, [{"a": "{{b}}\f:flower:", "b": "flower", "c": "\\"}], order)
    (page,) = piece.pages
    assert page.lettering.words() == ["{{b}}", ":flower:", ":flower:", "\\:flower:"]
    assert [one for one in page.lettering.characters if len(one) > 1] == [":flower:"]
    assert page.lettering.characters[-1] == ":flower:"


def test_an_address_shrinks_then_wraps_then_is_refused(order, ink):
    street = "Flat 12, The Old Granary Buildings "
    rows = [ANN | {"street": text} for text in ("1 Mill Lane", street + "North", street * 3, street * 20)]
    short, long, longer, longest = compose_pieces(ADDRESS, rows, order, page=ENVELOPE)
    assert (short.shrunk, short.size_mm) == (False, 2.5)
    assert long.shrunk
    assert ink.lines(long.pages) == ["Ann Lee", street + "North"]
    assert len(ink.lines(longer.pages)) > 2
    assert (longest.pages, [problem.field for problem in longest.problems]) == ((), ["street"])
    for piece in short, long, longer:
        low_mm, high_mm = bounds_mm(*piece.pages)
        assert 120 < low_mm.real < high_mm.real < 210
        assert 45 < low_mm.imag < high_mm.imag < 85


def test_a_long_value_adds_no_sheet_but_a_long_letter_keeps_its_own(order):
    page, rows = PageSetup("a7"), [{"x": "so"}, {"x": "so very long " * 14}]
    short, long = compose_pieces(Template(text="Dear Ann, it is {{x}}"), rows, order, page=page)
    assert (len(long.pages), long.shrunk, short.shrunk) == (1, True, False)
    (letter,) = compose_pieces(Template(text="Dear Ann\n" * 12 + "{{x}}"), rows[:1], order, page=page)
    assert (len(letter.pages), letter.shrunk) == (2, False)


def test_each_problem_names_its_field(order):
    rows = [{"name": "Ἀ", "street": "a\0"}, ANN, {"name": " ", "street": ""}]
    bad, good, blank = compose_pieces(ADDRESS, rows, order)
    assert [(problem.field, "U+" in problem.message) for problem in bad.problems] == [("name", True), ("street", True)]
    assert not good.problems
    assert "nothing to write" in blank.problems[0].message


@pytest.mark.parametrize(
    ("template", "keys", "cause"),
    [
        (Template(text="Ἀ {{name}}"), {}, "U.1F08"),
        (Template(text="{{town}}"), {}, "no value for 'town'"),
        (ADDRESS, {"slant_deg": 80}, "slant"),
        (Template(paper="dl", boxes=[_box(5, text="a")]), {"page": PageSetup("a5")}, "its own paper"),
        (Template(paper="dl", boxes=[_box(5, text="a\fb")]), {}, "box 1.*form feed"),
    ],
)
def test_a_fault_of_the_template_is_raised_once(order, template, keys, cause):
    with pytest.raises(BadInput, match=cause):
        compose_pieces(template, [ANN], order, **keys)


@pytest.mark.parametrize(
    ("text", "setup"),
    [
        ("Jiggly Ann , thanks for the jolly gift", {"paper": "70x40", "align": "center", "valign": "bottom"}),
        ("你 好 世 界 ab 吗", {"paper": "a7", "vertical": True}),
    ],
)
def test_a_rewritten_word_moves_nothing_else(order, text, setup):
    def page(rewrites):
        return compose_pieces(Template(text=text), [{}], order, page=PageSetup(**setup), rewrites=rewrites)[0].pages[0]

    first, area = page({}), PageSetup(**setup).area
    for word in 0, 2, 5:
        again = page({(0, word): 1})
        kept = [_same(_word(first, number), _word(again, number)) for number in range(len(text.split()))]
        assert kept == [number != word for number in range(len(kept))]
        assert abs(_word(first, word).mean() - _word(again, word).mean()) < 2.5
        low_mm, high_mm = bounds_mm(again)
        assert area.left_mm < low_mm.real < high_mm.real < area.right_mm
        assert area.top_mm < low_mm.imag < high_mm.imag < area.bottom_mm
    assert not _same(_word(again, 5), _word(page({(0, 5): 2}), 5))


def test_boxes_keep_their_places_and_their_pens(order):
    boxes = [_box(5, text="{{name}}", pen="dark blue", align="right"), _box(30, text="{{no}}"), _box(60, text="Hi you")]
    (piece,) = compose_pieces(Template(paper="dl", boxes=boxes), [ANN | {"no": ""}], order)
    (page,) = piece.pages
    assert (np.diff(page.pen) >= 0).all()
    assert [(pen.number, pen.colour) for pen in piece.job().pens] == [(2, "#0000ff")]
    assert np.unique(piece.words[0], axis=0).tolist() == [[0, 0], [0, 1], [2, 0], [2, 1]]
    (plain_low, plain_high), (blue_low, blue_high) = map(bounds_mm, page.by_pen().values())
    assert 60 < plain_low.imag < plain_high.imag < 80
    assert 5 < blue_low.imag < blue_high.imag < 25
    assert plain_low.real < 14
    assert 66 < blue_high.real < 70


@pytest.mark.parametrize(("keys", "pens"), [({}, 1), ({"own_pens": True}, 3)])
def test_a_drawing_fills_its_box_and_keeps_its_shape(order, keys, pens):
    boxes = [_box(60, text="Hi"), _box(5, svg=LOGO, align="right", **keys)]
    (piece,) = compose_pieces(Template(paper="dl", boxes=boxes), [{}], order)
    (page,) = piece.pages
    low_mm, high_mm = bounds_mm(page.taking(np.flatnonzero(page.character[page.stroke_starts[:-1]] < 0)))
    assert high_mm == pytest.approx(69.7 + 24.7j)
    assert high_mm - low_mm == pytest.approx(38.8 + 19.4j)
    assert len(page.by_pen()) == pens
    assert piece.job().skipped[0].startswith("In box 2")


def test_the_job_has_the_hand_of_its_fields_and_any_other_is_plain_ink(order):
    boxes = [_box(5, text="From a long way off"), _box(30, text="{{name}}", hand="print", slant_deg=-12)]
    (piece,) = compose_pieces(Template(paper="dl", boxes=boxes), [ANN], order)
    job = piece.job()
    assert (job.hand.name, job.hand.style["slant_deg"], job.seed) == ("print", -12, 3)
    assert job.pages[0].lettering.words() == ["Ann", "Lee"]
    assert piece.words[0].max(axis=0).tolist() == [1, 4]
    assert len(piece.words[0]) == job.pen_lifts
