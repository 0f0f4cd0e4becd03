"""Reading a table from a file of any supported type. The content tells the type, not the name."""

import re
from collections.abc import Iterable
from pathlib import Path

from penbot.errors import BadInput
from penbot.files import read_bytes
from penbot.table.decoding import decode
from penbot.table.delimited import delimited_table
from penbot.table.model import Table, field_key

LIMIT_BYTES = 20_000_000

_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_NOT_A_TABLE = re.compile(r"\s*(<\?xml|<!doctype|<html|<table|%PDF-|\{\\rtf|BEGIN:VCARD|\[\s*\{)", re.IGNORECASE)


def read_table(
    path: str | Path, wanted: Iterable[str] = (), *, sheet: str | None = None, encoding: str | None = None
) -> Table:
    """Read CSV, TSV or .xlsx. The `wanted` field names find the header row and the worksheet."""
    return parse_table(read_bytes(Path(path), LIMIT_BYTES), str(path), wanted, sheet=sheet, encoding=encoding)


def parse_table(
    content: bytes, name: str, wanted: Iterable[str] = (), *, sheet: str | None = None, encoding: str | None = None
) -> Table:
    """As `read_table`, from a file's bytes. The name is only for messages."""
    if len(content) > LIMIT_BYTES:
        raise BadInput(f"{name} is over the limit of {LIMIT_BYTES / 1e6:g} MB for a table. Split it up.")
    keys = frozenset(map(field_key, wanted)) - {""}
    if content.startswith(_ZIP):
        from penbot.table.workbook import workbook_table

        return workbook_table(content, name, keys, sheet)
    if content.startswith(_COMPOUND_FILE):
        raise BadInput(f"{name} is an old .xls workbook, or has a password. Save it as .xlsx or CSV, without one.")
    if sheet is not None:
        raise BadInput(f"{name} is not a workbook, so it has no sheets. Leave out --sheet.")
    text, notes = decode(content, name, encoding)
    if "\0" in text:
        raise BadInput(f"{name} holds NUL bytes, so it is damaged or is not text. Save it again as CSV or .xlsx.")
    if _NOT_A_TABLE.match(text):
        raise BadInput(f"{name} is not CSV, TSV or .xlsx. Open it in a spreadsheet program and save it as one of them.")
    return delimited_table(text.rstrip("\x1a"), name, keys, notes)
