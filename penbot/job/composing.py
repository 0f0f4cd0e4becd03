"""From a template and its values to pages, and to a Job."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Unpack

import numpy as np

from penbot.errors import BadInput
from penbot.grammar.style import RANGES
from penbot.grammar.writer import Writer, find_writer
from penbot.ink.arrays import Ints, starts_of
from penbot.ink.drawing import Drawing
from penbot.job.commission import Choices, Commission, commission
from penbot.job.model import Job
from penbot.page.boxes import TextBox, setup_of
from penbot.page.fields import Wording
from penbot.page.manuscript import Frame
from penbot.page.overlay import overlay
from penbot.page.pieces import Block, Problem, Rewrites, Values, write_pieces
from penbot.page.setup import PageSetup
from penbot.page.template import Template, load_template

_NOTHING = Problem(None, "There is nothing to write: all that the template holds is empty.")
_KEPT_FOR_A_LAYOUT = ("paper", "landscape", "size_mm", "line_spacing_times")


@dataclass(frozen=True, eq=False)
class Piece:
    """A template, filled once. If it has problems, it has no pages."""

    text: str = ""
    pages: tuple[Drawing, ...] = ()
    size_mm: float | None = None  # Of the box that shrank most, or else of the first.
    shrunk: bool = False
    problems: tuple[Problem, ...] = ()
    words: tuple[Ints, ...] = ()  # For each page, (characters, 2) the box and the word, as `rewrites` counts them.

    def job(self, order: Commission) -> Job:
        if self.problems:
            raise BadInput(" ".join(f"In {name!r}: " * bool(name) + message for name, message in self.problems))
        return order.job(self.text, self.pages, size_mm=self.size_mm, shrunk=self.shrunk)


def compose(
    template: Template | str | Path,
    values: Values | None = None,
    *,
    rewrites: Rewrites | None = None,
    slant_deg: float | None = None,
    page: PageSetup | None = None,
    **choices: Unpack[Choices],
) -> Job:
    """Fill a template, or the one in a file, and plan it for a machine. The other arguments are those of `write`.

    `rewrites` maps a box and a word in it, both counted from 0, to a take. Each take above 0 is other ink.
    """
    template = template if isinstance(template, Template) else load_template(template)
    order = commission(choices)
    (piece,) = compose_pieces(template, [values or {}], order, page=page, rewrites=rewrites, slant_deg=slant_deg)
    return piece.job(order)


def compose_pieces(
    template: Template,
    values: Sequence[Values],
    order: Commission,
    *,
    page: PageSetup | None = None,
    wanted: Iterable[int] | None = None,
    rewrites: Rewrites | None = None,
    slant_deg: float | None = None,
) -> list[Piece]:
    """A piece for each index in `wanted`, or for all the values. A fault of the template itself is raised.

    To write a range of rows, give them all and name the range: then equal rows keep the ink that each would have had.
    """
    lowest_deg, highest_deg = RANGES["slant_deg"]
    if slant_deg is not None and not lowest_deg <= slant_deg <= highest_deg:
        raise BadInput(f"The slant is {slant_deg:g}°, but it must lie between {lowest_deg:g} and {highest_deg:g}°.")
    boxes = _text_boxes(template, _page_of(template, page or PageSetup()), order, slant_deg)
    written = write_pieces(boxes, values, range(len(values)) if wanted is None else wanted, rewrites or {})
    return [Piece(problems=tuple(problems)) if problems else _piece(blocks) for blocks, problems in written]


def _page_of(template: Template, page: PageSetup) -> PageSetup:
    if template.paper is None:
        return page
    own, usual = PageSetup(template.paper, landscape=template.landscape), PageSetup()
    changed = [one.name for one in fields(page) if getattr(page, one.name) != getattr(usual, one.name)]
    if set(changed) - set(_KEPT_FOR_A_LAYOUT) or ({"paper", "landscape"} & set(changed) and page.sheet != own.sheet):
        raise BadInput(
            f"The layout sets its own paper ({template.paper}) and the places of its boxes. Of the page's options "
            "it takes only a size, and a line spacing such as 1.5x. Leave the others out, or edit the layout."
        )
    return replace(own, size_mm=page.size_mm, line_spacing_times=page.line_spacing_times)


def _text_boxes(template: Template, page: PageSetup, order: Commission, slant_deg: float | None) -> list[TextBox]:
    pen_mm, usual = order.pen_width_mm, order.hand

    @cache
    def writer_of(hand: str | None, variety: float | None, joining: float | None, own_deg: float | None) -> Writer:
        writer = order.writer
        if (hand, variety, joining) != (None, None, None):
            variety, joining = _first(variety, usual.variety), _first(joining, usual.joining)
            writer = find_writer(hand or usual.name, seed=usual.seed, variety=variety, joining=joining)
        lean_deg = _first(own_deg, slant_deg)
        return writer if lean_deg is None else replace(writer, style=replace(writer.style, slant_deg=lean_deg))

    if template.text is not None:
        writer, label = writer_of(None, None, None, None), f"the margins of {page.paper} paper"
        return [TextBox(0, label, Wording(template.text), writer, Frame.of(page, pen_mm), pen_mm)]
    boxes = []
    for index, box in enumerate(template.boxes):
        try:
            if box.text is not None:
                writer = writer_of(box.hand, box.variety, box.joining, box.slant_deg)
                frame = Frame.of(setup_of(box, page), pen_mm)
                boxes.append(TextBox(index, template.label(index), Wording(box.text), writer, frame, pen_mm, box))
        except BadInput as error:
            raise BadInput(f"In {template.label(index)}: {error}") from error
    return boxes


def _first(own: float | None, usual: float | None) -> float | None:
    return usual if own is None else own


def _piece(blocks: list[Block]) -> Piece:
    if not blocks:
        return Piece(problems=(_NOTHING,))
    pages = tuple(map(overlay, zip(*(block.pages for block in blocks), strict=True)))
    words = np.concatenate([np.column_stack([0 * block.words + block.box.index, block.words]) for block in blocks])
    ends = starts_of([len(page.lettering.characters) for page in pages])[1:-1]
    least = min(blocks, key=lambda block: block.size_mm / block.box.size_mm)
    text = "\n\n".join(block.text for block in blocks)
    return Piece(text, pages, least.size_mm, least.size_mm < least.box.size_mm, (), tuple(np.split(words, ends)))
