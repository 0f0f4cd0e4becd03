"""Klipper's pseudo-terminal.

A line that fails gets its `ok` like any other, and the lines behind it still run: after a failed lift, the pen would
be dragged. So one line is sent at a time, which costs nothing, since Klipper itself keeps a second of motion queued.
"""

import re

from penbot.firmware.dialogue import Dialogue, PositionLost
from penbot.firmware.printer.link import SILENCE_S, Batch, LineRefused, Link, is_ok

_STATE = re.compile(r"// Klipper state: (Ready|Shutdown|Disconnect|Not ready)")
_EXPECTED = ("//", "!!", "X:", "B:", "T0:", "echo:")
_TRIES = 3


class KlipperLink(Link):
    def __init__(self) -> None:
        super().__init__()
        self.ready = True
        self.asked_s = 0.0  # When the line that was last answered was sent: Klipper was alive after that.
        self._in_step = False

    def stream(self, batch: Batch) -> Dialogue[None]:
        advance, restarts, tries = batch.advance, self.restarts, 0
        while advance.accepted < advance.limit:
            index = advance.accepted
            if not self._in_step:
                yield from self.settle(SILENCE_S)
            advance.sent, asked_s = max(advance.sent, index + 1), self.now_s
            replies = yield from self.answer(batch.lines[index], batch.patience_s(index))
            error = None
            for reply in replies or ():
                if reply.startswith(("!!", "// Unknown command")):
                    error = reply
                    break
            if self.restarts != restarts or (error and not self.ready):
                raise PositionLost(
                    f"Klipper has shut down, saying {(error or self.last_words)[:100]!a}. Mend the cause, then resume."
                )
            if replies is None:
                self._slipped()
            elif error:
                tries += 1
                if error.startswith("!! Must home"):
                    raise PositionLost("The printer won't move until it is homed. Home it, or resume the job.")
                if tries == _TRIES or not error.startswith(("!! Unable to parse", "!! Malformed", "// Unknown")):
                    raise LineRefused(index, batch.lines[index], error[3:])
            else:
                batch.said, self.asked_s, tries = [*batch.said[-100:], *replies], asked_s, 0
                self._accept(batch, index + 1)

    def answer(self, line: str, patience_s: float = SILENCE_S) -> Dialogue[list[str] | None]:
        """All that was said up to the line's `ok`, errors too; None if the answer was lost or garbled."""
        if not self._in_step:
            yield from self.settle(SILENCE_S)
        outgoing, deadline_s, said = f"{line}\n".encode("ascii"), self.now_s + patience_s, []
        self._in_step = False
        while self.now_s < deadline_s:
            replies = yield from self._exchange(outgoing)
            outgoing, answers = b"", 0
            said += replies
            for reply in replies:
                if is_ok(reply):
                    answers += 1
                elif not reply.startswith(_EXPECTED):
                    yield from self.settle(patience_s)
                    return None
            if answers:
                self._in_step = answers == 1
                return said if self._in_step else None
        return None

    def settle(self, patience_s: float) -> Dialogue[None]:
        # A tilde spoils whatever number or name half a line ends in.
        yield from self._drain(b"~\n", "ECHO SYNC={}.", patience_s, lambda: False)
        self._in_step = True

    def _notice(self, reply: str) -> None:
        if found := _STATE.fullmatch(reply):
            self.restarts += self.ready and found[1] != "Ready"
            self.ready = found[1] == "Ready"

    def rest(self, seconds: float) -> Dialogue[None]:
        until_s = self.now_s + seconds
        while self.now_s < until_s:
            yield from self._exchange()
