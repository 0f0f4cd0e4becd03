"""A table of text with named columns."""

import difflib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

from penbot.errors import BadInput

_IGNORED_IN_NAMES = re.compile(r"[\s_\-\u00ad\u200b-\u200f\ufeff]")
_NAMES_LISTED = 12


def field_key(name: str) -> str:
    """What is compared when a field meets a heading: `First Name`, `first_name` and `FirstName` are one."""
    return _IGNORED_IN_NAMES.sub("", unicodedata.normalize("NFKC", name).casefold())


def listed(names: list[str]) -> str:
    """Names for a message, cut short where a file has very many or very long ones."""
    return ", ".join(repr(name[:40]) for name in names[:_NAMES_LISTED]) + " and more" * (len(names) > _NAMES_LISTED)


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # 1 for the first row of data
    line: int  # the row's number in a spreadsheet program
    cells: tuple[str, ...]  # one a column, as the sheet shows it
    problems: Mapping[int, str] = field(default_factory=dict)  # by column index: why that cell must not be written
    misshapen: str = ""  # why none of its cells can be trusted; `problems` then has it for each


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    notes: tuple[str, ...] = ()  # sentences for the user: what was left out, and what was assumed

    def column(self, field: str) -> int:
        """The index of the column that fills this field."""
        key = field_key(field)
        found = [index for index, heading in enumerate(self.columns) if heading and field_key(heading) == key]
        if not found:
            headings = {field_key(heading): heading for heading in self.columns if heading}
            near = " or ".join(repr(headings[match]) for match in difflib.get_close_matches(key, headings, n=2))
            raise BadInput(
                f"{self.name} has no column {field!r}; its columns are {listed(list(headings.values()))}. "
                + (f"Did you mean {near}?" if near else "Rename the field or the column.")
            )
        if any(row.cells[index] != row.cells[found[0]] for index in found[1:] for row in self.rows):
            raise BadInput(
                f"{self.name} has {len(found)} different columns named {field!r} "
                f"(columns {', '.join(str(index + 1) for index in found)}). Rename all but one."
            )
        return found[0]
