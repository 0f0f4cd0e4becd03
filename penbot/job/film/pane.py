"""One square view of the sheet, which gathers ink. Panes are painted at twice their size, to smooth their edges."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw

from penbot.ink.arrays import Points
from penbot.ink.drawing import Sheet
from penbot.job.film.way import Way

Colour = tuple[int, int, int]
SIDE_PX = 880
BACKDROP, PAPER, INK, RULE = (226, 230, 236), (253, 252, 248), (16, 26, 84), (200, 208, 226)
SHADOW = (30, 40, 60, 36)
BARREL, NIB = (38, 58, 140), (170, 176, 186)
_CLOSEST_PX_PER_MM = 26


def pairs(points_px: Points) -> list[float]:
    """As Pillow takes them."""
    return np.column_stack([points_px.real, points_px.imag]).ravel().tolist()


def rod(draw: ImageDraw.ImageDraw, points_px: Points, width_px: float, colour: tuple[int, ...]) -> None:
    """A line with round ends."""
    draw.line(pairs(points_px), colour, max(1, round(width_px)), "curve")
    for end_px in points_px[[0, -1]]:
        draw.ellipse(pairs(end_px + np.array([-1, 1]) * max(width_px - 1, 0) / 2 * (1 + 1j)), colour)


def shade(colour: Colour, light: float) -> Colour:
    red, green, blue = (min(255, round(part * light)) for part in colour)
    return red, green, blue


def draw_pen(draw: ImageDraw.ImageDraw, tip_px: complex, top_px: complex, width_px: float) -> None:
    along = (top_px - tip_px) / max(abs(top_px - tip_px), 1e-9) * width_px
    neck_px = tip_px + min(1.8 * along, (top_px - tip_px) / 2, key=abs)
    draw.polygon(pairs(np.array([tip_px, neck_px + 0.5j * along, neck_px - 0.5j * along])), NIB, shade(NIB, 0.6))
    draw.line(pairs(np.array([neck_px, top_px])), BARREL, round(width_px))
    draw.line(pairs(np.array([neck_px, top_px]) - 0.18j * along), shade(BARREL, 1.6), round(width_px / 4))


class Pane:
    def __init__(
        self, canvas: Image.Image, sheet: Sheet, way: Way, pen_width_mm: float, to_px: Callable[[Points], Points]
    ) -> None:
        """Lay the sheet on `canvas`. `to_px` takes page coordinates."""
        self._canvas, self._way, self._inked = canvas, way, 0
        self._draw = ImageDraw.Draw(canvas, "RGBA")
        corners_px = to_px(corners_mm(sheet))
        self._draw.polygon(pairs(corners_px + 3 + 5j), SHADOW)
        self._draw.polygon(pairs(corners_px), PAPER)
        for ends_mm in sheet.printed_mm():
            self._draw.line(pairs(to_px(ends_mm)), RULE, 2)
        self._way_px = to_px(way.page_mm)
        self._stroke = np.cumsum(np.diff(way.down, prepend=False) & way.down) - 1
        self._width_px = pen_width_mm * abs(corners_px[1] - corners_px[0]) / sheet.width_mm

    def inked(self, time_s: float) -> Image.Image:
        """A copy, with the ink up to this time. Times never go back."""
        first, self._inked = max(self._inked - 1, 0), int(np.searchsorted(self._way.time_s, time_s, "right"))
        edges = np.flatnonzero(np.diff(self._way.down[first : self._inked], prepend=False, append=False))
        for begin, end in first + edges.reshape(-1, 2):
            run_px = self._way_px[begin:end]
            # Pillow joins lines slowly and on whole pixels, so it gets a point every few pixels.
            marks = np.cumsum(np.abs(np.diff(run_px, prepend=run_px[0]))) // max(2, self._width_px / 2)
            ink = self._way.inks[self._stroke[begin]] if self._way.inks else INK
            rod(self._draw, np.append(run_px[np.diff(marks, prepend=-1) > 0], run_px[-1]), self._width_px, ink)
        return self._canvas.copy()


class TopView:
    """The part of the sheet round some points, from above, as its reader sees it."""

    def __init__(self, sheet: Sheet, way: Way, pen_width_mm: float, shown_mm: Points) -> None:
        self._way = way
        self._centre_mm, self._px_per_mm = framing(shown_mm, _CLOSEST_PX_PER_MM)
        self._pane = Pane(Image.new("RGB", (SIDE_PX, SIDE_PX), BACKDROP), sheet, way, pen_width_mm, self._to_px)

    def frame(self, time_s: float) -> Image.Image:
        image = self._pane.inked(time_s)
        draw = ImageDraw.Draw(image, "RGBA")
        place_mm, height_mm = self._way.at(time_s)
        under_px = complex(self._to_px(np.array(place_mm)))
        width_px = float(np.clip(3 * self._px_per_mm, 14, 30))
        tip_px = under_px - 1j * width_px * 3 * height_mm / (height_mm + 5)
        cast_px = under_px + abs(tip_px - under_px) / 2 + width_px * np.array([0, 2 + 0.1j, 8 + 1.7j, 8 + 2.6j, 2 + 1j])
        draw.polygon(pairs(cast_px), SHADOW)
        draw_pen(draw, tip_px, tip_px + width_px * (5 - 8j), width_px)
        return image

    def _to_px(self, page_mm: Points) -> Points:
        return (page_mm - self._centre_mm) * self._px_per_mm + SIDE_PX / 2 * (1 + 1j)


def corners_mm(sheet: Sheet) -> Points:
    return np.array([0, sheet.width_mm, complex(sheet.width_mm, sheet.height_mm), 1j * sheet.height_mm])


def framing(points_mm: Points, most_px_per_mm: float) -> tuple[complex, float]:
    """The centre and the scale at which a pane shows all these points, with a border."""
    low, high = (complex(end(points_mm.real), end(points_mm.imag)) for end in (np.min, np.max))
    span_mm = max((high - low).real, (high - low).imag, 1e-9)
    return (low + high) / 2, min(0.86 * SIDE_PX / span_mm, most_px_per_mm)
