import json
import re

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import penbot
from benchmarks.paper_form import compare, photo_of
from penbot.cli import application
from penbot.dataset.crowd import crowd
from penbot.errors import BadInput
from penbot.grammar.writer import find_writer
from penbot.sim.camera import jpeg
from penbot.teach.paper import form
from penbot.teach.paper.printing import page_image
from penbot.teach.paper.reading import recover
from penbot.teach.paper.routing import strokes_following, strokes_through
from penbot.teach.reference import drawings
from penbot.teach.shapes import Box
from penbot.vision.strokes import centre_lines

LETTERS = "abdeghijkmnostuxyABEH248?,é"
PRINT = find_writer("print", seed=0)
PAGE = form.pages_for(LETTERS + "zcwrp:signature:")[0]
FIELDS = {field.symbol: field for field in PAGE.fields}


def in_box(symbol, text=None, left_mm=4):
    """As penbot writes it, on that box's baseline."""
    drawing = penbot.write(text or symbol, seed=3).pages[0]
    origin_mm, scale = drawing.lettering.origin_mm[0], form.X_HEIGHT_MM / drawing.lettering.x_height_mm[0]
    return tuple((s - origin_mm) * scale + FIELDS[symbol].origin_mm + left_mm for s in drawing.sample().trace.strokes())


def flat_scan(page, px_per_mm=6):
    return np.array(page_image(page, (210, 297)).resize((210 * px_per_mm, 297 * px_per_mm), Image.Resampling.BOX))


@pytest.fixture(scope="module")
def inks():
    strays = in_box("p", left_mm=-1.5)
    return {symbol: in_box(symbol) for symbol in LETTERS} | {
        "p": strays,
        ":signature:": in_box(":signature:", "Jo Lee"),
    }


@pytest.fixture(scope="module")
def photo(inks):
    """Upside down, askew, curled, in shadow and printed in grey. The z is left empty, and c, w and r are spoilt."""
    c, w, r = (FIELDS[symbol].origin_mm for symbol in "cwr")
    cross = c + np.array([1 - 11j, 15 + 6j]), c + np.array([15 - 11j, 1 + 6j])
    small_cross = w + np.array([3 - 6j, 12 + 1j]), w + np.array([12 - 6j, 3 + 1j])
    scribble = r + np.array([3 + 8 * (k % 2) + 0.7j * (k - 9) for k in range(12)])
    spoilt = (*in_box("c"), *cross, *in_box("w"), *small_cross, *in_box("r"), scribble)
    strokes = (*(stroke for ink in inks.values() for stroke in ink), *spoilt)
    conditions = {"turn_deg": 190, "tilt_deg": 18, "curl_mm": 4, "shadow": 0.5, "fill": 0.95, "blur_px": 0.6}
    return photo_of(PAGE, strokes, 1, "letter", grey=True, megapixels=3, shake_px=0, **conditions)


@pytest.fixture(scope="module")
def found(photo):
    return recover(photo, PRINT, [find_writer("cursive", seed=0), crowd()])


def test_the_ink_is_recovered_in_place_and_in_order(inks, found):
    scores = np.array([compare(inks[field.symbol], strokes) for field, strokes in found.written])
    assert found.page == PAGE
    assert {field.symbol for field, _ in found.written} == set(inks)
    assert scores[:, 0].max() < 0.2
    assert scores[:, 1].max() < 1
    assert scores[:, 5].mean() > 0.8


def test_empty_and_spoilt_boxes_are_told_apart(found):
    assert found.empty == ["z"]
    assert found.faults == [(symbol, "is crossed out") for symbol in "cwr"]


def test_a_photo_teaches_a_hand_that_stands_on_the_printed_baseline(photo, inks, tmp_path):
    (tmp_path / "photo.JPG").write_bytes(jpeg(photo))
    result = CliRunner().invoke(
        application(), ["teach", str(tmp_path / "photo.JPG"), "-o", str(tmp_path / "my.hand"), "--json"]
    )
    report = json.loads(result.stdout)
    assert set(report["taught"]) == set(inks)
    assert len(report["skipped"]) == 3
    hand = find_writer(tmp_path / "my.hand", seed=0)
    for symbol in "a", "g", ",", "?", ":signature:":
        true = Box.of([(stroke - FIELDS[symbol].origin_mm).conj() / form.X_HEIGHT_MM for stroke in inks[symbol]])
        taught = Box.of(drawings(hand, symbol)[0])
        assert (taught.bottom, taught.top) == pytest.approx((true.bottom, true.top), abs=0.25), symbol


def test_a_saved_page_says_what_it_holds_and_shows_no_ink(tmp_path):
    characters = "a:b: :ab:Жé永" + form.USUAL_CHARACTERS
    files = penbot.teaching_form(tmp_path / "form.png", characters=characters)
    assert [file.name for file in files] == ["form-1.png", "form-2.png"]
    blank = recover(np.asarray(Image.open(files[0])), PRINT, [])
    assert blank.page == form.pages_for(characters)[0]
    assert blank.empty == list(blank.page.symbols)


