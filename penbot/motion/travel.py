r"""How the pen gets from each stroke to the next, on firmware that plans its own speeds.

A *gap* lies before each stroke, and one more leads back to zero. Unless the profile says when its pen is clear of the
paper, the pen rises fully, crosses and comes down. If it does, a Z pen takes this way, and never comes to rest:

           ___________         It runs on along the stroke as it starts to rise, but only by the tolerance, since
          /           \        it may mark at any height below `clear_mm`. For that reason it goes straight up to
    - - -|- - - - - - -|- - -  there. It then rounds into the crossing, which is low if the next stroke is near,
    ____/               \____  and at full height if not. It lands in the same way.

A switched pen sets off as soon as it is clear. A servo sinks to just above the paper on the way to a near stroke.
Nothing relies on a pen being slow: one that moves at once leaves the same ink.
"""

from dataclasses import dataclass

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints, Points
from penbot.machine.pens import ServoPen, ZPen
from penbot.machine.profile import Profile
from penbot.motion.arcs import DECIMALS, Arcs

NEAR_MM = 12.0  # Over more than this, the sheet may bulge.
_LOWEST_HOP = 1 / 3  # Of the swing. Below that, penbot takes any pen to be on the paper.
_CHORDS = 6  # In each rounded corner.
_CORNER_MM = 0.3
_SLOW_Z_MM_S = 15  # Below this, a corner costs less than the extra height that rounds it.
_HOVER_SHARE, _LOWEST_HOVER = 0.75, 0.5  # Of the way down to where the nib can touch, and of the whole swing.


@dataclass(frozen=True, eq=False)
class Gaps:
    start_mm: Points
    end_mm: Points
    leaving: Points  # Unit headings of the strokes on either side; 0 at a dot.
    landing: Points
    inner: Flags  # Between two strokes of one pen. Anywhere else, the pen rises fully and is waited for.

    @property
    def length_mm(self) -> Floats:
        return np.abs(self.end_mm - self.start_mm)

    @property
    def near(self) -> Flags:
        return self.inner & (self.length_mm <= NEAR_MM)


@dataclass(frozen=True, eq=False)
class Ways:
    """The places that the pen goes through in each gap, as (gaps, columns)."""

    xy_mm: Points
    z_mm: Floats
    used: Flags
    lifting: int  # So many columns, from the first, take the pen off the paper.
    lowering: int  # So many, from the last, put it on.


def gaps_between(arcs: Arcs, pens: Ints) -> Gaps:
    drawn = np.flatnonzero(np.diff(arcs.stroke_starts))
    first, last = arcs.stroke_starts[drawn], arcs.stroke_starts[drawn + 1] - 1
    start_mm, end_mm = np.append(0, arcs.landing_mm), np.append(arcs.landing_mm, 0)
    start_mm[drawn + 1] = arcs.end_mm[last]
    leaving, landing = np.zeros_like(start_mm), np.zeros_like(start_mm)
    for headings, gap, arc, side in (leaving, drawn + 1, last, 0.5), (landing, drawn, first, -0.5):
        headings[gap] = np.exp(1j * (np.angle(arcs.end_mm[arc] - arcs.start_mm[arc]) + side * arcs.sweep[arc]))
    return Gaps(start_mm, end_mm, leaving, landing, np.append(-1, pens) == np.append(pens, -2))


def ways_across(gaps: Gaps, profile: Profile) -> Ways:
    """A pen with no Z axis has a Z of 0."""
    pen = profile.pen
    if isinstance(pen, ZPen) and pen.clear_mm:
        return _arches(gaps, pen, profile)
    up_mm, down_mm = pen.levels if isinstance(pen, ZPen) else (0.0, 0.0)
    xy_mm = np.column_stack([gaps.start_mm, gaps.end_mm, gaps.end_mm])
    used = np.ones(xy_mm.shape, np.bool_)
    used[-1, -1] = False
    return Ways(xy_mm, np.broadcast_to([up_mm, up_mm, down_mm], xy_mm.shape), used, 1, 1)


def _arches(gaps: Gaps, pen: ZPen, profile: Profile) -> Ways:
    swing_mm, inner, length_mm = abs(pen.up_mm - pen.down_mm), gaps.inner, gaps.length_mm
    clear_mm = min(max(pen.clear_mm or 0, _LOWEST_HOP * swing_mm) + 1 / pen.steps_per_mm, swing_mm)
    # The ends of a stroke are up to a step out already.
    run_mm = np.clip(profile.tolerance_mm - profile.step_mm() / 2, 0, swing_mm / 20) * inner
    off_mm = profile.within_travel(gaps.start_mm + run_mm * gaps.leaving)
    on_mm = profile.within_travel(gaps.end_mm - run_mm * gaps.landing)
    upright_mm = np.where(inner, clear_mm, swing_mm)
    corner_mm = np.minimum(_CORNER_MM * (pen.max_rate_mm_min / 60 > _SLOW_Z_MM_S), length_mm / 2)
    rise_mm = np.minimum(swing_mm - upright_mm, np.where(gaps.near, corner_mm, np.inf))
    stretch = max(profile.x.max_rate_mm_min / pen.max_rate_mm_min, 1)
    turn = np.linspace(0, np.pi / 2, _CHORDS + 1)
    share = np.minimum(stretch * rise_mm / (length_mm + 1e-9), 0.5)[:, None] * (1 - np.cos(turn))
    height_mm = np.column_stack([run_mm, upright_mm[:, None] + rise_mm[:, None] * np.sin(turn)])
    share = np.pad(share, ((0, 0), (1, 0)))
    crossing_mm = off_mm[:, None] + (on_mm - off_mm)[:, None] * np.hstack([share, 1 - share[:, ::-1]])
    xy_mm = np.round(np.column_stack([crossing_mm, gaps.end_mm]), DECIMALS).astype(np.complex128) + 0j
    height_mm = np.column_stack([height_mm, height_mm[:, ::-1], 0 * run_mm])
    z_mm = np.round(pen.down_mm + height_mm * np.sign(pen.up_mm - pen.down_mm), DECIMALS) + 0.0
    used = (np.diff(xy_mm, prepend=gaps.start_mm[:, None]) != 0) | (np.diff(z_mm, prepend=z_mm[:, :1]) != 0)
    used[:, _CHORDS + 2] |= ~inner  # A job may start anywhere, so its first crossing is never left out.
    used[-1, -2:] = False
    return Ways(xy_mm, z_mm, used, 2, 2)


def hover(gaps: Gaps, pen: ServoPen, profile: Profile) -> tuple[float, Floats] | None:
    """The level at which a servo crosses a near gap, and for each gap the wait once it is then lowered.

    It takes `contact_s` to fall to the paper and `clear_s` to rise off it, which bounds the level where it touches.
    """
    if not pen.contact_s or pen.clear_s is None or pen.landing_s:
        return None
    touching = pen.contact_s / (pen.contact_s + pen.clear_s)
    depth = min(_HOVER_SHARE * touching, _LOWEST_HOVER)
    swing = pen.down_level - pen.up_level
    # After a pause it starts from the top, so crossing and wait together must still make up `down_s`.
    mm_s2 = np.hypot(profile.x.acceleration_mm_s2, profile.y.acceleration_mm_s2)
    quickest_s = 2 * np.sqrt(gaps.length_mm / mm_s2)
    wait_s = pen.down_s - np.minimum(pen.contact_s * depth / touching, quickest_s)
    return pen.up_level + float(np.trunc(depth * swing + 1e-9 * swing)), wait_s
