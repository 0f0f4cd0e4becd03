"""Test ink, and a way to measure how far two sets of strokes lie apart."""

import numpy as np

from penbot.ink.arrays import starts_of
from penbot.ink.drawing import NO_CHARACTER, Drawing, Sheet

A5 = Sheet(148, 210)


def drawing_of(strokes, sheet=A5):
    controls = np.concatenate([np.zeros((0, 4), complex), *strokes])
    count = len(controls)
    starts = starts_of([len(stroke) for stroke in strokes])
    return Drawing(sheet, controls, starts, np.ones((count, 2)), np.full(count, NO_CHARACTER), starts[1:] * 0)


def polyline(*points):
    points = np.array(points, complex)
    return points[:-1, None] + np.diff(points)[:, None] * np.linspace(0, 1, 4)


def circle(centre, radius_mm):
    handle = 4 / 3 * np.tan(np.pi / 8)
    return centre + radius_mm * np.array([1, 1 + handle * 1j, handle + 1j, 1j]) * np.array([[1], [1j], [-1], [-1j]])


def loops(at=20 + 30j, turns=5, radius_mm=1.0, advance=0.5, per_turn=12):
    """A row of cursive loops, as many short Béziers. An advance of 1 makes cusps."""
    t = np.linspace(0, 2 * np.pi * turns, turns * per_turn + 1)
    point = at + radius_mm * (advance * t + 1j * np.exp(1j * t))
    handle = radius_mm * (advance - np.exp(1j * t)) * t[1] / 3
    return np.column_stack([point[:-1], (point + handle)[:-1], (point - handle)[1:], point[1:]])


def scribble():
    """Loops, cusps, corners and a dot."""
    zigzag = polyline(20 + 40j, 22 + 36j, 24 + 40j, 21 + 38j)
    return drawing_of([loops(), zigzag, polyline(30 + 38j, 30 + 38j), loops(35 + 40j, 3, 0.7, 1.0)])


def farthest_mm(points, line):
    """The greatest distance from any of the points to a polyline."""
    line = np.append(line, line[-1])
    start, step = line[:-1], np.diff(line)
    worst = 0.0
    for batch in np.array_split(points, len(points) // 200 + 1):
        offset = batch[:, None] - start
        share = np.clip((offset * step.conj()).real / (np.abs(step) ** 2 + 1e-18), 0, 1)
        worst = max(worst, np.abs(offset - share * step).min(axis=1).max())
    return worst


def gap_mm(strokes, others):
    """The two-way distance between strokes that pair off in order."""

    def dense(stroke):
        return np.interp(np.arange(0, len(stroke) - 0.9, 0.5), np.arange(len(stroke)), stroke)

    pairs = zip(strokes, others, strict=True)
    return max(max(farthest_mm(dense(one), other), farthest_mm(dense(other), one)) for one, other in pairs)
