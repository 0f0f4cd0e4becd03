"""The additions in examples/, by the commands of docs/extending.md."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import penbot
from penbot.cli import main
from penbot.ink.ink_files import read_ink
from penbot.machine.profile import load_profile
from penbot.read.reader import method_named
from tests.laws import bench
from tests.laws import test_drivers as laws
from tests.motion.shapes import gap_mm

ROOT = Path(__file__).parents[1]
SECTIONS = dict(re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", (ROOT / "docs/extending.md").read_text("utf-8")))


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(shutil.copytree(ROOT / "examples", tmp_path / "examples"))
    monkeypatch.chdir(tmp_path)


def follow(section, capsys):
    for command in re.findall(r"(?m)^    penbot (.*)", SECTIONS[section]):
        assert main(shlex.split(command)) == 0, command
    return capsys.readouterr().out


def machine(name, toml):
    Path(name).write_text(toml, encoding="utf-8")
    return name


def test_a_hand_is_one_file(capsys):
    assert "Saved brisk.png" in follow("A hand", capsys)
    assert penbot.write("7", hand="examples/brisk.hand", seed=1).pen_lifts == 2


def test_a_geometry_is_one_module(capsys):
    assert "Check passed: 5 of 5" in follow("A geometry", capsys)
    penbot.save(penbot.write("Hello", machine="axidraw-v3", seed=1), "square.ebb")
    assert Path("skewed.ebb").read_bytes() != Path("square.ebb").read_bytes()
    geometry = load_profile("examples/skewed.toml").geometry
    assert geometry.to_board(np.array(100j)) == pytest.approx(5.234 + 99.863j, abs=0.001)


def test_a_reader_is_one_module(capsys):
    assert follow("A reader", capsys).endswith("\n2048\n")
    with pytest.raises(penbot.BadInput, match="No model ships"):
        penbot.read_ink("number.jsonl", reader="centroid")


def test_a_firmware_is_one_module(capsys):
    assert "Check passed: 5 of 5" in follow("A firmware", capsys)
    job = penbot.write("Hello", machine="examples/acme.toml", seed=1)
    [sheet] = read_ink(Path("hello.jsonl"))
    assert gap_mm(sheet.trace.strokes(), job.pages[0].sample(0.002).trace.strokes()) < 0.05
    with pytest.raises(penbot.BadInput, match=r"grbl takes \.gcode files"):
        penbot.save(penbot.write("a"), "a.acme")
    penbot.save(job, "hello.penbot")
    assert penbot.load_job("hello.penbot").profile == job.profile


@pytest.mark.parametrize(
    ("law", "arguments"),
    [
        (laws.test_executed_is_never_ahead_of_the_paper, ()),
        (laws.test_stopping_at_any_moment_lifts_the_pen_and_leaves_no_stray_ink, (1,)),
        (laws.test_pausing_and_going_on_gives_the_same_ink, ()),
        (laws.test_travel_locate_and_set_position_agree_with_the_real_pose, ()),
        (laws.test_a_silent_board_times_out, (0.4,)),
    ],
)
@pytest.mark.parametrize("name", ["acme", "skewed"])
def test_the_added_machines_keep_the_drivers_laws(name, law, arguments, monkeypatch):
    monkeypatch.setitem(bench.PROFILES, name, load_profile(f"examples/{name}.toml"))
    law(name, *arguments)


@pytest.mark.parametrize("kind", ["acne", "profile", "skewed", "..files", "geometry.corexy", "ur", ""])
def test_a_kind_that_is_no_plotters_firmware_is_refused_with_those_that_are(kind):
    load_profile("examples/acme.toml")
    with pytest.raises(penbot.BadInput, match=r"there is no kind .*: choose acme, ebb, grbl, hpgl, klipper, marlin"):
        load_profile(machine("m.toml", f'extends = "grbl"\n[firmware]\nkind = "{kind}"'))


def test_a_module_that_lacks_something_is_named():
    source = Path("examples/penbot_acme.py").read_text("utf-8").replace("acme", "bare").replace("power_up", "_unused")
    Path("examples/penbot_bare.py").write_text(source, encoding="utf-8")
    Path("examples/penbot_needy.py").write_text("import no_such_library", encoding="utf-8")
    job = penbot.write("a", machine=machine("m.toml", 'extends = "grbl-servo"\n[firmware]\nkind = "bare"'))
    with pytest.raises(penbot.BadInput, match="no `power_up`"):
        penbot.send(job, "sim")
    with pytest.raises(penbot.BadInput, match="penbot_needy needs no_such_library"):
        load_profile(machine("m.toml", 'extends = "grbl"\n[geometry]\nkind = "needy"'))


def test_a_typo_does_not_run_a_users_script():
    Path("examples/penbot_demo.py").write_text("raise AssertionError('It ran.')", encoding="utf-8")
    assert main(["write", "a", "-o", "a.gcod"]) == 2
    assert main(["write", "a", "--machine", machine("m.toml", 'extends = "grbl"\n[firmware]\nkind = "gbrl"')]) == 2
    with pytest.raises(penbot.BadInput, match="no reader 'nerual'"):
        method_named("nerual")
