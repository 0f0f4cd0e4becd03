"""Laws that every hand obeys, whatever its letters look like."""

from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest

from penbot.grammar.choose import Chooser
from penbot.grammar.derive import derive
from penbot.grammar.forms import Form
from penbot.grammar.glyphs import Word
from penbot.grammar.rules import FINAL, FIRST, HIGH, LOW, ON
from penbot.grammar.writer import find_writer
from penbot.page.layout import lay_out
from tests.grammar.inkwork import LOWER, PAIRS, WRITERS, length, lifts, restyled, same_ink, sampled, strokes_of, write

TEXT = [
    "Dear",
    "Zoë,",
    "the",
    "quick",
    "brown",
    "fox",
    "jumps",
    "over",
    "12",
    "lazy",
    "kittens;",
    "(it's",
    "a",
    "wax",
    "jukebox!)",
    "Việt,",
    "Łódź",
    "&",
    "Åse?",
]
LETTER = Path(__file__).parents[3] / "shared" / "inputs" / "letter.txt"

every_writer = pytest.mark.parametrize(("hand", "seed"), WRITERS)


@every_writer
def test_the_seed_decides_the_ink(hand, seed):
    first, again, other = (write(TEXT, find_writer(hand, seed=s)) for s in (seed, seed, seed + 100))
    for one, two in zip(first, again, strict=True):
        assert np.array_equal(one.controls, two.controls) and np.array_equal(one.pressure, two.pressure)
    assert not any(map(same_ink, first, other))


@every_writer
def test_a_word_is_the_same_alone_and_in_any_batch(hand, seed):
    writer = find_writer(hand, seed=seed, variety=1)
    words = [Word(tuple(text), number) for number, text in enumerate(TEXT)]
    together = derive(words, writer)
    for others in ([derive([word], writer)[0] for word in words], derive(words[::-1] * 2, writer)[::-1]):
        for text, one, two in zip(TEXT, together, others, strict=False):
            assert same_ink(one, two), text
            assert np.allclose(one.pressure, two.pressure) and np.array_equal(one.character, two.character)


def test_a_long_text_is_the_same_as_its_pieces():
    writer = find_writer("cursive", seed=3)
    words = [Word(tuple(text), number) for number, text in enumerate(TEXT * 60)]
    pieces = derive(words[:77], writer) + derive(words[77:], writer)
    assert all(same_ink(*pair) for pair in zip(derive(words, writer), pieces, strict=True))


def outline(ink, count=40):
    """Points evenly spaced along the pen's way, about their own middle."""
    way = np.concatenate(strokes_of(ink))
    gone = np.append(0, np.cumsum(np.abs(np.diff(way))))
    points = np.interp(np.linspace(0, gone[-1], count), gone, way)
    return points - points.mean()


@every_writer
def test_variety_widens_the_gap_between_repeats_from_none(hand, seed):
    gaps = []
    for variety in (0, 0.2, 0.5, 1):
        inks = write([letter for letter in LOWER for _ in range(12)], find_writer(hand, seed=seed, variety=variety))
        shapes = np.array([outline(ink) for ink in inks]).reshape(26, 12, -1)
        gaps.append(np.median(np.abs(np.diff(shapes, axis=1)).mean(axis=2)))
        if variety == 0:
            assert all(same_ink(ink, inks[index - index % 12]) for index, ink in enumerate(inks))
    assert all(wider > narrower + 0.005 for narrower, wider in pairwise(gaps))


@every_writer
def test_joining_saves_lifts(hand, seed):
    counts = [lifts(write(TEXT * 8, find_writer(hand, seed=seed, joining=j))) for j in (0, 0.25, 0.5, 0.75, 1)]
    assert counts == sorted(counts, reverse=True) and counts[-1] < counts[0]
    assert hand not in ("print", "cursive") or len(set(counts)) == len(counts)


