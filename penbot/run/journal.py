"""Journals: a folder for each job that is running or unfinished, in the user's state folder.

`log` is only ever appended to. Each line is a whole Mark with a checksum, so the last sound line is the truth and a
torn one costs nothing. docs/interruptions.md describes the files. Every later release must go on reading format 1.
"""

import os
import shutil
import time
import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from penbot.errors import BadInput, MachineFault
from penbot.files import write_all
from penbot.run.state import make_folder, state_folder

MOST_UNFINISHED = 50  # Of real jobs, and again of simulated ones.
_HEADER, _LOG, _SPARE = "journal.json", "log", "spare"
_SPARE_BYTES = 65_536  # Given up when the disk fills, to make room for the last words.
_SYNC_S = 1.0
_BEGINNING_S = 60.0  # Far longer than from making a folder to locking it.


class Header(BaseModel, frozen=True, defer_build=True):
    format: Literal[1] = 1
    title: str
    machine: str
    port: str  # As it can be opened again; empty for a transport that a program supplied.
    port_key: str  # Names its Memory.
    simulated: bool
    pages: int
    started_s: float  # Since the epoch.
    emulated: bool = False  # The port is a link of `penbot emulate`.


class Mark(NamedTuple):
    """Strokes from `finished` to `reach` are in doubt. Earlier ones are on the paper, and later ones are not."""

    page: int = 0
    finished: int = 0
    reach: int = -1
    sheet_ms: int = 0  # When this sheet was laid, by the transport's clock.


@dataclass(frozen=True)
class Unfinished:
    number: int
    header: Header | None  # None if it is damaged, or from a later penbot.
    mark: Mark
    running: bool

    @property
    def real(self) -> bool:
        """Whether a sheet of paper may be waiting for it."""
        return self.header is None or _on_real_paper(self.header)

    def summary(self) -> str:
        if (header := self.header) is None:
            return "damaged, or from a later penbot"
        begun = time.strftime("%Y-%m-%d %H:%M", time.localtime(header.started_s))
        return (
            f'"{header.title}" on {header.machine}, {header.port or "no named port"}, begun {begun}: '
            f"{'running' if self.running else 'stopped'} at stroke {self.mark.finished + 1} "
            f"of page {self.mark.page + 1}/{header.pages}"
        )


class Journal:
    """Locked for as long as it is open. The system frees the lock of a process that is killed."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.number = folder, int(folder.name)
        self._lock = FileLock(folder / "lock", timeout=0.5)  # A listing holds it for an instant.
        try:
            self._lock.acquire()
        except Timeout as error:
            raise BadInput(f"Job {self.number} is still running in another penbot. Stop that one first.") from error
        try:
            self.mark = _last_mark(folder)
            self._log = (folder / _LOG).open("ab", buffering=0)
        except OSError:
            self._lock.release()
            raise
        # A slow disk must not starve the board. What is written outlasts this process even before it is synced.
        self._syncer, self._synced_s = ThreadPoolExecutor(1), 0.0
        self._syncing: Future[None] | None = None

    @classmethod
    def begin(cls, header: Header, files: Mapping[str, bytes | Sequence[bytes]]) -> Self:
        make_folder(state_folder("jobs"))
        _sweep()
        _make_room(_on_real_paper(header))
        folder = journal = None
        try:
            journal = cls(folder := _new_folder())
            # The header goes in last: a folder without one is no journal.
            contents = dict(files) | {
                _SPARE: os.urandom(_SPARE_BYTES),
                _HEADER: header.model_dump_json(indent=1).encode(),
            }
            write_all({journal.folder / name: content for name, content in contents.items()})
        except (OSError, BadInput, KeyboardInterrupt) as error:
            if journal:
                journal.remove()
            elif folder:
                shutil.rmtree(folder, ignore_errors=True)
            if isinstance(error, KeyboardInterrupt):
                raise
            raise BadInput(
                f"Can't keep a journal in {state_folder('jobs')}. Make room there, and try again."
            ) from error
        return journal

    @classmethod
    def reopen(cls, number: int) -> Self:
        if number not in _numbers():
            raise BadInput(f"There is no unfinished job {number}: see penbot resume --list.")
        try:
            return cls(state_folder("jobs") / str(number))
        except OSError as error:
            raise BadInput(f"Can't open the journal of job {number}: {error.strerror}. Check its folder.") from error

    def note(self, mark: Mark) -> None:
        if mark == self.mark:
            return
        text = " ".join(map(str, mark)).encode()
        line = b"\n%s %08x" % (text, zlib.crc32(text))  # The line end comes first, to close off a torn line.
        if not self._append(line):
            with suppress(OSError):
                (self.folder / _SPARE).unlink()
            self._append(line)
            raise MachineFault(
                f"The journal in {self.folder} can't be written, so the job was stopped. Make room there."
            )
        self.mark = mark
        if time.monotonic() - self._synced_s > _SYNC_S and not (self._syncing and self._syncing.running()):
            self._syncing, self._synced_s = self._syncer.submit(os.fsync, self._log.fileno()), time.monotonic()

    def sync(self) -> None:
        with suppress(OSError):
            os.fsync(self._log.fileno())

    def close(self) -> None:
        if not self._log.closed:
            self._syncer.shutdown()
            self.sync()
            self._log.close()
            self._lock.release()

    def remove(self) -> None:
        (self.folder / _HEADER).unlink(missing_ok=True)
        self.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _append(self, line: bytes) -> bool:
        try:
            return self._log.write(line) == len(line)
        except OSError:
            return False


class NoJournal:
    """Stands in where simulated paper has no state folder to be kept in. Such a job can't be resumed."""

    mark = Mark()

    def note(self, mark: Mark) -> None:
        self.mark = mark

    def sync(self) -> None:
        """Nothing is on a disk."""

    close = remove = sync


