"""The page of the machine-time benchmarks: any hand, sized to match vpype's script font."""

from dataclasses import replace

import numpy as np

from penbot.grammar.writer import find_writer
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup

ADVANCE_MM, LEAST_X_HEIGHT_MM = 2.57, 1.67
_PAPER, _LONG_PAPER, _MARGIN_MM = "a5", "148x297mm", 15.0  # Lines of 118 mm.


def bench_page(text: str, hand: str, seed: int) -> PageSetup:
    """Sized so that the ink advances ADVANCE_MM a character, spaces included, or more if its x-height needs it."""
    writer, size_mm = find_writer(hand, seed=seed), LEAST_X_HEIGHT_MM
    for _ in range(2):  # The lines break elsewhere at the new size.
        width_mm, characters, heights_mm = 0.0, 0, []
        for page in lay_out(text, writer, PageSetup(_PAPER, _MARGIN_MM, size_mm)):
            lettering = page.lettering
            on_one_line = np.diff(lettering.line) == 0
            width_mm += np.diff(lettering.origin_mm.real)[on_one_line].sum()
            characters += (1 + np.diff(lettering.word))[on_one_line].sum()
            heights_mm.append(lettering.x_height_mm)
        size_mm *= max(ADVANCE_MM * characters / width_mm, LEAST_X_HEIGHT_MM / np.concatenate(heights_mm).mean())
    setup = PageSetup(_PAPER, _MARGIN_MM, max(float(np.ceil(1000 * size_mm) / 1000), LEAST_X_HEIGHT_MM))
    return setup if len(lay_out(text, writer, setup)) == 1 else replace(setup, paper=_LONG_PAPER)
