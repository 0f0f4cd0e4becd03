"""Where shipped data lies, and how files are read and written."""

import errno
import os
import shutil
import time
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from penbot.errors import BadInput

_PACKAGE = Path(__file__).parent
# A wheel holds the data folders inside the package; a checkout holds them beside it.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent
_ABANDONED_S = 86_400


@contextmanager
def reading(path: Path, limit_bytes: int) -> Iterator[BinaryIO]:
    """For a file that is read a part at a time."""
    try:
        with path.open("rb") as file:
            _require_within(path, os.fstat(file.fileno()).st_size, limit_bytes)
            yield file
    except OSError as error:
        raise BadInput(f"Can't read {path}: {error.strerror}. Check the name and its permissions.") from error


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    with reading(path, limit_bytes) as file:
        content = file.read(limit_bytes + 1)
    _require_within(path, len(content), limit_bytes)  # A pipe states no size.
    return content


def _require_within(path: Path, size_bytes: int, limit_bytes: int) -> None:
    if size_bytes > limit_bytes:
        raise BadInput(f"{path} is over the limit of {limit_bytes / 1e6:g} MB for such a file. Split it up.")


def read_text(path: Path, limit_bytes: int, *, or_utf16: bool = False) -> str:
    return decode_text(read_bytes(path, limit_bytes), str(path), or_utf16=or_utf16)


def decode_text(content: bytes, name: str, *, or_utf16: bool = False) -> str:
    """UTF-8, or with `or_utf16` also what Notepad and Word call Unicode, which has a byte order mark."""
    try:
        return content.decode("utf-16" if or_utf16 and content[:2] in (BOM_UTF16_LE, BOM_UTF16_BE) else "utf-8-sig")
    except UnicodeDecodeError as error:
        if error.reason in ("unexpected end of data", "truncated data"):
            raise BadInput(f"{name} ends within a character: it is cut short, or not UTF-8. Save it again.") from error
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{name} is not UTF-8 text (in line {line}). Save it as UTF-8.") from error


def write_all(contents: Mapping[Path, bytes | Iterable[bytes]]) -> None:
    """Write files atomically, each given whole or in parts. None is put in place until all are on the disk."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            drafts[path] = draft_for(path)
            with drafts[path].open("xb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
                file.flush()
                os.fsync(file.fileno())
        put_in_place(drafts)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def draft_for(path: Path) -> Path:
    """A fresh name beside the file, which must be one that can be replaced."""
    if path.exists() and not path.is_file():
        raise BadInput(f"Can't write {path}: it is a {'folder' if path.is_dir() else 'device'}. Choose another name.")
    if path.exists() and os.name == "nt":
        path.open("ab").close()  # There, a file that a spreadsheet has open can't be replaced.
    _sweep(folder := Path(os.path.realpath(path)).parent)
    return folder / f".penbot-{os.urandom(6).hex()}.part"


def put_in_place(drafts: Mapping[Path, Path]) -> None:
    """Each file keeps its permissions. Ctrl-C waits for the last, so that old and new are never mixed."""
    try:
        for path, draft in drafts.items():
            with suppress(OSError):  # The file is new, or its disk has no permissions.
                draft.chmod(path.stat().st_mode)
            draft.replace(os.path.realpath(path))
    except KeyboardInterrupt:
        put_in_place({path: draft for path, draft in drafts.items() if draft.exists()})
        raise
    except OSError as error:
        raise _unwritable(path, error) from error


@lru_cache(maxsize=64)
def _sweep(folder: Path) -> None:
    """Remove the drafts of killed processes. Only age tells them from those of another computer that is at work."""
    with suppress(OSError):
        for draft in folder.glob(f".penbot-{'[0-9a-f]' * 12}.part"):
            if time.time() - draft.stat().st_mtime > _ABANDONED_S:
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _unwritable(path: Path, error: OSError) -> BadInput:
    remedy = "Make room, or choose" if error.errno == errno.ENOSPC else "Choose"
    return BadInput(f"Can't write {path}: {error.strerror}. {remedy} another place.")
