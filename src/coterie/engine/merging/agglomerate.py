"""Merge the best pair of linked groups, again and again.

Each pair is scored by only one of its groups: the one formed later, or of two single nodes the one
with the shorter row. A group remembers its best partner, and a tournament holds the groups by that
score. A merge therefore writes only the merged group's row. Any other group finds out that its
partner is gone when it wins the tournament, and only then looks for a new one.

With GAIN, a long row that is scanned again and again gets an index; see `long_row`.
"""

from typing import Any, NamedTuple

import numpy as np

from coterie.engine.level import expected_weight
from coterie.engine.merging.groups import Groups, Rows
from coterie.engine.merging.limits import (
    MergeLimits,
    can_merge,
    lightest_pair,
    no_limits,
    record_merge,
)
from coterie.engine.merging.long_row import (
    MIN_LONG_ROW,
    RowIndexes,
    absorb_row,
    best_in_row,
    can_absorb,
    index_row,
    new_indexes,
    redirect_entries,
)
from coterie.engine.tally import tally
from coterie.runtime.arrays import (
    NO_INDEX,
    Floats,
    Indices,
    Integers,
    Numbers,
    empty_indices,
    identity,
)
from coterie.runtime.grouping import find_root
from coterie.runtime.jit import inlined, kernel
from coterie.runtime.progress import ProgressCallback
from coterie.runtime.tournament import ABSENT, best_priority, new_tournament, set_priority, winner

# The rules that score a pair of groups. GAIN is the weight between them minus what the null model
# expects. AVERAGE and COMPLETE are the mean and the minimum value over their pairs of nodes.
GAIN, AVERAGE, COMPLETE = 0, 1, 2
# The positions in `Groups.counts`: the merges so far, and the entries of the rows in use.
_MERGED, _USED = 0, 1
# The kernel returns to Python after about this much work, for progress and Ctrl-C. A step is one
# entry of a row, and the fixed costs of the two kinds of search are counted in steps too.
_STEPS_BETWEEN_REPORTS = 10_000_000
_STEPS_PER_SEARCH, _STEPS_PER_INDEXED_SEARCH = 20, 100
# A long row gets an index once it has been scanned this often.
_SCANS_BEFORE_INDEX = 8
# A row keeps its index only when it merges with one that is this many times shorter.
_MIN_LENGTH_RATIO = 16


class Merges(NamedTuple):
    """For each merge in order: a node of each of the two groups, and the pair's score."""

    firsts: Indices
    seconds: Indices
    scores: Floats


class _Tally(NamedTuple):
    """Scratch space to combine two rows, by neighbouring group."""

    # The sum of the values. With COMPLETE, the number of linked pairs of nodes.
    total: Floats
    # The lowest value, for COMPLETE.
    minimum: Floats
    seen: Indices


def agglomerate(
    rows: Rows,
    rule: int,
    mass: Numbers,
    resolution: float,
    report: ProgressCallback,
    limits: MergeLimits | None = None,
) -> Merges:
    """Merge until no two groups are linked, or until the limits allow no more merges.

    With GAIN, indexed rows keep a quarter of spare room, so the arrays need the `row_capacity` of a
    quarter more entries.
    """
    node_count = len(mass)

    def for_all_groups(values: Numbers) -> Numbers:
        return np.append(values, np.zeros_like(values))

    groups = Groups(
        rule,
        resolution,
        rows._replace(start=for_all_groups(rows.start), stop=for_all_groups(rows.stop)),
        for_all_groups(rows.stop - rows.start),
        identity(2 * node_count),
        identity(2 * node_count),
        for_all_groups(mass),
        empty_indices(2 * node_count),
        new_tournament(2 * node_count),
        np.zeros(2 * node_count, np.uint8),
        np.zeros(2 * node_count, np.bool_),
        np.array([0, rows.stop.max(initial=0)], np.int64),
        limits or no_limits(node_count),
    )
    scratch = _Tally(
        np.zeros(2 * node_count), np.full(2 * node_count, np.inf), empty_indices(node_count + 1)
    )
    merges = Merges(empty_indices(node_count), empty_indices(node_count), np.empty(node_count))
    indexes = new_indexes(len(rows.neighbours) if rule == GAIN else 0, node_count)
    is_done = not node_count
    _find_all_partners(groups, node_count)
    while not is_done:
        report("Merging", groups.counts[_MERGED] / node_count)
        if len(rows.neighbours) - groups.counts[_USED] < 2 * node_count:
            unmerged = np.flatnonzero(groups.capacity)
            _compact_rows(groups, unmerged[np.argsort(groups.rows.start[unmerged])])
        is_done = _merge_some(groups, scratch, indexes, merges)
    report("Merging", 1.0)
    return Merges(*(column[: groups.counts[_MERGED]] for column in merges))  # type: ignore[arg-type]