@every_writer
def test_strokes_are_whole_and_steady_and_taper(hand, seed):
    inks = write(TEXT * 3, find_writer(hand, seed=seed, variety=1))
    tapers, waves, total = [], 0, 0
    for text, ink in zip(TEXT * 3, inks, strict=True):
        assert np.isfinite(ink.controls).all() and ink.opens[0]
        assert set(ink.character) == set(range(len(text))), text
        inside = ~ink.opens[1:]
        assert np.array_equal(ink.controls[1:, 0][inside], ink.controls[:-1, 3][inside])
        assert np.array_equal(ink.pressure[1:, 0][inside], ink.pressure[:-1, 1][inside])
        assert ((ink.pressure > 0) & (ink.pressure <= 1)).all()
        for stroke, pressure in zip(
            strokes_of(ink), np.split(ink.pressure, np.flatnonzero(ink.opens)[1:]), strict=True
        ):
            if length(stroke) > 1.5:
                tapers.append(np.array([pressure[0, 0], pressure[-1, 1]]) / pressure.max())
                waves, total = waves + wiggles(stroke), total + length(stroke)
    assert np.max(tapers) < 0.95 and np.median(tapers) < 0.7
    assert waves / total < 0.1


def wiggles(stroke):
    """How often the pen turns left, right and left again, or the reverse, in three steps of 0.08 x-heights."""
    gone = np.append(0, np.cumsum(np.abs(np.diff(stroke))))
    steps = np.diff(np.interp(np.arange(0, gone[-1], 0.08), gone, stroke))
    turn = np.angle(steps[1:] * steps[:-1].conj())
    side = np.sign(turn) * (np.abs(turn) > np.radians(4))
    return int(((side[1:-1] * side[:-2] < 0) & (side[1:-1] * side[2:] < 0)).sum())


def test_the_measure_of_tremor_sees_a_tremor():
    (stroke, *_) = strokes_of(write(["minimum"], find_writer("cursive", seed=1))[0])
    shaky = stroke + np.random.default_rng(1).normal(0, 0.01, (len(stroke), 2)) @ [1, 1j]
    assert wiggles(shaky) / length(shaky) > 0.5


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_every_cursive_pair_is_one_stroke_and_then_its_dots_and_crosses(seed):
    wrong = []
    for pair, ink in zip(PAIRS, write(PAIRS, find_writer("cursive", seed=seed)), strict=True):
        _, *after = strokes_of(ink)
        body, *owners = np.split(ink.character, np.flatnonzero(ink.opens)[1:])
        marks = all(pair[owner[0]] in "ijtxf" for owner in owners) and all(length(mark) < 2.6 for mark in after)
        if set(body) != {0, 1} or (np.diff(body) < 0).any() or len(after) > 2 or not marks:
            wrong.append(pair)
    assert not wrong


def test_cursive_dots_and_accents_wait_for_the_whole_word():
    for ink in write(["jiménez"] * 20, find_writer("cursive", seed=1)):
        body, *marks = np.split(ink.character, np.flatnonzero(ink.opens)[1:])
        assert set(body) == set(range(7)) and [mark[0] for mark in marks] == [0, 1, 3]


@pytest.mark.parametrize("hand", ["print", "cursive"])
def test_double_t_shares_a_bar(hand):
    for ink in write(["otto"] * 30, find_writer(hand, seed=1)):
        owners = np.split(ink.character, np.flatnonzero(ink.opens)[1:])
        bars = [o for o, s in zip(owners, strokes_of(ink), strict=True) if np.ptp(s.imag) < 0.45 * np.ptp(s.real)]
        assert [{1, 2} <= set(bar) for bar in bars if not {0, 3} <= set(bar)] == [True]


@pytest.mark.parametrize("seed", [1, 2])
def test_cursive_joins_have_no_kink(seed):
    kinked = []
    for pair, ink in zip(PAIRS, write(PAIRS, find_writer("cursive", seed=seed)), strict=True):
        middle = np.flatnonzero(ink.character == 1)[0]
        before, after = ink.controls[middle - 1], ink.controls[middle]
        assert abs(np.angle((after[1] - after[0]) / (before[3] - before[2]))) < 1e-6, pair
        # Within 0.1 x-heights of where the letters meet, the pen turns by less than a right angle.
        way = strokes_of(ink)[0]
        gone = np.append(0, np.cumsum(np.abs(np.diff(way))))
        steps = np.diff(np.interp(gone[np.abs(way - after[0]).argmin()] + np.linspace(-0.1, 0.1, 9), gone, way))
        if np.abs(np.angle(steps[1:] / steps[:-1])).sum() > np.pi / 2:
            kinked.append(pair)
    assert not kinked


