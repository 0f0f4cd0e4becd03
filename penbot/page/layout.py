"""From text to one Drawing a sheet."""

from collections.abc import Sequence
from typing import NamedTuple

from penbot.errors import BadInput
from penbot.grammar.writer import Writer
from penbot.ink.drawing import Drawing
from penbot.ink.spool import Spool
from penbot.page.manuscript import Frame, Manuscript, largest
from penbot.page.setup import PageSetup
from penbot.page.text import read_paragraphs

LEAST_FITTED_MM = 1.2  # Below this, an ordinary pen fills the loops.


class Layout(NamedTuple):
    pages: Sequence[Drawing]
    size_mm: float  # Less than was asked for, if the text was shrunk to fit.


def lay_out(text: str, writer: Writer, setup: PageSetup | None = None) -> Sequence[Drawing]:
    """The sheets, for an ordinary pen."""
    return lay_out_for_pen(text, writer, setup or PageSetup(), 0).pages


def lay_out_for_pen(text: str, writer: Writer, setup: PageSetup, pen_width_mm: float) -> Layout:
    frame = Frame.of(setup, pen_width_mm)
    manuscript = Manuscript(read_paragraphs(text, writer.can_write, writer.name), writer, frame)

    def attempt(size_mm: float) -> Layout | None:
        pages = Spool[Drawing](lambda page: page.size_bytes)
        for section in manuscript.sections(size_mm):
            if section is None or (setup.fit and not section.is_tidy()):
                return None
            pages.extend(section.pages())
        return Layout(pages.since(0), size_mm)

    layout = attempt(setup.x_height_mm)
    if setup.fit and layout is None:
        if setup.squared_mm:
            raise BadInput(
                f"The text doesn't fit in the cells of one {setup.paper} sheet, and printed cells can't shrink. "
                "Shorten it, use smaller cells, or leave out --fit."
            )
        least_mm = min(LEAST_FITTED_MM, setup.x_height_mm)
        if (layout := largest(attempt, least_mm, setup.x_height_mm)) is None:
            raise BadInput(
                f"The text doesn't fit on {setup.paper} paper even with letters of {least_mm:g} mm. "
                "Shorten it, or use a larger sheet or smaller margins."
            )
    if layout is None:
        raise BadInput(
            f"Letters of {setup.x_height_mm:g} mm don't fit inside the margins of {setup.paper} paper. "
            + ("Check where the rules lie, or use" if setup.ruled_mm else "Use")
            + " a smaller size or margin, or shrink the text with --fit."
        )
    return layout
