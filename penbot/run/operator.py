"""The person at the machine."""

from collections.abc import Mapping
from typing import Protocol


class Operator(Protocol):
    """Each call but the last may block, and may raise KeyboardInterrupt to give up."""

    def choose(self, question: str, answers: Mapping[str, str]) -> str:
        """The key of one of the answers."""

    def wait(self, request: str) -> None:
        """Return once it has been done."""

    def key(self, legend: str) -> str:
        """The next key pressed: a character, or enter, up, down, left or right."""

    def pause_wanted(self) -> bool:
        """Asked many times a second while a job runs."""


def agrees(operator: Operator, question: str) -> bool:
    return operator.choose(question, {"yes": "", "no": ""}) == "yes"
