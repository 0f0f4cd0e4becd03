from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import penbot
from penbot.cli import options
from penbot.cli.messages import Results
from penbot.cli.running import find_port, operator_for, refuse_blind_capture, report_rows, report_run
from penbot.cli.terminal import Terminal, open_terminal

if TYPE_CHECKING:
    from penbot.run.journal import Unfinished


def resume(
    *,
    number: Annotated[int | None, Argument(metavar="N", help="Which job, if several are unfinished.")] = None,
    port: Annotated[str | None, Option("--port", metavar="PORT", help="Unless given, the job's own port.")] = None,
    listing: Annotated[bool, Option("--list", help="List the unfinished jobs, and move nothing.")] = False,
    discard: Annotated[list[int] | None, Option(metavar="N", help="Give up that job for good. Repeatable.")] = None,
    given: Annotated[options.Given, options.Group(options.given_answers)],
    rig: options.Rig = None,
    captures: options.Captures = None,
    check: Annotated[options.Checking, options.Group(options.checking)],
    as_json: options.Json = False,
) -> None:
    """Go on with an interrupted job."""
    captures, results = captures or [], Results(as_json)
    if listing or discard:
        for unwanted in dict.fromkeys(discard or []):
            penbot.discard(unwanted)
            results.say(f"Discarded job {unwanted}.")
        _list(results)
        return
    with open_terminal() as terminal:
        go_on(number, port, given, rig, captures, check, terminal, results)
    results.finish()


def go_on(
    number: int | None,
    port: str | None,
    given: options.Given,
    rig: str | None,
    captures: list[Path],
    check: options.Checking,
    terminal: Terminal,
    results: Results,
) -> None:
    from penbot.job.operate.resuming import choose_unfinished, job_of
    from penbot.job.outputs import vet_outputs
    from penbot.run.roster import roster_of

    number, header = choose_unfinished(port, number, terminal.operator)
    job, roster = job_of(number), roster_of(number)
    refuse_blind_capture(port or header.port, captures, check)
    vet_outputs([], captures, header.pages, check.watched, check.reports)
    port = port and find_port(port, job.profile, terminal)
    operator = operator_for(port or header.port, terminal, check)
    left = "".join(_rows_left(one) for one in penbot.unfinished_jobs() if one.number == number)
    terminal.started = lambda: results.say(f'Going on with job {number}, "{header.title}"{left}.')
    if roster:
        terminal.sheet_name = roster.name
    run = penbot.resume(
        port, number=number, rig=rig, progress=terminal.progress, operator=operator, check=check.live, **given
    )
    terminal.settle()
    results.figures |= job.to_json() if job.pen_lifts else {"pages": 1}
    report_run(run, port or header.port, captures, check, results)
    if roster and run.written:
        report_rows(roster, results)


def _rows_left(job: "Unfinished") -> str:
    from penbot.run.roster import name_rows, roster_of

    with suppress(penbot.BadInput):  # A damaged job must still be listed.
        if (roster := roster_of(job.number)) and (left := roster.unfinished(job.mark)):
            return f", with {name_rows(place.row for place in left)} to write"
    return ""


def _list(results: Results) -> None:
    jobs = penbot.unfinished_jobs()
    results.figures["unfinished"] = [
        {"number": one.number, "running": one.running, "page": one.mark.page + 1, "strokes_done": one.mark.finished}
        | (one.header.model_dump(include={"title", "machine", "port", "pages"}) if one.header else {})
        for one in jobs
    ]
    for line in [f"{one.number}  {one.summary()}{_rows_left(one)}" for one in jobs] or ["No job is unfinished."]:
        results.say(line)
    results.finish()
