"""GRBL's wire protocol: replies, status reports, and streaming by character counting."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance, Dialogue, PositionLost
from penbot.firmware.gcode.moves import Vector, plus
from penbot.firmware.grbl.interpreter import Refusal
from penbot.firmware.replies import Replies

STATUS, HOLD, RESUME, RESET = b"?", b"!", b"~", b"\x18"
SILENCE_S = 5.0
VECTOR = r"(-?\d{1,9}\.\d+),(-?\d{1,9}\.\d+),(-?\d{1,9}\.\d+)"
MODES_REPORT = re.compile(r"\[(?:GC:)?G\d+(?:\.\d)? G5\d.*\]")
_POLL_S = 0.2  # As often as GRBL's manual allows.
_HOLD_S = 10.0  # A pen that rests longer on the paper leaves a blot.
_LONGEST_QUEUE_S = 120.0
_STATES = "Idle|Run|Hold|Jog|Alarm|Door|Check|Home|Sleep|Tool"
_STATUS = re.compile(rf"<((?:{_STATES})(?::\d+)?)[|,]([MW])Pos:{VECTOR}(?:[|,][^<>]*)?>")
_OFFSET = re.compile(rf"(WCO|,WPos):{VECTOR}")
_POWER = re.compile(r"\|FS:[\d.]+,(\d+)")
_ERROR = re.compile(r"error:(?:(?: Invalid gcode ID:)?(\d{1,3})| ?([ -~]{1,60}))")
_DWELL = re.compile(r"G0*4(?![\d.]).*?P\+?(\d*\.?\d+)|P\+?(\d*\.?\d+).*G0*4(?![\d.])")
_BANNER = re.compile(r"Grbl(HAL)? \d")
_ALARMS = {
    "1": "a limit switch tripped",
    "2": "a move passed the soft limits",
    "3": "it was reset while moving",
    **dict.fromkeys("6789", "homing failed"),
}


@dataclass(frozen=True)
class Status:
    state: str  # Idle, Run, Hold and so on.
    detail: str  # What follows its colon.
    position: Vector  # In the board's report units.
    is_machine_position: bool
    offset: Vector | None  # Of work zero, in the reports that have it.
    power: float | None  # The spindle output, likewise.


class Silent(MachineFault):
    def __init__(self) -> None:
        super().__init__("The board stopped answering. Check its cable and power.")


class LineRefused(MachineFault):
    def __init__(self, index: int, line: str, reason: str) -> None:
        self.index, self.reason = index, reason
        super().__init__(f"The board refused {line!r}: {reason}. Reset it and try again.")


def dwell_s(line: str) -> float | None:
    return float(found[1] or found[2]) if "P" in line and (found := _DWELL.search(line)) else None


class GrblLink:
    def __init__(self) -> None:
        self.now_s = 0.0
        self.receive_bytes = 127
        self.last_words = ""  # The latest line that was no status report.
        self._replies = Replies()
        self._bare_oks = 0  # How often in a row `$G` has been answered with nothing but `ok`.

    def exchange(self, outgoing: bytes = b"") -> Dialogue[list[Status | str]]:
        heard, self.now_s = yield outgoing
        replies: list[Status | str] = []
        for text in self._replies.feed(heard):
            if text != "ok" and (found := _STATUS.fullmatch(text)):
                replies.append(_read_status(found))
            else:
                self.last_words = text
                replies.append(text)
        return replies

    def listen(self, seconds: float, outgoing: bytes = b"") -> Dialogue[list[Status | str]]:
        replies = yield from self.exchange(outgoing)
        until_s = self.now_s + seconds
        while self.now_s < until_s:
            replies += yield from self.exchange()
        return replies

    def status(self, patience_s: float = SILENCE_S) -> Dialogue[Status]:
        """Ask until the board answers. It loses what is sent while it boots, and `?` is safe to repeat."""
        replies = yield from self.exchange(STATUS)
        started_s = asked_s = self.now_s
        while not (reports := [reply for reply in replies if isinstance(reply, Status)]):
            if self.now_s - started_s > patience_s:
                raise Silent
            due = self.now_s - asked_s >= _POLL_S
            asked_s = self.now_s if due else asked_s
            replies = yield from self.exchange(STATUS * due)
        return reports[-1]

    def wait_for_rest(self) -> Dialogue[Status]:
        status = yield from self.status()
        deadline_s = self.now_s + _LONGEST_QUEUE_S
        while status.state in ("Run", "Jog", "Home"):
            if self.now_s > deadline_s:
                raise MachineFault("The board is busy with another job. Wait until it stops, then try again.")
            yield from self.listen(0.02)
            status = yield from self.status()
        return status

    def settle(self) -> Dialogue[Status]:
        """Let the lines in the board run out, and get in step with its replies. Gives up on a board that is on hold.

        `$G` is answered in its turn and like nothing else. Joined to half a line, it spoils that line, which a bare
        newline would run. It clears grblHAL's lasting error too. A board that has no such report is just waited for.
        """
        for _ in range(12):
            status = yield from self.wait_for_rest()
            if status.state not in ("Idle", "Alarm"):
                return status
            replies = yield from self.exchange(b"$G\n")
            deadline_s = self.now_s + 1
            while not any(MODES_REPORT.fullmatch(str(reply)) for reply in replies) and self.now_s < deadline_s:
                replies += yield from self.exchange()
            self._bare_oks = self._bare_oks + 1 if replies == ["ok"] else 0
            if self.now_s < deadline_s or self._bare_oks > 1:
                yield from self.listen(0.05)
                return (yield from self.wait_for_rest())
        raise MachineFault("The board reports its status but answers no command. Reset it and try again.")

    def brake(self) -> Dialogue[Status | None]:
        """Hold, and wait for rest. None if the board is silent, as it is after a limit alarm."""
        yield from self.exchange(HOLD)
        deadline_s, before = self.now_s + 30, None
        while True:
            try:
                status = yield from self.status(1.5)
            except Silent:
                return None
            held = status.state in ("Hold", "Door")
            # GRBL 0.9 doesn't say when the braking is over.
            still = status.detail == "0" or (status.state, status.detail) == ("Door", "1")
            still |= not status.detail and status == before
            if (held and still) or status.state in ("Alarm", "Sleep", "Check") or self.now_s > deadline_s:
                return status
            before = status
            yield from self.listen(0.05, b"" if held else HOLD)

    def reset(self) -> Dialogue[Status]:
        """Drop the queue, any half line, and the pen's output."""
        yield from self.listen(0.05, RESET)
        yield from self.status()  # No banner is waited for: FluidNC's is whatever its owner likes.
        return (yield from self.settle())

    def ask(self, command: str) -> Dialogue[str]:
        """The answer to a `$` query, which is repeated until the same comes twice, since noise may change a digit."""
        answers: list[str] = []
        for _ in range(6):
            try:
                said = yield from self.stream([command])
            except (Silent, PositionLost):
                raise
            except MachineFault:
                yield from self.settle()
                continue
            answer = "\n".join(line for line in said if line[0] in "$[" and not line.startswith("[MSG"))
            if answer in answers:
                return answer
            answers.append(answer)
        raise MachineFault(f"The board gives no steady answer to {command}. Check the cable for noise.")

    def stream(
        self,
        lines: Sequence[str],
        advance: Advance | None = None,
        watch: Callable[[Status], None] = lambda _: None,
        patience_s: float = SILENCE_S,
    ) -> Dialogue[list[str]]:
        """Keep the board's receive buffer full until every line is answered. Returns what else it said."""
        at = advance or Advance(len(lines))
        sizes: deque[int] = deque()
        said: list[str] = []
        room, polls, position = self.receive_bytes, 0, None
        asked_s = active_s = self.now_s
        while sizes or at.sent < at.limit:
            outgoing = b""
            while at.sent < at.limit and (size := len(line := lines[at.sent]) + 1) <= room:
                outgoing += line.encode("ascii") + b"\n"
                sizes.append(size)
                room -= size
                at.sent += 1
            if self.now_s - asked_s >= _POLL_S:
                # Counting polls, not seconds, keeps a host that was suspended from blaming the board.
                if (polls := polls + 1) > patience_s / _POLL_S:
                    raise Silent
                outgoing, asked_s = outgoing + STATUS, self.now_s
            for reply in (yield from self.exchange(outgoing)):
                if isinstance(reply, Status):
                    polls = 0
                    if sizes:
                        moving = reply.state == "Home" or (reply.state == "Run" and reply.position != position)
                        active_s, position = self.now_s if moving else active_s, reply.position
                        _raise_on_stall(reply, lines[at.accepted], self.now_s - active_s, patience_s)
                    watch(reply)
                elif reply == "ok" and sizes:
                    room += sizes.popleft()
                    at.accepted += 1
                    active_s = self.now_s
                    if dwell_s(lines[at.accepted - 1]) is not None:  # Answered only when all before it is over.
                        at.executed = at.accepted
                elif (error := _ERROR.fullmatch(reply)) and sizes:
                    reason = str(Refusal(int(error[1]))) if error[1] else error[2].lower()
                    raise LineRefused(at.accepted, lines[at.accepted], reason)
                else:
                    _raise_on_mishap(reply)
                    said = [*said[-500:], reply]
        return said


