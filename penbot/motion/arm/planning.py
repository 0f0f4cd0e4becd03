"""Planning a job for an arm: where the sheet lies, whether all of it can be written there, and the rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import Floats, Points, extremes
from penbot.ink.drawing import NO_CHARACTER, Drawing
from penbot.ink.spool import Spool, spooled
from penbot.machine.arm.profile import ArmProfile
from penbot.motion.arm import pace
from penbot.motion.arm.course import Course, in_base, solve_knots
from penbot.motion.arm.hazards import Hazard
from penbot.motion.arm.posture import Posture, facing, length_mm, other_seeds, pointings, ready_rad, settle
from penbot.motion.arm.route import Route, route
from penbot.motion.arm.rows import sample
from penbot.motion.arm.solver import tips_mm
from penbot.motion.arm.trajectory import Trajectory
from penbot.motion.placement import Placement, require_finite

_FURTHEST_MM = 20_000.0  # Ink that spans more is beyond any arm, and is not worth cutting into knots.
_GRID = 8  # Places to each side, among which the sheet is tried.
_FULL_TRIES = 12  # Placements that pass on the ink's outline, and are then checked at every knot.
_KNOT_BYTES = 200


class _Misfit(NamedTuple):
    page: int
    stroke: int
    cause: str


def plan_arm(
    pages: Sequence[Drawing],
    profile: ArmProfile,
    origin_mm: tuple[float, float] | None = None,
    rotate_deg: float | None = None,
) -> tuple[Placement, Sequence[Trajectory]]:
    """One placement for all the pages, and the rows of each. Every page is checked before any is timed."""
    require_finite(origin_mm, rotate_deg)
    placement = Placement(pages[0].sheet, origin_mm or (0.0, 0.0), rotate_deg or 0.0)
    inked = [number for number, page in enumerate(pages) if page.stroke_count]
    courses: Sequence[Course] = ()
    if inked:
        is_free = origin_mm is None and profile.desk.residual_mm is None
        placement, courses = _Fitting(profile, pages, inked, placement).fit(is_free, rotate_deg is None)
    blank = Trajectory.in_the_air(pace.period_s(profile), np.zeros((0, len(profile.joints))))
    coming = iter(courses)
    rows = (sample(profile, next(coming)) if page.stroke_count else blank for page in pages)
    return placement, spooled(rows, lambda one: one.size_bytes)


class _Fitting:
    """Some pages' ink, to be tried at several places on one desk."""

    def __init__(self, profile: ArmProfile, pages: Sequence[Drawing], inked: list[int], asked: Placement) -> None:
        self._profile, self._pages, self._inked, self._asked = profile, pages, inked, asked
        ink_mm = np.concatenate([extremes(pages[number].controls_mm) for number in inked])
        self._size_mm = np.ptp(ink_mm.real), np.ptp(ink_mm.imag)
        if not max(self._size_mm) < _FURTHEST_MM:
            raise BadInput(f"The ink spans {max(self._size_mm):.0f} mm, far beyond the reach of {profile.name}.")
        self._middle_mm = np.array(complex(ink_mm.real.min(), ink_mm.imag.min()) + complex(*self._size_mm) / 2)
        self._plain, self._pointing = Placement(asked.sheet), pointings(profile)[0]
        routes = (route(pages[number], self._plain, profile.pen) for number in inked)
        self._routes = spooled(routes, _route_bytes)

    def fit(self, may_move: bool, may_turn: bool) -> tuple[Placement, Sequence[Course]]:
        first = self._centred(0j, self._asked.rotate_deg) if may_move else self._asked
        found = self._try(first)
        if not isinstance(found, _Misfit):
            return first, found
        turns_deg = [first.rotate_deg, *(turn for turn in (0.0, 90.0) if (turn - first.rotate_deg) % 180)]
        remedy = (
            f"No placement was found for ink of {self._size_mm[0]:.0f} x {self._size_mm[1]:.0f} mm on this desk: "
            "use smaller paper or wider margins, or move the desk and calibrate again."
        )
        for other in islice((each for turn in turns_deg for each in self._promising(first, turn)), _FULL_TRIES):
            courses = self._try(other)
            if isinstance(courses, _Misfit):
                continue
            if may_move and (may_turn or other.rotate_deg == first.rotate_deg):
                return other, courses
            x_mm, y_mm = other.origin_mm
            remedy = f"It all fits with --origin {x_mm:g},{y_mm:g} --rotate {other.rotate_deg:g}"
            remedy += "." if self._profile.desk.residual_mm is None else ", if you move the sheet to match."
            break
        page = f" on page {found.page + 1}" if len(self._pages) > 1 else ""
        at = "" if found.cause.endswith("reach") else " at"
        what = _name(self._pages[found.page], found.stroke)
        raise BadInput(f"{self._profile.name} {found.cause}{at} {what}{page}. {remedy}")

    def _try(self, placement: Placement) -> Sequence[Course] | _Misfit:
        """On the ready pose's branch if that will do, or else on another. A misfit is told of the first."""
        routes = spooled((each.laid(self._plain, placement) for each in self._routes), _route_bytes)
        middle_mm = self._in_base(placement.to_machine(self._middle_mm)[None])
        # Where the middle is out of reach, a posture at the start shows which word is the first at fault.
        start_mm = in_base(self._profile, routes[0].knots_mm[:1])
        places_mm = np.vstack([middle_mm, start_mm])
        misfits, seeds_rad = [], facing(self._profile, places_mm)
        for pointing in pointings(self._profile):
            at_middle, at_start = settled_rad = settle(self._profile, seeds_rad, places_mm, pointing)
            reached = math.dist(tips_mm(self._profile.chain, settled_rad)[0], middle_mm[0]) < 1
            found = self._courses(routes, at_middle if reached else at_start, pointing)
            if not isinstance(found, _Misfit):
                return found
            misfits.append(found)
        outline_mm = self._outline_mm(placement)
        for joints_rad in settle(self._profile, other_seeds(self._profile, middle_mm[0]), middle_mm):
            if self._passes(joints_rad, outline_mm):
                other = self._courses(routes, joints_rad, self._pointing)
                return misfits[0] if isinstance(other, _Misfit) else other
        return misfits[0]

    def _courses(self, routes: Sequence[Route], joints_rad: Floats, pointing: Floats) -> Sequence[Course] | _Misfit:
        posture = Posture.for_writing(self._profile.chain, joints_rad)
        courses = Spool[Course](lambda course: _route_bytes(course.route))
        for number, each in zip(self._inked, routes, strict=True):
            solved = solve_knots(self._profile, posture, pointing, each.knots_mm)
            if isinstance(solved, Hazard):
                return _Misfit(number, each.stroke_at(solved.row), solved.cause)
            courses.append(Course(each, posture, pointing, *solved))
        return courses

    def _promising(self, first: Placement, rotate_deg: float) -> Iterator[Placement]:
        """Placements whose ink's outline can be written, from the nearest to the first."""
        profile = self._profile
        ready_mm = profile.desk.from_base(profile.chain.tip_mm(ready_rad(profile)))[0]
        base_mm, reach_mm = profile.desk.from_base(np.zeros(3))[0], length_mm(profile.chain)
        steps = np.linspace(-1, 1, 2 * _GRID + 1)
        grid = (steps + 1j * steps[:, None]).ravel()
        wanted_mm = first.to_machine(self._middle_mm)
        middles_mm = np.concatenate([base_mm + grid * reach_mm, ready_mm + grid * reach_mm / 5, [0j]])
        middles_mm = middles_mm[np.argsort(np.abs(middles_mm - wanted_mm), kind="stable")]
        places_mm = self._in_base(middles_mm)
        settled_rad = settle(profile, facing(profile, places_mm), places_mm)
        reached = np.linalg.norm(tips_mm(profile.chain, settled_rad) - places_mm, axis=1) < 1
        for middle_mm, joints_rad in zip(middles_mm[reached], settled_rad[reached], strict=True):
            placement = self._centred(middle_mm, rotate_deg)
            if self._passes(joints_rad, self._outline_mm(placement)):
                yield placement

    def _passes(self, joints_rad: Floats, knots_mm: Floats) -> bool:
        posture = Posture.for_writing(self._profile.chain, joints_rad)
        return not isinstance(solve_knots(self._profile, posture, self._pointing, knots_mm), Hazard)

    def _outline_mm(self, placement: Placement) -> Floats:
        """A quick stand-in for the routes: from their start, round their outermost knots, to their end."""
        flat_mm = placement.to_machine(self._plain.to_page(self._outermost_mm[:, 0] + 1j * self._outermost_mm[:, 1]))
        return np.column_stack([flat_mm.real, flat_mm.imag, self._outermost_mm[:, 2]])

    @cached_property
    def _outermost_mm(self) -> Floats:
        corners_mm = _round_the_outside(np.vstack([_round_the_outside(each.knots_mm) for each in self._routes]))
        return np.linspace(corners_mm[:-1], corners_mm[1:], 6, axis=1).reshape(-1, 3)

    def _centred(self, middle_mm: complex, rotate_deg: float) -> Placement:
        """With the ink's middle there, to a whole millimetre, so that the origin can be typed."""
        placement = replace(self._plain, rotate_deg=rotate_deg)
        origin_mm = complex(middle_mm - placement.to_machine(self._middle_mm))
        return replace(placement, origin_mm=(float(round(origin_mm.real)), float(round(origin_mm.imag))))

    def _in_base(self, flat_mm: Points) -> Floats:
        return self._profile.desk.to_base(flat_mm, 0.0)


def _route_bytes(way: Route) -> int:
    return _KNOT_BYTES * len(way.knots_mm)


def _round_the_outside(knots_mm: Floats) -> Floats:
    """The first, the outermost in each of several directions, and the last."""
    angles = np.linspace(0, math.tau, 17)
    outermost = [int((knots_mm[:, :2] @ (math.cos(angle), math.sin(angle))).argmax()) for angle in angles]
    return knots_mm[[0, *outermost, -1]]


def _name(drawing: Drawing, stroke: int) -> str:
    segment = drawing.stroke_starts[stroke]
    if (row := drawing.character[segment]) != NO_CHARACTER:
        return repr(drawing.lettering.words()[drawing.lettering.word[row]][:30])
    start_mm = drawing.controls_mm[segment, 0]
    return (
        f"the stroke that starts {start_mm.real:.0f} mm from the sheet's left and {start_mm.imag:.0f} mm from its top"
    )
