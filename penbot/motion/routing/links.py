"""Making links between ends, and following them."""

from dataclasses import dataclass

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints

FREE = -1
_BATCH = 8192


class Linker:
    """Links pairs of free ends, the cheapest first. It never closes a chain on itself, unless `loops` allows."""

    def __init__(self, end_count: int, *, loops: bool) -> None:
        self.partner = np.full(end_count, FREE)
        self._far = np.arange(end_count) ^ 1  # For a free end, the other end of its chain.
        self._loops = loops

    def link(self, first: Ints, second: Ints, cost: Floats) -> None:
        # A positive float's bits sort as it does. Ties go by position, as in a stable sort, which is far slower.
        order = np.sort(cost.astype(np.float32).view(np.int32).astype(np.int64) << 32 | np.arange(len(cost))) % 2**32
        partner, far, loops = self.partner.data, self._far.data, self._loops  # Views are quicker item by item.
        for at in range(0, len(order), _BATCH):
            ones, others = first[order[at : at + _BATCH]], second[order[at : at + _BATCH]]
            live = (self.partner[ones] == FREE) & (self.partner[others] == FREE) & (ones // 2 != others // 2)
            for one, other in zip(ones[live].tolist(), others[live].tolist(), strict=True):
                if partner[one] == partner[other] == FREE and (loops or far[one] != other):
                    partner[one], partner[other] = other, one
                    head, tail = far[one], far[other]
                    far[head], far[tail] = tail, head


@dataclass(frozen=True, eq=False)
class Chains:
    entries: Ints  # The end at which each stroke is entered, chain after chain.
    last: Flags  # Whether each of those is the last of its chain.


def lowest_ahead(partner: Ints) -> Ints:
    """For each end, the lowest one at which a pen that enters there will ever enter a stroke.

    Each round doubles the distance that every end has looked ahead.
    """
    lowest = np.arange(len(partner))
    ahead = _next_entry(partner)
    while ((beyond := lowest[ahead]) < lowest).any():
        lowest, ahead = np.minimum(lowest, beyond), ahead[ahead]
    return lowest


def follow(partner: Ints) -> Chains:
    """Each chain of linked strokes, in one of its two directions. A loop opens at the start of its lowest stroke."""
    ends = np.arange(len(partner))
    last, steps = _walk(partner)
    looped = partner[last ^ 1] != FREE
    if looped.any():
        opening = np.flatnonzero(looped & (lowest_ahead(partner) == ends) & (ends % 2 == 0))
        partner = partner.copy()
        partner[partner[opening]] = FREE
        partner[opening] = FREE
        last, steps = _walk(partner)
    first = last[ends ^ 1] ^ 1
    entries = np.flatnonzero(first < last ^ 1)
    entries = entries[np.argsort(first[entries] * len(ends) - steps[entries])]
    return Chains(entries, steps[entries] == 0)


def _walk(partner: Ints) -> tuple[Ints, Ints]:
    """From each end, the last entry of its chain, and the number of links on the way. Neither has sense in a loop."""
    ahead = _next_entry(partner)
    steps = (partner[np.arange(len(partner)) ^ 1] != FREE).astype(np.int64)
    for _ in range(len(partner).bit_length()):
        if not (further := steps[ahead]).any():
            break
        steps, ahead = steps + further, ahead[ahead]
    return ahead, steps


def _next_entry(partner: Ints) -> Ints:
    ends = np.arange(len(partner))
    return np.where(partner[ends ^ 1] == FREE, ends, partner[ends ^ 1])
