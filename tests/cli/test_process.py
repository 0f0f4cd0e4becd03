"""The command as a process: its signals, and standard streams that fail."""

import errno
import os
import signal
import sys

import pytest

from penbot.cli import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="It needs POSIX signals and terminals.")


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGQUIT"])
def test_a_signal_during_a_save_leaves_no_litter(name, run, tmp_path, monkeypatch):
    number = getattr(signal, name)

    def strike(_):
        assert callable(signal.getsignal(number))  # Or it would end the test run.
        signal.raise_signal(number)

    monkeypatch.setattr(os, "fsync", strike)
    before = signal.signal(number, signal.SIG_DFL)
    try:
        assert run("write", "Hi", "-o", "a.gcode").status == 130
        assert signal.getsignal(number) == signal.SIG_DFL
    finally:
        signal.signal(number, before)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("ends", ["pipe", "openpty"])
@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_job_outlives_its_reader(ends, stream, tmp_path, monkeypatch):
    theirs, ours = getattr(os, ends)()
    os.close(theirs)
    with os.fdopen(ours, "w") as dead, monkeypatch.context() as patch:
        patch.setattr(sys, stream, dead)
        assert main(["write", "Hi", "--port", "sim", "--capture", str(tmp_path / "ink.jsonl")]) == 0
    assert '"strokes"' in (tmp_path / "ink.jsonl").read_text()


def test_without_stderr_json_is_still_alone_on_stdout(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", None)
        result = run("write", "Hi", "--json", "-o", "a.gcode")
        sys.stderr.close()
    assert result.out.startswith("{") and result.out.count("\n") == 1


def test_results_that_a_full_disk_loses_are_no_success(run, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with (tmp_path / "out").open("w") as out, monkeypatch.context() as patch:
        patch.setattr(out, "write", full)
        patch.setattr(sys, "stdout", out)
        result = run("--version")
    assert result.status == 2 and "No space left" in result.err
