"""From a template and a table to a Merge."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from penbot.errors import BadInput
from penbot.job.commission import Choices, commission
from penbot.job.compose.composing import compose_pieces
from penbot.job.merge.bed import Bed
from penbot.job.merge.model import Card, Merge, Piece
from penbot.job.merge.rows import BadRows, RowProblem, choose_rows
from penbot.page.fields import Wording, tidy
from penbot.page.pieces import Problem, Rewrites
from penbot.page.setup import PageSetup
from penbot.page.template import Template, load_template
from penbot.phrases import printable
from penbot.run.roster import name_rows
from penbot.table.model import Row, Table, field_key
from penbot.table.reading import read_table

_LABEL_CHARACTERS = 60
_NEAR_FIELD = re.compile(r"(?:[{\[«]|<<)([\w -]{1,60})(?:[}\]»]|>>)")  # As other programs write them.


def merge(
    template: Template | str | Path,
    data: Table | str | Path,
    *,
    rows: str | Iterable[int] | None = None,
    bed: Bed | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    page: PageSetup | None = None,
    slant_deg: float | None = None,
    rewrites: Mapping[int, Rewrites] | None = None,
    **choices: Unpack[Choices],
) -> Merge:
    """A piece for each row, or BadRows with all that is wrong. Nothing moves and no file is made.

    `rows` are counted from 1 under the header, and may be text such as "1-10,15,20-". `sheet` and `encoding` are for
    reading the table. `rewrites` go by row. The other arguments are those of `compose`.
    """
    template = template if isinstance(template, Template) else load_template(template)
    if not (fields := template.fields):
        raise BadInput("The template has no fields, so it would take nothing from the rows. Write them as {{name}}.")
    table = data if isinstance(data, Table) else read_table(data, fields, sheet=sheet, encoding=encoding)
    columns, chosen, order = _columns(table, fields), choose_rows(table, rows), commission(choices)
    values = [{name: tidy(row.cells[column]) for name, column in columns.items()} for row in table.rows]
    index_of = {row.number: index for index, row in enumerate(table.rows)}
    wanted = [index_of[row.number] for row in chosen]
    fill = partial(compose_pieces, template, values, order, page=page, slant_deg=slant_deg)
    composed = fill(wanted=wanted)
    for at, row in enumerate(chosen):
        if takes := (rewrites or {}).get(row.number):
            (composed[at],) = fill(wanted=[wanted[at]], rewrites=takes)

    wordings = [Wording(text) for text in (template.text, *(box.text for box in template.boxes)) if text]
    may_be_blank = any(field.otherwise for wording in wordings for field in wording.fields)
    problems = [
        problem
        for row, piece in zip(chosen, composed, strict=True)
        for problem in _problems(table, row, columns, piece.problems, may_be_blank)
    ]
    if problems:
        raise BadRows(table.name, problems)

    repeats, cards = _repeats([tuple(own.values()) for own in values]), []
    for row, index, made in zip(chosen, wanted, composed, strict=True):
        cells = list(values[index].values())
        key = _digest(made.text.split(), cells, repeats[index])
        piece = Piece(row.number, row.line, _label(cells), key, made)
        cards += [Card(piece, number) for number in range(1, len(made.pages) + 1)]
    bed, settings = bed or Bed(), sorted((name, str(one)) for name, one in choices.items() if name != "seed")
    settings += [(name, str(one)) for name, one in [("slant", slant_deg), ("rewrites", rewrites)] if one is not None]
    recipe = _digest(template.to_json(), page, bed, settings, [(card.piece.row, card.key) for card in cards])
    name, seed_given = Path(table.name).name, choices.get("seed") is not None
    notes = (*table.notes, *_doubts(wordings, table, chosen))
    return Merge(name, table.rows[-1].number, tuple(cards), bed, recipe, seed_given, notes)


def _doubts(wordings: Sequence[Wording], table: Table, rows: Sequence[Row]) -> Iterator[str]:
    """What is written as it stands, but deserves a look."""
    for name in {field.key: field.name for wording in wordings for field in wording.needed}.values():
        column = table.column(name)
        if empty := [row.number for row in rows if not tidy(row.cells[column])]:
            yield (
                f"{name!r} is empty in {name_rows(empty)}, and the words round it stay. "
                f"For a stand-in, write {{{{{name}|other words}}}}."
            )
    headings = set(map(field_key, table.columns)) - {""}
    for found in _NEAR_FIELD.finditer("\n".join(wording.fixed_text() for wording in wordings)):
        if field_key(found[1]) in headings:
            yield f"The template's {found[0]} is no field, and is written as it stands. A field is {{{{{found[1]}}}}}."


def _columns(table: Table, fields: Sequence[str]) -> dict[str, int]:
    columns, complaints = {}, []
    for name in fields:
        try:
            columns[name] = table.column(name)
        except BadInput as error:
            complaints.append(str(error))
    if complaints:
        raise BadInput("\n".join(complaints))
    return columns


def _problems(
    table: Table, row: Row, columns: dict[str, int], written: Sequence[Problem], may_be_blank: bool
) -> Iterator[RowProblem]:
    """A cell that could not be read is not also blamed for how it would be written."""
    if row.misshapen:
        yield RowProblem(row.number, row.line, None, row.misshapen)
        return
    unread = {column: row.problems[column] for column in columns.values() if column in row.problems}
    for column, sentence in unread.items():
        yield RowProblem(row.number, row.line, table.columns[column], sentence)
    if not (unread or may_be_blank or any(tidy(row.cells[column]) for column in columns.values())):
        names = ", ".join(repr(table.columns[column]) for column in columns.values())
        yield RowProblem(row.number, row.line, None, f"It has nothing under {names}. Fill it in, or remove it.")
        return
    for name, sentence in written:
        if name is None or columns[name] not in unread:
            yield RowProblem(row.number, row.line, name and table.columns[columns[name]], sentence)


def _repeats(rows: Sequence[tuple[str, ...]]) -> list[int]:
    """For each row, how many like it came before."""
    seen: Counter[tuple[str, ...]] = Counter()
    repeats = []
    for row in rows:
        repeats.append(seen[row])
        seen[row] += 1
    return repeats


def _label(cells: Sequence[str]) -> str:
    """It is shown on terminals, so it holds no control characters."""
    label = ", ".join(printable(cell) for cell in cells if cell)
    return label if len(label) <= _LABEL_CHARACTERS else f"{label[: _LABEL_CHARACTERS - 3]}..."


def _digest(*parts: object) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "k" + hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
