"""Runs one Python call in a small case's folder, to warm up, and another in a second folder. Prints the latter's CPU s.

python -m benchmarks.workload.call FOLDER CALL FOLDER CALL
"""

import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import penbot

_closing = ExitStack()


def text() -> str:
    return Path("text.txt").read_text(encoding="utf-8")


def photos(folder: Path = Path()) -> list[Path]:
    """In page order."""
    return sorted((folder / "photos").iterdir(), key=lambda path: (len(path.name), path.name))


def stopped() -> threading.Event:
    stop = threading.Event()
    stop.set()
    return stop


@contextmanager
def _serving() -> Iterator[str]:
    from penbot.studio.server import Studio

    studio = Studio(port=0)
    thread = threading.Thread(target=studio.serve)
    thread.start()
    try:
        yield studio.address.replace("/?token=", "/")
    finally:
        studio.stop()
        thread.join()


@cache
def _client():
    import httpx

    address = _closing.enter_context(_serving())
    return _closing.enter_context(httpx.Client(base_url=address, trust_env=False, timeout=None))


def preview(words: str, seed: int) -> None:
    """The request that the studio's page makes after a keystroke."""
    box = {"x_mm": 15, "y_mm": 15, "width_mm": 180, "height_mm": 267, "text": words}
    design = {"width_mm": 210, "height_mm": 297, "boxes": [box], "flows": True, "seed": seed}
    reply = _client().post("/api/write/sheet", json=design)
    if reply.is_error:
        sys.exit(reply.text)


def empty_outputs(folder: Path) -> None:
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()


if __name__ == "__main__":
    with _closing:
        for place, call in sys.argv[1:3], sys.argv[3:5]:
            os.chdir(place)
            os.environ["XDG_STATE_HOME"] = str(Path(place, "home"))  # Where that case's journal is.
            empty_outputs(Path())
            started_s = time.process_time()
            exec(call, globals() | {"penbot": penbot})
            spent_s = time.process_time() - started_s
    print(spent_s)
