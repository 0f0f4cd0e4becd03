from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import penbot
from penbot.cli import making, options
from penbot.cli.text_input import given_text

if TYPE_CHECKING:
    from penbot.job.commission import Choices


def write(
    *,
    text: Annotated[str | None, Argument(metavar="TEXT", help="What to write, in quotes.")] = None,
    file: Annotated[Path | None, Option("--file", "-f", metavar="FILE", help="A UTF-8 text, or - for stdin.")] = None,
    outputs: making.Outputs = None,
    page: Annotated["penbot.PageSetup", options.Group(options.page_setup)],
    choices: Annotated["Choices", options.Group(making.choices)],
    to: Annotated[making.Delivery, options.Group(making.delivery)],
    as_json: options.Json = False,
) -> None:
    """Write text by hand: to files, on a machine, or both."""
    making.make_and_deliver(
        lambda: penbot.write(given_text(text, file), page=page, **choices),
        [file, choices["hand"]],
        outputs or [],
        to,
        as_json,
    )
