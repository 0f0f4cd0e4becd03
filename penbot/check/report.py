"""What a check found: a verdict for each character, and the faults behind those that failed."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Verdict = Literal["pass", "fail", "unverified"]
FaultKind = Literal["missing", "displaced", "misread", "stray"]


@dataclass(frozen=True)
class Fault:
    """One thing wrong. Ink that belongs to no character has no `index`, `character` or `word`."""

    kind: FaultKind
    x_mm: float  # On the sheet, from its top left corner.
    y_mm: float
    detail: str  # What was seen, in words.
    index: int | None = None  # Row of `Report.characters`.
    character: str | None = None
    word: str | None = None
    line: int | None = None  # Counted from 1.
    read_as: str | None = None

    def __str__(self) -> str:
        subject = "ink" if self.character is None else f'"{self.character}" in "{self.word}"'
        line = "" if self.line is None else f"line {self.line}, "
        return f"{self.kind}: {subject} ({line}{self.x_mm:.1f}, {self.y_mm:.1f} mm): {self.detail}"


@dataclass(frozen=True)
class Report:
    characters: tuple[str, ...]  # What was meant, in reading order, without spaces.
    faults: tuple[Fault, ...]
    saw_ink: bool = True

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        """One for each character."""
        failed = {fault.index for fault in self.faults}
        return tuple("fail" if index in failed else self._faultless for index in range(len(self.characters)))

    @property
    def verdict(self) -> Verdict:
        return "fail" if self.faults else self._faultless

    @property
    def passed(self) -> bool:
        """The ink was seen, and nothing is wrong with it."""
        return self.verdict == "pass"

    @property
    def _faultless(self) -> Verdict:
        return "pass" if self.saw_ink else "unverified"

    def summary(self) -> str:
        if self.faults:
            count, failed = len(self.faults), self.verdicts.count("fail")
            return f"Check failed: {count} fault{'s' * (count > 1)}, in {failed} of {len(self.characters)} characters."
        if self.saw_ink:
            return f"Check passed: {len(self.characters)} of {len(self.characters)} characters."
        return "Check unverified: nothing wrong was seen, but this capture does not see the ink."

    def to_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "verdict": self.verdict,
            "characters": len(self.characters),
            "faults": [asdict(fault) for fault in self.faults],
        }
