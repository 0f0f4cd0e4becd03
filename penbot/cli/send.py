from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import penbot
from penbot.cli import options
from penbot.cli.messages import Results
from penbot.cli.running import progress_bar, refuse_blind_capture, report_run, run_job


def send(
    *,
    file: Annotated[Path, Argument(metavar="FILE", help="A .penbot job, or G-code from any program.")],
    port: Annotated[str, Option("--port", metavar="PORT", help=options.PORT_HELP)],
    machine: options.Machine = None,
    rig: options.Rig = None,
    captures: options.Captures = None,
    check: options.Check = False,
    paper: options.Paper = None,
    landscape: options.Landscape = False,
    position: Annotated[options.Position, options.Group(options.sheet_position)],
    as_json: options.Json = False,
) -> None:
    """Run a stored job or a G-code file.

    A file is never moved or scaled. For G-code, --paper, --landscape, --origin and --rotate say where
    the captured sheet lies.
    """
    from penbot.job.outputs import vet_outputs

    captures, results = captures or [], Results(as_json)
    if (paper, landscape, *position.values()) != (None, False, None, None) and (_is_job(file) or not captures):
        raise penbot.BadInput(
            "send never moves the ink: --paper, --landscape, --origin and --rotate only lay the sheet for a --capture "
            "of G-code. Drop them, or give them to penbot write."
        )
    if _is_job(file):
        job = penbot.load_job(file)
        vet_outputs([], captures, len(job.pages), [file])
        run_job(
            job,
            port,
            machine=machine,
            rig=rig,
            captures=captures,
            check=check,
            results=results,
            started=lambda: results.job(job),
        )
    else:
        if check:
            raise penbot.BadInput(
                f"{file} does not say what it should write: send a .penbot job, or --capture it for penbot check."
            )
        refuse_blind_capture(port, captures)
        vet_outputs([], captures, 1, [file])
        page = options.page_setup(paper=paper, landscape=landscape)
        with progress_bar(1) as progress:
            run = penbot.send_gcode(file, port, machine=machine, rig=rig, progress=progress, page=page, **position)
        results.figures |= {"pages": 1, "duration_s": round(run.duration_s, 2)}
        report_run(run, port, captures, results)
    results.finish()


def _is_job(file: Path) -> bool:
    return file.suffix.lower() == ".penbot"
