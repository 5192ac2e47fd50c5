"""Split communities into their connected parts.

A split never lowers modularity or the Potts model, except for modularity with negative weights.
"""

from typing import Any

import numpy as np

from coterie.engine.level import Level
from coterie.runtime.arrays import Flags, Indices, Integers, empty_indices, identity
from coterie.runtime.grouping import count_by, find_root
from coterie.runtime.intrinsics import compare_and_swap
from coterie.runtime.jit import compilable, inlined, kernel
from coterie.runtime.threads import claim_range


@compilable
def connected_parts(team: Any, level: Level, community: Indices) -> Indices:
    """Return for each node the lowest node in its connected part of its community.

    All threads build one union-find forest, so a large community does not hold the others up. The
    forest depends on their timing, but its roots do not.
    """
    parent, part = identity(len(community)), empty_indices(len(community))
    team.run(level.work, _join_neighbours, level, community, parent)
    team.run(len(community) // 4, _find_roots, parent, part)
    return part


def find_fragments(community: Indices, part: Indices, part_count: int) -> Flags:
    """Return a flag for each part, which is False only for the largest of each community."""
    community_of_part = empty_indices(part_count)
    community_of_part[part] = community
    largest_first = np.argsort(~count_by(part, part_count), kind="stable")
    _, first_of_each = np.unique(community_of_part[largest_first], return_index=True)
    is_fragment = np.ones(part_count, np.bool_)
    is_fragment[largest_first[first_of_each]] = False
    return is_fragment


@kernel
def _join_neighbours(
    counters: Integers, _worker: int, level: Level, community: Indices, parent: Indices
) -> None:
    while True:
        first, last = claim_range(counters, community.size)
        if first == last:
            return
        for node in range(first, last):
            label, root = community[node], find_root(parent, node)
            for edge in range(level.start[node], level.stop[node]):
                neighbour = level.neighbours[edge]
                # An edge is joined from its higher end. The others look at the node itself, which
                # is in the cache, and spares an unpredictable branch.
                other = neighbour if neighbour < node else np.uint32(node)
                if (community[other] == label) & (parent[other] != root):
                    root = _join(parent, root, other)


@inlined
def _join(parent: Indices, first: Any, second: Any) -> Any:
    """Join two sets under the lower root while other threads do the same, and return that root."""
    while True:
        first, second = find_root(parent, first), find_root(parent, second)
        lower, higher = min(first, second), max(first, second)
        if lower == higher or compare_and_swap(parent, higher, higher, lower):
            return lower


@kernel
def _find_roots(counters: Integers, _worker: int, parent: Indices, roots: Indices) -> None:
    while True:
        first, last = claim_range(counters, parent.size)
        if first == last:
            return
        for node in range(first, last):
            roots[node] = find_root(parent, node)
