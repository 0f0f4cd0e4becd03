"""Whoever shows a job while it runs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from penbot.ink.trace import Trace
from penbot.run.journal import Mark

if TYPE_CHECKING:
    from penbot.check.report import Report


class Onlooker(Protocol):
    def see(self, mark: Mark, clock_s: float, paper: Callable[[], Trace]) -> None:
        """Called before each write, which waits for it. `paper` gives what has been seen of the sheet."""

    def suspect(self, page: int, report: "Report") -> None:
        """The operator is about to be asked about these faults. Pages count from 0."""
