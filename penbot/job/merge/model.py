"""The Merge: a piece for each row, and the one job that writes them all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from penbot.ink.drawing import Drawing
from penbot.ink.spool import spooled
from penbot.job.compose import composing
from penbot.job.merge.bed import Bed
from penbot.job.model import Job

if TYPE_CHECKING:
    from penbot.job.merge.files import Saved


@dataclass(frozen=True, eq=False)
class Piece:
    row: int  # 1 for the first row of data.
    line: int  # The row's number in a spreadsheet program.
    label: str  # Its first fields, to know it by.
    key: str  # Of what it says, and of which repeat of that it is.
    composed: composing.Piece = field(repr=False)

    @property
    def text(self) -> str:
        return self.composed.text

    @property
    def pages(self) -> Sequence[Drawing]:
        return self.composed.pages

    @property
    def shrunk(self) -> bool:
        return self.composed.shrunk

    @cached_property
    def job(self) -> Job:
        """This piece alone, on no bed."""
        return self.composed.job()


@dataclass(frozen=True)
class Card:
    """One page of a piece."""

    piece: Piece
    page: int  # From 1.

    @property
    def key(self) -> str:
        return f"{self.piece.key}-{self.page}"

    @property
    def drawing(self) -> Drawing:
        return self.piece.pages[self.page - 1]


@dataclass(frozen=True, eq=False)
class Merge:
    name: str  # The table's.
    row_count: int  # Of the whole table.
    cards: tuple[Card, ...]
    bed: Bed
    recipe: str  # A digest of all that was asked for, but the seed.
    seed_given: bool
    notes: tuple[str, ...] = ()  # What reading the table and the template left out or assumed.

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        return tuple(dict.fromkeys(card.piece for card in self.cards))

    @cached_property
    def loads(self) -> list[tuple[Card, ...]]:
        """The cards that lie on the machine together."""
        return [self.cards[first : first + self.bed.places] for first in range(0, len(self.cards), self.bed.places)]

    @cached_property
    def job(self) -> Job:
        """A page for each load. It is planned when it is first asked for."""
        laid = (self.bed.load([card.drawing for card in load]) for load in self.loads)
        pages = spooled(laid, lambda page: page.size_bytes)
        sizes_mm = [piece.composed.size_mm for piece in self.pieces if piece.composed.size_mm]
        job = self.pieces[0].composed.parts.job(text_of(self.cards), pages)
        job = replace(job, size_mm=min(sizes_mm, default=None), shrunk=any(piece.shrunk for piece in self.pieces))
        if job.misfit and self.bed.places > 1:
            return replace(job, misfit=f"{job.misfit} A smaller --bed or --gap may fit.")
        return job

    @property
    def duration_s(self) -> float | None:
        """Without changes of paper. None if the ink does not fit the machine."""
        return self.job.duration_s

    def proof(self) -> bytes:
        """Every piece, small and labelled, as an HTML page."""
        from penbot.job.merge.proof import proof_parts

        return b"".join(proof_parts(self))

    def save(self, folder: str | Path, formats: Iterable[str] | None = None) -> "Saved":
        """A file of each format for each piece or bed, and the proof. Unless given, the machine's."""
        from penbot.job.merge.files import save_merge

        return save_merge(self, Path(folder), formats)

    def to_json(self) -> dict[str, Any]:
        shrunk = [piece.row for piece in self.pieces if piece.shrunk]
        return self.job.to_json() | {
            "pieces": len(self.pieces),
            "rows": [piece.row for piece in self.pieces],
            "shrunk_rows": shrunk,
            "notes": list(self.notes),
        }


def text_of(cards: Iterable[Card]) -> str:
    return "\f".join(piece.text for piece in dict.fromkeys(card.piece for card in cards))
