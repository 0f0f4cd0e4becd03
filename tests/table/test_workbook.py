import io
from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from penbot.errors import BadInput
from penbot.table import workbook
from penbot.table.reading import parse_table


def book_of(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book, old=b"", new=b""):
    """The file, with one change to its first sheet that openpyxl would not make."""
    plain, out = io.BytesIO(), io.BytesIO()
    book.save(plain)
    with ZipFile(plain) as source, ZipFile(out, "w", ZIP_DEFLATED) as target:
        for member in source.namelist():
            content = source.read(member)
            if member.endswith("sheet1.xml"):
                assert old in content
                content = content.replace(old, new, 1)
            target.writestr(member, content)
    return out.getvalue()


def table(content, **options):
    return parse_table(content, "list.xlsx", ["name", "city"], **options)


def cells(found):
    return [row.cells for row in found.rows]


@pytest.mark.parametrize("mac", [False, True])
def test_cells_are_as_the_sheet_shows_them(mac):
    book = book_of(["Cards"], [], ["Name", "Zip", "Day", "Paid"], ["A_x000D_\nB", 501, date(2024, 3, 5), True])
    book.active["B4"].number_format = "00000"
    book.active["C4"].number_format = "d mmmm yyyy"
    if mac:
        book.epoch = CALENDAR_MAC_1904
    (row,) = table(saved(book)).rows
    assert (row.number, row.line, row.cells[:2], row.cells[3]) == (1, 4, ("A\nB", "00501"), "TRUE")
    assert row.cells[2] == "5 March 2024"


@pytest.fixture(autouse=True)
def plain_region(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")


@pytest.mark.parametrize(("region", "text"), [("C", "3/5/2024"), ("en_GB.UTF-8", "05/03/2024")])
def test_a_default_date_follows_the_computer_and_says_so(monkeypatch, region, text):
    monkeypatch.setenv("LC_ALL", region)
    book = book_of(["name"], [date(2024, 3, 5)])
    book.active["A2"].number_format = "mm-dd-yy"  # openpyxl's name for the default
    found = table(saved(book))
    assert cells(found) == [(text,)]
    assert "region" in found.notes[0]


def test_errors_and_uncalculated_formulas_are_problems_but_stored_results_are_not():
    book = book_of(["name", "city", "a", "b", "c"], ["Ann", "#N/A", "=1+1", 1e9, "X"])
    book.active["D2"].number_format = "yyyy"
    stored = b'<c r="F2"><f>1+2</f><v>3</v></c><c r="G2" t="str"><f>""</f><v/></c></row></sheetData>'
    book.active["F1"], book.active["G1"] = "sum", "blank"
    (row,) = table(saved(book, b"</row></sheetData>", stored)).rows
    assert sorted(row.problems) == [1, 2, 3]
    assert row.cells[5:] == ("3", "")


def test_hidden_rows_are_left_out_and_named():
    book = book_of(["name"], ["Ann"], ["Bob"], ["Cy"])
    book.active.row_dimensions[3].hidden = True
    found = table(saved(book))
    assert [(row.number, row.line, *row.cells) for row in found.rows] == [(1, 2, "Ann"), (2, 4, "Cy")]
    assert "line 3 (hidden" in found.notes[0]


def test_a_merged_cell_belongs_to_each_of_its_rows_however_far_it_reaches():
    book = book_of(["name", "city"], ["Ann", "Ely"], ["Bob"])
    merged = b'</sheetData><mergeCells><mergeCell ref="B2:XFD1048576"/></mergeCells>'
    assert cells(table(saved(book, b"</sheetData>", merged))) == [("Ann", "Ely"), ("Bob", "Ely")]


def test_the_sheet_is_found_by_the_fields_and_then_by_which_was_open():
    book = book_of(["Read me"], ["first"])
    for title in "2023", "2024", "Old":
        sheet = book.create_sheet(title)
        sheet.append(["name"])
        sheet.append([title])
    book["Old"].sheet_state = "hidden"
    assert cells(table(saved(book))) == [("2023",)]
    book.active = 2
    content = saved(book)
    assert cells(table(content)) == [("2024",)]
    assert "not '2023'." in table(content).notes[0]
    assert cells(table(content, sheet="old")) == [("Old",)]
    with pytest.raises(BadInput, match=r"no sheet 'New'.*'2024'"):
        table(content, sheet="New")


def test_damaged_and_oversized_workbooks_are_refused(monkeypatch):
    book = book_of(["name"], ["Ann"])
    entities = b'<!DOCTYPE w [<!ENTITY a "b">]><worksheet'
    for content in saved(book)[:900], saved(book, b"</row>"), saved(book, b"<worksheet", entities):
        with pytest.raises(BadInput, match="damaged"):
            table(content)
    far = b"".join(b'<row r="%d"><c r="XFD%d"><v>1</v></c></row>' % (row, row) for row in range(3, 70))
    with pytest.raises(BadInput, match="1,000,000 cells"):
        table(saved(book, b"</sheetData>", far + b"</sheetData>"))
    monkeypatch.setattr(workbook, "LIMIT_TAGS", 10_000)
    with pytest.raises(BadInput, match="10,000 XML tags"):
        table(saved(book, b"</row>", b"</row>" + b"<a/>" * 10_000))
    monkeypatch.setattr(workbook, "LIMIT_UNPACKED_BYTES", 100_000)
    with pytest.raises(BadInput, match="unpacks"):
        table(saved(book, b"</row>", b"</row>" + b" " * 100_000))


def test_an_opendocument_file_is_named():
    out = io.BytesIO()
    with ZipFile(out, "w") as archive:
        archive.writestr("content.xml", "<a/>")
    with pytest.raises(BadInput, match="OpenDocument"):
        table(out.getvalue())
