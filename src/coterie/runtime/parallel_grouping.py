"""A stable counting sort on several threads, and sharing out its groups."""

from typing import Any

import numpy as np

from coterie.runtime.arrays import Indices, Integers, empty_indices
from coterie.runtime.grouping import Groups, counting_sort
from coterie.runtime.jit import compilable, inlined, kernel
from coterie.runtime.threads import CHUNKS_PER_RUN, claim_chunk

# The first pass sorts into at most this many ranges of labels, whose cursors all stay in the cache.
_MAX_RANGES = 1024
# Sorting an item costs about a quarter as much as visiting an edge end.
_ITEMS_PER_UNIT_OF_WORK = 4
# A smaller chunk of groups would cost more to claim than to do.
_MIN_CHUNK_MEMBERS = 64


@compilable
def positions_by_label(team: Any, labels: Indices, label_count: int) -> Groups:
    """Group the positions in `labels` by label, in rising order.

    Each thread first sorts its block of the positions by ranges of labels. If a range has more than
    one label, the ranges are then sorted independently.
    """
    work, shift = len(labels) // _ITEMS_PER_UNIT_OF_WORK, 0
    while label_count >> shift > _MAX_RANGES:
        shift += 1
    range_count = (label_count + (1 << shift) - 1) >> shift
    cursors = np.zeros((team.threads_for(work), range_count + 16), np.uint32)
    ranges = Groups(empty_indices(range_count + 1), empty_indices(len(labels)))
    team.run(work, _count_or_place, labels, shift, cursors, ranges.members[:0])
    _counts_to_cursors(cursors, ranges.offsets)
    team.run(work, _count_or_place, labels, shift, cursors, ranges.members)
    if not shift:
        return ranges
    groups = Groups(np.zeros(label_count + 1, np.uint32), empty_indices(len(labels)))
    team.run(work, _sort_ranges, labels, shift, ranges, groups)
    return groups


@inlined
def claim_groups(counters: Integers, groups: Groups) -> tuple[np.uint32, np.uint32]:
    """Return the next range of groups for this thread, which is empty only if none is left.

    The ranges have about equal numbers of members, since large groups often lie side by side.
    """
    while True:
        # Each group counts as one more member, so that empty ones are shared out too.
        length = groups.offsets.size - 1 + groups.members.size
        size = max(length // CHUNKS_PER_RUN + 1, _MIN_CHUNK_MEMBERS)
        start = min(claim_chunk(counters), CHUNKS_PER_RUN) * size
        stop = start + size
        first, last = _first_group_from(groups, start), _first_group_from(groups, stop)
        if first < last or start >= length:
            return first, last


@inlined
def _first_group_from(groups: Groups, place: int) -> np.uint32:
    low, high = 0, groups.offsets.size - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if groups.offsets[middle] + middle < place else (low, middle)
    return np.uint32(low)


@kernel
def _count_or_place(
    counters: Integers,
    _worker: int,
    labels: Indices,
    shift: int,
    cursors: Indices,
    members: Indices,
) -> None:
    """Advance each position's cursor, after placing the position unless `members` is empty."""
    block_size = labels.size // len(cursors) + 1
    while True:
        block = claim_chunk(counters)
        if block >= len(cursors):
            return
        cursor, first = cursors[block], block * block_size
        for position in range(np.uint32(first), np.uint32(min(first + block_size, labels.size))):
            label_range = np.uint32(labels[position] >> shift)
            if members.size:
                members[cursor[label_range]] = position
            cursor[label_range] += 1


@kernel
def _counts_to_cursors(cursors: Indices, offsets: Indices) -> None:
    offsets[0] = total = 0
    for label_range in range(offsets.size - 1):
        for block in range(len(cursors)):
            count, cursors[block, label_range] = cursors[block, label_range], total
            total += np.int64(count)  # type: ignore[assignment]
        offsets[label_range + 1] = total


@kernel
def _sort_ranges(
    counters: Integers, _worker: int, labels: Indices, shift: int, ranges: Groups, groups: Groups
) -> None:
    while True:
        first, last = claim_groups(counters, ranges)
        if first == last:
            return
        begin, end = ranges.offsets[first], ranges.offsets[last]
        low, high = np.int64(first) << shift, np.int64(last) << shift
        ends = groups.offsets[low + 1 : high + 1]
        counting_sort(labels, ranges.members[begin:end], low, begin, ends, groups.members)
