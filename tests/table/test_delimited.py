import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from penbot.errors import BadInput
from penbot.table.reading import parse_table, read_table

CLEAN = "name,street,zip\nJosé Lee,1 Oak St,01234\nZoë Müller,Hauptstraße 3,99999\n"
ROWS = [["José Lee", "1 Oak St", "01234"], ["Zoë Müller", "Hauptstraße 3", "99999"]]
FIELDS = ["name", "street", "zip"]


def table(content, wanted=FIELDS, **options):
    return parse_table(content.encode() if isinstance(content, str) else content, "list.csv", wanted, **options)


def values(content, wanted=FIELDS, **options):
    found = table(content, wanted, **options)
    return [[row.cells[found.column(field)] for field in wanted] for row in found.rows]


SAVED = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")},
    **{repr(mark): CLEAN.replace(",", mark) for mark in (";", "\t", "|", ", ")},
    **{repr(end): CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n,,\n", ",,\n")},
    "declared": "sep=:\r\n" + CLEAN.replace(",", ":"),
    "title": "Cards, winter, by town, all of them\n\n" + CLEAN.replace(",", ";"),
    "title like a field": "Name\n" + CLEAN,
    "capitals": CLEAN.replace("name,street", " NAME ,Street"),
    "shielded": CLEAN.replace("01234", '="01234"'),
    "decomposed": CLEAN.replace("é", "e\u0301"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "header again": CLEAN.replace("Zoë", "Name,Street,Zip\nZoë"),
    "total": CLEAN + "Total,,2\n",
    "units": CLEAN.replace("zip\n", "zip\n,,(5 digits)\n"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_the_way_of_saving_changes_nothing(content):
    assert values(content) == ROWS


CELL = st.text('ab,;"\n\t|é ', max_size=6).map(lambda text: f"x{text}y")


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.lists(CELL, min_size=3, max_size=3), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_cells_survive_any_separator(rows, separator):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([FIELDS, *rows])
    assert values(out.getvalue()) == rows


def test_rows_are_numbered_from_one_and_lines_as_a_spreadsheet_would():
    found = table('Title\n\nname,street\nAnn,"a\r\nb"\n\nBob\n')
    assert [(row.number, row.line, row.cells) for row in found.rows] == [(1, 4, ("Ann", "a\nb")), (2, 6, ("Bob", ""))]


def test_the_header_is_found_without_fields():
    assert table("Winter cards\n" + CLEAN.replace(",", ";"), []).columns == tuple(FIELDS)


@pytest.mark.parametrize("title", ["", "Guests, by table\n"])
def test_in_one_column_a_comma_is_text(title):
    assert values(title + 'name\nLee, Ann\n"Cole, Bo"\nA; B\n', ["name"]) == [["Lee, Ann"], ["Cole, Bo"], ["A; B"]]


def test_a_row_with_too_many_cells_is_trusted_in_no_column():
    rows = table(CLEAN + "Lee, Ann,2 Mill Lane,12345\n").rows
    assert [sorted(row.problems) for row in rows] == [[], [], [0, 1, 2]]


@pytest.mark.parametrize("cell", ["#N/A", "#REF!", "########", "JosÃ©", "Oâ€™Brien"])
def test_a_spoilt_cell_is_a_problem_of_its_column(cell):
    assert list(table(f"name,street\nSÃO JOÃO #5,{cell}\n").rows[0].problems) == [1]


def test_what_is_left_out_or_doubtful_is_said():
    assert "line 4 (a total)" in table(CLEAN + "Total,,2\n").notes[0]
    assert "line 5 may be a footnote" in table(CLEAN + "\nExported today\n").notes[0]
    assert "line 2 is shorter" in table(CLEAN.replace("01234", "1234")).notes[0]
    assert table(CLEAN).notes == ()
    assert len(table(CLEAN + "Total,2 Place Jean Millier,92400\n").rows) == 3


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Michèle Peña", "Søren Ågård", "François O’Brien"]),
        ("cp1250", ["Łukasz Wałęsa", "Małgorzata Dąbrowska"]),
        ("cp1251", ["Иван Петров", "Анна Смирнова"]),
        ("gbk", ["王小明", "李华", "北京市"]),
    ],
)
def test_code_pages_are_told_by_their_letters(encoding, names):
    found = table("\n".join(["name", *names]).encode(encoding))
    assert [row.cells[0] for row in found.rows] == names
    assert "--encoding" in found.notes[0]


def test_an_unclear_encoding_is_asked_for():
    content = "name,city\nNiccolò Lee,Springfield\n".encode("cp1252")
    with pytest.raises(BadInput, match="'Niccolò' with --encoding cp1252"):
        table(content)
    assert values(content, ["name"], encoding="cp1252") == [["Niccolò Lee"]]


@pytest.mark.parametrize(
    ("name", "encoding"), [("John Dvořák", "cp1250"), ("Łukasz Lee", "cp1250"), ("José", "mac_roman")]
)
def test_one_foreign_name_is_not_taken_for_western(name, encoding):
    content = f"name,city\n{name},Springfield\nAnn Cole,Ely\n".encode(encoding)
    try:
        assert values(content, ["name"])[0] == [name]
    except BadInput as error:
        assert "--encoding" in str(error)


def test_columns_are_found_by_loose_names():
    found = table("First Name,Straße,town,Town,note,Note\nAnn,a,Ely,Ely,x,y\n", [])
    assert [found.column(field) for field in ("first_name", "STRASSE", "town")] == [0, 1, 2]
    with pytest.raises(BadInput, match="Did you mean 'First Name'"):
        found.column("frist name")
    with pytest.raises(BadInput, match="2 different columns"):
        found.column("note")


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "is empty"),
        ("name,street\n", {}, "no rows"),
        ('name,street\nAnn,"1 Oak\nBob,"2 Elm"\n', {}, "line 2.*quotation mark"),
        ("name\n" + "a" * 200_000, {}, "too long"),
        ("name" + "," * 2000 + "\n" + "a\n" * 600, {}, "limit of 1,000,000 cells"),
        (CLEAN + "\0", {}, "NUL"),
        ("<html><table>", {}, "not CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", {}, r"\.xls"),
        (CLEAN, {"encoding": "klingon"}, "no encoding"),
        (CLEAN, {"encoding": "ascii"}, "not ascii"),
        (CLEAN, {"sheet": "One"}, "no sheets"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_cause(content, options, cause):
    with pytest.raises(BadInput, match=cause):
        table(content, **options)


def test_the_content_tells_the_type(tmp_path):
    (tmp_path / "list.xls").write_bytes(CLEAN.replace(",", "\t").encode("utf-16"))
    assert [list(row.cells) for row in read_table(tmp_path / "list.xls").rows] == ROWS
