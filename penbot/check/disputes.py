"""Where the reading differs from the text, deciding whether the ink is wrong or the reader is.

The writer first writes the disputed words many times over, both as meant and as read, so that
neither side loses for lack of a template. Then the ink around each difference is cut up twice: in
the way that best spells what was meant, and in the way that best spells what was read. The
difference is upheld only if the reading fits clearly better, or if what was meant does not fit at all.
"""

from dataclasses import dataclass

import numpy as np

from penbot.check.align import Pair
from penbot.check.judge import UNREADABLE
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Ints
from penbot.read.specimens import Specimen, rehearse
from penbot.read.template import TemplateReader
from penbot.read.transcribe import Transcript

_MOST_DIFFERENCES = 6  # More in one dispute are no slip of the reader's.
_LEAD_FACTOR, _LEAD = 1.15, 0.35  # By how much the reading must win. One wrong letter usually costs 1 to 5.


@dataclass(frozen=True)
class _Dispute:
    differences: list[int]  # Into the pairs.
    rows: list[int]  # Of the text, with an agreed character on each side.
    seen: list[int]  # Of the reading, likewise.


def upheld_differences(
    pairs: list[Pair], differs: list[bool], meant: Specimen, read: Transcript, specimen: Specimen, writer: Writer
) -> set[int]:
    differences = np.flatnonzero(differs)
    runs = np.split(differences, np.flatnonzero(np.diff(differences) > 2) + 1)
    disputes = []
    for run in runs:
        if 0 < len(run) <= _MOST_DIFFERENCES:
            rows, seen = zip(*pairs[max(0, run[0] - 1) : run[-1] + 2], strict=True)
            disputes.append(_Dispute(run.tolist(), [*filter(_exists, rows)], [*filter(_exists, seen)]))
    upheld = set(differences.tolist())
    if disputes:
        phrases = [phrase for dispute in disputes for phrase in _phrases(dispute, pairs, meant, read)]
        reader = (rehearse(writer, phrases) + specimen).reader()
        for dispute in disputes:
            if not _lost(dispute, meant, read, reader):
                upheld.difference_update(dispute.differences)
    return upheld


def _exists(row: int | None) -> bool:
    return row is not None


def _phrases(dispute: _Dispute, pairs: list[Pair], meant: Specimen, read: Transcript) -> list[str]:
    """The disputed characters between their neighbours, as meant and as read."""
    as_meant = as_read = ""
    for row, seen in pairs[max(0, dispute.differences[0] - 2) : dispute.differences[-1] + 3]:
        space = " " if row and meant.word[row] != meant.word[row - 1] else ""
        as_meant += space + ("" if row is None else meant.characters[row])
        as_read += space + ("" if seen is None else read.characters[seen])
    return [as_meant, as_read]


def _lost(dispute: _Dispute, meant: Specimen, read: Transcript, reader: TemplateReader) -> bool:
    lattice, ends = read.segmentation.lattice, read.edges[[dispute.seen[0], dispute.seen[-1]]]
    edges = lattice.between(lattice.first[ends[0]], lattice.last[ends[1]])
    meant_cost, meant_worst = _fit([meant.characters[row] for row in dispute.rows], edges, read, reader)
    read_cost, _ = _fit([read.characters[one] for one in dispute.seen], edges, read, reader)
    return meant_worst > UNREADABLE or meant_cost > _LEAD_FACTOR * read_cost + _LEAD


def _fit(characters: list[str], edges: Ints, read: Transcript, reader: TemplateReader) -> tuple[float, float]:
    """The cost of the best way to spell `characters` with these edges, and the distance of its worst character."""
    glyphs, labels = read.segmentation.glyphs[edges], reader.labels(characters)
    distances, _ = reader.distances(glyphs, np.tile(np.arange(len(edges)), len(labels)), np.repeat(labels, len(edges)))
    distances = distances.reshape(len(labels), len(edges))
    costs = read.segmentation.costs(edges, distances)
    path = read.segmentation.lattice[edges].spell(costs)
    if path is None:
        return np.inf, np.inf
    chosen = np.arange(len(labels)), path
    return float(costs[chosen].sum()), float(distances[chosen].max())
