"""Images of ink, as pens and scanners differ: in width, darkness along the stroke, ragged edges, blur and noise."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from penbot.dataset.batch import Batch
from penbot.grammar import keyed
from penbot.grammar.square import is_square
from penbot.ink.arrays import Floats, Ints, Points, run_index

Images = NDArray[np.uint8]  # (samples, height, width), with bright ink on 0.
Range = tuple[float, float]

_LEAST_HEIGHT, _COLUMN = 3.2, 1.4  # In x-heights: of a line, and the width of a character in a wide hand.
_FULLEST, _HAZIEST = 0.4, 0.25  # The widest pen and blur for square characters, as shares of their strokes' pitch.
_LEAST_CHARACTER = 0.8  # So that a full stop stays a dot.
_FINEST_PX = 0.8


@dataclass(frozen=True)
class Look:
    """Each range is drawn from afresh for each image."""

    height_px: int
    width_px: int  # For lines, 0 is as wide as they need.
    margin_px: int
    pen: Range = (0.03, 0.1)  # As a share of the height inside the margins.
    darkness: Range = (0.55, 1.0)
    blur_px: Range = (0.0, 1.2)
    ragged_px: Range = (0.0, 0.3)
    noise: Range = (0.0, 0.05)
    fading: float = 0.35  # How much darkness varies along a stroke.
    skips: float = 0.0  # The share of images in which the pen skips.
    specks: float = 0.0  # The share that have a stray speck.
    by_mass: bool = False  # Centred by its mass, not by its box.
    line: bool = False  # Fitted to the height, and set at the left.


MNIST = Look(28, 28, 4, (0.055, 0.3), (0.98, 1), (0, 0.45), (0.05, 0.4), (0, 0), 0.0, 0.08, 0.02, by_mass=True)


def line_look(height_px: int, columns: int | None = None) -> Look:
    """For words and lines. The images are wide enough for so many Latin characters, or else for the batch's longest."""
    margin_px = max(round(height_px / 16), 1)
    room_px = 0 if columns is None else (_COLUMN * columns + 4) / _LEAST_HEIGHT * (height_px - 2 * margin_px)
    width_px = 8 * math.ceil(room_px / 8)
    return Look(height_px, width_px, margin_px, (0.018, 0.075), blur_px=(0, height_px / 45), line=True)


def character_look(height_px: int, width_px: int | None = None) -> Look:
    side_px = min(height_px, width_px or height_px)
    return Look(height_px, width_px or height_px, max(round(side_px / 12), 1), blur_px=(0, side_px / 35))


@dataclass(frozen=True, eq=False)
class Pictures:
    images: Images
    widths_px: Ints  # (samples,) a line lies at the left, and its image is 0 from here on
    ink: Batch  # In the pixels of the images.
    _reach_px: Floats  # (points,) how far the ink and its blur spread

    @cached_property
    def boxes_px(self) -> Ints:
        """(characters, 4): left, top, right and bottom. `image[top:bottom, left:right]` holds all of a character."""
        edges = np.rint(self.ink.boxes(self._reach_px)).astype(np.int64)
        limits = np.column_stack([self.widths_px, np.full(len(self.ink), self.images.shape[1])])
        limits = limits[run_index(self.ink.character_starts)]
        low = np.clip(edges[:, :2], 0, limits - 1)
        return np.hstack([low, np.clip(edges[:, 2:], low + 1, limits)])


