"""Words and lines, Latin and Chinese, set as a page would set them.

Derivation is quick only in bulk, so a run of samples comes from one invented person. Each sample then takes a slant,
proportions and a baseline of its own.
"""

import sys
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from penbot.dataset.batch import Batch
from penbot.dataset.people import person
from penbot.errors import BadInput
from penbot.grammar import keyed
from penbot.grammar.derive import WordInk
from penbot.grammar.square import is_square
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Points
from penbot.page.compose import Place, compose
from penbot.page.drift import Drift
from penbot.page.lines import Line, break_lines
from penbot.page.measure import Measured
from penbot.page.text import read_paragraphs

SAMPLES_A_PERSON = 16
LONGEST_TEXT = 1000

# Spreads: a share, a shear, a share, and two in x-heights.
_WIDTH, _SLANT, _REACH, _CLIMB, _WAVE = 0.07, 0.1, 0.08, 0.25, 0.06
_UPRIGHT = 0.5  # Square characters vary this much as far.
_UNBROKEN = 1e6


def write_texts(texts: Sequence[str], seed: int, first: int = 0, hand: str | Path | None = None) -> Batch:
    """The ink depends on the seed, on `first`, the first sample's number, and on the texts of the same person.

    A label is its text as written: composed (NFC), with single spaces, and without unseen marks.
    """
    if not texts:
        raise BadInput("There is nothing to write: give at least one text.")
    if (longest := max(map(len, texts))) > LONGEST_TEXT:
        raise BadInput(f"A text has {longest:,} characters, over the limit of {LONGEST_TEXT:,} a line. Split it up.")
    lines: list[Line] = []
    inks: list[WordInk] = []
    for number, own in groupby(enumerate(texts, first), lambda numbered: numbered[0] // SAMPLES_A_PERSON):
        own_lines, own_inks = _set([" ".join(text.split()) for _, text in own], person(seed, number, hand))
        lines += own_lines
        inks += own_inks
    tokens = [[piece.token for piece in line.pieces] for line in lines]
    labels = ["".join(" " * bool(token.before) + "".join(token.characters) for token in own).strip() for own in tokens]
    spelling = tuple(tuple(character for token in own for character in token.characters) for own in tokens)
    batch = Batch.of(labels, keyed.branch(keyed.root(seed), np.arange(len(texts)) + first), inks, spelling)
    return batch.moved(_own_way(batch))


def _set(texts: list[str], writer: Writer) -> tuple[list[Line], list[WordInk]]:
    """Each text as one line, and its ink."""
    paragraphs = read_paragraphs("\n".join(texts), writer.can_write, writer.name)
    if not all(paragraph.tokens for paragraph in paragraphs):
        raise BadInput("One of the texts is empty or only white space. Leave it out.")
    measured = Measured(paragraphs, writer, vertical=False, batch_weight=sys.maxsize)
    edges, drift = measured.edges, Drift(writer)
    spaces = drift.spaces(np.arange(len(edges), dtype=np.float64)).tolist()
    lines = list(break_lines(paragraphs, edges, spaces, _UNBROKEN))
    inks = [measured.inks([piece.word])[0] for line in lines for piece in line.pieces]
    width = 1.3 * max(line.pieces[-1].x + edges[line.pieces[-1].token.number].width for line in lines) + 8
    set_ = compose(
        lines,
        inks,
        spaces,
        drift,
        width,
        "left",
        ruled=False,
        place=Place(after_upright=measured.upright[-1], before_upright=measured.upright[0]),
    )
    rows = [slice(*ends) for ends in pairwise(set_.segment_starts.tolist())]
    no_edges = np.empty(0)
    return lines, [
        WordInk(set_.controls[own], set_.opens[own], set_.pressure[own], set_.character[own] - at, no_edges, no_edges)
        for own, at in zip(rows, set_.character_starts.tolist(), strict=False)
    ]


def _own_way(batch: Batch) -> Points:
    """One smooth map for each sample, so that joins hold and its characters stay alike. Its ink starts at x = 0."""
    square = np.array([not label.isascii() and any(map(is_square, label)) for label in batch.labels])
    draws = keyed.bell(batch.keys, "way", 6) * np.where(square, _UPRIGHT, 1)
    low, high = batch.bounds()
    width, slant, reach, climb, wave, phase = draws[:, batch.sample]
    x, y = batch.points.real - low.real[batch.sample], batch.points.imag
    y = y + _REACH * reach * ~square[batch.sample] * (y - np.clip(y, -1, 0))
    along = x / np.maximum((high - low).real, 12)[batch.sample]
    points = x * np.exp(_WIDTH * width) - _SLANT * slant * y
    points = points + 1j * (y + _CLIMB * climb * along + _WAVE * wave * np.sin(x / 4 + 2 * phase))
    return points - np.minimum.reduceat(points.real, batch.starts[:-1])[batch.sample]
