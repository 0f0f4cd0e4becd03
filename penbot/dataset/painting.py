"""The compiled loop that inks images. Each chord touches its own few pixels, which NumPy can't batch cheaply."""

import math

import numpy as np
from numpy.typing import NDArray

from penbot.grammar.keyed import Keys
from penbot.ink.arrays import Flags, Floats, Ints, Points
from penbot.ink.compiled import compiler

_compiled = compiler("the painter of images", fastmath=True, nogil=True)
_BLANK = -9.0


@_compiled
def _draw(key: np.uint64, index: int) -> float:
    """From -1 to 1."""
    mixed = (key + np.uint64(index)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    return float(mixed >> np.uint64(40)) / 2**23 - 1


@_compiled
def _chord(
    depth: Floats, dye: Floats, start: complex, end: complex, radius0: float, radius1: float, shade: float, edge: float
) -> None:
    """`depth` is how far inside the ink each pixel lies."""
    height, width = depth.shape
    reach, step = max(radius0, radius1) + edge, end - start
    inverse = 1 / (step.real**2 + step.imag**2 + 1e-12)
    top, bottom = int(min(start.imag, end.imag) - reach), int(max(start.imag, end.imag) + reach) + 1
    left, right = int(min(start.real, end.real) - reach), int(max(start.real, end.real) + reach) + 1
    for row in range(max(top, 0), min(bottom, height)):
        for column in range(max(left, 0), min(right, width)):
            x, y = column + 0.5 - start.real, row + 0.5 - start.imag
            t = min(max((x * step.real + y * step.imag) * inverse, 0.0), 1.0)
            inside = radius0 + t * (radius1 - radius0) - math.sqrt((x - t * step.real) ** 2 + (y - t * step.imag) ** 2)
            if inside > depth[row, column]:
                depth[row, column], dye[row, column] = inside, shade


@_compiled
def paint(
    points_px: Points,
    radius_px: Floats,
    shade: Floats,
    opens: Flags,
    starts: Ints,
    finish: Floats,
    keys: Keys,
    by_mass: bool,
    widths_px: Ints,
    images: NDArray[np.uint8],
) -> Points:
    """`finish` has, for each sample, the width of the ink's edge, its raggedness, the noise and a speck's radius.

    Returns how far each was moved to centre its mass.
    """
    _, height, widest = images.shape
    planes, shifts = np.empty((2, height * widest)), np.zeros(len(images), np.complex128)
    for sample in range(len(images)):
        width = widths_px[sample]
        depth, dye = (
            planes[0, : height * width].reshape(height, width),
            planes[1, : height * width].reshape(height, width),
        )
        edge, ragged, noise, speck = finish[sample]
        key, reach = keys[sample], edge / 2 + ragged
        depth[:] = _BLANK
        for at in range(starts[sample], starts[sample + 1]):
            last = at if opens[at] else at - 1
            _chord(depth, dye, points_px[last], points_px[at], radius_px[last], radius_px[at], shade[at], reach)
        if speck:
            place = complex(width * (0.5 + 0.38 * _draw(key, -1)), height * (0.5 + 0.38 * _draw(key, -2)))
            _chord(depth, dye, place, place + _draw(key, -3), speck, speck, shade[starts[sample]], reach)

        mass = across = down = 1e-9
        for row in range(height):
            for column in range(width):
                inked = 0.0
                if depth[row, column] > -reach:
                    inside = depth[row, column] + ragged * _draw(key, row * width + column)
                    inked = min(max(0.5 + inside / edge, 0.0), 1.0) * dye[row, column]
                    mass, across, down = mass + inked, across + inked * column, down + inked * row
                depth[row, column] = inked
        right, lower = (round(width / 2 - across / mass), round(height / 2 - down / mass)) if by_mass else (0, 0)
        shifts[sample] = complex(right, lower)
        for row in range(max(lower, 0), height + min(lower, 0)):
            for column in range(max(right, 0), width + min(right, 0)):
                inked = depth[row - lower, column - right]
                if noise:
                    inked += noise * 1.7 * _draw(key, (height + row) * width + column)
                images[sample, row, column] = int(255 * min(max(inked, 0.0), 1.0) + 0.5)
    return shifts
