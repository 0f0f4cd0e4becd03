"""Tentative segmentation: every way in which a page of ink may fall into characters, and what each costs."""

from dataclasses import dataclass

import numpy as np

from penbot.ink.arrays import Floats, Ints, run_index, starts_of
from penbot.ink.trace import Trace
from penbot.read.cuts import Habits, Line
from penbot.read.lattice import Lattice
from penbot.read.lines import find_lines
from penbot.read.preprocess import Glyphs, tidy

_CHARACTER_COST = 0.2
_AWKWARD_COST = 0.6


@dataclass(frozen=True, eq=False)
class Segmentation:
    lattice: Lattice
    glyphs: Glyphs  # One for each edge, on a guessed baseline.
    line: Ints  # Of each edge.
    awkwardness: Floats

    def costs(self, edges: Ints | slice, distance: Floats) -> Floats:
        """Distances weighted by the ink that they cover, so that paths of few and of many characters compare.

        The strokes of a "k" are a perfect "l" and a perfect "<": only their crowding tells against that.
        """
        return distance * self.weights(edges) + _CHARACTER_COST + _AWKWARD_COST * self.awkwardness[edges]

    def weights(self, edges: Ints | slice) -> Floats:
        return self.glyphs.length_mm[edges] / self.glyphs.x_height_mm[edges] + 2


def segment(trace: Trace, x_height_mm: float, mean_height: float, templates: Glyphs) -> Segmentation:
    """`mean_height` is how far above its baseline this ink lies on average, in x-heights."""
    ink, habits = tidy(trace, x_height_mm), Habits.of(templates)
    strokes = ink.strokes()
    lines = [
        Line(Trace.from_strokes([strokes[number] for number in members]), x_height_mm, mean_height, habits)
        for members in find_lines([stroke / x_height_mm for stroke in strokes])
    ]
    lattices = [line.lattice() for line in lines]
    starts = starts_of([len(edges.first) for edges in lattices])
    nodes = np.repeat(starts_of([edges.last.max() for edges in lattices])[:-1], np.diff(starts))
    pairs = list(zip(lines, lattices, strict=True))
    return Segmentation(
        Lattice(
            np.concatenate([one.first for one in lattices]) + nodes,
            np.concatenate([one.last for one in lattices]) + nodes,
        ),
        Glyphs.gather((line.glyphs(edges) for line, edges in pairs), starts[-1]),
        run_index(starts),
        np.concatenate([line.awkwardness(edges) for line, edges in pairs]),
    )
