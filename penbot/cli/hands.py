from pathlib import Path
from typing import Annotated

from typer import Option

import penbot
from penbot.cli import options
from penbot.cli.messages import Results, tell


def hands(
    outputs: Annotated[
        list[Path] | None,
        Option("--output", "-o", metavar="FILE", help="Draw a specimen sheet, as .png or .svg. Repeatable."),
    ] = None,
    hand: Annotated[str | None, Option(metavar="NAME|FILE", help="Show this hand alone, and in full.")] = None,
    seed: options.Seed = None,
    as_json: options.Json = False,
) -> None:
    """List the hands, or draw a specimen sheet of them."""
    from penbot.grammar.writer import find_writer
    from penbot.job.outputs import vet_outputs

    results = Results(as_json)
    if hand is None:
        listed = penbot.list_hands()
    else:
        writer = find_writer(hand, seed=0)
        listed = {writer.name: writer.about}
    results.figures["hands"] = [{"name": name, "description": about} for name, about in listed.items()]
    if outputs:
        job = penbot.specimen(hand, seed=seed)
        vet_outputs(outputs, [], len(job.pages), [Path(hand)] if hand else [])
        saved = penbot.save(job, *outputs)
        results.figures["seed"] = job.seed
        results.say(f"Seed {job.seed}.")
        results.saved(saved)
    elif not as_json:
        width = max(map(len, listed))
        for name, about in listed.items():
            results.say(f"{name:{width}}  {about}")
        tell("To see the writing, add -o hands.png." + " With --hand NAME, the sheet shows one in full." * (not hand))
    results.finish()
