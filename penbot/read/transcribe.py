"""Reading a page with no job and no dictionary: the best path through its tentative segmentation."""

from dataclasses import dataclass, replace

import numpy as np

from penbot.ink.arrays import Floats, Ints
from penbot.ink.trace import Trace
from penbot.read.preprocess import opens_stroke
from penbot.read.segment import Segmentation, segment
from penbot.read.template import TemplateReader

_BEAM = 0.8  # An edge is aligned elastically if a path through it costs at most this more than the best.
_NEIGHBOURS = 5  # On each side: the characters that tell where the line runs.


@dataclass(frozen=True, eq=False)
class Transcript:
    segmentation: Segmentation
    edges: Ints  # One for each character read.
    characters: tuple[str, ...]
    distance: Floats


def sweep_mm(trace: Trace) -> float:
    """How far the pen typically goes before it turns back: a measure of size that needs no reading."""
    legs = np.diff(trace.points_mm, prepend=0) * ~opens_stroke(trace)
    runs = []
    for moves in legs.imag, 0.3 * legs.real:
        turns = np.flatnonzero((np.diff(np.sign(moves + 1e-12), prepend=0) != 0) | opens_stroke(trace))
        runs.append(np.abs(np.add.reduceat(moves, turns)))
    sweeps = np.concatenate(runs) + 1e-9
    return float(sweeps @ sweeps / sweeps.sum())


def skim(trace: Trace, reader: TemplateReader, x_height_mm: float, mean_height: float) -> tuple[Segmentation, Floats]:
    """The segmentation, and each edge's cost by the rigid distance."""
    found = segment(trace, x_height_mm, mean_height, reader.templates)
    return found, found.costs(slice(None), reader.least_rigid_distances(found.glyphs).astype(np.float64))


def transcribe(trace: Trace, reader: TemplateReader, x_height_mm: float, mean_height: float) -> Transcript:
    """The size and the ink's mean height are guesses; a first reading corrects them and finds the baselines."""
    for retries in 2, 1, 0:
        found, cost = skim(trace, reader, x_height_mm, mean_height)
        found = _reframed(found, found.lattice.best_path(cost), reader)
        guess_mm, x_height_mm = x_height_mm, float(np.median(found.glyphs.x_height_mm))
        mean_height = float(np.average(found.glyphs.height, weights=found.glyphs.length_mm + 1e-9))
        if abs(np.log(x_height_mm / guess_mm)) < 0.15:
            break
        if retries:
            del found  # Some 60 MB a page, which would lie beside the next.
    likely = np.flatnonzero(found.lattice.regrets(cost) < _BEAM)
    glyphs = found.glyphs[likely]
    ranking = reader.rank(glyphs, answers=3)
    path = found.lattice[likely].best_path(found.costs(likely, ranking.distance[:, 0]))
    characters = tuple(reader.alphabet[label] for label in ranking.label[path, 0])
    return Transcript(found, likely[path], characters, ranking.distance[path, 0])


def _reframed(found: Segmentation, path: Ints, reader: TemplateReader) -> Segmentation:
    """Each character read says, by its template, how large the writing is and where the baseline lies."""
    glyphs, line = found.glyphs[path], found.line[path]
    ranking = reader.rank(glyphs, answers=2)
    templates = reader.templates[ranking.template[:, 0]]
    trust = (glyphs.length_mm / glyphs.x_height_mm + 0.1) / (ranking.distance[:, 0] + 0.05)
    scale_mm = glyphs.x_height_mm * glyphs.size / templates.size
    x_height_mm = _consensus(scale_mm, trust, np.zeros_like(line), 4 * _NEIGHBOURS)
    baseline_mm = _consensus(glyphs.centre_mm.imag + templates.height * x_height_mm, trust, line, _NEIGHBOURS)
    within = np.searchsorted(found.lattice.first[path], found.lattice.first, side="right") - 1
    return replace(
        found, glyphs=replace(found.glyphs, baseline_mm=baseline_mm[within], x_height_mm=x_height_mm[within])
    )


def _consensus(votes: Floats, trust: Floats, group: Ints, reach: int) -> Floats:
    """For each vote, the weighted median of those near it in its group."""
    index = np.arange(len(votes))[:, None] + np.arange(-reach, reach + 1)
    near = np.clip(index, 0, len(votes) - 1)
    weights = trust[near] * ((near == index) & (group[near] == group[:, None]))
    order = np.argsort(votes[near])
    sums = np.cumsum(np.take_along_axis(weights, order, axis=1), axis=1)
    rows = np.arange(len(votes))
    return votes[near[rows, order[rows, (sums < sums[:, -1:] / 2).sum(axis=1)]]]
