"""A job's sheets in the form that static/lib/sheet.js draws."""

import base64
from typing import Any

from numpy.typing import NDArray

import penbot


def packed(values: NDArray[Any], dtype: str = "<f4") -> str:
    """An array for `unpack` in static/lib/api.js. JSON's numbers would take ten times as long."""
    return base64.b64encode(values.astype(dtype).tobytes()).decode()


def sheet_view(job: penbot.Job | penbot.Piece, page: int = 0) -> dict[str, Any]:
    drawing = job.pages[page]
    return {
        "width_mm": drawing.sheet.width_mm,
        "height_mm": drawing.sheet.height_mm,
        "printed_mm": packed(drawing.sheet.printed_mm(), "<c8"),
        "controls_mm": packed(drawing.controls_mm, "<c8"),
        "stroke_starts": packed(drawing.stroke_starts, "<i4"),
        "pressure": packed(drawing.pressure.mean(axis=1)),
        "pen": packed(drawing.pen, "<i4"),
        "colours": {pen.number - 1: pen.colour for pen in job.pens},
        "pen_width_mm": job.pen_width_mm,
    }
