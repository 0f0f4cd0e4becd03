"""Whatever penbot keeps is whole, old or new, when the disk fills or the process is killed as it is saved."""

import os
import shutil
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import pytest

import penbot
from penbot import files
from penbot.job.own.drafts import load_draft, save_draft
from penbot.job.own.hands import extending, make_own_hand, own_hands
from penbot.machine.calibration import store, stored_calibrations
from penbot.run.journal import Header, Journal, Mark, unfinished
from penbot.run.record import Entry, amending, read_record
from penbot.run.state import Memory, Record
from penbot.teach.hand_file import rewrite

HEADER = Header(title="Hi", machine="grbl", port="p", port_key="p", simulated=False, pages=1, started_s=0)


@cache
def job(number):
    return penbot.write("Hi", seed=number)


def save_journal(home, number):
    Journal.begin(HEADER, {"job.penbot": b"letter" * 100}).close()


def save_record(home, number):
    with amending(home / "record.csv") as entries:
        entries["real", str(number)] = Entry(*"1111", "written", "", "", "", "real", "1", str(number))


def save_hand(home, number):
    rewrite(home / "my.hand", extending("print") + b"#\n" * number, "taught")


# How each is saved, and read back.
KEPT = {
    "outputs": (lambda home, n: penbot.save(job(n), home / "a.gcode"), lambda home: (home / "a.gcode").read_bytes()),
    "journal": (save_journal, lambda _: [(one.number, one.header, one.running) for one in unfinished()]),
    "record": (save_record, lambda home: read_record(home / "record.csv")),
    "hand": (save_hand, lambda home: (home / "my.hand").read_bytes()),
    "own hand": (lambda _, n: make_own_hand(f"Hand {n}"), lambda _: [hand.title for hand in own_hands()]),
    "calibration": (lambda _, n: store("grbl", {"pen.up_mm": 1.0 + n}), lambda _: stored_calibrations()),
    "draft": (lambda _, n: save_draft("write", {"text": str(n)}), lambda _: load_draft("write")),
    "position": (lambda _, n: Memory("p").write(Record(level=n)), lambda _: Memory("p").read().level),
}
everything_kept = pytest.mark.parametrize(("save", "load"), KEPT.values(), ids=KEPT)


def contents(home):
    """Empty files are locks and logs that are not begun."""
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and path.stat().st_size}


@contextmanager
def room_for(count_bytes):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (count_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@everything_kept
def test_a_full_disk_is_a_sentence_and_changes_nothing(save, load, private_home):
    save(private_home, 1)
    old, names = contents(private_home), set(private_home.rglob("*"))
    job(2)
    with pytest.raises(penbot.BadInput), room_for(10):
        save(private_home, 2)
    assert contents(private_home) == old
    assert set(private_home.rglob("*")) == names


@everything_kept
def test_a_kill_at_any_step_leaves_the_old_or_the_new_and_its_litter_goes(save, load, private_home, monkeypatch):
    """What a kill would leave is what is on the disk just before each call that changes it."""
    home, moments = private_home, []
    save(home, 1)
    old = load(home)
    with monkeypatch.context() as patch:
        for name in "fsync", "replace", "rename", "unlink", "mkdir":
            real = getattr(os, name)
            patch.setattr(
                os, name, lambda *given, real=real, **more: (moments.append(contents(home)), real(*given, **more))[1]
            )
        save(home, 2)
    new = load(home)
    assert old != new and any(".part" in str(path) for moment in moments for path in moment)
    for moment in moments:
        shutil.rmtree(home)
        for path, content in moment.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        assert load(home) in (old, new)
        for path in home.rglob("*"):
            os.utime(path, (0, 0))
        files._sweep.cache_clear()
        save(home, 3)
        assert not list(home.rglob(".*"))
        assert len(list(home.rglob("job.penbot"))) == len(unfinished())


def test_a_draft_that_may_be_another_process_s_is_left(tmp_path):
    (draft := files.draft_for(tmp_path / "a")).touch()
    files._sweep.cache_clear()
    files.write_all({tmp_path / "a": b""})
    assert draft.exists()


def test_a_file_is_on_the_disk_before_it_is_synced(tmp_path, monkeypatch):
    sizes = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: sizes.append(os.fstat(descriptor).st_size))
    files.write_all({tmp_path / "a": b"short"})
    assert sizes == [5]


def test_ctrl_c_never_mixes_old_and_new_files(tmp_path, monkeypatch):
    paths, real = [tmp_path / name for name in "abc"], Path.replace
    files.write_all(dict.fromkeys(paths, b"old"))

    def interrupted(draft, target):
        real(draft, target)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        files.write_all(dict.fromkeys(paths, b"new"))
    assert contents(tmp_path) == dict.fromkeys(paths, b"new")


@pytest.mark.skipif(os.name != "posix", reason="It needs POSIX permissions and pipes.")
def test_a_private_file_stays_private_and_a_pipe_stays_a_pipe(tmp_path):
    (tmp_path / "letter").touch(0o600)
    files.write_all({tmp_path / "letter": b"new"})
    assert (tmp_path / "letter").stat().st_mode & 0o777 == 0o600
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(penbot.BadInput, match="device"):
        files.write_all({tmp_path / "pipe": b"new"})


def test_a_log_that_is_cut_anywhere_gives_the_last_whole_mark():
    with closing(Journal.begin(HEADER, {})) as journal:
        journal.note(Mark(0, 3, 5))
        whole_bytes = (log := journal.folder / "log").stat().st_size
        journal.note(Mark(0, 14, 16))
    for size in reversed(range(whole_bytes, log.stat().st_size)):
        os.truncate(log, size)
        assert unfinished()[0].mark == Mark(0, 3, 5)
