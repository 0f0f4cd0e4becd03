"""From the cells of a sheet, of any file type, to a table: find the header, and keep the rows of data."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from penbot.errors import BadInput
from penbot.table.model import Row, Table, field_key

LIMIT_CELLS = 1_000_000
HEAD_LINES = 100  # The header lies among this many filled lines.

_LINE_BREAK = re.compile(r"\r\n?|[\v\x85\u2028\u2029]")
# Text that is pasted from the web brings no-break spaces. Only those in an amount are meant.
_STRAY_SPACE = re.compile(r"(?<!\d)[\xa0\u202f]|[\xa0\u202f](?![\d%€$£])")
_UNIT = re.compile(r"[$€£¥%]|USD|EUR|GBP|[kmc]?[gml]|km|°[CF]|pcs|\([^()]{1,12}\)|\[[^][]{1,12}]")
_TOTAL = re.compile(r"((grand )?total[es]?|summ?[ae]?|gesamt(summe)?|totaal|合计|总计|合計)\s?:?", re.IGNORECASE)
_AMOUNT = re.compile(r"[-+($€£¥\s]*\d[-\d.,'\s$€£%)]*")
_POSTCODE = re.compile(r"zip(code)?|post(al)?code|plz|postleitzahl|codepostal")
_ROUNDED = re.compile(r"\d[.,]\d+E\+1[1-9]")  # What Excel makes of a telephone or account number
_ERROR = re.compile(
    r"#(N/A|NV|(NULL|DIV/0|VALUE|REF|NUM|SPILL|CALC|FIELD|ERROR|WERT|BEZUG|ZAHL|VALEUR)!|(NAME|NOM)\?|#{4,})|Err:5\d\d"
)
# UTF-8 that some earlier program took for Windows-1252: JosÃ©, Oâ€™Brien.
_GARBLED = re.compile(r"[ÂÃ][\xa1-\xbfŸ–œ„‰‡]|â€|\ufffd")


@dataclass(slots=True)
class Line:
    """A row of the sheet that is not empty."""

    number: int
    cells: list[str]
    problems: dict[int, str] = field(default_factory=dict)
    hidden: bool = False
    misshapen: str = ""  # Why none of its cells can be trusted.

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def tidy(cell: str) -> str:
    """A cell without what nobody sees in it."""
    if not cell.isascii():
        cell = _STRAY_SPACE.sub(" ", unicodedata.normalize("NFC", cell).replace("\ufeff", "").replace("\u200b", ""))
    return _LINE_BREAK.sub("\n", cell).strip()


def check_size(cells: int, name: str) -> None:
    if cells > LIMIT_CELLS:
        raise BadInput(f"{name} is over the limit of {LIMIT_CELLS:,} cells. Save the part that you need on its own.")


def matches(line: Line, keys: frozenset[str]) -> int:
    return len(keys.intersection(map(field_key, line.cells)))


def find_header(lines: Sequence[Line], keys: frozenset[str]) -> int:
    """The line that names most of the fields or, if none names any, the first that is as full as the usual one."""
    head = lines[:HEAD_LINES]
    found = [matches(line, keys) for line in head]
    if max(found) > 1:
        return found.index(max(found))  # The first, so that no list is lost above another.
    if max(found):  # A title may name one field too.
        return max(range(len(head)), key=lambda index: (found[index], head[index].filled))
    counts = Counter(line.filled for line in head)
    usual = max(counts, key=lambda filled: counts[filled] * filled)
    return next(index for index, line in enumerate(head) if line.filled >= min(usual, max(2, 0.6 * usual)))


def table_of(lines: Sequence[Line], header: int, name: str, notes: Sequence[str]) -> Table:
    columns, body = lines[header].cells, lines[header + 1 :]
    check_size(len(columns) * len(body), name)
    keys = [field_key(heading) for heading in columns]
    rows: list[Row] = []
    left_out = defaultdict(list)
    if sum(line.filled >= min(2, lines[header].filled) for line in lines[:header]) > 1:  # More than a title
        left_out["above the header"] = [line.number for line in lines[:header]]
    for line in body:
        cells = line.cells[: len(columns)] + [""] * (len(columns) - len(line.cells))
        if line.hidden:
            left_out["hidden or filtered out"].append(line.number)
        elif all(field_key(cell) == key for cell, key in zip(cells, keys, strict=True)):
            left_out["the header again"].append(line.number)
        elif line is body[0] and len(body) > 1 and _is_units(cells):
            left_out["the columns' units"].append(line.number)
        elif line is body[-1] and rows and _is_total(cells):
            left_out["a total"].append(line.number)
        elif misshapen := line.misshapen or _other_header(cells, keys):
            problems = dict.fromkeys(range(len(cells)), misshapen)
            rows.append(Row(len(rows) + 1, line.number, tuple(cells), problems, misshapen))
        elif line.problems or any(cells):
            rows.append(Row(len(rows) + 1, line.number, tuple(cells), _spoilt(cells) | line.problems))
        else:
            left_out["nothing under the header's columns"].append(line.number)
    if not rows:
        hidden = any(line.hidden for line in body)
        remedy = "Unhide the rows, or clear the filter." if hidden else "Put the columns' names first, then the rows."
        raise BadInput(f"{name} shows no rows under its header on line {lines[header].number}. {remedy}")
    omissions = [f"{name}: left out {name_lines(numbers)} ({reason})." for reason, numbers in left_out.items()]
    return Table(name, tuple(columns), tuple(rows), (*notes, *omissions, *_doubts(rows, keys, name)))


def _other_header(cells: list[str], keys: list[str]) -> str:
    filled = [field_key(cell) for cell in cells if cell]
    if len(set(filled)) > 1 and set(filled) <= set(keys):
        return "It is a second header, with other columns than the first. Give the rows under it the same columns."
    return ""


def _is_units(cells: list[str]) -> bool:
    return any(cells) and not cells[0] and all(_UNIT.fullmatch(cell) for cell in cells if cell)


def _is_total(cells: list[str]) -> bool:
    """A label and sums, and no other word: a firm called Total has a street."""
    label, *sums = [cell for cell in cells if cell] or [""]
    return bool(_TOTAL.fullmatch(label) and sums) and all(_AMOUNT.fullmatch(cell) for cell in sums)


def _doubts(rows: list[Row], keys: list[str], name: str) -> Iterator[str]:
    """What is written as it stands, but deserves a look."""
    last = rows[-1]
    if len(rows) > 1 and last.line > rows[-2].line + 1 and sum(map(bool, last.cells)) == 1 < len(keys):
        yield f"{name}: line {last.line} may be a footnote, but counts as row {last.number}. Delete it if it is one."
    if rounded := [row.line for row in rows if any(map(_ROUNDED.fullmatch, row.cells))]:
        yield f"{name}: a number on {name_lines(rounded)} is in the form 4.47912E+11. It may have lost digits."
    for column, key in enumerate(keys):
        if _POSTCODE.fullmatch(key):
            digits = {row.line: len(cell) for row in rows if (cell := row.cells[column]).isdecimal()}
            short = [line for line, count in digits.items() if count < 5]
            if short and 5 in digits.values():
                where = name_lines(short)
                yield f"{name}: the postcode on {where} is shorter than others. It may have lost a leading 0."


def _spoilt(cells: list[str]) -> dict[int, str]:
    problems = {}
    for column, cell in enumerate(cells):
        if _ERROR.fullmatch(cell):
            problems[column] = error_problem(cell)
        elif not cell.isascii() and _GARBLED.search(cell):
            problems[column] = f"{cell[:40]!r} was garbled by a wrong encoding. Type it again, or try --encoding."
    return problems


def error_problem(shown: str) -> str:
    return f"The cell shows the error {shown}. Mend it in the spreadsheet."


def name_lines(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 8} more" if len(numbers) > 8 else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:8]))}{more}"
