"""The Capture: what was seen of a job's sheets."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from penbot.errors import BadInput
from penbot.ink.drawing import Sheet
from penbot.ink.labelled import LabelledInk, join
from penbot.ink.trace import Trace


@dataclass(frozen=True, eq=False)
class Capture:
    pages: tuple[LabelledInk, ...]  # One for each sheet, in page millimetres, labelled with what it should say.
    sheet: Sheet | None = None  # Ink files don't record it.

    @property
    def traces(self) -> list[Trace]:
        return [page.trace for page in self.pages]


def load_capture(*paths: str | Path) -> Capture:
    """Read ink files. A file's samples lie on one sheet, unless they carry page numbers."""
    from penbot.ink.ink_files import read_ink

    sheets: list[list[LabelledInk]] = []
    for path in paths:
        by_page = defaultdict(list)
        for sample in read_ink(Path(path)):
            by_page[sample.page or 1].append(sample)
        if not by_page:
            raise BadInput(f"{path} holds no samples of ink. Give a file made by --capture.")
        sheets += [by_page[page] for page in sorted(by_page)]
    return Capture(
        tuple(
            LabelledInk(" ".join(one.label for one in samples), join([one.trace for one in samples]), number)
            for number, samples in enumerate(sheets, 1)
        )
    )
