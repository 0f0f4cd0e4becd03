import contextlib
import random

import numpy as np
import pytest

import penbot


@pytest.fixture
def hand(tmp_path):
    path = tmp_path / "mine.hand"
    path.write_text(
        "penbot hand 1\nextends print\n# Mine\nrule z barred\n  stroke 0,0 1,1\nprefer z barred 2\n", "utf-8"
    )
    return path


def curves(construction):
    return np.array([curve for stroke in construction.describe()["strokes"] for curve in stroke])


def written(text, hand):
    return penbot.write(text, hand=hand, seed=1).pages[0]


def sentences(construction):
    return {one.sentence for one in construction.relations()}


def earth(hand):
    lines = [(1.5, 3.2), (4.5, 3.2)], [(3, 5.2), (3, 1)], [(0.5, 1), (5.5, 1)]
    return penbot.construct(hand, "土").clear().add_stroke(lines[0]).add_stroke(lines[1]).add_stroke(lines[2])


def test_relations_follow_the_lines_and_their_order(hand):
    drawn = earth(hand)
    meetings = {"Stroke 2 crosses stroke 1.", "The end of stroke 2 touches stroke 3."}
    assert sentences(drawn) == meetings | {"Stroke 3 is longer than stroke 1."}
    assert next(one.points[0] for one in drawn.relations() if one.kind == "crossing") == pytest.approx(3 + 3.2j)
    assert "Stroke 1 is longer than stroke 2." in sentences(drawn.reorder(2, 0))
    assert "The start of stroke 2 touches stroke 3." in sentences(drawn.reverse(1))
    assert not meetings & sentences(drawn.move([1], (3, 0)))


def test_a_corner_makes_straight_lines_of_a_curve(hand):
    curved = penbot.construct(hand, "ж").add_stroke([(0, 1), (0.5, 0)]).add_point(0, (1, 1))
    assert curves(curved)[0, 2, 1] == pytest.approx(0)
    assert curves(curved.shape_point(0, 1, corner=True))[0, 2] == pytest.approx([1 / 3, 1 / 3], abs=1e-3)


def test_variations_are_the_unsaved_form_and_all_differ(hand):
    drawn = penbot.construct(hand, "a").clear()
    assert drawn.variations() == []
    inks = [np.array(one["curves"]) for one in drawn.add_stroke([(0, 0), (0, -1)]).variations()]
    assert len({ink.tobytes() for ink in inks}) == 12
    assert all(ink[..., 1].max() < 0.4 and ink[..., 1].min() < -0.6 for ink in inks)


def test_an_accent_is_shown_on_a_letter():
    assert "o\u0301" in {one["word"] for one in penbot.construct("print", "acute").variations()}


@pytest.mark.parametrize(("base", "symbols"), [("print", "abhmté好林"), ("cursive", "adghkmuyñ")])
def test_ungrouping_and_grouping_leave_the_ink_where_it_is(base, symbols):
    for symbol in symbols:
        opened = penbot.construct(base, symbol, place="middle")
        children = opened.describe()["children"]
        assert curves(opened.group(range(len(children)), "whole")) == pytest.approx(curves(opened))
        for index in (index for index, child in enumerate(children) if "part" in child):
            assert curves(opened.ungroup(index)) == pytest.approx(curves(opened), abs=0.03), (symbol, index)


def test_a_part_is_placed_and_editing_it_changes_all_that_use_it(hand):
    first = penbot.construct(hand, "ж").add_stroke([(0, 0), (1, 1)]).group([0], "rise")
    second = penbot.construct(hand, "ф", unsaved=first.changes.text).add_part("rise").stretch_part(0, (0.5, 0))
    assert second.describe()["children"][0]["box"] == [(-0.5, 0), (1.5, 1)]
    part = penbot.construct(hand, "rise", unsaved=second.changes.text)
    assert part.users == ["ж", "ф"]
    assert {one["word"] for one in part.variations()} == {"ж", "ф"}
    part.add_stroke([(0, 1), (1, 0)]).save()
    assert written("ж ф", hand).stroke_count == 4


def test_a_shipped_chinese_part_changes_its_characters(hand):
    before = written("好", hand).ink_mm
    part = penbot.construct(hand, "好").describe()["children"][0]["part"]
    penbot.construct(hand, part).remove([0, 1]).save()
    assert written("好", hand).ink_mm < 0.8 * before
    assert "Arphic Public License" in hand.read_text("utf-8")


def test_copying_from_another_hand_leaves_this_hands_parts_alone(hand):
    before = written("dgq", hand).controls_mm
    copied = penbot.construct(hand, "a").start_from("cursive").save()
    assert curves(copied) == pytest.approx(curves(penbot.construct("cursive", "a")))
    assert np.array_equal(written("dgq", hand).controls_mm, before)


def test_saving_replaces_only_that_symbols_lines_and_can_be_taken_back(hand):
    start, before = hand.read_text("utf-8"), written("土", hand).controls_mm
    penbot.construct(hand, "z").move_point(0, 1, (1, 2)).save()
    assert hand.read_text("utf-8") == start.replace("1,1", "1,2")
    saved = earth(hand).remove([0]).save()
    assert written("土", hand).ink_mm < 0.8 * written("土", "print").ink_mm
    withdrawn = saved.withdraw()
    assert np.array_equal(written("土", hand).controls_mm, before)
    assert curves(withdrawn) == pytest.approx(curves(saved))


def test_a_part_in_use_stays_in_the_file(hand):
    earth(hand).group([0, 1], "cross").save()
    before = hand.read_bytes()
    with pytest.raises(penbot.BadInput, match="cross"):
        penbot.construct(hand, "cross").withdraw()
    assert hand.read_bytes() == before


def test_any_run_of_edits_is_refused_or_gives_a_hand_that_writes(hand):
    draw = random.Random(1)
    for symbol in "aé好":
        work = penbot.construct(hand, symbol)
        for step in range(30):
            child, point = draw.randrange(3), (draw.uniform(-1, 3), draw.uniform(-1, 3))
            name, *given = draw.choice([
                ("add_stroke", [point]), ("add_point", child, point), ("remove_point", child, 0), ("remove", [child]),
                ("reverse", child), ("reorder", child, 0), ("group", [child, 0], f"{symbol}{step}"), ("ungroup", child),
                ("add_part", draw.choice(["acute", "a", "木"])), ("place_part", child, point, 30), ("remove_form",),
                ("set_pen", child, draw.choice(["continues", "late", "exits"]), True), ("add_form", True),
            ])  # fmt: skip
            with contextlib.suppress(penbot.BadInput):
                work = getattr(work, name)(*given)
            work.describe()
        work.save()
        assert written(symbol, hand).ink_mm > 0
