"""A board on a serial line that runs one command at a time: a generator that yields the times it waits until."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator

Work = Iterator[float]


class CommandBoard(ABC):
    def __init__(self, advance_motors: Callable[[float], None], byte_s: float) -> None:
        self.now_s = 0.0
        self._advance_motors, self._byte_s = advance_motors, byte_s
        self._coming: deque[tuple[float, bytes]] = deque()  # Up to a line each, with when its last byte arrives.
        self._replies: deque[tuple[float, bytes]] = deque()
        self._inbound_s = self._outbound_s = self._wake_s = 0.0
        self._work: Work | None = None

    @abstractmethod
    def _hear(self, data: bytes) -> None: ...

    @abstractmethod
    def _tick(self) -> float:
        """Do what goes on beside the commands, and say when more of it is due."""

    @abstractmethod
    def _next_command(self) -> Work | None: ...

    def write(self, data: bytes, delay_s: float = 0.0) -> None:
        if self._inbound_s < self.now_s + delay_s:
            self._inbound_s = self.now_s + delay_s
        for piece in data.splitlines(keepends=True):
            self._inbound_s += len(piece) * self._byte_s
            self._coming.append((self._inbound_s, piece))

    def run(self, until_s: float) -> bytes:
        coming, replies = self._coming, self._replies
        while True:
            now_s = self.now_s
            self._advance_motors(now_s)
            while coming and coming[0][0] <= now_s:
                self._hear(coming.popleft()[1])
            due_s = self._tick()
            while self._wake_s <= now_s and (work := self._work or self._next_command()):
                wake_s = next(work, None)
                self._work, self._wake_s = (None, now_s) if wake_s is None else (work, wake_s)
                due_s = self._tick()
            if replies and replies[0][0] <= now_s:
                heard = b""
                while replies and replies[0][0] <= now_s:
                    heard += replies.popleft()[1]
                return heard
            if now_s >= until_s:
                return b""
            # The earliest of five times. A call of `min` costs several times as much.
            if now_s < self._wake_s < due_s:
                due_s = self._wake_s
            if coming and coming[0][0] < due_s:
                due_s = coming[0][0]
            if replies and replies[0][0] < due_s:
                due_s = replies[0][0]
            self.now_s = due_s if due_s < until_s else until_s

    def _say(self, *lines: str) -> None:
        self._send("\n".join([*lines, ""]).encode("ascii", "replace"))

    def _send(self, data: bytes) -> None:
        self._outbound_s = max(self._outbound_s, self.now_s) + len(data) * self._byte_s
        self._replies.append((self._outbound_s, data))
