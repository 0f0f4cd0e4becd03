"""Which of a drawing's pens are plotted, and by what numbers the user and the machine know them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from penbot.errors import BadInput
from penbot.ink.drawing import NamedPen
from penbot.machine.calibration import Machine
from penbot.machine.pens import CarouselPen
from penbot.svg.artwork import Artwork, Pen

_HIGHEST_NUMBER = 99  # A larger one at the start of a layer's name is a year or a size.
_MOST_LISTED = 12


def numbered(artwork: Artwork, layers: Sequence[str | int] | None, profile: Machine) -> tuple[Artwork, list[NamedPen]]:
    """The artwork of those layers, in which each pen's index is one less than its number."""
    used = sorted({*np.unique(artwork.pen).tolist(), *(pen for run in artwork.texts for pen in run.pens)})
    own = [artwork.pens[index].number for index in used]
    if None not in own and len(set(own)) == len(own):
        used.sort(key=lambda index: artwork.pens[index].number or 0)
    highest = profile.pen.stalls if isinstance(profile.pen, CarouselPen) else _HIGHEST_NUMBER
    numbers = dict(zip(used, _numbers([artwork.pens[index] for index in used], highest), strict=True))
    if layers is not None:
        chosen = {index for layer in layers for index in _called(str(layer), artwork.pens, numbers)}
        numbers = {index: number for index, number in numbers.items() if index in chosen}
        if isinstance(profile.pen, CarouselPen) and max(numbers.values(), default=0) > highest:
            numbers = {index: number for number, index in enumerate(numbers, 1)}
    renamed = np.array([numbers.get(index, 0) - 1 for index in range(len(artwork.pens))], np.int64)
    kept = renamed[artwork.pen] >= 0
    pens = [(number, artwork.pens[index]) for index, number in numbers.items()]
    return replace(
        artwork,
        curves=artwork.curves if kept.all() else artwork.curves.select(kept),
        pen=renamed[artwork.pen[kept]],
        texts=tuple(run.with_pens(renamed.tolist()) for run in artwork.texts if run.pens & numbers.keys()),
    ), [NamedPen(number, pen.name, pen.colour, pen.pause) for number, pen in pens]


def _numbers(pens: Sequence[Pen], highest: int) -> list[int]:
    """Rising. Each is its layer's own where that can be, so that layer 3 is drawn from a carousel's third stall."""
    numbers = [0]
    for pen in pens:
        numbers.append(max(numbers[-1] + 1, pen.number or 0))
    return numbers[1:] if numbers[-1] <= highest else list(range(1, len(pens) + 1))


def _called(layer: str, pens: Sequence[Pen], numbers: dict[int, int]) -> list[int]:
    """By the number in a layer's name; failing that by its name or colour; failing that by the pen's number."""
    wanted = " ".join(layer.casefold().split())
    found = (
        [index for index in numbers if str(pens[index].number) == wanted]
        or [index for index in numbers if wanted in (" ".join(pens[index].name.casefold().split()), pens[index].colour)]
        or [index for index, number in numbers.items() if str(number) == wanted and pens[index].number is None]
    )
    if not found:
        names = [repr(pens[index].name) for index in numbers]
        listed = ", ".join(names[:_MOST_LISTED]) + ", ..." * (len(names) > _MOST_LISTED)
        raise BadInput(
            f"The drawing has no layer or colour {layer!r} with anything to draw. It has {listed or 'none'}."
        )
    return found
