"""Shorter links for the same ends, found as Lin and Kernighan do, but from every end at once.

    b ─── a       Cut the link from a to b, and link a to a neighbour c. That frees c's partner d. Linking d to b
    ┊     ┊       would finish the exchange, or d may go on to a neighbour of its own. A search goes on only while
    d ─── c       what it has cut is longer than what it has added, which loses no exchange that pays.

In each round the best exchanges that share no link are made together.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from penbot.ink.arrays import Flags, Floats, Ints, Points, in_batches
from penbot.motion.routing.links import follow

_ROUNDS = 30
_SHORT_LOOP = 3  # Strokes. A shorter loop would cost more to splice in than it saved to make.
_LEAST_GAIN_MM = 0.001
_POLISHING_LINKS = 3
_BEAM = 2  # Searches that go a link deeper, for each that began.
_BATCH = 8192
_EFFORT = 400_000  # Searches in all. The first rounds, which every drawing gets, bring most of the gain.


def shortened(ends_mm: Points, near: Ints, partner: Ints, most_links: int) -> Ints:
    """The links may form several loops. `near` lists ends to try for each end."""
    partner, ends = partner.copy(), np.arange(len(partner))
    near_mm = _distances_mm(ends_mm, near)
    active, effort = ends, _EFFORT
    for _ in range(_ROUNDS):
        batches = np.split(active, range(_BATCH, len(active), _BATCH))
        links = _best_first(
            found for batch in batches for found in _search(ends_mm, near, near_mm, partner, batch, most_links)
        )
        links = _independent(links[~_close_short_loops(partner, links)], len(ends))
        before = partner[links]
        partner[links] = links[..., ::-1]
        undone = _close_short_loops(partner, links)
        partner[links[undone]] = before[undone]
        effort -= len(active)
        active = np.unique(links[~undone])
        if not len(active) or effort < 0:
            break
    return partner


def polished(ends_mm: Points, near: Ints, partner: Ints) -> Ints:
    """For few strokes: one exchange at a time, and only those that leave the tour whole."""
    partner, ends = partner.copy(), np.arange(len(partner))
    near_mm = _distances_mm(ends_mm, near)
    for _ in range(_ROUNDS):
        links = _best_first(_search(ends_mm, near, near_mm, partner, ends, _POLISHING_LINKS))
        entries, turn = follow(partner).entries, np.empty_like(ends)
        turn[entries], turn[entries ^ 1] = ends[1::2], ends[::2] + 2
        whole = links[_leave_one_loop(turn[links] % len(ends))]
        if not len(whole):
            break
        partner[whole[0]] = whole[0, :, ::-1]
    return partner


def _leave_one_loop(turns: Ints) -> Flags:
    """`turns` numbers the ends of each exchange's new links along the tour, from the first end of some link.

    Sorted, they bound the pieces that the cuts leave: the second and third, the fourth and fifth, the last and first.
    """
    flat = turns.reshape(len(turns), 2 * turns.shape[1])
    row = np.arange(len(flat))
    at, pieces = np.zeros_like(row), np.zeros_like(row)
    going = np.ones(len(flat), np.bool_)
    for _ in range(turns.shape[1]):
        here = flat[row, at][:, None]
        # From an odd number a piece runs on to the next cut, and from an even one back to the last.
        distance = np.where(here % 2, flat - here, here - flat)
        at = np.where(distance > 0, distance, distance + 2**40).argmin(axis=1) ^ 1
        pieces += going
        going &= flat[row, at] != flat[:, 0]
    return pieces == 1 + (turns[:, 1:, 0] != turns[:, :-1, 0]).sum(axis=1)


def _distances_mm(ends_mm: Points, near: Ints) -> Floats:
    """Infinite to an end of the same stroke."""
    return in_batches(
        lambda one, other: np.where(one // 2 == other // 2, np.inf, np.abs(ends_mm[other] - ends_mm[one])),
        np.arange(len(near))[:, None],
        near,
    )


def _best_first(found: Iterable[tuple[Ints, Floats]]) -> Ints:
    links, gain_mm = map(np.concatenate, zip(*found, strict=True))
    return links[np.argsort(-gain_mm, kind="stable")]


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
        yield links[:, np.minimum(np.arange(most_links), size - 1)], total_mm[pays]
        if len(gain_mm) > (most := _BEAM * len(roots) + 1000):
            best = np.argpartition(-total_mm, most)[:most]
            path, gain_mm = [end[best] for end in path], gain_mm[best]


def _close_short_loops(partner: Ints, links: Ints) -> Flags:
    leaving, other = links[..., 0] ^ 1, links[..., 1]
    closes = leaving == other
    for _ in range(_SHORT_LOOP - 1):
        leaving = partner[leaving] ^ 1
        closes |= leaving == other
    return closes.any(axis=1)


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
