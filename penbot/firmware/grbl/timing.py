"""How long GRBL takes over a list of moves.

GRBL cuts arcs into chords, rounds every end to whole steps, and plans the resulting blocks as trapezoids of
speed. At a junction, speed is capped by the angle. The plan must also be able to stop within the blocks that
the planner holds. With `reach` the running sum of 2·a·length, braking from junction j to junction k needs
v[j]² <= v[k]² + reach[k] - reach[j], and accelerating is its mirror image, so each pass is a running minimum.
"""

from collections.abc import Sequence

import numpy as np

from penbot.firmware.gcode.moves import Moves
from penbot.ink.arrays import Floats, Ints, Points, ranges, run_index, starts_of
from penbot.machine.grbl import Grbl
from penbot.machine.profile import Profile
from penbot.machine.quantities import Reals

PLANNER_BLOCKS = 15
# What the work costs a 16 MHz ATmega328P, fitted to recordings of one.
LINE_S = 0.000265
CHARACTER_S = 0.00005
ARC_S = 0.001
BLOCK_S = 0.001
STEPPING_SLOWDOWN = 1.5  # The step interrupt takes a third of the processor.
_BATCH_MOVES = 4096  # Bounds the memory that chords take, for one false stop a batch.


def chord_counts(radius_mm: Reals, turn: Reals, arc_tolerance_mm: float) -> Reals:
    """How many chords GRBL makes of an arc. Plain operators, so that it is quick on one arc and on many."""
    half_chord_mm = (arc_tolerance_mm * abs(2 * radius_mm - arc_tolerance_mm) + 1e-12) ** 0.5
    counts = turn * radius_mm // (2 * half_chord_mm)
    return counts + (counts == 0)


def chords(moves: Moves, arc_tolerance_mm: float) -> tuple[Points, Floats, Ints]:
    """The corners that the firmware moves between, start included, and the number of chords in each move."""
    counts = chord_counts(np.abs(moves.to_centre_mm), np.abs(moves.sweep), arc_tolerance_mm).astype(np.int64)
    starts = starts_of(counts)
    move = run_index(starts)
    share = ranges(np.ones_like(counts), counts) / counts[move]
    xy_mm = np.append(0, moves.xy_mm[move] + moves.to_centre_mm[move] * (1 - np.exp(1j * (moves.sweep[move] * share))))
    xy_mm[starts] = moves.xy_mm
    return xy_mm, np.append(moves.z_mm[0], moves.z_mm[move] + np.diff(moves.z_mm)[move] * share), counts


def predict_duration_s(moves: Moves, profile: Profile, lines: Sequence[str]) -> float:
    characters_per_line = sum(map(len, lines)) / len(lines)
    parts = (moves.part(first, first + _BATCH_MOVES) for first in range(0, len(moves.sweep), _BATCH_MOVES))
    return moves.dwell_s + sum(_motion_s(part, profile, characters_per_line) for part in parts)


def _motion_s(moves: Moves, profile: Profile, characters_per_line: float) -> float:
    steps_per_mm, max_rate_mm_min, max_acceleration = np.array(
        [[motor.steps_per_mm, motor.max_rate_mm_min, motor.acceleration_mm_s2] for motor in profile.motors]
    ).T[:, :, None]
    xy_mm, z_mm, counts = chords(moves, profile.firmware_as(Grbl).arc_tolerance_mm)
    delta_mm = np.diff(np.rint(np.array([xy_mm.real, xy_mm.imag, z_mm]) * steps_per_mm)) / steps_per_mm
    length_mm = np.sqrt((delta_mm * delta_mm).sum(axis=0))
    kept = np.flatnonzero(length_mm)  # The firmware drops a move of no steps.
    if not len(kept):
        return 0.0
    move = run_index(starts_of(counts))[kept]
    length_mm = length_mm[kept]
    unit = delta_mm.take(kept, axis=1) / length_mm
    acceleration = 1 / (np.abs(unit) / max_acceleration).max(axis=0)
    top_mm_s = np.minimum(moves.feed_mm_min[move], 1 / (np.abs(unit) / max_rate_mm_min).max(axis=0)) / 60

    # Blocks can't run faster than the processor supplies them, taken over a plannerful.
    line_s = LINE_S + CHARACTER_S * characters_per_line + ARC_S * (moves.sweep != 0)
    cost_s = BLOCK_S + (line_s / counts)[move]
    index = np.arange(len(kept) + 1)
    horizon = np.minimum(index + PLANNER_BLOCKS - 1, len(kept))
    along_mm, spent_s = np.append(0, np.cumsum(length_mm)), np.append(0, np.cumsum(cost_s))
    supply_mm_s = (along_mm[horizon] - along_mm)[:-1] / (spent_s[horizon] - spent_s)[:-1] / STEPPING_SLOWDOWN
    top_mm_s = np.minimum(top_mm_s, supply_mm_s)

    change = np.diff(unit)
    change_size = np.sqrt((change * change).sum(axis=0))
    cosine = np.sqrt(np.maximum(1 - change_size**2 / 4, 0))  # Of half the turn.
    turning = (change_size + 1e-9) / ((np.abs(change) / max_acceleration).max(axis=0) + 1e-15)
    corner = turning * profile.firmware_as(Grbl).junction_deviation_mm * cosine / (1 - cosine + 1e-15)
    corner[change_size < 1e-3] = np.inf
    cap = np.concatenate([[0], np.minimum(corner, np.minimum(top_mm_s[:-1], top_mm_s[1:]) ** 2), [0]])
    rests = np.append(0, np.flatnonzero(np.diff(np.cumsum(moves.from_rest)[move])) + 1)
    cap[rests] = 0

    reach = np.append(0, np.cumsum(2 * acceleration * length_mm))
    braking = np.minimum(np.minimum.accumulate((cap + reach)[::-1])[::-1], reach[horizon]) - reach
    squared = np.maximum(np.minimum.accumulate(braking - reach) + reach, 0)
    speed_mm_s, ends = np.sqrt(squared), (squared[:-1] + squared[1:]) / 2
    peak_mm_s = np.minimum(top_mm_s, np.sqrt(ends + acceleration * length_mm))
    ramps_s = (2 * peak_mm_s - speed_mm_s[:-1] - speed_mm_s[1:]) / acceleration
    cruise_s = (length_mm - (peak_mm_s**2 - ends) / acceleration) / peak_mm_s
    # From rest, the firmware fills its planner before it starts.
    filling_s = spent_s[np.minimum(horizon[rests], np.append(rests[1:], len(kept)))] - spent_s[rests]
    return float((ramps_s + cruise_s).sum() + filling_s.sum())
