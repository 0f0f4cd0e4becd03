"""What the commands that make jobs share: their options, and saving and running the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import penbot
from penbot.cli import options
from penbot.cli.messages import Results, tell
from penbot.cli.running import run_job
from penbot.files import write_all

if TYPE_CHECKING:
    from penbot.job.commission import Choices

Outputs = Annotated[
    list[Path] | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help=".svg .png .gif .gcode .ebb .hpgl .csv .yaml .jsonl .inkml or .penbot. Repeatable.",
    ),
]


def choices(
    *,
    hand: options.Hand = None,
    variety: Annotated[float | None, Option(metavar="0..1", help="How much repeats of a letter differ.")] = None,
    joining: Annotated[float | None, Option(metavar="0..1", help="The chance that nearby strokes are linked.")] = None,
    seed: options.Seed = None,
    pen_width: Annotated[str | None, Option(metavar="LENGTH", help="The line that the pen leaves.")] = None,
    machine: options.Machine = None,
    quality: Annotated[
        str | None, Option(metavar="draft|normal|fine", help="Draft is quicker; fine is slower, and truer to the line.")
    ] = None,
    tip_speed: Annotated[float | None, Option(metavar="MM/S", help="The most for an arm's pen; else 50.")] = None,
    position: Annotated[options.Position, options.Group(options.sheet_position)],
) -> "Choices":
    return {
        "hand": hand,
        "variety": variety,
        "joining": joining,
        "seed": seed,
        "machine": machine,
        "pen_width_mm": options.length_mm(pen_width),
        "quality": quality,
        "tip_mm_s": tip_speed,
        **position,
    }


@dataclass(frozen=True)
class Delivery:
    """The machine that a job is to run on, if any, and how."""

    port: str | None
    frame: bool
    given: options.Given
    rig: str | None
    captures: list[Path]
    check: options.Checking


def delivery(
    *,
    port: Annotated[str | None, Option("--port", metavar="PORT", help=options.PORT_HELP)] = None,
    frame: options.Frame = False,
    given: Annotated[options.Given, options.Group(options.given_answers)],
    rig: options.Rig = None,
    captures: options.Captures = None,
    check: Annotated[options.Checking, options.Group(options.checking)],
) -> Delivery:
    for name, used in ("A check", check.live), ("--capture", captures), ("--rig", rig), ("--frame", frame):
        if used and port is None:
            raise penbot.BadInput(f"{name} needs a machine to write on: add --port sim.")
    return Delivery(port, frame, given, rig, captures or [], check)


def make_and_deliver(
    make: Callable[[], "penbot.Job"],
    inputs: Sequence[str | Path | None],
    outputs: Sequence[Path],
    to: Delivery,
    as_json: bool,
) -> None:
    """Save the job, run it, or both. No output may take the place of one of the `inputs`."""
    from penbot.job.outputs import files_of, vet_outputs

    job = make()
    read = [Path(name) for name in (*inputs, *to.check.watched) if name]
    vet_outputs(outputs, to.captures, len(job.pages), read, to.check.reports)
    files, results = files_of(job, outputs), Results(as_json)
    if job.warning:
        tell(job.warning)

    def keep() -> None:
        write_all(files)
        results.job(job)
        results.saved(files)

    if to.port is not None:
        # A port that refuses the job leaves no files; one that fails part of the way leaves them all.
        run_job(
            job,
            to.port,
            machine=None,
            rig=to.rig,
            captures=to.captures,
            check=to.check,
            frame=to.frame,
            given=to.given,
            results=results,
            started=keep,
        )
    else:
        keep()
        if not outputs and not as_json:
            results.say("Nothing was saved or sent: add -o FILE or --port PORT.")
    results.finish()
