import itertools
import math
import string

import numpy as np
import pytest

from penbot.dataset.lines import write_texts
from penbot.errors import BadInput
from penbot.ink.trace import Trace
from penbot.read.beam import BLANK, Beam, Candidates
from penbot.read.lattice import Lattice
from penbot.read.models import shipped_reader
from penbot.read.words import page
from penbot.read.words.dictionary import END, english
from penbot.read.words.geometry import Geometry
from penbot.read.words.language import Language
from penbot.read.words.reading import Listener, Reading, read_text
from penbot.read.words.spacing import space_costs

SYMBOLS = [*string.digits, *string.ascii_letters, *string.punctuation, " "]


@pytest.fixture(scope="module")
def reader():
    return shipped_reader("neural")


def written(text, hand="print", seed=1):
    """The strokes of a line in x-heights, and the character that each starts in."""
    batch = write_texts([text], seed, hand=hand)
    return np.split(batch.points, batch.stroke_starts[1:-1]), batch.character[batch.opens]


def ink(text, hand="print", seed=1):
    return Trace.from_strokes(written(text, hand, seed)[0])


class Bigram:
    """A context as another reader would write it: the state is the last label."""

    def __init__(self, costs):
        self.costs = costs

    def start(self):
        return np.zeros(1, np.int64)

    def advance(self, states, edges, labels):
        return labels, self.costs[states, labels]

    def keys(self, states):
        return states

    def finish(self, states):
        return self.costs[states, 0]


def every_spelling(lattice, candidates, bigram, node=0, labels=(), cost=0.0):
    if node == lattice.last.max():
        yield cost + sum(bigram[pair] for pair in itertools.pairwise((0, *labels, 0))), labels
    for edge, label, own in zip(candidates.edge, candidates.label, candidates.cost, strict=True):
        if lattice.first[edge] == node:
            longer = labels if label == BLANK else (*labels, label)
            yield from every_spelling(lattice, candidates, bigram, lattice.last[edge], longer, cost + own)


@pytest.mark.parametrize("seed", range(8))
def test_the_beam_ranks_spellings_as_an_exhaustive_search_does(seed):
    chance = np.random.default_rng(seed)
    first, last = np.array([(a, b) for a in range(5) for b in range(a + 1, min(a + 3, 6))]).T
    lattice, edge = Lattice(first, last), np.repeat(np.arange(len(first)), 2)
    candidates = Candidates(edge, chance.integers(BLANK, 4, len(edge)), chance.uniform(0, 3, len(edge)))
    bigram = chance.uniform(0, 3, (4, 4))
    expected, found = {}, {}
    for cost, labels in sorted(every_spelling(lattice, candidates, bigram)):
        expected.setdefault(labels, cost)
    for path in itertools.islice(Beam(lattice, candidates, [Bigram(bigram)], margin=99).paths(), 40):
        assert [0, *last[path.edges]] == [*first[path.edges], 5]
        found.setdefault(tuple(label for label in path.labels if label != BLANK), path.cost)
    assert list(found)[:6] == list(expected)[:6]
    assert list(found.values())[:6] == pytest.approx(list(expected.values())[:6])


def test_a_bigram_over_thousands_of_classes_overrules_the_shapes():
    meant = np.random.default_rng(0).permutation(3755)[:30]
    bigram = np.full((3755, 3755), 5, np.float16)
    bigram[np.append(0, meant[:-1]), meant] = 1
    labels = np.column_stack([(meant + 1) % 3755, meant]).ravel()
    candidates = Candidates(np.repeat(np.arange(30), 2), labels, np.tile([0.0, 1.0], 30))
    lattice = Lattice(np.arange(30), np.arange(1, 31))
    assert next(Beam(lattice, candidates, [Bigram(bigram)]).paths()).labels == meant.tolist()
    assert next(Beam(lattice, candidates, []).paths()).labels == labels[::2].tolist()


def cost_in(context, text):
    state, total = context.start(), 0.0
    for edge, character in enumerate(text):
        state, cost = context.advance(state, np.array([edge]), np.array([SYMBOLS.index(character)]))
        total += cost[0]
    return total + context.finish(state)[0]


