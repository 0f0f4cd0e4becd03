"""Checking upright Latin writing against its text.

The page is read with no knowledge of the text, so the reading cannot be led by it. Reading and text
are then aligned, and each place where they differ is a dispute, which `disputes` settles.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple, Self

import numpy as np

from penbot.check.align import Pair, align
from penbot.check.disputes import upheld_differences
from penbot.check.judge import UNREADABLE, misreading, shape_of
from penbot.check.reasons import picture_of, with_reason
from penbot.check.report import Fault, FaultKind
from penbot.check.spacing import spacing_faults
from penbot.grammar.writer import Writer
from penbot.ink.drawing import Drawing
from penbot.ink.trace import Trace
from penbot.read.specimens import Specimen, cut_out, drill, pieces_of, write_pages
from penbot.read.template import TemplateReader
from penbot.read.transcribe import Transcript, skim, sweep_mm, transcribe
from penbot.read.upright import opening

OPENING_INK = 200  # In x-heights: about 40 letters.
_AUDITION_CHARACTERS = 40
_HALF_JOINED = 0.6
_RETRIES = 2
_CONTEXT = 30  # Characters past a cut, so that a dispute which lies across it is settled whole.
_FEW_WRONG, _SHORT_TEXT = 0.05, 60  # A long text that is nearly all right has found its writer.
_CLOSE_SECOND = 1.2  # A writer who fits within this factor of the best is tried if the best one fails.


class Reached(NamedTuple):
    """What was found above some height in the ink. Each fault has the row of its character, but not yet its name."""

    faults: list[Fault]
    rows: int  # How many characters of the text come before the first that was seen below it.
    lines: int  # Of ink above it.

    @classmethod
    def of(cls, faults: Iterable[Fault], rows: int, lines: int, until_mm: float) -> Self:
        """Lacking ink has no place of its own, so its row alone counts."""
        kept = (one for one in faults if (one.index or 0) < rows and (one.kind == "missing" or one.y_mm < until_mm))
        return cls(list(kept), rows, lines)


class Letters:
    """A text in Latin letters, and the writers who may have written it, with any seed and size."""

    usual_turns: tuple[complex, ...] = (1,)

    def __init__(self, text: str, writers: Sequence[Writer]) -> None:
        self._text, self.writers = text, writers
        self._opening = " ".join(text.split())[: 2 * _AUDITION_CHARACTERS]
        self._samples = _samples(3 * (self._opening + " "), writers)
        self._anyone = reduce(_Sample.__add__, self._samples.values())

    def misfit(self, opening: Trace) -> float:
        return self._anyone.misfit(opening)

    def blind_misfit(self, opening: Trace) -> float:
        known = {one for writer in self._samples for one in writer.characters if one.isascii() and one.isalnum()}
        common = sorted(one for one in known if all(writer.can_write(one) for writer in self._samples))
        if not common:
            return self.misfit(opening)
        others = _samples(" ".join(2 * common), list(self._samples)).values()
        return reduce(_Sample.__add__, others, self._anyone).misfit(opening)

    def x_height_mm(self, trace: Trace) -> float:
        return self._anyone.frame(trace)[0]

    def faults(self, trace: Trace, until_mm: float, spaces: bool = True) -> Reached:
        """Of upright ink, which has a stroke at least."""
        attempts = []
        for writer in self._likeliest(opening(trace, OPENING_INK * self.x_height_mm(trace))):
            attempts.append(_check(trace, self._text, writer, spaces, until_mm))
            # Once the letters are right, another writer could only blur the spaces.
            if attempts[-1][0] <= _FEW_WRONG * max(0, len(self._text) - _SHORT_TEXT):
                break
        return min(attempts, key=lambda attempt: (attempt[0], len(attempt[1].faults)))[1]

    def _likeliest(self, ink: Trace) -> Iterator[Writer]:
        """The writer whose letters best explain the opening; then, if asked, any close second."""
        misfits = {writer: sample.misfit(ink) for writer, sample in self._samples.items()}
        best = min(misfits, key=misfits.__getitem__)
        yield best
        most = _CLOSE_SECOND * misfits.pop(best)
        # The page may have been written with another `joining`. A half-joined writer has letters for any.
        half_joined = [
            replace(writer, style=replace(writer.style, joining=_HALF_JOINED))
            for writer in self._samples
            if abs(writer.style.joining - _HALF_JOINED) > 0.25
        ]
        if half_joined:
            samples = _samples(3 * (self._opening + " "), half_joined)
            misfits |= {writer: sample.misfit(ink) for writer, sample in samples.items()}
        yield from (writer for writer in sorted(misfits, key=misfits.__getitem__)[:_RETRIES] if misfits[writer] < most)


@dataclass(frozen=True, eq=False)
class _Sample:
    """Some text as it would be written, from which the capture's size is guessed."""

    specimen: Specimen
    sweeps: tuple[float, ...]  # In x-heights, one for each writer.

    @classmethod
    def of(cls, pages: list[Drawing]) -> Self:
        page = next(page for page in pages if page.stroke_count)
        return cls(cut_out(pages), (sweep_mm(pieces_of(page)[0]) / float(np.median(page.lettering.x_height_mm)),))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.specimen + other.specimen, self.sweeps + other.sweeps)

    @cached_property
    def reader(self) -> TemplateReader:
        return self.specimen.reader()

    def frame(self, trace: Trace) -> tuple[float, float]:
        """The capture's x-height and its ink's mean height, were it this sample at another size."""
        glyphs, x_height_mm = self.specimen.glyphs, sweep_mm(trace) / float(np.median(self.sweeps))
        return max(x_height_mm, 0.3), float(np.average(glyphs.height, weights=glyphs.length_mm + 1e-9))

    def misfit(self, trace: Trace) -> float:
        found, cost = skim(trace, self.reader, *self.frame(trace))
        path = found.lattice.best_path(cost)
        return float(cost[path].sum() / found.weights(path).sum())


