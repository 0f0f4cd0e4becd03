"""Connell & Jain's preprocessing, for many characters at once.

`tidy` works on strokes, before anyone knows where the characters are. `describe` then turns any
selection of the tidy points into a glyph, so trying another way to cut a word costs little.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from penbot.ink.arrays import Flags, Floats, Ints, Points, ranges, run_index, starts_of
from penbot.ink.trace import Trace

Singles = NDArray[np.float32]

GLYPH_POINTS = 28
STEP = 0.18  # Between tidy points. Lengths without a unit are in x-heights.
_CORNER_RAD = 1.0
_AIR = 0.6  # A move with the pen up counts for this share of its length.
_DOT_RADIUS = 0.2  # Keeps a dot from being scaled up until its accidents look like a shape.
_HEADING_WEIGHT = 0.7
LIFT_WEIGHT = 0.5


def opens_stroke(trace: Trace) -> Flags:
    opens = np.zeros(len(trace.points_mm), bool)
    opens[trace.stroke_starts[:-1]] = True
    return opens


def distance_along(trace: Trace) -> Floats:
    """The length of all the ink before each point."""
    return np.cumsum(np.abs(np.diff(trace.points_mm, prepend=0)) * ~opens_stroke(trace))


def headings(trace: Trace) -> Points:
    """The unit vector along the ink at each point, or 0 at a dot."""
    legs = np.diff(trace.points_mm, prepend=0) * ~opens_stroke(trace)
    return np.sign(legs + np.roll(legs, -1))


def resample(trace: Trace, step_mm: float, keep: Flags | None = None) -> Trace:
    """Points at most `step_mm` apart, evenly spaced between each stroke's ends and the points to `keep`."""
    if not trace.stroke_count:
        return trace
    opens = opens_stroke(trace)
    along = distance_along(trace) + np.cumsum(opens)  # The extra unit keeps strokes apart.
    kept = np.flatnonzero(opens | np.roll(opens, -1) | (False if keep is None else keep))
    reach = np.where(opens[kept], 0, np.diff(along[kept], prepend=0))
    counts = np.maximum(1, np.ceil(reach / step_mm)).astype(np.int64)
    starts = starts_of(counts)
    run = run_index(starts)
    wanted = along[kept][run] - (reach / counts)[run] * (starts[run + 1] - 1 - np.arange(starts[-1]))
    return Trace(np.interp(wanted, along, trace.points_mm), np.append(starts[:-1][opens[kept]], starts[-1]))


def tidy(trace: Trace, x_height_mm: float) -> Trace:
    """Smoothed strokes with equidistant points, which keep their ends and their points of high curvature."""
    fine = resample(trace, STEP * x_height_mm / 3)
    points, opens = fine.points_mm, opens_stroke(fine)
    inner = ~(opens | np.roll(opens, -1))
    # The binomial kernel is the discrete Gaussian.
    points = np.where(inner, (np.roll(points, 1) + 2 * points + np.roll(points, -1)) / 4, points)
    turn = np.abs(np.angle((np.roll(points, -2) - points) * np.conj(points - np.roll(points, 2))))
    turn *= inner & np.roll(inner, 1) & np.roll(inner, -1)
    corner = (turn > _CORNER_RAD) & (turn >= np.roll(turn, 1)) & (turn > np.roll(turn, -1))
    return resample(Trace(points, fine.stroke_starts), STEP * x_height_mm, corner)


@dataclass(frozen=True, eq=False)
class Glyphs:
    """The ink of single characters, or of what may be such, ready to compare."""

    shape: Singles  # (glyphs, GLYPH_POINTS, 5): x, y, the heading's cosine and sine, and whether the pen is up
    strokes: Ints
    dots: Floats  # How many of the strokes are tiny; a short dash counts for part of one.
    joins: Flags  # (glyphs, 2): whether a stroke comes in from the last character, and runs on into the next.
    centre_mm: Points
    radius_mm: Floats  # Root mean square distance from the centre.
    length_mm: Floats
    baseline_mm: Floats  # Of the line that it stands on.
    x_height_mm: Floats

    def __len__(self) -> int:
        return len(self.shape)

    def __getitem__(self, rows: Ints | Flags | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(batch, field.name) for batch in batches]) for field in fields(cls)))

    @classmethod
    def gather(cls, batches: Iterable[Self], count: int) -> Self:
        """As `join`, in half the memory: each batch is let go before the next is made."""
        columns: list[NDArray[Any]] = []
        at = 0
        for batch in batches:
            parts = [getattr(batch, field.name) for field in fields(cls)]
            columns = columns or [np.empty((count, *part.shape[1:]), part.dtype) for part in parts]
            for column, part in zip(columns, parts, strict=True):
                column[at : at + len(batch)] = part
            at += len(batch)
        return cls(*columns)

    @property
    def size(self) -> Floats:
        return np.hypot(self.radius_mm / self.x_height_mm, _DOT_RADIUS)

    @property
    def points_mm(self) -> Points:
        """(glyphs, GLYPH_POINTS): the shape, back in its place on the page."""
        scale_mm = self.size * self.x_height_mm
        return self.centre_mm[:, None] + scale_mm[:, None] * (self.shape[..., 0] + 1j * self.shape[..., 1])

    @property
    def slant(self) -> float:
        """The tangent of the downstrokes' lean to the right."""
        across, down, lifted = self.shape[..., 2:].reshape(-1, 3).T
        steep = (down > np.abs(across)) & (lifted == 0)
        return float(np.median(-across[steep] / down[steep])) if steep.any() else 0.0

    @property
    def height(self) -> Floats:
        """Of the centre, above the baseline."""
        return (self.baseline_mm - self.centre_mm.imag) / self.x_height_mm


