"""The result of a method that puts every node in one community."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from coterie.core.errors import counted, listed
from coterie.core.result import Result
from coterie.runtime.arrays import Indices, Integers, Numbers, identity, read_only
from coterie.runtime.grouping import group_by, highest_first, renumber

if TYPE_CHECKING:
    from coterie.core.dendrogram import Dendrogram


def numbered_by_size(labels: Indices) -> Integers:
    """Number communities from largest to smallest, and those of one size by their first node."""
    labels = labels.copy()
    count = renumber(labels, int(labels.max(initial=0)) + 1)
    rank = np.empty(count, np.int64)
    rank[highest_first(np.bincount(labels), identity(count))] = np.arange(count)
    return rank.take(labels)


@dataclass(frozen=True, eq=False, repr=False)
class Partition(Result):
    """One community for each node. Iterating gives each community as a set of nodes.

    Attributes:
        modularity: Q at resolution 1, whatever was optimised. NaN without edges.
        levels: Louvain's nested partitions, from the finest to this one. Otherwise empty.
        dendrogram: The hierarchy that this is a cut of, if the method builds one.
        converged: Whether label propagation reached an equilibrium. `None` for other methods.
    """

    _labels: Integers
    modularity: float
    levels: tuple["Partition", ...] = ()
    dendrogram: "Dendrogram | None" = None
    converged: bool | None = None

    @property
    def labels(self) -> Integers:
        """Each node's community, numbered from 0. `labels[i]` belongs to `nodes[i]`."""
        return read_only(self._labels)

    @cached_property
    def _sizes(self) -> Integers:
        return np.bincount(self._labels)

    def members(self) -> Numbers:
        """Return the positions of each community's nodes, one community after another."""
        return group_by(
            self._labels.astype(np.uint32), len(self), identity(len(self.nodes))
        ).members

    def memberships(self) -> tuple[Numbers, Integers]:
        """Return each node's position and its community."""
        return np.arange(len(self.nodes)), self.labels

    def stamped(self, **origin: Any) -> Self:
        """Return a copy with another `method`, `_params` or `notes`, in all its parts."""
        levels = tuple(level.stamped(**origin) for level in self.levels)
        dendrogram = self.dendrogram and replace(self.dendrogram, **origin)
        return replace(self, levels=levels, dendrogram=dendrogram, **origin)

    def __getitem__(self, community: int) -> set[Any]:
        return set(self.nodes[self._labels == range(len(self))[community]])

    def to_dict(self) -> dict[Hashable, int]:
        """Return each node's community by the node's name."""
        return dict(zip(self.nodes, self._labels.tolist(), strict=True))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Partition)
            and np.array_equal(self._labels, other._labels)
            and np.array_equal(self.modularity, other.modularity, equal_nan=True)
            and (self.nodes, self.method, self.params, self.levels)
            == (other.nodes, other.method, other.params, other.levels)
        )

    def __hash__(self) -> int:
        return hash(self._labels.tobytes())

    def __repr__(self) -> str:
        return (
            f"<Partition by {self.method}: {counted(len(self), 'community', 'communities')} of "
            f"{counted(len(self.nodes), 'node')}, Q = {self.modularity:.4f}, "
            f"sizes [{listed(self._sizes[:9].tolist(), most=8)}]>"
        )
