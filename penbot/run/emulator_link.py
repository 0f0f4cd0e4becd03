"""What `penbot emulate` and the same user's other commands tell each other, through the state folder."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock

from penbot.errors import BadInput, MachineFault
from penbot.run.state import Memory, Record, make_folder, port_file

_PATIENCE_S = 10.0


class EmulatorLink:
    def __init__(self, port_key: str) -> None:
        self._key = port_key
        self._lock, self._request = port_file(port_key, ".emulator"), port_file(port_key, ".to-zero")

    @contextmanager
    def served(self, *, fresh: bool) -> Iterator[None]:
        """Tell senders that an emulator is here. A lock says so, since it can't outlive the emulator."""
        memory = Memory(self._key)
        with ExitStack() as serving:
            with suppress(BadInput, OSError):  # Other senders need no state folder.
                make_folder(self._lock.parent)
                self._request.unlink(missing_ok=True)
                memory.forget()
                serving.callback(memory.forget)
                if not fresh:
                    memory.write(Record())
                serving.enter_context(FileLock(self._lock))
            yield

    def is_served(self) -> bool:
        try:
            if self._lock.exists():
                with FileLock(self._lock, timeout=0):
                    pass
        except OSError as error:
            return isinstance(error, TimeoutError)
        return False

    def put_at_zero(self) -> None:
        """No hand can reach an emulated carriage, so the emulator is asked to move it. The port must be held."""
        self._request.touch()
        deadline_s = time.monotonic() + _PATIENCE_S
        while self._request.exists():
            if time.monotonic() > deadline_s:
                self._request.unlink(missing_ok=True)
                raise MachineFault("The emulator doesn't answer. Start it again.")
            time.sleep(0.01)

    def zero_wanted(self) -> bool:
        """True once for each request."""
        with suppress(OSError):
            self._request.unlink()
            return True
        return False
