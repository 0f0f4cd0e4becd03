import csv
import json
import math
from pathlib import Path

import pytest

import penbot
from benchmarks.interruptions import Bench
from penbot.cli import main
from penbot.job import checking
from penbot.job.merge.sending import reworded
from penbot.run.record import Entry
from penbot.table.reading import parse_table

NAMES = ["Tix", "=it", "Fit"]


class Desk(Bench):
    """A machine, and a person who changes its paper. penbot is handed only its cable, so takes it for a real one."""

    def __init__(self, merge):
        super().__init__(merge.job.profile)
        self.requests, self.says, self.stop, self.records = [], "go", None, {}
        self.cable = type("Cable", (), {"write": self.write, "read": self.read, "clock": self.clock})()

    def wait(self, request):
        if not isinstance(request, str):
            return super().wait(request)
        self.requests.append(request)
        if self.stop == "prompt":
            self.stop = None
            raise KeyboardInterrupt
        return None

    def choose(self, question, answers):
        return self.says if "fresh" in answers else "yes" if "yes" in answers else super().choose(question, answers)

    def progress(self, page, done, total):
        if self.stop and self.stop[0] == page and done > self.stop[1] * total:
            self.cause, self.at_s, self.stop = self.stop[2], 0, None

    def _kill(self):
        self.records = {path: path.read_bytes() for path in Path().glob("record.csv")}
        super()._kill()

    def send(self, merge, **options):
        return penbot.send_merge(merge, self.cable, "record.csv", operator=self, progress=self.progress, **options)

    def interrupt(self, merge, stop):
        self.stop = stop
        with pytest.raises((KeyboardInterrupt, penbot.MachineFault)):
            self.send(merge)
        for path, content in self.records.items():
            path.write_bytes(content)
        self.at_s = math.inf
        self.come_back()


def merged(names=NAMES, **options):
    table = parse_table("\n".join(["name", *names]).encode(), "list.csv", ["name"])
    choices = {"page": penbot.PageSetup(paper="40x30mm"), "hand": "print", "machine": "grbl-servo", "seed": 1}
    return penbot.merge(penbot.Template(text="{{name}}"), table, **choices | options)


@pytest.fixture(scope="module")
def merge():
    return merged()


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(column, name="record.csv"):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return [line[column] for line in csv.DictReader(file)]


def strokes(*pieces):
    return sum(piece.pages[0].stroke_count for piece in pieces)


def test_each_row_is_written_once_whatever_is_run_again(merge):
    desk = Desk(merge)
    desk.interrupt(merge, "prompt")
    assert record("status") == ["written", "waiting", "waiting"]
    with pytest.raises(penbot.BadInput, match="penbot resume 1"):
        desk.send(merged(rows="2-"))
    desk.send(merged(seed=None))
    assert desk.paper().stroke_count == strokes(*merge.pieces)
    assert ["row 2" in request for request in desk.requests] == [True, True, False]
    assert record("seed") == ["1"] * 3 and record("label") == ["Tix", "'=it", "Fit"]
    with pytest.raises(penbot.BadInput, match="rows 1-3 as written already"):
        desk.send(merge)

    text = Path("record.csv").read_text(encoding="utf-8-sig")
    Path("record.csv").write_text(text.replace(",", ";"), encoding="utf-16")  # As a spreadsheet may save it.
    longer = merged(["Ali", *reversed(NAMES)])
    desk.send(longer)
    assert desk.paper().stroke_count == strokes(*longer.pieces)
    desk.stop = "prompt"
    with pytest.raises(KeyboardInterrupt):
        desk.send(merge, again=True)
    assert record("status") == ["written"] * 4
    assert desk.paper().stroke_count == strokes(*longer.pieces, merge.pieces[0])


def test_a_killed_merge_goes_on_at_its_stroke(merge):
    desk = Desk(merge)
    desk.interrupt(merge, (2, 0.7, "kill"))
    assert record("status") == ["written", "begun", "waiting"]
    (mark,), before = [one.mark for one in penbot.unfinished_jobs()], desk.paper().stroke_count
    penbot.resume(desk.cable, operator=desk)
    assert mark.page == 1 and mark.finished > 0
    assert desk.paper().stroke_count - before == strokes(*merge.pieces[1:]) - mark.finished
    assert record("status") == ["written"] * 3 and not penbot.unfinished_jobs()


