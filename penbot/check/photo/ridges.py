"""The middles of the lines in an ink image, to a fraction of a pixel.

Across a line, the smoothed image has a summit. At each inked pixel the Hessian gives the way across and a parabola
along that way, and the pixel is kept if the parabola's top lies within it (Steger's detector). A point is x + iy in
pixels, with the centre of the first pixel at 0.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from penbot.ink.arrays import Points
from penbot.read.reader import InkImage
from penbot.vision.outline import shrunk

_FAINTEST = 30  # Less than this is the paper's grain.
_WORKING_PX = 3.5  # The width to which broader lines are reduced.


def find_ridges(ink: InkImage, *, ruled: bool) -> Points:
    """Of lines whose width and darkness are not known. On `ruled` paper, long level and plumb ones are left out."""
    if ruled:
        near, length_px = cv2.dilate((ink > _FAINTEST).view(np.uint8), np.ones((3, 3), np.uint8)), max(ink.shape) // 8
        for shape in (1, length_px | 1), (length_px | 1, 1):
            ink = ink * (cv2.morphologyEx(near, cv2.MORPH_OPEN, np.ones(shape, np.uint8)) == 0)
    inked = ink[ink > _FAINTEST]
    if not len(inked):
        return np.zeros(0, np.complex128)
    floor = max(_FAINTEST, 0.4 * float(np.quantile(inked[:: 1 + len(inked) // 50_000], 0.9)))
    mask = ink > floor
    edges = int(np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1]))
    width_px = 8 / np.pi * np.count_nonzero(mask) / max(edges, 1)  # Area over half the perimeter.
    step = int(np.clip(width_px // _WORKING_PX, 1, max(1, min(ink.shape) // 8)))
    return ridges_of(shrunk(ink, step), width_px / step, floor) * step + (step - 1) / 2 * (1 + 1j)


def ridges_of(ink: InkImage, width_px: float, floor: float) -> Points:
    smooth = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), max(0.7, 0.28 * width_px))
    rows, columns = np.nonzero(ink[1:-1, 1:-1] > floor)

    def at(down: int, right: int) -> NDArray[np.float32]:
        return np.asarray(smooth[rows + 1 + down, columns + 1 + right])

    here, left, right, above, below = at(0, 0), at(0, -1), at(0, 1), at(-1, 0), at(1, 0)
    xx, yy = left + right - 2 * here, above + below - 2 * here
    skew = (xx - yy) / 2 + 1j * (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)) / 4
    bend, across = (xx + yy) / 2 - np.abs(skew), 1j * np.exp(0.5j * np.angle(skew))
    slope = ((right - left) * across.real + (below - above) * across.imag) / 2
    to_top = -slope / np.minimum(bend, -1e-6) * across
    top = (bend < -0.01 * here) & (np.maximum(np.abs(to_top.real), np.abs(to_top.imag)) < 0.6)
    return np.asarray((columns + 1 + 1j * (rows + 1) + to_top)[top], np.complex128)
