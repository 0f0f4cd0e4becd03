"""From a template and its values to pages, and to a Job."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Unpack

import numpy as np

from penbot.errors import BadInput
from penbot.grammar.style import RANGES
from penbot.grammar.writer import Writer, find_writer
from penbot.ink.arrays import Ints, starts_of
from penbot.ink.drawing import Drawing, NamedPen
from penbot.job.commission import Choices, Commission, commission
from penbot.job.model import Job
from penbot.page.boxes import TextBox, setup_of
from penbot.page.fields import Wording
from penbot.page.manuscript import Frame
from penbot.page.overlay import overlay
from penbot.page.pens import Rack
from penbot.page.pieces import Block, Problem, Rewrites, Values, write_pieces
from penbot.page.setup import PageSetup
from penbot.page.template import Box, Template, load_template

NO_WORD = -1  # In place of a word's number, for the lettering of an SVG.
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
    pens: tuple[NamedPen, ...] = ()
    skipped: tuple[str, ...] = ()  # What an SVG shows and no pen can draw.

    def job(self, order: Commission) -> Job:
        if self.problems:
            raise BadInput(" ".join(f"In {name!r}: " * bool(name) + message for name, message in self.problems))
        job = order.job(self.text, self.pages, size_mm=self.size_mm, shrunk=self.shrunk)
        return replace(job, pens=self.pens, skipped=self.skipped)


@dataclass
class _Parts:
    """What all the pieces of a template share, by the index of each box."""

    rack: Rack
    texts: list[TextBox] = field(default_factory=list)
    pens: dict[int, int] = field(default_factory=dict)  # Of the texts.
    drawings: dict[int, Drawing] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)

    def add_drawing(self, index: int, label: str, box: Box, writer: Writer, frame: Frame) -> None:
        from penbot.job.box_drawings import draw_box  # It loads the SVG libraries.

        ink, artwork = draw_box(box, writer, frame)
        asked = [(pen.name, pen.colour) for pen in artwork.pens] if box.own_pens else [(box.pen, None)]
        numbers = np.array([self.rack.number(*pen) for pen in asked])
        self.drawings[index] = replace(ink, pen=numbers[ink.pen] - 1)
        self.skipped += [f"In {label}: {sentence}" for sentence in artwork.skipped]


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
    parts = _parts(template, _page_of(template, page or PageSetup()), order, slant_deg)
    written = write_pieces(parts.texts, values, range(len(values)) if wanted is None else wanted, rewrites or {})
    return [Piece(problems=tuple(problems)) if problems else _piece(blocks, parts) for blocks, problems in written]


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


def _parts(template: Template, page: PageSetup, order: Commission, slant_deg: float | None) -> _Parts:
    pen_mm, usual = order.pen_width_mm, order.hand

    @cache
    def writer_of(hand: str | None, variety: float | None, joining: float | None, own_deg: float | None) -> Writer:
        writer = order.writer
        if (hand, variety, joining) != (None, None, None):
            variety, joining = _first(variety, usual.variety), _first(joining, usual.joining)
            writer = find_writer(hand or usual.name, seed=usual.seed, variety=variety, joining=joining)
        lean_deg = _first(own_deg, slant_deg)
        return writer if lean_deg is None else replace(writer, style=replace(writer.style, slant_deg=lean_deg))

    parts = _Parts(Rack(box.pen for box in template.boxes if not box.own_pens))
    if template.text is not None:
        writer, label = writer_of(None, None, None, None), f"the margins of {page.paper} paper"
        parts.texts.append(TextBox(0, label, Wording(template.text), writer, Frame.of(page, pen_mm), pen_mm))
    for index, box in enumerate(template.boxes):
        label = template.label(index)
        try:
            writer = writer_of(box.hand, box.variety, box.joining, box.slant_deg)
            frame = Frame.of(setup_of(box, page), pen_mm)
            if box.text is None:
                parts.add_drawing(index, label, box, writer, frame)
            else:
                parts.texts.append(TextBox(index, label, Wording(box.text), writer, frame, pen_mm, box))
                parts.pens[index] = parts.rack.number(box.pen) - 1
        except BadInput as error:
            raise BadInput(f"In {label}: {error}") from error
    return parts


def _first(own: float | None, usual: float | None) -> float | None:
    return usual if own is None else own


def _piece(blocks: list[Block], parts: _Parts) -> Piece:
    if not (blocks or parts.drawings):
        return Piece(problems=(_NOTHING,))
    inks = {index: [ink] for index, ink in parts.drawings.items()}
    words = {index: np.full(len(ink.lettering.characters), NO_WORD) for index, ink in parts.drawings.items()}
    for block in blocks:
        index = block.box.index
        inks[index] = [replace(page, pen=page.pen + parts.pens.get(index, 0)) for page in block.pages]
        words[index] = block.words
    indices = sorted(inks, key=lambda index: (inks[index][0].pen[0], index))
    pages = tuple(_pen_by_pen(overlay(sheet)) for sheet in zip(*(inks[index] for index in indices), strict=True))
    places = np.concatenate([np.column_stack([np.full_like(words[index], index), words[index]]) for index in indices])
    ends = starts_of([len(page.lettering.characters) for page in pages])[1:-1]
    least = min(blocks, key=lambda block: block.size_mm / block.box.size_mm, default=None)
    return Piece(
        "\n\n".join(block.text for block in blocks),
        pages,
        least.size_mm if least else None,
        any(block.size_mm < block.box.size_mm for block in blocks),
        words=tuple(np.split(places, ends)),
        pens=parts.rack.named,
        skipped=tuple(parts.skipped),
    )


def _pen_by_pen(page: Drawing) -> Drawing:
    return page if (np.diff(page.pen) >= 0).all() else page.taking(np.argsort(page.pen, kind="stable"))
