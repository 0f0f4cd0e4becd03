"""The roster of a merge: which rows lie on each page of its job. It is kept in the journal.

A merge runs as one job, whose pages are the loads of the bed. The journal's Mark therefore says exactly how far each
row has got, and the record is only ever written from it.
"""

import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from penbot.errors import BadInput
from penbot.run.journal import Mark
from penbot.run.state import state_folder

ROSTER_FILE = "merge.json"
Paper = Literal["real", "emulated", "simulated"]


class Outcome(NamedTuple):
    check: str
    faults: str


class Place(BaseModel, frozen=True, defer_build=True):
    """One page of one row, on the bed."""

    row: int
    line: int
    page: int  # Of the row's own, from 1.
    label: str
    key: str  # Of what it says, so it outlasts a sorting of the rows.
    load: int  # The job's page, from 0.
    strokes: tuple[int, int]  # Of that page: its first, and one past its last. With several pens, others lie between.
    centre_mm: tuple[float, float]

    def status(self, mark: Mark) -> str:
        if (self.load, self.strokes[1]) <= (mark.page, mark.finished):
            return "written"
        return "begun" if (self.load, self.strokes[0]) <= (mark.page, mark.reach) else "waiting"


class Roster(BaseModel, frozen=True, defer_build=True):
    format: Literal[1] = 1
    title: str
    recipe: str  # A digest of all that the merge was asked for, but the seed.
    seed: int
    record: Path
    paper: Paper
    bed: tuple[int, int]  # Cards across and down.
    places: tuple[Place, ...]

    def on(self, load: int) -> list[Place]:
        return [place for place in self.places if place.load == load]

    def name(self, load: int) -> str:
        """In place of a page's number."""
        places = self.on(load)
        page = f", page {places[0].page}" * (len(places) == 1 < places[0].page)
        return name_rows(place.row for place in places) + page

    def nearest(self, load: int, at_mm: complex) -> Place:
        return min(self.on(load), key=lambda place: abs(complex(*place.centre_mm) - at_mm))

    def request(self, load: int) -> str:
        """What to ask of the operator before that load."""
        places, count = self.on(load), f"{load + 1} of {self.places[-1].load + 1}"
        if len(places) > 1:
            order = f"{self.bed[0]} to a line " * (1 < self.bed[0] < len(places)) + "from the top left"
            return f"Lay {len(places)} fresh cards, {order}, for {name_rows(one.row for one in places)} (bed {count})."
        (place,), where = places, "in place" if self.bed == (1, 1) else "at the top left of the bed"
        page = f", page {place.page}" * (place.page > 1)
        return f'Put a fresh sheet {where} for row {place.row}{page}, "{place.label}" ({count}).'

    def unfinished(self, mark: Mark) -> list[Place]:
        return [place for place in self.places if place.status(mark) != "written"]

    def restart(self, mark: Mark) -> tuple[Mark, list[Place]]:
        """The last point at which no card was half written, and the cards that have been begun since."""
        places, stroke = self.on(mark.page), mark.finished
        while inside := [place.strokes[0] for place in places if place.strokes[0] < stroke < place.strokes[1]]:
            stroke = min(inside)
        spoilt = [place for place in places if place.strokes[1] > stroke and place.strokes[0] <= mark.reach]
        return mark._replace(finished=stroke, reach=stroke - 1), spoilt

    def outcomes(self, load: int, faults: Sequence[tuple[complex, str]], verdict: str) -> dict[str, Outcome]:
        """By key. A fault counts against the card that it lies on, and `verdict` is that of a card with none."""
        found: dict[str, list[str]] = {place.key: [] for place in self.on(load)}
        for at_mm, sentence in faults:
            found[self.nearest(load, at_mm).key].append(sentence)
        return {key: Outcome("fail" if own else verdict, " | ".join(own[:5])) for key, own in found.items()}

    def write_record(self, mark: Mark, outcomes: Mapping[str, Outcome] | None = None) -> None:
        """A card keeps its time and its check for as long as its status stays."""
        from penbot.run.record import Entry, amending

        now = time.strftime("%Y-%m-%d %H:%M:%S")
        with amending(self.record) as entries:
            for place in self.places:
                status, old = place.status(mark), entries.get((self.paper, place.key))
                if status == "waiting" and old and old.status == "written" and self.paper != "simulated":
                    continue  # It is to be written again, and until then the first writing stands.
                check, faults, when = (
                    (old.check, old.faults, old.time) if old and old.status == status else ("", "", now)
                )
                if outcomes and place.key in outcomes and (status == "written" or outcomes[place.key].faults):
                    check, faults = outcomes[place.key]
                where = str(place.row), str(place.line), str(place.page), place.label
                entries[self.paper, place.key] = Entry(
                    *where, status, check, faults, when * (status != "waiting"), self.paper, str(self.seed), place.key
                )


def roster_of(number: int) -> Roster | None:
    """None if that unfinished job is no merge."""
    try:
        return Roster.model_validate_json((state_folder("jobs") / str(number) / ROSTER_FILE).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError) as error:
        raise BadInput(
            f"The journal of job {number} is damaged. Drop it with penbot resume --discard {number}."
        ) from error


def row_ranges(numbers: Iterable[int]) -> str:
    """As --rows takes them: 1-3,7."""
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def name_rows(numbers: Iterable[int]) -> str:
    ranges = row_ranges(numbers)
    return f"row{'s' * (not ranges.isdecimal())} {ranges}"
