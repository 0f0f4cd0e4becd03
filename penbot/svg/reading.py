"""Reads an SVG file into what pens should draw.

document (XML, CSS) → scene (shapes in their places) → painting (lines, clipped) → the page's edge → pens
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

import numpy as np

from penbot.errors import BadInput
from penbot.files import read_bytes
from penbot.ink.arrays import Floats
from penbot.svg import transforms
from penbot.svg.artwork import Artwork, Hatch, PenChoice, Side, Span, TextRun
from penbot.svg.clips import Clips
from penbot.svg.curves import Curves
from penbot.svg.document import Document
from penbot.svg.lengths import MM_PER_PX, Box, length, view_box
from penbot.svg.limits import MOST_BYTES, MOST_MM
from penbot.svg.painting import Painting
from penbot.svg.paints import Paints, is_white
from penbot.svg.pens import assign_pens
from penbot.svg.scene import Frame, Placed, Scene
from penbot.svg.style import INITIAL, Style
from penbot.svg.text import ADVANCE_EM, Line, lines_of

_WINDOW = Box(0, 0, 300, 150)  # What CSS gives a picture of no size.
_MARGIN_MM = 5  # To the right of and below a drawing of no size.
_ROUNDING_MM = 0.02  # A line this near to the page's edge is meant to lie on it.


def read_svg(path: Path | str, *, hatch: Hatch | None = None, pens: PenChoice = "auto") -> Artwork:
    return parse_svg(read_bytes(Path(path), MOST_BYTES), str(path), hatch=hatch, pens=pens)


def parse_svg(content: bytes, name: str, *, hatch: Hatch | None = None, pens: PenChoice = "auto") -> Artwork:
    if pens not in get_args(PenChoice):
        raise BadInput(f"Pens can't be chosen by {pens!r}. Use one of: {', '.join(get_args(PenChoice))}.")
    try:
        with np.errstate(over="ignore", invalid="ignore"):  # A shape that overflows is refused once it is placed.
            return _artwork(Document(content, name), hatch, pens)
    except RecursionError as error:  # The tree's depth is limited, but CSS nests too.
        raise BadInput(f"{name} nests its styles or references too deeply. Simplify it.") from error
    except ValueError as error:
        if "integer string conversion" not in str(error):  # Python's own limit, which any CSS token may meet.
            raise
        raise BadInput(f"{name} has a number of thousands of digits in its styles. Correct it.") from error


def _artwork(document: Document, hatch: Hatch | None, choice: PenChoice) -> Artwork:
    scene, paints = Scene(document), Paints(document)
    page_mm = _add_root(scene)
    clips = Clips(scene, paints)
    painting = Painting(scene, paints, clips, page_mm)
    # From here on, owner 2k is shape k's hatching and 2k + 1 its line.
    owners = 2 * np.arange(len(scene.elements))
    parts = [painting.lines().owned_by(owners + 1)]
    if hatch:
        parts.insert(0, painting.hatching(hatch).owned_by(owners))
    curves = Curves.concatenate(parts)
    lines = [pair for placed in scene.texts for pair in lines_of(placed, document, paints)]
    text_bounds = np.array([_rough_bounds(*pair) for pair in lines]).reshape(-1, 4)
    if page_mm is None:
        far_mm = np.nanmax(np.vstack([curves.bounds(2 * len(owners)), text_bounds, np.zeros(4)]), axis=0)
        page_mm = complex(*(far_mm[2:] + _MARGIN_MM))
    curves = _on_page(curves, page_mm, document)
    seen = (text_bounds[:, 2:] > 0).all(axis=1) & (text_bounds[:, :2] < (page_mm.real, page_mm.imag)).all(axis=1)
    document.omissions.note("outside", int((~seen).sum()))
    lines = [pair for pair, kept in zip(lines, np.ravel(seen), strict=True) if kept]

    place = np.repeat(painting.place, 2)[curves.owner]
    if (np.diff(place) < 0).any():
        order = np.argsort(place, kind="stable")
        curves, place = curves.select(order), place[order]
    looks = [(placed, look) for placed, line in lines for look in line.looks.values()]
    text_colours = np.array([look.colour for _, look in looks], np.int64)
    colours = np.column_stack([painting.fill, painting.line]).ravel()[curves.owner]
    if not is_white(colours).all():  # White letters stood on a fill, which is now bare paper.
        text_colours[is_white(text_colours)] = 0
    layers = [scene.frames[shape].layer for shape in (curves.owner // 2).tolist()]
    layers += [placed.frame.layer for placed, _ in looks]
    order = np.argsort(np.append(place, [placed.shapes_before - 0.5 for placed, _ in looks]), kind="stable")
    pen = np.empty(len(order), np.int64)
    pen[order], pens = assign_pens(
        np.append(colours, text_colours)[order], [layers[index] for index in order.tolist()], choice, document.omissions
    )
    text_pens = iter(pen[len(curves) :].tolist())
    texts = tuple(_run(placed, line, text_pens, clips) for placed, line in lines)
    curves = replace(curves, owner=curves.owner // 2)
    return Artwork(page_mm.real, page_mm.imag, curves, pen[: len(curves)], pens, texts, document.omissions.sentences())


def _run(placed: Placed, line: Line, pens: Iterator[int], clips: Clips) -> TextRun:
    em, side = line.style.font_size, cast(Side, line.style.text_anchor)
    head, *spans = (Span(first, next(pens), look.drop, look.font_size / em) for first, look in line.looks.items())
    matrix = transforms.stacked([placed.frame.matrix])[0]
    return TextRun(line.text, line.anchor, side, em, matrix, head.pen, clips.area(placed.frame.clip), tuple(spans))


def _add_root(scene: Scene) -> complex | None:
    """Returns the page's size, if the file gives one."""
    document, root = scene.document, scene.document.root
    style = document.cascade.style(root, INITIAL)
    port = _page(document, style)
    frame = Frame(transforms.scaling(MM_PER_PX), port or _WINDOW)
    if port and (root.get("transform") or style.transform):
        frame = scene.transformed(root, style._replace(transform_origin=style.transform_origin or "center"), frame)
    frame = frame.inside(root, style._replace(overflow="visible"), frame.viewport)
    if style.display != "none" and style.opacity > 0:
        scene.add(root, style, scene.clipped(root, style, frame))
    return complex(port.width, port.height) * MM_PER_PX if port else None


