"""A Drive's end of the pipes to its machine's process."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any

_DIED = {
    "phase": "idle",
    "question": None,
    "position_mm": None,
    "pen_down": False,
    "refused": True,
    "message": "The process that held the machine has ended unexpectedly. The pen may still be down.",
}


class ProcessLink:
    """`hear` is called on another thread with each change of state."""

    def __init__(self, hear: Callable[[dict[str, Any]], None]) -> None:
        # Not multiprocessing, which would run the caller's script again. In a session of its own, it outlives a kill
        # of the caller's whole group for long enough to lift the pen.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "penbot.job.drive.process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )
        self._outgoing: SimpleQueue[bytes] = SimpleQueue()
        self._closing, self.alive = False, True
        self._listener = Thread(target=self._listen, args=[hear], daemon=True)
        self._listener.start()
        Thread(target=self._speak, daemon=True).start()

    def say(self, *message: object) -> None:
        self._outgoing.put(pickle.dumps(message))

    def close(self) -> None:
        """Returns once the pen is up and the process is gone."""
        self._closing = True
        self._outgoing.put(b"")
        self._listener.join()

    def _speak(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as orders:
            for message in iter(self._outgoing.get, b""):
                orders.write(message)
                orders.flush()

    def _listen(self, hear: Callable[[dict[str, Any]], None]) -> None:
        assert self._process.stdout
        with suppress(EOFError, pickle.UnpicklingError), self._process.stdout as news:
            while True:
                hear(pickle.load(news))
        self._outgoing.put(b"")
        self._process.wait()
        self.alive = False
        if not self._closing:
            hear(dict(_DIED))
