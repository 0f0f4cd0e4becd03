"""SVG's basic shapes, in batches. A shape's owner is its place in the batch; one that SVG doesn't draw is left out.

Each starts where SVG says and runs the same way round, since dashes and markers show both.
"""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints, Points, ranges, starts_of
from penbot.svg.arcs import bend
from penbot.svg.curves import Curves, straight

# As in a browser, a number far beyond single precision is an error. Nothing here backtracks.
NUMBER = r"[-+]?+(?>[0-9]{1,39}+(?:\.[0-9]*+)?+|\.[0-9]++)(?:[eE](?>-[0-9]++|\+?(?>0*[1-3]?[0-9])))?+(?![0-9eE])"
GAP = r"\s*+,?+\s*+"
PAIR = f"{NUMBER}{GAP}{NUMBER}{GAP}"
numbers_in = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?").findall
_POINTS = re.compile(rf"\s*+(?:{PAIR})*+")


def lines(x1: Floats, y1: Floats, x2: Floats, y2: Floats) -> Curves:
    return Curves.separate(straight(x1 + 1j * y1, x2 + 1j * y2), np.arange(len(x1)))


def rects(x: Floats, y: Floats, width: Floats, height: Floats, rx: Floats, ry: Floats) -> Curves:
    """A radius that is NaN or negative is not given, and takes the other's value."""
    rx, ry = _either(rx, ry)
    rx, ry = np.minimum(rx, width / 2), np.minimum(ry, height / 2)
    rounded = (rx > 0) & (ry > 0)
    rx, ry = rx * rounded, ry * rounded
    right, bottom = x + width, y + height
    near_x, near_y = x + rx, y + ry
    far_x, far_y = near_x + (width - 2 * rx), near_y + (height - 2 * ry)
    far_x, far_y = np.where(rounded, far_x, right), np.where(rounded, far_y, bottom)
    across = np.column_stack([near_x, far_x, right, right, far_x, near_x, x, x, near_x])
    down = np.column_stack([y, y, near_y, far_y, bottom, bottom, far_y, near_y, y])
    points = across + 1j * down
    kept = (points[:, :-1] != points[:, 1:]) & ((width > 0) & (height > 0))[:, None]
    shape, side = np.nonzero(kept)
    owner, counts = np.unique(shape, return_counts=True)
    controls = straight(points[:, :-1][kept], points[:, 1:][kept])
    outline = Curves(controls, starts_of(counts), np.ones(len(owner), np.bool_), owner, np.ones(len(shape), np.bool_))
    return _round(outline, side % 2 == 1, (rx + 1j * ry)[shape])


def ellipses(cx: Floats, cy: Floats, rx: Floats, ry: Floats) -> Curves:
    """A radius that is NaN or negative is not given, and takes the other's value."""
    rx, ry = _either(rx, ry)
    owner = np.flatnonzero((rx > 0) & (ry > 0))
    diamond = _chains(np.array([1, 1j, -1, -1j]), np.array([4]), np.array([True]))
    circle = _round(diamond, np.ones(4, np.bool_), np.full(4, 1 + 1j))
    controls = np.empty((len(owner), *circle.controls.shape), np.complex128)
    controls.real = cx[owner, None, None] + rx[owner, None, None] * circle.controls.real
    controls.imag = cy[owner, None, None] + ry[owner, None, None] * circle.controls.imag
    starts, closed = np.arange(len(owner) + 1) * len(circle.controls), np.ones(len(owner), np.bool_)
    return Curves(controls.reshape(-1, 4), starts, closed, owner, np.tile(circle.vertex, len(owner)))


def polylines(points: Sequence[str], closed: Flags | bool = False) -> Curves:
    """From `points` attributes, each up to its first error. A polygon is a closed polyline."""
    return through([match[0] if (match := _POINTS.match(text)) else "" for text in points], closed)


def through(texts: Sequence[str], closed: Flags | bool) -> Curves:
    """Lines through the pairs of numbers in each text, which has been checked already."""
    numbers = [numbers_in(text) for text in texts]
    counts = np.array([len(found) // 2 for found in numbers], np.int64)
    points = np.fromiter(map(float, chain.from_iterable(numbers)), np.float64).view(np.complex128)
    return _chains(points, counts, np.broadcast_to(closed, len(counts)))


def _chains(points: Points, counts: Ints, closed: Flags) -> Curves:
    owner = np.flatnonzero(counts + closed > 1)
    first, counts, closed = starts_of(counts)[owner], counts[owner], closed[owner]
    closing = closed & ((counts == 1) | (points[first] != points[first + counts - 1]))
    rows, starts = ranges(first, counts - 1 + closing), starts_of(counts - 1 + closing)
    following = rows + 1
    following[starts[1:][closing] - 1] = first[closing]
    return Curves(straight(points[rows], points[following]), starts, closed, owner, np.ones(len(rows), np.bool_))


def _either(rx: Floats, ry: Floats) -> tuple[Floats, Floats]:
    return np.where(rx >= 0, rx, np.fmax(ry, 0)), np.where(ry >= 0, ry, np.fmax(rx, 0))


def _round(outline: Curves, corner: Flags, radii: Points) -> Curves:
    rows = np.flatnonzero(corner)
    clockwise = np.ones(len(rows), np.bool_)
    return bend(outline, rows, radii[rows], np.zeros(len(rows)), ~clockwise, clockwise)
