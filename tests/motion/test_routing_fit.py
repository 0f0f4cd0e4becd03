"""Artwork's lines and circles on their way to the machine."""

import numpy as np
import pytest

from penbot.machine.profile import load_profile
from penbot.motion import fitting
from penbot.motion.routing import route
from tests.motion.shapes import circle, drawing_of, gap_mm, loops, polyline

SERVO = load_profile("grbl-servo")


def traced(moves):
    """Each stroke as a board would draw it, about the rounded centres."""
    strokes, rows = [], list(zip(moves.start_mm, moves.end_mm, moves.to_centre_mm, moves.sweep, strict=True))
    for landing, first, end in zip(moves.landing_mm, moves.stroke_starts, moves.stroke_starts[1:], strict=False):
        points = [landing]
        for start, stop, to_centre, sweep in rows[first:end]:
            assert start == points[-1]
            if sweep:
                assert abs(abs(stop - start - to_centre) - abs(to_centre)) < 0.005
                turn = np.angle((start + to_centre - stop) / to_centre) * np.sign(sweep) % (2 * np.pi) * np.sign(sweep)
                points += list(start + to_centre * (1 - np.exp(1j * np.linspace(0, turn, 100))))
            points.append(stop)
        strokes.append(np.array(points))
    return strokes


@pytest.mark.parametrize("ring", [circle(50 + 50j, 2), loops(50 + 50j, 1, 30, advance=0, per_turn=16)])
def test_a_circle_is_three_arcs_wherever_it_starts(ring):
    for start_mm in 50 + 50j + 40 * np.exp(1j * np.arange(5)):
        moves = fitting.fit(route(drawing_of([ring]), start_mm=start_mm), SERVO, arcs=True, deviation_mm=0.01)
        assert len(moves.sweep) == 3
        assert abs(moves.sweep.sum()) == pytest.approx(2 * np.pi, abs=0.01)


@pytest.mark.parametrize("arcs", [True, False])
def test_what_only_looks_like_a_line_or_a_circle_keeps_its_shape(arcs, monkeypatch):
    monkeypatch.setattr(fitting, "_BATCH_SEGMENTS", 16)
    unit, at = circle(0, 1), 50 + 50j
    strokes = [
        *(circle(at, radius_mm) for radius_mm in (0.004, 0.03, 0.3, 3)),
        circle(at, 40)[:1],
        *(at + 2 * unit.real + 2j * squash * unit.imag for squash in (0.999, 0.99, 0.95)),
        at + np.array([[0, 9, -6, 3]]),  # Doubles back along its line.
        at + np.array([[0, 3 + 3j, 3 - 3j, 0]]),
        at + np.array([[0, 1 + 0.2j, 2 - 0.2j, 3]]),
        polyline(at, at),
        polyline(at, at + 5, at + 2, at + 2j),
        loops(at, 1),
        *(at + np.array([[0, 1, 2, 3]]) + bends for bends in np.random.default_rng(1).normal(0, 0.03, (20, 4)) * 1j),
    ]
    drawing = drawing_of(strokes)
    moves = fitting.fit(drawing, SERVO, arcs=arcs)
    assert moves.sweep.any() == arcs
    assert gap_mm(traced(moves), drawing.sample(0.0005).trace.strokes()) <= SERVO.tolerance_mm
