import numpy as np
import pytest

import penbot
from benchmarks.paper_form import photo_of
from penbot import BadInput
from penbot.sim.camera import jpeg
from penbot.teach.paper import form

VEE = [[[-0.5, -1], [-0.25, -0.5], [0, 0], [0.25, -0.5], [0.5, -1]]]
ZED = [[[-0.5, -1], [0.5, -1], [-0.5, 0], [0.5, 0]], [[-0.3, -0.5], [0.3, -0.5]]]
THREE_BARS = "rule z\n  stroke 0,0 0,1\n  stroke .5,0 .5,1\n  stroke 1,0 1,1\n"


def page(text, hand):
    return penbot.write(text, hand=hand, seed=1).pages[0]


def strokes(text, hand):
    return len(page(text, hand.path).stroke_starts) - 1


def draw(hand, rule):
    hand.path.write_text(hand.path.read_text() + rule)


@pytest.fixture
def hand():
    return penbot.make_own_hand("Mine")


def test_a_title_is_only_data_and_removal_can_be_taken_back(hand, private_home):
    other = penbot.make_own_hand(" ../<b>Zoë\n").rename("../../Ann")
    assert [(one.key, one.title) for one in penbot.own_hands()] == [("own-1", "Mine"), ("own-2", "../../Ann")]
    assert not list(private_home.rglob("*Ann*"))
    other.remove()
    assert (penbot.own_hands(), penbot.own_hands(removed=True)) == ([hand], [other])
    assert penbot.make_own_hand("Third").key == "own-3"
    other.restore()
    assert other in penbot.own_hands()


def test_a_sample_that_is_taken_back_leaves_no_trace(hand):
    penbot.teach_own_hand(hand, {"v": [VEE]})
    before = hand.export()
    assert penbot.teach_own_hand(hand, {"z": [[], ZED]}).taught == ["v", "z"]
    assert (strokes("z", hand), penbot.own_samples(hand).samples["z"]) == (2, [[], ZED])
    penbot.teach_own_hand(hand, {"z": []})
    assert hand.export() == before
    penbot.teach_own_hand(hand, {"v": [[]]})
    assert np.array_equal(page("vz", hand.path).controls_mm, page("vz", "print").controls_mm)


def test_a_sign_keeps_its_place_between_the_guides(hand):
    penbot.teach_own_hand(hand, {"-": [[[[-0.4, -1.7], [0.4, -1.7]]]], ".": [[[[0, 0]]]]})
    dash = page("-", hand.path)
    height = (dash.lettering.origin_mm[0] - dash.controls_mm.mean()).imag / dash.lettering.x_height_mm[0]
    assert height == pytest.approx(1.7, abs=0.25)


def test_a_sample_that_is_left_out_is_named(hand):
    result = penbot.teach_own_hand(hand, {"v": [[], [[[0, 0]]]]})
    assert (result.taught, result.remarks) == ([], {"v": ["Sample 2 of “v” is only a dot. It is left out."]})


def test_teaching_keeps_drawn_rules_and_says_when_they_win(hand):
    draw(hand, THREE_BARS)
    assert list(penbot.teach_own_hand(hand, {"z": [ZED], "v": [VEE]}).remarks) == ["z"]
    assert strokes("z", hand) == 3


def test_a_part_of_a_drawn_rule_cannot_be_untaught(hand):
    penbot.teach_own_hand(hand, {":tick:": [VEE]})
    draw(hand, "rule w\n  part :tick:\n")
    with pytest.raises(BadInput, match=r"left as it was.*:tick:"):
        penbot.teach_own_hand(hand, {":tick:": []})
    assert strokes("w", hand) == 1


def test_an_exported_hand_writes_the_same_ink():
    start = (
        "\ufeffPENBOT HAND 1\r\nExtends print\r\nrule v odd\r\nset width 1.2\r\nstroke 0,0 1,1\r\nprefer v odd 2\r\n"
    )
    hand = penbot.import_own_hand("Mine", f"{start}prefer z barred 9\r\nextra q\r\nstroke 0,0 0,1".encode())
    penbot.teach_own_hand(hand, {"v": [VEE], "z": [ZED], "永": [ZED]})
    draw(hand, THREE_BARS + "extra v\n  stroke 0,1 1,0\n")
    copy, text = penbot.import_own_hand("Copy", hand.export().encode()), "zzz vvvv qqqq a永"
    assert np.array_equal(page(text, copy.path).controls_mm, page(text, hand.path).controls_mm)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "That file is not a hand file"),
        (b"\xff\xd8", "That file is not UTF-8"),
        (b"penbot hand 1\nEXTENDS ../1/own.hand", "can't be built on"),
        (b"penbot hand 1\nextends parts/square", "can't be built on"),
        (b"penbot hand 1\nrule a\nstroke 0,", "That file, line 3"),
    ],
)
def test_a_bad_file_makes_no_hand(content, cause):
    with pytest.raises(BadInput, match=cause):
        penbot.import_own_hand("Mine", content)
    assert not penbot.own_hands()


@pytest.mark.parametrize(
    "changes", [{"ab": [VEE]}, {"": [VEE]}, {"v": [VEE] * 25}, {"v": [[[[0, float("nan")]]]]}, {"v": [[[[0]]]]}]
)
def test_bad_samples_change_nothing(hand, changes):
    with pytest.raises(BadInput):
        penbot.teach_own_hand(hand, {"z": [ZED]} | changes)
    assert not penbot.own_samples(hand).samples


def test_a_photo_of_the_form_gives_samples_between_the_guides():
    (sheet,) = form.pages_for("vz")
    vee = sheet.fields[0].origin_mm + 8 + form.X_HEIGHT_MM * (np.array(VEE[0]) @ [1, 1j])
    found = penbot.read_filled_form(jpeg(photo_of(sheet, (vee,), 1, "a4", megapixels=3, fill=0.95, shake_px=0), 90))
    ((stroke,),) = found.samples["v"]
    assert np.array([stroke[0], stroke[-1]]) == pytest.approx(np.array([VEE[0][0], VEE[0][-1]]), abs=0.12)
    assert found.remarks == ("The photo has nothing in the boxes for z",)
