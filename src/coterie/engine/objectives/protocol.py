"""What the engine asks of an objective.

An objective is two named tuples with methods (see `with_methods` in `runtime.jit`): the `Objective`
holds its parameters, and its `Totals` hold what it keeps for each community while nodes move. The
kernels are compiled for each class of totals, so no objective pays for another.

Aggregation needs no method. It sums the nodes' masses and the edges' weights, so an objective must
put into the masses whatever it needs to know of a group of nodes.
"""

from typing import Any, Protocol

from coterie.engine.level import Level
from coterie.runtime.arrays import Indices


class Totals(Protocol):
    """An objective's state for a partition of one level. Its methods are `inlined`.

    A move is judged in two halves. `departure` takes the node out of its community, once, and
    `gain` tries each community that the node could join. A `weight` is always the node's total
    edge weight to the other nodes of the community in question.

    The four methods that judge a move get scalars or SIMD vectors, so they must be formulas of the
    operations in `runtime.simd_generic`, without branches on their arguments.
    """

    def is_costly(self) -> bool:
        """Return whether a gain costs so much that it pays to copy candidates into vectors."""

    def prefetch(self, label: Any) -> None:
        """Start loading what is kept for a community."""

    def prefetch_to_write(self, label: Any) -> None:
        """Start taking what is kept for a community from the other cores."""

    def departure(self, node: Any, mass: Any, current: Any, weight: Any) -> Any:
        """Return the terms that all moves of this node out of its community have in common."""

    def gain(self, departure: Any, target: Any, weight: Any) -> Any:
        """Return how much the objective improves if the node joins another community."""

    def gain_alone(self, departure: Any) -> Any:
        """Return how much the objective improves if the node starts a new community."""

    def noise(self, departure: Any, weight: Any) -> Any:
        """Return the largest gain that could be a rounding error."""

    def apply(self, departure: Any, current: Any, target: Any, weight: float) -> None:
        """Update the totals for a move."""


class Objective(Protocol):
    """A function of a partition that the engine improves."""

    def totals(self, team: Any, level: Level, community: Indices, label_count: int) -> Totals:
        """Return the totals of these communities, with room for labels below `label_count`."""
