import re
import string
import unicodedata

import numpy as np
import pytest

from penbot.errors import BadInput
from penbot.grammar.writer import hand_names

HANDS = [*hand_names(), "random"]
TONES = ("", "\u0300", "\u0301", "\u0303", "\u0309", "\u0323")
VIETNAMESE = unicodedata.normalize("NFC", "".join(vowel + tone for vowel in "aăâeêioôơuưy" for tone in TONES))
REPERTOIRE = (
    string.printable[:94]
    + "".join(chr(code) for code in range(0xA1, 0x180) if code != 0xAD)
    + "ȘșȚț"
    + VIETNAMESE
    + VIETNAMESE.upper()
    + "‘’‚“”„‹›«»‐‑–—…€£¥°§№×♥"
)
NARROW = {"paper": "70x400mm", "margin_mm": 5}


@pytest.mark.parametrize("hand", HANDS)
def test_every_character_has_ink_and_decomposed_text_has_the_same(ink, hand):
    text = " ".join(REPERTOIRE[first : first + 7] for first in range(0, len(REPERTOIRE), 7))
    pages = ink.write(text, hand)
    assert "".join(character for page in pages for character in page.lettering.characters) == REPERTOIRE
    for page in pages:
        lengths_mm = np.abs(np.diff(page.controls_mm)).sum(axis=1)
        assert (np.bincount(page.character, lengths_mm, len(page.lettering.characters)) > 0.02).all()
    assert ink.same(pages, ink.write(unicodedata.normalize("NFD", text), hand))


@pytest.mark.parametrize("hand", HANDS)
def test_accents_add_strokes_on_their_own_side(ink, hand):
    def ink_of(letter):
        (page,) = ink.write(letter, hand)
        return ink.points_mm(page).imag - page.lettering.origin_mm.imag[0], page.stroke_count

    for plain, above, below in "aáą", "eễẹ", "sšș", "CČÇ":
        (heights_mm, strokes), (above_mm, more), (below_mm, _) = map(ink_of, (plain, above, below))
        assert more > strokes
        assert above_mm.min() < heights_mm.min() - 0.4 and below_mm.max() > heights_mm.max() + 0.4


@pytest.mark.parametrize(
    "messy",
    [
        "\ufeffDear fine Ann,\n\nthanks ♥",
        "Dear fine Ann,\r\n\r\nthanks ♥\r\n",
        "Dear fine Ann,\r\rthanks ♥",
        "Dear fine Ann,\u2028\u2029thanks ♥",
        "Dear fine Ann, \t\n \nthanks ♥\n\n\f",
        "De\u200bar\u200d fi\u2060ne \u200eAnn,\n\u200b\ntha\u200cnks ♥\ufe0f",
        "Dear\xa0fine\xa0Ann,\n\nthanks ♥",
        "De\xadar fi\xadne Ann,\xad\n\n\xadthanks ♥",
        "Dear \ufb01ne Ann,\n\nthanks ♥",
    ],
)
def test_what_a_reader_cannot_see_leaves_the_ink_alone(ink, messy):
    assert ink.same(ink.write(messy), ink.write("Dear fine Ann,\n\nthanks ♥"))


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u2007"])
def test_no_break_space_holds_words_together(ink, space):
    text = " ".join(f"{'a' * (number % 5 + 1)} 10{space}km" for number in range(14))
    assert any(line.endswith("10") for line in ink.lines(ink.write(text.replace(space, " "), **NARROW)))
    assert not any(line.endswith("10") for line in ink.lines(ink.write(text, **NARROW)))


@pytest.mark.parametrize("hand", HANDS)
def test_soft_hyphen_shows_only_where_the_line_breaks(ink, hand):
    text = " ".join(f"{'a' * count} in\xadcom\xadpre\xadhen\xadsi\xadble" for count in range(1, 9))
    written = "\n".join(ink.lines(ink.write(text, hand, **NARROW)))
    assert "-\n" in written
    assert re.fullmatch(text.replace("\xad", "(-\n)?").replace(" ", "[ \n]"), written)


