"""The result of a method that puts every node in one community."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from coterie.core.errors import counted, listed
from coterie.core.nodes import Nodes
from coterie.runtime.arrays import Indices, Integers, read_only
from coterie.runtime.grouping import renumber

if TYPE_CHECKING:
    import polars as pl


def numbered_by_size(labels: Indices) -> Integers:
    """Number communities from largest to smallest, and those of one size by their first node."""
    labels = labels.copy()
    count = renumber(labels, int(labels.max(initial=0)) + 1)
    rank = np.empty(count, np.int64)
    rank[np.argsort(-np.bincount(labels), kind="stable")] = np.arange(count)
    return rank.take(labels)


@dataclass(frozen=True, eq=False, repr=False)
class Partition:
    """Communities, as immutable data. Iterating gives each community as a set of nodes.

    Attributes:
        nodes: The graph's nodes. `labels[i]` belongs to `nodes[i]`.
        modularity: Q at resolution 1, whatever was optimised. NaN without edges.
        method: The method's name.
        levels: Louvain's nested partitions, from the finest to this one. Otherwise empty.
    """

    nodes: Nodes
    _labels: Integers
    modularity: float
    method: str = ""
    _params: Mapping[str, Any] = field(default_factory=dict)
    levels: tuple["Partition", ...] = ()

    @property
    def labels(self) -> Integers:
        """Each node's community, numbered from 0."""
        return read_only(self._labels)

    @property
    def params(self) -> dict[str, Any]:
        """The options with which `detect(graph, method, **params)` repeats this result."""
        return dict(self._params)

    @property
    def sizes(self) -> Integers:
        """The number of nodes in each community."""
        return read_only(self._sizes)

    @cached_property
    def _sizes(self) -> Integers:
        return np.bincount(self._labels)

    def __len__(self) -> int:
        return len(self._sizes)

    def __iter__(self) -> Iterator[set[Any]]:
        members = self.nodes[np.argsort(self._labels, kind="stable")]
        bounds = pairwise([0, *np.cumsum(self._sizes).tolist()])
        return (set(members[start:stop]) for start, stop in bounds)

    def __getitem__(self, community: int) -> set[Any]:
        return set(self.nodes[self._labels == range(len(self))[community]])

    def to_dict(self) -> dict[Hashable, int]:
        """Return each node's community by the node's name."""
        return dict(zip(self.nodes, self._labels.tolist(), strict=True))

    def to_frame(self) -> "pl.DataFrame":
        """Return a Polars data frame with the columns `node` and `community`."""
        import polars as pl

        names: Any = np.asarray(self.nodes)
        dtype = None
        if names.dtype == object:
            names = names.tolist()
            dtype = None if set(map(type, names)) in ({str}, {int}, {float}) else pl.Object
        return pl.DataFrame(
            {"node": pl.Series(names, dtype=dtype), "community": self._labels.copy()}
        )

    def save(self, path: str | PathLike[str], *, graph: Any = None) -> None:
        """Write the result, whole or not at all, in the format that the extension names.

        GraphML and GEXF hold the `graph` too, with a `community` attribute.
        """
        from coterie.io.results import save

        save(self, [path], graph)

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
