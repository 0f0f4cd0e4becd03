"""Tab stops. Lengths are x-heights.

Written words vary in width, so on fixed stops a cell would now and then spill into the next column.
Instead, neighbouring lines with tabs form a table, and each column starts after the widest cell before it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from penbot.page.measure import Edges
from penbot.page.text import Paragraph

_NARROWEST_COLUMN = 5.0
_GUTTER = 4.0
_SLACK = 1.08  # The writing may grow this much as it drifts.
_LAST_STOP = 0.85  # As a share of the line. A cell that reaches further moves no other row's columns.


def set_tab_stops(
    paragraphs: Sequence[Paragraph], edges: Sequence[Edges], spaces: Sequence[float], width: float
) -> Iterator[Paragraph]:
    for tabbed, group in groupby(paragraphs, lambda row: any(token.gap[0] for token in row.tokens)):
        if tabbed:
            yield from _table(list(group), edges, spaces, width)
        else:
            yield from group


def _table(rows: list[Paragraph], edges: Sequence[Edges], spaces: Sequence[float], width: float) -> Iterator[Paragraph]:
    columns = _columns(rows)
    cells_before: dict[int, list[tuple[int, float]]] = defaultdict(list)  # Their columns and their widths.
    for row, row_columns in zip(rows, columns, strict=True):
        cell, length = 0, 0.0
        for token, column in zip(row.tokens, row_columns, strict=True):
            if column != cell:
                cells_before[column].append((cell, length))
                cell, length = column, 0.0
            length += token.gap[1] * spaces[token.number] + (token.room or 0) + edges[token.number].width

    stops, last = {0: 0.0}, 0
    for column in sorted(cells_before):
        ends = [stops[cell] + _SLACK * length + _GUTTER for cell, length in cells_before[column]]
        least = stops[last] + _NARROWEST_COLUMN * (column - last)
        stops[column], last = max([least, *(end for end in ends if end <= _LAST_STOP * width)]), column
    for row, row_columns in zip(rows, columns, strict=True):
        tokens = [
            replace(token, tab_stop=stops[column]) if stops[column] < width or token is row.tokens[0] else token
            for token, column in zip(row.tokens, row_columns, strict=True)
        ]
        yield replace(row, tokens=tokens)


def _columns(rows: list[Paragraph]) -> list[list[int]]:
    """The column of each token."""
    tabs = [[token.gap[0] for token in row.tokens] for row in rows]
    # Rows with the same number of cells, but not of tabs, were padded to line up in an editor.
    if len({sum(map(bool, row[1:])) for row in tabs}) == 1 and len({sum(row[1:]) for row in tabs}) > 1:
        tabs = [[row[0], *(min(count, 1) for count in row[1:])] for row in tabs]
    return [list(accumulate(row)) for row in tabs]
