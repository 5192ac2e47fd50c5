"""Counting sorts, renumbering and sums over label arrays, and union-find."""

from typing import Any, NamedTuple

import numpy as np

from coterie.runtime.arrays import NO_INDEX, Indices, Numbers, empty_indices
from coterie.runtime.jit import compilable, inlined, kernel


class Groups(NamedTuple):
    """Items sorted by label: those of label g are `members[offsets[g]:offsets[g + 1]]`."""

    offsets: Indices
    members: Indices


def group_by(labels: Indices, label_count: int, items: Indices) -> Groups:
    """Group `items`, a permutation of the positions in `labels`, by label. The sort is stable."""
    groups = Groups(np.zeros(label_count + 1, np.uint32), empty_indices(len(items)))
    _group_by(labels, items, groups)
    return groups


def sort_descending(values: Numbers, items: Indices) -> Indices:
    """Sort `items`, a permutation of the positions in `values`, by descending value.

    The values are whole numbers from 0. The sort is stable.
    """
    highest = int(values.max(initial=0))
    # A counting sort needs a counter for each possible value, so it only suits small values.
    if highest > 16 * len(items):
        return items[np.argsort(highest - values[items], kind="stable")]
    return group_by((highest - values).astype(np.uint32, copy=False), highest + 1, items).members


@compilable
def renumber(labels: Indices, bound: int) -> int:
    """Number labels below `bound` 0, 1, ... by first appearance, in place; return their count."""
    return _renumber(labels, empty_indices(bound))


def intersect_labels(labels: Indices, others: Indices) -> int:
    """Overwrite `labels` with the intersection of two partitions, and return its group count.

    Two items share a new label if they share both old ones. The new labels are 0, 1, ... by first
    appearance.
    """
    bound = int(labels.max(initial=0)) + 1
    # Most items have the same pair of labels as the last item with their first label. Those keep
    # that label, and only the exceptions need sorting.
    last_other = empty_indices(bound)
    last_other[labels] = others
    exceptions = np.flatnonzero(last_other.take(labels) != others)
    pairs = others[exceptions].astype(np.int64) * bound + labels[exceptions]
    labels[exceptions] = bound + np.unique(pairs, return_inverse=True)[1]
    return renumber(labels, bound + len(exceptions))


@compilable
def gather[Array: Numbers](values: Array, indices: Indices) -> Array:
    """Return `values[indices]`, without the 64-bit copy of the indices that NumPy would make."""
    out = np.empty(len(indices), values.dtype)
    gather_into(values, indices, out)
    return out  # type: ignore[return-value]


@compilable
def label_groups(group: Indices, count: int, labels: Indices) -> Indices:
    """Return a label for each of `count` groups, all of whose items have the same label."""
    group_labels = empty_indices(count)
    _scatter(labels, group, group_labels)
    return group_labels


def find_roots(parent: Indices) -> Indices:
    """Return each item's root in any forest, by pointer jumping. A root is its own parent."""
    while not np.array_equal(parent, above := parent[parent]):
        parent = above
    return parent


def count_by(labels: Indices, label_count: int) -> Indices:
    """Return how often each label occurs."""
    counts = np.zeros(label_count, np.uint32)
    add_counts(labels, counts)
    return counts


@compilable
def sum_by(labels: Indices, label_count: int, values: Numbers) -> Numbers:
    """Return the sum of the values with each label."""
    sums = np.zeros(label_count, values.dtype)
    _sum_by(labels, values, sums)
    return sums


@kernel
def _group_by(labels: Indices, items: Indices, groups: Groups) -> None:
    counting_sort(labels, items, 0, 0, groups.offsets[1:], groups.members)


@inlined
def counting_sort(
    labels: Indices, items: Indices, lowest: Any, begin: Any, ends: Indices, members: Indices
) -> None:
    """Write items into `members` from `begin` on, sorted by their labels, which start at `lowest`.

    `ends` has a zero for each label, which becomes the position where that label's items end.
    """
    for item in items:
        ends[np.uint32(labels[item] - lowest)] += 1
    total = np.uint32(begin)
    for label in range(ends.size):
        ends[label], total = total, np.uint32(total + ends[label])
    for item in items:
        cursor = np.uint32(labels[item] - lowest)
        members[ends[cursor]] = item
        ends[cursor] += 1


@kernel
def _renumber(labels: Indices, new_label: Indices) -> int:
    for label in range(new_label.size):
        new_label[label] = NO_INDEX
    count = 0
    for position in range(labels.size):
        known = new_label[labels[position]]
        new = np.uint32(count) if known == NO_INDEX else known
        count += known == NO_INDEX
        new_label[labels[position]] = new
        labels[position] = new
    return count


@kernel
def gather_into(values: Numbers, indices: Indices, out: Numbers) -> None:
    """Write `values[indices]` into `out`, which may be `indices` itself."""
    for position in range(indices.size):
        out[position] = values[indices[position]]


@kernel
def _scatter(values: Indices, indices: Indices, out: Indices) -> None:
    for position in range(indices.size):
        out[indices[position]] = values[position]


@kernel
def add_counts(labels: Indices, counts: Indices) -> None:
    """Add the number of times that each label occurs to `counts`."""
    for label in labels:
        counts[label] += 1


@kernel
def _sum_by(labels: Indices, values: Numbers, sums: Numbers) -> None:
    for position in range(labels.size):
        sums[labels[position]] += values[position]


@inlined
def find_root(parent: Indices, item: Any) -> Any:
    """Return the root of an item's set in a union-find forest, with path halving."""
    item = np.uint32(item)
    while True:
        above = parent[item]
        grandparent = parent[above]
        if above == grandparent:
            return above
        parent[item], item = grandparent, grandparent


@inlined
def union(parent: Indices, root: Any, item: Any) -> Any:
    """Join the set of a root and the set of an item under the lower root, and return that root."""
    other = find_root(parent, item)
    parent[max(root, other)] = min(root, other)
    return min(root, other)


@inlined
def compress_paths(parent: Indices) -> None:
    """Point every item at its root, in a forest that `union` built.

    One pass is enough, because no parent there has a higher number than its child.
    """
    for item in range(parent.size):
        parent[item] = parent[parent[item]]


@kernel
def union_pairs(parent: Indices, first: Indices, second: Indices) -> None:
    """Join the sets of each pair of items, and then point every item at its root."""
    for pair in range(first.size):
        union(parent, find_root(parent, first[pair]), second[pair])
    compress_paths(parent)
