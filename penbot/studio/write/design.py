"""What the Write view holds, and the calls of the API that it stands for. static/write/current.js makes one."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

import penbot
from penbot.studio.hands import hand_of

_Length = Annotated[float, Field(ge=0, le=5000)]
_Side = Annotated[float, Field(ge=2, le=5000)]
_Count = Annotated[int, Field(ge=0, le=10**9)]
_MOST_CHARACTERS = 50_000  # Each key writes them all again.


class Upload(BaseModel, frozen=True):
    key: str  # From `penbot.keep_file`.
    name: str = Field(max_length=255)  # Only for messages.


class Box(BaseModel):
    name: str | None = Field(default=None, min_length=1, max_length=60)
    x_mm: _Length
    y_mm: _Length
    width_mm: _Side
    height_mm: _Side
    text: str = ""
    svg: Upload | None = None
    size_mm: float = Field(default=2.5, ge=0.5, le=500)
    line_spacing: float = Field(default=1, ge=0.5, le=20)
    align: Literal["left", "center", "right"] = "left"
    valign: Literal["top", "middle", "bottom"] = "top"
    vertical: bool = False
    pen: str | None = Field(default=None, pattern=r"\S", max_length=60)
    hatch_mm: float | None = Field(default=None, ge=0.05, le=50)
    own_pens: bool = False
    # By row, which is 0 with no spreadsheet, and then by word.
    takes: dict[_Count, dict[_Count, _Count]] = {}


class Design(BaseModel):
    width_mm: _Side
    height_mm: _Side
    boxes: list[Box] = Field(min_length=1, max_length=100)
    flows: bool = False  # A lone text goes on to more sheets, and does not shrink.
    ruling: Literal["plain", "ruled", "squared"] = "plain"  # Only for a lone text, which then flows.
    ruling_mm: _Side = 8
    hand: str = "cursive"
    slant_deg: float | None = None
    variety: float | None = None
    joining: float | None = None
    seed: _Count
    machine: str | None = None
    table: Upload | None = None
    worksheet: str | None = None
    rows: str = Field(default="", max_length=10_000)
    piece: _Count = 0  # Which of the spreadsheet's rows is shown, from 0.

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if sum(len(box.text) for box in self.boxes) > _MOST_CHARACTERS:
            raise penbot.BadInput(f"The text is over the studio's limit of {_MOST_CHARACTERS:,} characters. Split it.")
        return self


def piece_of(design: Design, machine: str | None = None) -> penbot.Piece:
    """The shown piece."""
    template, options = _call(design, machine)
    if not template.fields:
        return penbot.compose_piece(template, rewrites=_rewrites(design, 0), **options)
    if design.table is None:
        raise penbot.BadInput(f"Load a spreadsheet to fill in {{{{{template.fields[0]}}}}}.")
    try:
        return _merge(design, machine, [row_of(design)]).pieces[0].composed
    except penbot.BadRows as error:
        raise penbot.BadInput("\n".join(f"In {problem}" for problem in error.problems)) from error


def job_of(design: Design, machine: str | None = None) -> penbot.Job:
    """`machine` takes the place of the design's. It is not looked up, so it must come from an offered list."""
    return piece_of(design, machine).job()


def merge_of(design: Design, machine: str | None = None) -> penbot.Merge:
    """All the chosen rows."""
    return _merge(design, machine, design.rows.strip() or None)


def table_of(design: Design) -> penbot.Table | None:
    return _table(design.table, _template(design).fields, design.worksheet) if design.table else None


def row_of(design: Design) -> int:
    """The number of the row that the shown piece is filled from, or 0."""
    table = table_of(design) if _template(design).fields else None
    return table.rows[min(design.piece, len(table.rows) - 1)].number if table and table.rows else 0


@lru_cache(maxsize=2)
def _table(upload: Upload, fields: tuple[str, ...], worksheet: str | None) -> penbot.Table:
    return penbot.parse_table(penbot.kept_file(upload.key), upload.name, fields, sheet=worksheet or None)


def _merge(design: Design, machine: str | None, rows: str | Iterable[int] | None) -> penbot.Merge:
    if (table := table_of(design)) is None:
        raise penbot.BadInput("No spreadsheet is loaded. Load one under Write.")
    template, options = _call(design, machine)
    rewrites = {row: _rewrites(design, row) for box in design.boxes for row in box.takes}
    return penbot.merge(template, table, rows=rows, rewrites=rewrites, **options)


def _rewrites(design: Design, row: int) -> dict[tuple[int, int], int]:
    return {(at, word): take for at, box in enumerate(design.boxes) for word, take in box.takes.get(row, {}).items()}


def _call(design: Design, machine: str | None) -> tuple[penbot.Template, dict[str, Any]]:
    if design.machine not in (None, *penbot.profile_names(), *penbot.arm_names()):
        raise penbot.BadInput("That machine is not on the list. Choose another.")
    options = design.model_dump(include={"slant_deg", "variety", "joining", "seed"})
    options |= {"hand": hand_of(design.hand), "machine": machine or design.machine}
    if (template := _template(design)).text is not None:
        (box,) = design.boxes
        right_mm, bottom_mm = design.width_mm - box.x_mm - box.width_mm, design.height_mm - box.y_mm - box.height_mm
        options["page"] = penbot.PageSetup(
            _paper(design),
            margin_mm=(box.y_mm, max(right_mm, 0), max(bottom_mm, 0), box.x_mm),
            line_spacing_times=box.line_spacing,
            ruled_mm=design.ruling_mm if design.ruling == "ruled" else None,
            squared_mm=design.ruling_mm if design.ruling == "squared" else None,
            size_mm=None if design.ruling == "squared" else box.size_mm,
            **box.model_dump(include={"align", "valign", "vertical"}),
        )
    return template, options


def _template(design: Design) -> penbot.Template:
    if (design.flows or design.ruling != "plain") and len(design.boxes) == 1 and design.boxes[0].svg is None:
        return penbot.Template(text=design.boxes[0].text)
    return penbot.Template(paper=_paper(design), boxes=tuple(map(_box, design.boxes)))


def _box(box: Box) -> penbot.Box:
    keys = {"name", "x_mm", "y_mm", "width_mm", "height_mm", "align", "valign"}
    if box.svg is None:
        return penbot.Box(**box.model_dump(include=keys | {"text", "size_mm", "line_spacing", "vertical", "pen"}))
    keys |= {"hatch_mm", "own_pens" if box.own_pens else "pen"}
    return penbot.Box(svg=penbot.kept_file(box.svg.key), **box.model_dump(include=keys))


def _paper(design: Design) -> str:
    return f"{design.width_mm}x{design.height_mm}mm"
