"""Sets text on squared paper, one character a cell. Lengths are x-heights, with y up, unless they count cells."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from penbot.grammar.derive import WordInk
from penbot.ink.arrays import Floats, Points, run_index, starts_of
from penbot.page.cells import CENTRE, CellInk, boxes
from penbot.page.chinese import CLOSING, IDEOGRAPHIC_SPACE, OPENING, PAUSES
from penbot.page.compose import Composed, gather, offsets_of, origins_of
from penbot.page.drift import Drift
from penbot.page.lines import Line, Piece
from penbot.page.measure import Edges
from penbot.page.setup import Align
from penbot.page.text import Paragraph, Token

_LATIN_SIZE, _LATIN_RISE = 0.9, 0.2  # So that tails stay within the row.
_LATIN_PAD = 0.8  # Left free in a word's cells, to part it from the next.
_SHARED_GAPS = 0.22, 0.65  # The least and the most between two things in one cell.
_WANDER = 0.05
_TAB_CELLS = 2


class Slot(NamedTuple):
    """Whole cells, and what is written in them."""

    pieces: list[Piece]
    cells: int
    skipped: int  # Empty cells before it.
    bound: bool  # It may not start a row.


@dataclass(frozen=True)
class Cells:
    """One row of the grid."""

    count: int
    side: float
    inset: float  # Ink keeps this far inside a cell.
    align: Align


@dataclass(frozen=True)
class Row(Line):
    slots: Sequence[Slot] = ()


def fill_rows(paragraphs: Sequence[Paragraph], edges: Sequence[Edges], row: Cells) -> Iterator[Row]:
    """Each piece has the x of its slot."""
    for paragraph in paragraphs:
        for index, (slots, forced) in enumerate(_rows(_slots(paragraph.tokens, edges, row), row.count)):
            spare = row.count - sum(slot.skipped + slot.cells for slot in slots)
            cell, pieces = {"left": 0, "center": spare // 2, "right": spare}[row.align], []
            for slot in slots:
                pieces += [piece._replace(x=(cell + slot.skipped) * row.side) for piece in slot.pieces]
                cell += slot.skipped + slot.cells
            yield Row(pieces, paragraph.new_page and not index, not index, forced, slots)


def _slots(tokens: Sequence[Token], edges: Sequence[Edges], row: Cells) -> list[Slot]:
    slots: list[Slot] = []
    for index, token in enumerate(tokens):
        wide, tabs = token.before.count(IDEOGRAPHIC_SPACE), token.before.count("\t")
        narrow = len(token.before) - wide - tabs
        # A space is half a cell, but Latin words bring their own room, and need no space from their neighbours.
        parted = index == 0 or (token.square and tokens[index - 1].square)
        skipped = wide + _TAB_CELLS * tabs + (narrow + parted) // 2
        bound = index > 0 and not token.may_start_line(tokens[index - 1])
        for piece, cells in _pieces(token, edges[token.number], row):
            if slots and not skipped and _shares_cell(slots[-1], piece):
                slots[-1].pieces.append(piece)
            else:
                slots.append(Slot([piece], cells, skipped, bound))
            skipped, bound = 0, cells == 1  # The pairs of a number stay together.
    return slots


def _pieces(token: Token, edges: Edges, row: Cells) -> Iterator[tuple[Piece, int]]:
    """A token's parts, and the cells that each takes."""
    count = len(token.characters)
    if token.square:
        yield Piece(token, 0, count, 0), min(count, row.count)
    elif all(character in "0123456789.%" for character in token.characters):
        for first in range(0, count, 2):
            yield Piece(token, first, min(first + 2, count), 0), 1
    else:
        first, room = 0, (row.count * row.side - _LATIN_PAD) / _LATIN_SIZE
        while first < count:
            end = max(int(np.searchsorted(edges.right, edges.left[first] + room, "right")), first + 1)
            width = _LATIN_SIZE * float(edges.right[end - 1] - edges.left[first]) + _LATIN_PAD
            cells = 1 if end - first <= 2 else min(math.ceil(width / row.side), row.count)
            yield Piece(token, first, end, 0), cells
            first = end


def _shares_cell(slot: Slot, piece: Piece) -> bool:
    """Such pairs as 。” and ：“ take one cell."""
    if len(slot.pieces) > 1 or not (slot.pieces[0].token.square and piece.token.square):
        return False
    last, this = slot.pieces[0].token.characters[0], piece.token.characters[0]
    return (
        (last in PAUSES and this in CLOSING)
        or (last in CLOSING and this in PAUSES)
        or (last == "：" and this in OPENING)
    )