def test_hand_without_a_hyphen_ignores_soft_ones(ink, tmp_path):
    (tmp_path / "bars.hand").write_text("penbot hand 1\nrule l\n  stroke 0,2 0,0\n")
    text, hand = "llll\xadllll " * 30, tmp_path / "bars.hand"
    assert ink.same(ink.write(text, hand, **NARROW), ink.write(text.replace("\xad", ""), hand, **NARROW))


@pytest.mark.parametrize("joint", ["-", "/", "–", "\u200b"])
def test_lines_break_inside_words_where_unicode_allows(ink, joint):
    lines, part = ink.lines(ink.write(f"north{joint}" * 20, **NARROW)), "north" + joint.strip("\u200b")
    assert len(lines) > 3 and "".join(lines) == part * 20
    assert not any(line.replace(part, "") for line in lines)


def test_lines_never_break_where_unicode_forbids(ink):
    text = " ".join(f"{'o' * (number % 7 + 1)} ( so ) oui ! x\u2011ray £4.50" for number in range(14))
    lines = ink.lines(ink.write(text, **NARROW))
    assert " ".join(lines) == text
    assert not any(line[0] in ")!" or line[-1] == "(" for line in lines)


@pytest.mark.parametrize("hand", HANDS)
@pytest.mark.parametrize(
    "table",
    [
        "Item\tNo\tPrice\nStrawberries\tno\tmore\nFigs\tnine\tnone",
        "Item\t\tNo\tPrice\nStrawberries\tno\tmore\nFigs\t\t\tnine\tnone",
    ],
)
def test_tabbed_columns_line_up(ink, hand, table):
    (page,) = ink.write(table, hand)
    words = ink.points_mm(page, "word")
    left_mm, right_mm = (np.reshape([edge(word.real) for word in words], (3, 3)) for edge in (np.min, np.max))
    assert (np.ptp(left_mm, axis=0) < 3.5).all()
    assert (left_mm.min(axis=0)[1:] - right_mm.max(axis=0)[:-1] > 5).all()


def test_empty_cells_and_indents_keep_their_columns(ink):
    (page,) = ink.write("a\tb\tc\na\t\tc\n\tb\n\t\tc")
    left_mm, letters = page.lettering.origin_mm.real, np.array(page.lettering.characters)
    assert all(np.ptp(left_mm[letters == letter]) < 3 for letter in "abc")
    assert (np.diff(left_mm[:3]) > 10).all()


@pytest.mark.parametrize("indent", ["\t" * 30, " " * 200], ids=["tabs", "spaces"])
def test_deep_indent_breaks_no_word(ink, indent):
    assert ink.lines(ink.write(indent + "Sincerely,", **NARROW)) == ["Sincerely,"]


@pytest.mark.parametrize("feed", ["\f", "\n\f\n", "\r\n\f\r\n", "\f\f"])
def test_form_feed_starts_a_sheet(ink, feed):
    pages = ink.write(f"one{feed}one")
    assert [ink.lines([page]) for page in pages] == [["one"], ["one"]]
    assert ink.baselines_mm(pages[1]) == pytest.approx(ink.baselines_mm(pages[0]), abs=2)


def test_all_unwritable_characters_are_in_one_error_with_their_places(ink):
    with pytest.raises(BadInput) as refusal:
        ink.write("ok ☃\r\nZoe\u0308 Жx\x07\n\n\t☃ " + "😀" * 9)
    for part in (
        "'☃' (U+2603) at line 1, column 4 and line 4, column 2;",
        "'Ж' (U+0416) at line 2, column 5;",
        " U+0007 at line 2, column 7;",
        "line 4, column 8 and 4 more places.",
    ):
        assert part in str(refusal.value)
    assert str(refusal.value).isprintable()


@pytest.mark.parametrize("text", ["", " \r\n\t\f", "\ufeff\u200b\xad"])
def test_text_with_nothing_to_see_is_refused(ink, text):
    with pytest.raises(BadInput, match="nothing to write"):
        ink.write(text)
