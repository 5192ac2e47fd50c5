"""The steps of a search that read edges, as a protocol and as its form for one machine."""

from typing import Any, NamedTuple, Protocol

from coterie.engine.aggregate import aggregate
from coterie.engine.level import Level, only_rows
from coterie.engine.move import StoppingRule, form_groups, move_nodes
from coterie.engine.order import Order, visiting_order
from coterie.engine.split import connected_parts
from coterie.runtime.arrays import Flags, Indices, empty_indices
from coterie.runtime.jit import with_methods


class Steps(Protocol):
    """Everything that a search does with edges. `distributed` implements it for a cluster.

    Each implementation chooses its own type of level. A search reads only a level's `mass`, and
    otherwise passes it back to these methods.
    """

    def order(self, level: Any, stream: int) -> Order:
        """Return a random order in which to visit the level's nodes, with low degrees first."""

    def move(
        self,
        level: Any,
        order: Order,
        objective: Any,
        stop: StoppingRule,
        community: Indices,
        count: int,
        on_boundary: Flags,
    ) -> float:
        """Move nodes to their best communities, in place, and return the objective's gain.

        The communities are numbered below `count`. Sweeps follow `order` until `stop` ends them.
        They start from the nodes flagged in `on_boundary`, and afterwards those flags cover every
        node with a neighbour in another community. The new labels are below twice the node count,
        and may have gaps.
        """

    def group(self, level: Any, order: Order, objective: Any, sweeps: int) -> Indices:
        """Return the groups that a few sweeps form from singletons, labelled as by `move`."""

    def refine(self, level: Any, order: Order, objective: Any, community: Indices) -> Indices:
        """Split the communities into connected groups, and return each node's group.

        Every node starts alone. In the given order, each one that is still alone joins the group in
        its community that gains most. A group's label is the number of one of its nodes.
        """

    def aggregate(self, level: Any, group: Indices, count: int, only: Flags | None) -> Any:
        """Return the coarser level with a node for each group, numbered 0 to `count` - 1.

        Masses are summed within each group, and edge weights between each two groups. If `only` is
        given, just the rows of the flagged nodes contribute edges.
        """

    def parts(self, level: Any, community: Indices) -> Indices:
        """Return for each node a node that stands for its connected part of its community."""


@with_methods
class LocalSteps(NamedTuple):
    """The `Steps` on this machine, run by a `Team` or, in compiled code, by `OneThread`."""

    team: Any

    def order(self, level: Level, stream: int) -> Order:
        return visiting_order(self.team, level, stream)

    def move(
        self,
        level: Level,
        order: Order,
        objective: Any,
        stop: StoppingRule,
        community: Indices,
        count: int,
        on_boundary: Flags,
    ) -> float:
        return move_nodes(self.team, level, order, objective, stop, community, count, on_boundary)

    def group(self, level: Level, order: Order, objective: Any, sweeps: int) -> Indices:
        return form_groups(self.team, level, order, objective, sweeps, empty_indices(0))

    def refine(self, level: Level, order: Order, objective: Any, community: Indices) -> Indices:
        return form_groups(self.team, level, order, objective, 1, community)

    def aggregate(self, level: Level, group: Indices, count: int, only: Flags | None) -> Level:
        return aggregate(self.team, level if only is None else only_rows(level, only), group, count)

    def parts(self, level: Level, community: Indices) -> Indices:
        return connected_parts(self.team, level, community)
