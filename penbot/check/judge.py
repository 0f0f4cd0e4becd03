"""What both checks share: which readings are excused, and when a rival has clearly won."""

import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import Flags, Floats
from penbot.ink.trace import Trace
from penbot.read.preprocess import distance_along

LOOK_ALIKES = ("l1I|", "O0o", "cC", "sS", "uU", "vV", "wW", "xX", "zZ")
UNREADABLE = 0.45  # Ink this far from every template of a character does not show that character.
MOST_INK_M = 500
FARTHEST_M = 100

_STANDS_FOR = {character: group[0] for group in LOOK_ALIKES for character in group}


def shape_of(character: str) -> str:
    """The same for all characters that look alike."""
    return _STANDS_FOR.get(character, character)


def beaten(meant: Floats, rival: Floats) -> Flags:
    """Whether ink is so much nearer to a rival than to what was meant that chance cannot explain it."""
    return meant > 1.8 * rival + 0.025


def misreading(read_as: str | None) -> str:
    return "it cannot be read" if read_as is None else f'it reads as "{read_as}"'


def refuse_oversized(trace: Trace) -> None:
    if not (np.abs(trace.points_mm) <= 1000 * FARTHEST_M).all():
        raise BadInput(f"The capture has points over {FARTHEST_M} m from the sheet; it must be in page millimetres.")
    if distance_along(trace).max(initial=0) > 1000 * MOST_INK_M:
        raise BadInput(f"The capture has over {MOST_INK_M} m of ink; check one page at a time, in page millimetres.")
