"""Which rows go into the registers next."""

import math
from collections.abc import Sequence

import numpy as np

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance
from penbot.firmware.ur.rtde import Rtde, Status
from penbot.firmware.ur.script import BATCH_ROWS
from penbot.motion.arm.trajectory import Trajectory

_STRIDE_ROWS = 2
_STUCK_ANSWERS = 5
_LEAD_IN_RAD_S = 0.02


class Feeder:
    """Keeps the script's ring full, with one batch for each answer of the robot.

    To wait for each batch's receipt would be too slow, since that takes several cycles. So batches overlap: each
    ends at most two rows past the last, and the next makes up for one that was overwritten before the script saw
    it. If the script's count sticks all the same, the batches go back to it.

    The script's rows begin with a *lead-in*, from where the robot stands to the first row, which may differ a little.
    """

    def __init__(
        self, rtde: Rtde, ticket: int, ahead: int, trajectory: Trajectory, advance: Advance, from_rad: Sequence[float]
    ) -> None:
        self._rtde, self._ticket, self._ahead, self._advance = rtde, ticket, ahead, advance
        rows_rad = trajectory.joints_rad[advance.sent : advance.limit]
        gap_rad = rows_rad[0] - from_rad
        steps = math.floor(1.5 * np.abs(gap_rad).max() / (_LEAD_IN_RAD_S * trajectory.period_s))
        share = np.arange(1, steps + 1)[:, None] / (steps + 1)
        lead_in_rad = from_rad + gap_rad * share**2 * (3 - 2 * share)
        # The padding makes row n of the script the last of the batch that starts at n + 1 here.
        self._rows_rad = np.concatenate([np.zeros((BATCH_ROWS, 6)), lead_in_rad, rows_rad])
        self._offset = advance.sent - steps
        self._end = self._filled = self._stuck = 0

    def row(self, count: int) -> int:
        """A count of the script's, as a count of the trajectory's rows."""
        return count + self._offset

    def order(self, status: Status | None) -> bytes:
        """`status` is None until the script has started."""
        filled, played = (status.filled, status.played) if status else (0, 0)
        if not 0 <= min(filled, played) <= max(filled, played) <= self._advance.sent - self._offset:
            raise MachineFault("The robot counts rows that it was not sent. Close any other program that talks to it.")
        self._stuck = self._stuck + 1 if self._filled == filled < self._end else 0
        if self._stuck >= _STUCK_ANSWERS or not status:
            self._end, self._stuck = filled, 0
        self._filled = filled
        advance = self._advance
        total = advance.limit - self._offset
        self._end = min(max(self._end + _STRIDE_ROWS, filled + BATCH_ROWS), played + self._ahead, total)
        advance.sent = max(advance.sent, self.row(self._end))
        advance.accepted = max(advance.accepted, self.row(filled))
        batch_rad = self._rows_rad[self._end : self._end + BATCH_ROWS]
        return self._rtde.order(self._ticket, self._end, total, batch_rad.ravel().tolist())
