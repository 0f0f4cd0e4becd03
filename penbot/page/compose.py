"""Sets words along their lines, slanted and drifting, within the width. Lengths are x-heights, with y up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from penbot.grammar.derive import WordInk
from penbot.grammar.spline import along
from penbot.ink.arrays import Flags, Floats, Ints, Points, run_index, starts_of
from penbot.page.cells import CellInk, boxes
from penbot.page.drift import Drift
from penbot.page.lines import Line, after_gap
from penbot.page.setup import Align

_OVERHANG = 0.3
_LEAST_GAP = 2 * _OVERHANG + 0.3
_RULED_WANDER = 0.3


@dataclass(frozen=True, eq=False)
class Composed:
    """The lines that have ink, each about its own baseline."""

    controls: Points
    outline: Points  # (segments, 5) points on each curve
    opens: Flags
    pressure: Floats
    character: Ints  # (segments,)
    segment_starts: Ints  # (lines + 1,)
    characters: tuple[str, ...]
    word: Ints  # (characters,)
    origin: Points
    size: Floats
    character_starts: Ints  # (lines + 1,)
    squeeze: Floats  # (lines,) 1, or less where a line was narrowed to fit
    piece: Ints  # (characters,) counted through all the lines


class Place(NamedTuple):
    """Where some lines lie in their text. Only lines that have ink are counted."""

    line: int = 0  # The number of the first.
    opened: int = 0  # That of the line which opened the latest paragraph before it.
    after_upright: bool = False  # The piece before them takes no slant.
    before_upright: bool = False  # Nor does the one that follows them.


def compose(
    lines: Sequence[Line],
    inks: Sequence[WordInk],
    spaces: Sequence[float],
    drift: Drift,
    width: float,
    align: Align,
    ruled: bool,
    place: Place,
) -> Composed:
    """`inks` has one entry for each piece of each line."""
    pieces = [piece for line in lines for piece in line.pieces]
    piece_starts = starts_of([len(line.pieces) for line in lines])
    line_of = run_index(piece_starts)
    numbers = place.line + np.arange(len(lines), dtype=np.float64)
    token, rough_x = np.array([(piece.token.number, piece.x) for piece in pieces]).T
    upright = np.array([isinstance(ink, CellInk) for ink in inks])
    size, shear = drift.size(token, numbers[line_of], rough_x), drift.shear(token, numbers[line_of], rough_x, upright)

    segment_starts, character_starts = offsets_of(inks)
    of_segment, of_character = run_index(segment_starts), run_index(character_starts)
    controls = np.concatenate([ink.controls for ink in inks]) * size[of_segment, None]
    left, right = np.array([(ink.left[0], ink.right[-1]) for ink in inks]).T * size
    least = np.minimum.reduceat(controls[:, ::3].real.ravel(), 2 * segment_starts[:-1])
    most = np.maximum.reduceat(controls[:, ::3].real.ravel(), 2 * segment_starts[:-1])
    # Bars and loops that reach out of a word close the gap to the eye.
    left, right = np.minimum(left, least + _OVERHANG), np.maximum(right, most - _OVERHANG)
    beside = np.concatenate([[place.after_upright], upright, [place.before_upright]])
    if beside.any():
        # A slanted word would lean into its upright neighbour.
        low, high = boxes(controls + shear[of_segment, None] * controls.imag, segment_starts)
        left = np.where(beside[:-2], np.minimum(left, low.real), left)
        right = np.where(beside[2:], np.maximum(right, high.real), right)
    x = _origins(lines, spaces, np.stack([left, right], axis=1).tolist())

    height, slope = drift.seat(token)
    wander = _RULED_WANDER if ruled else 1.0
    slope = wander * slope * 10 / np.maximum(right - left, 10)
    height = wander * height - slope * (left + right) / 2

    def seated(points: Points, piece: Ints) -> Points:
        rise = height[piece] + slope[piece] * points.real
        return points + (x[piece] + shear[piece] * points.imag) + 1j * rise

    controls, origin = (
        seated(controls, of_segment[:, None]),
        seated(origins_of(inks) * size[of_character], of_character),
    )
    line_segments = segment_starts[piece_starts]
    start = np.minimum.reduceat(controls.real.ravel(), 4 * line_segments[:-1])
    end = np.maximum.reduceat(controls.real.ravel(), 4 * line_segments[:-1])
    tabbed = np.array([any(piece.token.gap[0] for piece in line.pieces) for line in lines])
    # Columns line up only if their lines share an origin, so those lines keep theirs.
    lead = np.clip(
        np.where(tabbed, start + 0.8, start - np.minimum(start - (x + left)[piece_starts[:-1]], 0)), 0, width * 0.75
    )
    squeeze = np.minimum(1, width / (end - start + lead))
    spare = width - squeeze * (end - start + lead)
    opened = np.maximum.accumulate(np.where([line.indented for line in lines], numbers, place.opened))
    indent = drift.indent(numbers, numbers - opened)
    wanted = {"left": indent, "center": spare / 2, "right": spare - indent / 2}[align]
    offset = np.clip(wanted, 0, spare) + squeeze * (lead - start)

    def placed(points: Points, line: Ints) -> Points:
        across = points.real * squeeze[line] + offset[line]
        return across + 1j * (points.imag + wander * _along_lines(baselines, line, across / width))

    grid_line, grid_x = np.repeat(numbers, _GRID), np.tile(np.linspace(0, width, _GRID), len(lines))
    baselines = drift.baseline(grid_line, grid_x, width)
    segment_line = line_of[of_segment, None]
    controls, origin = placed(controls, segment_line), placed(origin, line_of[of_character])
    firmness = _along_lines(drift.pressure(grid_line, grid_x), segment_line, controls[:, ::3].real / width)
    return gather(lines, inks, controls, origin, size, firmness, squeeze)


def origins_of(inks: Sequence[WordInk]) -> Points:
    return np.concatenate([ink.origin if isinstance(ink, CellInk) else ink.left for ink in inks]) + 0j


def offsets_of(inks: Sequence[WordInk]) -> tuple[Ints, Ints]:
    """Where the segments of each ink start, and its characters."""
    return starts_of([len(ink.opens) for ink in inks]), starts_of([len(ink.left) for ink in inks])


def gather(
    lines: Sequence[Line],
    inks: Sequence[WordInk],
    controls: Points,
    origin: Points,
    size: Floats,
    firmness: Floats,
    squeeze: Floats,
) -> Composed:
    """The lines, once their curves and origins are in place. `size` is that of each piece."""
    piece_starts = starts_of([len(line.pieces) for line in lines])
    segment_starts, character_starts = offsets_of(inks)
    of_segment, of_character = run_index(segment_starts), run_index(character_starts)
    opens_word = [
        not (index and piece.token.square and line.pieces[index - 1].token.square and not piece.token.before)
        for line in lines
        for index, piece in enumerate(line.pieces)
    ]
    return Composed(
        controls,
        along(controls, 5),
        np.concatenate([ink.opens for ink in inks]),
        np.minimum(np.concatenate([ink.pressure for ink in inks]) * firmness, 1),
        np.concatenate([ink.character for ink in inks]) + character_starts[of_segment],
        segment_starts[piece_starts],
        tuple(character for line in lines for piece in line.pieces for character in piece.word.characters),
        np.cumsum(opens_word)[of_character] - 1,
        origin,
        size[of_character],
        character_starts[piece_starts],
        squeeze,
        of_character,
    )


_GRID = 64


def _along_lines(grid: Floats, line: Ints, share: Floats) -> Floats:
    """Drift is slow, so it is worked out at a few places a line and interpolated."""
    return np.interp(line * _GRID + np.clip(share, 0, 1) * (_GRID - 1), np.arange(len(grid)), grid)


def _origins(lines: Sequence[Line], spaces: Sequence[float], edges: list[list[float]]) -> Floats:
    origins: list[float] = []
    for line in lines:
        x = 0.0
        for index, piece in enumerate(line.pieces):
            left, right = edges[len(origins)]
            least = _LEAST_GAP if piece.token.bound is None else 0  # Chinese brings its own gaps.
            x = max(after_gap(x, piece.token, spaces[piece.token.number]), x + least) if index else piece.x
            origins.append(x - left)
            x += right - left
    return np.array(origins)
