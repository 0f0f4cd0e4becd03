"""Whatever the drawing's size, `--fit` brings it within reach of every shipped machine."""

import pytest

import penbot
from penbot.machine.arm.loading import arm_names
from penbot.machine.profile import profile_names
from penbot.page.artwork import bounds_mm


def fitted_span_mm(folder, machine, width, height, paper=None):
    path = folder / "to the edges.svg"
    path.write_text(
        f'<svg width="{width}mm" height="{height}mm" viewBox="0 0 {width} {height}">'
        f'<path d="M0 0L{width} {height}V0L0 {height}" fill="none" stroke="black"/></svg>'
    )
    job = penbot.plot(path, fit=True, machine=machine, page=paper and penbot.PageSetup(paper), keep_order=True)
    job.vet()
    low_mm, high_mm = bounds_mm(job.pages[0])
    assert high_mm - low_mm == pytest.approx(complex(width, height) * job.scale)
    return max(width, height) * job.scale


@pytest.mark.parametrize("name", profile_names())
def test_fit_fits_every_plotter(name, tmp_path):
    assert fitted_span_mm(tmp_path, name, 594, 420) > 130
    assert fitted_span_mm(tmp_path, name, 100, 300, "841x1189mm") > 130
    assert fitted_span_mm(tmp_path, name, 8, 8) == pytest.approx(8)


@pytest.mark.parametrize("name", arm_names())
def test_fit_fits_every_arm(name, tmp_path, monkeypatch):
    monkeypatch.setattr("penbot.motion.arm.planning._FULL_TRIES", 0)  # A search of the whole desk takes seconds.
    assert 50 < fitted_span_mm(tmp_path, name, 1000, 1500) < 1500
