"""From a Plan to G-code. Every line is made of numbers from the plan and the profile: none holds a user's text."""

from collections.abc import Callable, Sequence
from itertools import compress, pairwise

import numpy as np

from penbot.firmware.gcode.moves import Moves
from penbot.firmware.gcode.words import Words, number
from penbot.firmware.program import NO_STROKE, Program
from penbot.ink import bezier
from penbot.ink.arrays import Floats, Points, run_index
from penbot.ink.drawing import Drawing
from penbot.machine.pens import CarouselPen, ServoPen, SolenoidPen, ZPen
from penbot.machine.profile import Profile
from penbot.motion.arcs import DECIMALS, Arcs, fit_arcs
from penbot.motion.plan import Plan
from penbot.motion.polylines import fit_lines
from penbot.motion.travel import Gaps, Ways, gaps_between, hover, ways_across

Predict = Callable[[Moves, Profile, Sequence[str]], float]
Lines = list[list[str]]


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
    gaps = gaps_between(arcs, plan.ink.pen)
    ways, rapid = ways_across(gaps, profile), words.rapid_feed(profile.rapid_mm_min)
    if isinstance(pen, ZPen):
        leaving, arriving, waits_s = *_z_lines(ways, gaps, pen, words, rapid), 0.0
    else:
        leaving, arriving, waits_s = _switched_lines(gaps, pen, profile, words, rapid)
    feed_again = feed if rapid or isinstance(pen, ZPen) else ""
    dot = words.wait(pen.dot_s)  # A pen that is lifted as soon as it is lowered never reaches the paper.

    lines = [*words.modes, *leaving[0], *([] if rapid else [feed])]
    counts = [len(lines)]
    for stroke, (first, end) in enumerate(pairwise(arcs.stroke_starts.tolist())):
        body = [words.line(drawing[first], feed_again), *drawing[first + 1 : end]] if end > first else dot
        lines += (*arriving[stroke], *body, *leaving[stroke + 1])
        counts.append(len(arriving[stroke]) + len(body) + len(leaving[stroke + 1]))
    lines += arriving[-1]
    stroke_of_line = np.repeat([NO_STROKE, *range(len(arcs.landing_mm)), NO_STROKE], [*counts, 1])
    moves = _moves(arcs, to_centre_mm, z_mm, ways, profile, feed_mm_min, waits_s)
    return Program(tuple(lines), stroke_of_line, predict_s(moves, profile, lines))


def _xy(at_mm: complex) -> tuple[str, str]:
    return f"X{at_mm.real:.8g}", f"Y{at_mm.imag:.8g}"


def _z_lines(ways: Ways, gaps: Gaps, pen: ZPen, words: Words, rapid: str) -> tuple[Lines, Lines]:
    """For each gap, the lines that leave the paper, and those that cross and land."""
    leaving: Lines = []
    arriving: Lines = []
    landing_column = ways.used.shape[1] - ways.lowering
    rows = zip(gaps.start_mm.tolist(), ways.xy_mm.tolist(), ways.z_mm.tolist(), ways.used.tolist(), strict=True)
    for at_mm, places_mm, levels_mm, used in rows:
        leaving.append([])
        arriving.append([])
        level_mm = None
        for column in compress(range(len(used)), used):
            rises, crosses = levels_mm[column] != level_mm, places_mm[column] != at_mm
            at_mm, level_mm = places_mm[column], levels_mm[column]
            to = (*_xy(at_mm) * (crosses or not rises), f"Z{level_mm:.8g}" * rises)
            if column >= landing_column:
                arriving[-1].append(words.line("G1", *to, f"F{number(pen.lowering_mm_min)}"))
            elif column >= ways.lifting:
                arriving[-1].append(words.line("G0", *to, rapid))
            else:
                leaving[-1].append(words.line("G0", *to, words.rapid_feed(pen.max_rate_mm_min)))
        leaving[-1] += words.after_z_lift
    return leaving, arriving


def _switched_lines(
    gaps: Gaps, pen: ServoPen | SolenoidPen, profile: Profile, words: Words, rapid: str
) -> tuple[Lines, Lines, float]:
    """As `_z_lines`, and the seconds that they wait."""
    clear_s = pen.up_s if pen.clear_s is None else min(words.whole_dwell_s(pen.clear_s), pen.up_s)
    lift, quick_lift, lower = words.lift(pen), words.set_pen(pen, pen.up_level, clear_s), words.lower(pen)
    leaving = [quick_lift if inner else lift for inner in gaps.inner.tolist()]
    arriving = [[words.line("G0", *_xy(at_mm), rapid), *lower] for at_mm in gaps.end_mm.tolist()]
    del arriving[-1][1:]
    down_s = np.full(len(arriving), pen.down_s)
    if words.hovers and isinstance(pen, ServoPen) and (hovering := hover(gaps, pen, profile)):
        level, waits_s = hovering
        for gap in np.flatnonzero(gaps.near).tolist():
            if (wait_s := words.whole_dwell_s(waits_s[gap])) < pen.down_s - 1e-6:
                landing, down_s[gap] = words.set_pen(pen, pen.down_level, wait_s), wait_s
                arriving[gap] = [*words.set_pen(pen, level), arriving[gap][0], *landing]
    return leaving, arriving, float(np.where(gaps.inner, clear_s, pen.up_s).sum() + down_s[:-1].sum())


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
    form = np.sign(arcs.sweep).astype(np.int64) + 1
    # Every line names its G1. A board that has just restarted then refuses it, where it would run a bare X as a rapid.
    template = "".join(np.array(forms, dtype=object)[form])
    return (template % tuple(values[used].tolist())).splitlines()


def _moves(
    arcs: Arcs,
    to_centre_mm: Points,
    pressed_mm: Floats | None,
    ways: Ways,
    profile: Profile,
    drawing_mm_min: float,
    waits_s: float,
) -> Moves:
    """The arcs, with the ways between their strokes."""
    pen, starts = profile.pen, arcs.stroke_starts
    assert not isinstance(pen, CarouselPen)
    gap, column = np.nonzero(ways.used)
    after_dot, opens = np.append(False, np.diff(starts) == 0), np.diff(gap, prepend=-1) > 0
    lowers = column >= ways.used.shape[1] - ways.lowering
    if isinstance(pen, ZPen):
        z_mm = np.full(len(arcs.sweep), pen.down_mm) if pressed_mm is None else pressed_mm
        feed_mm_min, from_rest = np.where(lowers, pen.lowering_mm_min, np.inf), opens & after_dot[gap]
    else:
        z_mm, feed_mm_min, from_rest = np.zeros(len(arcs.sweep)), np.full(len(gap), np.inf), opens | lowers
    between = starts[gap]
    return Moves(
        np.append(0, np.insert(arcs.end_mm, between, ways.xy_mm[ways.used])),
        np.append(0, np.insert(z_mm, between, ways.z_mm[ways.used])),
        np.insert(to_centre_mm, between, 0),
        np.insert(arcs.sweep, between, 0),
        np.insert(np.full(len(arcs.sweep), float(drawing_mm_min)), between, feed_mm_min),
        np.insert(np.zeros(len(arcs.sweep), np.bool_), between, from_rest),
        waits_s + pen.dot_s * float(after_dot.sum()),
    )
