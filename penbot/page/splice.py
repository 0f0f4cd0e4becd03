"""Puts fresh ink for some words into finished lines, and moves nothing else. Lengths are x-heights, with y up."""

from dataclasses import replace

import numpy as np

from penbot.grammar.spline import along
from penbot.ink.arrays import Flags, Floats, Ints, ranges, run_index, starts_of
from penbot.page.compose import Composed

_MOST_STRETCH = 1.12
_NARROW = 0.5  # A stop or a stem has no width to speak of, and keeps its own.


def splice(old: Composed, fresh: Composed, chosen: Flags, rise: Floats, fall: Floats) -> Composed:
    """The two hold the same pieces on the same lines. No ink may pass its line's `rise` and `fall`."""
    old_starts, fresh_starts = _piece_starts(old), _piece_starts(fresh)
    controls, origin = fresh.controls.copy(), old.origin.copy()
    line_of = run_index(old.character_starts)
    for piece in np.flatnonzero(chosen):
        rows = np.flatnonzero(old.piece == piece)
        line, own = line_of[rows[0]], slice(*fresh_starts[piece : piece + 2])
        was, now = old.controls[slice(*old_starts[piece : piece + 2])].real, controls[own]
        room, width = np.ptp(was), np.ptp(now.real)
        stretch = min(room / width, _MOST_STRETCH) if width > _NARROW else 1.0
        # A narrow one stays between the ends of the lines, which are known to fit.
        half = stretch * width / 2
        middle = np.clip(was.min() + room / 2, old.controls.real.min() + half, old.controls.real.max() - half)
        shift = middle - stretch * (now.real.min() + width / 2)
        top, bottom = now.imag.max(), -now.imag.min()
        up, down = (
            limit / reach if reach > limit > 0 else 1 for limit, reach in [(rise[line], top), (fall[line], bottom)]
        )
        y = np.clip(now.imag * np.where(now.imag > 0, up, down), -fall[line], rise[line])
        controls[own] = stretch * now.real + shift + 1j * y
        origin[rows] = stretch * fresh.origin[rows].real + shift + 1j * fresh.origin[rows].imag

    counts = np.where(chosen, np.diff(fresh_starts), np.diff(old_starts))
    taken = ranges(np.where(chosen, fresh_starts[:-1] + old_starts[-1], old_starts[:-1]), counts)
    controls = np.concatenate([old.controls, controls])[taken]
    return replace(
        old,
        controls=controls,
        outline=along(controls, old.outline.shape[1]),
        opens=np.concatenate([old.opens, fresh.opens])[taken],
        pressure=np.concatenate([old.pressure, fresh.pressure])[taken],
        character=np.concatenate([old.character, fresh.character])[taken],
        segment_starts=starts_of(counts)[np.searchsorted(old_starts, old.segment_starts)],
        origin=origin,
    )


def _piece_starts(composed: Composed) -> Ints:
    return starts_of(np.bincount(composed.piece[composed.character]))
