"""Workbooks (.xlsx): which worksheet holds the table."""

import io
import warnings
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from openpyxl import load_workbook

from penbot.errors import BadInput
from penbot.table.grid import Line, find_header, matches, table_of
from penbot.table.model import Table, field_key, listed
from penbot.table.worksheet import SheetReader

LIMIT_UNPACKED_BYTES = 50_000_000
LIMIT_TAGS = 2_000_000  # What parsing costs, known before it starts. A cell has about four.

_OTHER_ARCHIVES = {"content.xml": "an OpenDocument", "Index/Document.iwa": "a Numbers", "xl/workbook.bin": "an .xlsb"}


def workbook_table(content: bytes, name: str, keys: frozenset[str], sheet: str | None) -> Table:
    try:
        _check_archive(content, name)
        with warnings.catch_warnings(action="ignore"):  # They are about what would be lost in saving.
            book = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
            reader = SheetReader(book, name)
            sheets = {page.title: lines for page in _candidates(book, name, sheet) if (lines := reader.lines(page))}
            open_title = getattr(book.active, "title", "")
    except BadInput:
        raise
    except Exception as error:  # openpyxl, zipfile and zlib raise a dozen unrelated types on a damaged file.
        raise BadInput(
            f"{name} is damaged, or is not a workbook. Open it and save it again as .xlsx or CSV."
        ) from error
    if not sheets:
        raise BadInput(f"{name} shows no cells{f' on sheet {sheet!r}' if sheet else ''}. Name a sheet with --sheet.")

    headers = {title: find_header(lines, keys) for title, lines in sheets.items()}
    fits = {title: _fit(sheets[title], header, keys) for title, header in headers.items()}
    best = [title for title, fit in fits.items() if fit == max(fits.values())]
    title = open_title if open_title in best else best[0]
    notes = [
        f"{name}: column {heading[:40]!r} follows this computer's region {example}. "
        "For another region, set LC_ALL, as in LC_ALL=en_GB."
        for column, heading in enumerate(sheets[title][headers[title]].cells)
        if (example := reader.regional[title].get(column)) and (field_key(heading) in keys or not keys)
    ]
    if len(best) > 1:
        others = listed([other for other in best if other != title])
        notes.append(f"{name}: read sheet {title!r}, not {others}. Choose another with --sheet.")
    return table_of(sheets[title], headers[title], name if len(sheets) == 1 else f"{name} (sheet {title!r})", notes)


def _fit(lines: list[Line], header: int, keys: frozenset[str]) -> tuple[int, bool]:
    return matches(lines[header], keys), header + 1 < len(lines)


def _check_archive(content: bytes, name: str) -> None:
    with ZipFile(io.BytesIO(content)) as archive:
        for mark, kind in _OTHER_ARCHIVES.items():
            if mark in archive.namelist():
                raise BadInput(f"{name} is {kind} file, which penbot does not read. Save it as .xlsx or CSV.")
        members = archive.infolist()
        if sum(member.file_size for member in members) > LIMIT_UNPACKED_BYTES:
            limit = f"{LIMIT_UNPACKED_BYTES / 1e6:g} MB"
        elif sum(_count_tags(archive, member) for member in members) > LIMIT_TAGS:
            limit = f"{LIMIT_TAGS:,} XML tags"
        else:
            return
    raise BadInput(f"{name} unpacks to over the limit of {limit}. Save the sheet that you need as CSV.")


def _count_tags(archive: ZipFile, member: ZipInfo) -> int:
    """In small reads, so that a member which understates its size fails its checksum before it fills the memory."""
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError(member.compress_type)  # No workbook uses the others, and zipfile can't bound them.
    with archive.open(member) as source:
        return sum(chunk.count(b"<") for chunk in iter(lambda: source.read(1 << 16), b""))


def _candidates(book: Any, name: str, sheet: str | None) -> list[Any]:
    if not book.worksheets:
        raise BadInput(f"{name} has no worksheet, or is in the Strict Open XML format. Save it as a plain .xlsx.")
    if sheet is None:
        return [page for page in book.worksheets if page.sheet_state == "visible"]
    named = [page for page in book.worksheets if page.title == sheet]
    named = named or [page for page in book.worksheets if field_key(page.title) == field_key(sheet)]
    if not named:
        raise BadInput(f"{name} has no sheet {sheet!r}. Choose one of {listed(book.sheetnames)}.")
    return named[:1]