@pytest.mark.parametrize(
    ("likely", "unlikely"),
    [
        ("clear", "cleor"),
        ("blorting", "bltrqng"),
        ("Paris", "PariS"),
        ("SOLD", "S0LD"),
        ("2050", "2O5O"),
        ("shouldn't", "shouldn'f"),
        ("yes, no", "yes ,no"),
        ("(well)", ")well("),
        ("12:45", "12:95"),
        ("14/03/2031", "14/03|2031"),
        ("555-0138", "5550-138"),
        ("$1,200.50", "$1.200,50"),
        ("2nd", "2rd"),
    ],
)
def test_language_prefers_the_usual_and_rules_nothing_out(likely, unlikely):
    assert cost_in(Language(SYMBOLS), likely) < cost_in(Language(SYMBOLS), unlikely) < math.inf


@pytest.mark.parametrize("prefix", ["", "t", "the", "quiz"])
def test_the_dictionary_shares_out_all_of_a_prefix(prefix):
    words, following = english()[0], END + string.ascii_lowercase
    assert sum(words.listed(prefix + letter) for letter in following) == pytest.approx(words.listed(prefix))
    assert sum(words.unlisted(prefix, letter) for letter in following) == pytest.approx(1)


@pytest.mark.parametrize(
    ("right", "wrong", "top", "bottom"),
    [("c", "C", -1, 0), ("C", "c", -1.9, 0), (",", "'", -0.1, 0.5), ("'", ",", -2, -1.4), ("P", "p", -1.9, 0)],
)
def test_geometry_tells_alike_shapes_by_their_neighbours(right, wrong, top, bottom):
    boxes = np.array([[0, -1, 1, 0], [1, -1, 2, 0], [2, top, 2.2 + 0.8 * right.isalpha(), bottom]])
    costs = [cost_in(Geometry(SYMBOLS, boxes, -0.5), "an" + last) for last in (right, wrong)]
    assert costs[0] < costs[1] - 2


def test_the_same_gap_is_a_space_in_a_tight_hand_and_none_in_a_loose_one():
    tight, loose = np.array([0.1, 0.2, 0.15, 0.1, 1.2] * 4), np.array([1.1, 1.3, 1.2, 1.0, 3.8] * 4)
    assert space_costs(np.array([1.2]), tight)[0] < -2
    assert space_costs(np.array([1.2]), loose)[0] > 2


@pytest.mark.parametrize("hand", ["print", "cursive", "everyday"])
def test_it_reads_its_own_hands(reader, hand):
    assert read_text(ink("Hello world", hand), reader).text == "Hello world"


@pytest.mark.parametrize("text", ["Call 555-0138 by 9:45", "the vorpal borogove", "Oscar's cow, Coco"])
def test_it_reads_patterns_unlisted_words_and_case(reader, text):
    assert read_text(ink(text), reader).text == text


def test_spaces_are_found_without_any_context(reader):
    assert [len(word.text) for word in read_text(ink("and the bed"), reader, context=False).words] == [3, 3, 3]


def test_any_reader_will_do():
    assert read_text(ink("red barn"), shipped_reader("template")).text == "red barn"


def test_units_and_place_change_nothing(reader):
    trace = ink("Seven boxes")
    for scale in 1e-4, 3e4:
        moved = Trace((trace.points_mm + 700 - 90j) * scale, trace.stroke_starts)
        assert read_text(moved, reader).text == "Seven boxes"


def test_dots_and_crosses_may_wait_until_the_line_is_done(reader):
    strokes, character = written("fit this in")
    second = np.append(False, np.diff(character) == 0) & np.isin(character, [1, 2, 3, 5, 7])
    assert second.sum() >= 5
    order = np.argsort(second, kind="stable")
    reading = read_text(Trace.from_strokes([strokes[index] for index in order]), reader)
    assert reading.text == "fit this in"
    assert set(reading.words[0].strokes) == set(np.flatnonzero(character[order] < 3))


def test_a_late_cross_opens_a_settled_word_again(reader):
    strokes, character = written("at a can we go on now")
    cross, listener = np.flatnonzero(character == 1)[-1], Listener(reader)
    readings = [listener.add(stroke) for stroke in [*strokes[:cross], *strokes[cross + 1 :], strokes[cross]]]
    assert readings[-1].text == "at a can we go on now"
    assert len(strokes) - 1 in readings[-1].words[0].strokes


def test_lines_are_found_and_every_stroke_has_one_word(reader):
    lines = "jumping by", "the old", "bridge"
    strokes = [stroke + 3.4j * row for row, line in enumerate(lines) for stroke in written(line)[0]]
    reading = read_text(Trace.from_strokes(strokes), reader)
    assert reading.text == " ".join(lines)
    assert [word.line for word in reading.words] == [0, 0, 1, 1, 2]
    assert sorted(stroke for word in reading.words for stroke in word.strokes) == list(range(len(strokes)))


