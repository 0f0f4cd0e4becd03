"""From what the motors were told to the ink on the paper."""

import numpy as np

from penbot.ink.arrays import Flags, Floats, starts_of
from penbot.ink.trace import Trace
from penbot.machine.profile import Profile
from penbot.sim.rig import LostSteps, Mishap, Rig

_TOUCHING = 2 / 3  # The pen marks in the lowest third of its swing.
# A path is an array of these rows, with a column for each corner. It runs straight between corners.
_TIME, _X, _Y, _DEPTH, _INK = range(5)


def lay_ink(motion: Floats, profile: Profile, rig: Rig) -> Trace:
    """`motion` is a Board's. The trace is in machine coordinates."""
    time_s, x_mm, y_mm, level = motion.T
    depth, machine_mm = profile.pen_depth(level), profile.to_machine(x_mm + 1j * y_mm)
    path = np.array([time_s, machine_mm.real, machine_mm.imag, depth, np.zeros_like(depth)])
    under = depth - _TOUCHING
    crossing = np.flatnonzero(under[:-1] * under[1:] < 0)
    path = _split(path, crossing + under[crossing] / (under[crossing] - under[crossing + 1]))
    path[_INK, 1:] = np.cumsum(np.hypot(np.diff(path[_X]), np.diff(path[_Y])) * _touching(path))

    if rig.lost_steps:
        path = _lose_steps(path, rig.lost_steps)
    if dry := rig.dry_pen:
        strikes_mm = _strikes_mm(path, dry)
        path = _split(path, _reached(path[_INK], np.append(strikes_mm, strikes_mm + dry.length_mm)))
    marks = _touching(path)
    if dry:
        since_mm = (path[_INK, :-1] + path[_INK, 1:]) / 2 - dry.after_ink_mm
        marks &= (since_mm < 0) | (since_mm % dry.every_ink_mm >= dry.length_mm)
    # A pen that starts on the paper was put there to set zero. It leaves no mark unless it is dragged.
    resting = np.logical_and.accumulate(marks)
    if not path[_INK, 1:][resting].any():
        marks &= ~resting
    return _strokes(path, marks)


def _touching(path: Floats) -> Flags:
    return path[_DEPTH, :-1] + path[_DEPTH, 1:] > 2 * _TOUCHING


def _split(path: Floats, at: Floats) -> Floats:
    """Add corners at fractional column numbers."""
    columns = np.arange(path.shape[1])
    return np.array([np.interp(np.union1d(columns, at), columns, row) for row in path])


def _reached(running: Floats, values: Floats) -> Floats:
    """The fractional column at which a running total first reaches each value, if it does."""
    values = values[(values > running[0]) & (values <= running[-1])]
    after = np.searchsorted(running, values)
    return after - (running[after] - values) / (running[after] - running[after - 1])


def _strikes_mm(path: Floats, mishap: Mishap) -> Floats:
    return np.arange(mishap.after_ink_mm + 1e-9, max(path[_INK, -1], mishap.after_ink_mm), mishap.every_ink_mm)


def _lose_steps(path: Floats, lost: LostSteps) -> Floats:
    for row, lost_mm in ((_X, lost.x_mm), (_Y, lost.y_mm)):
        # How far the motor has been driven in the direction that it stalls in.
        driven_mm = np.append(0, np.cumsum(np.maximum(np.sign(lost_mm) * np.diff(path[row]), 0)))
        begins_mm = np.interp(_reached(path[_INK], _strikes_mm(path, lost)), np.arange(len(driven_mm)), driven_mm)
        if not len(begins_mm):
            break
        stalls_mm = np.minimum(abs(lost_mm), np.diff(begins_mm, append=np.inf))
        edges_mm = np.column_stack([begins_mm, begins_mm + stalls_mm]).ravel()
        missed_mm = np.repeat(np.append(0, np.cumsum(stalls_mm)), 2)[1:-1]
        both = _split(np.vstack([path, driven_mm]), _reached(driven_mm, edges_mm))
        path = both[:-1]
        path[row] -= np.sign(lost_mm) * np.interp(both[-1], edges_mm, missed_mm)
    return path


def _strokes(path: Floats, marks: Flags) -> Trace:
    points_mm = path[_X] + 1j * path[_Y]
    opens = np.append(marks, False) & ~np.append(False, marks)
    kept = opens | np.append(False, marks & (np.abs(np.diff(points_mm)) > 1e-9))
    starts = starts_of(kept)[np.append(np.flatnonzero(opens), len(kept))]
    return Trace(points_mm[kept], starts, path[_TIME][kept])
