"""Lists and templates with the mistakes that would otherwise lose, double or spoil a row in silence."""

import io
from datetime import date

import pytest
from openpyxl import Workbook

import penbot
from penbot.page.template import load_template
from penbot.table.reading import parse_table

HEADER = "name,street,city\n"


def table_of(text):
    return parse_table(text.encode(), "list.csv", ["name", "street", "city"])


def merged(text, rows):
    return penbot.merge(penbot.Template(text=text), table_of(HEADER + rows), hand="print", seed=1)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Al,Flat 1,2 Rd,York", "more cells"),
        ('Al,"1 Rd,York\nBo,2 Rd,Hull"', "Quotation marks"),
        ('"Al,1 Rd,York"', "Quotation marks"),
        ("City,Name,Street", "second header"),
    ],
)
def test_a_misshapen_row_is_one_problem(rows, cause):
    with pytest.raises(penbot.BadRows) as refusal:
        merged("{{name}}\n{{city}}", f"Cy,3 Rd,Ely\n{rows}\n")
    (problem,) = refusal.value.problems
    assert (problem.row, problem.column) == (2, None) and cause in problem.sentence


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (HEADER + 'Al,",York\nBo,",Hull', "line 2 may hold whole rows"),
        (HEADER + "Al,Flat 2\n1 Rd,York\nBo,2 Rd,Hull", "line 2 in two"),
        ("name,street,city,\nAl,Flat 2,1 Rd,York\nBo,2 Rd,Hull,", "line 2 reach past"),
        ("name,street,city,x\nAl,1 Rd,Ely,\nBo,Flat 2,1 Rd,York,\nCy,2 Rd,Hull,", "line 3 reach past"),
        (HEADER + "Al,4.47912E+11,York", "lost digits"),
        ("Al,1 Rd,Ely\nBo,2 Rd,Ely\n" + HEADER + "Cy,3 Rd,Ely", "lines 1, 2 (above the header)"),
    ],
)
def test_a_doubtful_row_gets_a_note(text, doubt):
    (note,) = table_of(text).notes
    assert doubt in note


def test_a_sound_list_gets_none():
    assert not table_of("Guests\n" + HEADER + 'Al,"Flat 2,\n1 Rd",York\nBo,"2, Rd",Hull\nCy,3 Rd\n').notes


def test_a_list_is_not_lost_above_a_wider_one():
    found = table_of("name,street,city,\nAl,1 Rd,Ely,\n\nname,street,city,diet\nBo,2 Rd,Ely,\n")
    assert found.rows[0].cells[0] == "Al" and found.rows[-1].cells[0] == "Bo"


def test_what_the_region_decides_is_shown_for_the_columns_in_use(monkeypatch):
    monkeypatch.delenv("LC_ALL", raising=False)
    monkeypatch.setenv("LC_TIME", "en_GB.UTF-8")
    monkeypatch.setenv("LC_NUMERIC", "de_DE.UTF-8")
    book, content = Workbook(), io.BytesIO()
    book.active.append(["day", "sum", "count", "iso", "unused"])
    book.active.append([date(2024, 3, 5), 1.234, 7, date(2024, 3, 5), 1.5])
    book.active["A2"].number_format = "mm-dd-yy"  # openpyxl's name for the default
    book.save(content)
    day, total = parse_table(content.getvalue(), "list.xlsx", ["day", "sum", "count", "iso"]).notes
    assert "5 March 2024 is written as 05/03/2024" in day and "1.234 is written as 1,234" in total


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_template_is_the_same_whichever_editor_saved_it(tmp_path, encoding):
    (path := tmp_path / "card.txt").write_bytes("\ufeff{{name}} é\r\n{{city}}\r\n\r\n".encode(encoding))
    assert load_template(path) == penbot.Template(text="{{name}} é\n{{city}}")


@pytest.mark.parametrize(
    ("content", "cause"), [("{{name}}".encode("utf-16-le"), "UTF-8"), (b'[[box]]\ntext = "{{name}}"', "toml")]
)
def test_a_file_that_is_no_plain_template_is_refused(tmp_path, content, cause):
    (path := tmp_path / "card.toml.txt").write_bytes(content)
    with pytest.raises(penbot.BadInput, match=f"{cause}\\. ?(Rename|$)"):
        load_template(path)


def test_swapped_arguments_are_named():
    with pytest.raises(penbot.BadInput, match="template first"):
        penbot.merge("guests.xlsx", "card.txt")


def test_white_space_in_a_template_makes_no_written_row_new():
    keys = [merged(text, "Al,,Ely").pieces[0].key for text in ("{{name}}", "{{name}} \n", "To {{name}}")]
    assert keys[0] == keys[1] != keys[2]


def test_a_hole_in_a_sentence_and_a_mistyped_field_are_noted():
    merge = merged("Hi {{name}} {city}\n{{street}}", "Al,,Ely\n,2,Ely")
    hole, typo = merge.notes
    assert "'name' is empty in row 2," in hole and "{city} is no field" in typo
    assert b"{city} is no field" in merge.proof()
