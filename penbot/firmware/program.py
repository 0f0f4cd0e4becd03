"""The Program: exactly what one firmware receives."""

from dataclasses import dataclass

from penbot.ink.arrays import Ints

NO_STROKE = -1
_LINE_BYTES = 100


@dataclass(frozen=True, eq=False)
class Program:
    lines: tuple[str, ...]  # ASCII, with no comments and no line ends.
    stroke: Ints  # (lines,) the stroke that each line travels to, draws or lifts from; or NO_STROKE
    duration_s: float
    file_line: Ints | None = None  # (lines,) where each stood in its file, if read from one; 0 if added

    @property
    def size_bytes(self) -> int:
        """Roughly, in memory."""
        return _LINE_BYTES * len(self.lines)

    def to_bytes(self) -> bytes:
        """The program as a file for any sender."""
        return "\n".join([*self.lines, ""]).encode("ascii")

    def describe_line(self, index: int) -> str:
        """`lines[index]`, by the number that its user knows."""
        number = index + 1 if self.file_line is None else self.file_line[index]
        return f"{f'line {number}' if number else 'the added line'}, {self.lines[index][:40]!a}"
