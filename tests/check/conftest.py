from dataclasses import dataclass

import pytest

from benchmarks.plotted import as_plotted
from penbot.grammar.writer import DEFAULT_HAND, Writer, find_writer
from penbot.ink.drawing import Drawing
from penbot.ink.trace import Trace
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup
from penbot.read.specimens import pieces_of


@dataclass
class Written:
    writer: Writer
    drawing: Drawing

    def capture(self):
        return as_plotted(self.drawing)

    def spoilt(self, change):
        """`change(points, row)` gives what becomes of each piece of a character, or None."""
        pieces, owners = pieces_of(self.drawing)
        changed = [change(piece, row) for piece, row in zip(pieces.strokes(), owners, strict=True)]
        return Trace.from_strokes([piece for piece in changed if piece is not None])


@pytest.fixture
def write():
    def write(text, hand=DEFAULT_HAND, seed=1, size_mm=2.5, variety=None, joining=None):
        writer = find_writer(hand, seed=seed, variety=variety, joining=joining)
        setup = PageSetup(paper=f"{50 * size_mm + 30}x{80 * size_mm + 30}mm", size_mm=size_mm)
        (drawing,) = lay_out(text, writer, setup)
        return Written(writer, drawing)

    return write


@pytest.fixture
def unread(monkeypatch):
    """For tests of the pen's path alone, since reading takes most of a check's time."""
    monkeypatch.setattr("penbot.check.against_job.reading_faults", lambda *_: [])
