"""The search across one line: its lattice with the spaces in it, and the words that the best path spells."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

import numpy as np
from numpy.typing import ArrayLike

from penbot.ink.arrays import Flags, Floats
from penbot.read.beam import BLANK, Beam, Candidates, Context, Path
from penbot.read.lattice import Lattice
from penbot.read.words.geometry import Geometry
from penbot.read.words.groups import Groups
from penbot.read.words.results import ALTERNATIVES, Alternatives, Reading, Word
from penbot.read.words.shapes import Shapes

_PATHS = 12
_SPACE_ALONE = 1.6  # Most gaps are no spaces. Language knows that; without it, it must be said.
_STRAY_DOT = 6.0  # The cost of reading a dot as nothing.


def read_line(
    line: int,
    groups: Groups,
    shapes: Shapes,
    space: Floats,
    alphabet: Sequence[str],
    names: Sequence[str],
    language: Callable[[Sequence[str]], Context],
) -> tuple[Reading, float]:
    """The reading and its cost. `space` is the cost of one before each piece, and `names` are the contexts to use."""
    symbols = [*alphabet, " "]
    space = space if "language" in names else space + _SPACE_ALONE
    lattice, candidates, boxes = _with_spaces(groups, shapes, space, len(alphabet))
    contexts: list[Context] = []
    if "geometry" in names:
        contexts.append(Geometry(symbols, boxes, groups.middle))
    if "language" in names:
        contexts.append(language(symbols))
    beam = Beam(lattice, candidates, contexts)

    best = next(beam.paths())
    breaks = lattice.last[best.edges][np.equal(best.labels, len(alphabet))].tolist()
    words = []
    for start, end in pairwise([0, *breaks, beam.end]):
        strokes = tuple(np.unique(groups.stroke[start // 2 : (end + 1) // 2]).tolist())
        words.append(Word(_ranked(beam.paths(start, end), symbols), strokes, line))
    words = [word for word in words if word.text]
    if not words:
        return Reading(), best.cost
    # The paths of a long line are too many to list, so the best one's confidence comes from its words.
    whole = _ranked(beam.paths(), symbols)
    scale = min(1, math.prod(word.alternatives[0][1] for word in words) / whole[0][1])
    return Reading(tuple((text, scale * share) for text, share in whole), tuple(words)), best.cost


def _with_spaces(groups: Groups, shapes: Shapes, space: Floats, space_label: int) -> tuple[Lattice, Candidates, Floats]:
    """Each node between pieces becomes two, linked by an edge that is a space or nothing. Piece k starts at node 2k.

    The boxes are those of the edges; a link's means nothing.
    """
    count, links = len(groups.lattice.first), np.arange(1, len(space))
    first = np.append(2 * groups.lattice.first, 2 * links - 1)
    last = np.append(2 * groups.lattice.last - 1, 2 * links)
    lifts = links[_may_start_word(groups)[links]]
    strays = np.flatnonzero((shapes.dot == 1) & (len(space) > 1))
    offers: list[tuple[ArrayLike, ArrayLike, ArrayLike]] = [
        (np.repeat(np.arange(count), shapes.labels.shape[1]), shapes.labels.ravel(), shapes.costs.ravel()),
        (strays, BLANK, _STRAY_DOT),
        (count + links - 1, BLANK, shapes.parting[links] + np.logaddexp(0, -space[links])),
        (count + lifts - 1, space_label, shapes.parting[lifts] + np.logaddexp(0, space[lifts])),
    ]
    edge, label, cost = map(np.concatenate, zip(*(np.broadcast_arrays(*offer) for offer in offers), strict=True))
    order = np.argsort(first, kind="stable")
    boxes = groups.boxes[np.minimum(order, count - 1)]
    return Lattice(first[order], last[order]), Candidates(np.argsort(order)[edge], label, cost), boxes


def _may_start_word(groups: Groups) -> Flags:
    """For each piece. No stroke is in two words, and no word starts with a late mark."""
    pieces, (_, stroke) = np.arange(len(groups.stroke)), np.unique(groups.stroke, return_inverse=True)
    last_piece = np.zeros(len(pieces), np.int64)
    np.maximum.at(last_piece, stroke, pieces)
    return (np.append(-1, np.maximum.accumulate(last_piece[stroke])[:-1]) < pieces) & ~groups.late


def _ranked(paths: Iterator[Path], symbols: list[str]) -> Alternatives:
    costs: dict[str, float] = {}
    for path in islice(paths, _PATHS):
        text = " ".join("".join(symbols[label] for label in path.labels if label != BLANK).split())
        costs.setdefault(text, path.cost)
    least = min(costs.values())
    odds = {text: math.exp(least - cost) for text, cost in costs.items()}
    return tuple((text, own / sum(odds.values())) for text, own in islice(odds.items(), ALTERNATIVES))
