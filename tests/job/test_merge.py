import json
import re

import numpy as np
import pytest

import penbot
from penbot.cli import main
from penbot.job.merge.rows import choose_rows
from penbot.table.reading import parse_table

CARD = penbot.PageSetup(paper="80x50mm")
ROWS = ["Zoë,Ulm", "Al,", "Zoë,Ulm", "../../x {{town}},=1+1"]


def merged(rows=ROWS, text="{{name}}\n{{town}}", **options):
    table = parse_table("\n".join(["Name,Town", *rows]).encode(), "list.csv", ["name"])
    if "row_range" in options:
        options["rows"] = options.pop("row_range")
    return penbot.merge(
        penbot.Template(text=text), table, **{"page": CARD, "seed": 1, "machine": "grbl-servo"} | options
    )


@pytest.fixture(scope="module")
def whole():
    return merged()


def ink(piece):
    return piece.pages[0].controls_mm


def test_a_rows_ink_depends_on_that_row_alone(whole):
    lines = [program.lines for program in whole.job.programs()]
    assert merged(["Bo,Rome", "Al,"]).job.programs()[1].lines == lines[1]
    assert merged(row_range="3").job.programs()[0].lines == lines[2] != lines[0]
    assert len({piece.key for piece in whole.pieces}) == 4
    assert whole.duration_s == pytest.approx(sum(piece.job.duration_s for piece in whole.pieces))


def test_every_problem_is_listed_by_row_and_column():
    rows = ["Al,Ulm", "🙂,Ulm", "Al,Ж", "x" * 900 + ",Ulm"]
    with pytest.raises(penbot.BadRows) as caught:
        merged(rows)
    found = [(one.row, one.line, one.column) for one in caught.value.problems]
    assert found == [(2, 3, "Name"), (3, 4, "Town"), (4, 5, "Name")]
    assert "row 3 (line 4), column 'Town'" in str(caught.value)
    assert len(merged(rows, row_range=[1]).pieces) == 1


def test_a_row_with_no_value_is_a_problem_unless_the_template_allows_for_it():
    with pytest.raises(penbot.BadRows, match=r"row 1 .* nothing under 'Name'"):
        merged([",Ulm"], "Hi {{name}}")
    assert merged([",Ulm"], "Hi {{name|you}}").pieces[0].text == "Hi you"


@pytest.mark.parametrize(("text", "numbers"), [("2", [2]), ("4, 1 - 2,2", [1, 2, 4]), ("3-", [3, 4]), ("-2", [1, 2])])
def test_row_ranges(text, numbers):
    assert [row.number for row in choose_rows(parse_table(b"a\n1\n2\n3\n4", "t.csv", ["a"]), text)] == numbers


@pytest.mark.parametrize("text", ["0", "5", "5-", "2-9", "3-1", "x", "-", "", "1-2-3", "1" * 12])
def test_bad_row_ranges_are_refused(text):
    with pytest.raises(penbot.BadInput):
        choose_rows(parse_table(b"a\n1\n2\n3\n4", "t.csv", ["a"]), text)


def test_files_sort_by_row_and_stale_ones_are_set_aside(whole, tmp_path):
    (tmp_path / "row-009-mine.gcode").write_text("mine")
    saved = whole.save(tmp_path)
    names = ["row-001-zoe.gcode", "row-002-al.gcode", "row-003-zoe.gcode", "row-004-x-town.gcode"]
    assert saved.files == [tmp_path / name for name in names]
    assert saved.files[1].read_bytes() == whole.pieces[1].job.programs()[0].to_bytes()
    merged(row_range="2").save(tmp_path)
    assert sorted(path.name for path in tmp_path.glob("*.gcode")) == [names[1], "row-009-mine.gcode"]
    assert len(list((tmp_path / "earlier").iterdir())) == 3


def test_the_proof_shows_the_ink_and_keeps_cells_as_text():
    merge = merged(["<b>,Ulm"])
    proof, page = merge.proof().decode(), merge.pieces[0].pages[0]
    assert "&lt;b&gt;, Ulm" in proof
    starts = np.array(re.findall(r"M(\d+) (\d+)c", proof), float) @ [1, 1j] / 50
    assert np.abs(starts - page.controls_mm[page.stroke_starts[:-1], 0]).max() < 0.02


def test_cards_on_a_bed_keep_their_ink(whole, tmp_path):
    merge = merged(bed=penbot.Bed(1, 3, gap_mm=5))
    first, second = merge.job.pages
    assert (first.sheet.width_mm, first.sheet.height_mm) == (80, 160) and second.sheet == first.sheet
    assert np.allclose(first.controls_mm, np.concatenate([ink(whole.pieces[at]) + 55j * at for at in range(3)]))
    assert np.allclose(second.controls_mm, ink(whole.pieces[3]))
    assert [path.name for path in merge.save(tmp_path).files] == ["rows-001-003.gcode", "rows-004-004.gcode"]
    with pytest.raises(penbot.BadInput, match="smaller --bed"):
        merged(ROWS * 2, bed=penbot.Bed(8, 1)).save(tmp_path / "wide")
    assert not (tmp_path / "wide").exists()


def test_each_pen_goes_over_the_whole_bed():
    box = {"x_mm": 5, "width_mm": 40, "height_mm": 15}
    boxes = [penbot.Box(y_mm=5, text="{{a}}", pen="red", **box), penbot.Box(y_mm=25, text="{{a}}", pen="blue", **box)]
    table = parse_table(b"a\nAl\nBo", "t.csv", ["a"])
    job = penbot.merge(penbot.Template(paper="50x50mm", boxes=boxes), table, bed=penbot.Bed(2, 1), seed=1).job
    assert [re.search(r"\((\w+)", request)[1] for request in job.pen_requests(0).values()] == ["red", "blue"]


def test_the_command_saves_all_or_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.txt").write_text("{{Name}}")
    (tmp_path / "d.csv").write_text("name\nAl\n🙂\nBo\n", encoding="utf-8")
    command = ["merge", "t.txt", "d.csv", "-o", "out", "--format", "jsonl", "--json"]
    assert main(command) == 2
    assert "row 2" in capsys.readouterr().err and not (tmp_path / "out").exists()
    assert main([*command, "--rows", "1,3"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["rows"] == [1, 3] and figures["duration_s"] > 0
    assert [json.loads((tmp_path / name).read_text())["label"] for name in figures["files"]] == ["Al", "Bo"]