@kernel
def _find_all_partners(groups: Groups, node_count: int) -> None:
    for node in range(node_count):
        best, groups.partner[node] = _scan_row(groups, np.uint32(node), is_merged=False)
        set_priority(groups.scores, node, best)


@kernel
def _merge_some(groups: Groups, scratch: _Tally, indexes: RowIndexes, merges: Merges) -> bool:
    """Merge until done, or until Python must report or make space. Return whether it is done."""
    counts, node_count, steps = groups.counts, merges.scores.size, 0
    last_used = groups.rows.neighbours.size - 2 * node_count
    while steps < _STEPS_BETWEEN_REPORTS and counts[_USED] <= last_used:
        group, score = winner(groups.scores), best_priority(groups.scores)
        partner = groups.partner[group]
        # Without a merge, a row that is due for an index is combined with its member's empty one.
        first, second = group, groups.member[group]
        if score == ABSENT or groups.parent[partner] == partner:
            if groups.limits.lightest.size:
                group, partner, score = _or_lightest_pair(groups, group, partner, score)
            merge = counts[_MERGED]
            if score == ABSENT or merge >= groups.limits.max_merges:
                return True
            merges.firsts[merge] = groups.member[group]
            merges.seconds[merge] = groups.member[partner]
            merges.scores[merge] = score
            counts[_MERGED] += 1
            first, second, group = group, partner, np.uint32(node_count + merge)
            steps += _unite(groups, indexes, first, second, group)
        is_due = groups.scans[group] >= _SCANS_BEFORE_INDEX
        if not groups.is_indexed[group] and (is_due or first != group):
            _combine_rows(groups, scratch, first, second, group, is_due)
            if is_due and _length(groups, group) >= MIN_LONG_ROW:
                index_row(groups, indexes, group)
                steps += _length(groups, group)
            elif is_due:
                groups.scans[group] = 0
        if groups.is_indexed[group]:
            score, groups.partner[group] = best_in_row(groups, indexes, group)
            steps += _STEPS_PER_INDEXED_SEARCH
        else:
            length, is_merged = _length(groups, group), group >= node_count
            score, groups.partner[group] = _scan_row(groups, group, is_merged)
            groups.scans[group] += groups.rule == GAIN and is_merged and length >= MIN_LONG_ROW
            steps += length + _STEPS_PER_SEARCH
        set_priority(groups.scores, group, score)
    return False


@inlined
def _or_lightest_pair(
    groups: Groups, group: Any, partner: Any, gain: float
) -> tuple[Any, Any, float]:
    """Return the given pair and its gain, unless the two lightest groups gain more."""
    rows = groups.rows
    first, second = lightest_pair(groups.limits)
    if second == NO_INDEX:
        return group, partner, gain
    light_gain = -expected_weight(groups.mass[first] * groups.resolution, groups.mass[second])
    if light_gain > gain:
        # A negative edge may join the two. With any other edge, `gain` would be at least as high.
        for entry in range(rows.start[first], rows.stop[first]):
            if find_root(groups.parent, rows.neighbours[entry]) == second:
                light_gain += rows.values[entry]
    return (first, second, light_gain) if light_gain > gain else (group, partner, gain)


@inlined
def _length(groups: Groups, group: Any) -> Any:
    return np.int64(groups.rows.stop[group] - groups.rows.start[group])


@inlined
def _scan_row(groups: Groups, group: np.uint32, is_merged: Any) -> tuple[float, Any]:
    """Return the best score of the pairs that a group scores, and the partner in that pair."""
    rows, mass = groups.rows, groups.mass[group] * groups.resolution
    best, partner, length = ABSENT, NO_INDEX, rows.stop[group] - rows.start[group]
    for entry in range(rows.start[group], rows.stop[group]):
        other, score = rows.neighbours[entry], rows.values[entry]
        if groups.rule == GAIN:
            score -= expected_weight(mass, groups.mass[other])
        elif groups.rule == AVERAGE:
            score /= expected_weight(mass, groups.mass[other])
        if (
            score > best
            and groups.parent[other] == other
            and (is_merged or (length, group) < (rows.stop[other] - rows.start[other], other))
            and can_merge(groups.limits, group, other)
        ):
            best, partner = score, other
    return best, partner


