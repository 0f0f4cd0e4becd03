import runpy

import pytest
from numba.core import config

SOURCE = """
from penbot.ink.compiled import compiler

@compiler({purpose!r})
def double(x):
    return 2 * x
"""


@pytest.fixture
def module(tmp_path, monkeypatch, request):
    """Loads a loop afresh from a folder that can't hold a cache. A file in the way stops even root."""
    monkeypatch.setattr(config, "CACHE_DIR", "")
    (tmp_path / "__pycache__").touch()
    (tmp_path / "loop.py").write_text(SOURCE.format(purpose=request.node.name))
    return lambda: runpy.run_path(str(tmp_path / "loop.py"), run_name=__name__)["double"]


def user_cache(monkeypatch, folder):
    monkeypatch.setattr("numba.misc.appdirs.AppDirs.user_cache_dir", str(folder))


def test_a_read_only_package_is_compiled_once_and_says_so(module, tmp_path, monkeypatch, caplog):
    user_cache(monkeypatch, tmp_path / "cache")
    assert module()(2) == 4
    (said,) = caplog.messages
    assert said.startswith("Compiling") and said.endswith("This happens once.")
    again = module()
    assert again(3) == 6
    assert again.stats.cache_hits and not again.stats.cache_misses


def test_with_nowhere_to_write_it_still_runs(module, tmp_path, monkeypatch, caplog):
    user_cache(monkeypatch, tmp_path / "__pycache__" / "cache")
    assert module()(2) == 4
    assert "NUMBA_CACHE_DIR" in caplog.text
