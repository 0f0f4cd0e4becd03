"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

from penbot.errors import BadInput
from penbot.table.grid import HEAD_LINES, Line, check_size, find_header, matches, name_lines, table_of, tidy
from penbot.table.model import Table

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # In a file of one column, a comma is text.
_HEAD_CHARACTERS = 200_000
_DECLARED = re.compile(r'"?sep=([^\r\n"])"?[,;\t ]*(?:\r\n?|\n)', re.IGNORECASE)
_FENCE = re.compile(r"\A```\w*(?=[\r\n])|(?<=\n)```\s*\Z")  # Round a table that was pasted from a chat or a wiki
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # How exporters shield 01234 from a spreadsheet program


def delimited_table(text: str, name: str, keys: frozenset[str], notes: list[str]) -> Table:
    check_size(text.count("\n"), name)
    text = _FENCE.sub("", text)
    if declared := _DECLARED.match(text):
        text, separator = text[declared.end() :], declared[1]
    else:
        head = text.lstrip()[:_HEAD_CHARACTERS]
        separator = max(_NO_SEPARATOR + _SEPARATORS, key=lambda candidate: _fit(head, candidate, name, keys))
    lines = list(_lines(text, separator, name, strict=True))
    if not lines:
        raise BadInput(f"{name} is empty. It needs a row of column names, and the rows under it.")
    header = find_header(lines, keys)
    width = len(lines[header].cells)
    check_size(width * (len(lines) - header), name)
    body = lines[header + 1 :]
    for line in body:
        line.misshapen = _misshapen(line.cells, width, separator)
    doubts = _doubts([line for line in body if not line.misshapen], lines[header].cells, separator)
    return table_of(lines, header, name, [*notes, *(f"{name}: {doubt}" for doubt in doubts)])


def _misshapen(cells: list[str], width: int, separator: str) -> str:
    """Why the row's cells can't be matched to the columns, if they can't."""
    if any(cells[width:]):
        return f"The row has more cells than the header's {width}. Put quotes round any that holds {separator!r}."
    if len(cells) < width and _hides_rows(cells, width, separator):
        return "Quotation marks make one cell of several, or of several rows. Take out those that don't belong."
    return ""


def _hides_rows(cells: list[str], width: int, separator: str) -> bool:
    """Without its quotes, it would be one or more whole rows."""
    return any(separator in cell for cell in cells) and all(
        part.count(separator) == width - 1 for part in separator.join(cells).split("\n")
    )


def _doubts(body: list[Line], columns: list[str], separator: str) -> Iterator[str]:
    """Rows that a sound file may have, but that a stray separator, line break or quotation mark also gives."""
    width, usual = len(columns), Counter(len(line.cells) for line in body).most_common(1)
    named = max((index + 1 for index, heading in enumerate(columns) if heading), default=width)
    if joined := [line.number for line in body if _hides_rows(line.cells, width, separator)]:
        yield f"a cell on {name_lines(joined)} may hold whole rows. Look for a stray quotation mark."
    shifted = [
        line.number
        for line in body
        if any(line.cells[named:]) or (len(line.cells) > max(width, usual[0][0]) and line.cells[width - 1])
    ]
    if shifted:
        yield f"cells on {name_lines(shifted)} reach past the named columns. Look for a {separator!r} without quotes."
    halves = [
        first.number
        for first, second in pairwise(body)
        if len(first.cells) + len(second.cells) == width + 1 and max(len(first.cells), len(second.cells)) < width
    ]
    if halves:
        yield f"a line break without quotes may have cut the row on {name_lines(halves)} in two. Each half is a row."


def _fit(head: str, separator: str, name: str, keys: frozenset[str]) -> tuple[int, bool, int, int]:
    """How well a separator explains the file: by the fields that it finds, then by rows as wide as their header."""
    try:
        lines = list(islice(_lines(head, separator, name, strict=False), HEAD_LINES))
    except BadInput:
        lines = []
    if not lines:
        return 0, False, 0, 0
    index = find_header(lines, keys)
    width = len(lines[index].cells)
    even = sum(len(line.cells) == width for line in lines[index:])
    return matches(lines[index], keys), width > 1 and (even > 1 or matches(lines[index], keys) > 0), even, width


def _lines(text: str, separator: str, name: str, *, strict: bool) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    number = count = 0
    try:
        for number, record in enumerate(reader, 1):
            count += len(record) or 1
            check_size(count, name)
            cells = [tidy(kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell) for cell in record]
            if any(cells):
                yield Line(number, cells)
    except csv.Error as error:
        raise BadInput(
            f"{name}, line {number + 1}: a cell is too long, or its quotation mark is not closed at its end. "
            'Put quotes round the whole cell, and double those inside it: "Ann ""Bee"" Cole".'
        ) from error
