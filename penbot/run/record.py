"""The record of a merge: a CSV file that says which rows are on paper, and what the check made of them.

It is read as any spreadsheet is, so it still counts after its owner has saved it from Excel.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from penbot.errors import BadInput
from penbot.files import read_bytes, write_all
from penbot.run.state import make_folder, state_folder
from penbot.table.reading import LIMIT_BYTES, parse_table

_FORMAT = "1"
_STATUSES = ("waiting", "begun", "written")
_FORMULA_STARTS = ("=", "+", "-", "@")


class Entry(NamedTuple):
    """One line of the file."""

    row: str
    line: str
    page: str
    label: str
    status: str
    check: str  # pass, fail, unverified, or empty
    faults: str
    time: str
    paper: str
    seed: str
    key: str
    format: str = _FORMAT


Entries = dict[tuple[str, str], Entry]  # By paper and key, so that a rehearsal never counts for a real sheet.


def read_record(path: Path) -> Entries:
    content = read_bytes(path, LIMIT_BYTES) if path.exists() else b""
    if not content or re.sub(rb"[^a-z]", b"", content[:1000].lower()) == "".join(Entry._fields).encode():
        return {}  # Its owner may have emptied it, or left only the header.
    try:
        table = parse_table(content, str(path), Entry._fields)
        columns = [table.column(name) for name in Entry._fields]
    except BadInput as error:
        raise BadInput(f"{path} is there already, and is no record of a merge. Move it, or name another.") from error
    entries = [Entry(*(row.cells[column] for column in columns)) for row in table.rows]
    if any(re.fullmatch(r"[2-9]|[1-9][0-9]+", entry.format) for entry in entries):
        raise BadInput(f"{path} is the record of a later penbot. Upgrade penbot.")
    entries = [one._replace(status=one.status.lower(), paper=one.paper.lower(), key=one.key.lower()) for one in entries]
    for row, entry in zip(table.rows, entries, strict=True):
        if entry.status not in _STATUSES:
            raise BadInput(f"Line {row.line} of {path} has the status {entry.status!r}: give {', '.join(_STATUSES)}.")
    return {(entry.paper, entry.key): entry for entry in entries}


@contextmanager
def amending(path: Path) -> Iterator[Entries]:
    """Two machines may share a list, and so its record."""
    with ExitStack() as held:
        with suppress(BadInput, OSError):  # With no state folder, only the simulator runs.
            held.enter_context(FileLock(make_folder(state_folder("jobs")) / "records.lock"))
        yield (entries := read_record(path))
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(Entry._fields)
        for entry in sorted(entries.values(), key=lambda one: (one.paper, one.row.zfill(9), one.page.zfill(9))):
            writer.writerow("'" * cell.startswith(_FORMULA_STARTS) + cell for cell in entry)
        make_folder(path.parent)
        try:
            write_all({path: text.getvalue().encode("utf-8-sig")})  # Without the mark, Excel spoils the accents.
        except BadInput as error:
            raise BadInput(
                f"Can't write the record {path}. Close it in other programs or make room, and run the command again."
            ) from error