def test_alternatives_are_distinct_and_ranked(reader):
    reading = read_text(ink("a cold wind", "scrawl"), reader)
    assert reading.text == " ".join(word.text for word in reading.words)
    for part in reading, *reading.words:
        texts, confidences = zip(*part.alternatives, strict=True)
        assert len(set(texts)) == len(texts) > 1
        assert list(confidences) == sorted(confidences, reverse=True)
        assert 0 < sum(confidences) <= 1 + 1e-9


def test_a_scribble_gets_less_confidence_than_a_word(reader):
    scribble = np.cumsum(np.random.default_rng(0).normal(0, 0.4, (6, 12, 2)) @ [1, 1j], axis=1) + np.arange(6)[:, None]
    doubtful, sure = (read_text(trace, reader) for trace in (Trace.from_strokes(list(scribble)), ink("garden")))
    assert doubtful.alternatives[0][1] < 0.6 < 0.9 < sure.alternatives[0][1]


def test_an_alphabet_limits_the_reading(reader):
    assert read_text(ink("SOlO"), reader, string.digits).text == "5010"
    with pytest.raises(BadInput, match="alphabet"):
        read_text(ink("a"), reader, "é")


def test_a_listener_reads_as_it_goes_with_bounded_work(reader):
    class Counting:
        alphabet, most = reader.alphabet, 0

        def scores(self, batch):
            self.most = max(self.most, len(batch))
            return reader.scores(batch)

    text, whole, partial = "we go on and on as one can see no end", Counting(), Counting()
    strokes, character = written(text)
    listener = Listener(partial)
    readings = [listener.add(np.column_stack([stroke.real, stroke.imag])) for stroke in strokes]
    assert readings[np.flatnonzero(character == 8)[-1]].text == "we go on and"
    expected = read_text(Trace.from_strokes(strokes), whole)
    assert readings[-1].text == expected.text == text
    assert [word.strokes for word in readings[-1].words] == [word.strokes for word in expected.words]
    assert partial.most < 0.65 * whole.most


@pytest.mark.parametrize("strokes", [[[0]], [[0], [0]], [[0], [5], [10]], [[0, 9]], [[0, 9j]], [[0, 1e9], [1j]]])
def test_ink_with_no_size_or_shape_is_read(reader, strokes):
    trace = Trace.from_strokes([np.array(stroke, complex) for stroke in strokes])
    assert read_text(trace, reader).text


def test_no_ink_reads_as_nothing_and_too_much_is_refused(reader):
    assert read_text(Trace.from_strokes([]), reader) == Listener(reader).add([]) == Reading()
    count = page.MOST_STROKES + 1
    with pytest.raises(BadInput, match="20,000"):
        read_text(Trace(np.arange(count) + 0j, np.arange(count + 1)), reader)
    with pytest.raises(BadInput, match="100,000"):
        read_text(Trace.from_strokes([*written("tiny")[0], np.array([0j, 1e9])]), reader)


def set_wide(text):
    """Each character in the middle of its own box, 4 x-heights wide, and each word on its own line."""
    placed = []
    for line, word in enumerate(text.split()):
        strokes, character = written(word)
        for stroke, one in zip(strokes, character, strict=True):
            x = np.concatenate([strokes[at] for at in np.flatnonzero(character == one)]).real
            placed.append(stroke + 4 * one - (x.min() + x.max()) / 2 + 5j * line)
    return Trace.from_strokes(placed)


@pytest.mark.parametrize("text", ["QHTDBGFNRMDHQB", "qhtdbgf nrmdhqb", "#&?%$@+=#&?%"])
def test_a_row_of_single_characters_has_a_space_in_every_gap(reader, text):
    reading = read_text(set_wide(text), reader)
    assert [word.text for word in reading.words] == list(text.replace(" ", ""))
    assert read_text(set_wide(text), reader, context=["geometry"]).text == text


@pytest.mark.parametrize(
    "text", ["handwriting", "HARGREAVES", "BDG6958HTQ86", "BDGH", "492957384627593846295738", "9048236 5823946 " * 4]
)
def test_words_numbers_and_codes_in_boxes_stay_whole(reader, text):
    assert read_text(set_wide(text), reader).text == text.strip()
