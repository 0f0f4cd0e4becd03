"""From strokes to HP-GL. Every line is made of numbers: none holds a user's text, or a file's.

A stroke starts at an absolute place and goes on in relative steps. That halves the bytes on a slow line. It also
makes the place where the stroke ends a checksum of all its numbers, which the driver reads back.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from penbot.errors import BadInput
from penbot.firmware.program import NO_STROKE, Program
from penbot.ink.arrays import Floats, Ints, Points, run_index, starts_of
from penbot.machine.hpgl import Hpgl
from penbot.machine.pens import CarouselPen
from penbot.machine.profile import Profile
from penbot.motion.fitting import fit
from penbot.motion.plan import Plan
from penbot.motion.polylines import corners_of

INITIALISE, LIFT = "IN;", "PU;"
CHECKPOINT = "OS;OA;"  # What the driver asks after each stroke: the status, and where the pen is.
_ANSWER_BYTES = len("16\r1000,1000,0\r")
_WORDS_A_LINE = 12  # Six steps, so that the longest line fits the smallest buffer.


@dataclass(frozen=True, eq=False)
class Stroke:
    units: Points  # Whole plotter units. A dot is one point.
    stall: int  # Counted from 1.
    speed_cm_s: float | None  # None for the plotter's own, which is its fastest.


def to_units(board_mm: Points, profile: Profile) -> Points:
    """The nearest whole units that lie within the travel, for places that do."""
    x, y = (
        np.clip(np.round(axis_mm * scale), math.ceil(least_mm * scale), math.floor(most_mm * scale))
        for axis_mm, scale, (least_mm, most_mm) in zip(
            (board_mm.real, board_mm.imag),
            (profile.x.steps_per_mm, profile.y.steps_per_mm),
            profile.board_limits_mm,
            strict=True,
        )
    )
    return x + 1j * y


def to_mm(units: Points, profile: Profile) -> Points:
    return np.asarray(units.real / profile.x.steps_per_mm + 1j * units.imag / profile.y.steps_per_mm, np.complex128)


def go_to(units: complex) -> str:
    return f"PA{int(units.real)},{int(units.imag)};"


def profile_speed_cm_s(profile: Profile) -> float | None:
    return None if profile.feed_mm_min >= profile.x.max_rate_mm_min else max(round(profile.feed_mm_min / 600, 2), 0.38)


def check_stall(stall: int, profile: Profile) -> None:
    assert isinstance(profile.pen, CarouselPen)
    if stall > profile.pen.stalls:
        raise BadInput(
            f"The drawing needs pen {stall}, but the carousel of {profile.name} holds {profile.pen.stalls}. "
            "Use fewer pens."
        )


def encode(plan: Plan, profile: Profile) -> Program:
    check_stall(int(plan.ink.pen.max(initial=0)) + 1, profile)
    corners_mm, starts = corners_of(fit(plan.ink, profile, arcs=False))
    units, spans, speed_cm_s = to_units(corners_mm, profile), pairwise(starts.tolist()), profile_speed_cm_s(profile)
    pens = plan.ink.pen.tolist()
    return spell(
        [Stroke(units[slice(*span)], pen + 1, speed_cm_s) for span, pen in zip(spans, pens, strict=True)], profile
    )


def spell(strokes: Sequence[Stroke], profile: Profile, first: int = 0) -> Program:
    """The program that draws these strokes, numbered from `first`, and then puts the pen away."""
    firmware, pen, byte_s = profile.firmware_as(Hpgl), profile.pen, 10 / profile.firmware.baud
    assert isinstance(pen, CarouselPen)
    units = np.concatenate([np.zeros(0, np.complex128), *(stroke.units for stroke in strokes)])
    starts = starts_of([len(stroke.units) for stroke in strokes])
    steps, step_starts = _steps(units, starts)
    speeds_cm_s = np.array([stroke.speed_cm_s or math.inf for stroke in strokes])
    ways = np.append(units[starts[:-1]], 0) - np.append(0, units[starts[1:] - 1])
    crossing_s = _moving_s(ways, math.inf, profile)
    drawing_s = np.add.reduceat(_moving_s(steps, speeds_cm_s[run_index(step_starts)], profile), step_starts[:-1])
    words = list(map(str, steps.view(np.float64).astype(np.int64).tolist()))
    spans = pairwise((2 * step_starts).tolist())

    lines, numbers = [INITIALISE], [NO_STROKE]
    stall, speed_cm_s = 0, None
    arrived_s = done_s = 0.0
    rows = zip(strokes, spans, (crossing_s[:-1] + drawing_s).tolist(), strict=True)
    for number, (stroke, (start, end), moving_s) in enumerate(rows, first):
        opening = [f"SP{stroke.stall};"] * (stroke.stall != stall)
        if stroke.speed_cm_s != speed_cm_s:
            opening.append(f"VS{stroke.speed_cm_s:g};" if stroke.speed_cm_s else "VS;")
        body = [f"PR{','.join(words[at : min(at + _WORDS_A_LINE, end)])};" for at in range(start, end, _WORDS_A_LINE)]
        # The lift is repeated before the travel, so that one garbled byte can't draw a line across the sheet.
        own = [*opening, LIFT + go_to(stroke.units[0]), "PD;", *body, LIFT]
        lines += own
        numbers += [number] * len(own)

        # A stroke ends when the pen has drawn it, or when the last of it has come down the wire, whichever is later.
        arrived_s += (sum(map(len, own)) + len(CHECKPOINT)) * byte_s
        done_s += firmware.pen_change_s * (stroke.stall != stall) + pen.down_s + moving_s
        done_s = max(done_s, arrived_s) + pen.up_s + _ANSWER_BYTES * byte_s
        stall, speed_cm_s = stroke.stall, stroke.speed_cm_s
    closing = ["SP0;", LIFT + go_to(0j)]  # A pen that is left in the holder dries out.
    done_s += firmware.pen_change_s * bool(strokes) + float(crossing_s[-1])
    return Program((*lines, *closing), np.array(numbers + [NO_STROKE] * len(closing)), done_s)


def _steps(units: Points, starts: Ints) -> tuple[Points, Ints]:
    """Each stroke's relative moves, and where each stroke's start. A dot has one, of no length."""
    steps = np.diff(units, append=0)
    steps[starts[1:] - 1] = 0
    kept = steps != 0
    kept[starts[:-1]] |= ~np.logical_or.reduceat(kept, starts[:-1])
    return steps[kept], starts_of(kept)[starts]


def _moving_s(steps: Points, speed_cm_s: Floats | float, profile: Profile) -> Floats:
    """Each vector starts and ends at rest."""
    top_mm_s = np.minimum(profile.x.max_rate_mm_min / 60, 10 * speed_cm_s)
    length_mm, mm_s2 = np.abs(to_mm(steps, profile)), profile.x.acceleration_mm_s2
    ramps_mm = np.minimum(length_mm, top_mm_s**2 / mm_s2)
    return 2 * np.sqrt(ramps_mm / mm_s2) + (length_mm - ramps_mm) / top_mm_s
