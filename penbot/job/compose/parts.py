"""What all the pieces of a template share: each box's writer, room and pen, and the drawings."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace

import numpy as np

from penbot.errors import BadInput
from penbot.grammar.style import RANGES
from penbot.grammar.writer import Writer
from penbot.ink.drawing import Drawing
from penbot.job.commission import Commission
from penbot.job.hand import HandChoice, choose_hand
from penbot.job.model import Job
from penbot.page.boxes import TextBox, setup_of
from penbot.page.fields import Wording
from penbot.page.manuscript import Frame
from penbot.page.pens import Rack
from penbot.page.setup import PageSetup
from penbot.page.symbols import unknown_symbols
from penbot.page.template import Box, Template

_KEPT_FOR_A_LAYOUT = {"paper", "landscape", "size_mm", "line_spacing_times"}
_Manner = tuple[str, float | None, float | None, float | None]  # Hand, variety, joining and slant.


class Parts:
    """The mappings go by the index of a box."""

    def __init__(self, template: Template, page: PageSetup, order: Commission, slant_deg: float | None) -> None:
        least_deg, most_deg = RANGES["slant_deg"]
        if slant_deg is not None and not least_deg <= slant_deg <= most_deg:
            raise BadInput(f"The slant is {slant_deg:g}°, but it must lie between {least_deg:g} and {most_deg:g}°.")
        usual, pen_mm, page = order.hand, order.pen_width_mm, _page_of(template, page)
        self._seed, self._usual = usual.seed, (usual.name, usual.variety, usual.joining, slant_deg)
        self._hands: dict[_Manner, tuple[Writer, HandChoice]] = {(*self._usual[:3], None): (order.writer, usual)}
        self.pen_width_mm = pen_mm
        self.rack = Rack(box.pen for box in template.boxes if not box.own_pens)
        self.texts: list[TextBox] = []
        self.pens: dict[int, int] = {}
        self.writers: dict[int, Writer] = {}
        self.drawings: dict[int, Drawing] = {}
        self.skipped: list[str] = []  # What an SVG shows and no pen can draw.

        if template.text is not None:
            self.writers[0], self.pens[0], label = self._writer(self._usual), 0, f"the margins of {page.paper} paper"
            self.texts.append(
                TextBox(0, label, Wording(template.text), self.writers[0], Frame.of(page, pen_mm), pen_mm)
            )
        for index, box in enumerate(template.boxes):
            label = template.label(index)
            try:
                self.writers[index] = writer = self._writer(self._manner(box))
                frame = Frame.of(setup_of(box, page), pen_mm)
                if box.text is None:
                    self._draw(index, label, box, frame)
                else:
                    self.texts.append(TextBox(index, label, Wording(box.text), writer, frame, pen_mm, box))
                    self.pens[index] = self.rack.number(box.pen) - 1
            except BadInput as error:
                raise BadInput(f"In {label}: {error}") from error

        for text in self.texts:
            self.skipped += unknown_symbols(text.wording.fixed_text(), self.writers[text.index])
        # A job has one hand for the check to read. The text that changes from row to row needs it most.
        chief = max(self.texts, key=lambda box: (len(box.wording.fields), len(box.wording.fixed_text())), default=None)
        self.writer = chief.writer if chief else self.writers[0]
        hand = next(choice for writer, choice in self._hands.values() if writer is self.writer)
        self._order = replace(order, writer=self.writer, hand=hand)

    def job(self, text: str, pages: Sequence[Drawing]) -> Job:
        """Any pages of this template's pieces, planned, with its hand and its pens."""
        return replace(self._order.job(text, pages), pens=self.rack.named, skipped=tuple(self.skipped))

    def _manner(self, box: Box) -> _Manner:
        hand, variety, joining, slant_deg = self._usual
        return (
            box.hand or hand,
            variety if box.variety is None else box.variety,
            joining if box.joining is None else box.joining,
            slant_deg if box.slant_deg is None else box.slant_deg,
        )

    def _writer(self, manner: _Manner) -> Writer:
        hand, variety, joining, slant_deg = manner
        if manner not in self._hands:
            loaded = self._hands.get((hand, variety, joining, None))
            writer, choice = loaded or choose_hand(hand, self._seed, variety, joining)
            style = writer.style if slant_deg is None else replace(writer.style, slant_deg=slant_deg)
            self._hands[manner] = replace(writer, style=style), replace(choice, style=asdict(style))
        return self._hands[manner][0]

    def _draw(self, index: int, label: str, box: Box, frame: Frame) -> None:
        from penbot.job.compose.box_drawings import draw_box  # It loads the SVG libraries.

        ink, artwork = draw_box(box, self.writers[index], frame)
        asked = [(pen.name, pen.colour) for pen in artwork.pens] if box.own_pens else [(box.pen, None)]
        numbers = np.array([self.rack.number(*pen) for pen in asked])
        self.drawings[index] = replace(ink, pen=numbers[ink.pen] - 1)
        self.skipped += [f"In {label}: {sentence}" for sentence in artwork.skipped]


def _page_of(template: Template, page: PageSetup) -> PageSetup:
    if template.paper is None:
        return page
    own, usual = PageSetup(template.paper, landscape=template.landscape), PageSetup()
    changed = {one.name for one in fields(page) if getattr(page, one.name) != getattr(usual, one.name)}
    if changed - _KEPT_FOR_A_LAYOUT or (changed & {"paper", "landscape"} and page.sheet != own.sheet):
        raise BadInput(
            f"The layout sets its own paper ({template.paper}) and the places of its boxes. Of the page's options "
            "it takes only a size, and a line spacing such as 1.5x. Leave the others out, or edit the layout."
        )
    return replace(own, size_mm=page.size_mm, line_spacing_times=page.line_spacing_times)