def describe(ink: Trace, members: Ints, starts: Ints, joins: Flags, baseline_mm: Floats, x_height_mm: Floats) -> Glyphs:
    """Glyph k is made of the points `members[starts[k]:starts[k + 1]]` of tidy ink; it has at least one.

    Its strokes are strung together by the moves between them, so a letter looks much the same
    whether or not the pen was lifted in it. It is centred and scaled, and keeps its aspect ratio.
    """
    firsts, lasts = starts[:-1], starts[1:] - 1
    points = ink.points_mm[members]
    lifted = opens_stroke(ink)[members] | (np.diff(members, prepend=0) > 1)
    legs = np.abs(np.diff(points, prepend=0)) * np.where(lifted, _AIR, 1)
    legs[firsts], lifted[firsts] = 1, False
    along, aloft, lifts = np.cumsum(legs), np.cumsum(legs * lifted), np.cumsum(lifted)
    length_mm = along[lasts] - along[firsts]

    # Each of a glyph's points is the middle of one of its equal chords.
    wanted = along[firsts, None] + length_mm[:, None] * np.linspace(0, 1, GLYPH_POINTS + 1)
    ends = np.interp(wanted, along, points).astype(np.complex64)
    chords = np.diff(ends)
    middles = ends[:, 1:] - chords / 2
    centre_mm = middles.mean(axis=1)
    middles -= centre_mm[:, None]
    radius_mm = np.sqrt((middles.real**2 + middles.imag**2).mean(axis=1))
    dot_mm = _DOT_RADIUS * x_height_mm
    middles *= (1 / np.hypot(radius_mm, dot_mm)).astype(np.float32)[:, None]
    pitch_mm = np.hypot(length_mm, 3 * dot_mm) / GLYPH_POINTS
    chords *= (_HEADING_WEIGHT / pitch_mm).astype(np.float32)[:, None]
    up = np.diff(np.interp(wanted, along, aloft)) * (LIFT_WEIGHT / pitch_mm)[:, None]
    return Glyphs(
        np.stack([middles.real, middles.imag, chords.real, chords.imag, up], axis=-1, dtype=np.float32),
        1 + lifts[lasts] - lifts[firsts],
        _dots(ink, members, firsts, dot_mm),
        joins,
        centre_mm.astype(np.complex128),
        radius_mm.astype(np.float64),
        length_mm,
        baseline_mm,
        x_height_mm,
    )


def _dots(ink: Trace, members: Ints, firsts: Ints, dot_mm: Floats) -> Floats:
    """A dot adds next to nothing to a shape, so dots are counted as well."""
    along, opening = distance_along(ink), ink.stroke_starts[:-1]
    dot = np.zeros(len(along))
    dot[opening] = np.exp(-(((along[ink.stroke_starts[1:] - 1] - along[opening]) / (2 * np.median(dot_mm))) ** 2))
    return np.add.reduceat(dot[members], firsts)


def describe_labelled(pieces: Trace, owner: Ints, baseline_mm: Floats, x_height_mm: Floats) -> Glyphs:
    """Glyph k is made of the raw strokes whose `owner` is k, in their order; it has at least one."""
    ink = tidy(pieces, float(np.median(x_height_mm)))
    order = np.argsort(owner, kind="stable")
    counts = np.diff(ink.stroke_starts)
    members = ranges(ink.stroke_starts[order], counts[order])
    bounds = pieces.stroke_starts[1:-1]
    joined = (np.abs(pieces.points_mm[bounds] - pieces.points_mm[bounds - 1]) < 1e-6) & (np.diff(owner) == 1)
    joins = np.zeros((len(baseline_mm), 2), bool)
    joins[owner[1:][joined], 0] = joins[owner[:-1][joined], 1] = True
    return describe(ink, members, starts_of(np.bincount(owner, counts)), joins, baseline_mm, x_height_mm)
