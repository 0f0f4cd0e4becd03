from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import penbot
from penbot.cli import options
from penbot.cli.messages import Results
from penbot.cli.text_input import given_text


def check(
    captures: Annotated[list[Path], Argument(metavar="CAPTURE...", help="Ink as .jsonl or .inkml, in page order.")],
    job: Annotated[Path | None, Option(metavar="FILE", help="The .penbot job that was run.")] = None,
    expect: Annotated[str | None, Option(metavar="TEXT", help="What the ink should say.")] = None,
    expect_file: Annotated[
        Path | None, Option("--expect-file", "-f", metavar="FILE", help="The same from a file, or - for stdin.")
    ] = None,
    hand: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Who wrote it. Unless named: the job's, or any shipped hand.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check captured ink against a job or a text."""
    if [job, expect, expect_file].count(None) != 2:
        raise penbot.BadInput("Say what the ink should be with exactly one of --job, --expect and --expect-file.")
    capture, results = penbot.load_capture(*captures), Results(as_json)
    if job is None:
        results.findings(penbot.check_expected(capture, given_text(expect, expect_file), hand=hand))
    else:
        stored = penbot.load_job(job)
        results.figures |= stored.to_json()
        results.findings(penbot.check_job(capture, stored, hand=hand))
    results.finish()
