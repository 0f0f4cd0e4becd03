"""Which rows of a table are meant, and what is wrong with them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from penbot.errors import BadInput
from penbot.phrases import counted
from penbot.table.model import Row, Table

MOST_ROWS = 5000  # In one merge.
_RANGE = re.compile(r"(\d{1,9})?(-)?(\d{1,9})?", re.ASCII)


@dataclass(frozen=True)
class RowProblem:
    row: int
    line: int  # The row's number in a spreadsheet program.
    column: str | None  # None if no one cell is to blame.
    sentence: str

    def __str__(self) -> str:
        column = "" if self.column is None else f", column {self.column!r}"
        return f"row {self.row} (line {self.line}){column}: {self.sentence}"


class BadRows(BadInput):
    """Every problem of every row, so that one visit to the spreadsheet mends them all."""

    def __init__(self, name: str, problems: Sequence[RowProblem]) -> None:
        self.problems, count = tuple(problems), len({problem.row for problem in problems})
        remedy = "Mend the cells, or leave the rows out with --rows."
        heading = f"{counted(count, 'row')} of {name} can't be written. {remedy}"
        super().__init__("\n  ".join([heading, *map(str, problems)]))


def choose_rows(table: Table, rows: str | Iterable[int] | None) -> list[Row]:
    """In the table's order, and each once however often it is named."""
    if not table.rows:
        raise BadInput(f"{table.name} has no rows under its header. Add some, or check that it has a header.")
    last = table.rows[-1].number
    if rows is None:
        spans = [(1, last)]
    elif isinstance(rows, str):
        spans = [_span(part, last) for part in re.sub(r"\s*[-–]\s*", "-", rows).replace(",", " ").split()]
    else:
        spans = [(number, number) for number in rows]
    for number in (end for span in spans for end in span):
        if not 1 <= number <= last:
            raise BadInput(
                f"{table.name} has no row {number}: its rows are 1 to {last}, counted from under the header."
            )
    wanted = {number for first, end in spans for number in range(first, end + 1)}
    chosen = [row for row in table.rows if row.number in wanted]
    if not chosen:
        raise BadInput("No rows are named. Give them as 1-10,15,20-.")
    if len(chosen) > MOST_ROWS:
        raise BadInput(
            f"{len(chosen):,} rows are over the limit of {MOST_ROWS:,} for one merge. Take some with --rows."
        )
    return chosen


def _span(text: str, last: int) -> tuple[int, int]:
    if not (found := _RANGE.fullmatch(text)) or not (found[1] or found[3]) or (found[3] and not found[2]):
        raise BadInput(f"{text!r} is no range of rows. Give them as 1-10,15,20-.")
    first = int(found[1] or 1)
    end = int(found[3] or max(last, first)) if found[2] else first
    if end < first:
        raise BadInput(f"The rows {text} run backwards. Give them as {end}-{first}.")
    return first, end