def _samples(text: str, writers: Sequence[Writer]) -> dict[Writer, _Sample]:
    return {writer: _Sample.of(write_pages(text, writer)) for writer in writers}


def _check(trace: Trace, text: str, writer: Writer, spaces: bool, until_mm: float) -> tuple[int, Reached]:
    """How many characters are wrong, spaces aside, and the faults."""
    sample = _Sample.of(write_pages(text, writer))
    meant = sample.specimen
    drilled = drill(writer, meant.characters)
    specimen = drilled + meant
    read = transcribe(trace, specimen.reader(), *sample.frame(trace))
    shapes = [
        shape_of(one) if far <= UNREADABLE else "" for one, far in zip(read.characters, read.distance, strict=True)
    ]
    pairs = align([shape_of(one) for one in meant.characters], shapes)
    differs = [row is None or seen is None or shape_of(meant.characters[row]) != shapes[seen] for row, seen in pairs]
    below = read.segmentation.glyphs.centre_mm[read.edges].imag >= until_mm
    matched = (at for at, (row, seen) in enumerate(pairs) if row is not None and seen is not None and below[seen])
    if (cut := next(matched, len(pairs))) < len(pairs):
        pairs, differs = pairs[: cut + _CONTEXT], differs[: cut + _CONTEXT]
    upheld = upheld_differences(pairs, differs, meant, read, specimen, writer)
    unmatched = [index in upheld or None in pair for index, pair in enumerate(pairs)]
    spacing = spacing_faults(pairs, unmatched, meant, read, drilled, writer) if spaces else ()
    rows = sum(row is not None for row, _ in pairs[:cut])
    lines = int(read.segmentation.line[read.edges][~below].max(initial=-1)) + 1
    reached = Reached.of([*_faults(pairs, upheld, meant, read), *spacing], rows, lines, until_mm)
    return sum(at < cut for at in upheld), reached


def _faults(pairs: list[Pair], upheld: set[int], meant: Specimen, read: Transcript) -> Iterator[Fault]:
    """Ink that the text lacks is put down to the character before it, and lacking ink to the place before it."""
    last_row = last_seen = 0
    for index, (row, seen) in enumerate(pairs):
        last_row, last_seen = last_row if row is None else row, last_seen if seen is None else seen
        if index not in upheld or (row is None and index - 1 in upheld and pairs[index - 1][0] is None):
            continue  # A run of stray ink is one fault, however many characters it reads as.
        read_as = read.characters[seen] if seen is not None and read.distance[seen] <= UNREADABLE else None
        kind: FaultKind
        if seen is None:
            kind, detail = "missing", "it is not in the ink"
        elif row is None:
            kind, detail = "stray", f"there is more ink beside it, and {misreading(read_as)}"
        else:
            kind, detail = "misread", misreading(read_as)
        edge = read.edges[last_seen]
        place_mm, line = complex(read.segmentation.glyphs.centre_mm[edge]), int(read.segmentation.line[edge]) + 1
        fault = Fault(kind, place_mm.real, place_mm.imag, detail, last_row, line=line, read_as=read_as)
        if kind == "misread":
            fault = with_reason(fault, meant.characters[last_row], picture_of(read.segmentation.glyphs, edge))
        yield fault
