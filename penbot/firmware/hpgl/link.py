"""The serial line to an HP-GL plotter.

Drawing instructions are never answered. Device control, which starts with an escape, is obeyed on arrival; output
instructions wait their turn in the buffer. An answer doesn't name its question, so it is known by its shape, and
a plotter that is asked something while it answers ignores the question.
"""

import re

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Dialogue
from penbot.firmware.replies import Replies

FREE_BYTES, LINE_ERROR, STATE = b"\x1b.B", b"\x1b.E", b"\x1b.O"
# Switch on, drop any half-made answer and all that is queued, take the default handshake, and end any label.
CLEAR = b"\x1b.(\x1b.J\x1b.K\x1b.R\x03;"
EMPTY, VIEWING, LEVER_UP = 8, 16, 32  # Bits of the answer to STATE.
INITIALISED, READY, IN_ERROR = 8, 16, 32  # Bits of the answer to OS.
SILENCE_S = 5.0
_NUMBERS = re.compile(r"-?\d{1,5}(?:,-?\d{1,5})*", re.ASCII)
_ATTEMPTS = 3

Answer = tuple[int, ...] | str


class HpglLink:
    def __init__(self, baud: int) -> None:
        self.now_s = 0.0
        self.byte_s = 10 / baud
        self.wire_free_s = 0.0  # When all that was written will have arrived.
        self._replies = Replies(b"\r")
        self._last_words = ""

    def exchange(self, outgoing: bytes = b"") -> Dialogue[list[Answer]]:
        if outgoing:
            self.wire_free_s = max(self.wire_free_s, self.now_s) + len(outgoing) * self.byte_s
        heard, self.now_s = yield outgoing
        texts = self._replies.feed(heard)
        self._last_words = (texts or [self._last_words])[-1]
        return [tuple(map(int, text.split(","))) if _NUMBERS.fullmatch(text) else text for text in texts]

    def ask(self, question: bytes, shapes: list[int], patience_s: float = 1.0) -> Dialogue[list[Answer]]:
        """Send what is safe to repeat, until the latest answers have these counts of numbers; 0 is any answer."""
        for _ in range(_ATTEMPTS):
            self._replies.drop_partial()
            answers = yield from self.exchange(question)
            deadline_s = self.now_s + patience_s + (len(question) + 100) * self.byte_s
            while True:
                answers = answers[-len(shapes) :]
                if len(answers) == len(shapes) and all(map(_fits, answers, shapes)):
                    return answers
                if self.now_s > deadline_s:
                    break
                answers += yield from self.exchange()
        heard = f"it last said {self._last_words[:40]!a}" if self._last_words else "it is silent"
        raise MachineFault(
            f"No HP-GL plotter answers at {10 / self.byte_s:.0f} baud: {heard}. "
            "Check the power, the cable and the switches at its back, and that its VIEW light is off."
        )

    def number(self, question: bytes) -> Dialogue[int]:
        [answer] = yield from self.ask(question, [1])
        return int(answer[0])

    def finish(self, instructions: bytes, patience_s: float) -> Dialogue[tuple[complex, int]]:
        """Carry these out, and return where the pen then is and whether it is down.

        OF is the only question whose answer is two numbers, so it tells this answer from any stale one.
        """
        _, (x, y, down) = yield from self.ask(instructions + b"OF;OA;", [2, 3], patience_s)  # type: ignore[str-unpack]
        return complex(int(x), int(y)), int(down)


def _fits(answer: Answer, count: int) -> bool:
    return not count or (isinstance(answer, tuple) and len(answer) == count)
