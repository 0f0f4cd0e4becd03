"""The board's end of a serial line: bytes take time, and a full receive buffer drops them without a word."""

import math
import re
from collections import deque

from penbot.sim.grbl.builds import Build

_REAL_TIME = re.compile(rb"([?!~\x18\x80-\xff])")
_OLD_REAL_TIME = re.compile(rb"([?!~\x18])")
_LINE_END = re.compile(rb"[\r\n]")
_GULP_BYTES = 32  # A board with nothing else to do empties its buffer long before it fills.


class Wire:
    def __init__(self, baud: int, build: Build) -> None:
        self.size = build.receive_bytes
        self._picks_out = _OLD_REAL_TIME if build.old_words else _REAL_TIME
        self.real_time: deque[tuple[float, int]] = deque()  # When each arrives. They never enter the buffer.
        self.replies: deque[tuple[float, bytes]] = deque()  # When each has reached the host.
        self._byte_s = 10 / baud
        self._coming: deque[tuple[float, bytes]] = deque()  # When each run of bytes starts.
        self._buffer = b""
        self._inbound_free_s = self._outbound_free_s = 0.0

    def send_to_board(self, data: bytes, now_s: float) -> None:
        at_s = now_s if now_s > self._inbound_free_s else self._inbound_free_s
        picked = False  # Every other piece is a real-time byte.
        for piece in self._picks_out.split(data):
            if picked:
                self.real_time.append((at_s + self._byte_s, piece[0]))
            elif piece:
                self._coming.append((at_s, piece))
            at_s += len(piece) * self._byte_s
            picked = not picked
        self._inbound_free_s = at_s

    def send_to_host(self, line: str, now_s: float) -> None:
        at_s = now_s if now_s > self._outbound_free_s else self._outbound_free_s
        self._outbound_free_s = at_s + (len(line) + 2) * self._byte_s
        self.replies.append((self._outbound_free_s, line.encode("ascii") + b"\r\n"))

    def room(self, now_s: float) -> int:
        """Free bytes in the buffer. Arrivals can be caught up with late, since only `take` makes room."""
        coming, free = self._coming, self.size - len(self._buffer)
        while coming:
            start_s, data = coming[0]
            if (count := int((now_s - start_s) / self._byte_s + 1e-3)) <= 0:
                break
            self._buffer += (kept := data[: count if count < free else free])
            free -= len(kept)
            if count < len(data):
                coming[0] = start_s + count * self._byte_s, data[count:]
                break
            coming.popleft()
        return free

    def take(self, now_s: float) -> bytes:
        """What is in the buffer, up to and including the first line end."""
        self.room(now_s)
        buffer = self._buffer
        count = found.end() if (found := _LINE_END.search(buffer)) else len(buffer)
        self._buffer = buffer[count:]
        return buffer[:count]

    def discard(self, now_s: float) -> None:
        self.room(now_s)
        self._buffer = b""

    def next_gulp_s(self) -> float:
        """When an idle board should next look in its buffer."""
        if not self._coming:
            return math.inf
        start_s, data = self._coming[0]
        found = _LINE_END.search(data, 0, _GULP_BYTES)
        return start_s + (found.end() if found else min(len(data), _GULP_BYTES)) * self._byte_s
