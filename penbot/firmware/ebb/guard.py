"""The board checks no bounds, and silently skips a move that is too fast. So a program is run on paper first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from penbot.errors import BadInput
from penbot.firmware.ebb.pen import FIRST_RP
from penbot.firmware.ebb.steps import STEP, TICKS_PER_MS, carry, cleared, first_rate, gain, to_board
from penbot.firmware.program import Program
from penbot.ink.arrays import Flags, Floats, Ints, in_batches
from penbot.machine.ebb import Ebb
from penbot.machine.profile import Profile

LONGEST_MOVE_MS = 1000  # A stop waits behind a move, and firmware 2 refuses a step that takes 1311 ms.
_FIELDS = {"SM": (3,), "T3": (7, 8), "SP": (3,), "S2": (4,), "SC": (2,), "SR": (1,)}
_KINDS = {name: kind for kind, name in enumerate(_FIELDS)}
COMMAND = re.compile(r"[A-Z][A-Z0-9]?(?:,-?[0-9]{1,10}){0,8}")
_SETTINGS = (4, 5, 8, 11, 12)
_PROBES = 8
_PART_LINES = 32_768


@dataclass(frozen=True, eq=False)
class Course:
    """What a program does, line by line."""

    times_ms: Floats  # (lines + 1,) before each
    steps: Ints  # (lines + 1, 2) before each
    accumulators: Ints  # (lines, 2) before each timed move
    timed: Flags  # A T3.
    queued: Flags  # It takes a place in the FIFO.
    moves_pen: Flags
    pen_down: Flags  # After each line. A pen that is on its way down counts, once it is waited for.
    bow_steps: Floats  # How far a motor departs from a steady speed.


def vet(program: Program, profile: Profile) -> None:
    course = rehearse(program, profile)
    lifts_first = (course.moves_pen & ~course.pen_down)[course.queued][:1].any()
    if not lifts_first or course.pen_down[-1] or course.steps[-1].any():
        raise BadInput("The program doesn't start and end at zero with the pen up. Make the job again.")


def rehearse(program: Program, profile: Profile, bounded: bool = True) -> Course:
    parts = list(rehearse_parts(program, profile, bounded))
    # A part's last time and place are the next one's first.
    early = [{name: rows[: len(part.timed)] for name, rows in vars(part).items()} for part in parts[:-1]]
    return Course(
        **{name: np.concatenate([*(one[name] for one in early), last]) for name, last in vars(parts[-1]).items()}
    )


def rehearse_parts(program: Program, profile: Profile, bounded: bool = True) -> Iterator[Course]:
    """A part ends with a lift, since only the time and the place carry over one."""
    lines, first, time_ms, at_steps = program.lines, 0, 0.0, np.zeros(2, np.int64)
    while True:
        lifts = (at + 1 for at in range(first + _PART_LINES, len(lines)) if lines[at].startswith("SP,1,"))
        end = next(lifts, len(lines))
        yield (part := _rehearse(program, slice(first, end), time_ms, at_steps, profile, bounded))
        if end == len(lines):
            return
        first, time_ms, at_steps = end, part.times_ms[-1], part.steps[-1]


def _rehearse(program: Program, part: slice, time_ms: float, at_steps: Ints, profile: Profile, bounded: bool) -> Course:
    def refuse(faulty: Flags, reason: str, remedy: str = "Correct or remove it") -> None:
        if len(where := np.argwhere(faulty)):
            raise BadInput(f"Can't send {program.describe_line(part.start + where[0, 0])}: {reason}. {remedy}.")

    table = in_batches(_parse, np.array(program.lines[part], dtype=object))
    kind, fields = table[:, 0], table[:, 1:]
    refuse(kind < 0, "it is no SM, XM, T3 or SP command with the right numbers")
    steady, timed, switches, sets_level, configures, _ = (kind == each for each in _KINDS.values())
    first, moves, moves_pen = fields[:, 0], steady | timed, switches | sets_level
    ticks = np.select(
        [timed, steady, switches, sets_level], [first, *(fields[:, at] * TICKS_PER_MS for at in (0, 1, 3))], 0
    )
    refuse(moves & ((ticks < 1) | (ticks > LONGEST_MOVE_MS * TICKS_PER_MS)), "a move must last between 0 and 1 s")
    refuse(moves_pen & ((ticks < 0) | (ticks > 10_000 * TICKS_PER_MS)), "the pen's wait must be 10 s at most")

    pin, (low, high) = profile.firmware_as(Ebb).servo_pin, sorted(map(round, profile.pen.levels))
    refuse(
        (switches & ((first >> 1 != 0) | (fields[:, 2] != pin)))
        | (sets_level & ((first < low) | (first > high) | (fields[:, 1] != pin + FIRST_RP)))
        | (configures & ~np.isin(first, _SETTINGS)),
        f"it isn't for the pen of {profile.name}",
        "Name the right --machine, or remove the line",
    )
    lifts = switches & (first == 1)
    lowers, pen_lines, sinks = switches & ~lifts, np.flatnonzero(moves_pen), np.zeros_like(lifts)
    sinks[pen_lines[:-1]] = (lowers & (ticks == 0))[pen_lines[:-1]] & lowers[pen_lines[1:]]
    pen_down = (moves_pen & ~lifts & ~sinks)[
        np.maximum.accumulate(np.where(moves_pen & ~sinks, np.arange(len(kind)), 0))
    ]

    span, made = np.maximum(ticks, 1)[:, None], fields[:, 1:3] * steady[:, None]
    rate, accel, jerk = (fields[:, [at, at + 3]] * timed[:, None] for at in (1, 2, 3))
    per_tick = in_batches(_top_steps_per_tick, span, rate, accel, jerk)
    refuse((per_tick >= 1) | (np.abs(made) > span), "it is over 25,000 steps a second", "Slow it down")
    most = [motor.max_rate_mm_min * motor.steps_per_mm / 60_000 / TICKS_PER_MS for motor in (profile.x, profile.y)]
    too_fast = np.maximum(per_tick, (np.abs(made) - 1) / span) > 1.001 * np.array(most)
    refuse(too_fast, f"it is too fast for the motors of {profile.name}", "Slow it down")

    clears = timed & (fields[:, 7] == 3)
    carries = timed | (sinks & np.append(False, timed[:-1]))
    unknown = timed & ~clears & ((fields[:, 7] != 0) | ~np.append(False, carries[:-1]))
    refuse(unknown, "its steps depend on what the board did before", "End it with `,3`, which clears both accumulators")
    runs = np.flatnonzero(clears | ~carries)
    opening = cleared(rate[runs], accel[runs], jerk[runs])
    carried, accumulators = carry(gain(span, rate, accel, jerk), opening, np.append(runs, len(kind)))
    steps = at_steps + np.vstack([[0, 0], np.cumsum(made + carried, axis=0)])

    bow_steps = (np.abs(accel) + np.abs(jerk) * span).max(axis=1) * (ticks**2 / 8 / STEP)
    for probe in range(1, _PROBES + 1) if bounded else ():
        within = in_batches(partial(_steps_by, probe), span, rate, accel, jerk, accumulators, made)
        at_mm = to_board(steps[:-1] + within, profile)
        for axis, along_mm, (low_mm, high_mm) in zip(
            "XY", (at_mm.real, at_mm.imag), profile.board_limits_mm, strict=True
        ):
            beyond = (
                np.maximum(low_mm - along_mm, along_mm - high_mm) > profile.tolerance_mm + 2 / profile.x.steps_per_mm
            )
            reason = f"it takes {axis} outside the {low_mm:g} to {high_mm:g} mm of {profile.name}"
            refuse(beyond, reason, "Move or shrink the drawing")
    times_ms = time_ms + np.append(0, np.cumsum(ticks)) / TICKS_PER_MS
    return Course(times_ms, steps, accumulators, timed, moves | moves_pen, moves_pen, pen_down, bow_steps)


def _top_steps_per_tick(span: Ints, rate: Ints, accel: Ints, jerk: Ints) -> Floats:
    turning = np.clip(-accel / np.where(jerk == 0, np.inf, jerk), 0, span - 1)
    rates = [
        first_rate(rate, accel, jerk) + tick * (accel + jerk * (tick + 1) / 2) for tick in (0.0, turning, span - 1.0)
    ]
    return np.abs(rates).max(axis=0) / STEP


def _steps_by(probe: int, span: Ints, rate: Ints, accel: Ints, jerk: Ints, accumulators: Ints, made: Ints) -> Ints:
    return (accumulators + gain(span * probe // _PROBES, rate, accel, jerk)) // STEP + made * probe // _PROBES


def _parse(lines: NDArray[np.object_]) -> Ints:
    """Each line's kind, or -1, and its numbers, padded to eight with zeros."""
    kinds, padded = [], []
    for line in lines:
        name, count = line[:2], line.count(",")
        known = count in _FIELDS.get(name, ()) and COMMAND.fullmatch(line)
        kinds.append(_KINDS[name] if known else -1)
        padded.append(line[3:] + ",0" * (8 - count) if known else "0,0,0,0,0,0,0,0")
    fields = np.fromstring(",".join(padded), np.int64, sep=",").reshape(-1, 8)
    return np.column_stack([np.array(kinds, np.int64), fields])
