"""The one interface that boards and emulators both sit behind."""

from typing import Protocol


class Transport(Protocol):
    """Both calls raise MachineFault if the link has failed."""

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """What has arrived, as soon as there is any; nothing after a fraction of a second."""


class ClockedTransport(Transport, Protocol):
    """What a program may give in the place of a port's name."""

    def clock(self) -> float:
        """Seconds, from any start."""
