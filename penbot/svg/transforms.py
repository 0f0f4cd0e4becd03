"""Affine maps: `transform` lists, and the fit of a `viewBox` to its viewport."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from penbot.ink.arrays import Floats
from penbot.svg.lengths import NUMBER, Box, angle_rad, length, words

# In SVG's order: x' = a x + c y + e, y' = b x + d y + f. One at a time, tuples are quicker than arrays.
Matrix = tuple[float, float, float, float, float, float]
IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)
_CALL = re.compile(r"[\s,]*([a-zA-Z3]+)\s*\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)")
_ARGUMENT = re.compile(rf"{NUMBER}(?:[a-zA-Z]+|%)?")
_SIDES = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}


def product(outer: Matrix, inner: Matrix) -> Matrix:
    a, b, c, d, e, f = outer
    g, h, i, j, k, m = inner
    return a * g + c * h, b * g + d * h, a * i + c * j, b * i + d * j, a * k + c * m + e, b * k + d * m + f


def shift(x: float, y: float) -> Matrix:
    return 1, 0, 0, 1, x, y


def scaling(factor: float) -> Matrix:
    return factor, 0, 0, factor, 0, 0


def turn(radians: float) -> Matrix:
    cos, sin = math.cos(radians), math.sin(radians)
    return cos, sin, -sin, cos, 0, 0


def about(matrix: Matrix, x: float, y: float) -> Matrix:
    return product(product(shift(x, y), matrix), shift(-x, -y))


def applied(matrix: Matrix, point: complex) -> complex:
    return complex(*product(matrix, shift(point.real, point.imag))[4:])


def is_flat(matrix: Matrix) -> bool:
    """A browser draws nothing under a map that has no inverse."""
    return not 0 < abs(matrix[0] * matrix[3] - matrix[1] * matrix[2]) < math.inf


def inverse(matrix: Matrix) -> Matrix:
    a, b, c, d, e, f = matrix
    area = a * d - b * c
    return product((d / area, -b / area, -c / area, a / area, 0, 0), shift(-e, -f))


def stacked(matrices: Sequence[Matrix]) -> Floats:
    """(matrices, 2, 3)"""
    return np.array(matrices, float).reshape(-1, 3, 2).transpose(0, 2, 1)


@lru_cache(maxsize=1024)
def parse_transform(text: str, box: Box, em: float) -> Matrix:
    """Percentages refer to `box`. A list with any error in it does nothing, as in a browser."""
    matrix, at = IDENTITY, 0
    while call := _CALL.match(text, at):
        step = _step(call[1].lower(), words(call[2]) if "(" in call[2] else _ARGUMENT.findall(call[2]), box, em)
        if step is None:
            return IDENTITY
        matrix, at = product(matrix, step), call.end()
    return IDENTITY if text[at:].strip() else matrix


def _step(name: str, arguments: list[str], box: Box, em: float) -> Matrix | None:
    if name.startswith(("rotate", "skew")):
        angles = 2 if name == "skew" else 1
        values = [*map(angle_rad, arguments[:angles]), *(length(word, 0) for word in arguments[angles:])]
    elif name.startswith("translate"):
        wholes = (box.height, 0) if name == "translatey" else (box.width, box.height)
        values = [length(word, wholes[index > 0], em) for index, word in enumerate(arguments)]
    else:
        values = [length(word, 1) for word in arguments]
    if None in values:
        return None
    match name, [value for value in values if value is not None]:
        case "matrix", [a, b, c, d, e, f]:
            return a, b, c, d, e, f
        case ("translate", [x, y]) | ("translate3d", [x, y, _]):
            return shift(x, y)
        case "translate" | "translatex" | "translatey", [distance]:
            return shift(0, distance) if name == "translatey" else shift(distance, 0)
        case "scale", [x, y]:
            return x, 0, 0, y, 0, 0
        case "scale" | "scalex" | "scaley", [factor]:
            return 1 if name == "scaley" else factor, 0, 0, 1 if name == "scalex" else factor, 0, 0
        case "rotate" | "rotatez", [radians]:
            return turn(radians)
        case "rotate", [radians, x, y]:
            return about(turn(radians), x, y)
        case "skewx" | "skew", [radians]:
            return 1, 0, math.tan(radians), 1, 0, 0
        case "skewy", [radians]:
            return 1, math.tan(radians), 0, 1, 0, 0
        case "skew", [x, y]:
            return 1, math.tan(y), math.tan(x), 1, 0, 0
    return None


def origin(text: str, box: Box, em: float) -> tuple[float, float]:
    """A `transform-origin`, from the corner of `box`."""
    across, down, *_ = *words(text.lower()), "center", "center"
    if across in ("top", "bottom") or down in ("left", "right"):
        across, down = down, across
    x, y = length(_SIDES.get(across, across), box.width, em), length(_SIDES.get(down, down), box.height, em)
    return (0, 0) if x is None or y is None else (x, y)


def fitted(view: Box, port: Box, aspect: str) -> Matrix:
    """Takes a `viewBox` to its viewport under a `preserveAspectRatio`."""
    if not (view.width and view.height):
        return scaling(0)
    across, down = port.width / view.width, port.height / view.height
    if "none" not in aspect:
        across = down = max(across, down) if "slice" in aspect else min(across, down)
    left = 0 if "xMin" in aspect else 1 if "xMax" in aspect else 0.5
    top = 0 if "YMin" in aspect else 1 if "YMax" in aspect else 0.5
    x = port.x + left * (port.width - view.width * across) - view.x * across
    y = port.y + top * (port.height - view.height * down) - view.y * down
    return across, 0, 0, down, x, y
