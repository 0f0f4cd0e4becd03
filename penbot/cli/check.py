from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import penbot
from penbot.cli import options
from penbot.cli.messages import Results
from penbot.cli.running import run_job
from penbot.cli.text_input import given_text
from penbot.phrases import counted


def check(
    *,
    captures: Annotated[
        list[Path],
        Argument(metavar="CAPTURE...", help="Photos (.jpg, .png, .tif) or ink (.jsonl, .inkml), in page order."),
    ],
    job: Annotated[Path | None, Option(metavar="FILE", help="The .penbot job that was run.")] = None,
    expect: Annotated[str | None, Option(metavar="TEXT", help="What the ink should say.")] = None,
    expect_file: Annotated[
        Path | None, Option("--expect-file", "-f", metavar="FILE", help="The same from a file, or - for stdin.")
    ] = None,
    hand: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Who wrote it. Unless named: the job's, or any shipped hand.")
    ] = None,
    outputs: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            "--report",
            metavar="FILE",
            help="A report: .png, .json or .xml. With --repair, also the repair: .penbot, .gcode, etc. Repeatable.",
        ),
    ] = None,
    repair: Annotated[bool, Option("--repair", help="Draw the missing ink on --port, or save it with -o.")] = False,
    page: Annotated[int | None, Option(metavar="N", help="The page to repair, if several lack ink.")] = None,
    port: Annotated[str | None, Option("--port", metavar="PORT", help=options.PORT_HELP)] = None,
    machine: options.Machine = None,
    frame: options.Frame = False,
    given: Annotated[options.Given, options.Group(options.given_answers)],
    rig: options.Rig = None,
    as_json: options.Json = False,
) -> None:
    """Check a photo or captured ink against a job or a text."""
    from penbot.job.outputs import REPORT_FORMATS, vet_outputs

    if [job, expect, expect_file].count(None) != 2:
        raise penbot.BadInput("Say what the ink should be with exactly one of --job, --expect and --expect-file.")
    reports = [path for path in outputs or [] if not repair or path.suffix.lower() in REPORT_FORMATS]
    patches = [path for path in outputs or [] if path not in reports]
    if repair and (job is None or not (port or patches)):
        raise penbot.BadInput("--repair needs --job, and a --port to draw on or a file such as -o repair.gcode.")
    if not repair and (port or page is not None):
        raise penbot.BadInput("--port and --page are for a repair: add --repair, or drop them.")
    if port is None and (machine or frame or rig):
        raise penbot.BadInput("--machine, --frame and --rig need a machine to draw on: add --port, or drop them.")
    capture, results = penbot.load_capture(*captures), Results(as_json)
    inputs = [Path(name) for name in (*captures, job, expect_file, hand) if name]
    vet_outputs(patches, [], 1, inputs)
    vet_outputs([], [], len(capture.pages), inputs, reports)
    meant = given_text(expect, expect_file) if job is None else penbot.load_job(job)

    def judge(capture: "penbot.Capture") -> "penbot.Findings":
        if isinstance(meant, str):
            findings = penbot.check_expected(capture, meant, hand=hand)
        else:
            results.figures |= meant.to_json()
            findings = penbot.check_job(capture, meant, hand=hand)
        results.findings(findings)
        results.saved(penbot.save_report(findings, capture, meant, *reports))
        return findings

    findings = judge(capture)
    if repair and not isinstance(meant, str) and (planned := _plan_repair(findings, meant, page, patches, results)):
        number, patch = planned
        if port is not None:
            run = run_job(
                patch,
                port,
                machine=machine,
                rig=rig,
                captures=[],
                check=options.Checking(),
                frame=frame,
                given=given,
                results=results,
                started=lambda: None,
            )
            if run.written:
                results.figures["repaired_mm"] = round(patch.ink_mm, 2)
                if after := _afterwards(capture, findings, number, run, captures, patch):
                    judge(after)
                else:
                    results.say("The repair was not seen. Photograph or capture the sheet again, and check that.")
    results.finish()


def _plan_repair(
    findings: "penbot.Findings", job: "penbot.Job", page: int | None, paths: Sequence[Path], results: Results
) -> "tuple[int, penbot.Job] | None":
    """A sheet that can't be mended has failed its check, which is no bad input."""
    from penbot.job.repairing import page_to_repair, why_unrepairable

    page = page_to_repair(findings, page)
    if reason := why_unrepairable(findings.sheets[page - 1], job.pages[page - 1]):
        results.figures["repair"] = {"page": page, "refused": reason}
        results.say(reason)
        return None
    patch = penbot.repair_job(findings, job, page=page)
    results.figures["repair"] = {"page": page, "strokes": patch.pen_lifts, "ink_mm": round(patch.ink_mm, 2)}
    strokes = counted(patch.pen_lifts, "stroke")
    results.say(f"The repair is {strokes}, {patch.ink_mm:.1f} mm of ink. Page {page} must lie exactly where it lay.")
    results.saved(penbot.save(patch, *paths))
    return page, patch


def _afterwards(
    before: "penbot.Capture",
    findings: "penbot.Findings",
    page: int,
    run: "penbot.Run",
    paths: Sequence[Path],
    job: "penbot.Job",
) -> "penbot.Capture | None":
    """The sheets after a repair, if the simulator saw it or a tablet's program has added it to the files."""
    from penbot.job.repairing import with_patch

    if (patch := run.capture.traces[0]).sees == "ink":
        return with_patch(before, findings, page, patch, job.pen_width_mm)
    after = penbot.load_capture(*paths)
    grown = sum(trace.stroke_count for trace in after.traces) > sum(trace.stroke_count for trace in before.traces)
    return after if grown else None
