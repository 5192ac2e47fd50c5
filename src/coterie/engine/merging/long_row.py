"""Indexes of long rows, for hubs that take part in merge after merge.

Rewriting and scanning a hub's row at each merge would be quadratic. Instead the row changes in
place. A hash table finds a neighbour's entry, and a kinetic tournament finds the best gain.

The gain of each entry falls in proportion to the hub's growth, so each match of the tournament can
tell how much the hub must grow before the loser could catch up. Only then is it played again. A
neighbour's own growth only lowers its gain, so that can wait until its entry wins.

With negative weights, growth can also raise a gain, and the partner that is found may not be the
very best.
"""

from typing import Any, NamedTuple

import numpy as np

from coterie.engine.level import expected_weight
from coterie.engine.merging.groups import Groups
from coterie.engine.merging.limits import can_merge
from coterie.runtime.arrays import NO_INDEX, Floats, Indices, empty_indices
from coterie.runtime.grouping import find_root
from coterie.runtime.jit import inlined
from coterie.runtime.tournament import ABSENT

# A shorter row is quicker to scan than to index.
MIN_LONG_ROW = 128
# The number of entries that meet in each of the tournament's first matches.
_BLOCK_SIZE = 16
# A row has room for one match for this many entries, and for this many slots for each entry.
_ENTRIES_PER_MATCH, _SLOTS_PER_ENTRY = 6, 2
_EXPIRED = -np.inf
# Fibonacci hashing multiplies by 2**32 over the golden ratio.
_HASH_FACTOR = 0x9E3779B9


class RowIndexes(NamedTuple):
    """The indexes of all rows. Each lies at a place that follows from its row's start."""

    # Hash tables that lead from a neighbour's `member` to its entry.
    slots: Indices
    # The entry that won each match. Match 1 is a row's final, and match i follows 2i and 2i + 1.
    winner: Indices
    # For each match, the growth up to which it and all the matches before it stand.
    expiry: Floats
    # By `member`, the two `_parts` of the mass that a group has absorbed, times the resolution.
    growth: Floats


def new_indexes(entry_count: int, node_count: int) -> RowIndexes:
    """Return room to index any of the rows in arrays of this length."""
    match_count = entry_count // _ENTRIES_PER_MATCH + 1
    return RowIndexes(
        empty_indices(_SLOTS_PER_ENTRY * entry_count),
        empty_indices(match_count),
        np.empty((match_count, 2)),
        np.zeros((node_count, 2)),
    )


@inlined
def index_row(groups: Groups, indexes: RowIndexes, group: Any) -> None:
    """Index a row that names each neighbour once, by its present number."""
    rows = groups.rows
    start, capacity = np.int64(rows.start[group]), np.int64(groups.capacity[group])
    for slot in range(_SLOTS_PER_ENTRY * start, _SLOTS_PER_ENTRY * (start + capacity)):
        indexes.slots[slot] = NO_INDEX
    for entry in range(rows.start[group], rows.stop[group]):
        indexes.slots[_slot_of(groups, indexes, group, rows.neighbours[entry])] = entry
    offset, block_count = _tournament_of(groups, group)
    for match in range(1, 2 * block_count):
        indexes.expiry[offset + match, 0] = _EXPIRED
    groups.is_indexed[group] = True


@inlined
def absorb_row(groups: Groups, indexes: RowIndexes, large: Any, small: Any, merged: Any) -> None:
    """Give the union the large group's indexed row, which has room, and add the small group's."""
    rows = groups.rows
    rows.start[merged], rows.stop[merged] = rows.start[large], rows.stop[large]
    groups.capacity[merged], groups.is_indexed[merged] = groups.capacity[large], True
    for entry in range(rows.start[small], rows.stop[small]):
        other = find_root(groups.parent, rows.neighbours[entry])
        if other != merged:
            _add_to_row(groups, indexes, merged, other, rows.values[entry])
    outgoing, incoming = _parts(groups.mass[small] * groups.resolution)
    indexes.growth[groups.member[merged], 0] += outgoing
    indexes.growth[groups.member[merged], 1] += incoming


