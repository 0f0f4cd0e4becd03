"""A short round trip through all the strokes.

Ends are linked greedily into one tour, which is then shortened by exchanges of links. Those may break it into a few
long loops. That is allowed, since it lets them all be made at once, and long loops pass each other in so many places
that splicing them together again costs little.
"""

import numpy as np

from penbot.ink.arrays import Flags, Ints, Points, in_batches
from penbot.motion.routing.exchanges import polished, shortened
from penbot.motion.routing.links import FREE, Linker, follow, lowest_ahead
from penbot.motion.routing.neighbours import nearest
from penbot.motion.routing.strokes import SAME_MM

_NEIGHBOURS = 6
# The most links that one exchange replaces, in each pass. Among closed strokes, deep ones make many short loops.
_OPEN_PASSES, _CLOSED_PASSES = (3, 4, 2), (2, 3, 2)
_FEW_ENDS = 400  # Loops among so few may lie far apart, so splicing loses more.
_EFFORT = 100_000  # Ends, over the passes after the first, which brings most of the gain.


def shortest_tour(ends_mm: Points, home_mm: complex) -> Ints:
    """The end at which each stroke is entered, in turn, on a way from `home_mm` and back."""
    ends_mm = np.append([home_mm, home_mm], ends_mm)  # Home is a dot, and the first stroke.
    closed = np.repeat(np.abs(ends_mm[::2] - ends_mm[1::2]) <= SAME_MM, 2)
    near = _near_ends(ends_mm, closed)
    partner = _greedy(ends_mm, near)
    for links in (_CLOSED_PASSES if closed.mean() > 0.5 else _OPEN_PASSES)[: 1 + _EFFORT // len(ends_mm)]:
        tried = _spliced(ends_mm, shortened(ends_mm, near, partner, links), np.column_stack([near, partner]))
        partner = min(partner, tried, key=lambda partner: np.abs(ends_mm - ends_mm[partner]).sum())
    if len(ends_mm) <= _FEW_ENDS:
        partner = polished(ends_mm, near, partner)
    entries = follow(partner).entries[1:]
    if abs(ends_mm[entries[-1] ^ 1] - home_mm) < abs(ends_mm[entries[0]] - home_mm):
        entries = entries[::-1] ^ 1
    return entries - 2


def _near_ends(ends_mm: Points, closed: Flags) -> Ints:
    """For each end, some that are near it, the nearest first. Both ends of a closed stroke count as one place."""
    ends = np.arange(len(ends_mm))
    own_place = ~closed | (ends % 2 == 0)
    places = ends[own_place]
    near = places[nearest(ends_mm[places], _NEIGHBOURS + 1)[:, 1:]][np.cumsum(own_place) - 1]
    if closed.mean() < 0.1:
        return near ^ (closed[near] & ends[:, None] % 2)
    return np.stack([near, np.where(closed[near], near ^ 1, ends[:, None])], axis=2).reshape(len(ends), -1)


def _greedy(ends_mm: Points, near: Ints) -> Ints:
    linker, free = Linker(len(ends_mm), loops=False), np.arange(len(ends_mm))
    while len(free) > 2:
        later = near > free[:, None]
        one, other = np.repeat(free, later.sum(axis=1)), near[later]
        linker.link(one, other, in_batches(lambda one, other: np.abs(ends_mm[one] - ends_mm[other]), one, other))
        free = np.flatnonzero(linker.partner == FREE)
        near = free[nearest(ends_mm[free], _NEIGHBOURS + 1)]
    linker.partner[free] = free[::-1]
    return linker.partner


def _spliced(ends_mm: Points, partner: Ints, near: Ints) -> Ints:
    """One loop from many, the cheapest splices first. `near` must lead from any loop to all the others."""
    lowest, loop = np.unique(lowest_ahead(partner) // 2, return_inverse=True)
    one, column = np.nonzero(loop[near] != loop[:, None])
    other = near[one, column]
    owner = list(range(len(lowest)))

    def root(member: int) -> int:
        while owner[member] != member:
            owner[member] = owner[owner[member]]
            member = owner[member]
        return member

    while len(one):
        mate, others_mate = partner[one], partner[other]
        a, b, c, d = ends_mm[one], ends_mm[mate], ends_mm[other], ends_mm[others_mate]
        cost_mm = np.abs(a - c) + np.abs(b - d) - np.abs(a - b) - np.abs(c - d)
        order = np.argsort(cost_mm, kind="stable")
        best = order[np.sort(np.unique((loop[one] * len(owner) + loop[other])[order], return_index=True)[1])]
        splices = np.column_stack([one, mate, other, others_mate, loop[one], loop[other]])[best]
        for p, q, r, s, this, that in splices.tolist():
            if (this := root(this)) != (that := root(that)) and partner[p] == q and partner[r] == s:
                partner[p], partner[r], partner[q], partner[s] = r, p, s, q
                owner[this] = that
        loop = np.array([root(member) for member in range(len(owner))])[loop]
        apart = loop[one] != loop[other]
        one, other = one[apart], other[apart]
    return partner
