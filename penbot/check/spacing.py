"""Whether the ink has its spaces where the text has them. Only plain cases count."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from penbot.check.align import Pair
from penbot.check.report import Fault, FaultKind
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Floats
from penbot.read.preprocess import Glyphs
from penbot.read.specimens import Specimen, cut_out, write_pages
from penbot.read.transcribe import Transcript

# On a scale from the writer's usual gap within a word, 0, to that between words, 1.
_DOUBTFUL = 0.45
_NO_SPACE = 0.1
_SPACE = 0.5
_REPEATS = 9


def spacing_faults(
    pairs: list[Pair], differs: list[bool], meant: Specimen, read: Transcript, drilled: Specimen, writer: Writer
) -> Iterator[Fault]:
    slant = drilled.glyphs.slant
    usual, spaced = _gaps(drilled.glyphs, slant), np.diff(drilled.word) != 0
    glyphs, line = read.segmentation.glyphs[read.edges], read.segmentation.line[read.edges]
    gaps, doubtful = (
        _gaps(glyphs, slant),
        np.interp(_DOUBTFUL, [0, 1], [np.median(usual[~spaced]), np.median(usual[spaced])]),
    )
    doubts = [
        (row, seen)
        for ((row, seen), differed), (_, next_differs) in pairwise(zip(pairs, differs, strict=True))
        if row is not None and seen is not None and not (differed or next_differs) and line[seen] == line[seen + 1]
        if (meant.word[row] != meant.word[row + 1]) != (gaps[seen] > doubtful)
    ]
    scales = _scales(sorted({meant.characters[row : row + 2] for row, _ in doubts}), writer, slant)
    for row, seen in doubts:
        (narrow, loose), (wide, _) = scales[meant.characters[row : row + 2]]
        # A pair that was joined every time may still be written with a lift.
        loose = max(loose, wide / 4)
        space = meant.word[row] != meant.word[row + 1]
        if gaps[seen] < narrow + _NO_SPACE * (wide - narrow) if space else gaps[seen] > loose + _SPACE * (wide - loose):
            kind: FaultKind = "missing" if space else "displaced"
            detail, place_mm = "no space follows it" if space else "a space follows it", complex(glyphs.centre_mm[seen])
            yield Fault(kind, place_mm.real, place_mm.imag, detail, row, line=int(line[seen]) + 1)


def _scales(neighbours: list[tuple[str, ...]], writer: Writer, slant: float) -> dict[tuple[str, ...], Floats]:
    """How far apart the writer sets each of these very pairs, without a space and with one: usually, and at most."""
    if not neighbours:
        return {}
    text = " ".join(f"{left}{right} {left} {right}" for left, right in neighbours * _REPEATS)
    gaps = np.append(_gaps(cut_out(write_pages(text, writer, draw=3)).glyphs, slant), 0)
    return dict(
        zip(
            neighbours,
            np.quantile(gaps.reshape(_REPEATS, -1, 4)[..., ::2], [0.5, 0.9], axis=0).transpose(1, 2, 0),
            strict=True,
        )
    )


def _gaps(glyphs: Glyphs, slant: float) -> Floats:
    """From each character to the next, in x-heights, and 0 across a join. Overhanging ink counts for less."""
    points_mm, x_height_mm = glyphs.points_mm, glyphs.x_height_mm[:, None]
    rise_mm = glyphs.baseline_mm[:, None] - points_mm.imag
    outside_mm = np.maximum(0, np.abs(rise_mm - x_height_mm / 2) - x_height_mm / 2)
    outside_mm = 0.5 * (outside_mm - outside_mm.min(axis=1, keepdims=True))
    x_mm = points_mm.real - slant * rise_mm
    # A thin bar or tail that sticks out does not close a gap.
    left_mm, right_mm = np.quantile(x_mm + outside_mm, 0.2, axis=1), np.quantile(x_mm - outside_mm, 0.8, axis=1)
    return np.where(glyphs.joins[:-1, 1], 0, (left_mm[1:] - right_mm[:-1]) / glyphs.x_height_mm[1:])