@inlined
def redirect_entries(groups: Groups, indexes: RowIndexes, small: Any, merged: Any) -> None:
    """In the indexed rows of a group's neighbours, move its value to the entry of its union."""
    rows = groups.rows
    for position in range(rows.start[small], rows.stop[small]):
        hub = find_root(groups.parent, rows.neighbours[position])
        if not groups.is_indexed[hub]:
            continue
        entry = indexes.slots[_slot_of(groups, indexes, hub, small)]
        if _room(groups, hub) == 0:
            groups.is_indexed[hub] = False
        elif entry != NO_INDEX:
            # An entry that leads back to its own group counts for nothing.
            rows.neighbours[entry] = groups.member[hub]
            _expire(groups, indexes, hub, entry)
            _add_to_row(groups, indexes, hub, merged, rows.values[entry])


@inlined
def can_absorb(groups: Groups, large: Any, small: Any) -> bool:
    """Tell whether one group has an indexed row, with the room to take in the other's."""
    added = np.int64(groups.rows.stop[small] - groups.rows.start[small])
    return bool(groups.is_indexed[large] and added <= _room(groups, large))


@inlined
def best_in_row(groups: Groups, indexes: RowIndexes, group: Any) -> tuple[float, Any]:
    """Return the best gain in an indexed row, and the first partner with that gain."""
    offset, _ = _tournament_of(groups, group)
    while True:
        _replay_expired(groups, indexes, group)
        entry = indexes.winner[offset + 1]
        if entry == NO_INDEX:
            return ABSENT, NO_INDEX
        other = groups.rows.neighbours[entry]
        if groups.parent[other] == other and can_merge(groups.limits, group, other):
            return _gain(groups, group, entry), other
        _expire(groups, indexes, group, entry)


@inlined
def _parts(mass: Any) -> tuple[float, float]:
    """Return the outgoing and the incoming part of a mass. A real mass is equal to both.

    Two masses expect the mean of the two products of one's outgoing and the other's incoming part.
    """
    return mass.real + mass.imag, mass.real - mass.imag


@inlined
def _gain(groups: Groups, group: Any, entry: Any) -> Any:
    mass, other = groups.mass[group] * groups.resolution, groups.rows.neighbours[entry]
    return groups.rows.values[entry] - expected_weight(mass, groups.mass[other])


@inlined
def _room(groups: Groups, group: Any) -> Any:
    length = np.int64(groups.rows.stop[group] - groups.rows.start[group])
    return np.int64(groups.capacity[group]) - length


@inlined
def _tournament_of(groups: Groups, group: Any) -> tuple[Any, Any]:
    """Return the offset of a row's matches, and its number of blocks."""
    start, capacity = np.int64(groups.rows.start[group]), np.int64(groups.capacity[group])
    return start // _ENTRIES_PER_MATCH, (capacity + _BLOCK_SIZE - 1) // _BLOCK_SIZE


@inlined
def _slot_of(groups: Groups, indexes: RowIndexes, group: Any, other: Any) -> Any:
    """Return the slot that holds a neighbour's entry, or else the empty one that is to hold it."""
    first = _SLOTS_PER_ENTRY * np.int64(groups.rows.start[group])
    count, key = _SLOTS_PER_ENTRY * np.int64(groups.capacity[group]), groups.member[other]
    hashed = np.uint64(np.uint32(np.uint64(key) * np.uint64(_HASH_FACTOR)))
    slot = first + np.int64(hashed * np.uint64(count) >> np.uint64(32))
    while True:
        entry = indexes.slots[slot]
        if entry == NO_INDEX or groups.member[groups.rows.neighbours[entry]] == key:
            return slot
        slot = slot + 1 if slot + 1 < first + count else first


@inlined
def _add_to_row(groups: Groups, indexes: RowIndexes, group: Any, other: Any, value: float) -> None:
    """Add a value to a neighbour's entry, which is appended if there is none."""
    rows, slot = groups.rows, _slot_of(groups, indexes, group, other)
    entry = indexes.slots[slot]
    if entry == NO_INDEX:
        entry = indexes.slots[slot] = rows.stop[group]
        rows.values[entry] = 0.0
        rows.stop[group] += 1
    rows.neighbours[entry] = other
    rows.values[entry] += value
    _expire(groups, indexes, group, entry)


