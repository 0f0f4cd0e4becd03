"""What sees a sheet while it is written: a tablet, or the machine's own simulated paper, encoders or reports."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel, NonNegativeInt, ValidationError

from penbot.errors import BadInput
from penbot.files import write_all
from penbot.ink.ink_files import format_ink, read_ink
from penbot.ink.labelled import LabelledInk
from penbot.ink.trace import Trace
from penbot.job.operate.station import Station
from penbot.motion.placement import Placement
from penbot.run.journal import Journal, NoJournal
from penbot.run.tablet import Tablet

UNSEEN = replace(Trace.from_strokes([]), sees="steps")
_POLL_S = 0.05
_SHEETS_FILE = "tablet.json"


class Witness(Protocol):
    """Of one sheet."""

    foreign: bool  # Its ink comes late, and in a frame of its own.

    def news(self) -> Trace:
        """What has been seen since the last call. Another thread may ask."""

    def whole(self) -> Trace:
        """The sheet so far. The machine is at rest."""

    def more_within(self, seconds: float) -> bool:
        """Wait for ink that `whole` did not have."""


class OwnWitness:
    foreign = False

    def __init__(self, station: Station, placement: Placement, whole: Callable[[], Trace]) -> None:
        self._station, self._placement, self._whole = station, placement, whole
        self._since_s = station.clock()

    def whole(self) -> Trace:
        return self._whole()

    def news(self) -> Trace:
        seen = self._station.seen_since(self._since_s)
        assert seen.time_s is not None
        self._since_s = float(seen.time_s.max(initial=self._since_s))
        return self._placement.trace_to_page(seen)

    def more_within(self, seconds: float) -> bool:
        return False


class _Sheets(BaseModel, defer_build=True):
    format: Literal[1] = 1
    first_strokes: dict[int, NonNegativeInt] = {}  # By page, from 0: the strokes in the file when its sheet was laid.


class TabletWitness:
    """One file holds every sheet, so the journal keeps where each begins."""

    foreign = True

    def __init__(self, tablet: Tablet, journal: Journal | NoJournal) -> None:
        self._tablet, self._firsts = tablet, dict[int, int]()
        self._path = journal.folder / _SHEETS_FILE if isinstance(journal, Journal) else None
        if self._path and self._path.exists():
            try:
                self._firsts = _Sheets.model_validate_json(self._path.read_bytes()).first_strokes
            except ValidationError as error:
                raise BadInput(f"{self._path} is damaged. Go on without --watch.") from error
        if max(self._firsts.values(), default=0) > tablet.count():
            raise BadInput(f"{tablet.path} lacks the ink from before this job stopped. Go on without --watch.")
        self._first = self._told = self._shown = 0

    def lay(self, page: int, *, fresh: bool) -> None:
        """Ink from before a fresh sheet is no part of it. With no record, a sheet that is begun has all the file's."""
        self._told = self._tablet.count()
        if fresh:
            self._firsts[page] = self._told
            if self._path:
                write_all({self._path: _Sheets(first_strokes=self._firsts).model_dump_json().encode()})
        self._first = self._firsts.get(page, 0)

    def earlier(self, page: int) -> Trace | None:
        """A finished sheet, if it was watched."""
        if page not in self._firsts:
            return None
        return self._tablet.strokes(self._firsts[page], self._firsts.get(page + 1, self._tablet.count()))

    def news(self) -> Trace:
        first, self._told = self._told, self._tablet.count()
        return self._tablet.strokes(first, self._told)

    def whole(self) -> Trace:
        self._shown = self._tablet.count()
        return self._tablet.strokes(self._first, self._shown)

    def more_within(self, seconds: float) -> bool:
        until_s = time.monotonic() + seconds
        while self._tablet.count() == self._shown:
            if time.monotonic() > until_s:
                return False
            time.sleep(_POLL_S)
        return True


def keep(journal: Journal | NoJournal, page: int, trace: Trace) -> None:
    """What the machine itself has seen of a page, for a resumed job."""
    if trace is not UNSEEN and isinstance(journal, Journal):
        path = _paper_file(journal, page)
        write_all({path: format_ink([LabelledInk("", trace, page + 1)], path)})


def kept(journal: Journal | NoJournal, page: int) -> Trace:
    if isinstance(journal, Journal) and (path := _paper_file(journal, page)).exists():
        return read_ink(path)[0].trace
    return UNSEEN


def _paper_file(journal: Journal, page: int) -> Path:
    return journal.folder / f"paper-{page + 1}.jsonl"
