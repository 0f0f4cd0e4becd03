"""GRBL's wire protocol: replies, status reports, and streaming by character counting."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Dialogue, PositionLost
from penbot.firmware.gcode.moves import Vector
from penbot.firmware.grbl.interpreter import Refusal

STATUS, HOLD, RESET = b"?", b"!", b"\x18"
RECEIVE_BYTES = 127
SILENCE_S = 5.0
_POLL_S = 0.5
VECTOR = r"(-?\d+\.\d+),(-?\d+\.\d+),(-?\d+\.\d+)"
_STATUS = re.compile(rf"<([A-Za-z]+(?::\d)?)\|([MW])Pos:{VECTOR}.*>")
_ERROR = re.compile(r"error:(\d{1,3})")
_DWELL = re.compile(r"P\+?(\d*\.?\d+)")
_ALARMS = {"1": "a limit switch tripped", "2": "a move passed the soft limits", "3": "it was reset while moving"}


@dataclass(frozen=True)
class Status:
    state: str
    position: Vector  # In the board's report units.
    is_machine_position: bool


class LineRefused(MachineFault):
    def __init__(self, index: int, line: str, code: int) -> None:
        self.index, self.reason = index, str(Refusal(code))
        super().__init__(f"The board refused {line!r}: {self.reason}. Reset it and try again.")


class GrblLink:
    def __init__(self) -> None:
        self.now_s = 0.0
        self.last_words = ""  # The latest line that was no status report.
        self._partial = b""

    def exchange(self, outgoing: bytes = b"") -> Dialogue[list[Status | str]]:
        heard, self.now_s = yield outgoing
        *lines, partial = (self._partial + heard).split(b"\n")
        self._partial = partial[-256:]
        replies: list[Status | str] = []
        for line in lines:
            text = line.decode("latin-1").strip()
            if found := _STATUS.fullmatch(text):
                replies.append(Status(found[1], (float(found[3]), float(found[4]), float(found[5])), found[2] == "M"))
            elif text:
                self.last_words = text
                replies.append(text)
        return replies

    def status(self, patience_s: float = SILENCE_S) -> Dialogue[Status | None]:
        """Ask until the board answers. It loses what is sent while it boots, and `?` is safe to repeat."""
        yield from self.exchange()
        started_s, asked_s = self.now_s, self.now_s - _POLL_S
        while self.now_s - started_s < patience_s:
            due = self.now_s - asked_s >= _POLL_S
            asked_s = self.now_s if due else asked_s
            for reply in reversed((yield from self.exchange(STATUS * due))):
                if isinstance(reply, Status):
                    return reply
        return None

    def stream(self, lines: Sequence[str], accepted: Callable[[int], None] = lambda _: None) -> Dialogue[list[str]]:
        """Keep the board's receive buffer full until every line is answered. Returns what else it said."""
        sizes: deque[int] = deque()
        said: list[str] = []
        room, sent, done, polls = RECEIVE_BYTES, 0, 0, 0
        heard_s = asked_s = active_s = self.now_s
        while done < len(lines):
            outgoing = b""
            while sent < len(lines) and len(lines[sent]) < room:
                outgoing += lines[sent].encode("ascii") + b"\n"
                sizes.append(len(lines[sent]) + 1)
                room -= sizes[-1]
                sent += 1
            if self.now_s - max(heard_s, asked_s) >= _POLL_S:
                # Counting polls, not seconds, keeps a host that was suspended from blaming the board.
                polls = polls + 1 if asked_s > heard_s else 1
                if polls > SILENCE_S / _POLL_S:
                    raise MachineFault("The board stopped answering. Check its cable and power.")
                outgoing, asked_s = outgoing + STATUS, self.now_s
            for reply in (yield from self.exchange(outgoing)):
                if isinstance(reply, Status):
                    heard_s = self.now_s
                    if reply.state != "Idle":
                        active_s = heard_s  # A hold from the machine's own button lasts as long as its owner likes.
                    elif done < len(lines) and heard_s - active_s > SILENCE_S + _dwell_s(lines[done]):
                        raise MachineFault(f"The board never answered {lines[done]!r}. Check the cable for noise.")
                    if reply.state == "Alarm" and done < len(lines) and not lines[done].startswith("$"):
                        raise PositionLost("The board locked itself with an alarm. Set zero again before the next job.")
                elif reply == "ok" and sizes:
                    room += sizes.popleft()
                    done += 1
                    heard_s = active_s = self.now_s
                    accepted(done)
                elif (error := _ERROR.fullmatch(reply)) and sizes:
                    raise LineRefused(done, lines[done], int(error[1]))
                else:
                    _raise_on_mishap(reply)
                    said.append(reply)
        return said


def is_banner(reply: Status | str) -> bool:
    return isinstance(reply, str) and "Grbl " in reply and not reply.startswith("[")


def _raise_on_mishap(reply: str) -> None:
    if is_banner(reply):
        raise PositionLost("The board restarted in the middle of the job. Check its power, and set zero again.")
    if reply.startswith("ALARM:"):
        cause = _ALARMS.get(reply[6:], "see the list of GRBL alarms")
        raise PositionLost(f"The board stopped with {reply[:10]!a}: {cause}. Set zero again before the next job.")


def _dwell_s(line: str) -> float:
    """A board reports Idle while it dwells."""
    return float(found[1]) if (found := _DWELL.search(line)) else 0.0
