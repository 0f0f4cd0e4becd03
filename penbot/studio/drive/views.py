"""A Drive's state in the form that static/drive/ shows."""

from dataclasses import asdict
from typing import Any

import penbot
from penbot.studio.sentences import for_the_page
from penbot.studio.sheets import packed

_AS_THEY_ARE = (
    *("phase", "refused", "pace", "position_mm", "pen_on_page_mm", "pen_down", "serial", "page", "strokes"),
    *("sees_ink", "framed", "ending", "number", "done", "left_s"),
)
_TITLE_CHARACTERS = 60


def state_view(state: penbot.DriveState) -> dict[str, Any]:
    return {name: getattr(state, name) for name in _AS_THEY_ARE} | {
        "message": for_the_page(state.message),
        "question": state.question and asdict(state.question) | {"text": for_the_page(state.question.text)},
        "hookup": state.hookup and asdict(state.hookup),
        "job": state.job and _job_view(state.job),
        "failed_pages": sorted(page for page, report in state.reports.items() if report.faults),
    }


def _job_view(job: penbot.Job) -> dict[str, Any]:
    placement = job.motion and job.motion.placement
    return {
        "title": " ".join(job.text[: 4 * _TITLE_CHARACTERS].split())[:_TITLE_CHARACTERS],
        "pages": len(job.pages),
        "machine": job.profile.name,
        "duration_s": job.duration_s,
        "misfit": for_the_page(job.misfit),
        "warning": for_the_page(job.warning or ""),
        "origin_mm": placement and placement.origin_mm,
        "rotate_deg": placement and placement.rotate_deg,
    }


def report_view(state: penbot.DriveState, page: int) -> dict[str, Any] | None:
    if (report := state.reports.get(page)) is None:
        return None
    return report.to_json() | {"summary": report.summary(), "photo": page in state.photographed}


def ink_view(drive: penbot.Drive, page: int, since: int) -> dict[str, Any]:
    change = drive.ink(page, since)
    arrays = {"points_mm": packed(change.points_mm, "<c8"), "pen": packed(change.pen, "<i4")}
    return {"kept": change.kept, "revision": change.revision} | arrays
