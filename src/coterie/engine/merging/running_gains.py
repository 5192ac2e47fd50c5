"""Greedy modularity with a running gain for each linked pair, as in Clauset, Newman and Moore.

Equal gains that were reached by different updates differ in their last bits, and those bits decide
most ties. To give NetworkX's merges, a program must therefore round as it does, and update every
pair of a group at each of its merges. `agglomerate` computes gains afresh, which is much quicker
beside hubs, but breaks ties in another way.
"""

from typing import Any, NamedTuple

import numpy as np

from coterie.runtime.arrays import NO_INDEX, Floats, Indices, identity
from coterie.runtime.jit import inlined, kernel
from coterie.runtime.tournament import (
    ABSENT,
    best_priority,
    new_tournament,
    priority_of,
    set_priority,
    winner,
)

# The kernel returns to Python after visiting about this many pairs, for Ctrl-C.
_STEPS_BETWEEN_RETURNS = 3_000_000


class NullModel(NamedTuple):
    """The resolution, and each node's share of the weight that leaves nodes and that enters."""

    resolution: float
    outgoing: Floats
    incoming: Floats


class _Pairs(NamedTuple):
    """The linked pairs of groups. Pair p has the two ends 2p and 2p + 1."""

    # Each pair's gain, or `ABSENT` once the pair is gone.
    gains: Floats
    # The group at each end.
    group: Indices
    # Each group's ends form a linked list. Item `len(group) + g` leads to group g's first end.
    next_end: Indices
    # A tournament of the groups, by an upper bound of their best gain with a higher group.
    bounds: Floats
    # Scratch space: each group's pair with the group that is being merged away.
    pair_with: Indices


def merge_by_running_gains(
    ends: Indices, shares: Floats, null: NullModel, min_count: int, max_count: int
) -> Indices:
    """Merge the best linked pair again and again, the lowest pair of a tie.

    Args:
        ends: A row for each linked pair of nodes. No pair may occur twice.
        shares: Each pair's share of the total weight.
        null: The null model, whose arrays merging overwrites.
        min_count: The number of groups at which merging ends in any case.
        max_count: With more groups than this, merging goes on even at a loss.

    Returns:
        A forest in which each group's root is its highest node.
    """
    node_count = len(null.outgoing)
    pairs = _Pairs(
        shares.copy(),
        ends.flatten(),
        np.full(ends.size + node_count, NO_INDEX),
        new_tournament(node_count),
        np.full(node_count, NO_INDEX),
    )
    _link_pairs(pairs, null)
    parent, count, is_done = identity(node_count), node_count, False
    while not is_done:
        count, is_done = _merge_some(pairs, null, parent, count, min_count, max_count)
    return parent


@kernel
def _link_pairs(pairs: _Pairs, null: NullModel) -> None:
    for end in range(pairs.group.size):
        head = pairs.group.size + np.int64(pairs.group[end])
        pairs.next_end[end], pairs.next_end[head] = pairs.next_end[head], end
    for pair in range(pairs.gains.size):
        first, second = pairs.group[2 * pair], pairs.group[2 * pair + 1]
        _set_gain(pairs, pair, pairs.gains[pair] - _expected(null, first, second))


@kernel
def _merge_some(
    pairs: _Pairs, null: NullModel, parent: Indices, count: int, min_count: int, max_count: int
) -> tuple[int, bool]:
    """Merge for a while. Return the number of groups, and whether merging is done."""
    steps = 0
    while steps < _STEPS_BETWEEN_RETURNS:
        group, bound = winner(pairs.bounds), best_priority(pairs.bounds)
        if bound == ABSENT or count <= min_count or (bound < 0 and count <= max_count):
            return count, True
        best, partner, end = ABSENT, NO_INDEX, _after(pairs, _head(pairs, group))
        while end != NO_INDEX:
            gain, other = pairs.gains[end // 2], pairs.group[end ^ 1]
            if other > group and (gain > best or (gain == best and other < partner)):
                best, partner = gain, other
            end, steps = _after(pairs, end), steps + 1
        if best == bound:
            steps += _merge(pairs, null, group, partner)
            parent[group], best, count = partner, ABSENT, count - 1
        set_priority(pairs.bounds, group, best)
    return count, False


@inlined
def _merge(pairs: _Pairs, null: NullModel, lower: Any, higher: Any) -> int:
    """Merge one group into another, and return the number of pairs that the other had."""
    end = _after(pairs, _head(pairs, lower))
    while end != NO_INDEX:
        pairs.pair_with[pairs.group[end ^ 1]] = end // 2
        end = _after(pairs, end)
    pairs.gains[pairs.pair_with[higher]], pairs.pair_with[higher] = ABSENT, NO_INDEX

    last, length = _head(pairs, higher), 0
    end = _after(pairs, last)
    while end != NO_INDEX:
        other = pairs.group[end ^ 1]
        twin = pairs.pair_with[other]
        if twin == NO_INDEX:
            change = -_expected(null, lower, other)
        else:
            change, pairs.gains[twin], pairs.pair_with[other] = pairs.gains[twin], ABSENT, NO_INDEX
        _set_gain(pairs, end // 2, pairs.gains[end // 2] + change)
        last, end, length = end, _after(pairs, end), length + 1

    # The pairs that only the lower group had pass to the higher one.
    end = pairs.next_end[last] = _after(pairs, _head(pairs, lower))
    while end != NO_INDEX:
        other = pairs.group[end ^ 1]
        pairs.group[end], pairs.pair_with[other] = higher, NO_INDEX
        _set_gain(pairs, end // 2, pairs.gains[end // 2] - _expected(null, higher, other))
        end = _after(pairs, end)
    null.outgoing[higher] += null.outgoing[lower]
    null.incoming[higher] += null.incoming[lower]
    return length


@inlined
def _expected(null: NullModel, first: Any, second: Any) -> Any:
    outgoing, incoming = null.outgoing, null.incoming
    both_ways = outgoing[first] * incoming[second] + incoming[first] * outgoing[second]
    return null.resolution * both_ways


@inlined
def _set_gain(pairs: _Pairs, pair: Any, gain: float) -> None:
    pairs.gains[pair], lower = gain, min(pairs.group[2 * pair], pairs.group[2 * pair + 1])
    if gain > priority_of(pairs.bounds, lower):
        set_priority(pairs.bounds, lower, gain)


@inlined
def _head(pairs: _Pairs, group: Any) -> Any:
    return pairs.group.size + np.int64(group)


@inlined
def _after(pairs: _Pairs, item: Any) -> Any:
    """Return the next end in a list, or `NO_INDEX`, and unlink the pairs that are gone."""
    end = np.int64(pairs.next_end[item])
    while end != NO_INDEX and pairs.gains[end // 2] == ABSENT:
        end = pairs.next_end[item] = np.int64(pairs.next_end[end])
    return end
