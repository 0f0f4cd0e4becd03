import base64
import io
import zipfile

import numpy as np
import pytest

import penbot
from penbot.cli import main

BOX = {"x_mm": 10, "y_mm": 10, "width_mm": 120, "height_mm": 40, "text": "Dear Ann"}
SQUARE = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><path d="M1 1H8V8H1Z" stroke="red"/></svg>'


def design(box=(), **settings):
    return {"width_mm": 148, "height_mm": 105, "seed": 1, "boxes": [BOX | dict(box)], **settings}


def kept(api, content, name):
    reply = api.post("write/files", content=content, headers={"Content-Type": "application/octet-stream"})
    return {"key": reply.json(), "name": name}


def ink_mm(reply):
    return np.frombuffer(base64.b64decode(reply["sheet"]["controls_mm"]), "<c8").reshape(-1, 4)


def test_a_card_is_written_and_downloaded(tabs, tmp_path):
    from playwright.sync_api import expect

    def saved(page, name):
        page.get_by_role("button", name="Download", exact=True).click()
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
        return path

    def drawn(act):
        with page.expect_response("**/write/sheet*") as response:
            act()
        return response.value.json()

    page = tabs("write")
    page.get_by_role("button", name="Write “parcel.” again").wait_for()
    page.get_by_label("Text", exact=True).fill("Happy <b>day</b>")
    word = page.get_by_role("button", name="Write “<b>day</b>” again")
    word.wait_for()
    first = drawn(page.get_by_role("radio", name="Print").check)
    second = drawn(word.click)
    assert (first["words"][0], first["words"][1] != second["words"][1]) == (second["words"][0], True)
    assert np.array_equal(ink_mm(drawn(page.get_by_role("button", name="Undo").click)), ink_mm(first))
    moved = drawn(lambda: page.get_by_role("button", name="Move Text 1").press("ArrowRight"))
    assert moved["words"][0][3] - first["words"][0][3] == pytest.approx(1, abs=0.05)
    expect(page.get_by_role("group", name="Figures")).to_contain_text("pen lifts", timeout=60_000)
    page.close()

    path = saved(tabs("write"), "penbot job")
    assert path.name == "happy-b-day-b.penbot"
    assert np.allclose(penbot.load_job(path).pages[0].controls_mm, ink_mm(moved), atol=1e-3)
    assert main(["send", str(path), "--port", "sim", "--capture", str(tmp_path / "ink.jsonl")]) == 0
    (trace,) = penbot.load_capture(tmp_path / "ink.jsonl").traces
    assert np.abs(ink_mm(moved)[:, :1] - trace.points_mm).min(axis=1).max() < 1


def test_a_drawing_fills_its_box_beside_the_text(api):
    box = {"x_mm": 100, "y_mm": 60, "width_mm": 30, "height_mm": 30, "svg": kept(api, SQUARE, "a.svg"), "pen": "red"}
    reply = api.post("write/sheet", json=design(boxes=[BOX, box])).json()
    square_mm = ink_mm(reply)[ink_mm(reply)[:, 0].imag > 55]
    assert (square_mm.real.min(), square_mm.imag.max()) == pytest.approx((100, 90), abs=0.5)
    assert [word[2] for word in reply["words"]] == ["Dear", "Ann"]
    assert reply["sheet"]["colours"]["1"] == "#ff0000"


def test_a_long_text_shrinks_or_goes_on_to_more_sheets(api):
    box = {"text": "a\nb\nc\nd\ne"}
    assert api.post("write/sheet", json=design(box)).json()["shrunk_to_mm"] < 2.5
    last = api.post("write/sheet?page=9", json=design(box, flows=True)).json()
    assert (last["page"], last["words"][-1][2], last["shrunk_to_mm"]) == (1, "e", None)
    reply = api.post("write/download?format=.gcode", json=design(box, flows=True))
    assert zipfile.ZipFile(io.BytesIO(reply.content)).namelist() == ["sheet-1.gcode", "sheet-2.gcode"]


def test_a_spreadsheet_gives_the_pieces_that_were_shown(api, tmp_path):
    table = kept(api, "\ufeffName\r\nAnn\r\n😀\r\nBob\r\n".encode(), "list.csv")
    cards = design({"text": "Dear {{name}}", "takes": {3: {0: 1}}}, table=table, piece=2)
    assert [(one["row"], one["column"]) for one in api.post("write/rows", json=cards).json()["problems"]] == [
        (2, "Name")
    ]
    assert "--" not in api.post("write/download?format=svg&every_row=true", json=cards).json()["detail"]
    shown = api.post("write/sheet", json=cards).json()
    assert (shown["row"], shown["words"][1][2]) == (3, "Bob")
    reply = api.post("write/download?format=penbot&every_row=true", json=cards | {"rows": "1,3"})
    archive = zipfile.ZipFile(io.BytesIO(reply.content))
    assert archive.namelist() == ["row-001-ann.penbot", "row-003-bob.penbot", "proof.html"]
    job = penbot.load_job(archive.extract("row-003-bob.penbot", tmp_path))
    assert np.allclose(job.pages[0].controls_mm, ink_mm(shown), atol=1e-3)


def test_bad_input_gets_a_sentence(api):
    own = penbot.make_own_hand("Mine")
    for bad, cause in [
        (design(hand=str(own.path)), "not on offer"),
        (design(machine="mine.toml"), "not on the list"),
        (design({"svg": {"key": str(own.path), "name": "a.svg"}}), "no longer kept"),
        (design({"svg": kept(api, b"plain words", "a.svg")}), "The SVG"),
        (design({"text": "{{name}}"}), "Load a spreadsheet"),
        (design({"text": "😀"}, hand=own.key), "The hand “Mine” can't write"),
        (design({"x_mm": 100}), "Move it"),
        (design({"size_mm": 0}), "size mm"),
        (design({"width_mm": 1}), "width mm"),
        (design({"text": "a " * 30_000}), "limit of 50,000"),
    ]:
        reply = api.post("write/sheet", json=bad)
        assert (reply.status_code, cause in reply.json()["detail"]) == (422, True), reply.text


def test_a_text_follows_ruled_and_squared_paper(api):
    ruled = api.post("write/sheet", json=design({"text": "nun\nnun"}, hand="print", ruling="ruled", ruling_mm=9)).json()
    assert [word[4] + word[6] for word in ruled["words"]] == pytest.approx([19, 28], abs=1)
    squared = api.post("write/sheet", json=design({"text": "nun\nnun"}, ruling="squared", ruling_mm=12)).json()
    lines_mm = np.frombuffer(base64.b64decode(squared["sheet"]["printed_mm"]), "<c8")
    assert np.diff(np.unique(lines_mm.imag)) == pytest.approx([12, 12, 12])


def test_a_letter_is_written_once_for_each_key(api, monkeypatch):
    monkeypatch.setattr("penbot.page.boxes.lay_out_for_pen", None)
    assert api.post("write/sheet", json=design({"text": "a\n" * 9}, flows=True)).json()["pages"] > 1
