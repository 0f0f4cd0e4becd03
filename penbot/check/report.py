"""What a check found: a verdict for each character, and the faults behind those that failed."""

from dataclasses import KW_ONLY, asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from penbot.check.registration import Registration
from penbot.ink.arrays import Points
from penbot.phrases import counted

if TYPE_CHECKING:
    from penbot.check.photo.view import View

Verdict = Literal["pass", "fail", "unverified"]
FaultKind = Literal["missing", "displaced", "misread", "stray"]
CauseName = Literal["lost-steps", "wrong-scale", "backlash", "late-pen", "dry-pen", "dragging-pen", "unfinished"]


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
    reason: str | None = None  # The fuzzy reader's, for a misread character.

    def __str__(self) -> str:
        subject = "ink" if self.character is None else f'"{self.character}" in "{self.word}"'
        line = "" if self.line is None else f"line {self.line}, "
        reason = f". {self.reason}" if self.reason else ""
        return f"{self.kind}: {subject} ({line}{self.x_mm:.1f}, {self.y_mm:.1f} mm): {self.detail}{reason}"


@dataclass(frozen=True)
class Cause:
    """What is likely to be behind the faults."""

    name: CauseName
    sentence: str
    remedy: str
    axis: str | None = None  # Of the machine: "X", "Y" or "X and Y".

    def __str__(self) -> str:
        return f"{self.sentence} {self.remedy}"


@dataclass(frozen=True, eq=False)
class Stretch:
    """Part of one stroke of the drawing that has no ink, neither in its place nor displaced."""

    stroke: int  # Of its page's Drawing, from 0.
    points_mm: Points  # A polyline on the page, in the stroke's direction. Its ends reach into the ink on each side.
    page: int = 1


@dataclass(frozen=True)
class Report:
    characters: tuple[str, ...]  # What was meant, in reading order, without spaces.
    faults: tuple[Fault, ...]
    saw_ink: bool = True
    _: KW_ONLY
    causes: tuple[Cause, ...] = ()  # Empty if none is clear.
    lacking: tuple[Stretch, ...] = ()  # Against a job, in the order of the drawing.
    registration: Registration = field(default_factory=Registration)  # From the capture to the page.
    unverified: frozenset[int] = frozenset()  # Characters whose ink was seen too poorly to be passed.
    doubt: str = ""  # Why some ink was seen too poorly.
    photo: "View | None" = None  # The ink of a photo, laid on the page.

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        """One for each character."""
        failed = {fault.index for fault in self.faults}
        return tuple(
            "fail" if index in failed else "pass" if self.saw_ink and index not in self.unverified else "unverified"
            for index in range(len(self.characters))
        )

    @property
    def verdict(self) -> Verdict:
        return "fail" if self.faults else "pass" if self.saw_ink and not self.doubt else "unverified"

    @property
    def passed(self) -> bool:
        """The ink was seen, and nothing is wrong with it."""
        return self.verdict == "pass"

    def summary(self) -> str:
        total = len(self.characters)
        if self.faults:
            count, failed = len(self.faults), self.verdicts.count("fail")
            among = f", in {failed} of {total} characters" * bool(total)
            head = f"Check failed: {counted(count, 'fault')}{among}."
            return " ".join([head, *map(str, self.causes), *self.registration.remarks()])
        if self.passed:
            sound = f"{total} of {total} characters" if total else "all of the ink is in its place"
            return " ".join([f"Check passed: {sound}.", *self.registration.remarks()])
        doubt = self.doubt if self.saw_ink else "this capture does not see the ink"
        return f"Check unverified: nothing wrong was seen, but {doubt}."

    def to_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "verdict": self.verdict,
            "characters": len(self.characters),
            "faults": [asdict(fault) for fault in self.faults],
            "unverified": self.verdicts.count("unverified"),
            "causes": [asdict(cause) for cause in self.causes],
            "registration": self.registration.to_json(),
        }
