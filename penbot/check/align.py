"""Aligning what was read with what was meant, by the fewest edits."""

from collections.abc import Sequence

import numpy as np

Pair = tuple[int | None, int | None]  # Rows of the two sequences; None where one has nothing to match.

_GAP, _CHANGE = 2, 3  # A change costs more than a gap, so that a lost line is not patched with its neighbours' letters.
_SLACK = 150  # How far the two may drift apart, beyond the difference of their lengths.


def align(meant: Sequence[str], read: Sequence[str]) -> list[Pair]:
    """Levenshtein's table, in a band about its diagonal. Of equal ways, it takes the one with unbroken gaps."""
    codes = np.unique([*meant, *read], return_inverse=True)[1]
    wanted, got = codes[: len(meant)], np.append(-1, codes[len(meant) :])
    behind, ahead = _SLACK + max(0, len(meant) - len(read)), _SLACK + max(0, len(read) - len(meant))
    far = _CHANGE * (len(codes) + 1)
    costs = np.where(np.arange(len(got)) <= ahead, _GAP * np.arange(len(got)), far)
    table = [(0, costs[: ahead + 1].astype(np.int32))]
    for row, code in enumerate(wanted, 1):
        low, high = max(0, row - behind), min(len(got), row + ahead + 1)
        columns = np.arange(low, high)
        diagonal = np.where(columns > 0, costs[columns - 1], far) + _CHANGE * (got[low:high] != code)
        best = np.minimum(diagonal, costs[low:high] + _GAP)
        costs[low:high] = np.minimum.accumulate(best - _GAP * columns) + _GAP * columns
        table.append((low, costs[low:high].astype(np.int32)))

    def cost(row: int, column: int) -> int:
        low, band = table[row]
        return int(band[column - low]) if row >= 0 and 0 <= column - low < len(band) else far

    pairs: list[Pair] = []
    row, column, step = len(meant), len(read), (1, 1)
    while row or column:
        for down, across in step, (1, 1), (1, 0), (0, 1):
            price = _CHANGE * (not row or wanted[row - 1] != got[column]) if down and across else _GAP
            if cost(row - down, column - across) + price == cost(row, column):
                break
        row, column, step = row - down, column - across, (down, across)
        pairs.append((row if down else None, column if across else None))
    return pairs[::-1]
