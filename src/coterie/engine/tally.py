"""Sum edge weights by label, for one node or one group of nodes at a time."""

from typing import Any, NamedTuple

import numpy as np

from coterie.core.adjacency import weight_of
from coterie.engine.gather import Block
from coterie.runtime.arrays import Indices, Numbers
from coterie.runtime.intrinsics import add_and_tell_if_first, leading_zeros
from coterie.runtime.jit import compilable, inlined

# Each label has a slot of its own if those slots fit in this many bytes. More would outgrow the
# processor's caches and take memory for every thread, so the labels are then hashed into a table
# whose size follows the row's.
MAX_DIRECT_BYTES = 2**21
# A hash table has at least this many slots for each entry, and in all if there is room for them, so
# that few labels collide.
_SLOTS_PER_ENTRY, _MIN_HASHED_SLOTS = 4, 2048
# With fewer labels than this, most entries have the row's own. Additions to one slot wait for each
# other, so those are then summed apart.
_FEW_LABELS = 1024
# Fibonacci hashing: 2 ** 32 divided by the golden ratio.
_HASH_FACTOR = 0x9E3779B1
# This keeps the rows of two workers out of each other's cache lines.
_PADDING = 16


class Tallies(NamedTuple):
    """Scratch space for summing weights by label: a row for each worker, or one worker's rows.

    Attributes:
        direct_labels: A label below this power of two is its own slot. The hash table's slots come
            after those.
        weight: The sum in each slot, which is all zeros between tallies. A sum that cancels is
            stored as -0.0; see `add_and_tell_if_first` in `runtime.intrinsics`.
        key: For each slot of the hash table, its label plus 1, or 0 if it is free.
        seen_slots: The slots that are in use, in the order in which they were seen.
    """

    direct_labels: np.uint32
    weight: Numbers
    key: Indices
    seen_slots: Indices


@compilable
def new_tallies(workers: int, weights: Numbers, label_count: int, max_entries: int) -> Tallies:
    """Return tallies for rows of at most `max_entries` labels, most of them below `label_count`."""
    direct_labels = _power_of_two_above(label_count)
    if direct_labels * weights.itemsize > MAX_DIRECT_BYTES:
        direct_labels = 0
    min_slots = min(label_count, _MIN_HASHED_SLOTS - 1)
    hashed_slots = _power_of_two_above(max(_SLOTS_PER_ENTRY * max_entries, min_slots, 1))
    return Tallies(
        np.uint32(direct_labels),
        np.zeros((workers, direct_labels + hashed_slots + _PADDING), weights.dtype),
        np.zeros((workers, hashed_slots + _PADDING), np.uint32),
        np.empty((workers, max_entries + _PADDING), np.uint32),
    )


@compilable
def _power_of_two_above(number: int) -> int:
    power = 1
    while power <= number:
        power *= 2
    return power


@inlined
def tallies_of(tallies: Tallies, worker: int) -> Tallies:
    """Return one worker's rows."""
    return Tallies(
        tallies.direct_labels,
        tallies.weight[worker],
        tallies.key[worker],
        tallies.seen_slots[worker],
    )


@inlined
def open_tally(tallies: Tallies, max_entries: Any, own_label: Any) -> tuple[np.uint32, np.uint32]:
    """Begin a tally, and return the bits of its hash table's size and the slot of `own_label`.

    That label's weight is summed like the others, but its slot is never listed as seen.
    """
    min_slots = min(tallies.key.size - _PADDING, _MIN_HASHED_SLOTS) - 1
    slots = max(_SLOTS_PER_ENTRY * int(np.int64(max_entries)), min_slots)
    hash_bits = np.uint32(64 - leading_zeros(np.uint64(slots)))
    own_slot = _slot_of(tallies, hash_bits, own_label)
    tallies.weight[own_slot] = _mark(tallies.weight[own_slot])
    return hash_bits, own_slot


