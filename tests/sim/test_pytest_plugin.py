import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import penbot
from penbot.pytest_plugin import SimulatedPlotter

ROOT = Path(__file__).parents[2]


def test_the_documented_example_passes_in_another_project(tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/simulator.md").read_text("utf-8"), re.DOTALL)[1]
    (tmp_path / "test_cards.py").write_text(example)
    [module] = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["pytest11"].values()
    run = subprocess.run([sys.executable, "-m", "pytest", "-p", module], cwd=tmp_path, capture_output=True, text=True)
    assert f"{example.count('def test_')} passed" in run.stdout


def test_loading_the_plugin_imports_nothing_heavy():
    code = "import sys, penbot.pytest_plugin; print(*{'numpy', 'pydantic', 'rich', 'serial'} & set(sys.modules))"
    assert not subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout.strip()


def test_spoiled_ink_fails_the_test_with_its_faults():
    plotter = SimulatedPlotter(rig="lost-steps")
    with pytest.raises(penbot.BadInput, match="write or send first"):
        plotter.check()
    plotter.write("Hi you")
    with pytest.raises(pytest.fail.Exception, match=re.escape(plotter.check().fault_lines()[0])):
        plotter.assert_written()


def test_a_broken_job_is_not_left_among_the_users_own():
    with pytest.raises(penbot.MachineFault):
        SimulatedPlotter(rig="reset").write("Hello")
    assert not penbot.unfinished_jobs()


def test_a_file_is_checked_against_a_text(tmp_path):
    penbot.save(penbot.write("Hi", seed=1, machine="hp7475a"), tmp_path / "hi.hpgl")
    plotter = SimulatedPlotter("hp7475a")
    plotter.send(tmp_path / "hi.hpgl")
    plotter.assert_written("Hi")
    assert not plotter.check("No").passed
