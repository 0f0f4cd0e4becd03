"""From a Plan to EBB commands. Every line is made of numbers from the plan and the profile."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from penbot.firmware.ebb.guard import rehearse, rehearse_parts
from penbot.firmware.ebb.pen import Servo
from penbot.firmware.ebb.slices import Slices, slice_strokes, slice_travels, stroke_batches
from penbot.firmware.program import NO_STROKE, Program
from penbot.ink.arrays import Ints
from penbot.machine.ebb import Ebb
from penbot.machine.profile import Profile
from penbot.motion.plan import Plan

_BATCH_TRAVELS = 4096


def encode(plan: Plan, profile: Profile) -> Program:
    return assemble(*_body(plan, profile), profile) if plan.ink.stroke_count else assemble([], [], profile)


def _body(plan: Plan, profile: Profile) -> tuple[list[str], Ints]:
    """The lines, and the stroke of each."""
    servo, generation = Servo(profile), profile.firmware_as(Ebb).generation
    strokes: list[list[str]] = []
    zero = np.zeros((1, 2), np.int64)
    landings, lifts = [], [zero]
    for part in stroke_batches(plan.ink):
        slices, landing = slice_strokes(part, profile)
        strokes += _pieces(slices, generation)
        landings.append(landing)
        lifts.append(landing + slices.piece_steps)
    spans = np.vstack([*landings, zero]) - np.vstack(lifts)
    travels: list[tuple[list[str], int]] = []
    for batch in np.split(spans, range(_BATCH_TRAVELS, len(spans), _BATCH_TRAVELS)):
        slices = slice_travels(batch, profile)
        travels += zip(_pieces(slices, generation), slices.ms[slices.starts[:-1]].tolist(), strict=True)
    *ways, (home, _) = travels
    # A pen that is lifted as soon as it is lowered never reaches the paper.
    bodies = [
        [*servo.arrive(*way), *(drawn or servo.dot), *servo.leave] for way, drawn in zip(ways, strokes, strict=True)
    ]
    bodies[-1][-1:] = servo.lift
    stroke = np.repeat([*range(len(bodies)), NO_STROKE], [*map(len, bodies), len(home)])
    return [line for body in (*bodies, home) for line in body], stroke


def remainder(program: Program, profile: Profile, stroke: int) -> Program:
    """Moves are relative, so the way to the first stroke is made afresh."""
    course = rehearse(program, profile)
    wanted = np.flatnonzero((program.stroke >= stroke) & course.pen_down)
    if not len(wanted):
        return assemble([], [], profile)
    first = wanted[0]
    # The job's own landing may count on an early start.
    way = [*travel_lines(course.steps[first], profile), Servo(profile).lower[0]]
    rest = slice(first + 1, None)
    return assemble([*way, *program.lines[rest]], [*[program.stroke[first]] * len(way), *program.stroke[rest]], profile)


def travel_lines(steps: Ints, profile: Profile) -> list[str]:
    return _pieces(slice_travels(steps[None], profile), profile.firmware_as(Ebb).generation)[0]


def assemble(
    body: Sequence[str], stroke: Sequence[int] | Ints, profile: Profile, file_line: Sequence[int] = ()
) -> Program:
    """Put the opening before these lines, and time them."""
    servo = Servo(profile)
    count = len(servo.opening())
    strokes = np.pad(np.array(stroke, np.int64), (count, 0), constant_values=NO_STROKE)
    numbers = np.array([*[0] * count, *file_line]) if file_line else None
    pen_times_ms, end_ms = [], 0.0
    for course in rehearse_parts(Program((*servo.opening(), *body), strokes, 0.0, numbers), profile):
        pen_times_ms.append(course.times_ms[:-1][course.moves_pen])
        end_ms = float(course.times_ms[-1])
    longest_ms = np.diff(np.concatenate([*pen_times_ms, [end_ms]])).max()
    return Program((*servo.opening(longest_ms), *body), strokes, end_ms / 1000, numbers)


def _pieces(slices: Slices, generation: int) -> list[list[str]]:
    """The lines of each piece; none for one that makes no step."""
    lines = slices.lines(generation)
    moves = np.logical_or.reduceat(slices.steps.any(axis=1), slices.starts[:-1])
    return [lines[first:end] * made for (first, end), made in zip(pairwise(slices.starts), moves.tolist(), strict=True)]
