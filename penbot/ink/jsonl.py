"""Ink as JSON Lines: one sample a line."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from penbot.errors import BadInput
from penbot.ink.labelled import LabelledInk, from_rows, to_rows
from penbot.ink.trace import Sight

MOST_LINES, MOST_POINTS = 1_000_000, 4_000_000  # Points are of one sample: each takes 300 bytes to parse.
_Point = Annotated[list[float], Field(min_length=2, max_length=3)]


class _Line(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    label: str | None = None
    strokes: Annotated[list[Annotated[list[_Point], Field(fail_fast=True)]], Field(fail_fast=True)]
    page: Annotated[int, Field(ge=1)] | None = None
    sees: Sight = "ink"


def format_jsonl(samples: Iterable[LabelledInk]) -> bytes:
    records = (
        {"label": sample.label, "page": sample.page, "sees": sample.trace.sees, "strokes": to_rows(sample.trace)}
        for sample in samples
    )
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()


def parse_jsonl(content: bytes, name: str) -> list[LabelledInk]:
    return list(parse_jsonl_parts([content], name))


def parse_jsonl_parts(parts: Sequence[bytes], name: str) -> Iterator[LabelledInk]:
    """Each part holds whole lines."""
    if sum(max(part.count(b"\n"), part.count(b"\r")) for part in parts) > MOST_LINES:
        raise BadInput(f"{name} is over the limit of {MOST_LINES:,} lines. Split it up.")
    lines = enumerate((line for part in parts for line in part.removeprefix(b"\xef\xbb\xbf").splitlines()), 1)
    return (_parse_line(line, f"{name}, line {number}") for number, line in lines if line.strip())


def _parse_line(content: bytes, where: str) -> LabelledInk:
    if content.count(b"[") > MOST_POINTS:
        raise BadInput(f"{where} is over the limit of {MOST_POINTS:,} points in a sample. Split it up.")
    remedy = 'Each line must be UTF-8 JSON such as {"label": "a", "strokes": [[[x, y], ...], ...]}.'
    try:
        line = _Line.model_validate_json(content)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "json_invalid" and "EOF" in problem["msg"]:
            raise BadInput(f"{where} is cut short, or its sample runs on over several lines. {remedy}") from error
        key = ".".join(map(str, problem["loc"]))
        raise BadInput(f"{where}{key and ', ' + key}: {problem['msg']}. {remedy}") from error
    columns = min((len(point) for stroke in line.strokes for point in stroke), default=2)
    try:
        trace = from_rows([np.array([point[:columns] for point in stroke]) for stroke in line.strokes], line.sees)
    except ValueError as error:
        raise BadInput(f"{where}: {error}. Give positions in millimetres, and times in seconds.") from error
    return LabelledInk(line.label or "", trace, line.page)
