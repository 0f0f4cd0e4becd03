"""Checking a job that has stopped part of the way, without blaming the ink that is still to come."""

from dataclasses import replace

import numpy as np

from penbot.ink.arrays import Ints
from penbot.ink.drawing import NO_CHARACTER, Drawing, Lettering
from penbot.job.capture import Capture
from penbot.job.checking import Findings, check_job
from penbot.job.model import Job


def whole_characters(drawing: Drawing) -> Ints:
    """The numbers of strokes after which no character is half written. In a joined hand these end words."""
    character, starts = drawing.character, drawing.stroke_starts
    latest = np.maximum.accumulate(np.append(NO_CHARACTER, character))
    to_come = np.append(np.where(character == NO_CHARACTER, np.inf, character), np.inf)
    return np.flatnonzero(latest[starts] < np.minimum.accumulate(to_come[::-1])[::-1][starts])


def opening(drawing: Drawing, strokes: int) -> Drawing:
    """Its first strokes, which are one of `whole_characters` in number."""
    segments, lettering = drawing.stroke_starts[strokes], drawing.lettering
    rows = drawing.character[:segments].max(initial=NO_CHARACTER) + 1
    return Drawing(
        drawing.sheet,
        drawing.controls_mm[:segments],
        drawing.stroke_starts[: strokes + 1],
        drawing.pressure[:segments],
        drawing.character[:segments],
        drawing.pen[:strokes],
        Lettering(**{name: column[:rows] for name, column in vars(lettering).items()}),
    )


def check_so_far(capture: Capture, job: Job, page: int, strokes: int) -> Findings:
    """The job has got to that many strokes of that page, from 0. Later characters are unverified."""
    cut = [opening(drawing, strokes * (number == page)) for number, drawing in enumerate(job.pages) if number >= page]
    findings = check_job(capture, replace(job, pages=(*job.pages[:page], *cut)))
    characters = tuple(one for drawing in job.pages for one in drawing.lettering.characters)
    words = [words[row] for one in job.pages for words in [one.lettering.words()] for row in one.lettering.word]
    unwritten = frozenset(range(len(findings.characters), len(characters)))
    return replace(
        findings,
        characters=characters,
        faults=tuple(one if one.index is None else replace(one, word=words[one.index]) for one in findings.faults),
        unverified=findings.unverified | unwritten,
        doubt="the job was stopped before its end" if unwritten else findings.doubt,
    )
