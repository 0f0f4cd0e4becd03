"""What a caller asks of the check during a job."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from penbot.errors import BadInput


@dataclass(frozen=True)
class LiveCheck:
    # Unless given, "pause"; but on the port "sim", which wastes no paper, "finish", so that every fault is listed.
    on_fault: Literal["pause", "finish"] | None = None
    repair: bool = False
    watch: str | Path | None = None  # A .jsonl or .inkml file that a tablet's program is writing.

    def __post_init__(self) -> None:
        if self.on_fault not in (None, "pause", "finish"):
            raise BadInput(f"--on-fault {self.on_fault!r} says nothing known: give pause or finish.")


class Stopped(Exception):
    """Ends a job at a fault, after that many strokes of that page, from 0. No caller of `send` sees it."""

    def __init__(self, page: int, strokes: int) -> None:
        self.page, self.strokes = page, strokes
