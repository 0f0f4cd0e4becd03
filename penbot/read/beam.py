"""Beam search across a lattice whose edges each offer some labels, under any list of context models.

The search visits the nodes in order. At each it extends the hypotheses of earlier nodes along the edges that arrive,
so all rivals have covered the same ink. Each context adds its cost in turn, and the hopeless are dropped after each,
so a slow context belongs last. Hypotheses that no context can tell apart from here on are merged. The losers stay
as *arcs* into the winner, and the ranked alternatives are read from those. A cost is a negative logarithm.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from penbot.ink.arrays import Floats, Ints
from penbot.read.lattice import Lattice

States = NDArray[Any]  # One row for each hypothesis.

BLANK = -1  # The label of an edge that spells nothing. Contexts never see it.
_RIVALS = 6  # So many times the beam's width go on from one context to the next.
_MIXER = 1_000_003  # For hashes, which wrap around.


class Context(Protocol):
    """Scores a label by what came before it, for many hypotheses at once."""

    def start(self) -> States:
        """The one state before any label."""

    def advance(self, states: States, edges: Ints, labels: Ints) -> tuple[States, Floats]:
        """The states after each label, read on its edge, and its finite cost."""

    def keys(self, states: States) -> Ints:
        """Equal for states that may be merged."""

    def finish(self, states: States) -> Floats:
        """The cost of ending here."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """What the edges may be. Some path from node 0 to the last node must have a candidate on every edge."""

    edge: Ints
    label: Ints
    cost: Floats


class Path(NamedTuple):
    cost: float  # Of the best whole reading that goes this way.
    edges: list[int]
    labels: list[int]


class _Arcs(NamedTuple):
    """The ways into one node's hypotheses, the cheapest first. Hypothesis k of node n is number n * width + k."""

    source: Ints
    target: Ints
    candidate: Ints
    total: Floats


class _Tail(NamedTuple):
    """The end of a path, as a linked list, so that paths share theirs."""

    candidate: int
    spelling: int  # A hash.
    rest: "_Tail | None"


_NO_TAIL = _Tail(0, 0, None)


class Beam:
    def __init__(
        self,
        lattice: Lattice,
        candidates: Candidates,
        contexts: Sequence[Context],
        width: int = 16,
        margin: float = 12.0,
    ) -> None:
        """A node keeps at most `width` hypotheses, none of which costs `margin` more than its best."""
        self._candidates, self._contexts, self._width, self._margin = candidates, contexts, width, margin
        self.end = int(lattice.last.max())
        size = (self.end + 1) * width
        self._cost = np.full(size, np.inf)
        self._cost[0] = 0
        self._states = [np.repeat(context.start(), size, axis=0) for context in contexts]
        self._arcs: dict[int, _Arcs] = {}
        self._ways: dict[int, list[tuple[float, int, int]]] = {}  # Those that walks have asked for.
        first, last = lattice.first[candidates.edge], lattice.last[candidates.edge]
        order = np.argsort(last, kind="stable")
        for node, (low, high) in enumerate(pairwise(np.searchsorted(last[order], np.arange(self.end + 2)).tolist())):
            self._arrive(node, order[low:high], first[order[low:high]])
        self._remaining = self._costs_to_end()

    def paths(self, start: int = 0, end: int | None = None) -> Iterator[Path]:
        """The best way to each spelling between two nodes, the best first, given the best before and after it.

        A walk goes back along the best arcs, and leaves the others waiting as detours. It is given up where a cheaper
        walk has already passed with the same spelling behind it, which happens when ink can be cut in several ways.
        """
        lasts = np.arange(self._width) + (self.end if end is None else end) * self._width
        totals, serial = self._cost[lasts] + self._remaining[lasts], count()
        waiting = [
            (total, next(serial), at, _NO_TAIL) for total, at in zip(totals.tolist(), lasts.tolist(), strict=True)
        ]
        heapq.heapify(waiting)
        passed: set[tuple[int, int]] = set()
        spelt: set[int] = set()
        while waiting and waiting[0][0] < np.inf:
            total, _, at, tail = heapq.heappop(waiting)
            while at // self._width > start and (at, tail.spelling) not in passed:
                passed.add((at, tail.spelling))
                (least, at, best), *others = self._ways_into(at)
                for cost, source, other in others:
                    heapq.heappush(waiting, (total + cost - least, next(serial), source, self._longer(other, tail)))
                tail = self._longer(best, tail)
            if at // self._width == start and tail.spelling not in spelt:
                spelt.add(tail.spelling)
                taken = []
                while tail.rest:
                    taken.append(tail.candidate)
                    tail = tail.rest
                yield Path(total, self._candidates.edge[taken].tolist(), self._candidates.label[taken].tolist())

    def _ways_into(self, at: int) -> list[tuple[float, int, int]]:
        if at not in self._ways:
            arcs = self._arcs[at // self._width]
            into = arcs.target == at
            parts = arcs.total[into].tolist(), arcs.source[into].tolist(), arcs.candidate[into].tolist()
            self._ways[at] = list(zip(*parts, strict=True))
        return self._ways[at]

    def _longer(self, candidate: int, tail: _Tail) -> _Tail:
        label = int(self._candidates.label[candidate])
        return _Tail(candidate, tail.spelling if label == BLANK else hash((label, tail.spelling)), tail)

    def _arrive(self, node: int, offered: Ints, first: Ints) -> None:
        totals = self._cost.reshape(-1, self._width)[first] + self._candidates.cost[offered, None]
        row, rank = np.nonzero(totals < totals.min(initial=np.inf) + self._margin)
        if not len(row):
            return
        candidate, source, total = offered[row], first[row] * self._width + rank, totals[row, rank]
        key, states = np.zeros(len(row), np.int64), []
        for context, stored in zip(self._contexts, self._states, strict=True):
            state, label = stored[source], self._candidates.label[candidate]
            if (spelt := np.flatnonzero(label != BLANK)).size:
                state[spelt], cost = context.advance(
                    state[spelt], self._candidates.edge[candidate[spelt]], label[spelt]
                )
                total[spelt] += cost
            if node == self.end:
                total += context.finish(state)
            states.append(state)
            key = key * _MIXER + context.keys(state)
            kept = np.argsort(total)[: min(_RIVALS * self._width, np.count_nonzero(total < total.min() + self._margin))]
            candidate, source, total, key = candidate[kept], source[kept], total[kept], key[kept]
            states = [state[kept] for state in states]

        order = np.argsort(total, kind="stable")
        ranks: dict[int, int] = {}
        rank = np.array([ranks.setdefault(own, len(ranks)) for own in key[order].tolist()])
        arcs, rank = order[rank < self._width], rank[rank < self._width]
        winners = arcs[np.diff(np.maximum.accumulate(np.concatenate([[-1], rank]))) > 0]
        here = slice(node * self._width, node * self._width + len(winners))
        self._cost[here] = total[winners]
        for stored, state in zip(self._states, states, strict=True):
            stored[here] = state[winners]
        self._arcs[node] = _Arcs(source[arcs], here.start + rank, candidate[arcs], total[arcs])

    def _costs_to_end(self) -> Floats:
        remaining = np.full(len(self._cost), np.inf)
        remaining[self.end * self._width :] = 0
        for arcs in reversed(self._arcs.values()):
            np.minimum.at(remaining, arcs.source, arcs.total - self._cost[arcs.source] + remaining[arcs.target])
        return remaining
