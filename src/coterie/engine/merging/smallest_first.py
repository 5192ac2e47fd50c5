"""Dissolve the groups that are too small, the smallest first, each into its best neighbour.

Unlike `agglomerate`, this never compares pairs across the graph, so it keeps no merged rows. When
a group's turn comes, it tallies the original rows of its members. Each merge at least doubles that
group, so an edge is read at most log2(min_size) + 1 times from each end, even beside a hub.
"""

from typing import Any, NamedTuple

import numpy as np

from coterie.core.adjacency import weight_of
from coterie.engine.level import PINNED, Level, expected_weight, is_allowed_load
from coterie.engine.tally import tally
from coterie.runtime.arrays import NO_INDEX, Floats, Indices, empty_indices, identity
from coterie.runtime.grouping import find_root, find_roots
from coterie.runtime.jit import inlined, kernel
from coterie.runtime.tournament import ABSENT, best_priority, new_tournament, set_priority, winner


class _State(NamedTuple):
    # A union-find forest of the level's nodes. A group goes by the number of its root.
    parent: Indices
    # Links the members of each group in a ring.
    next_member: Indices
    # The total length of the rows of each group's members.
    edge_ends: Indices
    # A tournament of the groups that are too small, the smallest first.
    too_small: Floats
    # Scratch space for `tally`.
    weight_to: Floats
    seen_groups: Indices


def dissolve_small_groups(
    level: Level, resolution: float, min_size: int, min_count: int
) -> Indices:
    """Return a label for each node of a level with loads, below the number of nodes.

    At least `min_count` groups remain. A group that fits with no neighbour stays too small.
    """
    node_count = len(level.mass)
    state = _State(
        identity(node_count),
        identity(node_count),
        level.stop - level.start,
        new_tournament(node_count),
        np.zeros(node_count),
        empty_indices(node_count + 1),
    )
    level = level._replace(mass=level.mass.copy(), loads=level.loads.copy())
    _dissolve(level, state, float(resolution), min_size, node_count - min_count)
    return find_roots(state.parent)


@kernel
def _dissolve(
    level: Level, state: _State, resolution: float, min_size: int, merges_left: int
) -> None:
    """Merge groups, and add up their masses and loads at their roots, in the level's arrays."""
    for node in range(level.mass.size):
        _update_priority(level, state, node, min_size)
    while merges_left > 0 and best_priority(state.too_small) > ABSENT:
        group = winner(state.too_small)
        set_priority(state.too_small, group, ABSENT)
        target = _best_neighbour(level, state, group, resolution)
        if target != NO_INDEX:
            set_priority(state.too_small, target, ABSENT)
            _update_priority(level, state, _unite(level, state, group, target), min_size)
            merges_left -= 1


@inlined
def _unite(level: Level, state: _State, first: Any, second: Any) -> Any:
    """Merge two groups under the root that has more edge ends, and return that root."""
    edge_ends, ring = state.edge_ends, state.next_member
    root, child = (first, second) if edge_ends[first] > edge_ends[second] else (second, first)
    state.parent[child] = root
    # Swapping one link of each ring splices the two rings into one.
    ring[root], ring[child] = ring[child], ring[root]
    edge_ends[root] += edge_ends[child]
    level.mass[root] += level.mass[child]
    level.loads[root] += level.loads[child]
    return root


@inlined
def _update_priority(level: Level, state: _State, group: Any, min_size: int) -> None:
    size = level.loads[group] % PINNED
    set_priority(state.too_small, group, -float(size) if size < min_size else ABSENT)


@inlined
def _best_neighbour(level: Level, state: _State, group: Any, resolution: float) -> Any:
    """Return the group that fits and gains most, the lowest of a tie, or else `NO_INDEX`."""
    member, seen_count = group, 0
    while True:
        for edge in range(level.start[member], level.stop[member]):
            other = find_root(state.parent, level.neighbours[edge])
            if other != group:
                seen_count = tally(
                    state.weight_to, state.seen_groups, seen_count, other, weight_of(level, edge)
                )
        member = state.next_member[member]
        if member == group:
            break

    best, best_gain = NO_INDEX, ABSENT
    for other in state.seen_groups[:seen_count]:
        expected = resolution * expected_weight(level.mass[group], level.mass[other])
        gain = state.weight_to[other] - expected
        state.weight_to[other] = 0.0
        is_better = gain > best_gain or (gain == best_gain and other < best)
        if is_better and is_allowed_load(level, level.loads[group] + level.loads[other]):
            best, best_gain = other, gain
    return best
