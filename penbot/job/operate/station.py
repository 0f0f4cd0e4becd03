"""What running a job needs of a connected machine, be it a plotter or an arm."""

from typing import Protocol

from penbot.ink.trace import Trace
from penbot.job.model import Job
from penbot.run.sheet import Sheetwork


class Station(Protocol):
    def clock(self) -> float: ...

    def begin(self, page: int, *, frame: bool) -> bool:
        """Refuse what the machine can't run from that page on, and make any trial in the air. False to end there."""

    def work(self, page: int, stroke: int) -> Sheetwork:
        """A page, from that stroke on."""

    def patch(self, repair: Job) -> Sheetwork:
        """A job of one page, for the same machine and the same sheet."""

    def recheck(self) -> None:
        """After a wait for a person."""

    def seen(self) -> Trace:
        """In machine coordinates, with times: all that is on simulated paper, or what was seen of the last work.

        That is what an arm's encoders read, or the places on its page that a plotter's board reported.
        """

    def seen_since(self, time_s: float) -> Trace:
        """The part of that from a time on the machine's clock on."""
