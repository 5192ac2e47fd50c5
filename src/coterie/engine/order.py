"""The order in which a level's nodes are visited, cut into chunks."""

from typing import Any, NamedTuple

import numpy as np

from coterie.engine.level import WORK_PER_NODE, Level, total_work
from coterie.runtime.arrays import Indices, Integers, empty_indices
from coterie.runtime.intrinsics import leading_zeros
from coterie.runtime.jit import compilable, inlined, kernel
from coterie.runtime.parallel_grouping import positions_by_label
from coterie.runtime.random import random_bits
from coterie.runtime.threads import claim_range

# Nodes are sorted into classes by degree. A class is the degree's leading bits and their place, so
# each degree below 2 ** _DEGREE_BITS has its own class. Loops over rows then have steady lengths.
_DEGREE_BITS = 4
# Nodes with close numbers are often neighbours, which should not decide in the same batch.
# Spreading each class over a few random buckets separates them. Unlike a full shuffle, it still
# walks through memory in one direction within each bucket.
_BUCKETS_PER_CLASS = 4
# A level that fits in the cache gets more buckets, which makes its searches more varied. On a tiny
# level, they would take longer to count than the nodes.
_BUCKETS_IN_CACHE, _MIN_NODES_FOR_MORE, _MAX_NODES_FOR_MORE = 16, 100, 2**14
# The most batches in a sweep. More give fresher decisions, but threads wait for each other after
# every batch. A batch's number must fit in a byte; see `apply`.
_MAX_BATCHES = 32
# A batch has a fixed cost, so a small level has as few as eight, if they then have this much work.
_MIN_BATCH_WORK = 128
# A chunk is an eighth of a batch, within these bounds, but never more than a whole batch.
_MIN_CHUNK_WORK, _MAX_CHUNK_WORK = 400, 4096


class Order(NamedTuple):
    """A visiting order, which does not depend on the number of threads.

    A chunk is the unit of work that one thread claims. A batch is a run of chunks whose nodes all
    decide against the same state.

    Attributes:
        nodes: The nodes in the order of their visits.
        cuts: Chunk c is `nodes[cuts[c]:cuts[c + 1]]`.
        degree_bound: No node has more edges than this.
        hubs_first: Whether the chunks are taken from the last to the first.
    """

    nodes: Indices
    cuts: Indices
    degree_bound: int
    hubs_first: bool


@compilable
def visiting_order(team: Any, level: Level, stream: int) -> Order:
    """Return a random order with low degrees first, so that hubs join groups that have formed."""
    node_count = len(level.mass)
    is_in_cache = _MIN_NODES_FOR_MORE <= node_count < _MAX_NODES_FOR_MORE
    per_class = _BUCKETS_IN_CACHE if is_in_cache else _BUCKETS_PER_CLASS
    bucket = empty_indices(node_count)
    team.run(node_count // 4, _assign_buckets, level, stream, per_class, bucket)
    offsets, nodes = positions_by_label(team, bucket, _class_count(level.work) * per_class)

    batch_work = max(
        total_work(level) // _MAX_BATCHES, min(_MIN_BATCH_WORK, total_work(level) // 8), 1
    )
    chunk_work = min(batch_work, max(batch_work // 8, _MIN_CHUNK_WORK), _MAX_CHUNK_WORK)
    cuts = empty_indices(total_work(level) // chunk_work + 2)
    chunk_count, degree_bound = _cut_into_chunks(offsets, per_class, chunk_work, cuts)
    return Order(nodes, cuts[: chunk_count + 1], degree_bound, False)


@inlined
def batch_of(order: Order, chunk: int) -> tuple[int, int, int]:
    """Return the number of a chunk's batch, counted from 1, and the batch's range of chunks."""
    chunk_count = order.cuts.size - 1
    size = (chunk_count + _MAX_BATCHES - 1) // _MAX_BATCHES
    batch = chunk // size
    return batch + 1, batch * size, min((batch + 1) * size, chunk_count)


@inlined
def positions_of(order: Order, first: int, last: int) -> tuple[Any, Any]:
    """Return the range of `order.nodes` that a range of chunks covers."""
    if order.hubs_first:
        first, last = order.cuts.size - 1 - last, order.cuts.size - 1 - first
    return order.cuts[first], order.cuts[last]


@kernel
def longest_batch(order: Order) -> int:
    """Return a bound on the number of nodes in a batch, from whichever end the order is read."""
    _, _, size = batch_of(order, 0)
    longest = 0
    for chunk in range(size, order.cuts.size):
        longest = max(longest, int(np.int64(order.cuts[chunk] - order.cuts[chunk - size])))
    return longest


@inlined
def _class_of(degree: Any) -> int:
    dropped_bits = max(64 - leading_zeros(np.uint64(degree)) - _DEGREE_BITS, 0)
    return int((dropped_bits << (_DEGREE_BITS - 1)) + (np.int64(degree) >> dropped_bits))


@inlined
def _lowest_degree_in(degree_class: int) -> int:
    dropped_bits = max((degree_class >> (_DEGREE_BITS - 1)) - 1, 0)
    return (degree_class - (dropped_bits << (_DEGREE_BITS - 1))) << dropped_bits


@kernel
def _class_count(max_degree: int) -> int:
    return _class_of(max_degree) + 1


@kernel
def _assign_buckets(
    counters: Integers, _worker: int, level: Level, stream: int, per_class: int, bucket: Indices
) -> None:
    """Give each node a random bucket of its degree's class."""
    while True:
        first, last = claim_range(counters, bucket.size)
        if first == last:
            return
        for node in range(first, last):
            degree_class = _class_of(level.stop[node] - level.start[node])
            choice = random_bits(stream, node) & (per_class - 1)
            bucket[node] = degree_class * per_class + choice


@kernel
def _cut_into_chunks(
    offsets: Indices, per_class: int, chunk_work: int, cuts: Indices
) -> tuple[int, int]:
    """Cut the buckets into chunks of about `chunk_work`. Return their count and a degree bound."""
    cuts[0] = chunk_count = position = work = degree_bound = 0
    for bucket in range(offsets.size - 1):
        end = int(np.int64(offsets[bucket + 1]))
        while position < end:
            degree_class = bucket // per_class
            node_work = _lowest_degree_in(degree_class) + WORK_PER_NODE
            degree_bound = _lowest_degree_in(degree_class + 1)
            taken = min((chunk_work - work + node_work - 1) // node_work, end - position)
            position, work = position + taken, work + taken * node_work
            if work >= chunk_work or position == offsets[-1]:
                chunk_count, work = chunk_count + 1, 0
                cuts[chunk_count] = position
    return chunk_count, degree_bound
