"""Checking upright Chinese against its text, with any Latin among it. Columns come turned into lines.

The text guides the search for its square characters. Each is then read against its rivals: the others of
the text, known look-alikes, and the common hanzi that its ink most resembles. What lies between them is Latin.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from penbot.check.judge import misreading
from penbot.check.letters import OPENING_INK, Letters, Reached
from penbot.check.report import Fault, FaultKind
from penbot.check.squares import FAMILIES
from penbot.grammar.square import CELL
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Floats, Ints, Points, boxes, ranges, run_index, starts_of
from penbot.ink.trace import Trace
from penbot.page.cells import standing
from penbot.page.text import Paragraph, Token
from penbot.read.cells import CHANCE, LETTER_INK, CellFinder, Found
from penbot.read.preprocess import Singles
from penbot.read.specimens import afresh
from penbot.read.squares import SquareReader, lookalikes, ways
from penbot.read.upright import opening, rough_x_height

_MARKS = ("，、。．", "：；", "！？")
_JOININGS = (0.15, 0.8, 0.45, 0.0, 1.0, 0.3, 0.6, 0.1)
_HANZI_INK = 22  # The pen's way through one, in x-heights.
_TELLING = 8
_AS_FOR_LETTERS = 2  # Brings a misfit to their scale.
_LEFT_OVER, _ABOUT_AS_WELL = 4, 1.25
_DOUBTFUL, _UNREADABLE = 0.1, 0.17
_LEAD_FACTOR, _LEAD = 1.25, 0.002
_REHEARSED, _MOST_REPEATS = 100, 5


class Chinese:
    """A text with square characters, and the writers who may have written it, at any joining."""

    usual_turns: tuple[complex, ...] = (1, -1j)

    def __init__(self, paragraphs: Sequence[Paragraph], writers: Sequence[Writer]) -> None:
        tokens = [token for paragraph in paragraphs for token in paragraph.tokens]
        rows = starts_of([len(token.characters) for token in tokens])
        square = np.array([token.square for token in tokens])
        self._rows, self._latin_rows = rows[:-1][square], np.flatnonzero(~square[run_index(rows)])
        self._row_count = int(rows[-1])
        self._labels = ["".join(token.characters) for token in tokens if token.square]
        self._gaps: list[list[Token]] = [[]]  # The Latin before each square token, and after the last.
        for token in tokens:
            self._gaps += [[]] if token.square else []
            self._gaps[-1] += [] if token.square else [token]
        self._letters = np.array([sum(len(token.characters) for token in gap) for gap in self._gaps])
        self._standing = {token.number for paragraph in paragraphs for token in standing(paragraph.tokens)}
        self.writers = writers
        self._latin = _letters_in(self._gaps, writers)
        self._writers = [
            replace(
                writer := afresh(writers[draw % len(writers)], draw), style=replace(writer.style, square_joining=one)
            )
            for draw, one in enumerate(_JOININGS)
        ]
        due = np.cumsum(_HANZI_INK + LETTER_INK * self._letters[:-1])
        self._count = max(1, int(np.searchsorted(due, OPENING_INK)))  # Of the units in the opening.
        self._latin_leads = self._letters[: self._count].sum() * LETTER_INK > 2 * self._count * _HANZI_INK
        if self._latin_leads:  # Then the first hanzi only tell lines from columns, wherever they lie.
            self._count = min(len(self._labels), max(self._count, _TELLING))
        self._finders = [CellFinder(self._labels[: self._count], self._writers[:3], one) for one in (False, True)]

    def misfit(self, opening: Trace) -> float:
        if self._latin and self._latin_leads:
            return self._latin.misfit(opening)
        return _AS_FOR_LETTERS * min(self._audition(opening, finder)[0] for finder in self._finders)

    def blind_misfit(self, opening: Trace) -> float:
        return self.misfit(opening)  # No hanzi is another when turned over, as its strokes keep their direction.

    def x_height_mm(self, trace: Trace) -> float:
        if self._latin and self._latin_leads:
            return self._latin.x_height_mm(trace)
        ink = opening(trace, 2 * OPENING_INK * rough_x_height(trace))
        return min(self._audition(ink, finder) for finder in self._finders)[1]

    def _audition(self, ink: Trace, finder: CellFinder) -> tuple[float, float]:
        """The misfit of the opening units, and the x-height that they show."""
        low, high = boxes(ink.points_mm, ink.stroke_starts)
        x_height_mm = max(1.4 * rough_x_height(ink), float(np.median(np.abs(high - low))) / 2, 1e-3)
        letters = np.append(self._letters[: self._count], 1)  # Whatever follows them is passed over like Latin.
        found = finder.find(ink, x_height_mm, letters)
        if abs(np.log(scale := _scale(found, finder))) > 0.15:
            x_height_mm *= scale
            found = finder.find(ink, x_height_mm, letters)
        return float(np.average(found.distance, weights=finder.ink)), x_height_mm * _scale(found, finder)

    def in_columns(self, trace: Trace, x_height_mm: float) -> bool:
        misfits = [
            one.find(trace, x_height_mm, self._letters[: self._count + 1]).distance.mean() for one in self._finders
        ]
        return bool(misfits[1] < misfits[0])

    def faults(self, trace: Trace, x_height_mm: float, vertical: bool, until_mm: float) -> Reached:
        finder = CellFinder(self._labels, self._writers[:3], vertical)
        found = finder.find(trace, x_height_mm, self._letters)
        if abs(np.log(scale := _scale(found, finder))) > 0.08:
            x_height_mm *= scale
            found = finder.find(trace, x_height_mm, self._letters)
        found = self._rejoined(trace, x_height_mm, found, vertical)
        low, high = boxes(trace.points_mm, trace.stroke_starts)
        middles_mm = (low + high) / 2
        below, inked = np.append(middles_mm.imag >= until_mm, True), np.flatnonzero(found.end > found.first)
        # Latin words are much alike, so none is offered from beyond the units that the ink has reached.
        count = len(self._labels) if np.isinf(until_mm) else inked.max(initial=-1) + 1
        count = int(inked[below[found.first[inked]]].min(initial=count))
        above = replace(found, end=np.append(found.end[:count], found.first[count:]))
        in_gaps, rows = self._gap_faults(trace, found, middles_mm, vertical, until_mm, count)
        rows = int(self._rows[count:].min(initial=rows))
        faults = [*self._square_faults(trace, x_height_mm, above, vertical), *in_gaps]
        lines = _lines(trace, found, x_height_mm)
        nearest = [np.abs(middles_mm - complex(fault.x_mm, fault.y_mm)).argmin() for fault in faults]
        faults = [replace(fault, line=int(lines[stroke])) for fault, stroke in zip(faults, nearest, strict=True)]
        return Reached.of(faults, rows, int(lines[~below[:-1]].max(initial=0)), until_mm)

    def _rejoined(self, trace: Trace, x_height_mm: float, found: Found, vertical: bool) -> Found:
        """A few strokes left over go to a neighbour, if its templates, stretched, fit it as well with them."""
        first, end = found.first.copy(), found.end.copy()
        offers = [
            (unit, min(first[unit], start), max(end[unit], stop))
            for gap, (start, stop) in enumerate(zip([0, *end], [*first, trace.stroke_count], strict=True))
            if 0 < stop - start <= _LEFT_OVER and not self._gaps[gap]
            for unit in (gap - 1, gap)
            if 0 <= unit < len(first) and end[unit] > first[unit]
        ]
        if not offers:
            return found
        units, starts, stops = np.array(offers).T
        points_mm, bounds = _runs_of(trace, np.append(first[units], starts), np.append(end[units], stops))
        labels = [self._labels[unit] for unit in units]
        reader = SquareReader(sorted(set(labels)), *self._writers, vertical=vertical)
        without, with_them = reader.contest(ways(points_mm / x_height_mm, bounds), 2 * labels)[0].reshape(2, -1)
        for offer in np.argsort(with_them / without)[: np.count_nonzero(with_them < _ABOUT_AS_WELL * without)]:
            unit, start, stop = offers[offer]
            first[unit] = max(min(first[unit], start), end[unit - 1] if unit else 0)
            end[unit] = min(max(end[unit], stop), first[unit + 1] if unit + 1 < len(first) else stop + _LEFT_OVER)
        return replace(found, first=first, end=end)

    def _square_faults(self, trace: Trace, x_height_mm: float, found: Found, vertical: bool) -> Iterator[Fault]:
        for unit in np.flatnonzero(found.end == found.first).tolist():
            place_mm = trace.points_mm[max(0, trace.stroke_starts[found.first[unit]] - 1)]
            yield _fault("missing", place_mm, "it is not in the ink", self._rows[unit])
        if not len(units := np.flatnonzero(found.end > found.first)):
            return
        points_mm, starts = _runs_of(trace, found.first[units], found.end[units])
        points, meant = points_mm / x_height_mm, [self._labels[unit] for unit in units]
        suspects = lookalikes(ways(points * (1j if vertical else 1), starts), meant)
        for one, read_as in self._misread(ways(points, starts), meant, suspects, vertical):
            place_mm = points_mm[starts[one] : starts[one + 1]].mean()
            yield replace(_fault("misread", place_mm, misreading(read_as), self._rows[units[one]]), read_as=read_as)

    def _misread(
        self, seen: Singles, meant: list[str], suspects: list[list[str]], vertical: bool
    ) -> Iterator[tuple[int, str | None]]:
        """Two templates of each clear most characters. The rest are judged on many, of theirs and of their rivals."""
        for rivals, one in zip(suspects, meant, strict=True):
            rivals += [other for family in (*FAMILIES, *_MARKS) if one in family for other in family if other != one]
        doubted, asked = np.arange(len(meant)), meant
        for round_ in range(3):
            field = sorted(
                {*asked, *(one for at in doubted for one in suspects[at] if self._writers[0].can_write(one))}
            )
            writers = [
                afresh(one, 8 * round_ + draw) for draw, one in enumerate(self._writers[: 8 if round_ else 2], 8)
            ]
            repeats = int(np.clip(_REHEARSED // len(field), 1, _MOST_REPEATS)) if round_ else 1
            reader = SquareReader(field * repeats, *writers, vertical=vertical)
            distance, least, winners = reader.contest(seen[doubted], asked)
            if round_:
                lost = (distance > _LEAD_FACTOR * least + _LEAD) | (distance > _UNREADABLE)
            else:
                lost = (distance > least) | (distance > _DOUBTFUL) | [bool(rivals) for rivals in suspects]
            for at, winner in zip(doubted.tolist(), winners, strict=True):
                suspects[at] = [winner] if round_ else [winner, *suspects[at]]
            if not lost.any():
                return
            doubted, least = doubted[lost], least[lost]
            asked = [meant[at] for at in doubted]
        for at, far in zip(doubted.tolist(), least, strict=True):
            yield at, suspects[at][0] if far <= _DOUBTFUL else None

    def _gap_faults(
        self, trace: Trace, found: Found, middles_mm: Points, vertical: bool, until_mm: float, count: int
    ) -> tuple[list[Fault], int]:
        """Of the ink round the first `count` square characters; and the first row of Latin below that height."""
        faults, rows, gaps = [], self._row_count, self._gaps[: count + 1]
        strokes, latin = trace.strokes(), list[Points]()
        bounds = zip([0, *found.end.tolist()], [*found.first.tolist(), len(strokes)], strict=True)
        for unit, (gap, (first, end)) in enumerate(zip(gaps, bounds, strict=False)):
            if first == end:
                continue
            middle_mm = middles_mm[first:end].mean()
            if not gap:
                row = self._rows[_owner(unit, first, end, found, middles_mm)]
                faults.append(_fault("stray", middles_mm[first], "there is more ink beside it", row))
            elif vertical and len(gap) == 1 and gap[0].number in self._standing:
                latin += [middle_mm + 1j * (stroke - middle_mm) for stroke in strokes[first:end]]
            else:
                latin += strokes[first:end]
        letters = self._latin if len(gaps) == len(self._gaps) else _letters_in(gaps, self.writers)
        if letters and latin:
            reached = letters.faults(Trace.from_strokes(latin), until_mm, spaces=False)
            faults += [replace(fault, index=int(self._latin_rows[fault.index])) for fault in reached.faults]
            rows = int(self._latin_rows[reached.rows :].min(initial=rows))
        elif letters:
            faults += [
                _fault("missing", middles_mm[-1], "it is not in the ink", row) for row in self._latin_rows.tolist()
            ]
        return faults, rows


def _letters_in(gaps: Sequence[list[Token]], writers: Sequence[Writer]) -> Letters | None:
    latin = " ".join("".join(token.characters) for gap in gaps for token in gap)
    return Letters(latin, writers) if latin else None


def _owner(unit: int, first: int, end: int, found: Found, middles_mm: Points) -> int:
    """Stray strokes before `unit` are put down to the unit before, unless they seem to be part of this one."""
    if unit == len(found.first) or not first:
        return min(unit, len(found.first) - 1)
    last, this = (middles_mm[found.first[one] : max(found.end[one], found.first[one] + 1)] for one in (unit - 1, unit))
    stray_mm = middles_mm[first:end].mean()
    within = len(this) and 1.5 * abs(stray_mm - this.mean()) < abs(stray_mm - last.mean())
    return unit if within or found.distance[unit] > found.distance[unit - 1] + CHANCE / 3 else unit - 1


def _runs_of(trace: Trace, first: Ints, end: Ints) -> tuple[Points, Ints]:
    """The points of each run of strokes, and where each starts among them."""
    counts = trace.stroke_starts[end] - trace.stroke_starts[first]
    return trace.points_mm[ranges(trace.stroke_starts[first], counts)], starts_of(counts)


def _fault(kind: FaultKind, place_mm: complex, detail: str, row: int) -> Fault:
    return Fault(kind, float(place_mm.real), float(place_mm.imag), detail, int(row))


def _scale(found: Found, finder: CellFinder) -> float:
    """How much larger than supposed the writing is, by the characters that fit."""
    trust: Floats = (CHANCE - found.distance) * finder.ink**2
    return float(np.exp(np.average(np.log(found.scale), weights=trust))) if trust.sum() > 0 else 1.0


def _lines(trace: Trace, found: Found, x_height_mm: float) -> Ints:
    """The line of each stroke, from 1. One starts where the pen goes a cell down, or less if it goes back."""
    inside = ranges(found.first + 1, np.maximum(0, found.end - found.first - 1))
    cuts = np.delete(np.arange(trace.stroke_count + 1), inside)
    low, high = boxes(trace.points_mm / x_height_mm, trace.stroke_starts[cuts])
    steps = np.diff(low + high) / 2
    breaks = steps.imag > np.where(steps.real < -CELL, CELL / 2, 0.9 * CELL)
    return np.repeat(np.cumsum(np.append(1, breaks)), np.diff(cuts))
