"""Where each word's ink lies, for choosing one on the sheet."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from penbot.ink.arrays import Ints
from penbot.ink.drawing import NO_CHARACTER, Drawing

NO_WORD = -1
_TOLERANCE_MM = 0.1


class WordPlace(NamedTuple):
    box: int  # Both as `rewrites` counts them.
    word: int
    text: str  # Empty in a box that has another hand than the job's.
    x_mm: float
    y_mm: float
    width_mm: float
    height_mm: float


def word_places(page: Drawing, words: Ints) -> list[WordPlace]:
    """`words` is (strokes, 2), each one's box and word. A word that is broken has a place on each of its lines."""
    trace, lettering = page.sample(_TOLERANCE_MM).trace, page.lettering
    points_mm: dict[tuple[int, int, int], list[np.ndarray]] = defaultdict(list)
    rows: dict[tuple[int, int, int], set[int]] = defaultdict(set)
    for stroke, (box, word) in enumerate(words.tolist()):
        if word != NO_WORD:
            own = set(page.character[slice(*page.stroke_starts[stroke : stroke + 2])].tolist()) - {NO_CHARACTER}
            key = box, word, int(lettering.line[min(own)]) if own else 0
            points_mm[key].append(trace.points_mm[slice(*trace.stroke_starts[stroke : stroke + 2])])
            rows[key] |= own
    places = []
    for key in sorted(points_mm):
        ink_mm, text = np.concatenate(points_mm[key]), "".join(lettering.characters[row] for row in sorted(rows[key]))
        bounds_mm = ink_mm.real.min(), ink_mm.imag.min(), np.ptp(ink_mm.real), np.ptp(ink_mm.imag)
        places.append(WordPlace(*key[:2], text, *map(float, bounds_mm)))
    return places
