"""From a template and its values to pages, and to a Job."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import Ints
from penbot.ink.drawing import NO_CHARACTER, Drawing, Lettering, NamedPen
from penbot.ink.spool import Spool
from penbot.job.commission import Choices, Commission, commission
from penbot.job.compose.parts import Parts
from penbot.job.compose.word_places import NO_WORD, WordPlace, word_places
from penbot.job.model import Job
from penbot.page.overlay import overlay
from penbot.page.pieces import Block, Problem, Rewrites, Values, write_pieces
from penbot.page.setup import PageSetup
from penbot.page.template import Template, load_template

_NOTHING = Problem(None, "There is nothing to write: all that the template holds is empty.")


@dataclass(frozen=True, eq=False)
class Piece:
    """A template, filled once. If it has problems, it has no pages."""

    parts: Parts
    text: str = ""
    pages: Sequence[Drawing] = ()
    size_mm: float | None = None  # Of the box that shrank most, or else of the first.
    shrunk: bool = False
    problems: tuple[Problem, ...] = ()
    # For each page, (strokes, 2) the box and the word, as `rewrites` counts them. An SVG's strokes have NO_WORD.
    words: tuple[Ints, ...] = ()

    @property
    def pens(self) -> tuple[NamedPen, ...]:
        return self.parts.rack.named

    @property
    def skipped(self) -> tuple[str, ...]:
        return tuple(self.parts.skipped)

    @property
    def pen_width_mm(self) -> float:
        return self.parts.pen_width_mm

    @property
    def style(self) -> dict[str, float]:
        """The settings that the chief text is written with, such as `slant_deg`."""
        return asdict(self.parts.writer.style)

    def word_places(self, page: int = 0) -> list[WordPlace]:
        return word_places(self.pages[page], self.words[page])

    def require_ink(self) -> None:
        if self.problems:
            raise BadInput(" ".join(f"In {name!r}: " * bool(name) + message for name, message in self.problems))

    def job(self) -> Job:
        self.require_ink()
        return replace(self.parts.job(self.text, self.pages), size_mm=self.size_mm, shrunk=self.shrunk)


def compose(
    template: Template | str | Path,
    values: Values | None = None,
    *,
    rewrites: Rewrites | None = None,
    slant_deg: float | None = None,
    page: PageSetup | None = None,
    **choices: Unpack[Choices],
) -> Job:
    """Fill a template, or the one in a file, and plan it for a machine. The other arguments are those of `write`.

    `rewrites` maps a box and a word in it, both counted from 0, to a take. Each take above 0 is other ink.
    """
    return compose_piece(template, values, rewrites=rewrites, slant_deg=slant_deg, page=page, **choices).job()


def compose_piece(
    template: Template | str | Path,
    values: Values | None = None,
    *,
    rewrites: Rewrites | None = None,
    slant_deg: float | None = None,
    page: PageSetup | None = None,
    **choices: Unpack[Choices],
) -> Piece:
    """The ink of `compose`, not yet planned for a machine, so that an editor can show it at once."""
    template = template if isinstance(template, Template) else load_template(template)
    order = commission(choices)
    (piece,) = compose_pieces(template, [values or {}], order, page=page, rewrites=rewrites, slant_deg=slant_deg)
    piece.require_ink()
    return piece


def compose_pieces(
    template: Template,
    values: Sequence[Values],
    order: Commission,
    *,
    page: PageSetup | None = None,
    wanted: Iterable[int] | None = None,
    rewrites: Rewrites | None = None,
    slant_deg: float | None = None,
) -> list[Piece]:
    """A piece for each index in `wanted`, or for all the values. A fault of the template itself is raised.

    To write a range of rows, give them all and name the range: then equal rows keep the ink that each would have had.
    """
    parts = Parts(template, page or PageSetup(), order, slant_deg)
    written = write_pieces(parts.texts, values, range(len(values)) if wanted is None else wanted, rewrites or {})
    spool = Spool[Drawing](lambda page: page.size_bytes)
    return [_piece(parts, blocks, problems, spool) for blocks, problems in written]


def _piece(parts: Parts, blocks: list[Block], problems: list[Problem], spool: Spool[Drawing]) -> Piece:
    if problems or not (blocks or parts.drawings):
        return Piece(parts, problems=tuple(problems or [_NOTHING]))
    # By box: its ink on each page, with the word of each stroke.
    inks = {index: [(ink, np.full(ink.stroke_count, NO_WORD))] for index, ink in parts.drawings.items()}
    for block in blocks:
        pen = parts.pens[block.box.index]
        inks[block.box.index] = [
            (replace(page, pen=page.pen + pen), words) for page, words in zip(block.pages, block.words, strict=True)
        ]
    indices = sorted(inks, key=lambda index: (inks[index][0][0].pen[0], index))
    sheets = [_sheet(parts, indices, boxes) for boxes in zip(*map(inks.__getitem__, indices), strict=True)]
    spool.extend(page for page, _ in sheets)
    least = min(blocks, key=lambda block: block.size_mm / block.box.size_mm, default=None)
    return Piece(
        parts,
        "\n\n".join(block.text for block in blocks),
        spool.since(len(spool) - len(sheets)),
        least.size_mm if least else None,
        any(block.size_mm < block.box.size_mm for block in blocks),
        words=tuple(words for _, words in sheets),
    )


def _sheet(parts: Parts, indices: list[int], boxes: Sequence[tuple[Drawing, Ints]]) -> tuple[Drawing, Ints]:
    """Pen by pen. The check would misread a second hand, so that becomes plain ink, which it judges by its path."""
    inks, places = [], []
    for index, (ink, words) in zip(indices, boxes, strict=True):
        if parts.writers[index] is not parts.writer:
            ink = replace(ink, character=np.full_like(ink.character, NO_CHARACTER), lettering=Lettering())
        inks.append(ink)
        places.append(np.column_stack([np.full_like(words, index), words]))
    page = overlay(inks)
    strokes = np.argsort(page.pen, kind="stable")
    return page.taking(strokes), np.concatenate(places)[strokes]