@every_writer
def test_unjoined_neighbours_neither_collide_nor_leave_holes(hand, seed):
    writer = restyled(find_writer(hand, seed=seed, joining=0), hooks=0)
    pairs = [pair for pair in PAIRS if pair not in writer.rules] + [first + "a" for first in LOWER.upper()]
    collide, holes = [], []
    for pair, ink in zip(pairs, write(pairs, writer), strict=True):
        left, right = (sampled(ink.controls[ink.character == index])[:, ::2].ravel() for index in (0, 1))
        gap = np.abs(left[:, None] - right).min()
        collide += [(pair, round(gap, 2))] * int(gap < 0.1)
        holes += [(pair, round(gap, 2))] * int(gap > writer.style.letter_gap + 0.6)
    assert not collide and not holes


@every_writer
def test_joined_neighbours_keep_their_order_and_stay_close(hand, seed):
    writer = find_writer(hand, seed=seed, joining=1)
    wrong = []
    for pair, ink in zip(PAIRS, write(PAIRS, writer), strict=True):
        # A join is shared, so the letters' bodies are told apart by their downstrokes within the x-height.
        points = sampled(ink.controls)
        steps, owner = np.diff(points), np.broadcast_to(ink.character[:, None], points[:, 1:].shape)
        down = (steps.imag < -np.abs(steps.real)) & (np.abs(points[:, 1:].imag - 0.5) < 0.5)
        down &= np.abs(points[:, 1:] - ink.controls[ink.character == 1][0, 0]) > 0.25  # A join may descend too.
        left, right = (points[:, 1:][down & (owner == index)] for index in (0, 1))
        if (
            len(left)
            and len(right)
            and not 0.1 < (gap := np.abs(left[:, None] - right).min()) < writer.style.join_gap + 1.6
        ):
            wrong.append((pair, round(gap, 2)))
    assert not wrong


def forms_of(letter, writer):
    """The taught forms that a letter takes, in one context: a list for each."""
    chooser, draws = Chooser(writer), np.random.default_rng(0).random((400, 5)).tolist()
    contexts = [entry | leaving for entry in (FIRST, LOW, HIGH) for leaving in (ON, FINAL)]
    return [[Form(tree, c) for tree in {chooser.tree(letter, c, draw) for draw in draws}] for c in contexts]


def structure(form):
    rows = form.finished_rows()
    return [(row.opens, row.corner) for row in rows], min(row.point.imag for row in rows) < -0.4


@pytest.mark.parametrize("hand", ["print", "cursive"])
def test_every_lower_case_letter_has_forms_of_different_structure(hand):
    """They differ in their strokes, corners, control lines or descender, and not only in where the knots lie."""
    writer = find_writer(hand, seed=1)

    def differ(forms):
        return any(one != other for one, other in combinations(map(structure, forms), 2))

    assert [letter for letter in LOWER if not any(map(differ, forms_of(letter, writer)))] == []


def favourites(writer):
    """For each letter, the form most often taken, and its share."""
    chooser, draws = Chooser(writer), np.random.default_rng(0).random((200, 5)).tolist()
    found = []
    for letter in LOWER:
        names = [" ".join(o.production.form for o in chooser.tree(letter, FIRST | FINAL, draw)) for draw in draws]
        found.append((best := max(sorted(set(names)), key=names.count), names.count(best) / len(names)))
    return found


def test_writers_have_favourite_forms_and_not_the_same_ones():
    liked = [favourites(find_writer("random", seed=seed)) for seed in range(8)]
    for writer in liked:
        assert 0.5 < np.mean([share for _, share in writer]) < 0.95
    assert len({tuple(name for name, _ in writer) for writer in liked}) == len(liked)


def test_a_random_writer_belongs_to_its_seed():
    writers = [find_writer("random", seed=seed) for seed in range(40)]
    again = find_writer("random", seed=7)
    assert (again.style, again.preferences) == (writers[7].style, writers[7].preferences)
    assert len({writer.style for writer in writers}) == len(writers)
    assert np.ptp([writer.style.slant_deg for writer in writers]) > 20
    assert {writer.style.joining > 0.3 for writer in writers} == {True, False}


@pytest.mark.skipif(not LETTER.is_file(), reason="needs the bench letter in ../shared/inputs")
def test_the_bench_letter_needs_few_lifts_in_cursive():
    text = LETTER.read_text(encoding="utf-8")
    counts = [sum(page.stroke_count for page in lay_out(text, find_writer("cursive", seed=s))) for s in range(12)]
    assert max(counts) <= 240, counts
