"""The strokes of any G-code file, and how to take a program up in the middle.

A dialect's own interpreter says what is in force after each line, as a `Modal`. Nothing here reads G-code.
There is no G92 to restore: a loader works it into the coordinates.
"""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from penbot.firmware.gcode.words import Words, number
from penbot.firmware.program import NO_STROKE, Program
from penbot.ink.arrays import Ints
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile


class Modal(NamedTuple):
    """What is in force after a line."""

    board_mm: complex  # From the zero that the program started with.
    level: float  # Of the pen: Z from that same zero, or the output of a servo or a solenoid.
    feed_mm_min: float = 0.0
    inches: bool = False
    relative: bool = False
    also: tuple[str, ...] = ()  # Lines that bring back whatever else the dialect remembers.


def mark_strokes(states: Iterable[Modal], profile: Profile) -> Ints:
    """`Program.stroke`, from the state after each line.

    A stroke runs from its travel to the last line that only lifts or waits. A file may hop lower than the profile's
    `up_mm`, so a Z pen counts as down only when it is all but on the paper.
    """
    rows = np.fromiter(((state.board_mm, state.level) for state in states), np.dtype((np.complex128, 2)))
    depth = np.maximum(profile.pen_depth(rows[:, 1].real.astype(np.float64)), 0)
    moves, sinks = np.diff(rows[:, 0], prepend=0) != 0, np.diff(depth, prepend=depth[:1]) > 0
    low = depth > (0.9 if isinstance(profile.pen, ZPen) else 0.5)
    active = np.flatnonzero(moves | sinks)
    down = np.flatnonzero(low & np.logical_or.accumulate(moves | sinks))  # A Z pen may start on the paper.
    stroke = np.full(len(rows), NO_STROKE)
    if len(down):
        lifts = down[np.diff(down, append=len(rows) + 1) > 1] + 1
        ends = np.append(active, len(rows))[np.searchsorted(active, lifts, "right")]
        stroke[active[0] : ends[-1]] = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=active[0]))
    return stroke


def restoring_lines(state: Modal, profile: Profile, words: Words, travel: bool = True) -> list[str]:
    """Lines that lift the pen and bring about a state between strokes, on a board with the program's first zero."""
    pen, (x_mm, y_mm) = profile.pen, (state.board_mm.real, state.board_mm.imag)
    lines = [*words.modes, *words.lift(pen)]
    if travel:
        rapid = words.rapid_feed(profile.rapid_mm_min)
        lines.append(words.line("G0", f"X{number(x_mm)}", f"Y{number(y_mm)}", rapid))
    if isinstance(pen, ZPen) and state.level != pen.up_mm and profile.pen_depth(state.level) <= 0.9:
        lines += words.set_pen(pen, state.level)
    if state.feed_mm_min:
        lines.append(words.line("G1", f"F{number(state.feed_mm_min)}"))
    return [*lines, *state.also, *["G20"] * state.inches, *["G91"] * state.relative]


def remainder(program: Program, stroke: int, states: Iterable[Modal], profile: Profile, words: Words) -> Program:
    """A whole program for this stroke and those after it. The caller predicts its duration."""
    done = np.flatnonzero((program.stroke != NO_STROKE) & (program.stroke < stroke))
    if not len(done):
        return program
    cut = int(done[-1]) + 1
    state, after = (*islice(states, cut - 1, cut + 1), None)[:2]
    assert state
    # An absolute rapid that changes both X and Y needs no particular start, unless it is a low hop.
    step_mm = after.board_mm - state.board_mm if after and program.lines[cut].startswith(words.line("G0", "X")) else 0j
    hops = isinstance(profile.pen, ZPen) and profile.pen_depth(state.level) > 0
    travel = state.relative or hops or not (step_mm.real and step_mm.imag)
    opening = restoring_lines(state, profile, words, travel)
    file_line = None if program.file_line is None else np.pad(program.file_line[cut:], (len(opening), 0))
    strokes = np.pad(program.stroke[cut:], (len(opening), 0), constant_values=NO_STROKE)
    return Program((*opening, *program.lines[cut:]), strokes, 0.0, file_line)
