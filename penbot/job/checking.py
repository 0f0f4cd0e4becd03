"""A Capture against the job that was run, or against a text alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from penbot.check.against_job import TOLERANCE_MM, check_drawing
from penbot.check.against_text import check_sheets
from penbot.check.causes import Mechanism
from penbot.check.outline import SPACING_MM
from penbot.check.report import Fault, Report
from penbot.errors import BadInput
from penbot.grammar.writer import find_writer, hand_names
from penbot.ink.arrays import Points
from penbot.job.capture import Capture, Photo
from penbot.job.model import Job
from penbot.machine.profile import Profile
from penbot.motion.placement import Placement
from penbot.page.text import MOST_CHARACTERS
from penbot.sim.mechanics import drag

_WOBBLES = 2.0


@dataclass(frozen=True)
class Findings(Report):
    """One report for all the pages of a capture."""

    fault_pages: tuple[int, ...] = ()  # For each fault its page, counted from 1.
    page_count: int = 1
    sheets: tuple[Report, ...] = ()  # Each page's own report, with its own registration.
    fault_rows: tuple[tuple[int, int], ...] = ()  # In a merge: for each fault its row, and the page of that row.

    def fault_lines(self) -> list[str]:
        places = [f"row {row}, " + f"page {page}, " * (page > 1) for row, page in self.fault_rows]
        places = places or [f"page {page}, " * (self.page_count > 1) for page in self.fault_pages]
        return [place + str(fault) for place, fault in zip(places, self.faults, strict=True)]

    def to_json(self) -> dict[str, Any]:
        found = super().to_json()
        faults = [fault | {"page": page} for page, fault in zip(self.fault_pages, found["faults"], strict=True)]
        for fault, (row, _) in zip(faults, self.fault_rows, strict=False):
            fault["row"] = row
        return found | {"faults": faults}


def check_job(capture: Capture, job: Job, *, hand: str | Path | None = None) -> Findings:
    """Is each character where the job put it, and readable? `hand` is read for in place of the job's own."""
    if len(capture.pages) != len(job.pages):
        raise BadInput(
            f"The capture has {len(capture.pages)} page(s) and the job has {len(job.pages)}. "
            "Give the capture of every page, in order."
        )
    writer = job.hand.writer(hand)
    terms, mechanism = (writer, tolerance_mm(job), job.pen_width_mm), mechanism_of(job)
    reports = []
    for number, page in enumerate(job.pages):
        if capture.photos:
            from penbot.check.photo.against_job import check_photo  # It loads OpenCV.

            with _naming(photo := capture.photos[number]):
                reports.append(check_photo(photo.pixels, page, *terms, mechanism))
        else:
            trace = capture.traces[number]
            allowed_mm = tolerance_mm(job, reports=trace.sees == "steps")
            reports.append(check_drawing(trace, page, writer, allowed_mm, job.pen_width_mm, mechanism=mechanism))
    return findings_of(reports)


def findings_of(reports: Sequence[Report]) -> Findings:
    """From the report of each page, in order."""
    characters: list[str] = []
    faults: list[Fault] = []
    unverified: list[int] = []
    for report in reports:
        before = len(characters)
        unverified += [before + row for row in report.unverified]
        faults += [one if one.index is None else replace(one, index=before + one.index) for one in report.faults]
        characters += report.characters
    pages = tuple(number for number, report in enumerate(reports, 1) for _ in report.faults)
    return Findings(
        tuple(characters),
        tuple(faults),
        all(one.saw_ink for one in reports),
        pages,
        len(reports),
        tuple(reports),
        causes=tuple({(cause.name, cause.axis): cause for one in reports[::-1] for cause in one.causes}.values()),
        lacking=tuple(replace(gap, page=page) for page, one in enumerate(reports, 1) for gap in one.lacking),
        registration=reports[0].registration,
        unverified=frozenset(unverified),
        doubt=next((one.doubt for one in reports if one.doubt), ""),
    )


@contextmanager
def _naming(photo: Photo) -> Iterator[None]:
    try:
        yield
    except BadInput as refusal:
        raise BadInput(f"Can't check {photo.name}: {refusal}") from None


@dataclass(frozen=True)
class _Plotter:
    """A plotter with a sheet on it, as the search for causes asks about it."""

    profile: Profile
    placement: Placement

    def to_axes(self, points_mm: Points) -> Points:
        return self.placement.to_machine(points_mm)

    def with_play(self, path_mm: Points, play_mm: float) -> list[Points]:
        geometry = self.profile.geometry
        motors_mm = geometry.to_motors(self.profile.to_board(self.to_axes(path_mm)))
        driven_mm = np.column_stack([motors_mm.real, motors_mm.imag])
        behind_mm = drag(driven_mm, play_mm, driven_mm[0]) - driven_mm
        loads_mm = (motors_mm + behind_mm @ loose for loose in ([1, 1j], [1, 0j], [0, 1j]))
        return [self.placement.to_page(self.profile.to_machine(geometry.to_board(one))) for one in loads_mm]


def mechanism_of(job: Job) -> Mechanism | None:
    return _Plotter(job.plotter, job.motion.placement) if job.motion and not job.arm else None


def tolerance_mm(job: Job, *, reports: bool = False) -> float:
    """An arm is allowed its own play, unless that spoils letters of the job's size.

    A board's `reports` are allowed its steps and the fit of its lines, however coarse, and a spacing of the outline.
    """
    if reports and job.arm is None and job.motion:
        return max(TOLERANCE_MM, job.plotter.ink_tolerance_mm() + SPACING_MM)
    if job.arm is None or job.motion is None:
        return TOLERANCE_MM
    from penbot.sim.arm.play import wobble_mm

    play_mm = 0.0 if job.warning else _WOBBLES * wobble_mm(job.arm, job.motion.placement, job.pages)
    return max(TOLERANCE_MM, 1.5 * job.arm.tolerance_mm) + play_mm


def check_expected(capture: Capture, text: str, *, hand: str | Path | None = None) -> Findings:
    """Does the ink read as `text`? With no `hand`, it may be in any of the shipped ones. Photos need none."""
    if len(text) > MOST_CHARACTERS:
        raise BadInput(f"The expected text is over the limit of {MOST_CHARACTERS:,} characters. Check it in parts.")
    if capture.photos:
        from penbot.check.photo.against_text import check_readings
        from penbot.check.photo.reading import read_photo

        readings = []
        for photo in capture.photos:
            with _naming(photo):
                readings.append(read_photo(photo.pixels, text))
        sheets = check_readings(readings, text)
    else:
        writers = [find_writer(name, seed=0) for name in ([hand] if hand else hand_names())]
        sheets = check_sheets(capture.traces, text, writers)
    first, faults = sheets[0], tuple(fault for sheet in sheets for fault in sheet.faults)
    pages = tuple(number for number, sheet in enumerate(sheets, 1) for _ in sheet.faults)
    whole = vars(replace(first, faults=faults))
    return Findings(**whole, fault_pages=pages, page_count=len(sheets), sheets=tuple(sheets))
