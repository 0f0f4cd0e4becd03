"""Sets glyphs side by side from the shapes that they took this time.

Each glyph has a left and a right outline, measured in horizontal bands. The eye judges the white between
two letters within the x-height, and doesn't look far into an opening, so that white is made even. Then the
pair is pushed apart until no band collides, and until a join has room to climb.
"""

from dataclasses import dataclass

import numpy as np

from penbot.grammar import keyed
from penbot.grammar.forms import Forms
from penbot.grammar.keyed import Keys
from penbot.grammar.spline import Knots, along
from penbot.grammar.style import Style
from penbot.grammar.vary import Batch
from penbot.ink.arrays import Flags, Floats, Ints

_BAND, _LOWEST, _BANDS = 0.2, -1.8, 28
_X_HEIGHT_BANDS = slice(9, 14)
_DEPTH = 0.25
_CLEARANCE, _JOINED_CLEARANCE = 0.27, 0.2
_GAP_SPREAD = 0.12
_BETWEEN_CAPITALS = 1.25
_FAR = 1e3


@dataclass(frozen=True, eq=False)
class Spacing:
    """One row a glyph. Positions are from the origin of its word."""

    origin: Floats
    left: Floats  # Where the eye puts its edges.
    right: Floats
    joined: Flags  # To the glyph before.
    exit_knot: Ints


def space(batch: Batch, forms: Forms, knots: Knots, style: Style, keys: Keys) -> Spacing:
    glyphs = batch.glyphs
    left, right = _outlines(batch, knots)
    eye_left, eye_right = _edge(left, glyphs.letter), -_edge(-right, glyphs.letter)
    extra = forms.space[glyphs.form]
    eye_left, eye_right = eye_left - extra.real, eye_right + extra.imag

    joined = forms.joined_on[glyphs.form[:-1]] & forms.joined_in[glyphs.form[1:]]
    spread = 2 * style.variety * _GAP_SPREAD * keyed.bell(keys[1:], "gap", 1)[0]
    tall = ~(glyphs.lower_case[:-1] | glyphs.lower_case[1:]) & glyphs.letter[:-1] & glyphs.letter[1:]
    roomier = np.where(tall, _BETWEEN_CAPITALS, 1)
    even = eye_right[:-1] - eye_left[1:] + np.where(joined, style.join_gap, style.letter_gap * roomier) * (1 + spread)

    # A band also keeps its distance from the bands above and below it.
    reach = right.copy()
    np.maximum(reach[:, 1:], right[:, :-1] - 0.06, out=reach[:, 1:])
    np.maximum(reach[:, :-1], right[:, 1:] - 0.06, out=reach[:, :-1])
    clear = (reach[:-1] - left[1:]).max(axis=1) + np.where(joined, _JOINED_CLEARANCE, _CLEARANCE * roomier)

    exit_knot = np.maximum.reduceat(np.where(batch.late, 0, np.arange(len(batch.late))), batch.knot_starts[:-1])
    join = knots.point[batch.knot_starts[1:-1]] - knots.point[exit_knot[:-1]]
    slope = np.maximum(0.28 * join.imag, -0.75 * join.imag)  # A steep fall would read as a letter's down stroke.
    room = np.where(joined, style.join_gap * (0.3 + slope) - join.real, -_FAR)
    advance = np.maximum.reduce([even, clear, room])
    # A narrow or low glyph doesn't shield its neighbours from each other, as in "T.V" or "f'l".
    over = (reach[:-2] - left[2:]).max(axis=1) + _JOINED_CLEARANCE - advance[:-1]
    advance[1:] = np.maximum(advance[1:], np.where(glyphs.word[2:] == glyphs.word[:-2], over, -_FAR))

    # Whole numbers add up exactly, so a word's ink is the same whichever words came before it.
    running = np.concatenate([[0], np.cumsum(np.rint(advance * 2**20).astype(np.int64))])
    origin = (running - running[np.searchsorted(glyphs.word, glyphs.word)]) / 2**20
    return Spacing(origin, origin + eye_left, origin + eye_right, np.append(False, joined), exit_knot)


def _outlines(batch: Batch, knots: Knots) -> tuple[Floats, Floats]:
    """(glyphs, bands): the least and the greatest x of the ink."""
    lines = ~knots.closes
    ink = along(knots.curves()[lines], 9)
    band = np.clip((ink.imag - _LOWEST) / _BAND, 0, _BANDS - 1).astype(np.int64)
    cell, x = (batch.glyph[lines, None] * _BANDS + band).ravel(), ink.real.ravel()
    left, right = np.full((2, len(batch.glyphs.form) * _BANDS), [[_FAR], [-_FAR]])
    np.minimum.at(left, cell, x)
    np.maximum.at(right, cell, x)
    return left.reshape(-1, _BANDS), right.reshape(-1, _BANDS)


def _edge(outline: Floats, letter: Flags) -> Floats:
    """The left edge as the eye sees it. Digits and signs are taken by their whole height."""
    within = outline[:, _X_HEIGHT_BANDS]
    nearest = within.min(axis=1)
    seen = np.minimum(within, nearest[:, None] + _DEPTH).mean(axis=1)
    return np.where(letter & (nearest < _FAR), seen, outline.min(axis=1) + _DEPTH / 3)
