from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Option

import penbot
from penbot.cli import making, options
from penbot.page.units import parse_lengths_mm

if TYPE_CHECKING:
    from penbot.job.commission import Choices


def _paper(
    paper: options.Paper = None,
    landscape: Annotated[bool, Option("--landscape", help="The paper's longer side is its width.")] = False,
    margin: Annotated[
        str | None, Option(metavar="LENGTHS", help="Kept clear on the paper: one, two or four, as for write.")
    ] = None,
) -> "penbot.PageSetup | None":
    if paper is None and (landscape or margin is not None):
        raise penbot.BadInput("With no --paper the sheet is the drawing's own: name one to turn it or give it margins.")
    if paper is None:
        return None
    return penbot.PageSetup(paper, None if margin is None else parse_lengths_mm(margin), landscape=landscape)


def _hatching(
    hatch: Annotated[
        str | None, Option(metavar="LENGTH", help="Fill shapes with lines this far apart, on the paper.")
    ] = None,
    hatch_angle: Annotated[
        float | None, Option(metavar="DEGREES", help="Anticlockwise from level; else 45. Implies --hatch 1mm.")
    ] = None,
) -> "penbot.Hatch | None":
    given = {"spacing_mm": options.length_mm(hatch), "angle_deg": hatch_angle}
    settings = {name: value for name, value in given.items() if value is not None}
    return penbot.Hatch(**settings) if settings else None


def plot(
    *,
    file: Annotated[Path, Argument(metavar="FILE", help="An .svg or .svgz file.")],
    outputs: making.Outputs = None,
    page: Annotated["penbot.PageSetup | None", options.Group(_paper)],
    fit: Annotated[
        bool, Option("--fit", help="Scale it to fill the paper's margins, within the machine's reach.")
    ] = False,
    hatch: Annotated["penbot.Hatch | None", options.Group(_hatching)],
    pens: Annotated[
        str, Option(metavar="auto|layers|colours", help="What takes a pen: layers if there are several, else colours.")
    ] = "auto",
    layers: Annotated[
        list[str] | None, Option("--layer", metavar="NUMBER|NAME", help="Plot only this layer or colour. Repeatable.")
    ] = None,
    keep_order: Annotated[
        bool, Option("--keep-order", help="Draw each pen's paths as the file has them, unmerged.")
    ] = False,
    choices: Annotated["Choices", options.Group(making.choices)],
    to: Annotated[making.Delivery, options.Group(making.delivery)],
    as_json: options.Json = False,
) -> None:
    """Plot an SVG drawing at true size: to files, on a machine, or both."""
    by = cast(Any, pens.lower().replace("colors", "colours"))
    making.make_and_deliver(
        lambda: penbot.plot(
            file, page=page, fit=fit, hatch=hatch, pens=by, layers=layers or None, keep_order=keep_order, **choices
        ),
        [file, choices["hand"]],
        outputs or [],
        to,
        as_json,
    )