@inlined
def _expire(groups: Groups, indexes: RowIndexes, group: Any, entry: Any) -> None:
    """Mark the matches from an entry's block to the final, so that they are played again."""
    offset, block_count = _tournament_of(groups, group)
    match = block_count + np.int64(entry - groups.rows.start[group]) // _BLOCK_SIZE
    while match and indexes.expiry[offset + match, 0] != _EXPIRED:
        indexes.expiry[offset + match, 0] = _EXPIRED
        match //= 2


@inlined
def _replay_expired(groups: Groups, indexes: RowIndexes, group: Any) -> None:
    """Play each expired match of a row again, after the two that lead to it."""
    rows, expiry, key = groups.rows, indexes.expiry, groups.member[group]
    offset, block_count = _tournament_of(groups, group)
    growth, match = (indexes.growth[key, 0], indexes.growth[key, 1]), 1
    while match:
        left = offset + 2 * match
        if match >= block_count:
            first = np.int64(rows.start[group]) + (match - block_count) * _BLOCK_SIZE
            winner, lead = _play_block(groups, group, first)
            until = growth[0] + lead[0], growth[1] + lead[1]
        elif expiry[left, 0] < growth[0] or expiry[left, 1] < growth[1]:
            match = 2 * match
            continue
        elif expiry[left + 1, 0] < growth[0] or expiry[left + 1, 1] < growth[1]:
            match = 2 * match + 1
            continue
        else:
            winner, lead = _play_pair(groups, group, indexes.winner[left], indexes.winner[left + 1])
            until = (
                min(growth[0] + lead[0], expiry[left, 0], expiry[left + 1, 0]),
                min(growth[1] + lead[1], expiry[left, 1], expiry[left + 1, 1]),
            )
        indexes.winner[offset + match] = winner
        expiry[offset + match, 0], expiry[offset + match, 1] = until
        match //= 2


@inlined
def _play_block(groups: Groups, group: Any, first: Any) -> tuple[Any, tuple[float, float]]:
    """Bring a block's neighbours up to date, and return its best entry and that entry's `_lead`."""
    rows, winner, best = groups.rows, NO_INDEX, ABSENT
    stop = min(first + _BLOCK_SIZE, np.int64(rows.stop[group]))
    playing = 0  # a bit for each entry that can merge
    for entry in range(first, stop):
        other = find_root(groups.parent, rows.neighbours[entry])
        rows.neighbours[entry] = groups.member[group] if other == group else other
        if other != group and can_merge(groups.limits, group, other):
            playing |= 1 << (entry - first)
            gain = _gain(groups, group, entry)
            if gain > best:
                winner, best = np.uint32(entry), gain
    outgoing = incoming = np.inf
    for entry in range(first, stop):
        if winner != NO_INDEX and playing >> (entry - first) & 1:
            lead = _lead(groups, winner, entry, best - _gain(groups, group, entry))
            outgoing, incoming = min(outgoing, lead[0]), min(incoming, lead[1])
    return winner, (outgoing, incoming)


@inlined
def _play_pair(groups: Groups, group: Any, one: Any, other: Any) -> tuple[Any, tuple[float, float]]:
    """Return the better of two entries and its `_lead`. Either may be `NO_INDEX`."""
    winner, loser = min(one, other), max(one, other)
    if loser == NO_INDEX:
        return winner, (np.inf, np.inf)
    margin = _gain(groups, group, winner) - _gain(groups, group, loser)
    if margin < 0:
        winner, loser = loser, winner
    return winner, _lead(groups, winner, loser, abs(margin))


@inlined
def _lead(groups: Groups, winner: Any, loser: Any, margin: float) -> tuple[float, float]:
    """Return how much each part of the row's own mass can grow before the loser may catch up."""
    neighbours = groups.rows.neighbours
    outgoing, incoming = _parts(groups.mass[neighbours[winner]] - groups.mass[neighbours[loser]])
    return (
        margin / incoming if incoming > 0 else np.inf,
        margin / outgoing if outgoing > 0 else np.inf,
    )
