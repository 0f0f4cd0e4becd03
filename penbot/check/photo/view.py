"""A photo's ink, laid on the page."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from penbot.ink.arrays import Floats, Points
from penbot.ink.drawing import USUAL_PRESSURE, Sheet
from penbot.ink.raster import darkness_of
from penbot.ink.trace import Trace
from penbot.read.reader import InkImage
from penbot.vision.outline import shrunk
from penbot.vision.photo import Pixels
from penbot.vision.sheet import Scan

_PX_PER_MM, _MOST_PIXELS = 10.0, 16_000_000
_COARSER = 4
_KNOT_PX = 16  # The warp is smooth, so it is worked out only so often.


@dataclass(frozen=True, eq=False)
class View:
    ink: InkImage  # Of the whole sheet.
    px_per_mm: float
    # (knots, knots) how far each lies within what the photo shows. Only a check against a job asks.
    depths_mm: Floats = field(default_factory=lambda: np.zeros((1, 1)))

    @classmethod
    def of(cls, scan: Scan, to_photo: Callable[[Points], Points], photo_px_per_mm: float, sheet: Sheet) -> Self:
        """`to_photo` gives the pixel of the scan for a point of the page."""
        px_per_mm = min(_PX_PER_MM, math.sqrt(_MOST_PIXELS / (sheet.width_mm * sheet.height_mm)))
        width, height = (max(1, round(side_mm * px_per_mm)) for side_mm in (sheet.width_mm, sheet.height_mm))
        across, down = ((np.arange(-1, side // _KNOT_PX + 2) + 0.5) * _KNOT_PX for side in (width, height))
        knots = to_photo((across + 1j * down[:, None]) / px_per_mm)
        ink, shown = scan.ink, np.pad(scan.in_view[::_COARSER, ::_COARSER], 1).view(np.uint8)
        depths = _sampled(cv2.distanceTransform(shown, cv2.DIST_L2, 3), knots / _COARSER + (1.5 + 1.5j))
        step = int(np.clip(photo_px_per_mm / px_per_mm + 0.3, 1, min(ink.shape)))
        knots = (knots - (step - 1) / 2 * (1 + 1j)) / step
        pairs = np.stack([knots.real, knots.imag], axis=-1).astype(np.float32)
        places = cv2.resize(pairs, None, fx=_KNOT_PX, fy=_KNOT_PX)[_KNOT_PX:, _KNOT_PX:][:height, :width]
        laid = cv2.remap(shrunk(ink, step), places[..., 0], places[..., 1], cv2.INTER_LINEAR)
        return cls(np.asarray(laid, np.uint8), px_per_mm, (depths - 1) * _COARSER / photo_px_per_mm)

    def showing(self, ink: InkImage) -> Self:
        return replace(self, ink=ink)

    def at(self, points_mm: Points) -> Floats:
        """The darkness there."""
        return _sampled(self.ink, points_mm * self.px_per_mm)

    def depth_mm(self, points_mm: Points) -> Floats:
        """How far within what the photo shows; 0 or less outside it."""
        return _sampled(self.depths_mm, points_mm * self.px_per_mm / _KNOT_PX + (1 + 1j))

    def corners_mm(self) -> Points:
        """Of the box round the ink."""
        left, top, width, height = cv2.boundingRect((self.ink > 127).view(np.uint8))
        return self.to_page(np.array([complex(left, top), complex(left + width, top + height)]))

    def printed_with(self, trace: Trace, pen_width_mm: float) -> Pixels:
        """As a scan of the sheet would be, with that ink added."""
        sheet = Sheet(self.ink.shape[1] / self.px_per_mm, self.ink.shape[0] / self.px_per_mm)
        added = darkness_of(trace, np.full(len(trace.points_mm), USUAL_PRESSURE), sheet, pen_width_mm, self.px_per_mm)
        return np.repeat(255 - np.maximum(self.ink, added)[..., None], 3, axis=2)

    def to_page(self, pixels: Points) -> Points:
        return (pixels + (0.5 + 0.5j)) / self.px_per_mm


def _sampled(image: np.ndarray, places: Points) -> Floats:
    """`places` are measured in pixels from the image's corner."""
    return np.asarray(map_coordinates(image, [places.imag - 0.5, places.real - 0.5], np.float64, order=1))
