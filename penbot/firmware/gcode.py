"""From a Plan to G-code. Every line is made of numbers from the plan and the profile: none holds a user's text."""

import numpy as np

from penbot.firmware.grbl_timing import Moves, predict_duration_s
from penbot.firmware.program import NO_STROKE, Program
from penbot.ink.arrays import Points
from penbot.machine.profile import Profile, ServoPen, ZPen
from penbot.motion.arcs import DECIMALS, Arcs, fit_arcs
from penbot.motion.plan import Plan

MODES = "G21G90G17G94"  # Millimetres, absolute, arcs in XY, feed per minute.
_FORMS = np.array(["G2X%.8gY%.8gI%.8gJ%.8g\n", "G1X%.8gY%.8g\n", "G3X%.8gY%.8gI%.8gJ%.8g\n"], dtype=object)


def number(value: float) -> str:
    return f"{round(value, DECIMALS) + 0.0:.10g}"


def lift_lines(pen: ZPen | ServoPen) -> list[str]:
    if isinstance(pen, ZPen):
        return [f"G0Z{number(pen.up_mm)}"]
    return [f"M3S{pen.up_power}", *_dwell(pen.up_s)]


def encode(plan: Plan, profile: Profile) -> Program:
    arcs = fit_arcs(plan.ink, profile.tolerance_mm)
    to_centre_mm = arcs.to_centre_mm
    drawing = _drawing_lines(arcs, to_centre_mm)
    pen, feed = profile.pen, f"F{number(profile.feed_mm_min)}"
    lift = lift_lines(pen)
    if isinstance(pen, ZPen):
        lower, feed_again = [f"G1Z{number(pen.down_mm)}F{number(pen.lowering_mm_min)}"], feed
    else:
        lower, feed_again = [f"M3S{pen.down_power}", *_dwell(pen.down_s)], ""
    dot = _dwell(pen.dot_s)  # A pen that is lifted as soon as it is lowered never reaches the paper.

    lines = [MODES, *lift, feed]
    counts = [len(lines)]
    starts = arcs.stroke_starts.tolist()
    for landing_mm, first, end in zip(arcs.landing_mm.tolist(), starts, starts[1:], strict=False):
        body = [drawing[first] + feed_again, *drawing[first + 1 : end]] if end > first else dot
        stroke = [f"G0X{landing_mm.real:.8g}Y{landing_mm.imag:.8g}", *lower, *body, *lift]
        lines += stroke
        counts.append(len(stroke))
    lines.append("G0X0Y0")
    stroke_of_line = np.repeat([NO_STROKE, *range(len(starts) - 1), NO_STROKE], [*counts, 1])
    duration_s = predict_duration_s(_moves(arcs, to_centre_mm, profile), profile, lines)
    return Program(tuple(lines), stroke_of_line, duration_s)


def _dwell(seconds: float) -> list[str]:
    return [f"G4P{number(seconds)}"] if seconds else []


def _drawing_lines(arcs: Arcs, to_centre_mm: Points) -> list[str]:
    """All the lines in one formatting call, for speed."""
    values = np.column_stack([arcs.end_mm.real, arcs.end_mm.imag, to_centre_mm.real, to_centre_mm.imag])
    used = (arcs.sweep != 0)[:, None] | np.array([True, True, False, False])
    template = "".join(_FORMS[np.sign(arcs.sweep).astype(np.int64) + 1])
    return (template % tuple(values[used].tolist())).split()


def _moves(arcs: Arcs, to_centre_mm: Points, profile: Profile) -> Moves:
    """Each stroke is a lift, a travel, a descent and its arcs. A last lift and travel lead back to zero."""
    pen, starts = profile.pen, arcs.stroke_starts
    dots = np.diff(starts) == 0
    lifted_at_mm = np.append(0, arcs.landing_mm)
    lifted_at_mm[1:][~dots] = arcs.end_mm[starts[1:][~dots] - 1]
    landing_mm = np.append(arcs.landing_mm, 0)
    between = np.repeat(starts, 3)[:-1]
    drawn = np.insert(np.ones(len(arcs.sweep), np.bool_), between, False)
    lifts = starts + 3 * np.arange(len(starts))
    descents = lifts[:-1] + 2

    xy_mm = np.insert(arcs.end_mm, between, np.column_stack([lifted_at_mm, landing_mm, landing_mm]).ravel()[:-1])
    z_mm, feed_mm_min = np.zeros(len(drawn)), np.where(drawn, profile.feed_mm_min, np.inf)
    from_rest = np.zeros(len(drawn), np.bool_)
    dwell_s = pen.dot_s * dots.sum()
    if isinstance(pen, ZPen):
        z_mm[:] = pen.down_mm
        z_mm[lifts] = z_mm[lifts + 1] = pen.up_mm
        feed_mm_min[descents] = pen.lowering_mm_min
        from_rest[lifts[1:][dots]] = True
    else:
        from_rest[lifts] = from_rest[descents] = True
        dwell_s += pen.up_s * len(lifts) + pen.down_s * len(descents)
    return Moves(
        np.append(0, xy_mm),
        np.append(0, z_mm),
        np.insert(to_centre_mm, between, 0),
        np.insert(arcs.sweep, between, 0),
        feed_mm_min,
        from_rest,
        float(dwell_s),
    )