def unfinished() -> list[Unfinished]:
    """Oldest first."""
    found = []
    for number in _numbers():
        folder = state_folder("jobs") / str(number)
        try:
            header = Header.model_validate_json((folder / _HEADER).read_bytes())
        except FileNotFoundError:
            continue  # It has just finished.
        except (OSError, ValidationError):
            header = None
        try:
            with FileLock(folder / "lock", timeout=0):
                running = False
        except OSError:
            running = True
        found.append(Unfinished(number, header, _last_mark(folder), running))
    return found


def meant(stopped: list[Unfinished]) -> list[Unfinished]:
    """Those that a resume with no number may mean. No real machine is started in the place of a simulated one."""
    latest = max(stopped, key=lambda one: one.header.started_s if one.header else 0, default=None)
    return [latest] if latest and not latest.real else [one for one in stopped if one.real]


def _numbers() -> list[int]:
    try:
        folders = [path.parent for path in state_folder("jobs").glob(f"*/{_HEADER}")]
    except OSError:
        return []
    return sorted(int(folder.name) for folder in folders if folder.name.isdecimal())


def _on_real_paper(header: Header) -> bool:
    return not (header.simulated or header.emulated)


def _new_folder() -> Path:
    number = max(_numbers(), default=0)
    while True:
        number += 1
        with suppress(FileExistsError):
            (folder := state_folder("jobs") / str(number)).mkdir(mode=0o700)  # It holds a private letter.
            return folder


def _sweep() -> None:
    """A process that is killed as its journal begins or ends leaves a private letter that no listing shows."""
    for folder in state_folder("jobs").glob("[0-9]*/"):
        with suppress(OSError):  # A lock that is held, too.
            if not (folder / _HEADER).exists() and time.time() - folder.stat().st_mtime > _BEGINNING_S:
                with FileLock(folder / "lock", timeout=0):
                    pass
                shutil.rmtree(folder)


def _make_room(real: bool) -> None:
    """Only simulated paper is ever thrown away unasked."""
    alike = [one for one in unfinished() if not one.running and one.real == real]
    for oldest in alike[: max(0, len(alike) + 1 - MOST_UNFINISHED)]:
        if real:
            raise BadInput(
                f"There are {len(alike)} unfinished jobs, and penbot keeps no more. "
                "See them with penbot resume --list, and drop one with penbot resume --discard N."
            )
        with suppress(BadInput):  # Another penbot got there first.
            Journal.reopen(oldest.number).remove()


def _last_mark(folder: Path) -> Mark:
    with suppress(FileNotFoundError):
        for line in reversed((folder / _LOG).read_bytes().split(b"\n")):
            text, _, checksum = line.rstrip(b"\0").rpartition(b" ")
            if text and checksum == b"%08x" % zlib.crc32(text):
                with suppress(ValueError, TypeError):
                    return Mark(*map(int, text.split()))
    return Mark()
