"""Sets words along their lines, slanted and drifting, within the width. Lengths are x-heights, with y up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from penbot.grammar.derive import WordInk
from penbot.grammar.spline import along
from penbot.ink.arrays import Flags, Floats, Ints, Points, run_index, starts_of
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


def compose(
    lines: Sequence[Line],
    inks: Sequence[WordInk],
    spaces: Sequence[float],
    drift: Drift,
    width: float,
    align: Align,
    ruled: bool,
) -> Composed:
    """`inks` has one entry for each piece of each line."""
    pieces = [piece for line in lines for piece in line.pieces]
    piece_starts = starts_of([len(line.pieces) for line in lines])
    line_of = run_index(piece_starts)
    numbers = np.arange(len(lines), dtype=np.float64)
    token, rough_x = np.array([(piece.token.number, piece.x) for piece in pieces]).T
    size, shear = drift.size(token, numbers[line_of], rough_x), drift.shear(token, numbers[line_of], rough_x)

    segment_starts, character_starts = (
        starts_of([len(getattr(ink, rows)) for ink in inks]) for rows in ("opens", "left")
    )
    of_segment, of_character = run_index(segment_starts), run_index(character_starts)
    controls = np.concatenate([ink.controls for ink in inks]) * size[of_segment, None]
    lefts = np.concatenate([ink.left for ink in inks]) * size[of_character]
    left, right = lefts[character_starts[:-1]], np.array([ink.right[-1] for ink in inks]) * size
    least = np.minimum.reduceat(controls[:, ::3].real.ravel(), 2 * segment_starts[:-1])
    most = np.maximum.reduceat(controls[:, ::3].real.ravel(), 2 * segment_starts[:-1])
    # Bars and loops that reach out of a word close the gap to the eye.
    left, right = np.minimum(left, least + _OVERHANG), np.maximum(right, most - _OVERHANG)
    x = _origins(lines, spaces, np.stack([left, right], axis=1).tolist())

    height, slope = drift.seat(token)
    wander = _RULED_WANDER if ruled else 1.0
    slope = wander * slope * 10 / np.maximum(right - left, 10)
    height = wander * height - slope * (left + right) / 2

    def seated(points: Points, piece: Ints) -> Points:
        rise = height[piece] + slope[piece] * points.real
        return points + (x[piece] + shear[piece] * points.imag) + 1j * rise

    controls, origin = seated(controls, of_segment[:, None]), seated(lefts + 0j, of_character)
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
    indent = drift.indent(numbers, numbers - np.maximum.accumulate(numbers * [line.indented for line in lines]))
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
    return Composed(
        controls,
        along(controls, 5),
        np.concatenate([ink.opens for ink in inks]),
        np.minimum(np.concatenate([ink.pressure for ink in inks]) * firmness, 1),
        np.concatenate([ink.character for ink in inks]) + character_starts[of_segment],
        line_segments,
        tuple(character for piece in pieces for character in piece.word.characters),
        of_character,
        origin,
        size[of_character],
        character_starts[piece_starts],
        squeeze,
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
            x = max(after_gap(x, piece.token, spaces[piece.token.number]), x + _LEAST_GAP) if index else piece.x
            origins.append(x - left)
            x += right - left
    return np.array(origins)
