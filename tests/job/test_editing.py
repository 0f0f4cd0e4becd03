import io
import os
import zipfile

import numpy as np
import pytest

import penbot
from penbot.job.own import kept_files
from penbot.run.state import state_folder


def card(*boxes, **text):
    box = penbot.Box(x_mm=10, y_mm=10, width_mm=80, height_mm=60, **text)
    return penbot.Template(paper="a6", boxes=[box, *boxes])


def test_each_word_has_a_place_that_holds_its_ink():
    piece = penbot.compose_piece(card(text="Dear Zoë,\nthank you"), seed=1)
    places, (page,) = piece.word_places(), piece.pages
    assert [(place.word, place.text) for place in places] == list(enumerate(["Dear", "Zoë,", "thank", "you"]))
    for place in places:
        ends_mm = page.controls_mm[page.lettering.word[page.character] == place.word, 0]
        assert 0 <= ends_mm.real.min() - place.x_mm + 1e-6 < 1
        assert 0 <= place.y_mm + place.height_mm - ends_mm.imag.max() + 1e-6 < 1


def test_a_merge_rewrites_only_the_row_that_is_named():
    table = penbot.parse_table(b"name\nAnn\nBob\n", "list.csv")
    first, second = (
        penbot.merge(card(text="Dear {{name}}"), table, seed=1, slant_deg=-10, rewrites=rewrites).pieces
        for rewrites in (None, {2: {(0, 1): 1}})
    )
    same = [np.array_equal(a.pages[0].controls_mm, b.pages[0].controls_mm) for a, b in zip(first, second, strict=True)]
    assert same == [True, False]
    assert second[1].composed.style["slant_deg"] == -10


def test_a_remembered_drawing_follows_its_box_and_its_writer():
    def ink(body, x_mm=10, hand="print"):
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 40 40">{body}</svg>'.encode()
        box = penbot.Box(x_mm=x_mm, y_mm=10, width_mm=30, height_mm=30, svg=svg)
        return penbot.compose_piece(penbot.Template(paper="a6", boxes=[box]), hand=hand, seed=1).pages[0].controls_mm

    line, text = '<path d="M0 0 9 9" stroke="red"/>', '<text y="20">Hi</text>'
    assert np.allclose(ink(line, x_mm=20), ink(line) + 10)
    assert not np.array_equal(ink(text), ink(text, hand="cursive"))


def test_the_pen_moves_over_the_ink_in_the_predicted_time():
    job = penbot.write("it is", seed=1)
    way = penbot.pen_motion(job)
    assert way.time_s[-1] == pytest.approx(job.duration_s)
    assert (np.diff(way.down.astype(int)) == -1).sum() == job.pen_lifts
    assert np.abs(np.diff(way.page_mm))[way.down[1:] & way.down[:-1]].sum() == pytest.approx(job.ink_mm, rel=0.02)


def test_a_bundle_holds_what_would_be_saved(tmp_path):
    one, two = penbot.write("a", seed=1), penbot.write("a\fb", seed=1)
    assert penbot.bundle(one, "svg") == (".svg", penbot.save(one, tmp_path / "one.svg")[0].read_bytes())
    suffix, content = penbot.bundle(two, ".gcode")
    archive = zipfile.ZipFile(io.BytesIO(content))
    saved = {path.name: path.read_bytes() for path in penbot.save(two, tmp_path / "sheet.gcode")}
    assert (suffix, {name: archive.read(name) for name in archive.namelist()}) == (".zip", saved)


def test_a_machine_is_offered_only_its_own_language():
    assert {".gcode", ".hpgl", ".csv", ".png"} & set(penbot.formats_for(penbot.load_machine("hp7475a"))) == {
        ".hpgl",
        ".png",
    }


def test_the_files_in_use_are_kept(monkeypatch):
    monkeypatch.setattr(kept_files, "MOST_FILES", 2)
    used, unused = penbot.keep_file(b"used"), penbot.keep_file(b"unused")
    for age, key in enumerate([used, unused]):
        os.utime(state_folder("files") / key, (age, age))
    penbot.kept_file(used)
    penbot.keep_file(b"new")
    assert penbot.kept_file(used) == b"used"
    with pytest.raises(penbot.BadInput, match="no longer kept"):
        penbot.kept_file(unused)
