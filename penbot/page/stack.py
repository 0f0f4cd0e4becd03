"""Stacks lines down the sheets, within the top and bottom margins. Lengths are millimetres, with y down."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from penbot.errors import BadInput
from penbot.grammar.named import is_named
from penbot.grammar.square import CELL, CELL_FOOT
from penbot.ink.arrays import Floats, Ints, run_index, starts_of
from penbot.page.cells import CENTRE
from penbot.page.compose import Composed
from penbot.page.drift import Drift
from penbot.page.lines import Line
from penbot.page.setup import Area, PageSetup

_BLANK_LINE = 0.7  # With no rules to follow, people leave less than a line between paragraphs.
_HEADROOM = 2.3
_CLEARANCE, _COLUMN = 0.2, 0.4
_ABOVE_RULE = 0.1
_LEAST_RULED_PITCH = 2.9
_CHINESE_PITCH = 1.45 * CELL


def stack(
    lines: Sequence[Line],
    composed: Composed,
    drift: Drift,
    setup: PageSetup,
    area: Area,
    size_mm: float,
    first_line: int,
    chinese: bool,
) -> tuple[Ints, Floats] | None:
    """The sheet and the baseline of each line that has ink. None if some line is too tall for any sheet.

    The lines start a sheet. `chinese` is true of the whole text, so that all its sheets have one pitch.
    """
    # In a cell the curves are known to fit, though their control points may not.
    points = composed.outline if setup.squared_mm else composed.controls
    heights, starts = points.imag.ravel(), points.shape[1] * composed.segment_starts[:-1]
    rise_mm, fall_mm = np.maximum.reduceat(heights, starts) * size_mm, -np.minimum.reduceat(heights, starts) * size_mm
    if chinese and setup.rule_step_mm is None and (setup.line_spacing_mm or math.inf) < CELL * setup.x_height_mm:
        raise BadInput(
            f"A line spacing of {setup.line_spacing_mm:g} mm would put Chinese characters on top of each other. "
            f"Give at least {math.ceil(10 * CELL * setup.x_height_mm) / 10:g} mm, or a smaller size."
        )
    own_pitch = max(drift.writer.style.line_pitch, _CHINESE_PITCH * chinese)
    pitch_mm, blank = _pitch_mm(setup, own_pitch, size_mm), 1.0
    lift_mm = _lift_mm(setup, chinese, size_mm)
    rules_mm = [rule_mm - lift_mm for rule_mm in setup.rules_mm]
    steps_mm, least_steps_mm = np.full(len(starts), pitch_mm), np.zeros(len(starts))
    if setup.rule_step_mm is None and setup.line_spacing_mm is None:
        steps_mm *= drift.pitch(first_line + np.arange(len(starts), dtype=np.float64))
        least_steps_mm, blank = _least_steps(composed) * size_mm, _BLANK_LINE
    elif any(named := list(map(is_named, composed.characters))):
        # A set spacing is meant for letters. A signature or a doodle takes the room that it needs.
        drawn = np.logical_or.reduceat(named, composed.character_starts[:-1])
        least_steps_mm = np.where(drawn | np.roll(drawn, 1), _least_steps(composed) * size_mm, 0)

    def settled(wanted_mm: float, row: int) -> float | None:
        """The first baseline from here on that keeps a line inside the margins."""
        baseline_mm = max(wanted_mm, area.top_mm + rise_mm[row])
        if rules_mm:
            rule = bisect_left(rules_mm, baseline_mm - 1e-6)
            baseline_mm = rules_mm[rule] if rule < len(rules_mm) else math.inf
        return baseline_mm if baseline_mm + fall_mm[row] <= area.bottom_mm else None

    head_mm = area.top_mm + (0 if rules_mm else _HEADROOM * size_mm)
    sheets: list[int] = []
    baselines_mm: list[float] = []
    blanks, turn = 0, False
    for line in lines:
        blanks, turn = (0, True) if line.new_page else (blanks, turn)
        if not line.pieces:
            blanks += not line.new_page  # A form feed on a line of its own leaves no blank line.
            continue
        row, skipped_mm = len(sheets), blanks * blank * pitch_mm
        baseline_mm, sheet = None, sheets[-1] if sheets else -1
        if sheets and not turn:
            baseline_mm = settled(baselines_mm[-1] + max(steps_mm[row] + skipped_mm, least_steps_mm[row]), row)
        if baseline_mm is None:
            # Blank lines count at the start of the text and after a form feed, not where a sheet ran out.
            wishes_mm = [head_mm + skipped_mm * (turn or first_line + row == 0), head_mm, area.top_mm]
            baseline_mm, sheet = next(filter(None, (settled(wish, row) for wish in wishes_mm)), None), sheet + 1
        if baseline_mm is None:
            return None
        sheets.append(sheet)
        baselines_mm.append(baseline_mm)
        blanks, turn = 0, False

    sheet_of, baseline = np.array(sheets), np.array(baselines_mm)
    firsts = np.flatnonzero(np.diff(sheet_of, prepend=-1))
    above_mm = np.minimum.reduceat(baseline - rise_mm, firsts) - area.top_mm
    below_mm = area.bottom_mm - np.maximum.reduceat(baseline + fall_mm, firsts)
    drop_mm = {"top": 0 * below_mm, "middle": np.maximum(below_mm - above_mm, 0) / 2, "bottom": below_mm}[setup.valign]
    if setup.rule_step_mm:
        drop_mm -= drop_mm % setup.rule_step_mm
    return sheet_of, baseline + drop_mm[sheet_of]


def _lift_mm(setup: PageSetup, chinese: bool, size_mm: float) -> float:
    """From a rule up to the baseline. Writing stands on a level rule, but runs midway between plumb ones."""
    if room_mm := setup.squared_mm or (setup.vertical and setup.ruled_mm):
        return max(room_mm, CELL * size_mm) / 2 - CENTRE.imag * size_mm
    return (CELL_FOOT if chinese else _ABOVE_RULE) * size_mm


def _pitch_mm(setup: PageSetup, own_pitch: float, size_mm: float) -> float:
    asked_mm = setup.line_spacing_mm and setup.line_spacing_mm * size_mm / setup.x_height_mm
    times = setup.line_spacing_times or 1
    if (step_mm := setup.rule_step_mm) is None:
        return asked_mm or times * own_pitch * size_mm
    least = 1 if setup.squared_mm else math.ceil(_LEAST_RULED_PITCH * size_mm / step_mm)
    return max(math.floor((asked_mm / step_mm if asked_mm else times * least) + 0.5), 1) * step_mm


def _least_steps(composed: Composed) -> Floats:
    """For each line, how far below the last its baseline must lie for the two not to touch."""
    points, starts = composed.outline.ravel(), composed.outline.shape[1] * composed.segment_starts
    line, column = run_index(starts), (points.real // _COLUMN).astype(np.int64)
    # Each line has cells only where it has ink, and a spare one at each end, so a wide sheet costs nothing.
    first = np.minimum.reduceat(column, starts[:-1]) - 1
    counts = np.maximum.reduceat(column, starts[:-1]) + 2 - first
    cell_starts = starts_of(counts)
    bottom = np.full(cell_starts[-1], np.inf)
    np.minimum.at(bottom, cell_starts[line] + column - first[line], points.imag)
    hanging = np.minimum.reduce([np.roll(bottom, 1), bottom, np.roll(bottom, -1)])
    above = np.maximum(line - 1, 0)
    place = column - first[above]
    under = (line > 0) & (place >= 0) & (place < counts[above])
    reach = np.where(under, points.imag - hanging[(cell_starts[above] + place) * under], -np.inf)
    return np.maximum.reduceat(reach, starts[:-1]) + _CLEARANCE
