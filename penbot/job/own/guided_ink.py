"""Ink written between guide lines, on a screen or on the paper form.

A point is x, y in the guides' x-heights, with y down from the baseline.
"""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from penbot.errors import BadInput
from penbot.grammar.square import GRID, is_square
from penbot.grammar.writer import find_writer
from penbot.ink.labelled import from_rows, to_rows
from penbot.ink.trace import Trace
from penbot.job.reading import Recognition, read_ink
from penbot.job.teaching import paper_lesson
from penbot.read.models import shipped_kinds
from penbot.teach.hand_file import DEFAULT_BASE
from penbot.teach.shapes import Box

GuidedInk = Sequence[Sequence[Sequence[float]]]  # Strokes of points.
_MOST_STROKES, _MOST_POINTS, _REACH = 300, 20_000, 100
_CELL = 3  # The side of a hanzi's box.


@dataclass(frozen=True)
class FilledForm:
    samples: dict[str, list[GuidedInk]]
    remarks: tuple[str, ...]  # A sentence for each box that was left out, and for the empty ones.


def trace_of(ink: GuidedInk) -> Trace:
    if len(ink) > _MOST_STROKES or sum(map(len, ink)) > _MOST_POINTS:
        raise BadInput(f"That is over {_MOST_STROKES} strokes or {_MOST_POINTS:,} points. Clear some of the ink.")
    if not all(len(point) == 2 and all(abs(x) <= _REACH for x in point) for stroke in ink for point in stroke):
        raise BadInput(f"Each point must be an x and a y, within {_REACH} x-heights of the baseline's middle.")
    return from_rows([np.array(stroke, float) for stroke in ink])


def read_by_all(ink: GuidedInk, *, alphabet: str | None = None) -> dict[str, Recognition]:
    """What each shipped reader makes of one character or some words. The fuzzy one gives its reasons."""
    trace, kinds = trace_of(ink), shipped_kinds()
    return {kind: read_ink(trace, reader=kind, alphabet=alphabet, explain=kind == "fuzzy")[0] for kind in kinds}


def read_filled_form(photo: bytes) -> FilledForm:
    """The samples on a JPEG, PNG or TIFF of one page of the form, each centred on x = 0."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "photo")).write_bytes(photo)

        def reworded(sentence: object) -> str:
            return str(sentence).replace(f"from {path}", "from that photo").replace(str(path), "The photo")

        try:
            lesson = paper_lesson([path], find_writer(DEFAULT_BASE, seed=0))
        except BadInput as error:
            raise BadInput(reworded(error)) from error
    samples: dict[str, list[GuidedInk]] = {}
    for sample in lesson.samples:
        middle, scale = Box.of(sample.strokes).middle.real, _CELL / GRID if is_square(sample.symbol) else 1
        drop = 0.8j * is_square(sample.symbol)  # A hanzi's box reaches below the baseline.
        strokes = [(stroke - middle).conj() * scale + drop for stroke in sample.strokes]
        samples.setdefault(sample.symbol, []).append(to_rows(Trace.from_strokes(strokes)))
    remarks = tuple(reworded(one).replace("The photo, the", "The") for one in lesson.skipped + lesson.notes)
    if not samples:
        raise BadInput(f"Nothing could be taught. {' '.join(remarks[:1])}")
    return FilledForm(samples, remarks)
