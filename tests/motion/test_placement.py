import numpy as np
import pytest

from penbot.errors import BadInput
from penbot.ink.drawing import Sheet
from penbot.machine.profile import load_profile
from penbot.motion.placement import Placement, place
from penbot.motion.plan import plan_motion
from tests.motion.shapes import A5, drawing_of, polyline, scribble

GRBL = load_profile("grbl")
NARROW = GRBL.model_copy(update={"x": GRBL.x.model_copy(update={"travel_mm": 160})})


def test_zero_is_the_sheets_bottom_left_and_the_top_is_away():
    corners = place(scribble(), GRBL).to_machine(np.array([210j, 0, 148 + 210j]))
    assert corners == pytest.approx([0, 210j, 148])


@pytest.mark.parametrize("rotate_deg", [0, 90, 180, 270, -90, 30])
def test_a_turned_sheet_starts_at_the_origin_and_maps_back(rotate_deg):
    placement = Placement(A5, (5, 7), rotate_deg)
    corners = np.array([0, 148, 210j, 148 + 210j])
    placed = placement.to_machine(corners)
    assert (placed.real.min(), placed.imag.min()) == pytest.approx((5, 7))
    assert np.angle(placed[1] - placed[0], deg=True) % 360 == pytest.approx(rotate_deg % 360)
    assert placement.to_page(placed) == pytest.approx(corners)


def test_a_sheet_that_fits_only_when_turned_is_turned():
    envelope = drawing_of([polyline(20 + 50j, 200 + 50j)], Sheet(220, 110))
    assert place(envelope, GRBL).rotate_deg == 0
    assert place(envelope, NARROW).rotate_deg == 90
    with pytest.raises(BadInput, match="160 x 300 mm travel"):
        place(envelope, NARROW, rotate_deg=0)


def test_the_ink_must_fit_but_not_the_sheet_or_the_control_points():
    arch = np.array([[100 + 400j, 330 + 400j, 330 + 410j, 100 + 410j]])
    assert place(drawing_of([arch], Sheet(500, 500)), GRBL).rotate_deg == 0


def test_every_page_must_fit():
    pages = [drawing_of([polyline(at, at + 1)], Sheet(500, 500)) for at in (10 + 490j, 490 + 10j)]
    with pytest.raises(BadInput, match=r"X 490\.0 to 491\.0"):
        place(pages, GRBL)


def test_a_plan_refuses_a_placement_off_the_machine():
    with pytest.raises(BadInput, match="beyond"):
        plan_motion(scribble(), GRBL, Placement(A5, (-50, 0)))
    with pytest.raises(BadInput, match="finite"):
        place(scribble(), GRBL, (float("nan"), 0))


def test_travel_runs_from_zero_and_back():
    drawing = drawing_of([polyline(3 + 206j, 3 + 200j), polyline(5 + 200j, 200j)])
    plan = plan_motion(drawing, GRBL, place(drawing, GRBL))
    assert (plan.pen_lifts, plan.travel_mm) == (2, pytest.approx(5 + 2 + 10))
