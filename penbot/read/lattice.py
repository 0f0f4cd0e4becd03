"""Cheapest paths through a lattice: nodes in reading order, and edges that each may be one character."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from penbot.ink.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Lattice:
    """Edges lead from `first` to a later node `last`, and are sorted by `first`."""

    first: Ints
    last: Ints

    def between(self, start: int, end: int) -> Ints:
        """The edges that lie within two nodes."""
        edges = np.arange(*np.searchsorted(self.first, [start, end]).tolist())
        return edges[self.last[edges] <= end]

    def __getitem__(self, edges: Ints) -> "Lattice":
        return Lattice(self.first[edges], self.last[edges])

    def best_path(self, cost: Floats) -> Ints:
        """The edges of the cheapest way from the first node to the last."""
        through = cost + _costs_to_end(self.first, self.last, cost)[self.last]
        starts = np.searchsorted(self.first, np.arange(self.last.max() + 1)).tolist()
        path, node = [], self.first[0]
        while node < len(starts) - 1:
            path.append(starts[node] + int(through[starts[node] : starts[node + 1]].argmin()))
            node = self.last[path[-1]]
        return np.array(path)

    def regrets(self, cost: Floats) -> Floats:
        """How much more than the best path the best one through each edge costs."""
        end, order = self.last.max(), np.argsort(-self.last, kind="stable")
        ahead = _costs_to_end(self.first, self.last, cost)
        behind = _costs_to_end(end - self.last[order], end - self.first[order], cost[order])[::-1]
        return behind[self.first] + cost + ahead[self.last] - ahead[self.first[0]]

    def spell(self, costs: Floats) -> Ints | None:
        """The cheapest path with one edge for each row of `costs` (characters, edges), if there is one."""
        first, last = self.first - self.first[0], self.last - self.first[0]
        totals = np.empty_like(costs)
        reached = np.where(np.arange(last.max() + 1) == 0, 0, np.inf)
        for total, cost in zip(totals, costs, strict=True):
            total[:] = reached[first] + cost
            reached = np.full(len(reached), np.inf)
            np.minimum.at(reached, last, total)
        if np.isinf(reached[-1]):
            return None
        path, node = [], last.max()
        for total in totals[::-1]:
            path.append(np.where(last == node, total, np.inf).argmin())
            node = first[path[-1]]
        return np.array(path[::-1])


def _costs_to_end(first: Ints, last: Ints, cost: Floats) -> Floats:
    remaining = np.full(last.max() + 1, np.inf)
    remaining[-1] = 0
    nodes, starts = np.unique(first, return_index=True)
    for node, (low, high) in reversed(list(zip(nodes.tolist(), pairwise([*starts.tolist(), len(first)]), strict=True))):
        remaining[node] = (cost[low:high] + remaining[last[low:high]]).min()
    return remaining
