"""Standard streams that can't stop a machine: not a `head` that has gone, a closed terminal or a full disk."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

_NOBODY_READS = (errno.EPIPE, errno.EINVAL, errno.EIO, errno.EBADF)  # On Windows a broken pipe is EINVAL.


class _Forgiving:
    """After its first failure, it writes to nowhere."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._failure: OSError | None = None

    def write(self, text: str) -> int:
        with self._forgiven():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._forgiven():
            self._stream.flush()

    def loss(self) -> str | None:
        """Why text that was meant to be kept is lost, if any is."""
        self.flush()
        return self._failure.strerror if self._failure and self._failure.errno not in _NOBODY_READS else None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _forgiven(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._failure = error
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


@contextmanager
def sturdy_streams() -> Iterator[_Forgiving]:
    """Yields stdout."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # A port would take its number, and get what a library prints.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, encoding="utf-8"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A narrow code page must not hide a report.
    with redirect_stdout(results := _Forgiving(sys.stdout)), redirect_stderr(_Forgiving(sys.stderr)):
        yield results
