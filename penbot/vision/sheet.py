"""The ink on a photographed sheet: found, flattened, evenly lit, and with no printed rules."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from penbot.vision.flatten import flatten, level_turn_deg, turned
from penbot.vision.light import darkness
from penbot.vision.outline import find_outline, shrunk
from penbot.vision.photo import Levels, Pixels
from penbot.vision.ruling import pen_darkness, remove_rules
from penbot.vision.sharpness import ink_blur_px, step_blur_px

_MOST_PIXELS = 20_000_000  # A larger photo is scaled down first.
_FLOOR, _SURE = 0.2, 0.4  # Of the pen's darkness: a mark ends at the one, and is no ink unless it reaches the other.
_PALEST_PEN = 0.35  # Or the grain of a blank sheet would be raised to ink.


@dataclass(frozen=True, eq=False)
class Scan:
    ink: Pixels  # (rows, columns) bright ink on 0. Any quarter turn may be up.
    px_per_mm: float | None  # None without the sheet's size. Unless `found_edges`, the least that it can be.
    blur_px: float  # A standard deviation in pixels of `ink`, where it is worst. Infinite if nothing shows it.
    found_edges: bool  # All four, so that the borders of `ink` are the sheet's.
    in_view: NDArray[np.bool_]  # (rows, columns) False where the photo's frame cut the sheet off.


def scan(photo: Pixels, size_mm: tuple[float, float] | None = None) -> Scan:
    """`photo` is RGB, and `size_mm` the sheet's two sides in either order."""
    photo = shrunk(photo, math.ceil(math.sqrt(photo.shape[0] * photo.shape[1] / _MOST_PIXELS)))
    whole = grey = np.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), np.uint8)
    in_view = np.ones(grey.shape, bool)
    if outline := find_outline(photo):
        grey, in_view = flatten(photo, grey, outline, size_mm)
    px_per_mm = max(max(grey.shape) / max(size_mm), min(grey.shape) / min(size_mm)) if size_mm else None
    dark = darkness(grey, max(max(grey.shape) / 40, min(max(grey.shape) / 4, 41)))
    # Ink only darkens, so the bright side of the spread is noise alone.
    noise = max(0.0, -float(np.quantile(dark[::5, ::5], 0.025)) / 2)
    # What is left of the desk or of a scanner's lid lies in the rim.
    rim_px = math.ceil(0.004 * max(grey.shape)) + 1 if outline else min(grey.shape) // 200
    dark *= _within(in_view, rim_px)
    if not (outline and outline.seen.sum() > 1) and (turn_deg := level_turn_deg(dark)):
        dark, in_view = turned(dark, turn_deg), turned(in_view.astype(np.float32), turn_deg) > 0.5

    remove_rules(dark, in_view)
    ink = _ink(dark, noise, _within(in_view, 3 * rim_px))
    blur_px = ink_blur_px(dark, ink)
    if math.isinf(blur_px):
        blur_px = step_blur_px(whole)
    return Scan(ink, px_per_mm, blur_px, bool(outline and outline.seen.all()), in_view)


def _within(in_view: NDArray[np.bool_], rim_px: int) -> NDArray[np.bool_]:
    window = np.ones((2 * rim_px + 1,) * 2, np.uint8)
    return cv2.erode(in_view.view(np.uint8), window, borderType=cv2.BORDER_CONSTANT, borderValue=[0]) > 0


def _ink(dark: Levels, noise: float, inner: NDArray[np.bool_]) -> Pixels:
    pen = max(pen_darkness(dark), _PALEST_PEN, 8 * noise)
    floor = max(_FLOOR * pen, 2.5 * noise)
    ink = cv2.convertScaleAbs(np.maximum(dark - np.float32(floor), 0), alpha=255 / (pen - floor))
    count, marks = cv2.connectedComponents(ink)
    # The corner of a shadow is as narrow as ink, but neither as sharp nor as dark.
    around = cv2.erode(np.maximum(dark, 0), np.ones((max(7, max(dark.shape) // 150),) * 2, np.uint8))
    sure = marks[((dark - around > max(_SURE * pen, 6 * noise)) | (dark > pen)) & inner]
    # A lone pixel is noise, unless the whole picture is tiny.
    kept = np.bincount(sure, minlength=count) >= (2 if dark.size > 100_000 else 1)
    return np.asarray(ink * kept[marks], np.uint8)
