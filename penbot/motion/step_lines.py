"""Lines between whole steps, chosen so that a junction-deviation planner runs them fast.

Such a planner slows at each corner according to its angle alone, after rounding both lines to steps. The chords
that it cuts from an arc are a few steps long, so rounding bends them at random, and the worst bend sets the speed.
Here the corners are ours. They are spaced by the curve's turning: close in tight turns, where the pen is slow and
the board has time to read more lines. Then each corner is moved to the nearby step that best evens out the angles
around it, weighted by the speed that the pen has there. That also widens tight turns, within the tolerance.
What tolerance is left beyond a step goes to smoothing the corners first, which shortens the way through each turn.
"""

from dataclasses import replace

import numpy as np

from penbot.ink import bezier
from penbot.ink.arrays import Flags, Floats, Ints, Points, ranges, run_index, starts_of
from penbot.ink.drawing import Drawing
from penbot.machine.profile import Profile
from penbot.motion.arcs import Arcs
from penbot.motion.polylines import SAMPLING_MM, lines_through, moved

_CHORDS = 4  # In each Bézier, to measure its turning.
_LENGTH_MM, _TURNING_POWER = 0.22, 0.8  # A line is _LENGTH_MM / curvature ** _TURNING_POWER long.
_NEIGHBOURS = np.array([0, 1, -1, 1j, -1j, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])[:, None]
# Along a straight line several steps cost the same, and rounding errors must not choose among them.
_TIE_BREAK = 1 + 1e-5 * np.arange(len(_NEIGHBOURS))[:, None]
_PASSES, _SMOOTHING_PASSES = 2, 8
_LEAST_WEIGHT = 30  # So that corners count even where the pen is nearly at rest.
_ROUNDING_MM = 0.001


def fit_step_lines(ink: Drawing, profile: Profile, deviation_mm: float) -> Arcs | None:
    """Lines within the profile's tolerance of the curves, and within its travel.

    None unless the steps are a square grid that is finer than the tolerance, and the planner tells corners apart.
    """
    geometry, step_mm = profile.geometry, 1 / profile.x.steps_per_mm
    along_x, along_y = geometry.to_motors(np.array([1, 1j])).tolist()
    keeps_shapes = geometry.linear and along_y in (1j * along_x, -1j * along_x)
    if not keeps_shapes or profile.x.steps_per_mm != profile.y.steps_per_mm:
        return None
    # CoreXY turns and enlarges the drawing on its way to the motors, and the way back needs rounding again.
    scale, spare_mm = abs(along_x), 0 if along_x == 1 else _ROUNDING_MM
    tolerance_mm = scale * (profile.tolerance_mm - spare_mm)
    if not (ink.stroke_count and deviation_mm and 1.5 * step_mm <= tolerance_mm):
        return None
    lines = _fit(replace(ink, controls_mm=geometry.to_motors(ink.controls_mm)), tolerance_mm, step_mm, deviation_mm)
    return moved(lines, lambda motors_mm: profile.within_travel(geometry.to_board(motors_mm)))


def _fit(drawing: Drawing, tolerance_mm: float, step_mm: float, deviation_mm: float) -> Arcs:
    allowed_mm = tolerance_mm - SAMPLING_MM - _ROUNDING_MM

    def at(place: Floats) -> Points:
        segment = place.astype(np.int64)
        return bezier.point_at(drawing.controls_mm[segment], place - segment)

    place, starts = _stations(drawing, allowed_mm - 0.6 * step_mm, step_mm)
    meant_mm, middle_mm = at(place), at((place[:-1] + place[1:]) / 2)
    steps = _even_out(meant_mm / step_mm, middle_mm / step_mm, starts, allowed_mm / step_mm, deviation_mm / step_mm)

    # The lines were judged at their ends and middles only, so they are now held against every sample.
    counts = bezier.chord_counts(drawing.controls_mm, SAMPLING_MM)
    segment = run_index(starts_of(counts))
    between = segment + ranges(counts * 0, counts) / counts[segment]
    between_mm = at(between)
    order = np.argsort(np.append(place, between), kind="stable")
    points_mm = np.append(meant_mm, between_mm)[order]
    corners_mm = np.append(steps, np.round(between_mm / step_mm))[order] * step_mm
    chosen = order < len(place)
    return lines_through(
        points_mm, np.append(np.flatnonzero(chosen), len(order))[starts], corners_mm, chosen, tolerance_mm
    )


