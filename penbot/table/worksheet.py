"""The cells of a worksheet, as text.

This uses openpyxl's parser, one level under its worksheets. Those either lose hidden rows and merged cells
(read-only), or make an object for every cell of a merged range, however large; and neither tells an empty cell
from a formula that was never calculated.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cache, partial
from typing import Any

from babel import Locale
from babel.numbers import get_decimal_symbol
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.utils.datetime import CALENDAR_MAC_1904, to_excel
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from penbot.table.date_formats import computer_region, is_system_date, regional_code
from penbot.table.grid import Line, check_size, error_problem, tidy
from penbot.table.number_formats import is_date, shown_number, shown_text

_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")  # How control characters, a carriage return above all, are stored
_ENGLISH = Locale("en")
_SHORT_DATE, _DATE_AND_TIME = 14, 22
# openpyxl's table has these two wrong.
_CORRECTED = {44: '"$"#,##0.00;"$"(#,##0.00);"$"-', 47: "mm:ss.0"}
_EAST_ASIAN_DATES = (27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58)


class _Parser(WorkSheetParser):
    def parse_cell(self, element: Any) -> Any:
        cell: Any = super().parse_cell(element)
        # A formula that gave "" is stored as text with an empty value.
        empty_text = element.get("t") == "str" and element.find(VALUE_TAG) is not None
        if cell["value"] is None and element.find(FORMULA_TAG) is not None and not empty_text:
            cell.update(data_type="f", value="=" + element.findtext(FORMULA_TAG))
        return cell


class SheetReader:
    """Reads the worksheets of one workbook, under one limit of size."""

    def __init__(self, book: Any, name: str) -> None:
        self._book, self._name = book, name
        self._dates, self._numbers = computer_region("LC_TIME"), computer_region("LC_NUMERIC")
        self._short_date = regional_code(self._dates, "short")
        self._count = 0
        # By sheet and column: a note on the last cell that another computer would show otherwise.
        self.regional: dict[str, dict[int, str]] = defaultdict(dict)

    def lines(self, sheet: Any) -> list[Line]:
        lines = []
        with sheet._get_source() as source:
            parser: Any = _Parser(source, sheet._shared_strings, data_only=True)
            for number, cells in parser.parse():
                filled = [cell for cell in cells if cell["value"] is not None]
                width = max((cell["column"] for cell in filled), default=0)
                self._spend(width)
                hidden = parser.row_dimensions.pop(str(number), {}).get("hidden") in ("1", "true")
                line = Line(number, [""] * width, hidden=hidden)
                for cell in filled:
                    text, problem = self._shown(cell, sheet.title)
                    line.cells[cell["column"] - 1] = tidy(text)
                    if problem:
                        line.problems[cell["column"] - 1] = problem
                if line.filled:
                    lines.append(line)
        if parser.merged_cells:
            self._fill_merged(lines, parser.merged_cells.mergeCell)
        return lines

    def _spend(self, cells: int) -> None:
        self._count += cells
        check_size(self._count, self._name)

    def _fill_merged(self, lines: list[Line], ranges: list[Any]) -> None:
        """A cell that is merged down over several rows belongs to each of them."""
        numbers = [line.number for line in lines]
        for merged in ranges:
            covered = lines[bisect_left(numbers, merged.min_row) : bisect_right(numbers, merged.max_row)]
            self._spend(len(covered) * merged.min_col)
            if not covered or covered[0].number != merged.min_row or len(covered[0].cells) < merged.min_col:
                continue
            top, column = covered[0], merged.min_col - 1
            for line in covered[1:]:
                line.cells += [""] * (column + 1 - len(line.cells))
                line.cells[column] = top.cells[column]
                if column in top.problems:
                    line.problems[column] = top.problems[column]

    def _shown(self, cell: dict[str, Any], title: str) -> tuple[str, str]:
        """The cell's text, and its problem if it has one."""
        value, kind = cell["value"], cell["data_type"]
        if kind == "e":
            return value, error_problem(value)
        if kind == "f":
            return value, "The formula has no stored result. Open the file in a spreadsheet program and save it."
        if kind == "b":
            return str(value).upper(), ""
        code, default_date = self._code(cell["style_id"] or 0)
        try:
            if kind == "s":
                return shown_text(_ESCAPE.sub(lambda found: chr(int(found[1], 16)), value), code), ""
            serial = to_excel(value, self._book.epoch) if kind == "d" else value  # type: ignore[no-untyped-call]
            show = partial(shown_number, serial, from_1904=self._book.epoch == CALENDAR_MAC_1904)
            text = show(code, region := self._dates if is_date(code) else self._numbers)
            if default_date or (not text.isdecimal() and text != show(code, _unlike(region))):
                meant = show("d mmmm yyyy", _ENGLISH) if is_date(code) else show("General", _ENGLISH)
                self.regional[title][cell["column"] - 1] = f"({region}), so {meant} is written as {text}"
            return text, ""
        except (ValueError, ArithmeticError):
            if kind == "s":
                return value, ""
            return str(
                value
            ), f"{value} can't be shown in the format {code[:40]!r}. Change the format, or type it as text."

    def _code(self, style: int) -> tuple[str, bool]:
        """The format, and whether it is the computer's own for dates."""
        styles = self._book._cell_styles
        index = styles[style].numFmtId if style < len(styles) else 0
        if index >= BUILTIN_FORMATS_MAX_SIZE:
            code = self._book._number_formats[index - BUILTIN_FORMATS_MAX_SIZE]
            return (regional_code(self._dates, "full"), True) if is_system_date(code) else (code, False)
        if index in (_SHORT_DATE, _DATE_AND_TIME, *_EAST_ASIAN_DATES):
            return self._short_date + " h:mm" * (index == _DATE_AND_TIME), True
        return _CORRECTED.get(index) or BUILTIN_FORMATS.get(index, "General"), False


@cache
def _unlike(region: Locale) -> Locale:
    """A region with other signs in its numbers, and other names for its months."""
    return Locale("ru") if get_decimal_symbol(region) == "." else _ENGLISH
