"""How a protocol talks without doing I/O: it yields bytes to send, and is sent what came back."""

from collections.abc import Generator
from typing import Protocol, TypeVar

T = TypeVar("T")
# Each yield is answered with the bytes heard since, which may be none, and the time in seconds.
Dialogue = Generator[bytes, tuple[bytes, float], T]


class Driver(Protocol):
    """One program's conversation with one board."""

    lines_accepted: int

    def connect(self) -> Dialogue[None]:
        """Refuse a board that would spoil the job. Nothing moves."""

    def run(self) -> Dialogue[None]:
        """Send the program, and wait until the machine has finished it."""

    def stop(self) -> Dialogue[None]:
        """Halt, drop whatever is queued, and lift the pen, wherever `run` was left."""
