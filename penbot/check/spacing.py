"""Whether the ink has its spaces where the text has them. Only plain cases count."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from penbot.check.align import Pair
from penbot.check.report import Fault, FaultKind
from penbot.ink.arrays import Floats
from penbot.read.preprocess import Glyphs
from penbot.read.specimens import Specimen
from penbot.read.transcribe import Transcript

# On a scale from the writer's usual gap within a word, 0, to that between words, 1.
_NO_SPACE = 0.2
_SPACE = 0.75


def spacing_faults(
    pairs: list[Pair], differs: list[bool], meant: Specimen, read: Transcript, drilled: Specimen
) -> Iterator[Fault]:
    slant = drilled.glyphs.slant
    usual, spaced = _gaps(drilled.glyphs, slant), np.diff(drilled.word) != 0
    glyphs, line = read.segmentation.glyphs[read.edges], read.segmentation.line[read.edges]
    narrow, wide = np.median(usual[~spaced]), np.median(usual[spaced])
    gaps = (_gaps(glyphs, slant) - narrow) / (wide - narrow)
    for ((row, seen), differed), (_, next_differs) in pairwise(zip(pairs, differs, strict=True)):
        if differed or next_differs or row is None or seen is None or line[seen] != line[seen + 1]:
            continue
        kind: FaultKind
        space = meant.word[row] != meant.word[row + 1]
        if space and gaps[seen] < _NO_SPACE:
            kind, detail = "missing", "no space follows it"
        elif not space and gaps[seen] > _SPACE:
            kind, detail = "displaced", "a space follows it"
        else:
            continue
        place_mm = complex(glyphs.centre_mm[seen])
        yield Fault(kind, place_mm.real, place_mm.imag, detail, row, line=int(line[seen]) + 1)


def _gaps(glyphs: Glyphs, slant: float) -> Floats:
    """From each character to the next, in x-heights. Ink that overhangs above or below counts for less."""
    points_mm, x_height_mm = glyphs.points_mm, glyphs.x_height_mm[:, None]
    rise_mm = glyphs.baseline_mm[:, None] - points_mm.imag
    outside_mm = np.maximum(0, np.abs(rise_mm - x_height_mm / 2) - x_height_mm / 2)
    outside_mm = 0.5 * (outside_mm - outside_mm.min(axis=1, keepdims=True))
    x_mm = points_mm.real - slant * rise_mm
    # A thin bar or tail that sticks out does not close a gap.
    left_mm, right_mm = np.quantile(x_mm + outside_mm, 0.2, axis=1), np.quantile(x_mm - outside_mm, 0.8, axis=1)
    return (left_mm[1:] - right_mm[:-1]) / glyphs.x_height_mm[1:]
