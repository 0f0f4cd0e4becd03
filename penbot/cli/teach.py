from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import penbot
from penbot.cli import options
from penbot.cli.messages import Results
from penbot.errors import BadInput
from penbot.phrases import counted


def teach(
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The hand to make or add to; with --sheet, a .pdf or .png.")
    ],
    samples: Annotated[
        list[Path] | None,
        Argument(
            metavar="SAMPLES...", help="Labelled ink as .jsonl or .inkml, photos of a form, or a single-line font."
        ),
    ] = None,
    base: Annotated[
        str | None, Option(metavar="NAME|FILE", help="The hand that writes what is not taught: print unless named.")
    ] = None,
    sheet: Annotated[bool, Option("--sheet", help="Make a form to print, fill in and photograph.")] = False,
    chars: Annotated[
        str | None,
        Option(metavar="TEXT", help="The form's boxes: letters, digits, signs and :signature: unless named."),
    ] = None,
    paper: Annotated[str | None, Option(metavar="SHEET", help="The form's paper: a4 unless named, or letter.")] = None,
    as_json: options.Json = False,
) -> None:
    """Make a hand from samples of writing, a filled form or a font."""
    results = Results(as_json)
    if sheet:
        if samples or base:
            raise BadInput("--sheet makes an empty form, so it takes no samples or base. Leave it out to teach a hand.")
        files = penbot.teaching_form(output, characters=chars, paper=paper or "a4")
        results.figures["files"] = [str(file) for file in files]
        results.say(f"Saved {', '.join(map(str, files))}. Print it, fill it in, and photograph each page.")
        results.say("Then: penbot teach photo.jpg -o mine.hand")
    elif chars is not None or paper is not None:
        raise BadInput("--chars and --paper go with --sheet. A photo of a form says itself what it holds.")
    else:
        _report(penbot.teach_hand(*samples or (), output=output, base=base), results)
    results.finish()


def _report(teaching: "penbot.Teaching", results: Results) -> None:
    output = teaching.hand
    results.figures |= teaching.to_json()
    results.say(f"Taught from {counted(teaching.samples, 'sample')}: {' '.join(teaching.taught)}")
    if teaching.composed:
        results.say(f"Built on this hand's own characters: {' '.join(teaching.composed)}")
    if teaching.from_base:
        results.say(f"Not taught, so from {teaching.base}: {' '.join(teaching.from_base)}")
    results.remarks("Left out", teaching.skipped)
    results.remarks("Note", teaching.notes)
    if teaching.new_forms:
        results.say(f"Saved {counted(teaching.new_forms, 'new form')} in {output}. Write with it by --hand {output}")
    else:
        results.say(f"{output} has these forms already.")
