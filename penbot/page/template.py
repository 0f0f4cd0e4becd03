"""Templates: plain text with {{fields}}, or a layout of boxes on a sheet. docs/layouts.md describes each key."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from penbot.errors import BadInput
from penbot.files import read_bytes, read_text
from penbot.grammar.style import RANGES
from penbot.grammar.writer import RANDOM_HAND, hand_names
from penbot.machine.catalogue import Table, parse_toml
from penbot.page.fields import Wording
from penbot.page.plain_text import plain_text
from penbot.page.setup import PageSetup
from penbot.page.text import LINE_END
from penbot.page.units import parse_length_mm

FORMAT = 1
MOST_BOXES = 100
_LIMIT_BYTES, _LIMIT_SVG_BYTES = 1_000_000, 20_000_000
_LEAST_SIDE_MM = 2
_MARKED_UP = (".svg", ".rtf", ".html", ".htm", ".json", ".docx", ".odt", ".pdf")
_LAYOUT_BOX = re.compile(r"^\[\[box]]", re.MULTILINE)  # Notepad adds .txt to a name, and Windows hides it.
_TEXT_KEYS = ("size_mm", "least_size_mm", "line_spacing", "wrap", "vertical")


def _in_mm(length: object) -> object:
    try:
        return parse_length_mm(length) if isinstance(length, str) else length
    except BadInput as error:
        raise ValueError(str(error).rstrip(".")) from error


_Length = Annotated[float, BeforeValidator(_in_mm)]


class _Part(Table):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Box(_Part):
    """A place on the sheet, from its top left corner, for a text or a drawing. None leaves a choice to the job."""

    name: str | None = Field(default=None, min_length=1, max_length=60)
    x_mm: _Length = Field(ge=0)
    y_mm: _Length = Field(ge=0)
    width_mm: _Length = Field(ge=_LEAST_SIDE_MM)
    height_mm: _Length = Field(ge=_LEAST_SIDE_MM)
    text: str | None = None
    svg: bytes | None = Field(default=None, repr=False, max_length=_LIMIT_SVG_BYTES)
    align: Literal["left", "center", "centre", "right"] = "left"
    valign: Literal["top", "middle", "bottom"] = "top"
    size_mm: _Length | None = Field(default=None, ge=0.5, le=500)
    least_size_mm: _Length | None = Field(default=None, ge=0.5, le=500)
    line_spacing: float | None = Field(default=None, ge=0.5, le=20)
    wrap: Literal["auto", "freely", "last", "never"] = "auto"
    vertical: bool = False
    hand: str | None = None
    variety: float | None = Field(default=None, ge=0, le=1)
    joining: float | None = Field(default=None, ge=0, le=1)
    slant_deg: float | None = Field(default=None, ge=RANGES["slant_deg"][0], le=RANGES["slant_deg"][1])
    pen: Annotated[int, Field(ge=1, le=MOST_BOXES)] | Annotated[str, Field(pattern=r"\S", max_length=60)] | None = None
    own_pens: bool = False
    hatch_mm: _Length | None = Field(default=None, ge=0.05)

    @model_validator(mode="after")
    def _holds_one_thing(self) -> Self:
        if (self.text is None) == (self.svg is None):
            raise ValueError("give either `text` or `svg`")
        for key in _TEXT_KEYS if self.text is None else ("hatch_mm", "own_pens"):
            if getattr(self, key) != Box.model_fields[key].default:
                raise ValueError(f"`{key}` has no use in a box of {'SVG' if self.text is None else 'text'}")
        if self.own_pens and self.pen:
            raise ValueError("give either `pen` or `own_pens`")
        if self.least_size_mm and self.size_mm and self.least_size_mm > self.size_mm:
            raise ValueError("`least_size_mm` is above `size_mm`")
        return self


class Template(_Part):
    """Either `text`, which takes its page from the job, or `paper` and `boxes`."""

    model_config = ConfigDict(populate_by_name=True)

    format: Literal[1] = 1
    text: str | None = None
    paper: str | None = None
    landscape: bool = False
    boxes: tuple[Box, ...] = Field(default=(), validation_alias="box", max_length=MOST_BOXES)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.text is not None:
            if self.boxes or self.paper or self.landscape:
                raise BadInput("A layout's `text` belongs in a [[box]].")
            Wording(self.text)
            return self
        if not (self.boxes and self.paper):
            raise BadInput("A layout needs `paper`, and at least one [[box]].")
        sheet = PageSetup(self.paper, landscape=self.landscape).sheet
        for index, box in enumerate(self.boxes):
            try:
                Wording(box.text or "")
            except BadInput as error:
                raise BadInput(f"In {self.label(index)}: {error}") from error
            if max(box.x_mm + box.width_mm - sheet.width_mm, box.y_mm + box.height_mm - sheet.height_mm) > 1e-6:
                raise BadInput(
                    f"The sheet is {sheet.width_mm:g} × {sheet.height_mm:g} mm, but {self.label(index)} reaches to "
                    f"{box.x_mm + box.width_mm:g}, {box.y_mm + box.height_mm:g} mm. Move it, or make it smaller."
                )
            if box.name and any(other.name == box.name for other in self.boxes[:index]):
                raise BadInput(f"Two boxes are named {box.name!r}. Rename one.")
        return self

    @property
    def fields(self) -> tuple[str, ...]:
        """Their names, each once, as it is first spelt."""
        names: dict[str, str] = {}
        for text in self.text, *(box.text for box in self.boxes):
            for field in Wording(text or "").fields:
                names.setdefault(field.key, field.name)
        return tuple(names.values())

    def label(self, index: int) -> str:
        """A box, for a message."""
        name = self.boxes[index].name
        return f"box {name!r}" if name else f"box {index + 1}"

    def to_json(self) -> str:
        return self.model_dump_json(exclude_none=True)

    @classmethod
    def from_json(cls, content: str | bytes) -> "Template":
        """No file is read for it, so a box's hand must be a shipped one."""
        try:
            template = cls.model_validate_json(content)
        except ValidationError as error:
            raise BadInput(_complaint(error)) from error
        for box in template.boxes:
            if box.hand:
                _hand(box.hand, None)
        return template


