"""Path data (the `d` attribute) as curves.

svgpathtools works out the lines and Béziers. It is handed only what the grammar below has passed, one run at a time,
because it skips stray text where a browser stops, forgets where subpaths open and close, and fails on an arc that
ends where it starts. Arcs go to `bend` in one batch.
"""

import re
from collections.abc import Sequence

import numpy as np

from penbot.ink.arrays import starts_of
from penbot.svg.arcs import bend
from penbot.svg.curves import Curves, straight
from penbot.svg.shapes import GAP, NUMBER, PAIR, through

_ONE = f"({NUMBER}){GAP}"
_ARC = f"{_ONE * 3}([01]){GAP}([01]){GAP}{_ONE * 2}"
_ARGUMENTS = {"MmLlTt": PAIR, "HhVv": NUMBER + GAP, "SsQq": PAIR * 2, "Cc": PAIR * 3}
_ARGUMENTS["Aa"] = f"{PAIR}{NUMBER}{GAP}[01]{GAP}[01]{GAP}{PAIR}"
_COMMAND = "|".join(rf"[{letters}]\s*+(?:{arguments})++" for letters, arguments in _ARGUMENTS.items())
_VALID = re.compile(rf"\s*+(?:(?=[Mm])(?:{_COMMAND}|[Zz]\s*+)*+)?")
_POLYLINE = re.compile(rf"\s*+M\s*+{PAIR}(?:L?+\s*+{PAIR})*+([Zz]?)\s*+")
_RUN = re.compile(rf"([Mm])\s*+{_ONE * 2}([^MmZzAa]*)|([Zz]|[Aa][^A-DF-Za-df-z]*|[LlHhVvCcSsQqTt][^MmZzAa]*)")
_ARCS = re.compile(_ARC)
_BARE_POINT = re.compile(r"\.(?![0-9])")  # svgpathtools reads 1.e2 as two numbers.
_COUNTED = 1000  # Commands at a time.
_ROUNDING = 1e-12  # Of a coordinate: relative steps that should add up to nothing leave about this much.


def is_valid(data: str) -> bool:
    return _VALID.fullmatch(data) is not None


def draws_over(most: int, paths: Sequence[str]) -> bool:
    """Whether they surely have more segments than this. Counting is far quicker than tracing."""
    data = " ".join(paths)
    if sum(map(data.lower().count, "lhvcsqta")) > most:
        return True
    if len(data) <= 2 * most:
        return False
    count = 0
    for letters, arguments in _ARGUMENTS.items():  # A command repeats for as long as numbers follow it.
        numbers = " ".join(re.findall(rf"[{letters}]\s*+([^A-DF-Za-df-z]*+)", data))
        count -= sum(map(data.count, set(letters) & set("Mm")))
        block, at = re.compile(f"(?:{arguments}){{{_COUNTED}}}+"), 0
        while count <= most and (found := block.match(numbers, at)):
            count, at = count + _COUNTED, found.end()
        if count > most:
            return True
    return False


def parse_paths(paths: Sequence[str]) -> Curves:
    """Each path is drawn up to its first error, as in a browser. Its owner is its place in `paths`."""
    # Plotter art is mostly paths that only list their points, which need no more than a <polyline> does.
    closing = [match[1] if (match := _POLYLINE.fullmatch(data)) else None for data in paths]
    listed = [index for index, letter in enumerate(closing) if letter is not None]
    plain = through([paths[index] for index in listed], np.array([bool(closing[index]) for index in listed], np.bool_))
    tracer = _Tracer()
    for owner, letter in enumerate(closing):
        if letter is None:
            tracer.follow(paths[owner], owner)
    return Curves.concatenate([plain.owned_by(np.array(listed, np.int64)), tracer.curves()]).in_owner_order()


class _Tracer:
    def __init__(self) -> None:
        self.segments: list[tuple[complex, ...]] = []  # Two, three or four controls.
        self.subpaths: list[tuple[int, bool, int]] = []  # Where its segments end, whether it is closed, its owner.
        self.arcs: list[tuple[float, ...]] = []  # The row of its chord, and its first five numbers.
        self.here = self.opening = 0j
        self.finished = 0

    def follow(self, data: str, owner: int) -> None:
        valid = _VALID.match(data)
        self.here = 0j
        for move, x, y, after_move, run in _RUN.findall(_BARE_POINT.sub(".0", valid[0] if valid else "")):
            if move:
                self._finish(owner, closed=False)
                self.here = self.opening = complex(float(x), float(y)) + (self.here if move == "m" else 0)
                if after_move:
                    implied = "" if after_move[0].isalpha() else "l" if move == "m" else "L"
                    self._draw(implied + after_move)
            elif run in "Zz":
                self._close(owner)
            elif run[0] in "Aa":
                self._arcs(run)
            else:
                self._draw(run)
        self._finish(owner, closed=False)

    def curves(self) -> Curves:
        sizes = np.array([len(segment) for segment in self.segments], np.int64)
        points = np.array([point for segment in self.segments for point in segment], np.complex128)
        starts = starts_of(sizes)
        first, last = points[starts[:-1]], points[starts[1:] - 1]
        controls = straight(first, last)
        for column, end, handle in (1, first, points[starts[:-1] + 1]), (2, last, points[starts[1:] - 2]):
            controls[sizes == 3, column] = (end + 2 / 3 * (handle - end))[sizes == 3]
            controls[sizes == 4, column] = handle[sizes == 4]
        ends, closed, owner = np.array(self.subpaths, np.int64).reshape(-1, 3).T
        chords = Curves(controls, np.append(0, ends), closed > 0, owner, np.ones(len(sizes), np.bool_))
        row, rx, ry, tilt_deg, large, sweep = np.array(self.arcs).reshape(-1, 6).T
        return bend(chords, row.astype(np.int64), abs(rx) + 1j * abs(ry), np.radians(tilt_deg), large > 0, sweep > 0)

    def _draw(self, run: str) -> None:
        from svgpathtools import Path  # Half a second, which most plotter art never needs.

        self.segments += [segment.bpoints() for segment in Path(run, self.here)]
        self.here = self.segments[-1][-1]

    def _arcs(self, run: str) -> None:
        for numbers in _ARCS.findall(run):
            rx, ry, tilt_deg, large, sweep, x, y = map(float, numbers)
            end = complex(x, y) + (self.here if run[0] == "a" else 0)
            if min(abs(rx), abs(ry)) > 1e-38 and not self._is_at(end):  # Otherwise SVG draws the chord.
                self.arcs.append((len(self.segments), rx, ry, tilt_deg, large, sweep))
            self.segments.append((self.here, end))
            self.here = end

    def _close(self, owner: int) -> None:
        if len(self.segments) > self.finished and self._is_at(self.opening):
            self.segments[-1] = (*self.segments[-1][:-1], self.opening)
        else:
            self.segments.append((self.here, self.opening))
        self.here = self.opening
        self._finish(owner, closed=True)

    def _is_at(self, point: complex) -> bool:
        return abs(point - self.here) <= _ROUNDING * max(abs(point), 1)

    def _finish(self, owner: int, *, closed: bool) -> None:
        if len(self.segments) > self.finished:
            self.finished = len(self.segments)
            self.subpaths.append((self.finished, closed, owner))
