"""Connell & Jain's reader: a glyph is the character of its nearest template.

The distance is the elastic one, plus penalties for a different number of strokes or dots, different
joins, a different size and a different height on the line. Pairing the points one to one instead gives
a rigid distance, which is a matrix product; it picks the few templates that are worth aligning.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from penbot.ink.arrays import Floats, Ints, starts_of
from penbot.read.elastic import elastic_distances
from penbot.read.preprocess import GLYPH_POINTS, Glyphs, Singles

_STROKE_WEIGHT = 0.12
_DOT_WEIGHT = 0.3
_JOIN_WEIGHT = 0.25
_SIZE_WEIGHT = 0.8
_HEIGHT_WEIGHT = 0.45
_AXES = 36  # The rigid distance is taken along the templates' principal axes.
_ALIGNED = 3  # Templates of one character that are aligned with a glyph.
_BATCH = 1024


@dataclass(frozen=True, eq=False)
class Ranking:
    """For each glyph, its likeliest characters, best first."""

    label: Ints  # (glyphs, answers) into the reader's alphabet
    distance: Floats
    template: Ints  # Row of the reader's templates.


class TemplateReader:
    def __init__(self, templates: Glyphs, characters: Sequence[str]) -> None:
        self.alphabet = tuple(sorted(set(characters)))
        self._label_of = {character: label for label, character in enumerate(self.alphabet)}
        labels = self.labels(characters)
        self.templates = templates[np.argsort(labels, kind="stable")]
        self._starts = starts_of(np.bincount(labels))
        self._traits = _traits(self.templates)
        flat = self.templates.shape.reshape(len(templates), -1)
        self._axes = np.linalg.eigh(flat.T @ flat)[1][:, -_AXES:] / np.float32(np.sqrt(GLYPH_POINTS))
        vectors, squares = self._vectors(self.templates)
        self._keys = np.column_stack([-2 * vectors[:, :-1], squares])

    def labels(self, characters: Sequence[str]) -> Ints:
        return np.array([self._label_of[character] for character in characters], np.int64)

    def rank(self, glyphs: Glyphs, answers: int = 4) -> Ranking:
        answers = min(answers, len(self.alphabet))
        label = np.argpartition(self.rigid_distances(glyphs), answers - 1)[:, :answers]
        distance, template = self.distances(glyphs, np.repeat(np.arange(len(glyphs)), answers), label.ravel())
        order = np.argsort(distance.reshape(-1, answers)) + answers * np.arange(len(glyphs))[:, None]
        return Ranking(label.ravel()[order], distance[order], template[order])

    def rigid_distances(self, glyphs: Glyphs) -> Singles:
        """(glyphs, alphabet): a quick estimate of how far each glyph is from each character."""
        vectors, squares = self._vectors(glyphs)
        nearest = np.empty((len(self.alphabet), len(glyphs)), np.float32)
        for first in range(0, len(glyphs), _BATCH):
            batch = slice(first, first + _BATCH)
            products = self._keys @ vectors[batch].T
            for label, rows in self._classes():
                nearest[label, batch] = products[rows].min(axis=0)
        return (nearest + squares).T

    def least_rigid_distances(self, glyphs: Glyphs) -> Singles:
        """From any character. A page has some 100,000 possible glyphs, so no table of them all is made."""
        least = np.empty(len(glyphs), np.float32)
        for first in range(0, len(glyphs), _BATCH):
            vectors, squares = self._vectors(glyphs[first : first + _BATCH])
            least[first : first + _BATCH] = (self._keys @ vectors.T).min(axis=0) + squares
        return least

    def distances(self, glyphs: Glyphs, rows: Ints, labels: Ints) -> tuple[Floats, Ints]:
        """For each pair of a row and a label: the distance to that character's nearest template, and the template."""
        vectors, _ = self._vectors(glyphs)
        shortlist = np.empty((len(rows), _ALIGNED), np.int64)
        for label, templates in self._classes():
            if len(asked := np.flatnonzero(labels == label)):
                order = np.argsort(vectors[rows[asked]] @ self._keys[templates].T)
                shortlist[asked] = templates.start + order.take(np.arange(_ALIGNED), axis=1, mode="clip")
        distance = elastic_distances(glyphs.shape, self.templates.shape, np.repeat(rows, _ALIGNED), shortlist.ravel())
        distance = distance.reshape(shortlist.shape)
        distance += ((_traits(glyphs)[rows, None] - self._traits[shortlist]) ** 2).sum(axis=-1)
        best = np.arange(len(rows)), distance.argmin(axis=1)
        return distance[best], shortlist[best]

    def _classes(self) -> Iterator[tuple[int, slice]]:
        return enumerate(slice(*bounds) for bounds in pairwise(self._starts.tolist()))

    def _vectors(self, glyphs: Glyphs) -> tuple[Singles, Singles]:
        """Each glyph's coordinates followed by a 1, and its squared length with what the axes leave out."""
        flat = glyphs.shape.reshape(len(glyphs), len(self._axes))
        traits = _traits(glyphs)
        squares = np.einsum("ij,ij->i", flat, flat) / GLYPH_POINTS + (traits**2).sum(axis=1)
        return np.column_stack([flat @ self._axes, traits, np.ones(len(glyphs), np.float32)]), squares


def _traits(glyphs: Glyphs) -> Singles:
    """What scaling and centring took out of the shape, weighted so that squared differences add to the distance."""
    traits = _STROKE_WEIGHT * glyphs.strokes, _SIZE_WEIGHT * np.log(glyphs.size), _HEIGHT_WEIGHT * glyphs.height
    return np.column_stack([*traits, _DOT_WEIGHT * glyphs.dots, _JOIN_WEIGHT * glyphs.joins]).astype(np.float32)
