"""Labelled ink: what one sample of an ink file holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from penbot.ink.arrays import Floats, starts_of
from penbot.ink.drawing import Drawing, NamedPen
from penbot.ink.trace import Sight, Trace

MAX_COORDINATE = 1e9
_MAX_TIME = 1e19  # Leaves room for nanoseconds since 1970.

# Sampling and rounding together keep within 0.01 mm of the curve.
_SAMPLING_MM = 0.009
_DECIMALS = 3


@dataclass(frozen=True, eq=False)
class LabelledInk:
    label: str
    trace: Trace
    page: int | None = None  # Counted from 1. Files from other programs have none.


def words_of(drawing: Drawing, page: int) -> list[LabelledInk]:
    """One sample for each word, with its strokes in the order that they are written. Other ink is in none."""
    labels = drawing.lettering.words()
    if not labels:
        return []
    row = np.maximum.reduceat(drawing.character, drawing.stroke_starts[:-1])
    word, drawing = drawing.lettering.word[row[row >= 0]], drawing.taking(np.flatnonzero(row >= 0))
    strokes: list[list[np.ndarray]] = [[] for _ in labels]
    for index, stroke in zip(word, drawing.sample(_SAMPLING_MM).trace.strokes(), strict=True):
        strokes[index].append(stroke)
    return [LabelledInk(label, Trace.from_strokes(ink), page) for label, ink in zip(labels, strokes, strict=True)]


def pens_of(drawing: Drawing, page: int, pens: Sequence[NamedPen]) -> list[LabelledInk]:
    """One sample for each pen, labelled with its name."""
    names = {pen.number: pen.name for pen in pens}
    return [
        LabelledInk(names.get(number) or f"pen {number}", part.sample(_SAMPLING_MM).trace, page)
        for number, part in drawing.by_pen().items()
    ]


def to_rows(trace: Trace) -> list[list[list[float]]]:
    """Each stroke as rounded rows of x, y and, if the trace has it, time."""
    columns = [trace.points_mm.real, trace.points_mm.imag, *([] if trace.time_s is None else [trace.time_s])]
    table = np.column_stack(columns).round(_DECIMALS)
    return [stroke.tolist() for stroke in np.split(table, trace.stroke_starts[1:-1]) if len(stroke)]


def from_rows(strokes: Sequence[Floats], sees: Sight = "ink") -> Trace:
    """The reverse of `to_rows`. Empty strokes are left out, and so are times unless every stroke has them.

    Raises ValueError for a number that no pen gave.
    """
    strokes = [stroke for stroke in strokes if len(stroke)]
    for columns, most, what in (slice(2), MAX_COORDINATE, "coordinate"), (slice(2, 3), _MAX_TIME, "time"):
        if strokes and not (np.abs(np.concatenate([stroke[:, columns].ravel() for stroke in strokes])) <= most).all():
            raise ValueError(f"a {what} is beyond {most:g}")
    trace = Trace.from_strokes([stroke[:, 0] + 1j * stroke[:, 1] for stroke in strokes])
    timed = bool(strokes) and all(stroke.shape[1] > 2 for stroke in strokes)
    return replace(trace, time_s=np.concatenate([stroke[:, 2] for stroke in strokes]) if timed else None, sees=sees)


def join(traces: Sequence[Trace]) -> Trace:
    """Several traces as one, which sees ink only if all of them do."""
    times = [trace.time_s for trace in traces if trace.time_s is not None]
    return Trace(
        np.concatenate([trace.points_mm for trace in traces]),
        starts_of(np.concatenate([np.diff(trace.stroke_starts) for trace in traces])),
        np.concatenate(times) if len(times) == len(traces) else None,
        next((trace.sees for trace in traces if trace.sees != "ink"), "ink"),
    )