@pytest.mark.parametrize("characters", [form.USUAL_CHARACTERS, ": a :", "永" * 100, ":one::two::three:" * 4 + "x"])
def test_pages_hold_every_character_and_their_codes_read_back(characters):
    pages = form.pages_for(characters)
    assert "".join(field.symbol for page in pages for field in page.fields) == characters.replace(" ", "")
    assert [form.Page.from_code(page.code) for page in pages] == pages


def test_the_pdf_has_the_size_of_the_paper(tmp_path):
    CliRunner().invoke(
        application(), ["teach", "--sheet", "--chars", "abc", "--paper", "letter", "-o", str(tmp_path / "f.pdf")]
    )
    size_pt = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", (tmp_path / "f.pdf").read_bytes()).groups()
    assert [float(side) for side in size_pt] == [612, 792]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"characters": " "}, "no boxes"),
        ({"characters": "\u0301"}, "U\\+0301"),
        ({"characters": "a" * 2000}, "over 20 pages"),
        ({"paper": "a5"}, "a4 or letter"),
    ],
)
def test_a_form_that_cannot_be_made_is_refused(arguments, cause, tmp_path):
    with pytest.raises(BadInput, match=cause):
        penbot.teaching_form(tmp_path / "form.pdf", **arguments)
    assert not list(tmp_path.iterdir())


def without_code(scan):
    scan[150:300, 900:1050] = 255
    return scan


@pytest.fixture(scope="module")
def blank_scan():
    return flat_scan(PAGE)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda scan: scan[400:1400], "no corner marks"),
        (lambda scan: scan[:1, :1], "no corner marks"),
        (lambda scan: scan[:1000], "only 2"),
        (lambda scan: np.hstack([scan, scan]), "more than one page"),
        (lambda scan: cv2.resize(scan, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA), "too small"),
        (lambda scan: cv2.GaussianBlur(scan, (0, 0), 2.6), "too blurred"),
        (without_code, "square code"),
        (lambda scan: np.where(scan > 240, 255, 0).astype(np.uint8), "as dark as ink"),
    ],
)
def test_a_bad_photo_is_refused_with_the_cause(blank_scan, spoil, cause, tmp_path):
    Image.fromarray(spoil(blank_scan.copy())).save(tmp_path / "photo.tif")
    with pytest.raises(BadInput, match=f"photo.tif.*{cause}"):
        penbot.teach_hand(tmp_path / "photo.tif", output=tmp_path / "my.hand")
    assert not (tmp_path / "my.hand").exists()


def test_a_later_form_is_refused():
    with pytest.raises(BadInput, match="later penbot"):
        form.Page.from_code("penbot form 2 1/1 abc")


def lines_of(strokes):
    ink = np.zeros((120, 120), np.uint8)
    for stroke in strokes:
        cv2.polylines(ink, [np.column_stack([stroke.real, stroke.imag]).round().astype(np.int32)], False, 1, 4)
    return centre_lines(ink > 0, 5)


def traced(strokes, known=()):
    return strokes_through(lines_of(strokes), 5, [tuple(s.conj() for s in form) for form in known], [])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("way", [1, -1])
def test_the_known_form_settles_order_and_direction(order, way):
    cross = (np.array([20 + 20j, 100 + 100j]), np.array([100 + 20j, 20 + 100j])[::way])[::order]
    ends = np.array([stroke[[0, -1]] for stroke in traced(cross, [cross])])
    assert np.abs(ends - np.array(cross)).max() < 4


def test_a_hanzi_takes_the_order_of_its_rule():
    form = drawings(PRINT, "田")[0]
    box = Box.of(form)
    true = tuple((stroke - box.middle).conj() * 90 / box.size + 60 + 60j for stroke in form)
    assert compare(true, strokes_following(lines_of(true), 5, form))[5]


def test_a_stem_is_retraced_and_a_ring_is_closed():
    arch = 50 + 70j + 25 * np.exp(1j * np.linspace(np.pi, 2 * np.pi, 20))
    h = (np.array([25 + 5j, 25 + 105j, *arch, 75 + 105j]),)
    (stroke,) = traced(h, [h])
    assert np.abs(stroke[[0, -1]] - h[0][[0, -1]]).max() < 4
    assert np.abs(stroke - (25 + 105j)).min() < 4
    (ring,) = traced([60 + 60j + 40 * np.exp(1j * np.linspace(0, 2 * np.pi, 60))])
    assert abs(ring[0] - ring[-1]) < 2
    assert np.abs(np.abs(ring - (60 + 60j)) - 40).max() < 2
