"""What partitions and covers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from coterie.core.nodes import Nodes
from coterie.core.notebook import summary_html
from coterie.core.table import Table, as_frame, node_columns
from coterie.core.wording import listed
from coterie.runtime.arrays import Integers, Numbers, read_only

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Result(ABC):
    """Communities, as immutable data. Iterating gives each community as a set of nodes.

    Attributes:
        nodes: The graph's nodes.
        method: The name of the method that found the communities.
        notes: What was decided while reading the graph, then the method's remarks.
    """

    nodes: Nodes
    method: str = field(default="", kw_only=True)
    _params: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    # The writers import this module, so it cannot import them. `coterie.saving` sets this hook.
    _save: ClassVar[Callable[..., None]]

    @property
    def params(self) -> dict[str, Any]:
        """The options with which `detect(graph, method, **params)` repeats this result."""
        return dict(self._params)

    @property
    def ids(self) -> Integers:
        """The communities' ids, in the order of `sizes`."""
        return np.arange(len(self))

    @property
    def sizes(self) -> Integers:
        """The number of nodes in each community."""
        return read_only(self._sizes)

    @property
    @abstractmethod
    def _sizes(self) -> Integers: ...

    @abstractmethod
    def members(self) -> Numbers:
        """Return the positions of each community's nodes, one community after another."""

    @abstractmethod
    def memberships(self) -> tuple[Numbers, Integers]:
        """Return the node's position and the community of each membership, sorted by node."""

    @abstractmethod
    def to_dict(self) -> Mapping[Hashable, Any]:
        """Return where each node belongs, by the node's name."""

    def largest(self, count: int) -> list[tuple[int, Numbers]]:
        """Return the id and the members' positions of this many communities, largest first."""
        members, stops = self.members(), self._sizes.cumsum()
        return [
            (int(self.ids[index]), members[stops[index] - self._sizes[index] : stops[index]])
            for index in np.argsort(-self._sizes, kind="stable")[:count]
        ]

    def with_origin(self, **origin: Any) -> Self:
        """Return a copy with a new `method`, `_params`, `notes` or `levels`."""
        return self._copy_with(origin)

    def _copy_with(self, fields: dict[str, Any]) -> Self:
        """Return a copy with other values for fields on which no cached property depends.

        `dataclasses.replace` would take as long as a whole search of a small graph.
        """
        if not fields.keys() <= self.__dataclass_fields__.keys():
            raise TypeError(f"{type(self).__name__} lacks one of the fields {listed(fields)}.")
        copy = object.__new__(type(self))
        object.__setattr__(copy, "__dict__", self.__dict__ | fields)
        return copy

    def __len__(self) -> int:
        return len(self._sizes)

    def __iter__(self) -> Iterator[set[Any]]:
        members = self.nodes[self.members()]
        bounds = pairwise([0, *np.cumsum(self._sizes).tolist()])
        return (set(members[start:stop]) for start, stop in bounds)

    def _sizes_text(self) -> str:
        """Return the end of the repr, which lists the first few sizes."""
        return f"sizes [{listed(self._sizes[:9].tolist(), max_count=8)}]"

    def _repr_html_(self) -> str:
        return summary_html(self, repr(self)[1:].rpartition(", sizes")[0])

    def to_table(self) -> Table:
        """Return the columns `node` and `community`, with a row for each membership."""
        positions, communities = self.memberships()
        return node_columns(self.nodes.take(positions)) | {"community": communities}

    def to_frame(self) -> "pl.DataFrame":
        """Return a Polars data frame with the columns `node` and `community`.

        Where the modes of a two-mode graph share ids, `column` says which one each id is from.
        """
        return as_frame(self.to_table())

    def save(
        self,
        path: str | PathLike[str],
        *,
        graph: Any = None,
        columns: Mapping[str, Any] | None = None,
    ) -> None:
        """Write the result atomically, in the format that the extension names.

        Args:
            path: The file to write.
            graph: The graph of this result. GraphML and GEXF files store it, and with it an Excel
                file gains the tables of `describe`.
            columns: Further columns by name. Each has a number for each node, either in the order
                of the nodes or by the node's name.
        """
        Result._save(self, path, graph, {} if columns is None else columns)
