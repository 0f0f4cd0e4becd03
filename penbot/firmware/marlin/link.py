"""Marlin's wire protocol: numbered lines with checksums, a few in flight.

A bare `ok` doesn't say which line it answers, and one bad line makes the board drop an unknown number of those
behind it, with a resend request and an `ok` for some. So nothing is inferred from those. At any sign of trouble the
link lets the board fall quiet, asks which line it had last, and goes on from there.

After an error the board empties its receive buffer, and would run the tail of a line that was arriving just then,
unchecked. So a line is sent only once the one before it has crossed the wire.
"""

import re
from collections.abc import Sequence
from functools import reduce
from operator import xor

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Dialogue, PositionLost
from penbot.firmware.printer.link import SILENCE_S, Batch, LineRefused, Link, is_ok, stopped_answering

_IN_FLIGHT = 3  # Of the four command slots, one stays free for M410.
_RECEIVE_BYTES = 127
_CROSSING_S = 0.003  # Beyond the bytes' own time.
_QUIET_S = 2.5  # Longer than the 2 s between `busy:` lines.
_NO_SUCH_LINE = b"N-5\n"  # Never next, and never a repeat: the answer names the last good line.
_LAST_LINE = re.compile(r"Error:.*Last Line: ?(\d{1,10})")
_RESEND = re.compile(r"Resend: ?(\d{1,10})")
_UNKNOWN = re.compile(r'Unknown command: ?"(?:N\d+ )?([^"*]*)')
_HALTED = re.compile(r"Error:.*(halted|kill|stopped|Homing)", re.IGNORECASE)
_UNHOMED = re.compile(r"echo:.*Home \w+ first", re.IGNORECASE)


def framed(number: int, line: str) -> bytes:
    data = f"N{number} {line}".encode("ascii")
    return b"%b*%d\n" % (data, reduce(xor, data))


class MarlinLink(Link):
    def __init__(self, baud: int) -> None:
        super().__init__()
        self.halted = ""  # What the board said as it died.
        self._byte_s = 10 / baud
        self._busy_s = -SILENCE_S
        self._batch: Batch | None = None
        self._base = 0  # The number of the line before the batch's first.
        self._last: int | None = None  # The last number that the board certainly has.
        self._starts = 0  # `restarts` when `_last` was right.

    @property
    def unanswered(self) -> Sequence[str]:
        batch = self._batch
        return batch.lines[batch.advance.accepted : batch.advance.sent] if batch else ()

    def erase(self) -> Dialogue[None]:
        """Backspaces rub out half a line of another sender's, which has no checksum to fail."""
        yield from self._exchange(b"\b" * 96)

    def stream(self, batch: Batch) -> Dialogue[None]:
        if self._batch or self._last is None or self._starts != self.restarts:
            yield from self.settle(SILENCE_S)
        assert self._last is not None
        advance, restarts = batch.advance, self.restarts
        cursor, free_s, heard_s = advance.accepted, self.now_s, self.now_s
        self._batch, self._base = batch, self._last - cursor
        while advance.accepted < advance.limit:
            outgoing, flying = b"", batch.lines[advance.accepted : cursor + 1]
            has_room = len(flying) <= _IN_FLIGHT and sum(len(line) + 14 for line in flying) <= _RECEIVE_BYTES
            if cursor < advance.limit and (cursor == advance.accepted or (has_room and self.now_s >= free_s)):
                outgoing = framed(self._base + cursor + 1, batch.lines[cursor])
                cursor, free_s = cursor + 1, self.now_s + len(outgoing) * self._byte_s + _CROSSING_S
                advance.sent = max(advance.sent, cursor)
            replies = yield from self._exchange(outgoing)
            self._need_life(restarts)
            trouble = self.now_s - max(heard_s, self._busy_s) > _QUIET_S
            for reply in replies:
                if is_ok(reply) and not trouble and advance.accepted < cursor:
                    self._accept(batch, advance.accepted + 1)
                    self._last, heard_s = self._base + advance.accepted, self.now_s
                elif not is_ok(reply):
                    trouble |= _is_trouble(reply, batch, cursor)
                if reply != "ok" and len(batch.said) < 500:
                    batch.said.append(reply)
            if trouble or self.now_s - heard_s > 2 * SILENCE_S:
                patience_s = batch.patience_s(advance.accepted)
                yield from self.settle(patience_s)
                self._need_life(restarts)
                if replies or advance.accepted < cursor:
                    self._slipped()
                self._batch, cursor, heard_s = batch, advance.accepted, self.now_s
        self._batch = None

    def settle(self, patience_s: float) -> Dialogue[None]:
        def busy() -> bool:
            self._need_life(self.restarts)
            return self.now_s - self._busy_s < _QUIET_S

        for _ in range(8):
            yield from self._drain(b"\n", "SYNC{}.", patience_s, busy)
            if (last := (yield from self._last_line())) is not None:
                break
        else:
            raise stopped_answering()
        if self._last is not None and last < self._last and self._starts == self.restarts:
            self.restarts += 1  # Its greeting was lost.
        batch, self._batch = self._batch, None
        if batch and self._starts == self.restarts:
            if last > self._base + batch.advance.sent:
                raise MachineFault("The printer has had lines that penbot didn't send. Close other senders.")
            self._accept(batch, last - self._base)
        self._last, self._starts = last, self.restarts

    def shout(self, lines: Sequence[str]) -> Dialogue[None]:
        """With checksums, so the numbering starts afresh."""
        self._batch = self._last = None
        yield from self._exchange(b"".join(framed(*each) for each in enumerate(["M110", *lines])))

    def _last_line(self) -> Dialogue[int | None]:
        """The answer gives the number twice, which shows up a garbled digit."""
        numbers: list[int] = []
        deadline_s, outgoing = self.now_s + 1, _NO_SUCH_LINE
        while self.now_s < deadline_s:
            for reply in (yield from self._exchange(outgoing)):
                if is_ok(reply):
                    return numbers[0] if len(numbers) == 2 and numbers[0] + 1 == numbers[1] else None
                if found := _LAST_LINE.fullmatch(reply) or _RESEND.fullmatch(reply):
                    numbers.append(int(found[1]))
            outgoing = b""
        return None

    def _notice(self, reply: str) -> None:
        if "busy:" in reply:
            self._busy_s = self.now_s
        elif reply.endswith("start") and (reply == "start" or not reply[-6].isalpha()) and " " not in reply:
            self.restarts, self.halted = self.restarts + 1, ""
        elif _HALTED.match(reply):
            self.halted = self.halted or reply

    def _need_life(self, restarts: int) -> None:
        if self.halted:
            raise PositionLost(f"The printer halted, saying {self.halted[:80]!a}. Check its power, and restart it.")
        if self.restarts != restarts:
            raise PositionLost("The printer restarted in the middle of the job. Check its power.")


def _is_trouble(reply: str, batch: Batch, cursor: int) -> bool:
    """Whether a line was spoiled on its way. Raises if one arrived whole and can't be run."""
    if _UNHOMED.match(reply):
        raise PositionLost("The printer won't move until it is homed. Run `penbot jog --home`, or resume the job.")
    first = batch.advance.accepted
    if (found := _UNKNOWN.search(reply)) and found[1] in batch.lines[first:cursor]:
        raise LineRefused(batch.lines.index(found[1], first), found[1], reply)
    return reply.startswith(("Error", "Resend", "rs ")) or "Last Line" in reply or "Unknown command" in reply
