"""A graph whose edges stay on the workers."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from coterie.core.graph import Graph
from coterie.distributed.shards import Shards
from coterie.runtime.arrays import Floats


class Facts(NamedTuple):
    """The sums of each node's links and arcs, and what is true of all."""

    linked: Floats
    leaving: Floats | None
    pair_count: int
    is_weighted: bool


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShardedGraph(Graph):
    """All that a `Graph` knows by node. It has `shards` in place of `links` and `arcs`."""

    shards: Shards
    facts: Facts

    @property
    def directed(self) -> bool:
        """Whether edges have a direction."""
        return self.facts.leaving is not None

    @property
    def weighted(self) -> bool:
        """Whether any edge weighs other than 1."""
        return self.facts.is_weighted or bool((self.loops[self.loops != 0] != 1).any())

    @cached_property
    def signed(self) -> bool:
        """A cluster refuses negative weights."""
        return False

    @property
    def n_edges(self) -> int:
        """The number of distinct edges or arcs, self-loops included."""
        return self.facts.pair_count + int(np.count_nonzero(self.loops))

    @cached_property
    def strengths(self) -> Floats:
        """The weight at each node, in and out."""
        return self.facts.linked + 2 * self.loops

    @cached_property
    def out_strengths(self) -> Floats:
        """The weight that leaves each node."""
        leaving = self.facts.leaving
        return self.strengths / 2 if leaving is None else leaving + self.loops
