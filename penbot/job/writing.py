"""From text to a Job."""

from dataclasses import replace
from typing import Unpack

from penbot.job.commission import Choices, commission
from penbot.job.model import Job
from penbot.page.layout import lay_out_for_pen
from penbot.page.setup import PageSetup
from penbot.page.symbols import unknown_symbols


def write(text: str, *, page: PageSetup | None = None, **choices: Unpack[Choices]) -> Job:
    """Write `text` and plan it for a machine. Nothing moves and no file is made. None is always the default.

    The choices are hand, variety, joining, seed, machine, origin_mm, rotate_deg, pen_width_mm, quality and tip_mm_s.
    """
    order, page = commission(choices), page or PageSetup()
    pages, size_mm = lay_out_for_pen(text, order.writer, page, order.pen_width_mm)
    job = order.job(text, pages, size_mm=size_mm, shrunk=size_mm < page.x_height_mm)
    return replace(job, skipped=unknown_symbols(text, order.writer))
