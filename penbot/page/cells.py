"""Ink in the cell of a square character. Lengths are x-heights, with y up.

A column is set as a line is, and the finished sheet is turned a quarter clockwise. So whatever must stand upright in a
column is turned the other way here, and whatever a column turns (brackets, dashes, Latin words) is left as it is.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from penbot.grammar.derive import WordInk
from penbot.grammar.glyphs import Word
from penbot.grammar.spline import along
from penbot.grammar.square import CELL, CELL_FOOT
from penbot.ink import arrays
from penbot.ink.arrays import Ints, Points, run_index, starts_of
from penbot.page.chinese import CLOSING, DOUBLED, OPENING, PAUSES, SHARED
from penbot.page.text import Token

CENTRE = CELL / 2 + 1j * (CELL / 2 - CELL_FOOT)

_CORNER_QUOTES = {"“": "『", "”": "』", "‘": "「", "’": "」"}
_TURNED = OPENING | CLOSING | DOUBLED | frozenset("～－＿＝＜＞｜")
_LOW_PAUSES = frozenset("。，、．")
_LEAST_SIDE = 0.07  # Clear of the ink, on each side.
_COLUMN_SIDE = 0.24
_LEAST_HEIGHT = 0.7 * CELL  # In a column. Any closer, and 一 would be read as part of its neighbour.
_SAMPLES = 7
_MARK_SIDE = 0.25
_MARK_SIZE = 1.15  # Of the Latin mark.


@dataclass(frozen=True, eq=False)
class CellInk(WordInk):
    """Ink that takes no slant from the page."""

    origin: Points  # (characters,) where the baseline meets the left of each, which may have been turned


def words_of(token: Token, vertical: bool) -> list[Word]:
    """What to derive for a square token."""
    written = [_CORNER_QUOTES.get(mark, mark) for mark in token.characters] if vertical else token.characters
    return [Word((character,), token.number, index) for index, character in enumerate(written)]


def boxes(controls: Points, segment_starts: Ints) -> tuple[Points, Points]:
    """The bottom left and top right corners of each run of curves."""
    return arrays.boxes(along(controls, _SAMPLES).ravel(), _SAMPLES * segment_starts)


def in_cells(
    tokens: Sequence[Token], inks: Sequence[WordInk], gaps: Sequence[float], vertical: bool
) -> Iterator[CellInk]:
    """The ink of each square token, from that of its words, with a gap before it."""
    low, high = boxes(np.concatenate([ink.controls for ink in inks]), starts_of([len(ink.opens) for ink in inks]))
    boxed = zip(inks, low.tolist(), high.tolist(), strict=True)
    for token, gap in zip(tokens, gaps, strict=True):
        first, *second = (_in_cell(character, *next(boxed), gap, vertical) for character in token.characters)
        yield _doubled(token.characters[0], first, *second) if second else first


def _in_cell(character: str, ink: WordInk, low: complex, high: complex, gap: float, vertical: bool) -> CellInk:
    controls, origin = ink.controls, 0j
    if character in SHARED and not (vertical and character in _CORNER_QUOTES):
        controls = _as_chinese(character, ink, low, high)
        left, right = controls.real.min() - _MARK_SIDE, controls.real.max() + _MARK_SIDE
    elif vertical and character not in _TURNED:
        shift = _to_the_right(character, (low + high) / 2)
        controls, origin = _stood_up(controls + shift), _stood_up(np.array(shift)).item()
        middle = CENTRE.real - ((low + high) / 2 + shift - CENTRE).imag
        reach = max((high - low).imag / 2 + _COLUMN_SIDE, 0 if character in PAUSES else _LEAST_HEIGHT / 2)
        left, right = middle - reach, middle + reach
    else:
        left, right = min(ink.left[0], low.real - _LEAST_SIDE), max(ink.right[0], high.real + _LEAST_SIDE)
        if character in PAUSES or character in CLOSING or character in OPENING:
            left, right = low.real - _MARK_SIDE, high.real + _MARK_SIDE
    edges = np.array([left - gap]), np.array([right])
    return CellInk(controls, ink.opens, ink.pressure, ink.character, *edges, np.array([origin]))


def _doubled(character: str, one: CellInk, other: CellInk) -> CellInk:
    """Two cells of dots, or one long dash."""
    shift, opens = complex(CELL), other.opens
    end, start = one.controls[-1, 3], other.controls[0, 0]
    if character == "—" and abs(start + shift - end) < CELL / 3:
        shift, opens = end - start, np.append(False, opens[1:])
    seam = (one.right + other.left + shift.real) / 2
    return CellInk(
        np.concatenate([one.controls, other.controls + shift]),
        np.concatenate([one.opens, opens]),
        np.concatenate([one.pressure, other.pressure]),
        np.concatenate([one.character, other.character + 1]),
        np.append(one.left, seam),
        np.append(seam, other.right + shift.real),
        np.append(one.origin, other.origin + shift),
    )


def standing(tokens: Sequence[Token]) -> Iterator[Token]:
    """The tokens of a paragraph that are written across a column: one or two digits or letters, alone among Chinese."""
    for index, token in enumerate(tokens):
        alone = token.room is not None and sum(not near.square for near in tokens[max(index - 1, 0) : index + 2]) == 1
        if alone and not token.square and len(token.characters) <= 2 and all(map(str.isalnum, token.characters)):
            yield token


def upright(ink: WordInk, slant_deg: float) -> CellInk:
    slanted = ink.controls + math.tan(math.radians(slant_deg)) * ink.controls.imag
    (low,), (high,) = boxes(slanted, starts_of([len(slanted)]))
    shift, reach = CENTRE - (low + high) / 2, (high - low).imag / 2
    sides = np.linspace(CENTRE.real - reach, CENTRE.real + reach, len(ink.left) + 1)
    controls, origin = _stood_up(slanted + shift), _stood_up(ink.left + shift)
    return CellInk(controls, ink.opens, ink.pressure, ink.character, sides[:-1], sides[1:], origin)


def _stood_up(points: Points) -> Points:
    return (points - CENTRE) * 1j + CENTRE


def _to_the_right(character: str, middle: complex) -> complex:
    """In a column, pauses stand at the right of the cell, and the small ones at its top."""
    if character not in PAUSES:
        return 0j
    return CENTRE + CELL * (0.24 + 0.24j if character in _LOW_PAUSES else 0.2) - middle


def _as_chinese(character: str, ink: WordInk, low: complex, high: complex) -> Points:
    """The hand's Latin mark, at the place and size that it has among hanzi."""
    controls, width = ink.controls - (low + high) / 2, (high - low).real
    if character == "—":
        return controls.real * 0.9 * CELL / max(width, 0.5) + 0.6j * controls.imag + CENTRE
    if character == "…":
        # The dots move apart and keep their size.
        starts = np.append(np.flatnonzero(ink.opens), len(ink.opens))
        middles = np.add.reduceat(controls.real.mean(axis=1), starts[:-1]) / np.diff(starts)
        spread = 0.62 * CELL / np.ptp(middles) - 1 if np.ptp(middles) > width / 2 else 0
        return controls + spread * middles[run_index(starts), None] + CENTRE
    place = 0 if character == "·" else (0.2 if character in OPENING else -0.2) + 0.28j
    return controls * _MARK_SIZE + CENTRE + CELL * place
