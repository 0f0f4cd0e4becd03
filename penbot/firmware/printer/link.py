"""What the wire protocols of printers share: lines of text, an `ok` for each, and a way to get back in step."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance, Dialogue
from penbot.firmware.replies import Replies

SILENCE_S = 10.0
_BUSY_LONGER = 10  # A board that says it is busy gets this many times the patience.
_MARKERS = 10
_LONGEST_NAP_S = 0.5
_MOST_SLIPS, _SLIP_FORGIVEN_A_LINE = 10, 0.2


def is_ok(reply: str) -> bool:
    return reply == "ok" or reply.startswith("ok ")


class LineRefused(MachineFault):
    def __init__(self, index: int, line: str, reason: str) -> None:
        self.index, self.reason = index, reason
        super().__init__(f"The printer refused {line!r}, saying {reason[:100]!a}. Check that it is the machine named.")


@dataclass
class Batch:
    """Lines on their way. Each must be safe to send again if its answer is lost."""

    lines: Sequence[str]
    advance: Advance
    patience_s: Callable[[int], float]  # How long the answer to a line may take.
    on_accepted: Callable[[], None] = lambda: None
    said: list[str] = field(default_factory=list)


class Link(ABC):
    def __init__(self) -> None:
        self.now_s = 0.0  # It stands still while the host is suspended, so that the board isn't blamed.
        self.last_words = ""
        self.restarts = 0  # How often the board has been seen to start or shut down.
        self.markers = 0  # How often it has had to get back in step.
        self._clock_s: float | None = None
        self._replies = Replies()
        self._slips, self._spoke = 0.0, False

    @abstractmethod
    def stream(self, batch: Batch) -> Dialogue[None]:
        """Send the lines from `advance.sent` to `advance.limit`, until all are answered."""

    @abstractmethod
    def settle(self, patience_s: float) -> Dialogue[None]:
        """Get in step with the board, whatever is on its way in either direction."""

    def shout(self, lines: Sequence[str]) -> Dialogue[None]:
        """Send these at once to a board that can't be heard, but may still hear."""
        yield from self._exchange("".join(f"{line}\n" for line in lines).encode("ascii"))

    @abstractmethod
    def _notice(self, reply: str) -> None:
        """Take note of what a reply says of the board's state."""

    @property
    def heard(self) -> str:
        """A clue to what is on the port, for a message."""
        if self.last_words:
            return f"it said {self.last_words[:60]!a}"
        return "it says only ok, even to what is no command" if self._spoke else "it is silent"

    def command(self, lines: Sequence[str], patience_s: float = SILENCE_S) -> Dialogue[list[str]]:
        """Returns what else the board said."""
        batch = Batch(lines, Advance(len(lines)), lambda _: patience_s)
        yield from self.stream(batch)
        return batch.said

    def ask(self, line: str, pattern: str) -> Dialogue[list[str]]:
        """What `pattern` finds in the answer, once two answers agree: replies carry no checksum."""
        answers: list[list[str]] = []
        while len(answers) < _MOST_SLIPS:
            answer = re.findall(pattern, "\n".join((yield from self.command([line]))))
            # Nothing at all is what most spoiled answers come to, so that needs a third witness.
            if answers.count(answer) >= (1 if answer else 2):
                return answer
            answers.append(answer)
        raise MachineFault(f"The printer never gave the same answer twice to {line}. Check the cable for noise.")

    def _exchange(self, outgoing: bytes = b"") -> Dialogue[list[str]]:
        heard, clock_s = yield outgoing
        self.now_s += 0 if self._clock_s is None else min(clock_s - self._clock_s, _LONGEST_NAP_S)
        self._clock_s = clock_s
        replies = self._replies.feed(heard)
        self._spoke |= bool(replies)
        for reply in replies:
            if not is_ok(reply):
                self.last_words = reply
                self._notice(reply)
        return replies

    def _drain(self, spoiler: bytes, marker: str, patience_s: float, busy: Callable[[], bool]) -> Dialogue[None]:
        """Send a marker that the board echoes, and wait for the echo's `ok`. All before it has been answered then.

        `spoiler` ends half a line harmlessly. `busy` says whether the board is known to be at work.
        The marker is repeated only rarely, since each takes up a place in the board's queue.
        """
        started_s, asked_s, echoed = self.now_s, None, False
        while True:
            outgoing, at_work = b"", busy()
            if self.now_s - started_s > patience_s * (_BUSY_LONGER if at_work else 1):
                raise stopped_answering()
            if asked_s is None or (self.now_s - asked_s > patience_s / _MARKERS and not at_work):
                self.markers += 1
                text, asked_s, echoed = marker.format(self.markers), self.now_s, False
                outgoing = spoiler + text.encode("ascii") + b"\n"
            for reply in (yield from self._exchange(outgoing)):
                if echoed and is_ok(reply):
                    return
                echoed = echoed or text in reply

    def _slipped(self) -> None:
        self._slips += 1
        if self._slips > _MOST_SLIPS:
            self._slips = 0
            raise MachineFault("Too many lines to or from the printer are garbled. Try a shorter, shielded cable.")

    def _accept(self, batch: Batch, count: int) -> None:
        while batch.advance.accepted < count:
            batch.advance.accepted += 1
            if self._slips:
                self._slips = max(self._slips - _SLIP_FORGIVEN_A_LINE, 0)
            batch.on_accepted()


def stopped_answering() -> MachineFault:
    return MachineFault("The printer stopped answering. Check its cable, its power and its display.")
