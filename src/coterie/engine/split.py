"""Split communities into their connected parts.

A split never lowers modularity or the Potts model, except for modularity with negative weights.
"""

from typing import Any

import numpy as np

from coterie.engine.level import Level
from coterie.runtime.arrays import Flags, Indices, Integers, empty_indices, identity
from coterie.runtime.grouping import count_by, find_root
from coterie.runtime.intrinsics import compare_and_swap, prefetch
from coterie.runtime.jit import compilable, inlined, kernel
from coterie.runtime.threads import claim_range

# The edges inside its community that each node follows in the first pass.
_FIRST_EDGES = 2
_MAX_SAMPLED = 2**15
_ROWS_AHEAD = 8


@compilable
def connected_parts(team: Any, level: Level, community: Indices) -> Indices:
    """Return for each node the lowest node in its connected part of its community.

    All threads build one union-find forest, so a large community does not hold the others up. The
    forest depends on their timing, but its roots do not. As in Afforest (Sutton, Ben-Nun and Barak,
    2018), a few edges of each node connect most of a community, and only the rest read all theirs.
    """
    parent, part = identity(len(community)), empty_indices(len(community))
    sampled = np.zeros(min(len(community), _MAX_SAMPLED), np.uint32)
    team.run(level.work, _join_neighbours, level, community, parent, sampled[:0])
    _sample_members(community, sampled)
    team.run(level.work, _join_neighbours, level, community, parent, sampled)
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
def _sample_members(community: Indices, sampled: Indices) -> None:
    """Note a member of most communities, at the community's label modulo the length."""
    for node in range(0, community.size, community.size // _MAX_SAMPLED + 1):
        sampled[community[node] % np.uint32(sampled.size)] = node


@kernel
def _join_neighbours(
    counters: Integers,
    _worker: int,
    level: Level,
    community: Indices,
    parent: Indices,
    sampled: Indices,
) -> None:
    """Join each node to its first few neighbours in its community, if `sampled` is empty.

    Otherwise join it to all of them, unless it is already connected to the sampled member. An edge
    that this skips from both ends has both in that member's part.
    """
    while True:
        first, last = claim_range(counters, community.size)
        if first == last:
            return
        for node in range(first, last):
            label, root = community[node], find_root(parent, node)
            start, stop, wanted = level.start[node], level.stop[node], _FIRST_EDGES
            prefetch(level.neighbours, level.start[min(node + _ROWS_AHEAD, community.size - 1)])
            if sampled.size:
                # A row that is this short was read whole in the first pass.
                if stop - start <= _FIRST_EDGES or root == find_root(
                    parent, sampled[label % np.uint32(sampled.size)]
                ):
                    continue
                wanted = -1
            for edge in range(start, stop):
                if community[level.neighbours[edge]] == label:
                    if parent[level.neighbours[edge]] != root:
                        root = _join(parent, root, level.neighbours[edge])
                    wanted -= 1
                    if not wanted:
                        break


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