def _rows(slots: list[Slot], count: int) -> Iterator[tuple[list[Slot], bool]]:
    """The slots of each row of a paragraph, and whether it ends where no break is allowed."""
    if not slots:
        yield [], False
    at = 0
    while at < len(slots):
        head = slots[at]
        row = [head._replace(skipped=0 if at else min(head.skipped, count - head.cells))]
        used, end = row[0].skipped + head.cells, at + 1
        while end < len(slots) and (used := used + slots[end].skipped + slots[end].cells) <= count:
            row.append(slots[end])
            end += 1
        forced = False
        if end < len(slots) and slots[end].bound:
            if _squeezes_in(row[-1], slots[end]) and not (end + 1 < len(slots) and slots[end + 1].bound):
                row[-1], end = row[-1]._replace(pieces=row[-1].pieces + slots[end].pieces), end + 1
            else:
                free = next((index for index in range(end - 1, at, -1) if not slots[index].bound), None)
                end, forced = free or end, free is None
                del row[end - at :]
        yield row, forced
        at = end


def _squeezes_in(last: Slot, mark: Slot) -> bool:
    """As schools teach, a pause or a closing mark that finds the row full goes into its last cell."""
    closes = all(piece.token.characters[0] in PAUSES | CLOSING and piece.token.square for piece in mark.pieces)
    return closes and len(last.pieces) == 1 and not mark.skipped


def compose_rows(lines: Sequence[Line], inks: Sequence[WordInk], drift: Drift, row: Cells, first_line: int) -> Composed:
    """The rows that have ink, each about a baseline that puts the middle of a square character in that of its cell."""
    pieces = [piece for line in lines for piece in line.pieces]
    slots = [slot for line in lines if isinstance(line, Row) for slot in line.slots]
    segment_starts, character_starts = offsets_of(inks)
    of_segment, of_character = run_index(segment_starts)[:, None], run_index(character_starts)
    line = first_line + run_index(starts_of([len(line.pieces) for line in lines])).astype(np.float64)
    token, x = np.array([(piece.token.number, piece.x) for piece in pieces]).T
    upright = np.array([isinstance(ink, CellInk) for ink in inks])
    shear = drift.shear(token, line, x, upright)

    controls, origin = np.concatenate([ink.controls for ink in inks]), origins_of(inks)
    controls, origin = controls + shear[of_segment] * controls.imag, origin + shear[of_character] * origin.imag
    size = drift.size(token, line, x) * np.where(upright, 1, _LATIN_SIZE)
    low, high = boxes(controls, segment_starts)
    # The point of each ink that goes to the middle of its cells.
    middle = np.array([CENTRE.real * len(ink.left) for ink in inks]) + 1j * CENTRE.imag
    square = np.array([piece.token.square for piece in pieces])
    middle = np.where(square, middle, (low + high).real / 2 + 1j * (CENTRE.imag - _LATIN_RISE * ~upright))
    size, shift = _fitted(slots, size, low - middle, high - middle, _WANDER * drift.aim(token), row)
    shift += x + 1j * CENTRE.imag - size * middle

    controls, origin = (
        controls * size[of_segment] + shift[of_segment],
        origin * size[of_character] + shift[of_character],
    )
    return gather(lines, inks, controls, origin, size, drift.pressure(line, x)[of_segment], np.ones(len(lines)))


def _fitted(
    slots: Sequence[Slot], size: Floats, low: Points, high: Points, aim: Points, row: Cells
) -> tuple[Floats, Points]:
    """The size of each piece, and the place of its middle from the start of its slot, such that it stays inside.

    `low` and `high` are the corners of its ink about that middle.
    """
    starts = starts_of([len(slot.pieces) for slot in slots])
    slot, firsts = run_index(starts), starts[:-1]
    span, sharing = row.side * np.array([slot.cells for slot in slots])[slot], np.diff(starts)[slot]
    gaps = np.minimum(_SHARED_GAPS[0], span / 12) * (sharing - 1)
    size = size * np.minimum(1, (row.side - 2 * row.inset) / np.maximum((high - low).imag * size, 1e-6))
    widths = np.add.reduceat((high - low).real * size, firsts)[slot]
    size = size * np.minimum(1, (span - 2 * row.inset - gaps) / np.maximum(widths, 1e-6))
    low, high = low * size, high * size

    # Those that share a slot stand side by side, with even room between them.
    widths = (high - low).real
    taken = np.add.reduceat(widths, firsts)[slot]
    gaps = np.minimum(span - 2 * row.inset - taken, _SHARED_GAPS[1] * (sharing - 1))
    steps = widths + gaps / np.maximum(sharing - 1, 1)
    before = np.cumsum(steps) - steps
    shared_x = (span - taken - gaps) / 2 + before - before[firsts][slot] - low.real
    alone_x = np.clip(span / 2 + aim.real, row.inset - low.real, span - row.inset - high.real)
    reach = row.side / 2 - row.inset
    return size, np.where(sharing > 1, shared_x, alone_x) + 1j * np.clip(aim.imag, -reach - low.imag, reach - high.imag)