@pytest.mark.parametrize("how", ["fresh", "discard"])
def test_only_the_spoilt_card_of_a_bed_is_begun_again(how):
    merge = merged(bed=penbot.Bed(3, 1))
    desk = Desk(merge)
    desk.interrupt(merge, (1, 0.55, "kill"))
    assert record("status") == ["begun"] * 3
    before, desk.says = desk.paper().stroke_count, how
    if how == "discard":
        penbot.discard(1)
        assert record("status")[:2] == ["written", "begun"]
    desk.send(merge)
    assert desk.paper().stroke_count - before == strokes(*merge.pieces[1:])
    assert record("status") == ["written"] * 3


def test_a_refused_merge_leaves_no_record_and_no_other_file_is_taken_for_one(merge):
    desk = Desk(merge)
    with pytest.raises(penbot.BadInput, match="nobody can be asked"):
        penbot.send_merge(merge, desk.cable, "record.csv")
    assert not Path("record.csv").exists()
    Path("record.csv").write_text("name\nAl\n")
    with pytest.raises(penbot.BadInput, match="no record of a merge"):
        desk.send(merge)
    assert Path("record.csv").read_text() == "name\nAl\n"
    Path("record.csv").write_text(f"{','.join(Entry._fields)}\n1,2,1,Al,done,,,,real,1,k1-1,1\n")
    with pytest.raises(penbot.BadInput, match=r"Line 2 .* status 'done'"):
        desk.send(merge)
    assert not desk.paper().stroke_count


def test_a_fault_counts_against_its_own_row_and_a_rehearsal_against_none(capsys):
    Path("t.txt").write_text("{{name}}")
    Path("d.csv").write_text("name\nAl\nWilliam Hill\n")
    Path("rig.toml").write_text("format = 1\n[dry_pen]\nafter_ink_mm = 45\nevery_ink_mm = 50\nlength_mm = 4\n")
    command = [
        "merge",
        "t.txt",
        "d.csv",
        "--paper",
        "60x30mm",
        "--bed",
        "2x1",
        "--hand",
        "print",
        "--seed",
        "1",
        "--port",
        "sim",
        "--json",
    ]
    assert main([*command, "--check", "--rig", "rig.toml"]) == 1
    assert json.loads(capsys.readouterr().out)["failed_rows"] == [2]
    assert record("check", "d-record.csv") == ["pass", "fail"] and Path("d-proof.html").exists()
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out)["written_rows"] == [1, 2]
    assert record("check", "d-record.csv") == ["", ""]


def test_a_sheet_is_checked_once_and_named_by_its_row(capsys, monkeypatch):
    Path("t.txt").write_text("{{name}}")
    Path("d.csv").write_text("name\nBo\nAl\nWilliam Hill\n")
    Path("rig.toml").write_text("format = 1\n[dry_pen]\nafter_ink_mm = 45\nevery_ink_mm = 50\nlength_mm = 4\n")
    checked, check = [], checking.check_drawing
    monkeypatch.setattr(checking, "check_drawing", lambda *a, **k: checked.append(a[1]) or check(*a, **k))
    command = "merge t.txt d.csv --paper 60x30mm --rows 2- --hand print --seed 1 --port sim --check --rig rig.toml"
    assert main([*command.split(), "--json"]) == 1
    out, err = capsys.readouterr()
    assert len(checked) == 2
    assert "  row 3, " in err and "Row 2" in err and "page" not in err.lower()
    assert {fault["row"] for fault in json.loads(out)["check"]["faults"]} == {3}


def test_the_only_pen_is_asked_for_once_and_reworded_rows_are_named():
    def cards(text):
        box = penbot.Box(x_mm=2, y_mm=2, width_mm=30, height_mm=20, text=text, pen=2)
        table = parse_table(b"name\nI\nT", "list.csv", ["name"])
        return penbot.merge(penbot.Template(paper="40x30mm", boxes=[box]), table, machine="grbl-servo", seed=1)

    desk = Desk(merge := cards("{{name}}"))
    desk.send(merge)
    assert ["Put pen 2 in the holder" in request for request in desk.requests] == [True, False]
    assert reworded(cards("{{name}}!"), desk.cable, Path("record.csv")) == "rows 1-2"
