"""Why a character was misread, in the words of the fuzzy reader, which looks at its picture."""

from dataclasses import replace

import numpy as np

from penbot.check.outline import runs_of
from penbot.check.report import Fault
from penbot.ink.arrays import starts_of
from penbot.ink.drawing import USUAL_PRESSURE, Sheet
from penbot.ink.trace import Trace
from penbot.read.preprocess import Glyphs
from penbot.read.reader import InkImage

_SIDE_PX, _PEN_PX = 48, 3.0


def with_reason(fault: Fault, meant: str, image: InkImage) -> Fault:
    """The fuzzy reader knows only ASCII. Of ink that reads as nothing, it says how far it is like what was meant."""
    if not (meant.isascii() and (fault.read_as or meant).isascii()):
        return fault
    from penbot.read.fuzzy import explain  # It loads OpenCV, which a trace that passes does not need.

    return replace(fault, reason=explain(image, fault.read_as or meant, meant))


def picture_of(glyphs: Glyphs, row: int) -> InkImage:
    from penbot.ink.raster import darkness_of

    glyph = glyphs[row : row + 1]
    down = glyph.shape[0, :, 4] < 0.5
    down |= not down.any()
    firsts, ends = runs_of(down, np.zeros(len(down), np.int64))
    trace = Trace(glyph.points_mm[0, down], starts_of(ends - firsts))
    arms = trace.points_mm - complex(trace.points_mm.real.min(), trace.points_mm.imag.min())
    points = arms * (_SIDE_PX - 4 * _PEN_PX) / max(arms.real.max(), arms.imag.max(), 1e-6) + 2 * _PEN_PX * (1 + 1j)
    pressure = np.full(len(points), USUAL_PRESSURE)
    return darkness_of(replace(trace, points_mm=points), pressure, Sheet(_SIDE_PX, _SIDE_PX), _PEN_PX, 1)
