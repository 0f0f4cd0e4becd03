"""Work in progress that an editor keeps in the user's state folder."""

import json
from pathlib import Path
from typing import Any

from penbot.errors import BadInput
from penbot.files import read_bytes, write_all
from penbot.run.state import make_folder, state_folder

FORMAT = 1
_MOST_BYTES = 100_000_000


def save_draft(name: str, draft: dict[str, Any]) -> None:
    path = _path(name)
    try:
        content = json.dumps({"format": FORMAT, "draft": draft}, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise BadInput("A draft must be plain JSON, with finite numbers.") from error
    make_folder(path.parent)
    write_all({path: content.encode()})


def load_draft(name: str) -> dict[str, Any] | None:
    if not (path := _path(name)).exists():
        return None
    try:
        stored = json.loads(read_bytes(path, _MOST_BYTES))
        if stored["format"] > FORMAT:
            raise BadInput(f"{path} is from a later penbot. Upgrade penbot, or move that file away.")
        return dict(stored["draft"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadInput(f"The draft {path} is damaged. Move it away to start afresh.") from error


def _path(name: str) -> Path:
    if not (name.isascii() and name.isalnum()):
        raise BadInput(f"A draft can't be called {name!r}: use only letters and digits.")
    return state_folder("drafts") / f"{name}.json"
