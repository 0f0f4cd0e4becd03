from types import SimpleNamespace

import numpy as np
import pytest

from penbot.grammar.writer import find_writer
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup


def _write(text, hand="cursive", seed=1, **setup):
    return lay_out(text, find_writer(hand, seed=seed), PageSetup(**setup))


def _lines(pages):
    """What each line says, over all the pages."""
    found = []
    for page in pages:
        line_of_word = dict(zip(page.lettering.word, page.lettering.line, strict=True))
        rows = [[] for _ in range(page.lettering.line[-1] + 1)]
        for number, word in enumerate(page.lettering.words()):
            rows[line_of_word[number]].append(word)
        found += map(" ".join, rows)
    return found


def _points_mm(page, by=None):
    """The ink, whole or for each "word" or "line"."""
    samples = page.sample()
    if by is None:
        return samples.trace.points_mm
    group = getattr(page.lettering, by)[page.character[samples.segment]]
    return [samples.trace.points_mm[group == number] for number in range(group.max() + 1)]


def _baselines_mm(page):
    lettering = page.lettering
    return np.bincount(lettering.line, lettering.origin_mm.imag) / np.bincount(lettering.line)


def _same(pages, others):
    return len(pages) == len(others) and all(
        np.array_equal(one.controls_mm, other.controls_mm) and one.lettering.words() == other.lettering.words()
        for one, other in zip(pages, others, strict=True)
    )


@pytest.fixture(scope="session")
def ink():
    return SimpleNamespace(write=_write, lines=_lines, points_mm=_points_mm, baselines_mm=_baselines_mm, same=_same)
