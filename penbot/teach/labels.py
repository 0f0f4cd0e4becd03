"""Labelled ink to a Lesson: what each label means, and which samples can't be taught."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from penbot.errors import BadInput
from penbot.grammar.named import is_named
from penbot.grammar.rules import is_mark
from penbot.grammar.square import is_square
from penbot.ink.labelled import LabelledInk
from penbot.teach.cleaning import without_strays
from penbot.teach.lesson import Lesson, Sample
from penbot.teach.reference import usual
from penbot.teach.shapes import Box
from penbot.teach.words import letters_of

MOST_SAMPLES, MOST_POINTS = 10_000, 2_000_000
_MOST_STROKES = 300
_MOST_NAMES = 8  # More uncut words than this are a text, and no collection of signatures.


def lesson_of(inks: Sequence[LabelledInk], name: str, sources: Sequence[str] = ()) -> Lesson:
    """Messages call each sample by its place in `name`, or else as `sources` do."""
    if len(inks) > MOST_SAMPLES or sum(len(ink.trace.points_mm) for ink in inks) > MOST_POINTS:
        raise BadInput(f"{name} has over {MOST_SAMPLES:,} samples or {MOST_POINTS:,} points. Teach fewer at a time.")
    samples, cut, whole, skipped = [], [], [], []
    for number, ink in enumerate(inks, 1):
        label = unicodedata.normalize("NFC", ink.label.strip())
        source = sources[number - 1] if sources else f"{name}, sample {number}" + f" ({label[:40]!r})" * bool(label)
        sample = Sample(label, tuple(stroke.conj() for stroke in ink.trace.strokes()), source)
        if fault := _fault(sample):
            skipped.append(f"{source} {fault}.")
        elif is_named(label) or len(label) == 1 or all(map(is_mark, label[1:])):
            samples.append(sample)
        elif letters := letters_of(sample):
            samples += letters
            cut.append(sample)
        else:
            whole.append(sample)
    is_text = len({sample.symbol for sample in whole}) > _MOST_NAMES
    notes = [f"{word.source} was cut into letters. To keep it whole, label it as :a-name:." for word in cut]
    notes *= len(cut) <= _MOST_NAMES
    for sample in whole:
        symbol = ":" + re.sub(r"\s+", "-", sample.symbol) + ":"
        if is_named(symbol) and not is_text:
            samples.append(replace(sample, symbol=symbol))
            notes.append(f"{sample.source} is not a row of separate letters, so it was taught whole, as {symbol}")
        else:
            skipped.append(f"{sample.source} can't be cut into letters: write them apart, or label it as :a-name:.")
    kept = []
    for sample in samples:
        strokes, had_strays = without_strays(sample.strokes, sample.symbol)
        if fault := _fault(cleaned := replace(sample, strokes=strokes)) or _flatness(cleaned):
            skipped.append(f"{sample.source} {fault}.")
            continue
        kept.append(cleaned)
        if had_strays:
            notes.append(f"{sample.source} had stray points, which were left out.")
    return Lesson(tuple(kept), skipped=tuple(skipped), notes=tuple(notes))


def _fault(sample: Sample) -> str | None:
    if not sample.symbol:
        return "has no label"
    if not sample.strokes:
        return "has no ink"
    if len(sample.strokes) > _MOST_STROKES:
        return f"has over {_MOST_STROKES} strokes"
    if not sample.symbol.isprintable():
        return "has a label that can't be printed"
    if is_mark(sample.symbol[0]):
        return "is an accent with no letter under it"
    return None


def _flatness(sample: Sample) -> str | None:
    box, model = Box.of(sample.strokes), usual(sample.symbol)
    largest = max(Box.of([stroke]).size for stroke in sample.strokes)
    if largest <= 1e-6 * box.size + 1e-12 and not (model and max(Box.of([stroke]).size for stroke in model) < 0.3):
        return "is only a dot"
    if sample.symbol[0].isalnum() and not is_square(sample.symbol):
        points = np.concatenate(sample.strokes)
        straight = np.abs(((points - points.mean()) ** 2).mean()) > 0.999 * np.var(points)
        if box.height < 0.1 * box.width or (
            straight and model and Box.of(model).width > 0.6 and sample.symbol not in "I1"
        ):
            return "is only a line"
    return None
