"""The drawing in a layout's box, such as a signature or a logo."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from penbot.errors import BadInput
from penbot.grammar.writer import Writer
from penbot.ink.drawing import Drawing, Sheet
from penbot.motion.routing import route
from penbot.page.artwork import bounds_mm, ink_of, moved, writable
from penbot.page.manuscript import Frame
from penbot.page.template import Box
from penbot.svg.artwork import Artwork, Hatch
from penbot.svg.reading import parse_svg

_SHARES = {"left": 0.0, "top": 0.0, "center": 0.5, "centre": 0.5, "middle": 0.5, "right": 1.0, "bottom": 1.0}
_LEAST_EXTENT_MM = 1e-6
_REMEMBERED = 8  # An editor asks for the same drawings at every keystroke.


@dataclass(frozen=True)
class _Wanted:
    box: Box
    frame: Frame
    writer: Writer = field(compare=False)
    letterer: Writer | None  # The writer makes a difference only to an SVG with text.


def draw_box(box: Box, writer: Writer, frame: Frame) -> tuple[Drawing, Artwork]:
    """Its ink, routed and as large as the box allows, and what it came from. The SVG's own margins play no part."""
    return _drawn(_Wanted(box, frame, writer, writer if _parsed(box.svg, None).texts else None))


@lru_cache(_REMEMBERED)
def _parsed(svg: bytes | None, hatch: Hatch | None) -> Artwork:
    return parse_svg(svg or b"", "The SVG", hatch=hatch)


@lru_cache(_REMEMBERED)
def _drawn(wanted: _Wanted) -> tuple[Drawing, Artwork]:
    box, frame, writer = wanted.box, wanted.frame, wanted.writer
    left_mm, top_mm, right_mm, bottom_mm = frame.area

    def read(hatch: Hatch | None) -> tuple[Drawing, Artwork, float]:
        artwork = writable(_parsed(box.svg, hatch), writer)
        ink = ink_of(artwork, writer, Sheet(artwork.width_mm, artwork.height_mm), 0)
        low_mm, high_mm = bounds_mm(ink) if ink.stroke_count else (0j, 0j)
        if abs(size_mm := high_mm - low_mm) < _LEAST_EXTENT_MM:
            raise BadInput(" ".join(["The SVG shows nothing that a pen can draw.", *artwork.skipped]))
        share = max(size_mm.real / (right_mm - left_mm), size_mm.imag / (bottom_mm - top_mm))
        return moved(ink, 1 / share, -low_mm / share), artwork, share

    ink, artwork, share = read(None)
    if box.hatch_mm:  # The spacing is meant for the sheet, so it waits for the scale.
        ink, artwork, _ = read(Hatch(box.hatch_mm, scale=1 / share))
    spare_mm = complex(right_mm, bottom_mm) - complex(left_mm, top_mm) - bounds_mm(ink)[1]
    corner_mm = complex(left_mm + _SHARES[box.align] * spare_mm.real, top_mm + _SHARES[box.valign] * spare_mm.imag)
    ink = replace(moved(ink, 1, corner_mm), sheet=frame.setup.sheet, pen=ink.pen * box.own_pens)
    return route(ink, start_mm=corner_mm), artwork
