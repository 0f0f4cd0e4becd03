"""The user's state folder, and what it remembers of where each port's carriage is."""

import hashlib
import time
from pathlib import Path
from typing import Literal

from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from penbot.errors import BadInput
from penbot.files import write_all


class Record(BaseModel, frozen=True, defer_build=True):
    format: Literal[1] = 1
    state: Literal["resting", "moving", "lost"] = "moving"
    board_mm: tuple[float, float] = (0.0, 0.0)
    level: float | None = None
    time_s: float = 0.0  # Since the epoch.


class Memory:
    """One port's latest Record. With no port it lasts only as long as this object, as a simulated machine does."""

    def __init__(self, port: str | None) -> None:
        self._path = None if port is None else port_file(port, ".json")
        self._record: Record | None = None

    def read(self) -> Record | None:
        try:
            return Record.model_validate_json(self._path.read_bytes()) if self._path else self._record
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValidationError):
            return Record(state="lost", time_s=time.time())

    def write(self, record: Record) -> None:
        self._record = record.model_copy(update={"time_s": time.time()})
        if self._path:
            make_folder(self._path.parent)
            write_all({self._path: self._record.model_dump_json().encode()})

    def forget(self) -> None:
        self._record = None
        if self._path:
            self._path.unlink(missing_ok=True)


def state_folder(name: str) -> Path:
    """It need not exist: reading must work where nothing can be written."""
    return user_state_path("penbot", appauthor=False) / name


def make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"Can't keep records in {folder}: {error.strerror}. Make that folder writable.") from error
    return folder


def port_file(port: str, suffix: str) -> Path:
    return state_folder("ports") / (hashlib.sha256(port.encode(errors="replace")).hexdigest()[:20] + suffix)
