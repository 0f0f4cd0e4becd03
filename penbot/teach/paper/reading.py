"""Photos of filled forms to a Lesson.

straightening  the page and its ink, from a photo
boxes          whose ink is whose
vision.strokes its centre lines
routing        the pen's way through them
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from penbot.errors import BadInput
from penbot.grammar.square import is_square
from penbot.grammar.writer import Writer
from penbot.ink.labelled import LabelledInk
from penbot.ink.trace import Trace
from penbot.teach.framing import on_guides
from penbot.teach.labels import lesson_of
from penbot.teach.lesson import Lesson, Sample
from penbot.teach.paper import form
from penbot.teach.paper.boxes import area_of, inks_of, is_crossed_out, reach_of
from penbot.teach.paper.form import Field, Page
from penbot.teach.paper.routing import strokes_following, strokes_through
from penbot.teach.paper.straightening import PX_PER_MM, straighten, to_px
from penbot.teach.reference import drawings
from penbot.teach.shapes import Strokes
from penbot.vision.photo import Pixels, load_photo
from penbot.vision.strokes import Line, centre_lines, pen_width_px

_MOST_LINES = 400
_WIDEST_PEN_MM = 1.6


@dataclass
class Recovered:
    page: Page
    written: list[tuple[Field, Strokes]] = field(default_factory=list)  # In the form's millimetres, y down.
    empty: list[str] = field(default_factory=list)
    faults: list[tuple[str, str]] = field(default_factory=list)  # A symbol, and what is wrong with its box.


def recover(photo: Pixels, base: Writer, others: Sequence[Writer]) -> Recovered:
    """The strokes in each box, in an order that the forms of `base`, or else of `others`, make likely."""
    filled = straighten(photo)
    found, inks = Recovered(filled.page), inks_of(filled)
    pen_px = max(float(np.median([pen_width_px(ink) for ink in inks if ink.any()] or [0])), 3)
    if pen_px > _WIDEST_PEN_MM * PX_PER_MM:
        raise BadInput(f"the lines are {pen_px / PX_PER_MM:.1f} mm wide, which hides their course. Use a finer pen.")
    for box, ink in zip(filled.page.fields, inks, strict=True):
        if not filled.in_view[area_of(box, -1)].all():
            found.faults.append((box.symbol, "is cut off by the edge of the photo"))
        elif not ink.any():
            found.empty.append(box.symbol)
        elif is_crossed_out(box, ink, pen_px):
            found.faults.append((box.symbol, "is crossed out"))
        elif len(lines := centre_lines(ink, pen_px)) > _MOST_LINES:
            found.faults.append((box.symbol, "is too tangled to follow"))
        else:
            strokes = _ordered(box.symbol, lines, pen_px, base, others)
            rows, columns = reach_of(box)
            corner_px = complex(columns.start, rows.start) - to_px(0)
            found.written.append((box, tuple((stroke + corner_px) / PX_PER_MM for stroke in strokes)))
    return found


def _ordered(symbol: str, lines: list[Line], pen_px: float, base: Writer, others: Sequence[Writer]) -> Strokes:
    own = drawings(base, symbol)
    if own and is_square(symbol):
        return strokes_following(lines, pen_px, own[0])
    return strokes_through(lines, pen_px, own, [one for writer in others for one in drawings(writer, symbol)])


def read_forms(paths: Sequence[Path], base: Writer, others: Sequence[Writer]) -> Lesson:
    """One lesson for all the pages, since they share a writer and an x-height."""
    samples: list[Sample] = []
    skipped, notes, pages = [], [], []
    for path in paths:
        photo = load_photo(path)
        try:
            found = recover(photo, base, others)
        except BadInput as error:
            raise BadInput(f"Can't teach from {path}: {error}") from error
        pages.append(found.page)
        skipped += [f"{path}, the box for {symbol!r} {fault}." for symbol, fault in found.faults]
        if not found.written and not found.faults:
            skipped.append(f"{path} shows a form with no writing. Fill it in with a dark pen.")
        elif found.empty:
            notes.append(f"{path} has nothing in the boxes for {' '.join(found.empty)}")
        inks = [
            LabelledInk(box.symbol, Trace.from_strokes([(s - box.origin_mm) / form.X_HEIGHT_MM for s in strokes]))
            for box, strokes in found.written
        ]
        lesson = lesson_of(inks, str(path))
        samples += lesson.samples
        skipped += lesson.skipped
        notes += lesson.notes
    for count in sorted({page.count for page in pages}):
        if missing := sorted(set(range(1, count + 1)) - {page.number for page in pages if page.count == count}):
            notes.append(f"The form has {count} pages. Not among these photos: page {', '.join(map(str, missing))}.")
    return Lesson(on_guides(samples), framed=True, skipped=tuple(skipped), notes=tuple(notes))
