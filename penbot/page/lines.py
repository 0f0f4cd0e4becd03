"""Breaks paragraphs into lines, where Unicode allows it. Lengths are x-heights."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from penbot.grammar.glyphs import Word
from penbot.page.measure import Edges
from penbot.page.tabs import set_tab_stops
from penbot.page.text import Paragraph, Token

_HYPHEN_WIDTH = 1.2
_CRAMMING = 1.2  # A word this much too long for a line of its own is crammed in, not broken.


class Piece(NamedTuple):
    """Characters `first` to `end` of a token."""

    token: Token
    first: int
    end: int
    x: float  # Where it starts, roughly.

    @property
    def word(self) -> Word:
        hyphen = ("-",) * self.token.hyphenates_at(self.end)
        return Word(self.token.characters[self.first : self.end] + hyphen, self.token.number, self.first)


@dataclass(frozen=True)
class Line:
    pieces: list[Piece]
    new_page: bool
    indented: bool  # It opens a paragraph, so the white space before it counts.
    forced: bool = False  # It ends where no break is allowed.


def after_gap(x: float, token: Token, space: float) -> float:
    tabs, spaces = token.gap
    if tabs:
        x = max(token.tab_stop, x + 2 * space)
    return x + spaces * space + (token.room or 0)


def break_lines(
    paragraphs: Sequence[Paragraph], edges: Sequence[Edges], spaces: Sequence[float], width: float
) -> Iterator[Line]:
    """`edges` and `spaces` hold each whole token's measures, and the width of a space before it."""
    tabulated = set_tab_stops(paragraphs, edges, spaces, width)
    return (line for paragraph in tabulated for line in _break(paragraph, edges, spaces, width))


def _break(paragraph: Paragraph, edges: Sequence[Edges], spaces: Sequence[float], width: float) -> Iterator[Line]:
    tokens = paragraph.tokens
    if not tokens:
        yield Line([], paragraph.new_page, indented=True)
    index = first = 0
    while index < len(tokens):
        opening = index == first == 0
        pieces: list[Piece] = []
        x, start = 0.0, first
        for at in range(index, len(tokens)):
            token, sides = tokens[at], edges[tokens[at].number]
            if pieces:
                x = after_gap(x, token, spaces[token.number])
            elif opening:
                # An indent gives way before a word is broken for it.
                room = max(width - sides.width - 1e-6, 0)
                x = min(after_gap(x, token, spaces[token.number]), width * 0.75, room)
            pieces.append(Piece(token, start, len(token.characters), x))
            x, start = x + float(sides.right[-1] - sides.left[start]), 0
            if x > width:
                break
        forced = False
        if x > width:
            pieces, forced = _cut(pieces, edges, width, x)
        yield Line(pieces, paragraph.new_page and opening, opening, forced)
        ends_token = pieces[-1].end == len(pieces[-1].token.characters)
        index, first = index + len(pieces) - 1 + ends_token, 0 if ends_token else pieces[-1].end


def _cut(pieces: list[Piece], edges: Sequence[Edges], width: float, length: float) -> tuple[list[Piece], bool]:
    """The longest start of an overfull line that may stand alone, and whether the break had to be forced."""

    def fitting(piece: Piece, room: float) -> int:
        sides = edges[piece.token.number]
        return bisect_right(sides.right, room - piece.x + sides.left[piece.first], piece.first)

    for index in range(len(pieces) - 1, -1, -1):
        piece = pieces[index]
        breaks = piece.token.inner_breaks
        for at in range(bisect_right(breaks, fitting(piece, width)) - 1, -1, -1):
            if (end := breaks[at]) <= piece.first:
                break
            if not piece.token.hyphenates_at(end) or end <= fitting(piece, width - _HYPHEN_WIDTH):
                return [*pieces[:index], piece._replace(end=end)], False
        if index and piece.token.may_start_line(pieces[index - 1].token):
            return pieces[:index], False
    last = pieces[-1]
    if length <= _CRAMMING * width:
        return pieces, True
    if len(pieces) > 1:
        return pieces[:-1], True
    return [last._replace(end=max(fitting(last, width), last.first + 1))], True
