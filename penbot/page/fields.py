"""Text with {{fields}}, and how values fill it. A value is never syntax, and an empty one leaves no trace."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from penbot.errors import BadInput
from penbot.page.text import LINE_END, MOST_CHARACTERS, WORD_JOINER
from penbot.table.model import field_key

_FIELD = re.compile(r"\\\{\{|\{\{(?:([^{}|]*)(?:\|([^{}]*))?\}\})?")
_SEPARATORS = " \xa0,;/|·•–—-，、"
_STOPS = tuple(".!?:。！？：")
_PAIRS = {"()", "[]", "“”", '""', "（）"}
_LONGEST_LABEL = 40  # Characters of fixed text on a line of an address. More is prose.


class Field(NamedTuple):
    name: str
    key: str
    otherwise: str  # Written if the value is empty.


class _Line(NamedTuple):
    fixed: list[str]  # Before, between and after the fields.
    fields: list[Field]


class Wording:
    """A template's text, parsed."""

    def __init__(self, text: str) -> None:
        if len(text) > MOST_CHARACTERS:
            raise BadInput(f"The text has {len(text):,} characters, over the limit of {MOST_CHARACTERS:,}.")
        self._lines = [_parse(line, number) for number, line in enumerate(LINE_END.split(text), 1)]
        self.fields = [field for line in self._lines for field in line.fields]
        # Those that leave a hole in a sentence if they are empty.
        self.needed = [
            field for line in self._lines if _has_words(line.fixed) for field in line.fields if not field.otherwise
        ]
        written = [line for line in self._lines if line.fields or line.fixed[0].strip()]
        bare = sum(bool(line.fields) and not _has_words(line.fixed) for line in written)
        prose = any(sum(map(len, line.fixed)) > _LONGEST_LABEL for line in written)
        self.is_address = not prose and bare >= min(2, len(written))

    def fixed_text(self) -> str:
        """All that is written whatever the values are, each on its own line."""
        return "\n".join(
            "".join(fixed + f" {field.otherwise} " for fixed, field in zip(line.fixed, line.fields, strict=False))
            + line.fixed[-1]
            for line in self._lines
        )

    def fill(self, values: Mapping[str, str], *, blank_lines: bool = True) -> str:
        """`values` are tidy, and go by key. Without `blank_lines`, a value loses those within it."""
        filled: list[str] = []
        dropped = False
        for line in self._lines:
            cells = [values[field.key] or field.otherwise for field in line.fields]
            if cells and not any(cells) and not _has_words(line.fixed):
                dropped = True
            # A paragraph that has gone takes its blank line with it.
            elif cells or line.fixed[0].strip(" \t") or not dropped or (filled and filled[-1].strip()):
                filled.append(
                    _joined(line.fixed, cells if blank_lines else [re.sub("\n+", "\n", one) for one in cells])
                )
                dropped = False
        return "\n".join(filled)


def tidy(value: str) -> str:
    """A value without the white space and unseen marks that nobody meant. Every kind of break is a new line."""
    lines = (re.sub("[ \t]+", " ", line).strip() for line in LINE_END.split(value.replace("\f", "\n")))
    text = unicodedata.normalize("NFC", "\n".join(lines).strip())
    return text if any(unicodedata.category(one) != "Cf" and not one.isspace() for one in text) else ""


def _has_words(fixed: list[str]) -> bool:
    return any(one.isalnum() or one == "\f" for part in fixed for one in part)


def _parse(line: str, number: int) -> _Line:
    fixed, fields, done = [""], [], 0
    for found in _FIELD.finditer(line):
        fixed[-1] += line[done : found.start()]
        done = found.end()
        if found[0].startswith("\\"):
            fixed[-1] += "{{"
        elif key := field_key(found[1] or ""):
            fields.append(Field(found[1].strip(), key, tidy(found[2] or "")))
            fixed.append("")
        else:
            raise BadInput(
                f"Line {number} has {line[found.start() :][:20]!r}, which is no field. "
                "Write {{name}}, or \\{{ for the braces themselves."
            )
    fixed[-1] += line[done:]
    return _Line(fixed, fields)


def _joined(fixed: list[str], cells: list[str]) -> str:
    done: list[str] = []
    gap = fixed[0]  # The fixed text since the last value.
    for index, (cell, after) in enumerate(zip(cells, fixed[1:], strict=True), 1):
        if cell:
            # No symbol's name can hold the joiner, and no backslash acts across it.
            inert = re.sub(r"[:\\]", rf"\g<0>{WORD_JOINER}", cell)
            done += [gap, WORD_JOINER * (":" in gap.rpartition(" ")[2]) + inert]
            gap = after
        else:
            gap = _closed(gap, after, first=not done, last=index == len(cells))
    return "".join(done) + gap


def _closed(before: str, after: str, *, first: bool, last: bool) -> str:
    """The fixed text on both sides of an empty field, with one separator at most where the field was."""
    if before[-1:] + after[:1] in _PAIRS:
        before, after = before[:-1], after[1:]
    head, tail = before.rstrip(_SEPARATORS), after.lstrip(_SEPARATORS)
    left, right = before[len(head) :], after[: len(after) - len(tail)]
    if tail.rstrip() == "." and not last and not head and not left.strip():
        tail, right = "", " "  # The stop belonged to a title or an initial.
    if first and not head.strip():
        return before[: len(before) - len(before.lstrip())] + tail
    if tail.startswith(_STOPS):
        return head + tail
    if last and not tail:
        return head + right.rstrip() * (right.strip() in ",，")
    spaced_mark = bool(left.strip()) and left != left.strip()
    return head + (right if right.strip() or (right and not spaced_mark) else left) + tail
