"""Pictures of ink on paper.

Each stroke is cut into chords a few pixels long. A chord inks the pixels of a small window round it by
their distance from it, which anti-aliases exactly and lets width and darkness follow the pressure.
All windows have one size, so thousands of chords are inked in each NumPy call.
"""

import io
import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from penbot.ink.arrays import Floats, Points, ranges
from penbot.ink.drawing import USUAL_PRESSURE, Drawing, NamedPen, Sheet
from penbot.ink.trace import Trace

MAX_PIXELS = 40_000_000  # A larger sheet is drawn at a lower resolution.

_PAPER = np.array([253, 252, 248])
_INK = np.array([16, 26, 84])
_RULE_DARKNESS = 0.16
_PALEST = 215  # The mean of red, green and blue: a white pen's line must still show on the paper.
_CHORD_PX = 3.0
_BATCH_CHORDS = 200_000
_BATCH_PIXELS = 100_000  # Small enough to stay in the processor's cache.


def drawing_png(
    drawing: Drawing, pen_width_mm: float = 0.35, px_per_mm: float = 10, pens: Sequence[NamedPen] = ()
) -> bytes:
    """The sheet as a PNG file that prints at true size. Strokes that are none of the `pens`' are in blue-black."""
    sheet, px_per_mm = drawing.sheet, _affordable(drawing.sheet, px_per_mm)
    plain = drawing.taking(np.flatnonzero(~np.isin(drawing.pen + 1, [pen.number for pen in pens])))
    samples = plain.sample(tolerance_mm=0.15 / px_per_mm)
    image = _paint(samples.trace, samples.pressure, sheet, pen_width_mm, px_per_mm)
    if not pens:
        return _png(image)
    pixels, parts = np.array(image.convert("RGB")), drawing.by_pen()
    for pen in (pen for pen in pens if pen.number in parts):
        samples = parts[pen.number].sample(tolerance_mm=0.15 / px_per_mm)
        _dye(pixels, darkness_of(samples.trace, samples.pressure, sheet, pen_width_mm, px_per_mm), pen)
    coloured = Image.fromarray(pixels)
    coloured.info["dpi"] = image.info["dpi"]
    return _png(coloured)


def shown_colour(pen: NamedPen) -> tuple[int, int, int]:
    parts = bytes.fromhex(pen.colour[1:])
    red, green, blue = (round(part * _PALEST / max(sum(parts) / 3, _PALEST)) for part in parts)
    return red, green, blue


def _dye(pixels: NDArray[np.uint8], darkness: NDArray[np.uint8], pen: NamedPen) -> None:
    ink = np.array(shown_colour(pen), np.float32)
    inked, flat = np.flatnonzero(darkness), pixels.reshape(-1, 3)
    amount = darkness.ravel()[inked, None] / np.float32(255)
    flat[inked] = np.round(flat[inked] + (ink - flat[inked]) * amount)


def _affordable(sheet: Sheet, px_per_mm: float) -> float:
    return min(px_per_mm, math.sqrt(MAX_PIXELS / (sheet.width_mm * sheet.height_mm)))


def trace_png(trace: Trace, sheet: Sheet, pen_width_mm: float = 0.35, px_per_mm: float = 10) -> bytes:
    """A capture as a PNG file that prints at true size."""
    pressure = np.full(len(trace.points_mm), USUAL_PRESSURE)
    return _png(_paint(trace, pressure, sheet, pen_width_mm, _affordable(sheet, px_per_mm)))


def _png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", dpi=image.info["dpi"], compress_level=3)
    return file.getvalue()


def darkness_of(
    trace: Trace, pressure: Floats, sheet: Sheet, pen_width_mm: float, px_per_mm: float
) -> NDArray[np.uint8]:
    """The ink alone, bright on 0."""
    width, height = (max(1, round(side_mm * px_per_mm)) for side_mm in (sheet.width_mm, sheet.height_mm))
    darkness = np.zeros((height, width), np.uint8)
    if trace.stroke_count:
        for chords in _chords(trace, pressure, px_per_mm):
            _ink(darkness, *chords, pen_width_mm * px_per_mm)
    return darkness


