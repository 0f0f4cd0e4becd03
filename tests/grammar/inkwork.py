"""Helpers that measure finished Béziers with geometry of their own. Lengths are x-heights, y up."""

import string
from dataclasses import replace

import numpy as np

from penbot.grammar.derive import derive
from penbot.grammar.glyphs import Word
from penbot.grammar.writer import find_writer, hand_names

LOWER = string.ascii_lowercase
PAIRS = [first + second for first in LOWER for second in LOWER]
WRITERS = [(name, 1) for name in hand_names()] + [("random", seed) for seed in (1, 2, 3, 4)]
STEPS = 8


def write(texts, writer):
    return derive([Word(tuple(text), number) for number, text in enumerate(texts)], writer)


def hand_from(folder, text, **options):
    path = folder / "mine.hand"
    path.write_text("penbot hand 1\n" + text, encoding="utf-8")
    return find_writer(path, **{"seed": 1, **options})


def restyled(writer, **settings):
    return replace(writer, style=replace(writer.style, **settings))


def sampled(controls):
    """(segments, STEPS + 1) points."""
    t = np.linspace(0, 1, STEPS + 1)
    return controls @ np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])


def strokes_of(ink):
    runs = np.split(sampled(ink.controls), np.flatnonzero(ink.opens)[1:])
    return [np.append(run[:, :-1], run[-1, -1]) for run in runs]


def distance(points, lines):
    """From each point to its polyline, whose points run along the last axis."""
    start, step = lines[..., :-1], np.diff(lines) + 1e-12
    offset = np.asarray(points)[..., None] - start
    return np.abs(offset - step * np.clip((offset / step).real, 0, 1)).min(axis=-1)


def cross(first, second):
    """Whether two polylines meet. The second is seen from each chord of the first, laid from 0 to 1."""
    seen = (second[..., None, :] - first[..., :-1, None]) / (np.diff(first)[..., None] + 1e-12)
    before, after = seen[..., :-1], seen[..., 1:]
    passes = (before.imag > 0) != (after.imag > 0)
    where = before.real + (after - before).real * before.imag / np.where(passes, (before - after).imag, 1)
    return (passes & (where >= 0) & (where <= 1)).any(axis=(-1, -2))


def length(points):
    return np.abs(np.diff(points)).sum()


def lifts(inks):
    return sum(int(ink.opens.sum()) for ink in inks)


def same_ink(first, second, tolerance=1e-9):
    return first.controls.shape == second.controls.shape and np.abs(first.controls - second.controls).max() < tolerance
