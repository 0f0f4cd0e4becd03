from functools import cache

import numpy as np
import pytest

from penbot.check.judge import shape_of
from penbot.grammar.writer import find_writer, hand_names
from penbot.ink.trace import Trace
from penbot.read import elastic
from penbot.read.lattice import Lattice
from penbot.read.preprocess import STEP, describe_labelled, resample, tidy
from penbot.read.specimens import cut_out, drill, write_pages
from penbot.read.template import TemplateReader


def glyphs_of(*characters, x_height_mm=1.0):
    strokes = [np.array(stroke, complex) * x_height_mm for character in characters for stroke in character]
    owner = np.repeat(np.arange(len(characters)), [len(character) for character in characters])
    frame = np.zeros(len(characters)), np.full(len(characters), x_height_mm)
    return describe_labelled(Trace.from_strokes(strokes), owner, *frame)


def test_resampling_is_even_and_keeps_ends_and_dots():
    line, dot, still = resample(
        Trace.from_strokes([np.array([0, 0.1, 3 + 0j]), np.array([5j]), np.full(3, 7j)]), 0.4
    ).strokes()
    assert np.allclose(line, np.linspace(0, 3, 9))
    assert np.allclose(dot, 5j)
    assert np.allclose(still, 7j)


def test_tidying_keeps_a_corner_and_calms_a_tremor():
    tip = 0.5 + 1.03j
    (vee,) = tidy(Trace.from_strokes([np.array([0, tip, 0.9 + 0.2j])]), 1.0).strokes()
    assert np.abs(vee - tip).min() < STEP / 3
    shaky = np.linspace(0, 5, 100) + 0.02j * (-1) ** np.arange(100)
    (calm,) = tidy(Trace.from_strokes([shaky]), 1.0).strokes()
    assert np.abs(calm.imag[1:-1]).max() < 0.01


def test_the_elastic_distance_agrees_with_its_recurrence():
    random = np.random.default_rng(1)
    samples, templates = random.normal(size=(2, 6, 4, 3)).astype(np.float32)  # Short enough for the band to hold all.
    rows = np.arange(6)
    for row, distance in zip(rows, elastic.elastic_distances(samples, templates, rows, rows[::-1]), strict=True):
        table = np.full((5, 5), np.inf)
        table[0, 0] = 0
        for i, j in np.ndindex(4, 4):
            ways = table[i, j], table[i, j + 1] + elastic.SPURIOUS_PENALTY, table[i + 1, j] + elastic.MISSING_PENALTY
            table[i + 1, j + 1] = ((samples[row, i] - templates[5 - row, j]) ** 2).sum() + min(ways)
        assert distance == pytest.approx(table[4, 4] / 4, rel=1e-5)


def test_a_late_corner_costs_less_than_point_by_point():
    shapes = glyphs_of([[-2j, 0, 1]], [[-2j, 0, 1.4]]).shape
    (distance,) = elastic.elastic_distances(shapes, shapes, np.array([0]), np.array([1]))
    assert 0 < distance < 0.7 * ((shapes[0] - shapes[1]) ** 2).sum(axis=1).mean()


@pytest.mark.parametrize("x_height_mm", [1.5, 20.0])
def test_size_height_and_strokes_tell_like_shapes_apart(x_height_mm):
    forms = {
        ",": [[-0.1j, 0.4j]],
        "'": [[-1.9j, -1.4j]],
        ".": [[0, 0.06]],
        "-": [[-0.5j, 0.7 - 0.5j]],
        "_": [[0.3j, 0.7 + 0.3j]],
        "|": [[-2j, 0.4j]],
        "¦": [[-2j, -0.85j], [-0.75j, 0.4j]],
    }
    reader = TemplateReader(glyphs_of(*forms.values()), list(forms))
    ranking = reader.rank(glyphs_of(*forms.values(), x_height_mm=x_height_mm))
    assert [reader.alphabet[label] for label in ranking.label[:, 0]] == list(forms)
    assert (np.diff(ranking.distance) >= 0).all()
    assert (ranking.distance[:, 1] > ranking.distance[:, 0] + 0.01).all()


def test_lattice_paths():
    lattice = Lattice(np.array([0, 0, 1, 1, 2]), np.array([1, 2, 2, 3, 3]))
    cost = np.array([1.0, 5, 1, 4, 1])
    assert lattice.best_path(cost).tolist() == [0, 2, 4]
    assert lattice.regrets(cost).tolist() == [0, 3, 0, 2, 0]
    assert lattice.spell(np.array([cost, cost])).tolist() == [0, 3]
    assert lattice.spell(cost[None]) is None
    assert lattice.between(1, 2).tolist() == [2]


@cache
def reader_of(hand):
    return drill(find_writer(hand, seed=3)).reader()


@pytest.mark.parametrize("hand", hand_names())
def test_fresh_ink_is_read(hand):
    text = "Sphinx of black quartz, judge my vow: 1,234 + 567 = $890 (why?) " * 4
    fresh, reader = cut_out(write_pages(text, find_writer(hand, seed=3), draw=9)), reader_of(hand)
    read = [reader.alphabet[label] for label in reader.rank(fresh.glyphs).label[:, 0]]
    right = [
        shape_of(one.lower()) == shape_of(meant.lower()) for one, meant in zip(read, fresh.characters, strict=True)
    ]
    assert np.mean(right) > 0.95


def test_templates_are_never_the_writers_own_ink(monkeypatch):
    seeds = []
    monkeypatch.setattr("penbot.read.specimens.lay_out", lambda _, writer, __: seeds.append(writer.seed) or [])
    write_pages("a", find_writer(hand_names()[0], seed=1))
    write_pages("a", find_writer(hand_names()[0], seed=seeds[0]))
    assert seeds[0] not in (1, seeds[1])