def load_template(path: str | Path) -> Template:
    """A .toml file is a layout, and any other is plain text. A layout's files are found from its own folder."""
    path = Path(path)
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise BadInput(f"{path} is a spreadsheet. Name the template first, and then the data.")
    if path.suffix.lower() in _MARKED_UP:
        raise BadInput(f"{path} is no template. Give plain text, or a .toml layout, whose boxes may hold SVG.")
    return parse_template(read_text(path, _LIMIT_BYTES, or_utf16=True), str(path), path.parent)


def parse_template(text: str, name: str = "template.txt", folder: Path | None = None) -> Template:
    """Without a folder, a layout may name no files."""
    try:
        text = plain_text(text, "It")
        if name.lower().endswith(".toml"):
            return _layout(text, folder)
        if _LAYOUT_BOX.search(text):
            raise BadInput("It is a layout, so its name must end in .toml. Rename it.")
        return Template(text=LINE_END.sub("\n", text).rstrip())  # The same, whichever editor saved it.
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from error


def _layout(text: str, folder: Path | None) -> Template:
    try:
        table = parse_toml(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"It is not valid TOML: {error}.") from error
    if "format" not in table:
        raise BadInput(f"It states no version. Start it with `format = {FORMAT}`.")
    if table["format"] != FORMAT:
        raise BadInput(f"It has format {table['format']!r}, but this penbot reads {FORMAT}. Write `format = {FORMAT}`.")
    if not isinstance(boxes := table.get("box", []), list):
        raise BadInput("Start each box with [[box]], in double brackets.")
    for box in boxes[:MOST_BOXES]:
        if isinstance(box, dict):
            _fetch_files(box, folder)
    try:
        return Template.model_validate(table)
    except ValidationError as error:
        raise BadInput(_complaint(error)) from error


def _fetch_files(box: dict[str, Any], folder: Path | None) -> None:
    if isinstance(hand := box.get("hand"), str):
        box["hand"] = _hand(hand, folder)
    if isinstance(svg := box.get("svg"), str) and svg.lstrip().startswith("<"):
        box["svg"] = svg.lstrip().encode()  # As a string, it would be taken for base64.
    elif isinstance(svg, str):
        if folder is None:
            raise BadInput(f"It names the file {svg!r}, but has no folder to find it in. Give the SVG's own text.")
        box["svg"] = read_bytes(folder / svg.replace("\0", ""), _LIMIT_SVG_BYTES)


def _hand(hand: str, folder: Path | None) -> str:
    if hand.lower() in (names := (*hand_names(), RANDOM_HAND)):
        return hand
    if folder is None or not (folder / hand).is_file():
        raise BadInput(f"There is no hand {hand!r}. Name {'a hand file, or ' * bool(folder)}one of {', '.join(names)}.")
    return str((folder / hand).resolve())


def _complaint(error: ValidationError) -> str:
    # A misspelt key also leaves one missing, and the spelling is the cause.
    problem = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    match problem["loc"]:
        case [_, int(index), *keys]:
            where = f"Box {index + 1}"
        case [*keys]:
            where = "The layout"
    key = repr(keys[0]) if keys else ""
    if problem["type"] == "extra_forbidden":
        known = ["format", "paper", "landscape", "box"] if len(problem["loc"]) == 1 else Box.model_fields
        return f"{where} has the unknown key {key}. Its keys are {', '.join(known)}."
    if problem["type"] == "missing":
        return f"{where} lacks {key}. Add it."
    reason = problem["msg"].removeprefix("Value error, ")
    return f"{where} {f'has a bad value for {key}' if key else 'is wrong'}: {reason[0].lower()}{reason[1:]}."
