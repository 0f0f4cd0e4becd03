"""Reading a table from a file of any supported type."""

from collections.abc import Iterable
from pathlib import Path

from penbot.files import read_bytes
from penbot.table.delimited import delimited_table
from penbot.table.model import Table, field_key

LIMIT_BYTES = 20_000_000


def read_table(
    path: str | Path, wanted: Iterable[str] = (), *, sheet: str | None = None, encoding: str | None = None
) -> Table:
    return parse_table(read_bytes(Path(path), LIMIT_BYTES), str(path), wanted, sheet=sheet, encoding=encoding)


def parse_table(
    content: bytes, name: str, wanted: Iterable[str] = (), *, sheet: str | None = None, encoding: str | None = None
) -> Table:
    return delimited_table(content.decode(encoding or "utf-8-sig"), name, frozenset(map(field_key, wanted)), [])
