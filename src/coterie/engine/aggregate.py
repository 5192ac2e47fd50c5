"""Aggregation: the next level has a node for each group, and the summed edges between them."""

from typing import Any

import numpy as np

from coterie.engine.gather import Block, block_of, gather_rows, look_up_labels, new_blocks
from coterie.engine.level import WORK_PER_NODE, Level
from coterie.engine.tally import Tallies, new_tallies, open_tally, take, tallies_of, tally_rows
from coterie.runtime.arrays import Indices, Integers, empty_indices
from coterie.runtime.grouping import Groups, sum_by
from coterie.runtime.intrinsics import fetch_add
from coterie.runtime.jit import compilable, kernel
from coterie.runtime.parallel_grouping import claim_groups, positions_by_label
from coterie.runtime.threads import FINISHED, RESERVED

# A row's length is known only after it is tallied, so each worker reserves a slab of the output at
# a time and fills it with rows. A long row gets a reservation of its own, which keeps the unused
# end of a slab below an eighth of it.
_SLAB_EDGES = 4096
_MIN_LONG_ROW = _SLAB_EDGES // 8


@compilable
def aggregate(team: Any, level: Level, group: Indices, count: int) -> Level:
    """Return the level whose nodes are the groups, which are numbered 0 to `count` - 1."""
    return aggregate_rows(team, level, group, positions_by_label(team, group, count))


@compilable
def aggregate_rows(team: Any, level: Level, group: Indices, groups: Groups) -> Level:
    """Return a level with a row for each of `groups`, which sums the rows of its members.

    `group` maps each neighbour to its coarse node. A single thread writes the new rows in order and
    without gaps.
    """
    count, work = len(groups.offsets) - 1, level.work + WORK_PER_NODE * len(groups.members) // 2
    workers = team.threads_for(work)
    capacity = level.work if workers == 1 else level.work * 8 // 7 + _SLAB_EDGES * (workers + 1)
    start, stop, neighbours = empty_indices(count), empty_indices(count), empty_indices(capacity)
    weights, mass = np.empty(capacity, level.weights.dtype), np.zeros(count, level.mass.dtype)
    loads = sum_by(group, count, level.loads) if len(level.loads) else level.loads
    rest = loads, level.max_size, level.min_size
    coarse = Level(start, stop, neighbours, weights, 1, mass, 0, *rest)

    # For each worker, the longest row that it saw on this level, and its bound for the next.
    longest = np.zeros((2, workers), np.uint32)
    team.run(work // 4, _sum_members, level, groups, coarse, longest)
    blocks = new_blocks(workers, level, _highest(longest[0]))
    tallies = new_tallies(workers, level.weights, count, _highest(longest[1]))
    counters = team.run(work, _sum_edges, blocks, tallies, level, group, groups, coarse)
    return Level(start, stop, neighbours, weights, 1, mass, int(counters[FINISHED]), *rest)


@kernel
def _highest(values: Indices) -> int:
    highest = 0
    for value in values:
        highest = max(highest, int(np.int64(value)))
    return highest


@kernel
def _sum_members(
    counters: Integers,
    worker: int,
    level: Level,
    groups: Groups,
    coarse: Level,
    longest: Indices,
) -> None:
    """Sum each group's mass, and put a bound on the length of its row into `coarse.stop`."""
    max_degree = max_bound = 0
    while True:
        first, last = claim_groups(counters, groups)
        if first == last:
            longest[0, worker], longest[1, worker] = max_degree, max_bound
            return
        for coarse_node in range(first, last):
            edge_count = 0
            for position in range(groups.offsets[coarse_node], groups.offsets[coarse_node + 1]):
                node = groups.members[position]
                coarse.mass[coarse_node] += level.mass[node]
                degree = int(np.int64(level.stop[node] - level.start[node]))
                edge_count, max_degree = edge_count + degree, max(max_degree, degree)
            coarse.stop[coarse_node] = bound = min(edge_count, coarse.mass.size)
            max_bound = max(max_bound, bound)


@kernel
def _sum_edges(
    counters: Integers,
    worker: int,
    blocks: Block,
    all_tallies: Tallies,
    level: Level,
    group: Indices,
    groups: Groups,
    coarse: Level,
) -> None:
    block, tallies = block_of(blocks, worker), tallies_of(all_tallies, worker)
    min_long_row = _MIN_LONG_ROW if len(all_tallies.weight) > 1 else 0
    slab_cursor = slab_end = written = 0
    while True:
        first, last = claim_groups(counters, groups)
        if first == last:
            fetch_add(counters, FINISHED, written)
            return
        position = block_start = block_end = label_bound = groups.offsets[first]
        for coarse_node in range(first, last):
            seen_count, group_end = 0, groups.offsets[coarse_node + 1]
            hash_bits, own_slot = open_tally(tallies, coarse.stop[coarse_node], coarse_node)
            while position < group_end:
                if position == block_end:
                    block_start, end = position, groups.offsets[last]
                    block_end = gather_rows(block, level, groups.members, position, end, group)
                    label_bound = look_up_labels(block, block_end - block_start, group)
                first_row, position = position - block_start, min(group_end, block_end)
                seen_count = tally_rows(
                    tallies,
                    hash_bits,
                    own_slot,
                    seen_count,
                    block,
                    label_bound,
                    first_row,
                    position - block_start,
                )
            take(tallies, own_slot)  # no self-loop is written

            if seen_count >= min_long_row:
                start = fetch_add(counters, RESERVED, seen_count)
            else:
                if slab_cursor + seen_count > slab_end:
                    slab_cursor = fetch_add(counters, RESERVED, _SLAB_EDGES)
                    slab_end = slab_cursor + _SLAB_EDGES
                start = slab_cursor
                slab_cursor += seen_count
            coarse.start[coarse_node], coarse.stop[coarse_node] = start, start + seen_count
            written += seen_count
            for seen in range(seen_count):
                edge, slot = np.uint32(start + seen), tallies.seen_slots[np.uint32(seen)]
                coarse.neighbours[edge], coarse.weights[edge] = take(tallies, slot)