def _page(document: Document, style: Style) -> Box | None:
    """A percentage is of a window that paper doesn't have, so it counts as not given."""
    root, styled = document.root, dict(style.geometry)
    width, height = (
        length(styled.get(side), np.nan, style.font_size) or length(root.get(side), np.nan, style.font_size)
        for side in ("width", "height")
    )
    view = view_box(root.get("viewBox"))
    if view and view.width and view.height:
        if width is None:
            width = view.width if height is None else height * view.width / view.height
        if height is None:
            height = width * view.height / view.width
    if width is None or height is None:
        return None
    if not (0 < width < MOST_MM and 0 < height < MOST_MM):
        raise BadInput(f"{document.name} has a page of {width:g} × {height:g} px. Give it a real width and height.")
    return Box(0, 0, width, height)


def _rough_bounds(placed: Placed, line: Line) -> Floats:
    em = line.style.font_size
    width = len(line.text) * ADVANCE_EM * em
    left = line.anchor - width * get_args(Side).index(line.style.text_anchor) / 2
    corners = np.array(
        [transforms.applied(placed.frame.matrix, left + x + 1j * y) for x in (0, width) for y in (-em, em / 4)]
    )
    return np.clip([corners.real.min(), corners.imag.min(), corners.real.max(), corners.imag.max()], -MOST_MM, MOST_MM)


def _on_page(curves: Curves, page_mm: complex, document: Document) -> Curves:
    """A browser shows nothing beyond the page. Changes the curves' controls in place."""
    beyond = False
    for values, size_mm in (curves.controls.real, page_mm.real), (curves.controls.imag, page_mm.imag):
        values[(values < 0) & (values > -_ROUNDING_MM)] = 0
        values[(values > size_mm) & (values < size_mm + _ROUNDING_MM)] = size_mm
        beyond = beyond or values.min(initial=0) < 0 or values.max(initial=0) > size_mm
    if not beyond:
        return curves
    bounds = curves.bounds(curves.owner.max() + 1)
    cut = (bounds[:, :2] < 0).any(axis=1) | (bounds[:, 2:] > (page_mm.real, page_mm.imag)).any(axis=1)
    if not cut.any():
        return curves
    import shapely

    from penbot.svg.clipping import clip

    document.omissions.note("outside", int(cut.sum()))
    return clip(curves, shapely.box(0, 0, page_mm.real, page_mm.imag))
