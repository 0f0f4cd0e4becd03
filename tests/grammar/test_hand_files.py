"""Hand files as people write them, well and badly."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from penbot.errors import BadInput
from penbot.grammar.style import RANGES
from penbot.grammar.writer import find_writer
from penbot.page.layout import lay_out
from tests.grammar.inkwork import hand_from, lifts, same_ink, strokes_of, write

FORMAT_1 = Path(__file__).with_name("format-1.hand")
MANUAL = (Path(__file__).parents[2] / "docs" / "hand-files.md").read_text(encoding="utf-8")
WORDS = ["lull", "tilt", "uttu", "łū", "#"]
LINE = "  stroke 0,0 0,1\n"


def nested(levels, copies=1, placing=""):
    rules = [f"rule p{level}\n" + f"  part p{level + 1} {placing}\n" * copies for level in range(levels)]
    return "".join(rules) + f"rule p{levels}\n{LINE}"


def test_format_1_still_opens_and_means_the_same():
    writer = find_writer(FORMAT_1, seed=1, variety=0)
    assert writer.characters == set("ıiultł#")
    assert writer.about == "A fixture, with a # in its description"
    assert writer.preferences == {"ticked": 0.5, "t tied": 2}
    assert [lifts([ink]) for ink in write(WORDS, writer)] == [1, 4, 2, 3, 4]
    tall, short = (np.ptp(strokes_of(ink)[0].imag) for ink in write("lı", writer))
    assert tall / short == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n# Mine\n" + text.replace("\n", " \n\n").replace(" ", "\t"),
        lambda text: re.sub(r"\b(penbot|set|rule|part|then|stroke|weight|first|top|plain|tied)\b", _upper, text),
        lambda text: text.replace("U+0304", "u+0304").replace("]", " ]").replace(",.3", ",+.3").rstrip(),
    ],
)
def test_a_resaved_file_gives_the_same_ink(tmp_path, resave):
    (path := tmp_path / "Mine.HAND").write_bytes(resave(FORMAT_1.read_text(encoding="utf-8")).encode())
    assert all(map(same_ink, *(write(WORDS, find_writer(hand, seed=1)) for hand in (path, FORMAT_1))))


def _upper(match):
    return match[0].upper()


MISTAKES = [
    ("set slant 5", "line 2: 'slant' is no setting"),
    ("set width 9", "line 2: 9 must lie between"),
    ("set width nan", "line 2: nan must lie between"),
    ("set width 1,2", "line 2: '1,2' is not a number"),
    (f"rule a\n{LINE}set width", "line 4: expected"),
    ("extends nothing", "line 2: there is no hand 'nothing'"),
    ("extends " + "x" * 5000, "line 2: there is no hand"),
    ("extends a\0b", "line 2: there is no hand"),
    ("extends mine.hand", "line 2: mine.hand extends itself"),
    ("extends print\nprefer curlicued 2", "line 3: no rule above has the form"),
    (LINE, "line 2: expected"),
    ("rule", "line 2: a rule needs a symbol"),
    ("rule a", "line 2, rule a: it has no strokes"),
    ("rule U+D800", "line 2, rule U+D800: U+D800 is not a character"),
    ("rule U+110000", "is not a character"),
    ("rule a weight 0", "line 2, rule a: 0 must lie between"),
    ("rule a wieght 2", "line 2, rule a: 'wieght' is unknown"),
    (f"rule a when first\n{LINE}", "line 2, rule a: some place in a word has no form"),
    ("rule a\n strok 0,0", "line 3, rule a: 'strok 0,0' is unknown"),
    ("rule a\n stroke 0, 0", "line 3, rule a: '0,' is not a knot"),
    ("rule a\n stroke 0,0 1e9,0", "line 3, rule a: 1e9 must lie between"),
    ("rule a\n stroke 0,0 ~ 1,1", "line 3, rule a: a ~ belongs"),
    ("rule a\n stroke ~", "line 3, rule a: a stroke needs knots"),
    ("rule a\n stroke [first 0,0", "line 3, rule a: a [ is never closed"),
    ("rule a\n stroke [first] 0,0", "line 3, rule a: [first] holds no knots"),
    ("rule a\n stroke [soon 0,0]", "line 3, rule a: 'soon' is no place"),
    ("rule a\n stroke [first 0,0 1,1]", "line 2, rule a: in some place in a word"),
    ("rule a\n then 0,0", "line 2, rule a: it starts with `then`"),
    (f"rule a\n{LINE} then stroke 0,0", "line 4, rule a: `then` keeps the pen down"),
    ("rule a\n part", "line 3, rule a: `part` needs"),
    ("rule a\n part b", "line 2, rule a: there is no rule for its part 'b'"),
    ("rule a\n part b scale 0", "line 3, rule a: a part can't be scaled"),
    ("rule a\n part b on roof", "line 3, rule a: 'roof' is no anchor"),
    (f"rule a\n part b on top\nrule b\n{LINE}", "line 2, rule a: its first part has an anchor"),
    ("rule a\n part b\nrule b\n part a", "line 4, rule b: 'a' is a part of itself"),
    (f"rule ab split 1,2\n{LINE}", "line 2, rule ab: `split` needs one x"),
    (f"rule q\u0303 split 1\n{LINE}", "a ligature can't hold a combining mark"),
    (f"rule ab split 1\n stroke 0,0 2,0\nrule ab\n{LINE}", "line 4, rule ab: either every form"),
    (f"rule ab split 9\n{LINE}", "line 2, rule ab: its `split` leaves one of its characters"),
    ("rule a\n" + LINE * 9000, "line 603, rule a: a symbol may have 600"),
    ("rule a\n stroke" + " 0,0" * 9000, "line 3, rule a: a symbol may have 600"),
    (nested(5000), "nested 12 deep"),
    (nested(11, copies=50), "may have 600 knots"),
    (nested(8, placing="scale 100"), "may reach 100 x-heights"),
    ("rule a\n stroke" + " 0,0 90,0" * 20, "lines 1000 long"),
]


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=[ascii(message) for _, message in MISTAKES])
def test_a_mistake_is_named_by_file_line_and_rule(tmp_path, text, message):
    with pytest.raises(BadInput, match=r"mine\.hand, line \d+") as refusal:
        hand_from(tmp_path, text)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a hand file"),
        (b"penbot hand 2\n", "format 2"),
        (b"penbot hand 1\n", "has no rules"),
        ("penbot hand 1\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_other_files_are_refused(tmp_path, content, message):
    (path := tmp_path / "other.hand").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        find_writer(path, seed=1)


def test_a_mistake_in_an_extended_file_names_that_file(tmp_path):
    (tmp_path / "base.hand").write_text("penbot hand 1\nrule a\n stroke 0\n")
    with pytest.raises(BadInput, match=r"base\.hand, line 3, rule a"):
        hand_from(tmp_path, "extends base.hand")


def test_rule_replaces_extra_adds_and_prefer_weighs(tmp_path):
    def stroke_counts(text):
        return {lifts([ink]) for ink in write("#" * 60, hand_from(tmp_path, f"extends {FORMAT_1}\n{text}"))}

    assert stroke_counts(f"rule #\n{LINE}") == {1}
    assert stroke_counts(f"extra # bare\n{LINE}") == {1, 4}
    assert stroke_counts(f"extra # bare\n{LINE}prefer U+0023 bare 0") == {4}


def test_choices_within_a_large_symbol_are_independent(tmp_path):
    parts = "".join(f" part p at {index},0\n" for index in range(7))
    writer = hand_from(tmp_path, f"rule p\n stroke 0,0 0,1\nrule p\n stroke 0,0 0,3\nrule a\n{parts}")
    choices = {tuple(np.ptp(stroke.imag) > 2 for stroke in strokes_of(ink)) for ink in write("a" * 600, writer)}
    assert len(choices) > 100


def test_a_capital_of_two_letters_is_not_written_as_one_over_the_other():
    writer = find_writer("capitals", seed=1)
    assert not writer.can_write("SS")


def test_what_runs_on_from_a_late_stroke_does_not_take_the_exit(tmp_path):
    writer = hand_from(
        tmp_path,
        "set joining 1\nrule p\n stroke ~ 0,1 0,0 [final 0,-1] ~\nrule q\n stroke .3,1.5 .3,1.8\n"
        "rule a\n part p\n late stroke 0,1.5 .2,1.5\n then part q",
    )
    assert strokes_of(write("a", writer)[0])[0].imag.min() < -0.5


number = st.sampled_from(["0", "0", "1", ".5", "-1", "2", ".001", "9"])
point = st.builds("{},{}".format, number, number)
knot = st.builds("{}{}".format, point, st.sampled_from(["", "", "!", "/0", "/180", "/90/-90"]))
place = st.sampled_from(["first", "low", "high", "joined", "on", "lift", "final", "last"])
knots = st.lists(knot | knot | st.builds("[{} {}]".format, place, knot), max_size=4).map(" ".join)
tilde = st.sampled_from(["", "~"])
placing = st.sampled_from(
    ["", "at 1,0", "scale .01", "scale 9", "scale -1,1", "turn 180", "on top", "on foot", "on left:0", "on right:1"]
)


@st.composite
def grammars(draw):
    """Hands that are mostly sound, and as odd as the format allows."""
    lines, parts = [], []
    for name in draw(st.lists(st.sampled_from(sorted(RANGES)), max_size=6, unique=True)):
        lines.append(f"set {name} {draw(st.sampled_from(RANGES[name]))}")
    for symbol in ("part1", "part2", "a", "b", "A", "U+0301", "ab"):
        for form in range(draw(st.integers(1, 2))):
            options = draw(st.sampled_from(["", "loose 5", "space -9,9", "space -2,-2"]))
            options += " split .25" * (symbol == "ab") + f" when {draw(place)}" * form
            lines.append(f"rule {symbol} {options}")
            for index in range(draw(st.integers(1, 3))):
                lead = draw(st.sampled_from(["", "late", "then"] if index else ["", "", "late"]))
                if parts and draw(st.booleans()):
                    lines.append(f"{lead} part {draw(st.sampled_from(parts))} {draw(placing) if index else ''}")
                else:
                    lead = "then" if lead == "then" else f"{lead} stroke"
                    lines.append(f"{lead} {draw(tilde)} {draw(knot)} {draw(knots)} {draw(tilde)}")
            lines += ["stroke 0,0 1,1"] * (symbol == "ab")
        parts += [symbol] * symbol.startswith("part")
    return "\n".join(lines)


def refused_or_written(folder, text, sample, **options):
    try:
        writer = hand_from(folder, text, **options)
    except BadInput as refusal:
        assert re.search(r"mine\.hand(, line \d+| has no rules)", str(refusal))
        return
    words = [word for word in sample if all(map(writer.can_write, word))]
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        for word, ink in zip(words, write(words, writer), strict=True):
            assert np.isfinite(ink.controls).all() and np.isfinite(ink.pressure).all() and ink.opens[0]
            assert set(ink.character) == set(range(len(word)))
        try:
            pages = lay_out(" ".join(words), writer)
        except BadInput:
            return  # Its letters are too large for the sheet.
    assert all(np.isfinite(page.controls_mm).all() for page in pages)


fuzz = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))


@settings(fuzz, max_examples=40)
@given(grammars(), st.sampled_from([0, 1]))
def test_whatever_is_accepted_can_be_written(tmp_path, text, joining):
    refused_or_written(tmp_path, text, ["a", "ba", "ab", "Aáb", "baaabb"], variety=1, joining=joining)


@settings(fuzz, max_examples=80)
@given(st.data())
def test_a_garbled_file_is_refused_or_written(tmp_path, data):
    words = re.split(r"( |\n)", FORMAT_1.read_text(encoding="utf-8").partition("\n")[2])
    for _ in range(data.draw(st.integers(1, 3))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(st.sampled_from(words) | st.text(max_size=3))
    refused_or_written(tmp_path, "".join(words), WORDS)


@pytest.mark.parametrize("example", re.findall(r"```hand\n(.*?)```", MANUAL, re.DOTALL))
def test_the_manuals_examples_write(tmp_path, example):
    (path := tmp_path / "mine.hand").write_text(example, encoding="utf-8")
    writer = find_writer(path, seed=1)
    text = " ".join(sorted(writer.characters)[:40])
    (page,) = lay_out(text, writer)
    assert set(page.character) == set(range(len(text.split())))


def test_the_manual_gives_every_setting_with_its_range():
    rows = re.findall(r"^\| `(\w+)` \| [-\d.]+ \| ([-\d.]+) to ([\d.]+) \|", MANUAL, re.MULTILINE)
    assert {name: (float(lowest), float(highest)) for name, lowest, highest in rows} == RANGES