def _read_status(found: re.Match[str]) -> Status:
    state, _, detail = found[1].partition(":")
    position, offset = (float(found[3]), float(found[4]), float(found[5])), None
    if other := _OFFSET.search(found[0], found.end(5)):
        offset = float(other[2]), float(other[3]), float(other[4])
        offset = offset if other[1] == "WCO" else plus(position, offset, -1)
    power = float(shown[1]) if (shown := _POWER.search(found[0])) else None
    return Status(state, detail, position, found[2] == "M", offset, power)


def _raise_on_stall(status: Status, line: str, stalled_s: float, patience_s: float) -> None:
    if status.state == "Alarm" and not line.startswith("$"):
        raise PositionLost("The board locked itself with an alarm, and has lost its position.")
    if status.state in ("Hold", "Door"):
        if stalled_s > _HOLD_S:
            raise MachineFault(f"The machine was held for over {_HOLD_S:g} s, by its button, its door or line noise.")
    elif stalled_s > patience_s + (dwell_s(line) or 0):  # A board reports Idle while it dwells.
        raise MachineFault(f"The board never answered {line!r}. Check the cable for noise.")


def _raise_on_mishap(reply: str) -> None:
    if _BANNER.search(reply) and not reply.startswith("["):
        raise PositionLost("The board restarted, and has lost its position. Check its power.")
    if reply.startswith("ALARM:"):
        cause = f": {_ALARMS[reply[6:]]}" if reply[6:] in _ALARMS else ""
        raise PositionLost(f"The board stopped with {reply[:30]!a}{cause}. It has lost its position.")
