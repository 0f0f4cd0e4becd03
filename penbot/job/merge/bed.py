"""Several cards on the machine at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import Ints
from penbot.ink.drawing import Drawing, Grid, Sheet
from penbot.page.overlay import overlay

_MOST_ALONG = 50
_WIDEST_GAP_MM = 1000


@dataclass(frozen=True)
class Bed:
    """Cards lie in lines from the top left, and count together as one sheet."""

    across: int = 1
    down: int = 1
    gap_mm: float = 0.0

    def __post_init__(self) -> None:
        if not all(1 <= count <= _MOST_ALONG for count in (self.across, self.down)):
            raise BadInput(f"The bed is {self.across}x{self.down}: give from 1 to {_MOST_ALONG} cards each way.")
        if not 0 <= self.gap_mm <= _WIDEST_GAP_MM:
            raise BadInput(f"The gap between cards is {self.gap_mm:g} mm: give one from 0 to {_WIDEST_GAP_MM} mm.")

    @property
    def places(self) -> int:
        return self.across * self.down

    def corner_mm(self, card: Sheet, place: int) -> complex:
        line, column = divmod(place, self.across)
        return complex(column * (card.width_mm + self.gap_mm), line * (card.height_mm + self.gap_mm))

    def load(self, cards: Sequence[Drawing]) -> Drawing:
        """Card after card; with several pens, each pen goes over the whole bed before the next."""
        if self.places == 1:
            return cards[0]
        card = cards[0].sheet
        size_mm = card.width_mm, card.height_mm
        far_mm = self.corner_mm(card, self.places - 1) + complex(*size_mm)
        edges = Grid((0, 0), size_mm, (size_mm[0] + self.gap_mm, size_mm[1] + self.gap_mm), (self.across, self.down))
        whole = overlay([_moved(one, self.corner_mm(card, place)) for place, one in enumerate(cards)])
        return replace(whole.taking(_by_pen(cards)), sheet=Sheet(far_mm.real, far_mm.imag, grid=edges))

    def strokes(self, cards: Sequence[Drawing]) -> list[tuple[int, int]]:
        """Each card's first stroke in the load, and one past its last."""
        owner = np.repeat(np.arange(len(cards)), [card.stroke_count for card in cards])[_by_pen(cards)]
        owns = (np.flatnonzero(owner == place) for place in range(len(cards)))
        return [(int(own[0]), int(own[-1]) + 1) if len(own) else (0, 0) for own in owns]


def _by_pen(cards: Sequence[Drawing]) -> Ints:
    return np.argsort(np.concatenate([card.pen for card in cards]), kind="stable")


def _moved(card: Drawing, by_mm: complex) -> Drawing:
    lettering = replace(card.lettering, origin_mm=card.lettering.origin_mm + by_mm)
    return replace(card, controls_mm=card.controls_mm + by_mm, lettering=lettering)
