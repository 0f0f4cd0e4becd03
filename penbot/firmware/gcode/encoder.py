"""From a Plan to G-code. Every line is made of numbers from the plan and the profile: none holds a user's text."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from penbot.firmware.gcode.moves import Moves
from penbot.firmware.gcode.words import Words, number
from penbot.firmware.program import NO_STROKE, Program
from penbot.ink import bezier
from penbot.ink.arrays import Flags, Floats, Ints, Points, run_index
from penbot.ink.drawing import Drawing
from penbot.machine.pens import CarouselPen, ServoPen, SolenoidPen, ZPen
from penbot.machine.profile import Profile
from penbot.motion.arcs import DECIMALS, Arcs
from penbot.motion.plan import Plan
from penbot.motion.travel import Gaps, Ways, gaps_between, hover, ways_across

_XY, _Z = ["X%.8g", "Y%.8g"], "Z%.8g"
Predict = Callable[[Moves, Profile, Sequence[str]], float]
Lines = tuple[NDArray[np.object_], Ints]  # With the gap that each lies in, or that leads to its stroke.


def encode(plan: Plan, profile: Profile, words: Words, predict_s: Predict, feed_mm_min: float, arcs: Arcs) -> Program:
    """`feed_mm_min` is the F word that gives the pen the profile's speed on this firmware. `arcs` is the plan's ink."""
    to_centre_mm, pen, feed = arcs.to_centre_mm, profile.pen, f"F{number(feed_mm_min)}"
    assert not isinstance(pen, CarouselPen)
    z_mm = _pressed_z_mm(arcs, plan.ink, pen) if isinstance(pen, ZPen) and pen.pressure_mm and len(arcs.sweep) else None
    gaps = gaps_between(arcs, plan.ink.pen)
    ways, rapid = ways_across(gaps, profile), words.rapid_feed(profile.rapid_mm_min)
    if isinstance(pen, ZPen):
        leaving, arriving, waits_s = *_z_lines(ways, gaps, pen, words, rapid), 0.0
    else:
        leaving, arriving, waits_s = _switched_lines(gaps, pen, profile, words, rapid)
    first_gap = np.arange(len(gaps.inner)) == 0
    before = [_fixed(words.modes, first_gap), *leaving, _fixed([] if rapid else [feed], first_gap)]
    after = [
        *arriving,
        _drawing_lines(arcs, to_centre_mm, z_mm, words, feed if rapid or isinstance(pen, ZPen) else ""),
        # A pen that is lifted as soon as it is lowered never reaches the paper.
        _fixed(words.wait(pen.dot_s), np.diff(arcs.stroke_starts) == 0),
    ]
    gap = np.concatenate([gap for _, gap in before + after])
    order = np.argsort(gap, kind="stable")
    lines = tuple(np.concatenate([text for text, _ in before + after])[order].tolist())
    stroke = gap[order] - (order < sum(len(text) for text, _ in before))
    stroke[(stroke < 0) | (stroke == len(arcs.landing_mm))] = NO_STROKE
    moves = _moves(arcs, to_centre_mm, z_mm, ways, profile, feed_mm_min, waits_s)
    return Program(lines, stroke, predict_s(moves, profile, lines))


def _fixed(lines: Sequence[str], where: Flags) -> Lines:
    """The same lines in each of these gaps."""
    gap = np.flatnonzero(where)
    return np.tile(np.array(lines, dtype=object), len(gap)), np.repeat(gap, len(lines))


def _formatted(forms: Sequence[str], form: Ints, values: Floats) -> NDArray[np.object_]:
    """A line in each `form`, from values in the order that they appear. It is one formatting call, for speed."""
    template = "".join(np.array([each + "\n" for each in forms], dtype=object)[form].tolist())
    return np.array((template % tuple(values.tolist())).splitlines(), dtype=object)


def _z_lines(ways: Ways, gaps: Gaps, pen: ZPen, words: Words, rapid: str) -> tuple[list[Lines], list[Lines]]:
    """The lines that leave the paper, and those that cross and land."""
    gap, column = np.nonzero(ways.used)
    xy_mm, z_mm, opens = ways.xy_mm[ways.used], ways.z_mm[ways.used], np.diff(gap, prepend=-1) > 0
    rises = opens | (z_mm != np.roll(z_mm, 1))
    crosses = ~rises | (xy_mm != np.where(opens, gaps.start_mm[gap], np.roll(xy_mm, 1)))
    phase = np.digitize(column, [ways.lifting, ways.used.shape[1] - ways.lowering])
    phases = ("G0", words.rapid_feed(pen.max_rate_mm_min)), ("G0", rapid), ("G1", f"F{number(pen.lowering_mm_min)}")
    forms = [words.line(code, *to, feed) for code, feed in phases for to in (_XY, [_Z], [*_XY, _Z])]
    values = np.column_stack([xy_mm.real, xy_mm.imag, z_mm])[np.column_stack([crosses, crosses, rises])]
    text, lifts = _formatted(forms, 3 * phase + rises * (1 + crosses), values), phase == 0
    lifted = _fixed(words.after_z_lift, np.ones_like(gaps.inner))
    return [(text[lifts], gap[lifts]), lifted], [(text[~lifts], gap[~lifts])]


def _switched_lines(
    gaps: Gaps, pen: ServoPen | SolenoidPen, profile: Profile, words: Words, rapid: str
) -> tuple[list[Lines], list[Lines], float]:
    """As `_z_lines`, and the seconds that they wait."""
    clear_s = pen.up_s if pen.clear_s is None else min(words.whole_dwell_s(pen.clear_s), pen.up_s)
    leaving = [_fixed(words.set_pen(pen, pen.up_level, clear_s), gaps.inner), _fixed(words.lift(pen), ~gaps.inner)]
    gap = np.arange(len(gaps.inner))
    arriving = [(_formatted([words.line("G0", *_XY, rapid)], 0 * gap, gaps.end_mm.view(np.float64)), gap)]
    down_s, hovers = np.full(len(gap), pen.down_s), np.zeros_like(gaps.inner)
    if words.hovers and isinstance(pen, ServoPen) and (hovering := hover(gaps, pen, profile)):
        level, waits_s = hovering[0], words.whole_dwell_s(hovering[1])
        hovers = gaps.near & (waits_s < pen.down_s - 1e-6)
        down_s[hovers] = waits_s[hovers]
        arriving.insert(0, _fixed(words.set_pen(pen, level), hovers))
        for wait_s in set(down_s[hovers].tolist()):
            arriving.append(_fixed(words.set_pen(pen, pen.down_level, wait_s), hovers & (down_s == wait_s)))
    arriving.append(_fixed(words.lower(pen), ~hovers[:-1]))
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


def _drawing_lines(arcs: Arcs, to_centre_mm: Points, z_mm: Floats | None, words: Words, feed: str) -> Lines:
    """Each stroke's first line has the `feed`."""
    ends = [arcs.end_mm.real, arcs.end_mm.imag, *([] if z_mm is None else [z_mm])]
    to_end, stroke = [*_XY, _Z][: len(ends)], run_index(arcs.stroke_starts)
    # Every line names its G1. A board that has just restarted then refuses it, where it would run a bare X as a rapid.
    forms = [
        words.line(code, *to_end, *["I%.8g", "J%.8g"] * (code != "G1"), last)
        for last in ("", feed)
        for code in ("G2", "G1", "G3")
    ]
    values = np.column_stack([*ends, to_centre_mm.real, to_centre_mm.imag])
    used = (arcs.sweep != 0)[:, None] | (np.arange(len(ends) + 2) < len(ends))
    form = np.sign(arcs.sweep).astype(np.int64) + 1 + 3 * (np.diff(stroke, prepend=-1) > 0)
    return _formatted(forms, form, values[used]), stroke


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
