"""The Program: exactly what one firmware receives."""

from dataclasses import dataclass

from penbot.ink.arrays import Ints

NO_STROKE = -1


@dataclass(frozen=True, eq=False)
class Program:
    lines: tuple[str, ...]  # ASCII, with no comments and no line ends.
    stroke: Ints  # (lines,) the stroke that each line travels to, draws or lifts from; or NO_STROKE
    duration_s: float
    file_line: Ints | None = None  # (lines,) where each stood in the file that it was read from, if any

    def to_bytes(self) -> bytes:
        """The program as a file for any sender."""
        return "\n".join([*self.lines, ""]).encode("ascii")

    def line_number(self, index: int) -> int:
        """What a user would call `lines[index]`."""
        return index + 1 if self.file_line is None else int(self.file_line[index])
