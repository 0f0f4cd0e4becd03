"""One sheet for the check, with no simulator."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from penbot.check.against_text import check_sheets
from penbot.check.report import Report
from penbot.grammar.writer import Writer
from penbot.ink.drawing import Drawing
from penbot.ink.trace import Trace


def as_plotted(drawing: Drawing) -> Trace:
    """As a sound stepper machine leaves it."""
    trace = drawing.sample(0.02).trace
    return replace(trace, points_mm=np.round(trace.points_mm * 40) / 40)


def check_text(trace: Trace, expected_text: str, writers: Sequence[Writer]) -> Report:
    return check_sheets([trace], expected_text, writers)[0]
