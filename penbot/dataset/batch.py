"""The Batch: many samples of ink, flat, so that each step works on all of them at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from penbot.grammar.derive import WordInk
from penbot.grammar.keyed import Keys, branch, root
from penbot.grammar.spline import along
from penbot.ink.arrays import Flags, Floats, Ints, Points, boxes, run_index, starts_of
from penbot.ink.trace import Trace

_USUAL_PRESSURE = 0.7
_CHORDS = 3  # To a Bézier, which derivation keeps short.

Spelling = tuple[tuple[str, ...], ...]
Kind = Literal["missing", "added", "misplaced"]


class Wrong(NamedTuple):
    """What is wrong with a sample: one stroke of one character."""

    kind: Kind
    character: int  # As `Batch.character` counts.


@dataclass(frozen=True, eq=False)
class Batch:
    """Lengths are x-heights, with y down from the baseline. Every sample has ink."""

    labels: tuple[str, ...]
    keys: Keys  # (samples,) for every draw that concerns the sample
    points: Points
    opens: Flags  # (points,) the pen comes down here
    pressure: Floats  # (points,)
    character: Ints  # (points,) within its label, not counting spaces
    starts: Ints  # (samples + 1,) offsets into the points
    spelling: Spelling  # Each sample's characters, without spaces. An accented letter or a named symbol is one.
    wrong: tuple[Wrong | None, ...]

    @classmethod
    def of(cls, labels: Sequence[str], keys: Keys, inks: Sequence[WordInk], spelling: Spelling = ()) -> Self:
        """Without a spelling, each label is one character."""
        controls, opens, pressure, character = (
            np.concatenate([getattr(ink, name) for ink in inks])
            for name in ("controls", "opens", "pressure", "character")
        )
        kept = np.ones((len(opens), _CHORDS + 1), np.bool_)
        kept[:, 0] = opens
        shares = np.linspace(0, 1, _CHORDS + 1)
        return cls(
            tuple(labels),
            keys,
            along(controls, _CHORDS + 1)[kept].conj(),
            (kept & (shares == 0))[kept],
            (pressure @ np.array([1 - shares, shares]))[kept],
            np.repeat(character, _CHORDS + opens),
            starts_of(_CHORDS + opens)[starts_of([len(ink.opens) for ink in inks])],
            spelling or tuple((label,) for label in labels),
            (None,) * len(labels),
        )

    @classmethod
    def of_traces(cls, labels: Sequence[str], traces: Sequence[Trace]) -> Self:
        """Recorded ink, in its own units. Each trace has some, and counts as one character."""
        points = np.concatenate([trace.points_mm for trace in traces])
        starts, opens = starts_of([len(trace.points_mm) for trace in traces]), np.zeros(len(points), np.bool_)
        opens[np.concatenate([at + trace.stroke_starts[:-1] for at, trace in zip(starts, traces, strict=False)])] = True
        keys, spelling = branch(root(0), np.arange(len(labels))), tuple((label,) for label in labels)
        pressure, character = np.full(len(points), _USUAL_PRESSURE), np.zeros(len(points), np.int64)
        return cls(tuple(labels), keys, points, opens, pressure, character, starts, spelling, (None,) * len(labels))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def sample(self) -> Ints:
        """Of each point."""
        return run_index(self.starts)

    @cached_property
    def stroke_starts(self) -> Ints:
        return np.append(np.flatnonzero(self.opens), len(self.opens))

    @cached_property
    def character_starts(self) -> Ints:
        """(samples + 1,) offsets into the characters of all the samples."""
        return starts_of([len(characters) for characters in self.spelling])

    @cached_property
    def owner(self) -> Ints:
        """Each point's character, counted through all the samples."""
        return self.character + self.character_starts[self.sample]

    def boxes(self, reach: Floats | float = 0.0) -> Floats:
        """(characters, 4): left, top, right and bottom, with `reach` of room around each point.

        The line to a point is its character's, so a box takes in the point where a join was handed over.
        """
        before = np.arange(len(self.opens)) - ~self.opens
        boxes = np.empty((self.character_starts[-1], 4))
        for axis, values in enumerate((self.points.real, self.points.imag)):
            for column, fold, ends in ((axis, np.minimum, values - reach), (axis + 2, np.maximum, values + reach)):
                edge = np.zeros(len(boxes))
                edge[self.owner] = ends
                fold.at(edge, self.owner, fold(ends, ends[before]))
                boxes[:, column] = edge
        return boxes

    def bounds(self) -> tuple[Points, Points]:
        """Each sample's top left and bottom right corners."""
        return boxes(self.points, self.starts)

    def moved(self, points: Points) -> Self:
        return replace(self, points=points)
