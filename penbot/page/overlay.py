"""Several pieces of writing on one sheet."""

from collections.abc import Sequence

import numpy as np

from penbot.ink.arrays import Ints, starts_of
from penbot.ink.drawing import Drawing, Lettering


def overlay(pieces: Sequence[Drawing]) -> Drawing:
    """One after another, each where it lies. They share a sheet, and all their ink belongs to characters."""
    texts = [piece.lettering for piece in pieces]

    def counted_on(numbers: list[Ints]) -> Ints:
        firsts = starts_of([rows.max() + 1 for rows in numbers])
        return np.concatenate([rows + first for rows, first in zip(numbers, firsts[:-1], strict=True)])

    return Drawing(
        pieces[0].sheet,
        np.concatenate([piece.controls_mm for piece in pieces]),
        starts_of(np.concatenate([np.diff(piece.stroke_starts) for piece in pieces])),
        np.concatenate([piece.pressure for piece in pieces]),
        counted_on([piece.character for piece in pieces]),
        np.concatenate([piece.pen for piece in pieces]),
        Lettering(
            tuple(character for text in texts for character in text.characters),
            counted_on([text.word for text in texts]),
            counted_on([text.line for text in texts]),
            np.concatenate([text.origin_mm for text in texts]),
            np.concatenate([text.x_height_mm for text in texts]),
        ),
    )
