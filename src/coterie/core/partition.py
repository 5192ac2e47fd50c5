"""The result of a method that puts every node in one community."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from coterie.core.result import Result
from coterie.core.table import Table
from coterie.core.wording import counted
from coterie.runtime.arrays import Indices, Integers, Numbers, identity, read_only
from coterie.runtime.grouping import gather, group_by
from coterie.runtime.jit import compilable, kernel

if TYPE_CHECKING:
    import polars as pl

    from coterie.core.dendrogram import Dendrogram

# Modularities that are closer than this differ by rounding alone.
MODULARITY_TOLERANCE = 1e-13
_RADIX_BITS = 8
_RADIX = 2**_RADIX_BITS


def numbered_by_size(labels: Indices) -> Integers:
    """Number communities from largest to smallest, and those of one size by their first node."""
    return codes_by_size(labels).astype(np.int64)


def codes_by_size(labels: Indices) -> Indices:
    """Return `numbered_by_size` as uint32, for kernels."""
    ranks = np.zeros(label_bound(labels), np.uint32)
    rank_by_size(labels, ranks, ranking_scratch(labels))
    return gather(ranks, labels)


@compilable
def label_bound(labels: Indices) -> int:
    """Return the highest label plus 1."""
    # `max` takes microseconds to start, and `argmax` does not.
    return int(np.int64(labels[labels.argmax()])) + 1 if len(labels) else 0


@compilable
def ranking_scratch(labels: Indices) -> Indices:
    """Return the scratch array for `rank_by_size`, which touches little of it."""
    return np.empty(2 * len(labels) + _RADIX, np.uint32)


@kernel
def rank_by_size(labels: Indices, ranks: Indices, scratch: Indices) -> int:
    """Give each used label its place in `numbered_by_size`, and return the count of such labels.

    `ranks` starts as a zero for each label.
    """
    sizes, count, max_size = ranks, 0, np.uint32(0)
    for label in labels:
        scratch[count] = label
        count += sizes[label] == 0
        sizes[label] += 1
        max_size = max(max_size, sizes[label])

    # A radix sort is stable, so labels of one size stay in the order of their first nodes.
    order, spare, cursors = scratch[:count], scratch[count : 2 * count], scratch[-_RADIX:]
    shift = 0
    while max_size >> shift:
        cursors[:] = 0
        for label in order:
            cursors[(sizes[label] >> shift) % _RADIX] += 1
        start = 0
        for digit in range(min(int(max_size >> shift), _RADIX - 1), -1, -1):
            cursors[digit], start = start, start + cursors[digit]
        for label in order:
            digit = (sizes[label] >> shift) % _RADIX
            spare[cursors[digit]] = label
            cursors[digit] += 1
        order, spare, shift = spare, order, shift + _RADIX_BITS
    for rank in range(count):
        ranks[order[rank]] = rank
    return count


def unique_small_labels(labels: Numbers) -> tuple[Integers, Numbers]:
    """Return the distinct labels in ascending order, and each label's index among them.

    This is `np.unique(labels, return_inverse=True)` in linear time, for small integers from 0.
    """
    is_used = np.bincount(labels.astype(np.int64, copy=False)) > 0
    return np.flatnonzero(is_used), labels if is_used.all() else (is_used.cumsum() - 1)[labels]


class History(NamedTuple):
    """What `update` records beside the labels.

    Attributes:
        events: The changes since the previous result, as the columns of `Partition.events`.
        next_id: The first community id that no earlier result has used.
    """

    events: Table
    next_id: int


@dataclass(frozen=True, eq=False, repr=False)
class Partition(Result):
    """One community for each node.

    Iterating gives each community as a set of nodes, and `partition[c]` gives the one with id c.

    Attributes:
        nodes: The graph's nodes.
        method: The name of the method that found the communities.
        notes: What was decided while reading the graph, then the method's remarks.
        modularity: Q at resolution 1, whatever was optimised. NaN for a graph without edges.
        levels: Louvain's nested partitions, from the finest to this one. Otherwise empty.
        dendrogram: The hierarchy that this partition is a cut of, if the method builds one.
        converged: Whether label propagation reached an equilibrium. `None` for other methods.
        history: The events and the used ids, if this is a result of `update`.
        checksum: The graph's checksum, by which `update` recognises an unchanged graph.
    """

    _labels: Integers
    modularity: float
    levels: tuple["Partition", ...] = ()
    dendrogram: "Dendrogram | None" = None
    converged: bool | None = None
    history: History | None = None
    checksum: str | None = None

    @property
    def labels(self) -> Integers:
        """The id of each node's community. `labels[i]` belongs to `nodes[i]`."""
        return read_only(self._labels)

    @cached_property
    def _numbering(self) -> tuple[Integers, Integers]:
        # After `update`, ids may have gaps of any size, which rules out counting them in an array.
        if self._labels.max(initial=0) > 2 * len(self._labels):
            return np.unique(self._labels, return_inverse=True)
        return unique_small_labels(self._labels)

    @cached_property
    def _kernel_codes(self) -> Indices:
        """The `codes` as uint32, for kernels. The array is shared, so they must not write to it."""
        return self.codes.astype(np.uint32)

    @property
    def ids(self) -> Integers:
        """The communities' ids in ascending order, which `sizes` and iteration follow."""
        return read_only(self._numbering[0])

    @property
    def codes(self) -> Integers:
        """The index in `ids` of each node's community. If ids have no gaps, these are `labels`."""
        return read_only(self._numbering[1])

    @property
    def next_id(self) -> int:
        """The first id that neither this result nor those before it have used."""
        return self.history.next_id if self.history else int(self._labels.max(initial=-1)) + 1

    @property
    def events(self) -> "pl.DataFrame | None":
        """From `update`, the communities that were born, ended, split, merged or changed."""
        if self.history is None:
            return None
        import polars as pl

        types = {name: pl.String if name == "event" else pl.Int64 for name in self.history.events}
        return pl.DataFrame(self.history.events, schema=types)

    @cached_property
    def _sizes(self) -> Integers:
        return np.bincount(self.codes)

    def members(self) -> Numbers:
        """Return the positions of each community's nodes, one community after another."""
        return group_by(self._kernel_codes, len(self), identity(len(self.nodes))).members

    def memberships(self) -> tuple[Numbers, Integers]:
        """Return each node's position and its community."""
        return np.arange(len(self.nodes)), self.labels

    def with_origin(self, **origin: Any) -> Self:
        """Return a copy with a new `method`, `_params` or `notes`, also in its levels and tree.

        A partition without a tree also takes `converged`.
        """
        if self.levels or self.dendrogram is not None:
            levels = tuple(level.with_origin(**origin) for level in self.levels)
            dendrogram = self.dendrogram and replace(self.dendrogram, **origin)
            origin |= {"levels": levels, "dendrogram": dendrogram}
        return self._copy_with(origin)

    def __getitem__(self, community: int) -> set[Any]:
        members = self.nodes[self._labels == (self.ids[community] if community < 0 else community)]
        if not members:
            raise IndexError(f"no community has the id {community}")
        return set(members)

    def to_categorical(self) -> Any:
        """Return the labels as a pandas `Categorical` of text, as Scanpy's plots expect them."""
        import pandas as pd

        return pd.Categorical.from_codes(self.codes, list(map(str, self.ids.tolist())))

    def to_dict(self) -> dict[Hashable, int]:
        """Return each node's community by the node's name."""
        return dict(zip(self.nodes, self._labels.tolist(), strict=True))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Partition)
            and np.array_equal(self._labels, other._labels)
            # A result that another release saved may have rounded its modularity differently.
            and bool(np.isclose(self.modularity, other.modularity, 0, MODULARITY_TOLERANCE, True))
            and (self.nodes, self.method, self.params, self.levels)
            == (other.nodes, other.method, other.params, other.levels)
        )

    def __hash__(self) -> int:
        return hash(self._labels.tobytes())

    def __repr__(self) -> str:
        return (
            f"<Partition by {self.method}: {counted(len(self.nodes), 'node')} in "
            f"{counted(len(self), 'community', 'communities')}, Q = {self.modularity:.4f}, "
            f"{self._sizes_text()}>"
        )