def _stations(drawing: Drawing, sag_mm: float, step_mm: float) -> tuple[Floats, Ints]:
    """Where corners go, as a Bézier's number plus its parameter, and where each stroke's corners start."""
    chords_mm = np.diff(bezier.point_at(drawing.controls_mm[:, None], np.linspace(0, 1, _CHORDS + 1))).ravel()
    length_mm = np.abs(chords_mm) + 1e-9
    turn = np.abs(np.angle(chords_mm[1:] * chords_mm[:-1].conj()))
    turn[_CHORDS * drawing.stroke_starts[1:-1] - 1] = 0
    curvature = (np.append(0, turn) + np.append(turn, 0)) / 2 / length_mm
    density = np.maximum(curvature**_TURNING_POWER / _LENGTH_MM, np.sqrt(curvature / (8 * sag_mm)))
    due = np.append(0, np.cumsum(np.minimum(density, 1 / step_mm) * length_mm + 1e-6))
    opening = due[_CHORDS * drawing.stroke_starts]
    lines = np.ceil(np.diff(opening)).astype(np.int64)
    starts = starts_of(lines + 1)
    stroke = run_index(starts)
    wanted = opening[stroke] + ranges(lines * 0, lines + 1) * (np.diff(opening) / lines)[stroke]
    place = np.interp(wanted, due, np.arange(len(due)) / _CHORDS)
    return np.clip(place, drawing.stroke_starts[stroke], drawing.stroke_starts[stroke + 1] - 1e-8), starts


def _even_out(meant: Points, middle: Points, starts: Ints, allowed: float, deviation: float) -> Points:
    """Lengths are in steps. Every third corner moves at once, since a move bends three angles."""
    end = np.zeros(len(meant), np.bool_)
    end[starts[:-1]] = end[starts[1:] - 1] = True
    weight = np.where(end, 0, _speeds_squared(meant, end, deviation) + _LEAST_WEIGHT)
    steps, movable = np.round(_smoothed(meant, end, 0.8 * max(allowed - 0.5**0.5, 0))), np.flatnonzero(~end)
    rank = ranges(0 * starts[1:], np.diff(starts))[movable]  # Within its stroke, so that no other stroke bears on it.
    for turn in range(3 * _PASSES):
        moving = movable[rank % 3 == turn % 3]
        options = steps[moving] + _NEIGHBOURS
        way, which = np.nonzero(np.abs(options - meant[moving]) <= allowed)  # Most are too far to be worth costing.
        at, tried = moving[which], options[way, which]
        into, out = _unit(tried - steps[at - 1]), _unit(steps[at + 1] - tried)
        before = _unit(steps[moving - 1] - steps[moving - 2])[which]
        after = _unit(steps[(moving + 2) % len(steps)] - steps[moving + 1])[which]
        bends = (at - 1, before, into), (at, into, out), (at + 1, out, after)
        cost = sum((weight[corner] * _strain(first, second)) ** 2 for corner, first, second in bends)
        sags = ((middle[at - 1] - tried) * into.conj()).imag, ((middle[at] - tried) * out.conj()).imag
        cost = cost + 1e6 * ((into == 0) | (out == 0)) + 1e9 * np.maximum(np.abs(sags).max(axis=0) - allowed, 0)
        costs = np.full(options.shape, np.inf)
        costs[way, which] = cost + 1e-6
        steps[moving] = options[(costs * _TIE_BREAK).argmin(axis=0), np.arange(len(moving))]
    return steps


def _smoothed(meant: Points, end: Flags, allowed: float) -> Points:
    points = meant
    for _ in range(_SMOOTHING_PASSES):
        pull = (np.roll(points, 1) + 2 * points + np.roll(points, -1)) / 4 - meant
        points = meant + pull * (~end * np.minimum(allowed / (np.abs(pull) + 1e-9), 1))
    return points


def _speeds_squared(points: Points, end: Flags, deviation: float) -> Floats:
    """What the planner would reach at each corner if steps were infinitely fine, over acceleration times deviation."""
    lines = np.diff(points)
    heading = _unit(lines)
    cap = np.where(end, 0, np.pad(1 / (_strain(heading[:-1], heading[1:]) + 1e-9), 1))
    reach = np.append(0, np.cumsum(2 * np.abs(lines) / deviation))
    braking = np.minimum.accumulate((cap + reach)[::-1])[::-1] - reach
    return np.minimum.accumulate(braking - reach) + reach


def _strain(before: Points, after: Points) -> Floats:
    """Acceleration times deviation, over the square of the speed that a corner between these headings allows."""
    change = after - before
    size = np.abs(change) + 1e-9
    cosine = np.sqrt(np.maximum(1 - size * size / 4, 1e-3))
    return np.maximum(np.abs(change.real), np.abs(change.imag)) * (1 - cosine) / (size * cosine)


def _unit(vectors: Points) -> Points:
    return vectors * (1 / np.maximum(np.abs(vectors), 1e-9))
