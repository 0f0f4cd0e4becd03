from dataclasses import replace

import numpy as np
import pytest

from benchmarks.plotted import check_text
from penbot.check.against_text import check_sheets
from penbot.ink.trace import Trace
from penbot.read.preprocess import resample

TEXT = "Deliver to 48 Mill Road\nbefore the ninth of May"


def recorded(page, degrees=0, scale=1, mirrored=False, step_mm=0.4, noise_mm=0.04):
    trace = resample(page.capture(), step_mm)
    points = trace.points_mm + np.random.default_rng(0).normal(0, noise_mm, (len(trace.points_mm), 2)) @ [1, 1j]
    points = (points.conj() if mirrored else points) * scale * np.exp(1j * np.radians(degrees))
    return Trace(points + 500 * scale, trace.stroke_starts)


@pytest.mark.parametrize(
    ("hand", "tablet"),
    [
        ("cursive", {"degrees": 180, "scale": 2000}),
        ("print", {"mirrored": True, "scale": 0.001, "step_mm": 0.02, "noise_mm": 0.08}),
        ("everyday", {"degrees": 71, "mirrored": True, "step_mm": 0.7}),
    ],
)
def test_a_wrong_digit_is_found_where_it_lies_in_any_frame(write, hand, tablet):
    page = write(TEXT, hand)
    trace = recorded(page, **tablet)
    report = check_text(trace, TEXT.replace("48", "43"), [page.writer])
    (fault,) = report.faults
    assert (fault.character, fault.read_as, fault.line) == ("3", "8", 1)
    on_page = report.registration.trace_to_page(trace).points_mm
    nearest = np.abs(on_page - complex(fault.x_mm, fault.y_mm)).argmin()
    written_mm = resample(page.capture(), tablet.get("step_mm", 0.4)).points_mm
    lettering = page.drawing.lettering
    assert abs(written_mm[nearest] - lettering.origin_mm[lettering.characters.index("8")]) < 4
    assert np.abs(np.angle((on_page[-1] - on_page[0]) / (written_mm[-1] - written_mm[0]), deg=True)) < 3


@pytest.mark.parametrize("text", ["No.", "one\ntwo\nthree\nfour"])
def test_lines_too_short_to_show_their_direction_are_turned_by_reading(write, text):
    page = write(text)
    assert check_text(recorded(page, degrees=130, scale=40), text, [page.writer]).passed


def test_an_upright_letter_is_not_turned_over_to_pass(write):
    page = write("M", "print")
    assert check_text(page.capture(), "W", [page.writer]).verdict == "fail"


def test_each_sheet_has_its_own_angle(write):
    first, second = write("the first of two sheets"), write("and here is the second")
    traces = [recorded(first, 90, 40), recorded(second, 104, 40)]
    sheets = check_sheets(traces, "the first of two sheets and hare is the second", [first.writer])
    assert [[fault.word for fault in sheet.faults] for sheet in sheets] == [[], ["hare"]]


def test_samples_too_far_apart_leave_the_text_unverified(write):
    page = write(TEXT)
    report = check_text(recorded(page, step_mm=4), TEXT, [page.writer])
    assert set(report.verdicts) == {"unverified"}
    assert "too far apart" in report.summary()


def test_lifts_that_only_the_clock_shows_are_found(write):
    page = write(TEXT, "print")
    trace = recorded(page)
    lifts = np.repeat(np.arange(trace.stroke_count), np.diff(trace.stroke_starts))
    merged = replace(trace, stroke_starts=trace.stroke_starts[[0, -1]], time_s=np.arange(len(lifts)) / 100 + lifts / 4)
    assert check_text(merged, TEXT, [page.writer]).passed
