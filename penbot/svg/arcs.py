"""Elliptical arcs as cubics."""

from dataclasses import replace

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints, Points, run_index, starts_of
from penbot.svg.curves import Curves

# A cubic over an eighth of a turn strays by 4.3e-6 of the radius: 0.002 mm at a radius of 470 mm.
_WIDEST_RAD = np.pi / 4 + 1e-6


def bend(curves: Curves, rows: Ints, radii: Points, tilt_rad: Floats, large: Flags, sweep: Flags) -> Curves:
    """Turn these straight segments into arcs with the same ends. Ends must differ, and radii be positive.

    Seen along its axes and divided by its radii, the ellipse is a unit circle, on which the chord's length gives
    the turn and its direction the heading. Points are then reckoned from the start and not from the centre,
    which keeps them exact on a nearly flat arc and on a nearly exact half.
    """
    first, last, tilt = curves.controls[rows, 0], curves.controls[rows, 3], np.exp(1j * tilt_rad)
    chord = (last - first) / tilt
    chord = chord.real / radii.real + 1j * chord.imag / radii.imag
    sine = np.abs(chord) / 2
    radii = radii * np.maximum(sine, 1)  # Radii that are too small grow until the ends are reached.
    turn_rad, side = 2 * np.arcsin(np.minimum(sine, 1)), np.where(sweep, 1, -1)
    turn_rad = side * np.where(large, 2 * np.pi - turn_rad, turn_rad)
    heading = chord / np.abs(chord) * np.exp(-0.5j * turn_rad)

    counts = np.maximum(np.ceil(np.abs(turn_rad) / _WIDEST_RAD), 1).astype(np.int64)
    starts = starts_of(counts)
    arc = run_index(starts)
    step_rad = (turn_rad / counts)[arc, None]
    angle_rad = step_rad * ((np.arange(len(arc)) - starts[arc])[:, None] + np.array([0, 1]))
    ends = 2 * np.sin(np.abs(angle_rad) / 2) * np.exp(0.5j * angle_rad)
    handles = ends + 4 / 3 * np.tan(np.abs(step_rad) / 4) * np.exp(1j * angle_rad) * np.array([1, -1])
    unit = np.column_stack([ends[:, 0], handles, ends[:, 1]]) * heading[arc, None]
    pieces = unit.real * (radii.real * tilt)[arc, None] + unit.imag * (1j * radii.imag * tilt)[arc, None]
    pieces += first[arc, None]
    pieces[1:, 0] = pieces[:-1, 3]
    pieces[starts[:-1], 0], pieces[starts[1:] - 1, 3] = first, last

    repeats = np.ones(len(curves.controls), np.int64)
    repeats[rows] = counts
    moved = starts_of(repeats)
    controls, vertex = np.repeat(curves.controls, repeats, axis=0), np.zeros(moved[-1], np.bool_)
    controls[(moved[rows] - starts[:-1])[arc] + np.arange(len(arc))] = pieces
    vertex[moved[1:] - 1] = curves.vertex
    return replace(curves, controls=controls, starts=moved[curves.starts], vertex=vertex)
