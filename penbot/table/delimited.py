"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from penbot.errors import BadInput
from penbot.table.grid import HEAD_LINES, Line, check_size, find_header, matches, table_of, tidy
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
    for line in lines[header + 1 :]:
        if any(line.cells[width:]):
            # Any cell may be the one that was split, so none of them can be trusted.
            problem = (
                f"The row has more cells than the header's {width}. Put quotes round any that holds {separator!r}."
            )
            line.problems = dict.fromkeys(range(width), problem)
    return table_of(lines, header, name, notes)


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
