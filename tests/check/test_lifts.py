"""Faults of half a millimetre that lie within the tolerance of other ink, on a sparse and noisy tablet."""

from dataclasses import replace

import numpy as np
import pytest

from penbot.check.blame import path_faults
from penbot.check.coverage import cover
from penbot.check.outline import Outline
from penbot.check.sampling import study
from penbot.ink.drawing import NO_CHARACTER
from penbot.ink.trace import Trace
from penbot.read.preprocess import resample

FIGURES = {
    "line": [0, 6],
    "hook": [10, 16, 16.1 + 0.15j, 15.9 + 0.3j],
    "cusp": [20, 20.8 + 3j, 21.6],
    "rail": [30, 36],
    "next rail": [30 + 0.45j, 36 + 0.45j],
}


def fine(corners):
    return resample(Trace.from_strokes([np.array(corners, complex)]), 0.01).points_mm


def figures():
    return {name: fine(corners) for name, corners in FIGURES.items()} | {
        row: fine([1j * row, 1j * row + 8]) for row in range(5, 25)
    }


def covered(strokes, spacing_mm=0.29, noise_mm=0.035, split=False):
    drawn = resample(Trace.from_strokes(list(figures().values())), 0.1)
    strokes_of = np.repeat(np.arange(drawn.stroke_count), np.diff(drawn.stroke_starts))
    outline = Outline(drawn, np.full(drawn.stroke_count, NO_CHARACTER), strokes_of)
    trace = resample(Trace.from_strokes(list(strokes)), spacing_mm)
    noise = np.random.default_rng(0).normal(0, noise_mm, (len(trace.points_mm), 2)) @ [1, 1j]
    trace = replace(trace, points_mm=trace.points_mm + noise)
    if split:
        trace = Trace.from_strokes([half for one in trace.strokes() for half in np.array_split(one, 2)])
    coverage = cover(study(trace, outline), outline, 0.15)
    return outline.points_mm[coverage.lacking], coverage.seen.points_mm[coverage.astray]


@pytest.mark.parametrize("split", [False, True])
def test_sound_ink_passes_even_if_split_between_samples(split):
    lacking_mm, strays_mm = covered(figures().values(), split=split)
    assert len(lacking_mm) == len(strays_mm) == 0


@pytest.mark.parametrize(
    ("name", "first", "noise_mm"), [("line", 300, 0.05), ("hook", -50, 0.035), ("cusp", 286, 0.01)]
)
def test_a_gap_is_measured_along_the_drawing(name, first, noise_mm):
    strokes = figures()
    whole = strokes.pop(name)
    before, lost, after = np.split(whole, first % len(whole) + np.array([0, 50]))
    lacking_mm, _ = covered([*strokes.values(), before, *[after] * bool(len(after))], noise_mm=noise_mm)
    assert len(lacking_mm)
    assert np.abs(lacking_mm[:, None] - lost).min(axis=1).max() < 0.15


def test_a_stray_sample_at_a_tip_does_not_hide_a_lost_hook():
    strokes = figures()
    strokes["hook"] = strokes["hook"][:-50]
    lacking_mm, _ = covered([*strokes.values(), strokes["hook"][-1:]])
    assert len(lacking_mm)
    assert np.abs(lacking_mm - 16).max() < 0.5


def test_a_repaired_gap_is_whole():
    strokes = figures()
    line = strokes.pop("line")
    lacking_mm, strays_mm = covered([*strokes.values(), line[:300], line[350:], line[260:390]])
    assert len(lacking_mm) == len(strays_mm) == 0


def test_a_short_stroke_from_one_line_to_another_is_stray():
    _, strays_mm = covered([*figures().values(), fine([33, 33.2 + 0.45j])])
    assert len(strays_mm)
    assert np.abs(strays_mm - 33).max() < 0.5


def test_a_mark_on_a_character_is_not_put_down_to_its_neighbours_gap(write):
    drawing = write("ll").drawing
    outline = Outline.of(drawing)
    lacking, own_mm = outline.character == 0, outline.points_mm[outline.character == 1]
    mark = Trace.from_strokes([own_mm[len(own_mm) // 2] + np.linspace(0, 0.5, 6)])
    assert np.abs(outline.points_mm[lacking] - mark.points_mm[-1]).min() < 3
    faults, _ = path_faults(outline, drawing.lettering, lacking, mark, np.arange(6) > 1, 0.15)
    assert [(fault.index, fault.kind) for fault in faults] == [(0, "missing"), (1, "stray")]
