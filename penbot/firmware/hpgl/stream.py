"""Keeping a plotter's buffer full without overfilling it, and learning what it has drawn.

Each stroke is followed by a checkpoint. Its answer proves that the stroke was drawn without an error or a restart
and ended where it should, and that the buffer has room for as much as came before it. Within a stroke that is
longer than the buffer, room is learnt by polling. That waits until no checkpoint is due, so that two answers
don't collide. Only a plotter that has long been quiet is asked meanwhile, and that question may safely be lost.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance, Dialogue, PositionLost
from penbot.firmware.hpgl import link as wire
from penbot.firmware.hpgl.encoder import CHECKPOINT, INITIALISE, LIFT
from penbot.firmware.program import NO_STROKE, Program

NEAR_UNITS = 2  # OA reads a servo's position, not the one that was asked for.
_AHEAD_S = 0.25  # Bytes that wait in the host's port can't be recalled, and would delay a stop.
_POLL_S, _QUIET_S = 0.1, 4.0
_UNANSWERED_POLLS = 2


@dataclass(frozen=True)
class _Checkpoint:
    lines: int
    sent_bytes: int
    place: complex | None  # None after IN, which leaves the pen where it is.


class Stream:
    def __init__(
        self,
        link: wire.HpglLink,
        program: Program,
        places: list[complex],
        advance: Advance,
        room: int,
        to_mm: Callable[[complex], complex],
    ) -> None:
        """`places` is where each line leaves the pen; `room` is the size of the buffer, which is empty."""
        self._link, self._program, self._places, self._advance, self._size = link, program, places, advance, room
        self._to_mm = to_mm
        self._due: deque[_Checkpoint] = deque()
        self._sent_bytes = self._taken_bytes = 0
        self._checked = advance.sent
        self._question = b""  # The poll that has not been answered.
        self._status: int | None = None  # The answer to OS, which comes just before that to OA.
        self._unanswered = self._idle_polls = 0
        self._asked_s = self._heard_s = self._progress_s = link.now_s

    def run(self) -> Dialogue[None]:
        advance = self._advance
        while advance.executed < advance.limit:
            for answer in (yield from self._link.exchange(self._fill() or self._poll())):
                if isinstance(answer, tuple) and len(answer) == 1:
                    self._hear_number(answer[0])
                elif isinstance(answer, tuple) and len(answer) == 3 and self._due:
                    self._confirm(complex(*answer[:2]))

    def _fill(self) -> bytes:
        advance, link, lines, outgoing = self._advance, self._link, self._program.lines, ""
        wire_bytes = (link.now_s + _AHEAD_S - max(link.wire_free_s, link.now_s)) / link.byte_s
        while self._question != wire.FREE_BYTES and self._checked < advance.limit and len(outgoing) < wire_bytes:
            last = advance.sent - 1
            checking = self._checked <= last and (advance.sent == advance.limit or lines[last] in (INITIALISE, LIFT))
            text = CHECKPOINT if checking else lines[advance.sent]
            if self._sent_bytes + len(text) - self._taken_bytes > self._size:
                break
            outgoing += text
            self._sent_bytes += len(text)
            if checking:
                self._checked = advance.sent
                self._due.append(_Checkpoint(advance.sent, self._sent_bytes, self._places[last] if last else None))
            else:
                advance.accepted = advance.sent = advance.sent + 1
        return outgoing.encode("ascii")

    def _poll(self) -> bytes:
        now_s = self._link.now_s
        hungry = not self._due and not self._question and self._idle_polls * _POLL_S < _QUIET_S
        since_s = now_s - max(self._asked_s, self._link.wire_free_s if hungry else self._heard_s)
        if since_s < (_POLL_S if hungry else _QUIET_S):
            return b""
        # Counting polls, not seconds, keeps a host that was suspended from blaming the plotter.
        self._unanswered += 1
        if self._unanswered > _UNANSWERED_POLLS:
            raise MachineFault("The plotter stopped answering. Check its cable and power.")
        self._question, self._asked_s = wire.FREE_BYTES if hungry else wire.STATE, now_s
        return self._question

    def _hear_number(self, number: int) -> None:
        question, self._question = self._question, b""
        is_status = self._due and number & (wire.READY | wire.IN_ERROR)  # A poll that crossed it has neither bit.
        if question or (is_status and self._status is None):  # Babble must not put off the polls for ever.
            self._heard_s, self._unanswered = self._link.now_s, 0
        if is_status:
            self._status = number
        if question == wire.FREE_BYTES:
            taken_bytes = self._sent_bytes - self._size + min(number, self._size)
            self._idle_polls += 1
            if taken_bytes > self._taken_bytes:
                self._progress(taken_bytes)
        elif question == wire.STATE:
            self._idle_polls = 0
            if number & wire.VIEWING:  # It lasts as long as the operator likes.
                self._progress_s = self._heard_s
            elif number & wire.LEVER_UP:
                raise PositionLost("The paper lever was raised. Load the sheet as it was, and lower the lever.")
            # With something in its buffer it may be on one slow line, which is no longer than the whole job.
            patience_s = wire.SILENCE_S + (0 if number & wire.EMPTY else 2 * self._program.duration_s)
            if self._heard_s - self._progress_s > patience_s:
                raise MachineFault(
                    "The plotter lost what it was sent, as if it had restarted. Check its power and cable."
                )

    def _confirm(self, place: complex) -> None:
        due, status, self._status = self._due.popleft(), self._status, None
        where = f"by {self._program.describe_line(due.lines - 1)}"
        if status is None:
            raise MachineFault(f"The plotter's answer was garbled {where}. Check the cable for noise.")
        if due.place is not None and status & wire.INITIALISED:
            raise PositionLost("The plotter restarted in the middle of the job. Check its power.")
        if status & wire.IN_ERROR or (due.place is not None and abs(place - due.place) > NEAR_UNITS):
            raise MachineFault(
                f"The plotter had not drawn what it was sent {where}. Check the paper lever, and the cable for noise."
            )
        program, last, reported_mm = self._program, due.lines - 1, self._advance.reported_mm
        if reported_mm is not None and program.lines[last] == LIFT and program.stroke[last] != NO_STROKE:
            reported_mm.append(self._to_mm(place))  # The pen has just risen from the end of its stroke.
        self._advance.executed = due.lines
        self._progress(due.sent_bytes)

    def _progress(self, taken_bytes: int) -> None:
        self._taken_bytes, self._idle_polls = taken_bytes, 0
        self._progress_s = self._heard_s = self._link.now_s
