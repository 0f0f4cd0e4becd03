"""Marlin's wire protocol, on an arm's clock."""

from collections.abc import Sequence
from typing import TypeVar

from penbot.errors import MachineFault
from penbot.firmware.arm.dialogue import ArmDialogue, Turn
from penbot.firmware.dialogue import Dialogue
from penbot.firmware.marlin.link import MarlinLink
from penbot.firmware.printer.link import SILENCE_S

T = TypeVar("T")
_WAKE_S = 0.02
# This Marlin knows no backspace. A dead sender's half of a move is made to end out of reach, where it is refused.
_SPOILER = b" Z999\n"


class DexarmLink:
    def __init__(self, baud: int) -> None:
        self.now_s = 0.0
        self._marlin = MarlinLink(baud)
        self._unread = b""  # Heard during a pause.

    @property
    def restarts(self) -> int:
        return self._marlin.restarts

    def greet(self) -> ArmDialogue[None]:
        _, self.now_s = yield Turn(_SPOILER, until_s=0.0)
        try:
            yield from self.settle()
        except MachineFault as fault:
            raise MachineFault(
                f"No DexArm answers: {self._marlin.heard}. Check the port and the power, or restart the arm."
            ) from fault

    def settle(self) -> ArmDialogue[None]:
        return self._hold(self._marlin.settle(SILENCE_S))

    def command(self, lines: Sequence[str]) -> ArmDialogue[str]:
        """Returns what the arm said besides `ok`. Whatever another dialogue left on its way is answered first."""
        return "\n".join((yield from self._hold(self._marlin.command(lines))))

    def ask(self, line: str, pattern: str) -> ArmDialogue[list[str]]:
        return self._hold(self._marlin.ask(line, pattern))

    def pause(self, until_s: float) -> ArmDialogue[None]:
        while self.now_s < until_s:
            heard, self.now_s = yield Turn(until_s=until_s)
            self._unread += heard

    def _hold(self, dialogue: Dialogue[T]) -> ArmDialogue[T]:
        try:
            outgoing = next(dialogue)
            while True:
                heard, self.now_s = yield Turn(outgoing, self.now_s + _WAKE_S)
                heard, self._unread = self._unread + heard, b""
                outgoing = dialogue.send((heard, self.now_s))
        except StopIteration as end:
            return end.value
        except MachineFault as fault:
            raise MachineFault(str(fault).replace("printer", "DexArm")) from fault
