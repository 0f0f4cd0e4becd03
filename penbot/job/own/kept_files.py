"""Copies of the files that a draft uses, such as a drawing. Each is known by a digest of what it holds."""

import hashlib
import re

from penbot.errors import BadInput
from penbot.files import read_bytes, write_all
from penbot.run.state import make_folder, state_folder

MOST_FILES = 200
_MOST_BYTES = 20_000_000
_KEY = re.compile("[0-9a-f]{64}")


def keep_file(content: bytes) -> str:
    """Returns its key. Past MOST_FILES, those that have gone unused for longest are dropped."""
    if len(content) > _MOST_BYTES:
        raise BadInput(f"The file is over the limit of {_MOST_BYTES / 1e6:g} MB. Choose a smaller one.")
    folder, key = state_folder("files"), hashlib.sha256(content).hexdigest()
    make_folder(folder)
    others = [path for path in folder.iterdir() if _KEY.fullmatch(path.name) and path.name != key]
    for path in sorted(others, key=lambda path: -path.stat().st_mtime)[MOST_FILES - 1 :]:
        path.unlink(missing_ok=True)
    write_all({folder / key: content})
    return key


def kept_file(key: str) -> bytes:
    if not (_KEY.fullmatch(key) and (path := state_folder("files") / key).is_file()):
        raise BadInput("A file that this work uses is no longer kept. Remove it, and add it again.")
    path.touch()
    return read_bytes(path, _MOST_BYTES)
