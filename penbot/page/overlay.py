"""Several drawings on one sheet."""

from collections.abc import Sequence

import numpy as np

from penbot.ink.arrays import Ints, starts_of
from penbot.ink.drawing import NO_CHARACTER, Drawing, Lettering


def overlay(pieces: Sequence[Drawing]) -> Drawing:
    """One after another, each where it lies. They share a sheet."""
    if len(pieces) == 1:
        return pieces[0]
    texts = [piece.lettering for piece in pieces]

    def counted_on(numbers: list[Ints]) -> Ints:
        firsts = starts_of([rows.max(initial=-1) + 1 for rows in numbers])
        return np.concatenate([rows + first for rows, first in zip(numbers, firsts[:-1], strict=True)])

    character = np.concatenate([piece.character for piece in pieces])
    first_rows = starts_of([len(text.characters) for text in texts])[:-1]
    rows_before = np.repeat(first_rows, [len(piece.character) for piece in pieces])
    return Drawing(
        pieces[0].sheet,
        np.concatenate([piece.controls_mm for piece in pieces]),
        starts_of(np.concatenate([np.diff(piece.stroke_starts) for piece in pieces])),
        np.concatenate([piece.pressure for piece in pieces]),
        np.where(character == NO_CHARACTER, character, character + rows_before),
        np.concatenate([piece.pen for piece in pieces]),
        Lettering(
            tuple(character for text in texts for character in text.characters),
            counted_on([text.word for text in texts]),
            counted_on([text.line for text in texts]),
            np.concatenate([text.origin_mm for text in texts]),
            np.concatenate([text.x_height_mm for text in texts]),
        ),
    )
