"""From what the motors were told to the ink on the paper."""

from collections.abc import Sequence

import numpy as np

from penbot.ink.arrays import Flags, Floats, run_index, starts_of
from penbot.ink.trace import Trace
from penbot.machine.profile import Profile
from penbot.sim.mechanics import (
    DEPTH,
    INK,
    TIME,
    X,
    Y,
    lag_pen,
    lose_steps,
    reached,
    ring,
    split,
    strikes_mm,
    take_up_play,
)
from penbot.sim.rig import DryPen, Rig

TOUCHING = 2 / 3  # The pen marks in the lowest third of its swing.
_FEWEST_LEGS, _SIDE_MM = 8, 5.0  # Fewer legs, or longer ones, are plainly the sides of a figure.
_FINE_MM, _LEAST_MM, _LEAST_TICK_S = 0.3, 0.005, 1e-4


def lay_ink(motion: Floats, profile: Profile, rig: Rig, set_down_s: Sequence[float] = ()) -> Trace:
    """`motion` is a Board's, and `set_down_s` are when a hand put the pen at zero. The trace is on the machine."""
    path = _path(motion, profile)
    if rig.servo_lag:
        path = lag_pen(path, rig.servo_lag, profile.pen)
    if rig.backlash:
        path = take_up_play(path, rig.backlash, profile.geometry)
    path = land(path)
    if rig.resonance:
        path = ring(path, rig.resonance, touching(path))
    machine_mm = profile.to_machine(path[X] + 1j * path[Y])
    path[X], path[Y] = machine_mm.real, machine_mm.imag

    if rig.lost_steps:
        path = lose_steps(path, rig.lost_steps)
    path, marks = find_marks(path, rig.dry_pen)
    # A pen that starts on the paper was put there to set zero. It leaves no mark unless it is dragged.
    for start in 0, *(np.searchsorted(path[TIME], set_down_s, "right") - 1):
        resting = np.logical_and.accumulate(marks[start:])
        if not np.diff(path[INK, start:])[resting].any():
            marks[start:] &= ~resting
            # The descent itself took no time.
            marks[:start] &= (path[TIME, :start] < path[TIME, start]) | (np.diff(path[DEPTH, : start + 1]) <= 0)
    trace = strokes_of(path, marks)
    return trace if rig.resonance else _filled(trace)  # Swings are samples, and have no straight legs to fill.


def find_marks(path: Floats, dry: DryPen | None) -> tuple[Floats, Flags]:
    """The path with corners where the ink fails and returns, and which of its moves leave a mark."""
    if dry is None:
        return path, touching(path)
    begins_mm = strikes_mm(path, dry)
    path = split(path, reached(path[INK], np.append(begins_mm, begins_mm + dry.length_mm)))
    since_mm = (path[INK, :-1] + path[INK, 1:]) / 2 - dry.after_ink_mm
    return path, touching(path) & ((since_mm < 0) | (since_mm % dry.every_ink_mm >= dry.length_mm))


def ink_laid_mm(motion: Floats, profile: Profile) -> float:
    """How much a sound machine has drawn."""
    return float(land(_path(motion, profile))[INK, -1])


def _path(motion: Floats, profile: Profile) -> Floats:
    path = np.vstack([motion.T, np.zeros(len(motion))])
    path[DEPTH] = profile.pen_depth(path[DEPTH])
    return path


def land(path: Floats) -> Floats:
    """Add corners where the pen meets and leaves the paper, and count the ink."""
    under = path[DEPTH] - TOUCHING
    crossing = np.flatnonzero(under[:-1] * under[1:] < 0)
    path = split(path, crossing + under[crossing] / (under[crossing] - under[crossing + 1]))
    path[INK, 1:] = np.cumsum(np.hypot(np.diff(path[X]), np.diff(path[Y])) * touching(path))
    return path


def touching(path: Floats) -> Flags:
    return path[DEPTH, :-1] + path[DEPTH, 1:] > 2 * TOUCHING


def strokes_of(path: Floats, marks: Flags) -> Trace:
    points_mm = path[X] + 1j * path[Y]
    opens = np.append(marks, False) & ~np.append(False, marks)
    kept = opens | np.append(False, marks & (np.abs(np.diff(points_mm)) > 1e-9))
    starts = starts_of(kept)[np.append(np.flatnonzero(opens), len(kept))]
    return Trace(points_mm[kept], starts, path[TIME][kept])


def _filled(trace: Trace) -> Trace:
    """The same ink, with points between its corners if those are so regular that they pass for a recorder's samples.

    Circles and dashes make such corners. Whoever read them as samples would doubt the ink between them, and take each
    long side for a stretch that the recorder did not see.
    """
    assert trace.time_s is not None
    inner = np.isin(np.arange(len(trace.points_mm)), trace.stroke_starts, invert=True)
    legs_mm, spans_s = np.abs(np.diff(trace.points_mm, prepend=0)), np.diff(trace.time_s, prepend=0)
    if np.count_nonzero(inner) < _FEWEST_LEGS:
        return trace
    (usual_mm, long_mm), usual_s = np.quantile(legs_mm[inner], [0.5, 0.9]), max(np.median(spans_s[inner]), 1e-9)
    regular = long_mm < 1.4 * usual_mm or (np.abs(spans_s[inner] - usual_s) < 0.3 * usual_s).mean() > 0.7
    if not regular or usual_mm >= _SIDE_MM:
        return trace
    counts = np.where(inner, np.ceil(legs_mm / _FINE_MM), 1)
    tick_s = max(np.median((spans_s / counts)[inner]), _LEAST_TICK_S)
    counts = np.where(inner, np.maximum(counts, np.minimum(spans_s // tick_s, legs_mm // _LEAST_MM)), 1).astype(
        np.int64
    )
    starts = starts_of(counts)
    leg = run_index(starts)
    at = leg - (starts[leg + 1] - 1 - np.arange(len(leg))) / counts[leg]
    points_mm, time_s = (np.interp(at, np.arange(len(counts)), row) for row in (trace.points_mm, trace.time_s))
    return Trace(np.asarray(points_mm, np.complex128), starts[trace.stroke_starts], np.asarray(time_s, np.float64))
