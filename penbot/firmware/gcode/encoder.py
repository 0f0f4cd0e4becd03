"""From a Plan to G-code. Every line is made of numbers from the plan and the profile: none holds a user's text."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from penbot.firmware.gcode.moves import Moves
from penbot.firmware.gcode.words import Words, number
from penbot.firmware.program import NO_STROKE, Program
from penbot.ink import bezier
from penbot.ink.arrays import Floats, Points, run_index
from penbot.ink.drawing import Drawing
from penbot.machine.pens import CarouselPen, ZPen
from penbot.machine.profile import Profile
from penbot.motion.arcs import DECIMALS, Arcs, fit_arcs
from penbot.motion.plan import Plan
from penbot.motion.polylines import fit_lines

Predict = Callable[[Moves, Profile, Sequence[str]], float]


def encode(
    plan: Plan, profile: Profile, words: Words, predict_s: Predict, feed_mm_min: float, arcs: Arcs | None = None
) -> Program:
    """`feed_mm_min` is the F word that gives the pen the profile's speed on this firmware.

    `arcs` is the plan's ink, from a firmware that fits it in its own way.
    """
    arcs = arcs or (fit_arcs if words.arcs else fit_lines)(plan.ink, profile.tolerance_mm)
    to_centre_mm, pen, feed = arcs.to_centre_mm, profile.pen, f"F{number(feed_mm_min)}"
    assert not isinstance(pen, CarouselPen)
    z_mm = _pressed_z_mm(arcs, plan.ink, pen) if isinstance(pen, ZPen) and pen.pressure_mm and len(arcs.sweep) else None
    drawing = _drawing_lines(arcs, to_centre_mm, z_mm, words)
    lift, lower = words.lift(pen), words.lower(pen)
    rapid = words.rapid_feed(max(profile.x.max_rate_mm_min, profile.y.max_rate_mm_min))
    feed_again = feed if rapid or isinstance(pen, ZPen) else ""
    dot = words.wait(pen.dot_s)  # A pen that is lifted as soon as it is lowered never reaches the paper.

    lines = [*words.modes, *lift, *([] if rapid else [feed])]
    counts = [len(lines)]
    for landing_mm, (first, end) in zip(arcs.landing_mm.tolist(), pairwise(arcs.stroke_starts.tolist()), strict=True):
        body = [words.line(drawing[first], feed_again), *drawing[first + 1 : end]] if end > first else dot
        stroke = [words.line("G0", f"X{landing_mm.real:.8g}", f"Y{landing_mm.imag:.8g}", rapid), *lower, *body, *lift]
        lines += stroke
        counts.append(len(stroke))
    lines.append(words.line("G0", "X0", "Y0", rapid))
    stroke_of_line = np.repeat([NO_STROKE, *range(len(arcs.landing_mm)), NO_STROKE], [*counts, 1])
    moves = _moves(arcs, to_centre_mm, z_mm, profile, feed_mm_min)
    return Program(tuple(lines), stroke_of_line, predict_s(moves, profile, lines))


def _pressed_z_mm(arcs: Arcs, ink: Drawing, pen: ZPen) -> Floats:
    """Z at the end of each arc, from the pressure at the same share of its stroke's length."""

    def shares(lengths_mm: Floats, starts: np.ndarray) -> tuple[Floats, Floats]:
        """Where each piece starts and ends: twice its stroke's number, plus a share of the stroke."""
        stroke, along_mm = run_index(starts), np.append(0, np.cumsum(lengths_mm + 1e-9))
        before_mm, whole_mm = along_mm[starts[stroke]], np.diff(along_mm[starts])[stroke]
        return 2 * stroke + (along_mm[:-1] - before_mm) / whole_mm, 2 * stroke + (along_mm[1:] - before_mm) / whole_mm

    known = np.column_stack(shares(bezier.lengths(ink.controls_mm), ink.stroke_starts)).ravel()
    _, wanted = shares(np.abs(arcs.end_mm - arcs.start_mm) / np.sinc(arcs.sweep / (2 * np.pi)), arcs.stroke_starts)
    pressure = np.clip(np.interp(wanted, known, ink.pressure.ravel()), 0, 1)
    return np.round(pen.down_mm + pressure * (pen.pressed_mm - pen.down_mm), DECIMALS) + 0.0


def _drawing_lines(arcs: Arcs, to_centre_mm: Points, z_mm: Floats | None, words: Words) -> list[str]:
    """All the lines in one formatting call, for speed."""
    ends = [arcs.end_mm.real, arcs.end_mm.imag, *([] if z_mm is None else [z_mm])]
    to_end = [f"{axis}%.8g" for axis in "XYZ"[: len(ends)]]
    forms = [words.line(code, *to_end, *["I%.8g", "J%.8g"] * (code != "G1")) + "\n" for code in ("G2", "G1", "G3")]
    values = np.column_stack([*ends, to_centre_mm.real, to_centre_mm.imag])
    used = (arcs.sweep != 0)[:, None] | (np.arange(len(ends) + 2) < len(ends))
    template = "".join(np.array(forms, dtype=object)[np.sign(arcs.sweep).astype(np.int64) + 1])
    return (template % tuple(values[used].tolist())).splitlines()


def _moves(
    arcs: Arcs, to_centre_mm: Points, pressed_mm: Floats | None, profile: Profile, drawing_mm_min: float
) -> Moves:
    """Each stroke is a lift, a travel, a descent and its arcs. A last lift and travel lead back to zero."""
    pen, starts = profile.pen, arcs.stroke_starts
    assert not isinstance(pen, CarouselPen)
    dots = np.diff(starts) == 0
    lifted_at_mm = np.append(0, arcs.landing_mm)
    lifted_at_mm[1:][~dots] = arcs.end_mm[starts[1:][~dots] - 1]
    landing_mm = np.append(arcs.landing_mm, 0)
    between = np.repeat(starts, 3)[:-1]
    drawn = np.insert(np.ones(len(arcs.sweep), np.bool_), between, False)
    lifts = starts + 3 * np.arange(len(starts))
    descents = lifts[:-1] + 2

    xy_mm = np.insert(arcs.end_mm, between, np.column_stack([lifted_at_mm, landing_mm, landing_mm]).ravel()[:-1])
    z_mm, feed_mm_min = np.zeros(len(drawn)), np.where(drawn, drawing_mm_min, np.inf)
    from_rest = np.zeros(len(drawn), np.bool_)
    dwell_s = pen.dot_s * dots.sum()
    if isinstance(pen, ZPen):
        z_mm[:] = pen.down_mm
        if pressed_mm is not None:
            z_mm[drawn] = pressed_mm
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
