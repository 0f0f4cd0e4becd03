"""What the commands print."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import typer

import penbot
from penbot.phrases import counted

_FAULTS_SHOWN, _REMARKS_SHOWN = 40, 20


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Results:
    """A command's results: lines on stdout, or with --json one object there and the lines on stderr."""

    def __init__(self, as_json: bool) -> None:
        self.figures: dict[str, Any] = {}
        self._as_json = as_json
        self._passed = True

    def say(self, line: str) -> None:
        print(line, file=sys.stderr if self._as_json else sys.stdout, flush=True)

    def job(self, job: "penbot.Job") -> None:
        self.figures |= job.to_json()
        pages = counted(len(job.pages), "page")
        lifts = counted(job.pen_lifts, "pen lift")
        time = "" if job.duration_s is None else f", {clock_time(job.duration_s)} on {job.profile.name}"
        self.say(f"Seed {job.seed}: {pages}, {lifts}{time}.")
        if job.shrunk and job.size_mm:
            self.say(f"Shrunk to fit: the size is {job.size_mm:g} mm.")
        if job.scale != 1:
            sheet = job.pages[0].sheet
            self.say(
                f"Scaled to {100 * job.scale:.4g} %, on a sheet of {sheet.width_mm:.4g} x {sheet.height_mm:.4g} mm."
            )
        self.setting_up(job)

    def setting_up(self, job: "penbot.Job", about_laying: str = "") -> None:
        """Which pens to have ready, what is left out, and how the sheet must lie."""
        if len(job.pen_numbers) > 1:
            named = {pen.number: f"{pen}, {pen.colour}" for pen in job.pens}
            self.remarks("In turn", [named.get(number, f"pen {number}") for number in job.pen_numbers])
        elif job.only_pen_request:
            self.say(job.only_pen_request)
        self.remarks("Note", job.skipped)
        if job.motion is None:
            self.say(f"It can't be plotted as it lies. {job.misfit}")
        elif laying := how_to_lay(job):
            self.say(laying + about_laying)

    def saved(self, paths: Iterable[Path]) -> None:
        if names := [str(path) for path in paths]:
            self.figures["files"] = self.figures.get("files", []) + names
            self.say(f"Saved {', '.join(names)}.")

    def findings(self, findings: "penbot.Findings") -> None:
        self.figures["check"], self._passed = findings.to_json(), findings.passed
        self.say(findings.summary())
        lines = findings.fault_lines()
        for line in lines[:_FAULTS_SHOWN]:
            self.say(f"  {line}")
        if len(lines) > _FAULTS_SHOWN:
            self.say(f"  ... and {len(lines) - _FAULTS_SHOWN} more; --json or a report lists them all.")

    def remarks(self, heading: str, sentences: Sequence[str]) -> None:
        for sentence in sentences[:_REMARKS_SHOWN]:
            self.say(f"{heading}: {sentence}")
        if len(sentences) > _REMARKS_SHOWN:
            self.say(f"... and {len(sentences) - _REMARKS_SHOWN} more; --json or a report lists them all.")

    def fail(self) -> None:
        self._passed = False

    def finish(self) -> None:
        if self._as_json:
            print(json.dumps(self.figures), flush=True)
        if not self._passed:
            raise typer.Exit(1)


def clock_time(duration_s: float) -> str:
    minutes, seconds = divmod(max(1, round(duration_s)), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def how_to_lay(job: "penbot.Job") -> str | None:
    """Nothing for a sheet that lies upright, and where an arm touched it."""
    placement = job.require_motion().placement
    turn_deg, (x_mm, y_mm) = placement.rotate_deg % 360, placement.origin_mm
    if job.arm and job.arm.desk.residual_mm is not None and (turn_deg or x_mm or y_mm):
        return (
            f"Lay the sheet{f' turned {turn_deg:g}° anticlockwise,' * bool(turn_deg)} with its leftmost point "
            f"{abs(x_mm):g} mm {'left' if x_mm < 0 else 'right'} of the calibrated corner, "
            f"and its lowest {abs(y_mm):g} mm {'below' if y_mm < 0 else 'above'} it."
        )
    if not turn_deg:
        return None
    if job.arm:
        return f"The sheet lies turned {turn_deg:g}° anticlockwise on the default desk of {job.arm.name}."
    top = {90.0: "towards -X (left)", 180.0: "towards -Y (you)", 270.0: "towards +X (right)"}.get(turn_deg)
    if top is None:
        return f"Lay the sheet turned {turn_deg:g}° anticlockwise, with its corners touching X{x_mm:g} and Y{y_mm:g}."
    return f"Lay the sheet turned, with its top edge {top} and its near left corner at X{x_mm:g} Y{y_mm:g}."
