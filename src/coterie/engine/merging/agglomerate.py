"""Merge the best pair of linked groups, again and again.

Each pair is scored by only one of its groups: the one formed later, or of two single nodes the one
with the shorter row. A group remembers its best partner, and a tournament holds the groups by that
score. A merge therefore writes only the merged group's row. Any other group finds out that its
partner is gone when it wins the tournament, and only then looks for a new one.
"""

from typing import Any, NamedTuple

import numpy as np

from coterie.engine.level import expected_weight
from coterie.engine.tally import tally
from coterie.engine.merging.limits import (
    MergeLimits,
    can_merge,
    lightest_pair,
    no_limits,
    record_merge,
)
from coterie.engine.merging.long_row import (
    BLOCK_SIZE,
    RowIndex,
    add_to_row,
    best_in_row,
    index_row,
    mass_lower_bound,
    new_index,
)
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
# The positions in `_Groups.counts`: the merges so far, and the entries of the rows in use.
_MERGED, _USED = 0, 1
# The kernel returns to Python after about this much work, for progress and Ctrl-C. A step is one
# entry of a row, and the fixed costs of the two operations are counted in steps too.
_STEPS_BETWEEN_REPORTS = 30_000_000
_STEPS_PER_SEARCH, _STEPS_PER_ABSORPTION = 20, 200
# A shorter row is quicker to rewrite than to index.
_MIN_LONG_ROW = 4 * BLOCK_SIZE


class Rows(NamedTuple):
    """Symmetric rows, which merging overwrites. The arrays have the length from `row_capacity`.

    The values must be positive, except with GAIN.
    """

    start: Indices
    stop: Indices
    neighbours: Indices
    values: Floats


class Merges(NamedTuple):
    """For each merge in order: a node of each of the two groups, and the pair's score."""

    firsts: Indices
    seconds: Indices
    scores: Floats


class _Groups(NamedTuple):
    """The state of merging. As in a linkage matrix, merge i forms the group `node_count + i`."""

    rule: int
    resolution: float
    # A row may name groups that have since merged. `parent` leads to the groups they are now in.
    rows: Rows
    # How long each group's row can grow where it lies.
    capacity: Indices
    parent: Indices
    # One node of each group.
    member: Indices
    # With GAIN, the mass as in a `Level`. With the other rules, the number of nodes.
    mass: Numbers
    # Each group's best partner, and a tournament of the groups by their score with that partner.
    partner: Indices
    scores: Floats
    # At _MERGED and _USED.
    counts: Integers
    limits: MergeLimits


class _Tally(NamedTuple):
    """Scratch space to combine two rows, by neighbouring group."""

    # The sum of the values. With COMPLETE, the number of linked pairs of nodes.
    total: Floats
    # The lowest value, for COMPLETE.
    minimum: Floats
    seen: Indices


def row_capacity(entry_count: int, node_count: int) -> int:
    """Return the length of `neighbours` and `values` that rows with this many entries need."""
    return entry_count + entry_count // 8 + 2 * node_count


def agglomerate(
    rows: Rows,
    rule: int,
    mass: Numbers,
    resolution: float,
    report: ProgressCallback,
    limits: MergeLimits | None = None,
) -> Merges:
    """Merge until no two groups are linked, or until the limits allow no more merges."""
    node_count = len(mass)

    def for_all_groups(values: Numbers) -> Numbers:
        return np.append(values, np.zeros_like(values))

    groups = _Groups(
        rule,
        resolution,
        rows._replace(start=for_all_groups(rows.start), stop=for_all_groups(rows.stop)),
        for_all_groups(rows.stop - rows.start),
        identity(2 * node_count),
        identity(2 * node_count),
        for_all_groups(mass),
        empty_indices(2 * node_count),
        new_tournament(2 * node_count),
        np.array([0, rows.stop.max(initial=0)], np.int64),
        limits or no_limits(node_count),
    )
    scratch = _Tally(
        np.zeros(2 * node_count), np.full(2 * node_count, np.inf), empty_indices(node_count + 1)
    )
    merges = Merges(empty_indices(node_count), empty_indices(node_count), np.empty(node_count))
    index, is_done = new_index(node_count), not node_count
    _find_all_partners(groups, node_count)
    while not is_done:
        report("Merging", groups.counts[_MERGED] / node_count)
        if len(rows.neighbours) - groups.counts[_USED] < 2 * node_count:
            unmerged = np.flatnonzero(groups.capacity)
            _compact_rows(groups, unmerged[np.argsort(groups.rows.start[unmerged])])
        is_done = _merge_some(groups, scratch, index, merges)
    report("Merging", 1.0)
    return Merges(*(column[: groups.counts[_MERGED]] for column in merges))  # type: ignore[arg-type]


@kernel
def _find_all_partners(groups: _Groups, node_count: int) -> None:
    for node in range(node_count):
        _find_partner(groups, np.uint32(node), is_merged=False)


