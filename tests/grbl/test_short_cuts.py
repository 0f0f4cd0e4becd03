"""The quick ways must agree with the plain ones."""

import random

import numpy as np

import penbot
from penbot.firmware.gcode.timing import chords
from penbot.firmware.grbl.dialects import dialect_of
from penbot.firmware.grbl.guard import rehearse
from penbot.firmware.grbl.interpreter import Interpreter, Refusal
from penbot.firmware.grbl.timing import planner_for


def outcome(interpreter, line):
    try:
        return interpreter.execute(line)
    except Refusal as refusal:
        return refusal.code


def test_a_line_means_the_same_with_a_line_number():
    """Which keeps it from the short cut for plain moves."""
    chance, quick, general, moved = random.Random(1), Interpreter(), Interpreter(), 0
    for _ in range(3000):
        code = chance.choice(["", "", "G0", "G1", "G2", "G3"] * 4 + ["G20", "G91", "G92", "G80", *["G21G90"] * 3])
        words = [f"{letter}{chance.randint(-1, 1)}" for letter in "XYZ" if chance.random() < 0.6]
        line = "".join([code, *words, chance.choice(["", "I1J0", "I0J-1"]), chance.choice(["", "", "F0", "F900"])])
        effect = outcome(quick, line)
        assert effect == outcome(general, "N1" + line), line
        assert quick == general, line
        moved += not isinstance(effect, int)
    assert moved > 500


def test_a_report_is_found_on_its_own_move_in_any_stretch():
    job = penbot.write("Stretches of moves end anywhere, even in the middle of a word.", seed=1)
    course = rehearse(job.programs()[0], job.profile, Interpreter())
    planner = planner_for(dialect_of(job.profile), 0, 0.002)
    xy_mm, z_mm, counts = chords(course.moves, planner)
    assert len(counts) > 300
    for move, end in enumerate(np.cumsum(counts)):
        place_mm, line = (xy_mm[end].real, xy_mm[end].imag, z_mm[end]), course.line[move]
        assert course.passing(place_mm, line, line + 1, planner, 1e-6)[-1] == move
        assert course.passing(place_mm, line + 1, line + 20, planner, 1e-6)[0] == -1
        assert course.passing((*place_mm[:2], 50), line, line + 20, planner, 1) is None
