import json
import re
import string
from pathlib import Path

import numpy as np
import pytest

import penbot
from penbot.grammar.handfile import SHIPPED
from penbot.grammar.writer import hand_names

TEXT = "Many happy returns of the day, and many more to come"


@pytest.mark.parametrize(
    ("options", "setup"),
    [
        ("--landscape", {"landscape": True}),
        ("--margin 1in,40", {"margin_mm": (25.4, 40, 25.4, 40)}),
        ("--margin 5,60,7,1cm", {"margin_mm": (5, 60, 7, 10)}),
        ("--align centre --valign center", {"align": "center", "valign": "middle"}),
        ("--align RIGHT --valign bottom", {"align": "right", "valign": "bottom"}),
        ("--line-spacing 2cm", {"line_spacing_mm": 20}),
        ("--line-spacing 1.5x", {"line_spacing_times": 1.5}),
        ("--ruled 8 --first-rule 3cm", {"ruled_mm": 8, "first_rule_mm": 30}),
        ("--size 20 --fit", {"size_mm": 20, "fit": True}),
    ],
)
def test_each_page_option_gives_the_ink_of_its_setting(run, options, setup):
    assert run("write", TEXT, "--seed", 1, "--paper", "a5", *options.split(), "-o", "a.svg").status == 0
    for name, settings in ("same.svg", setup), ("plain.svg", {}):
        penbot.save(penbot.write(TEXT, seed=1, page=penbot.PageSetup("a5", **settings)), name)
    assert Path("a.svg").read_bytes() == Path("same.svg").read_bytes() != Path("plain.svg").read_bytes()


def test_shrunken_size_is_reported_and_stored(run):
    card = ("write", TEXT, "--seed", 1, "--paper", "business-card", "--fit", "--json")
    done = run(*card, "--size", 9, "-o", "a.penbot")
    figures, job = json.loads(done.out), penbot.load_job("a.penbot")
    assert figures["shrunk"] and job.shrunk and figures["size_mm"] == job.size_mm < 9
    assert np.median(job.pages[0].lettering.x_height_mm) == pytest.approx(job.size_mm, rel=0.06)
    assert f"the size is {job.size_mm:g} mm" in done.err
    roomy = run(*card, "--size", 1.5)
    assert json.loads(roomy.out).items() >= {"size_mm": 1.5, "shrunk": False}.items() and "Shrunk" not in roomy.err


def test_wide_pen_keeps_its_edge_inside_the_margin():
    page = penbot.PageSetup("100x80", 10, 12, valign="bottom")
    job = penbot.write("jiffy" * 4, seed=1, page=page, pen_width_mm=5)
    points_mm = np.concatenate([page.sample().trace.points_mm for page in job.pages])
    assert np.abs(points_mm.real - 50).max() <= 37.5 and np.abs(points_mm.imag - 40).max() <= 27.5


def test_landscape_gcode_is_captured_on_a_landscape_sheet(run):
    sheet = ("--paper", "a6", "--landscape")
    run("write", "Hi", "--seed", 1, *sheet, "-o", "a.gcode", "-o", "a.penbot")
    run("send", "a.gcode", "--port", "sim", *sheet, "--capture", "c.jsonl")
    assert run("check", "c.jsonl", "--job", "a.penbot").status == 0


def test_hands_are_listed_each_with_its_own_description(run):
    listed, done = json.loads(run("hands", "--json").out)["hands"], run("hands")
    assert [hand["name"] for hand in listed] == [*hand_names(), "random"]
    assert [line.split(maxsplit=1) for line in done.out.splitlines()] == [list(hand.values()) for hand in listed]
    assert "-o hands.png" in done.err and not list(Path().iterdir())
    for hand in listed[:-1]:
        source = (SHIPPED / f"{hand['name']}.hand").read_text(encoding="utf-8")
        assert hand["description"] == re.search("^about (.*)", source, re.MULTILINE)[1]


def test_sheet_shows_every_hand_under_the_last(run):
    assert json.loads(run("hands", "-o", "a.svg", "--seed", 4, "--json").out)["files"] == ["a.svg"]
    job = penbot.specimen(seed=4)
    (page,), names = job.pages, list(penbot.list_hands())
    assert penbot.save(job, "b.svg")[0].read_bytes() == Path("a.svg").read_bytes()
    words, samples = page.lettering.words(), page.sample()
    each = len(words) // len(names)
    assert words[::each] == names
    row = page.lettering.word[page.character[samples.segment]] // each
    heights_mm = [samples.trace.points_mm.imag[row == number] for number in range(len(names))]
    assert (np.diff([0, *(edge(one) for one in heights_mm for edge in (min, max)), page.sheet.height_mm]) > 0).all()
    assert len({len(one) for one in heights_mm}) > len(names) / 2


def test_full_specimen_shows_what_the_hand_can_write(run):
    Path("bars.hand").write_text("penbot hand 1\nrule l\n  stroke 0,2 0,0\n")
    for hand in "round", "bars.hand":
        assert run("hands", "--hand", hand, "-o", f"{hand}.jsonl").status == 0
    full, bars = (penbot.load_capture(f"{hand}.jsonl").pages[0].label for hand in ("round", "bars.hand"))
    assert set(full) >= set(string.printable[:94] + "€♥ễȘłß") and bars == "l"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("write Hi --margin 1,2,3", "one margin, two"),
        ("write Hi --margin 5,", "not a length"),
        ("write Hi --align justify", "left, center, right"),
        ("write Hi --line-spacing 1.5", "1.5x"),
        ("write Hi --first-rule 20", "ruled"),
        ("write Hi --paper 20x20 --margin 8 --pen-width 5", "pen of 5 mm"),
        ("hands --hand nope", "cursive"),
        ("hands -o b.gcode", "name one hand"),
    ],
)
def test_bad_page_or_hand_gets_one_line(run, arguments, cause):
    done = run(*arguments.split(), "-o", "a.svg")
    assert (done.status, done.out, list(Path().iterdir())) == (2, "", [])
    assert re.fullmatch(f"penbot: .*{cause}.*\n", done.err)
