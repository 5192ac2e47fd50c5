"""Aggregation on the cluster, which turns each group of nodes into one node.

Each row is sent to the shard that will hold its group, where the engine sums the group's rows.
"""

from itertools import pairwise

import numpy as np

from coterie.core.adjacency import Adjacency
from coterie.distributed.cluster import Cluster
from coterie.distributed.shards import Shard, Shards, balanced_cuts, slice_shard, stack_rows
from coterie.engine.aggregate import aggregate_rows
from coterie.engine.level import Level, level_of, prefetch_labels, prefetch_rows
from coterie.runtime.arrays import Flags, Indices, Integers, empty_indices, identity
from coterie.runtime.grouping import group_by, renumber
from coterie.runtime.jit import kernel
from coterie.runtime.threads import Team

# A group with more edge ends is first summed in parts, so that no worker must hold all its rows.
MAX_GROUP_EDGE_ENDS = 2**25
# In balancing the shards, a row counts as this many edges on top of its own.
_WORK_PER_ROW = 4

# What one shard sends another: rows with groups in place of neighbours, and each row's own group.
_Message = tuple[Adjacency, Indices]


def aggregate_shards(
    cluster: Cluster, shards: Shards, group: Indices, count: int, only: Flags | None, is_small: bool
) -> Shards:
    """Return the shards of the graph whose nodes are the `count` groups.

    If `only` is given, just the rows of the flagged nodes count. With `is_small`, the result is one
    shard.
    """
    degrees = shards.degrees if only is None else shards.degrees * only
    if not is_small and np.bincount(group, degrees).max() > MAX_GROUP_EDGE_ENDS:
        members = group_by(group, count, identity(len(group))).members
        part, cuts_before = (
            group.copy(),
            degrees[members].cumsum(dtype=np.int64) // MAX_GROUP_EDGE_ENDS,
        )
        part[members] += cuts_before.astype(np.uint32)
        part_count = renumber(part, int(part.max()) + 1)
        shards = _shuffle_and_sum(cluster, shards, degrees, part, part_count, is_small)
        group, group_of_node = np.empty(part_count, np.uint32), group
        group[part], degrees = group_of_node, shards.degrees
    return _shuffle_and_sum(cluster, shards, degrees, group, count, is_small)


def _shuffle_and_sum(
    cluster: Cluster, shards: Shards, degrees: Indices, group: Indices, count: int, is_small: bool
) -> Shards:
    work, senders = np.bincount(group, degrees, count), len(shards.futures)
    receivers = 1 if is_small else cluster.shard_count(int(work.sum()))
    cuts = balanced_cuts(work + _WORK_PER_ROW, receivers)
    sent, ranges = cluster.put(group.copy()), list(pairwise(cuts.tolist()))
    messages = cluster.unzipped(
        cluster.map(
            _messages,
            shards.futures,
            shards.sliced(degrees > 0),
            [sent] * senders,
            [cuts] * senders,
        ),
        len(ranges),
    )
    futures = cluster.map(_sum_messages, messages, ranges, [count] * len(ranges))
    del messages, sent  # the cluster frees a value once no future refers to it
    return Shards(futures, cuts, np.concatenate(cluster.results(cluster.map(_degrees, futures))))


def _messages(shard: Shard, is_sent: Flags, group: Indices, cuts: Integers) -> list[_Message]:
    """Return the message from this shard to each new shard."""
    rows, row_group = np.flatnonzero(is_sent).astype(np.uint32), group[shard.nodes]
    receiver = (np.searchsorted(cuts, row_group[rows], "right") - 1).astype(np.uint32)
    offsets, by_receiver = group_by(receiver, len(cuts) - 1, identity(len(rows)))
    level, degrees, messages = level_of(shard.rows, np.empty(0)), _degrees(shard), []
    for chosen in np.split(rows[by_receiver], offsets[1:-1]):
        capacity, step = int(degrees[chosen].sum()) + 1, level.weight_step
        weights = np.empty(capacity, level.weights.dtype) if step else level.weights
        packed = Adjacency(empty_indices(len(chosen) + 1), empty_indices(capacity), weights, step)
        used = slice(_pack(level, chosen, row_group, group, packed))
        packed = packed._replace(
            neighbours=packed.neighbours[used], weights=weights[used] if step else weights
        )
        messages.append((packed, row_group[chosen]))
    return messages


@kernel
def _pack(
    level: Level, rows: Indices, row_group: Indices, group: Indices, packed: Adjacency
) -> int:
    """Copy the edges that leave their group, with the group that each reaches. Return the count."""
    packed.offsets[0] = end = np.uint32(0)
    for position, row in enumerate(rows):
        prefetch_rows(level, rows, position, rows.size, row_group)
        prefetch_labels(level, rows, position, rows.size, group)
        for edge in range(level.start[row], level.stop[row]):
            packed.neighbours[end] = label = group[level.neighbours[edge]]
            if level.weight_step:
                packed.weights[end] = level.weights[edge]
            # An edge inside the group is overwritten by the next, which avoids a branch.
            end = np.uint32(end + (label != row_group[row]))
        packed.offsets[position + 1] = end
    return int(np.int64(end))


def _sum_messages(messages: list[_Message], bounds: tuple[int, int], count: int) -> Shard:
    """Return the new shard, in which the rows of each group are summed into one."""
    rows, row_group = (
        stack_rows([rows for rows, _ in messages]),
        np.concatenate([row_group for _, row_group in messages]),
    )
    level, groups = (
        level_of(rows, np.zeros(len(row_group))),
        group_by(row_group, count, identity(len(row_group))),
    )
    with Team(1) as team:
        coarse = aggregate_rows(team, level, identity(count), groups)
    offsets, work = np.append(coarse.start, np.uint32(coarse.work)), coarse.work
    return slice_shard(
        Adjacency(offsets, coarse.neighbours[:work], coarse.weights[:work], 1), *bounds
    )


def _degrees(shard: Shard) -> Indices:
    return np.diff(shard.rows.offsets)