@inlined
def take_own(tallies: Tallies, own_slot: Any) -> float:
    """Return the weight of the label that `open_tally` was given, and clear its slot."""
    _, weight = take(tallies, own_slot)
    return np.float64(weight) - _mark(weight)


@inlined
def _mark(example: Any) -> float:
    """Return a weight that makes a slot count as seen, and that can be subtracted exactly."""
    return -0.0 if isinstance(example, float) else 1.0


@inlined
def tally_rows(
    tallies: Tallies,
    hash_bits: np.uint32,
    own_slot: np.uint32,
    seen_count: int,
    block: Block,
    label_bound: Any,
    first_row: Any,
    last_row: Any,
) -> int:
    """Add some rows of a block, whose labels this overwrites. Return the count of slots seen."""
    first, last = block.offsets[np.uint32(first_row)], block.offsets[np.uint32(last_row)]
    if label_bound >= tallies.direct_labels:
        for entry in range(first, last):
            block.labels[entry] = _slot_of(tallies, hash_bits, block.labels[entry])
    elif label_bound < _FEW_LABELS:
        last = _take_out_own(tallies, own_slot, block, first, last)
    # With a loop of its own for one shared weight, all that each loop needs fits in registers.
    sums, seen_slots, slots = tallies.weight, tallies.seen_slots, block.labels[first:last]
    if block.weight_step:
        weights = block.weights[first:last]
        for entry in range(np.uint32(slots.size)):
            seen_count = tally(sums, seen_slots, seen_count, slots[entry], weights[entry])
    else:
        weight = block.weights[0]
        for slot in slots:
            seen_count = tally(sums, seen_slots, seen_count, slot, weight)
    return seen_count


@inlined
def _take_out_own(
    tallies: Tallies, own_slot: np.uint32, block: Block, first: Any, last: Any
) -> np.uint32:
    """Add up the entries of the own slot, close the gaps, and return where the others end."""
    zero, end = block.weights.dtype.type(0), np.uint32(first)
    total = zero + zero
    for entry in range(first, last):
        slot, weight = block.labels[entry], weight_of(block, entry)
        block.labels[end] = slot
        if block.weight_step:
            block.weights[end] = weight
        total, end = (
            total + weight * (slot == own_slot),
            np.uint32(end + (slot != own_slot)),
        )
    add_and_tell_if_first(tallies.weight, own_slot, total)
    return end


@inlined
def _slot_of(tallies: Tallies, hash_bits: np.uint32, label: Any) -> np.uint32:
    """Return a label's slot, claiming one if need be. `take` frees it again."""
    if label < tallies.direct_labels:
        return np.uint32(label)
    key = np.uint32(label + 1)
    place = np.uint32(np.uint32(key * np.uint32(_HASH_FACTOR)) >> np.uint32(32 - hash_bits))
    # One test for "neither free nor ours", because it is nearly always false and so predictable.
    while min(tallies.key[place], np.uint32(tallies.key[place] ^ key)):
        place = np.uint32((place + 1) & ((1 << hash_bits) - 1))
    tallies.key[place] = key
    return np.uint32(tallies.direct_labels + place)


@inlined
def take(tallies: Tallies, slot: Any) -> tuple[np.uint32, Any]:
    """Return a slot's label and weight, and clear the slot."""
    weight, tallies.weight[slot] = tallies.weight[slot], 0
    if slot < tallies.direct_labels:
        return np.uint32(slot), weight
    place = np.uint32(slot - tallies.direct_labels)
    key, tallies.key[place] = tallies.key[place], 0
    return np.uint32(key - 1), weight


@inlined
def tally(
    weight_to: Numbers, seen_labels: Indices, seen_count: int, label: Any, weight: float
) -> int:
    """Add weight to a label or slot, and return the updated number of distinct ones seen."""
    # Always storing the label, and counting it only if new, spares an unpredictable branch.
    seen_labels[np.uint32(seen_count)] = label
    return seen_count + add_and_tell_if_first(weight_to, label, weight)
