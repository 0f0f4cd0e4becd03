"""Shorter links for the same ends, found as Lin and Kernighan do, but from every end at once.

    b ─── a       Cut the link from a to b, and link a to a neighbour c. That frees c's partner d. Linking d to b
    ┊     ┊       would finish the exchange, or d may go on to a neighbour of its own. A search goes on only while
    d ─── c       what it has cut is longer than what it has added, which loses no exchange that pays.

In each round the best exchanges that share no link are made together.
"""

from collections.abc import Iterator

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints, Points

_ROUNDS = 30
_SHORT_LOOP = 3  # Strokes. A shorter loop would cost more to splice in than it saved to make.
_LEAST_GAIN_MM = 0.001
_BEAM = 2
_BATCH = 8192
_EFFORT = 400_000  # Searches in all. The first rounds, which every drawing gets, bring most of the gain.


def shortened(ends_mm: Points, near: Ints, partner: Ints, most_links: int) -> Ints:
    """The links may form several loops. `near` lists ends to try for each end."""
    partner, ends = partner.copy(), np.arange(len(partner))
    near_mm = np.where(near // 2 == ends[:, None] // 2, np.inf, np.abs(ends_mm[near] - ends_mm[:, None]))
    active, effort = ends, _EFFORT
    for _ in range(_ROUNDS):
        batches = np.split(active, range(_BATCH, len(active), _BATCH))
        found = [each for batch in batches for each in _search(ends_mm, near, near_mm, partner, batch, most_links)]
        links, gain_mm = map(np.concatenate, zip(*found, strict=True))
        links = links[np.argsort(-gain_mm, kind="stable")]
        links = _independent(links, len(ends))
        before = partner[links]
        partner[links] = links[..., ::-1]
        undone = _closes_short_loop(partner, links[..., 0], links[..., 1]).any(axis=1)
        partner[links[undone]] = before[undone]
        effort -= len(active)
        active = np.unique(links[~undone])
        if not len(active) or effort < 0:
            break
    return partner


def _search(
    ends_mm: Points, near: Ints, near_mm: Floats, partner: Ints, roots: Ints, most_links: int
) -> Iterator[tuple[Ints, Floats]]:
    """Exchanges that pay, by size: (exchanges, most_links, 2) their new links, padded by repeats; and their gains."""
    path = [partner[roots], roots]
    gain_mm = np.abs(ends_mm[roots] - ends_mm[path[0]])
    for size in range(2, most_links + 1):
        row, column = np.nonzero(near_mm.take(path[-1], axis=0) < gain_mm[:, None] - _LEAST_GAIN_MM)
        choice = path[-1][row] * near.shape[1] + column
        taken = near.take(choice)
        freed = partner[taken]
        gain_mm = gain_mm[row] - near_mm.take(choice) + np.abs(ends_mm[taken] - ends_mm[freed])
        fresh = np.logical_and.reduce([end[row] != taken for end in path])
        path, gain_mm = [*(end[row[fresh]] for end in path), taken[fresh], freed[fresh]], gain_mm[fresh]
        total_mm = gain_mm - np.abs(ends_mm[path[-1]] - ends_mm[path[0]])
        pays = np.flatnonzero(total_mm > _LEAST_GAIN_MM)
        links = np.column_stack([end[pays] for end in (*path[1:], path[0])]).reshape(-1, size, 2)
        sound = ~_closes_short_loop(partner, links[..., 0], links[..., 1]).any(axis=1)
        yield links[sound][:, np.minimum(np.arange(most_links), size - 1)], total_mm[pays[sound]]
        if len(gain_mm) > (most := _BEAM * len(roots) + 1000):
            best = np.argpartition(-total_mm, most)[:most]
            path, gain_mm = [end[best] for end in path], gain_mm[best]


def _closes_short_loop(partner: Ints, one: Ints, other: Ints) -> Flags:
    leaving = one ^ 1
    closes = leaving == other
    for _ in range(_SHORT_LOOP - 1):
        leaving = partner[leaving] ^ 1
        closes |= leaving == other
    return closes


def _independent(links: Ints, end_count: int) -> Ints:
    """Exchanges that share no end. Of two that do, the earlier is taken."""
    chosen, used = [links[:0]], np.zeros(end_count, np.bool_)
    for _ in range(3):
        turn, first = np.arange(len(links))[:, None, None], np.full(end_count, len(links))
        np.minimum.at(first, links.ravel(), np.broadcast_to(turn, links.shape).ravel())
        chosen.append(links[(first[links] == turn).all(axis=(1, 2))])
        used[chosen[-1]] = True
        links = links[~used[links].any(axis=(1, 2))]
    return np.concatenate(chosen)
