import json

import pytest

import penbot
from penbot.cli import main
from penbot.sim.machine import simulate
from penbot.sim.rig import load_rig
from tests.laws.bench import ONE_OF_EACH_FAMILY
from tests.motion.shapes import gap_mm


def written(machine, quality):
    page = penbot.PageSetup("100x80mm", size_mm=4)
    return penbot.write("loose", hand="cursive", seed=2, page=page, machine=machine, quality=quality)


@pytest.mark.parametrize("machine", [*ONE_OF_EACH_FAMILY, "grbl-servo"])
def test_draft_is_quicker_and_fine_is_truer(machine):
    seconds, errors_mm = [], []
    for quality in "draft", "normal", "fine":
        job = written(machine, quality)
        run = simulate(job.motion.programs[0], job.profile, load_rig())
        ink = job.motion.placement.trace_to_page(run.trace).strokes()
        seconds.append(run.duration_s)
        errors_mm.append(gap_mm(ink, job.pages[0].sample(0.002).trace.strokes()))
        assert penbot.check_job(penbot.send(job, "sim", machine=machine).capture, job).passed
    assert seconds[0] < seconds[1] < seconds[2]
    assert errors_mm[2] < errors_mm[0] <= job.profile.ink_tolerance_mm() + 0.06
    assert max(errors_mm[1:]) <= job.profile.ink_tolerance_mm()


def test_the_job_keeps_its_quality(tmp_path, capsys):
    path = tmp_path / "card.penbot"
    assert main(["write", "Hi", "--seed", "1", "--quality", "Draft", "-o", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["quality"] == "draft"
    job = penbot.load_job(path)
    assert job.quality == "draft"
    assert job.motion.programs[0].lines == penbot.write("Hi", seed=1, quality="draft").motion.programs[0].lines
    assert job.motion.programs[0].lines != penbot.write("Hi", seed=1).motion.programs[0].lines


def test_an_unknown_quality_is_refused():
    with pytest.raises(penbot.BadInput, match="draft, normal, fine"):
        penbot.write("Hi", quality="best")