def _fit(batch: Batch, look: Look) -> tuple[Points, Floats, Floats, Ints]:
    """The points in their images, before any centring by mass; each sample's pen, room for one, and image's width."""
    inside = complex(look.width_px or math.inf, look.height_px) - 2 * look.margin_px * (1 + 1j)
    thinnest, widest = look.pen
    pen_px = (
        min(inside.imag, inside.real)
        * thinnest
        * (widest / thinnest) ** keyed.uniform(batch.keys, "pen", 2).mean(axis=0)
    )
    low, high = batch.bounds()
    extent = high - low + (1e-9 + 1e-9j)
    # Every word keeps room for ascenders, so that "on" is no larger than "only" and a dash stays a dash.
    tall = np.maximum(extent.imag, _LEAST_HEIGHT if look.line else _LEAST_CHARACTER)
    scale = np.minimum((inside.real - pen_px) / extent.real, (inside.imag - pen_px) / tall)
    widths_px = np.full(len(batch), look.width_px)
    if look.line:
        widths_px = np.ceil(extent.real * scale + pen_px - 1e-6).astype(np.int64) + 2 * look.margin_px
        pen_px = pen_px * scale * tall / (inside.imag - pen_px)  # A line that had to shrink takes its pen along.
    centre = (widths_px + 1j * look.height_px) / 2
    points_px = (batch.points - ((low + high) / 2)[batch.sample]) * scale[batch.sample] + centre[batch.sample]
    room_px = _stroke_pitch(batch) * scale
    return points_px, np.maximum(np.minimum(pen_px, _FULLEST * room_px), _FINEST_PX), room_px, widths_px


def _stroke_pitch(batch: Batch) -> Floats:
    """How far apart the strokes of each sample's densest square character lie: its area over its length of ink."""
    if "".join(batch.labels).isascii():
        return np.full(len(batch), np.inf)
    dense = [is_square(one) and one.isalpha() for characters in batch.spelling for one in characters]
    left, top, right, bottom = batch.boxes().T
    length = np.bincount(batch.owner, np.abs(np.diff(batch.points, prepend=0)) * ~batch.opens, len(dense))
    flat = 0.5 * np.maximum(right - left, bottom - top) ** 2  # 一 has no area, yet room for any pen.
    pitch = np.maximum((right - left) * (bottom - top), flat) / (length + 1e-9)
    return np.minimum.reduceat(np.where(dense, pitch, np.inf), batch.character_starts[:-1])


def draw(batch: Batch, look: Look) -> Images:
    return picture(batch, look).images


def picture(batch: Batch, look: Look) -> Pictures:
    points_px, pen_px, room_px, widths_px = _fit(batch, look)
    draws, sample = keyed.uniform(batch.keys, "look", 12), batch.sample
    darkness, blur_px, ragged_px, noise = (
        least + (most - least) * draw
        for (least, most), draw in zip((look.darkness, look.blur_px, look.ragged_px, look.noise), draws, strict=False)
    )
    blur_px = np.minimum(blur_px, _HAZIEST * room_px)
    gone = np.cumsum(np.abs(np.diff(points_px, prepend=0)) * ~batch.opens)
    gone = (gone - gone[batch.starts[:-1]][sample]) / look.height_px + 0.3 * run_index(batch.stroke_starts) % 7
    swell = np.sin(gone * (4 + 10 * draws[4])[sample] + 2 * np.pi * draws[5][sample])
    firmness = 1 + (0.9 * draws[6])[sample] * (batch.pressure - 0.65) + (0.3 * draws[7])[sample] * swell
    skipped = (draws[8] < look.skips)[sample] * np.clip(5 * swell - 3.7, 0, 1.3)
    radius_px = pen_px[sample] / 2 * firmness - skipped * (pen_px[sample] / 2 + 0.3)
    shade = darkness[sample] * (1 - look.fading * np.clip(1.15 - firmness, 0, 1))
    specks_px = np.where(draws[9] < look.specks, 0.3 + 0.7 * draws[10], 0)
    finish = np.column_stack([1 + blur_px, ragged_px, noise, specks_px])
    images = np.zeros((len(batch), look.height_px, look.width_px or widths_px.max()), np.uint8)
    from penbot.dataset.painting import paint  # It loads Numba, which the readers of images don't need.

    shifts_px = paint(
        points_px, radius_px, shade, batch.opens, batch.starts, finish, batch.keys, look.by_mass, widths_px, images
    )
    reach_px = radius_px + (0.5 + blur_px / 2 + ragged_px)[sample]
    return Pictures(images, widths_px, batch.moved(points_px + shifts_px[sample]), reach_px)
