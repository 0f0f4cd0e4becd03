"""Where shipped data lies, and how files are read and written."""

import os
import secrets
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping
from pathlib import Path

from penbot.errors import BadInput

_PACKAGE = Path(__file__).parent
# A wheel holds the data folders inside the package; a checkout holds them beside it.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit_bytes + 1)
    except OSError as error:
        raise BadInput(f"Can't read {path}: {error.strerror}. Check the name and its permissions.") from error
    if len(content) > limit_bytes:
        raise BadInput(f"{path} is over the limit of {limit_bytes / 1e6:g} MB for such a file. Split it up.")
    return content


def read_text(path: Path, limit_bytes: int, *, or_utf16: bool = False) -> str:
    """UTF-8, or with `or_utf16` also what Notepad and Word call Unicode, which has a byte order mark."""
    content = read_bytes(path, limit_bytes)
    try:
        return content.decode("utf-16" if or_utf16 and content[:2] in (BOM_UTF16_LE, BOM_UTF16_BE) else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 text (at byte {error.start}). Save it as UTF-8.") from error


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Write files atomically. None is put in place until all are on the disk."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise BadInput(f"Can't write {path}: it is a folder. Choose another name.")
            drafts[path] = path.resolve().with_name(f".penbot-{secrets.token_hex(6)}.part")
            with drafts[path].open("xb") as file:
                file.write(content)
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        raise BadInput(f"Can't write {path}: {error.strerror}. Choose another place.") from error
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