@inlined
def _unite(groups: Groups, indexes: RowIndexes, first: Any, second: Any, merged: Any) -> Any:
    """Unite two groups, and their rows too if one can absorb the other. Return the steps taken."""
    is_first_longer = _length(groups, first) >= _length(groups, second)
    large, small = (first, second) if is_first_longer else (second, first)
    groups.parent[first] = groups.parent[second] = merged
    groups.member[merged] = groups.member[large]
    groups.mass[merged] = groups.mass[first] + groups.mass[second]
    set_priority(groups.scores, first, ABSENT)
    set_priority(groups.scores, second, ABSENT)
    record_merge(groups.limits, first, second, merged, groups.mass[merged])
    steps = _length(groups, small)
    if groups.rule == GAIN:
        redirect_entries(groups, indexes, small, merged)
        if _MIN_LENGTH_RATIO * _length(groups, small) <= _length(groups, large):
            groups.scans[merged] = groups.scans[large]
            if can_absorb(groups, large, small):
                absorb_row(groups, indexes, large, small, merged)
                _free_rows(groups, first, second)
    return steps


@inlined
def _free_rows(groups: Groups, first: Any, second: Any) -> None:
    for side in (first, second):
        groups.capacity[side], groups.rows.stop[side] = 0, groups.rows.start[side]


@inlined
def _combine_rows(
    groups: Groups, scratch: _Tally, first: Any, second: Any, merged: Any, needs_room: Any
) -> None:
    """Write the combined row of two groups, over one of theirs if it fits there."""
    rows, seen_count = groups.rows, 0
    for side in (first, second):
        for entry in range(rows.start[side], rows.stop[side]):
            listed, value = rows.neighbours[entry], rows.values[entry]
            other = find_root(groups.parent, listed)
            if other != merged:
                if groups.rule == COMPLETE:
                    scratch.minimum[other] = min(scratch.minimum[other], value)
                    value = expected_weight(groups.mass[side], groups.mass[listed])
                seen_count = tally(scratch.total, scratch.seen, seen_count, other, value)

    larger = first if groups.capacity[first] >= groups.capacity[second] else second
    end, capacity = rows.start[larger], groups.capacity[larger]
    with_room = np.uint32(seen_count + seen_count // 4)
    if seen_count + needs_room * (seen_count // 8) > capacity:
        end, capacity = np.uint32(groups.counts[_USED]), with_room
        groups.counts[_USED] += capacity
    elif needs_room:  # an index takes time in proportion to the capacity
        capacity = min(capacity, with_room)
    _free_rows(groups, first, second)
    rows.start[merged], groups.capacity[merged] = end, capacity
    for other in scratch.seen[:seen_count]:
        value, is_linked = scratch.total[other], True
        scratch.total[other] = 0.0
        if groups.rule == COMPLETE:
            is_linked = value == expected_weight(groups.mass[merged], groups.mass[other])
            value, scratch.minimum[other] = scratch.minimum[other], np.inf
        # COMPLETE keeps the entry only if all pairs of nodes are linked, or else overwrites it.
        rows.neighbours[end], rows.values[end] = other, value
        end = np.uint32(end + is_linked)
    rows.stop[merged] = end


@kernel
def _compact_rows(groups: Groups, in_order: Integers) -> None:
    """Move the rows to the front of their arrays. The groups come in the order of their rows."""
    rows, used = groups.rows, 0
    for group in in_order:
        start, stop = rows.start[group], rows.stop[group]
        # An index is lost, but its row keeps the room that the next one needs.
        if groups.scans[group] < _SCANS_BEFORE_INDEX:
            groups.capacity[group] = stop - start
        rows.start[group], groups.is_indexed[group] = used, False
        for entry in range(start, stop):
            rows.neighbours[used], rows.values[used] = rows.neighbours[entry], rows.values[entry]
            used += 1
        rows.stop[group] = used
        used = int(np.int64(rows.start[group]) + np.int64(groups.capacity[group]))
    groups.counts[_USED] = used
