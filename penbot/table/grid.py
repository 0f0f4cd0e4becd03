"""From the cells of a sheet, of any file type, to a table: find the header, and keep the rows of data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from penbot.errors import BadInput
from penbot.table.model import Row, Table, field_key

LIMIT_CELLS = 1_000_000
HEAD_LINES = 100  # The header lies among this many filled lines.

_LINE_BREAK = re.compile(r"\r\n?|[\v\x85\u2028\u2029]")
_ERROR = re.compile(
    r"#(N/A|NV|(NULL|DIV/0|VALUE|REF|NUM|SPILL|CALC|FIELD|ERROR|WERT|BEZUG|ZAHL|VALEUR)!|(NAME|NOM)\?|#{4,})|Err:5\d\d"
)
# UTF-8 that some earlier program took for Windows-1252: JosÃ©, Oâ€™Brien.
_GARBLED = re.compile(r"[ÂÃ][\xa1-\xbfŸ–œ„‰‡]|â€|\ufffd")


@dataclass(slots=True)
class Line:
    """A row of the sheet that is not empty."""

    number: int
    cells: list[str]
    problems: dict[int, str] = field(default_factory=dict)
    hidden: bool = False

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def tidy(cell: str) -> str:
    """A cell without what nobody sees in it."""
    return _LINE_BREAK.sub("\n", unicodedata.normalize("NFC", cell)).strip("\ufeff\u200b").strip()


def check_size(cells: int, name: str) -> None:
    if cells > LIMIT_CELLS:
        raise BadInput(f"{name} is over the limit of {LIMIT_CELLS:,} cells. Save the part that you need on its own.")


def matches(line: Line, keys: frozenset[str]) -> int:
    return len(keys.intersection(map(field_key, line.cells)))


def find_header(lines: Sequence[Line], keys: frozenset[str]) -> int:
    """The line that names most of the fields or, if none names any, the first that is as full as the usual one."""
    head = lines[:HEAD_LINES]
    best = max(range(len(head)), key=lambda index: (matches(head[index], keys), head[index].filled))
    if matches(head[best], keys):
        return best
    counts = Counter(line.filled for line in head)
    usual = max(counts, key=lambda filled: counts[filled] * filled)
    return next(index for index, line in enumerate(head) if line.filled >= min(usual, max(2, 0.6 * usual)))


def table_of(lines: Sequence[Line], header: int, name: str, notes: Sequence[str]) -> Table:
    columns = lines[header].cells
    check_size(len(columns) * (len(lines) - header), name)
    rows: list[Row] = []
    hidden, repeats = [], []
    for line in lines[header + 1 :]:
        cells = line.cells[: len(columns)] + [""] * (len(columns) - len(line.cells))
        if line.hidden:
            hidden.append(line.number)
        elif all(
            cell == heading or field_key(cell) == field_key(heading)
            for cell, heading in zip(cells, columns, strict=True)
        ):
            repeats.append(line.number)
        elif line.problems or any(cells):
            rows.append(Row(len(rows) + 1, line.number, tuple(cells), _spoilt(cells) | line.problems))
    left_out = [
        f"{name}: left out {_lines(numbers)} ({reason})."
        for numbers, reason in ((hidden, "hidden or filtered out"), (repeats, "the header again"))
        if numbers
    ]
    if not rows:
        remedy = "Unhide the rows, or clear the filter." if hidden else "Put the columns' names first, then the rows."
        raise BadInput(f"{name} shows no rows under its header on line {lines[header].number}. {remedy}")
    return Table(name, tuple(columns), tuple(rows), (*notes, *left_out))


def _spoilt(cells: list[str]) -> dict[int, str]:
    problems = {}
    for column, cell in enumerate(cells):
        if _ERROR.fullmatch(cell):
            problems[column] = error_problem(cell)
        elif not cell.isascii() and _GARBLED.search(cell):
            problems[column] = f"{cell[:40]!r} was garbled by a wrong encoding. Type it again, or try --encoding."
    return problems


def error_problem(shown: str) -> str:
    return f"The cell shows the error {shown}. Mend it in the spreadsheet."


def _lines(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 8} more" if len(numbers) > 8 else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:8]))}{more}"
