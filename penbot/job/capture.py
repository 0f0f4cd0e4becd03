"""The Capture: what was seen of a job's sheets."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from penbot.errors import BadInput
from penbot.ink.drawing import Sheet
from penbot.ink.labelled import LabelledInk, join
from penbot.ink.spool import OnDemand, Spool, spooled
from penbot.ink.trace import Trace


@dataclass(frozen=True, eq=False)
class Photo:
    name: str  # For messages.
    pixels: NDArray[np.uint8]  # (rows, columns, 3) RGB


@dataclass(frozen=True, eq=False)
class Capture:
    pages: Sequence[LabelledInk]  # One for each sheet, in page millimetres, labelled with what it should say.
    sheet: Sheet | None = None  # Ink files don't record it.
    photos: Sequence[Photo] = ()  # One for each sheet, or none. With photos, the pages have no strokes.
    seed: int = 0  # The job's, which a photo of the simulator's paper is drawn from.
    pen_width_mm: float = 0.35  # Likewise.

    @classmethod
    def of_photos(cls, photos: Iterable[Photo]) -> Self:
        photos = spooled(photos, lambda photo: photo.pixels.nbytes)
        pages = tuple(LabelledInk("", Trace.from_strokes([]), number) for number in range(1, len(photos) + 1))
        return cls(pages, photos=photos)

    @property
    def traces(self) -> Sequence[Trace]:
        return OnDemand(lambda page: page.trace, self.pages)


def load_capture(*paths: str | Path) -> Capture:
    """Read ink files or photos. A file is of one sheet, unless its samples carry page numbers."""
    from penbot.ink.ink_files import each_sample
    from penbot.vision.photo import IMAGE_SUFFIXES, load_photo

    is_photo = [Path(path).suffix.lower() in IMAGE_SUFFIXES for path in paths]
    if any(is_photo):
        if not all(is_photo):
            raise BadInput("A capture is all photos or all ink files. Give every page in one of the two ways.")
        return Capture.of_photos(Photo(str(path), load_photo(Path(path))) for path in paths)
    runs = Spool[list[LabelledInk]](lambda run: sum(one.trace.size_bytes for one in run))
    sheets: list[list[int]] = []  # The runs of samples on each.
    for path in paths:
        by_page = defaultdict(list)
        for page, run in groupby(each_sample(Path(path)), lambda sample: sample.page or 1):
            by_page[page].append(len(runs))
            runs.append(list(run))
        if not by_page:
            raise BadInput(f"{path} holds no samples of ink. Give a file made by --capture.")
        sheets += [by_page[page] for page in sorted(by_page)]
    pages = (
        LabelledInk(" ".join(one.label for one in samples), join([one.trace for one in samples]), number)
        for number, samples in enumerate(([one for at in own for one in runs[at]] for own in sheets), 1)
    )
    return Capture(spooled(pages, lambda page: page.trace.size_bytes))