@kernel
def _merge_some(groups: _Groups, scratch: _Tally, index: RowIndex, merges: Merges) -> bool:
    """Merge until done, or until Python must report or make space. Return whether it is done."""
    rows, counts, node_count, steps = groups.rows, groups.counts, merges.scores.size, 0
    last_used = rows.neighbours.size - 2 * node_count
    # The group that the latest merge formed, whether `index` describes that group's row, and how
    # much the group has grown since the row was indexed.
    latest, is_indexed, growth = NO_INDEX, False, 0.0
    while steps < _STEPS_BETWEEN_REPORTS and counts[_USED] <= last_used:
        group, score = winner(groups.scores), best_priority(groups.scores)
        partner = groups.partner[group]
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
            wins_again, latest = group == latest, np.uint32(node_count + merge)
            if wins_again and _can_absorb(groups, group, partner):
                if not is_indexed:
                    index_row(index, rows.neighbours[rows.start[group] : rows.stop[group]])
                    is_indexed, growth = True, 0.0
                growth += mass_lower_bound(groups.mass[partner]) * groups.resolution
                _absorb(groups, index, group, partner, latest, growth)
                length = int(np.int64(rows.stop[latest] - rows.start[latest]))
                steps += length // BLOCK_SIZE + _STEPS_PER_ABSORPTION
                continue
            _merge(groups, scratch, group, partner, latest)
            group, is_indexed = latest, False
        _find_partner(groups, group, group >= node_count)
        steps += int(np.int64(rows.stop[group] - rows.start[group])) + _STEPS_PER_SEARCH
    return False


@inlined
def _or_lightest_pair(
    groups: _Groups, group: Any, partner: Any, gain: float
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
def _find_partner(groups: _Groups, group: np.uint32, is_merged: Any) -> None:
    """Find the best of the pairs that a group scores, and enter the group in the tournament."""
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
    groups.partner[group] = partner
    set_priority(groups.scores, group, best)


@inlined
def _unite(groups: _Groups, first: np.uint32, second: np.uint32, merged: np.uint32) -> None:
    groups.parent[first] = groups.parent[second] = merged
    groups.member[merged] = groups.member[first]
    groups.mass[merged] = groups.mass[first] + groups.mass[second]
    set_priority(groups.scores, first, ABSENT)
    set_priority(groups.scores, second, ABSENT)
    record_merge(groups.limits, first, second, merged, groups.mass[merged])


@inlined
def _can_absorb(groups: _Groups, large: np.uint32, small: np.uint32) -> bool:
    """Tell whether one group has a long row, with the capacity to take in the other's."""
    rows = groups.rows
    length, added = rows.stop[large] - rows.start[large], rows.stop[small] - rows.start[small]
    return bool(
        groups.rule == GAIN
        and _MIN_LONG_ROW <= length <= np.int64(groups.capacity[large]) - np.int64(added)
    )


@inlined
def _absorb(
    groups: _Groups,
    index: RowIndex,
    large: np.uint32,
    small: np.uint32,
    merged: np.uint32,
    growth: float,
) -> None:
    """Add the small group's row to the large group's in place, and find the union's partner."""
    rows, start = groups.rows, groups.rows.start[large]
    _unite(groups, large, small, merged)
    neighbours, values, length = (
        rows.neighbours[start:],
        rows.values[start:],
        int(np.int64(rows.stop[large] - start)),
    )
    for entry in range(rows.start[small], rows.stop[small]):
        other = find_root(groups.parent, rows.neighbours[entry])
        if other != merged:
            length = add_to_row(index, neighbours, values, length, other, rows.values[entry])
    rows.start[merged], rows.stop[merged] = start, np.int64(start) + length
    groups.capacity[merged] = groups.capacity[large]
    groups.capacity[large] = groups.capacity[small] = 0
    mass = groups.mass[merged] * groups.resolution
    best, groups.partner[merged] = best_in_row(
        index,
        neighbours[:length],
        values,
        groups.parent,
        groups.mass,
        mass,
        growth,
        groups.limits,
        merged,
    )
    set_priority(groups.scores, merged, best)


@inlined
def _merge(
    groups: _Groups, scratch: _Tally, first: np.uint32, second: np.uint32, merged: np.uint32
) -> None:
    """Unite two groups and write their combined row, over one of theirs if it fits there."""
    rows, seen_count = groups.rows, 0
    _unite(groups, first, second, merged)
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
    if seen_count > capacity:
        end, capacity = np.uint32(groups.counts[_USED]), np.uint32(seen_count + seen_count // 4)
        groups.counts[_USED] += capacity
    groups.capacity[first] = groups.capacity[second] = 0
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
def _compact_rows(groups: _Groups, in_order: Integers) -> None:
    """Move the rows to the front of their arrays. The groups come in the order of their rows."""
    rows, used = groups.rows, 0
    for group in in_order:
        start, stop = rows.start[group], rows.stop[group]
        rows.start[group], groups.capacity[group] = used, stop - start
        for entry in range(start, stop):
            rows.neighbours[used], rows.values[used] = rows.neighbours[entry], rows.values[entry]
            used += 1
        rows.stop[group] = used
    groups.counts[_USED] = used
