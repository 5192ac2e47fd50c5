"""A priority queue of the items 0, 1, ...: a tree in which each place holds its children's best.

Unlike a heap, it hands out the first of equally good items, whatever happened before.
"""

import numpy as np

from coterie.runtime.arrays import Floats, Index
from coterie.runtime.jit import inlined

ABSENT = -np.inf


def new_tournament(item_count: int) -> Floats:
    """Return a queue from which every item is absent."""
    return np.full(2 << max(item_count - 1, 1).bit_length(), ABSENT)


@inlined
def best_priority(tournament: Floats) -> float:
    """Return the highest priority."""
    return tournament[1]  # type: ignore[no-any-return]


@inlined
def priority_of(tournament: Floats, item: Index) -> float:
    """Return an item's priority."""
    return tournament[np.uint64(tournament.size // 2 + np.int64(item))]  # type: ignore[no-any-return]


@inlined
def set_priority(tournament: Floats, item: Index, priority: float) -> None:
    """Enter an item, change its priority, or make it `ABSENT`."""
    place = np.uint64(tournament.size // 2 + np.int64(item))
    while place and tournament[place] != priority:
        tournament[place] = priority
        priority = max(priority, tournament[place ^ np.uint64(1)])
        place >>= np.uint64(1)


@inlined
def first_reaching(tournament: Floats, priority: float) -> np.uint32:
    """Return the first item with at least this priority. There must be one."""
    place, first_item = 1, tournament.size // 2
    while place < first_item:
        place = 2 * place + int(tournament[np.uint64(2 * place)] < priority)
    return np.uint32(place - first_item)


@inlined
def winner(tournament: Floats) -> np.uint32:
    """Return the first item with the highest priority."""
    return first_reaching(tournament, best_priority(tournament))
