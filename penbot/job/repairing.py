"""A job that draws only the ink that a check found missing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from penbot.check.report import Report, Stretch
from penbot.errors import BadInput
from penbot.ink.arrays import Points, starts_of
from penbot.ink.drawing import NO_CHARACTER, Drawing
from penbot.ink.labelled import join
from penbot.ink.trace import Trace
from penbot.job.capture import Capture
from penbot.job.checking import Findings
from penbot.job.commission import plan_pages
from penbot.job.model import Job
from penbot.machine.quality import at_quality

_MOVED = ("lost-steps", "wrong-scale", "backlash")
_SHARE_SEEN = 0.02  # With less of the ink than this, the capture is more likely at fault than the pen.


def repair_job(findings: Findings, job: Job, *, page: int | None = None) -> Job:
    """For the same machine, with the sheet where it lay. `page` counts from 1, and is needed if several lack ink."""
    if len(findings.sheets) != len(job.pages):
        raise BadInput("A repair needs the findings of a check against this job. Check the capture with --job.")
    page = page_to_repair(findings, page)
    report, drawing, placement = findings.sheets[page - 1], job.pages[page - 1], job.require_motion().placement
    if reason := why_unrepairable(report, drawing):
        raise BadInput(reason)
    pages = (_patches(report.lacking, drawing),)
    motion = plan_pages(pages, at_quality(job.profile, job.quality), placement.origin_mm, placement.rotate_deg)
    return replace(job, text=f"Repair of page {page}: {job.text}", pages=pages, motion=motion)


def page_to_repair(findings: Findings, page: int | None) -> int:
    if page is None:
        wanting = sorted({gap.page for gap in findings.lacking}) or [*findings.fault_pages, 1][:1]
        if len(wanting) > 1:
            listed = ", ".join(map(str, wanting))
            raise BadInput(f"Pages {listed} lack ink, and a repair is of one sheet. Name it with --page.")
        page = wanting[0]
    if not 1 <= page <= findings.page_count:
        raise BadInput(f"The job has no page {page}. Give one from 1 to {findings.page_count}.")
    return page


def with_patch(capture: Capture, findings: Findings, page: int, patch: Trace, pen_width_mm: float) -> Capture:
    """The capture with a repair's ink, which is on the page, added to one sheet."""
    if view := findings.sheets[page - 1].photo:
        photos = list(capture.photos)
        photos[page - 1] = replace(photos[page - 1], pixels=view.printed_with(patch, pen_width_mm))
        return Capture.of_photos(photos)
    sheets = list(capture.pages)
    before = findings.sheets[page - 1].registration.trace_to_page(sheets[page - 1].trace)
    sheets[page - 1] = replace(sheets[page - 1], trace=join([replace(before, time_s=None), patch]))
    return replace(capture, pages=tuple(sheets))


def why_unrepairable(report: Report, drawing: Drawing) -> str | None:
    if not report.saw_ink:
        return "No repair: this capture does not see the ink, so it can't tell what is missing."
    kinds = {fault.kind for fault in report.faults}
    # Ink that is far from its place is reported as missing there, and as stray where it lies.
    if "displaced" in kinds or {"missing", "stray"} <= kinds or any(one.name in _MOVED for one in report.causes):
        return (
            "No repair: some ink is out of place, so the machine's position can't be trusted, and new ink "
            "would not meet the old. Mend the cause, and write a fresh sheet."
        )
    if not report.lacking:
        return "No repair: no ink is missing, and a repair can only add ink."
    if np.ptp(drawing.pen):
        return "No repair: this page has several pens, and a repair is drawn with one. Write a fresh sheet."
    if sum(np.abs(np.diff(gap.points_mm)).sum() for gap in report.lacking) > (1 - _SHARE_SEEN) * drawing.ink_mm:
        return "No repair: next to no ink was seen. See that the capture is of this sheet, or send the job again."
    return None


def _patches(gaps: Sequence[Stretch], drawing: Drawing) -> Drawing:
    """Each with the pen and the mean pressure of its stroke."""
    lines_mm = [gap.points_mm if len(gap.points_mm) > 1 else np.repeat(gap.points_mm, 2) for gap in gaps]
    controls_mm: Points = np.concatenate([np.linspace(line[:-1], line[1:], 4, axis=1) for line in lines_mm])
    counts, strokes, starts = [len(line) - 1 for line in lines_mm], [gap.stroke for gap in gaps], drawing.stroke_starts
    means = np.add.reduceat(drawing.pressure.mean(axis=1), starts[:-1]) / np.diff(starts)
    pressure = np.repeat(means[strokes], counts)[:, None] * np.ones(2)
    nobody = np.full(len(controls_mm), NO_CHARACTER)
    return Drawing(drawing.sheet, controls_mm, starts_of(counts), pressure, nobody, drawing.pen[strokes])
