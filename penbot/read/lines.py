"""Which line of writing each stroke belongs to. Lengths are in x-heights."""

from dataclasses import dataclass

from penbot.ink.arrays import Points
from penbot.read.preprocess import STEP

_LEVEL_MEMORY = 20.0  # The length of ink that says where the line runs.
_RECENT_LINES = 8  # A late dot may go back to one of so many.


@dataclass
class _Line:
    strokes: list[int]
    level: float
    weight: float
    left: float
    right: float


def find_lines(strokes: list[Points]) -> list[list[int]]:
    """The strokes of each line, from the top down. Their points are STEP apart.

    A line starts with a stroke well above or below the ink just written; less so if the pen went far back.
    """
    lines: list[_Line] = []
    line = None
    for number, stroke in enumerate(strokes):
        left, right, middle = stroke.real.min(), stroke.real.max(), stroke.imag.mean()
        length = STEP * len(stroke)
        if line is None or not _belongs(line, left, middle, length):
            nearest = min(lines[-_RECENT_LINES:], key=lambda other: abs(middle - other.level), default=None)
            if nearest is None or not _belongs(nearest, left, middle, length):
                lines.append(nearest := _Line([], middle, 0, left, right))
            line = nearest
        line.strokes.append(number)
        if right > line.right - 1:
            line.weight = min(line.weight, _LEVEL_MEMORY) + length
            line.level += (middle - line.level) * length / line.weight
        line.right = max(line.right, right)
    return [line.strokes for line in sorted(lines, key=lambda line: strokes[line.strokes[0]].imag.mean())]


def _belongs(line: _Line, left: float, middle: float, length: float) -> bool:
    back, drop = line.right - left, middle - line.level
    if back < -0.3:
        return abs(drop) < 3.5
    return (-3 if back > 3 else -4.5) < drop < (1.3 if back > 3 and length > 1 else 2.0 if back > 1.2 else 2.6)
