"""A merge on a machine, with no row written twice or skipped however often it is stopped and started."""

import re
from dataclasses import replace
from pathlib import Path

from penbot.errors import BadInput
from penbot.job.live.live_check import LiveCheck
from penbot.job.merge.model import Merge
from penbot.job.operate.ports import Port, PortLike
from penbot.job.operate.resuming import resume
from penbot.job.operate.running import Run
from penbot.job.operate.scribe import PageProgress
from penbot.job.operate.sending import send
from penbot.run.journal import unfinished
from penbot.run.operator import Operator
from penbot.run.position import Carriage
from penbot.run.record import Entry, read_record
from penbot.run.roster import Paper, Place, Roster, name_rows, roster_of


class AllWritten(BadInput):
    """The record has every chosen row as written."""


def send_merge(
    merge: Merge,
    port: PortLike,
    record: str | Path,
    *,
    again: bool = False,
    rig: str | Path | None = None,
    progress: PageProgress | None = None,
    operator: Operator | None = None,
    yes: bool = False,
    carriage: Carriage | None = None,
    frame: bool = False,
    check: LiveCheck | None = None,
) -> Run:
    """Go on with this merge if it was stopped. Otherwise write the rows that `record` lacks, or `again` all of them."""
    if (number := stopped_job(merge, port)) is not None:
        return resume(
            port, number=number, rig=rig, progress=progress, operator=operator, yes=yes, carriage=carriage, check=check
        )
    left = merge if again else still_to_write(merge, port, Path(record))
    return send(
        left.job,
        port,
        rig=rig,
        progress=progress,
        operator=operator,
        yes=yes,
        carriage=carriage,
        frame=frame,
        check=check,
        roster=roster_for(left, port, Path(record)),
    )


def stopped_job(merge: Merge, port: PortLike) -> int | None:
    """The unfinished job that is this very merge. Another that has some of its rows in hand is refused."""
    paper, keys = _paper(port), {card.key for card in merge.cards}
    for one in reversed(unfinished()):
        if one.header is None or (roster := roster_of(one.number)) is None or roster.paper != paper:
            continue
        if roster.recipe == merge.recipe and not (merge.seed_given and roster.seed != merge.job.seed):
            if not (one.running and paper == "simulated"):
                return one.number
        elif paper != "simulated" and (shared := [place.row for place in roster.places if place.key in keys]):
            remedy = f"Finish it with penbot resume {one.number}, or drop it with penbot resume --discard {one.number}"
            raise BadInput(
                f"Job {one.number} is unfinished, and has {name_rows(shared)} of {roster.title} among its own. "
                f"{'Wait for its end' if one.running else remedy}: its record keeps written rows from being repeated."
            )
    return None


def _written(port: PortLike, record: Path) -> list[Entry]:
    """What is on this kind of paper already. The simulator's paper is never kept."""
    paper, entries = _paper(port), read_record(record).values()
    return [entry for entry in entries if entry.paper == paper != "simulated" and entry.status == "written"]


def latest_seed(port: PortLike, record: Path) -> int | None:
    """With it, the rest of a list is in the same hand as its start."""
    latest = max(_written(port, record), key=lambda entry: entry.time, default=None)
    found = latest and re.fullmatch(r"-?[0-9]{1,40}", re.sub(r"[\s',.]", "", latest.seed))  # A sheet may group digits.
    return int(found[0]) if found else None


def still_to_write(merge: Merge, port: PortLike, record: Path) -> Merge:
    done = {entry.key for entry in _written(port, record)}
    cards = tuple(card for card in merge.cards if card.key not in done)
    if not cards:
        rows = name_rows(piece.row for piece in merge.pieces)
        raise AllWritten(f"{record} has {rows} as written already. To write the same once more, add --again.")
    return merge if len(cards) == len(merge.cards) else replace(merge, cards=cards)


def reworded(left: Merge, port: PortLike, record: Path) -> str | None:
    """The rows still to write that look like written ones, as they all do after a change to the template."""
    done = {(entry.row, entry.page, entry.label.lstrip("'")) for entry in _written(port, record)}
    rows = [one.piece.row for one in left.cards if (str(one.piece.row), str(one.page), one.piece.label) in done]
    return name_rows(rows) if rows else None


def roster_for(merge: Merge, port: PortLike, record: Path) -> Roster:
    bed, sheet = merge.bed, merge.cards[0].drawing.sheet
    places = []
    for number, load in enumerate(merge.loads):
        for at, (card, strokes) in enumerate(zip(load, bed.strokes([card.drawing for card in load]), strict=True)):
            piece, centre_mm = card.piece, bed.corner_mm(sheet, at) + complex(sheet.width_mm, sheet.height_mm) / 2
            places.append(
                Place(
                    row=piece.row,
                    line=piece.line,
                    page=card.page,
                    label=piece.label,
                    key=card.key,
                    load=number,
                    strokes=strokes,
                    centre_mm=(centre_mm.real, centre_mm.imag),
                )
            )
    return Roster(
        title=merge.name,
        recipe=merge.recipe,
        seed=merge.job.seed,
        record=record.absolute(),
        paper=_paper(port),
        bed=(bed.across, bed.down),
        places=tuple(places),
    )


def _paper(port: PortLike) -> Paper:
    link = Port(port)
    return "simulated" if link.sees_ink else "emulated" if link.emulated else "real"
