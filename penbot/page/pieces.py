"""Fills a template's boxes with many sets of values, and derives their words in large batches."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from penbot.errors import BadInput
from penbot.grammar import keyed
from penbot.grammar.derive import WordInk, derive
from penbot.grammar.glyphs import Word
from penbot.ink.arrays import Ints, starts_of
from penbot.ink.drawing import Drawing
from penbot.page.boxes import TextBox
from penbot.page.fields import tidy
from penbot.page.manuscript import Manuscript
from penbot.page.measure import runs_of
from penbot.page.text import WORD_JOINER, Paragraph, Unwritable, read_paragraphs
from penbot.table.model import field_key

Values = Mapping[str, str]
Rewrites = Mapping[tuple[int, int], int]  # By box and word, both from 0: the take.
_BATCH_CHARACTERS = 12_000


class Problem(NamedTuple):
    field: str | None  # As the template spells it. None if it lies in no one field.
    message: str


class Block(NamedTuple):
    """One box of one piece, written."""

    box: TextBox
    text: str
    pages: list[Drawing]
    size_mm: float
    words: list[Ints]  # For each page, (strokes,) the word's number in the text.


@dataclass(eq=False)
class _Draft:
    box: TextBox
    text: str
    paragraphs: Sequence[Paragraph]
    seed: int
    values: Values
    derived: dict[Word, WordInk] = field(default_factory=dict)


def write_pieces(
    boxes: Sequence[TextBox], many: Sequence[Values], wanted: Iterable[int], rewrites: Rewrites
) -> Iterator[tuple[list[Block], list[Problem]]]:
    """The pieces at these indices. All of `many` counts in telling a repeat from the first of its kind."""
    names = {one.key: one.name for box in boxes[::-1] for one in box.wording.fields[::-1]}
    tidied = [_tidied(values, names) for values in many]
    can_write = {box: cache(box.writer.can_write) for box in boxes}
    seen: Counter[tuple[str, ...]] = Counter()
    paths: list[tuple[int | str, ...]] = []
    for values in tidied:
        cells = tuple(values[key] for key in sorted(names))
        paths.append((seen[cells], *cells) if cells or seen[cells] else ())
        seen[cells] += 1

    batch: list[tuple[list[_Draft], list[Problem]]] = []
    characters = 0
    for index in wanted:
        batch.append(_draft(boxes, tidied[index], paths[index], can_write))
        characters += sum(len(draft.text) for draft in batch[-1][0])
        if characters > _BATCH_CHARACTERS:
            yield from _write(batch, rewrites)
            batch, characters = [], 0
    yield from _write(batch, rewrites)


def _tidied(values: Values, names: Mapping[str, str]) -> dict[str, str]:
    by_key = {field_key(name): value for name, value in values.items()}
    if lacking := [name for key, name in names.items() if key not in by_key]:
        raise BadInput(
            f"The template has no value for {', '.join(map(repr, sorted(lacking)))}. Give one for each field."
        )
    return {key: tidy(by_key[key]) for key in names}


def _draft(
    boxes: Sequence[TextBox],
    values: Values,
    path: tuple[int | str, ...],
    can_write: Mapping[TextBox, Callable[[str], bool]],
) -> tuple[list[_Draft], list[Problem]]:
    drafts, problems = [], []
    for box in boxes:
        if not (text := box.fill(values)).strip():
            continue
        # The template's own text is no part of the key, so typing at its end keeps the ink before it.
        place = tidy((box.box and box.box.name) or "") or box.index
        seed = keyed.offspring(box.writer.seed, place, *path) if place or path else box.writer.seed
        try:
            drafts.append(_Draft(box, text, read_paragraphs(text, can_write[box], box.writer.name), seed, values))
        except Unwritable as error:
            problems += _unwritable(box, values, error)
        except BadInput as error:
            problems.append(Problem(_longest(box, values), str(error)))
    return drafts, problems


def _unwritable(box: TextBox, values: Values, error: Unwritable) -> list[Problem]:
    problems = []
    for one in box.wording.fields:
        if lacking := [shown for character, shown in error.characters.items() if character in values[one.key]]:
            sentence = (
                f"The hand {box.writer.name} can't write {', '.join(lacking)}. Change it, or choose another hand."
            )
            problems.append(Problem(one.name, sentence))
    return problems or [Problem(None, str(error))]


def _longest(box: TextBox, values: Values) -> str | None:
    filled = [one for one in box.wording.fields if values[one.key]]
    return max(filled, key=lambda one: len(values[one.key])).name if filled else None


def _write(
    batch: list[tuple[list[_Draft], list[Problem]]], rewrites: Rewrites
) -> Iterator[tuple[list[Block], list[Problem]]]:
    everything = [draft for drafts, _ in batch for draft in drafts]
    for writer in dict.fromkeys(draft.box.writer for draft in everything):
        words = [
            (draft, word)
            for draft in everything
            if draft.box.writer is writer
            for paragraph in draft.paragraphs
            for token in paragraph.tokens
            for word in runs_of(token, draft.box.frame.setup.vertical)
        ]
        inks = derive([word._replace(seed=draft.seed) for draft, word in words], writer)
        for (draft, word), ink in zip(words, inks, strict=True):
            draft.derived[word] = ink
    for drafts, problems in batch:
        fitted = [_fit(draft, rewrites) for draft in drafts]
        problems += [one for one in fitted if isinstance(one, Problem)]
        yield [one for one in fitted if isinstance(one, Block)], list(dict.fromkeys(problems))


def _fit(draft: _Draft, rewrites: Rewrites) -> Block | Problem:
    box = draft.box
    manuscript = Manuscript(draft.paragraphs, replace(box.writer, seed=draft.seed), box.frame, draft.derived)
    if (arrangement := box.fit(manuscript)) is None:
        return Problem(
            _longest(box, draft.values),
            f"The text doesn't fit in {box.label}, even with letters of {box.least_mm:g} mm. "
            "Shorten it, or give it more room or a smaller size.",
        )
    if takes := {word: take for (index, word), take in rewrites.items() if index == box.index}:
        arrangement = manuscript.rewrite(arrangement, takes)
    numbers = np.array([piece.token.number for line in arrangement.lines for piece in line.pieces])
    composed, pages = arrangement.composed, list(arrangement.pages())
    of_stroke = numbers[composed.piece[composed.character[composed.opens]]]
    words = np.split(of_stroke, starts_of([page.stroke_count for page in pages])[1:-1])
    return Block(box, draft.text.replace(WORD_JOINER, ""), pages, arrangement.size_mm, words)
