"""A box of text in a template: how it is filled, and how what fills it is made to fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from penbot.errors import BadInput
from penbot.grammar.writer import Writer
from penbot.ink.spool import NoRoom
from penbot.page.fields import Wording
from penbot.page.layout import LEAST_FITTED_MM, lay_out_for_pen
from penbot.page.manuscript import Arrangement, Frame, Manuscript
from penbot.page.setup import PageSetup
from penbot.page.template import Box
from penbot.page.text import read_paragraphs

_LEAST_SHARE = 0.6  # Of the size that was asked for, unless the box gives its own least size.
_SHORT_VALUE = "a"


@dataclass(frozen=True, eq=False)
class TextBox:
    """With no `box`, it is the whole page of a plain template."""

    index: int
    label: str
    wording: Wording
    writer: Writer
    frame: Frame
    pen_width_mm: float
    box: Box | None = None

    def __post_init__(self) -> None:
        if (fixed := self.wording.fixed_text()).strip():
            read_paragraphs(fixed, self.writer.can_write, self.writer.name)
        if self.box and "\f" in fixed:
            raise BadInput("A box can't hold a form feed. Take it out.")

    @property
    def size_mm(self) -> float:
        return self.frame.setup.x_height_mm

    @property
    def least_mm(self) -> float:
        setup = self.frame.setup
        if setup.squared_mm:
            return self.size_mm
        usual_mm = LEAST_FITTED_MM if setup.fit else max(round(_LEAST_SHARE * self.size_mm, 2), LEAST_FITTED_MM)
        return min((self.box and self.box.least_size_mm) or usual_mm, self.size_mm)

    @property
    def _wrap(self) -> str:
        if self.box and self.box.wrap != "auto":
            return self.box.wrap
        return "last" if self.wording.is_address else "freely"

    def fill(self, values: Mapping[str, str]) -> str:
        return self.wording.fill(values, blank_lines=self._wrap == "freely" or len(self.wording.fields) == 1)

    def fit(self, manuscript: Manuscript) -> Arrangement | None:
        """At the largest size that serves."""
        for wrap in {"freely": [True], "last": [False, True], "never": [False]}[self._wrap]:
            whole = manuscript.arrange(self.size_mm, wrap=wrap)
            if whole and (whole.is_tidy() or whole.is_tidy(whole.sheet[-1] + 1 if self._runs_on else self._sheets)):
                return whole
            if shrunk := manuscript.shrink(self.least_mm, self._sheets, wrap=wrap):
                return shrunk
        return None

    @property
    def _runs_on(self) -> bool:
        """A letter with no fields takes the sheets that it needs, and is not written twice to count them."""
        return not (self.box or self.frame.setup.fit or self.wording.fields)

    @cached_property
    def _sheets(self) -> int:
        """A letter may take the sheets that it needs with the shortest values. A long value never adds one."""
        if self.box or self.frame.setup.fit:
            return 1
        text = self.fill(dict.fromkeys((field.key for field in self.wording.fields), _SHORT_VALUE))
        if not self.writer.can_write(_SHORT_VALUE):
            text = self.wording.fixed_text()
        try:
            return len(lay_out_for_pen(text, self.writer, self.frame.setup, self.pen_width_mm).pages)
        except NoRoom:
            raise
        except BadInput:
            return 1  # It has no text of its own, or only a smaller size fits.


def setup_of(box: Box, page: PageSetup) -> PageSetup:
    """The page, with margins that leave only the box."""
    sheet = page.sheet
    right_mm = max(sheet.width_mm - box.x_mm - box.width_mm, 0)
    bottom_mm = max(sheet.height_mm - box.y_mm - box.height_mm, 0)
    return replace(
        page,
        margin_mm=(box.y_mm, right_mm, bottom_mm, box.x_mm),
        size_mm=box.size_mm or page.size_mm,
        align="center" if box.align == "centre" else box.align,
        valign=box.valign,
        line_spacing_times=box.line_spacing or page.line_spacing_times,
        vertical=box.vertical,
    )