def _paint(trace: Trace, pressure: Floats, sheet: Sheet, pen_width_mm: float, px_per_mm: float) -> Image.Image:
    darkness = darkness_of(trace, pressure, sheet, pen_width_mm, px_per_mm)
    for start, end in (sheet.printed_mm() * px_per_mm).tolist():
        level = start.imag == end.imag
        at, first, last = (start.imag, start.real, end.real) if level else (start.real, start.imag, end.imag)
        _rule(darkness if level else darkness.T, at, slice(round(first), round(last)), max(0.5, 0.1 * px_per_mm) + 0.5)
    image = Image.fromarray(darkness)
    image.putpalette(_palette())
    image.info["dpi"] = (25.4 * px_per_mm,) * 2
    return image


def _rule(darkness: NDArray[np.uint8], row_px: float, columns: slice, reach_px: float) -> None:
    for row in range(max(math.floor(row_px - reach_px), 0), min(math.ceil(row_px + reach_px), len(darkness))):
        cover = min(max(reach_px - abs(row + 0.5 - row_px), 0), 1)
        darkness[row, columns] = np.maximum(darkness[row, columns], round(255 * _RULE_DARKNESS * cover))


def _palette() -> bytes:
    # A film of dye is bluer where it is thin (Beer's law); a pixel that is partly covered is a plain mix.
    amount = np.linspace(0, 1, 256)[:, None]
    colours = 0.75 * (_PAPER + (_INK - _PAPER) * amount) + 0.25 * _PAPER * (_INK / _PAPER) ** amount
    return colours.round().astype(np.uint8).tobytes()


def _chords(trace: Trace, pressure: Floats, px_per_mm: float) -> Iterator[tuple[Points, Points, Floats]]:
    """The start, the step and the pressure of each chord, in batches. A stroke's last point is a chord of no length."""
    points = trace.points_mm * px_per_mm
    following = np.arange(1, len(points) + 1)
    following[trace.stroke_starts[1:] - 1] -= 1
    steps = points[following] - points
    cuts = np.maximum(1, np.ceil(np.abs(steps) / _CHORD_PX)).astype(np.int64)
    steps, rises = steps / cuts, (pressure[following] - pressure) / cuts
    for batch in np.split(np.arange(len(points)), np.flatnonzero(np.diff(np.cumsum(cuts) // _BATCH_CHORDS)) + 1):
        point, cut = np.repeat(batch, cuts[batch]), ranges(np.zeros_like(batch), cuts[batch])
        yield points[point] + cut * steps[point], steps[point], pressure[point] + (cut + 0.5) * rises[point]


def _ink(darkness: NDArray[np.uint8], starts: Points, steps: Points, pressure: Floats, pen_width_px: float) -> None:
    pressure = np.clip(pressure, 0, 1)
    width_px = pen_width_px * (0.34 + 0.66 * pressure / USUAL_PRESSURE)
    # A line thinner than a pixel is drawn one pixel wide and paler, or it would break into beads.
    shade = 255 * (0.5 + 0.5 * np.sqrt(pressure)) * np.minimum(1, width_px)
    reach = np.maximum(1, width_px) / 2 + 0.5
    side = math.ceil(2 * reach.max() + _CHORD_PX)
    corners = starts + steps / 2 - (side - 1) / 2 * (1 + 1j)
    left, top = np.floor(corners.real).astype(np.int64), np.floor(corners.imag).astype(np.int64)
    first_centre = left + 0.5 + 1j * (top + 0.5) - starts
    along = steps / np.maximum(np.abs(steps) ** 2, 1e-9)
    values = np.array(
        [first_centre.real, first_centre.imag, steps.real, steps.imag, along.real, along.imag, reach, shade],
        np.float32,
    )

    height, width = darkness.shape
    offsets = np.arange(side)[:, None]
    batch = max(1, _BATCH_PIXELS // side**2)
    for first in range(0, len(starts), batch):
        part = slice(first, first + batch)
        x0, y0, step_x, step_y, along_x, along_y, edge, full = values[:, part]
        # Axes: window row, window column, chord.
        x, y = (x0 + offsets.astype(np.float32))[None], (y0 + offsets.astype(np.float32))[:, None]
        t = np.clip(x * along_x + y * along_y, 0, 1)
        distance = np.sqrt((x - t * step_x) ** 2 + (y - t * step_y) ** 2)
        inked = (np.clip(edge - distance, 0, 1) * full).astype(np.uint8)
        columns, rows = left[part] + offsets, top[part] + offsets
        inked *= ((columns >= 0) & (columns < width))[None] & ((rows >= 0) & (rows < height))[:, None]
        pixels = np.clip(columns, 0, width - 1)[None] + (np.clip(rows, 0, height - 1) * width)[:, None]
        np.maximum.at(darkness.reshape(-1), pixels.ravel(), inked.ravel())
