"""Shards of an adjacency structure, and the computations that take one pass over all of them.

A shard holds the rows of a range of nodes, and each edge appears in the rows of both its ends.
Workers sum only within a row, so no result depends on where the ranges end.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from coterie.core.adjacency import Adjacency
from coterie.distributed.cluster import Cluster, Future
from coterie.engine.objectives.modularity import weight_to_lower
from coterie.runtime.arrays import Floats, Indices, Integers, Numbers, identity
from coterie.runtime.grouping import find_root, union, union_pairs
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import kernel

# How many edges ahead to prefetch a neighbour's data, which hides cache misses.
_PREFETCH_DISTANCE = 16


class Shard(NamedTuple):
    """The rows of consecutive nodes, from node `first` on. Neighbours have global numbers."""

    first: int
    rows: Adjacency

    @property
    def nodes(self) -> slice:
        """The nodes whose rows these are."""
        return slice(self.first, self.first + len(self.rows.offsets) - 1)

    def as_full_adjacency(self, node_count: int) -> Adjacency:
        """Return rows that kernels can index by global node, with no edges for other nodes."""
        # The operating system allocates zeroed pages only when they are touched, so this is cheap.
        offsets = np.zeros(node_count + 1, np.uint32)
        offsets[self.first : self.nodes.stop + 1] = self.rows.offsets
        return self.rows._replace(offsets=offsets)


@dataclass(frozen=True)
class Shards:
    """All the shards of a graph or level. Shard s has the nodes `cuts[s]:cuts[s + 1]`."""

    futures: list[Future]
    cuts: Integers
    degrees: Indices

    @property
    def work(self) -> int:
        """The number of edge ends."""
        return int(self.degrees.sum(dtype=np.int64))

    def sliced(self, values: Numbers) -> list[Numbers]:
        """Return each shard's part of a per-node array."""
        return [values[start:stop] for start, stop in pairwise(self.cuts)]


class ShardedLevel(NamedTuple):
    """A level of the search whose edges are on the cluster.

    Attributes:
        shards: The edges.
        mass: Each node's mass, on the client.
        remote_mass: The same array on the cluster, for the moves and the refinement.
        is_small: Whether the level is one shard, on which a worker takes the engine's local steps.
    """

    shards: Shards
    mass: Numbers
    remote_mass: Future
    is_small: bool

    @property
    def work(self) -> int:
        """The number of edge ends."""
        return self.shards.work


def slice_shard(rows: Adjacency, first: int, last: int) -> Shard:
    """Return the shard of the nodes `first:last`. All other rows must be empty."""
    if not len(rows.neighbours):  # kernels may read the first weight
        rows = rows._replace(weights=np.ones(1, rows.weights.dtype), weight_step=0)
    return Shard(first, rows._replace(offsets=rows.offsets[first : last + 1].copy()))


def balanced_cuts(work: Numbers, count: int) -> Integers:
    """Return the bounds of up to `count` ranges with about the same work."""
    total = np.cumsum(work, dtype=np.float64)
    inner = np.searchsorted(total, total[-1:].sum() * np.arange(1, count) / count) + 1
    return np.array([0, *np.unique(inner[inner < len(work)]), len(work)], np.int64)


def stack_rows(parts: list[Adjacency]) -> Adjacency:
    """Return the rows of all parts, one after another."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.neighbours) for part in parts)]).tolist()
    offsets = [part.offsets[1:] + start for part, start in zip(parts, starts, strict=False)]
    is_weighted = any(part.weight_step and len(part.neighbours) for part in parts)
    weights = [np.broadcast_to(part.weights, part.neighbours.shape) for part in parts]
    return Adjacency(
        np.concatenate([np.zeros(1, np.uint32), *offsets]),
        np.concatenate([part.neighbours for part in parts]),
        np.concatenate(weights) if is_weighted else np.ones(1, weights[0].dtype),
        int(is_weighted),
    )


def on_one_worker(cluster: Cluster, shards: Shards) -> Shards:
    """Return the same rows as one shard."""
    if len(shards.futures) == 1:
        return shards
    return Shards(
        [cluster.submit(0, _joined, shards.futures)], shards.cuts[[0, -1]], shards.degrees
    )


def _joined(shards: list[Shard]) -> Shard:
    return Shard(0, stack_rows([shard.rows for shard in shards]))


def internal_weight(cluster: Cluster, shards: Shards, labels: Indices) -> float:
    """Return the total weight of the edges inside communities. The rows must be sorted."""
    sent = [cluster.put(labels)] * len(shards.futures)
    return float(
        np.concatenate(cluster.results(cluster.map(_internal_weights, shards.futures, sent))).sum()
    )


def _internal_weights(shard: Shard, labels: Indices) -> Floats:
    weights = np.empty(len(shard.rows.offsets) - 1)
    _sum_internal_weights(shard.as_full_adjacency(len(labels)), shard.first, labels, weights)
    return weights


@kernel
def _sum_internal_weights(links: Adjacency, first: int, labels: Indices, weights: Floats) -> None:
    for row in range(weights.size):
        weights[row] = weight_to_lower(links, labels, first + row)


def component_roots(cluster: Cluster, shards: Shards, labels: Indices) -> Indices:
    """Return for each node the lowest node that it reaches by edges inside its community.

    The engine's `connected_parts` builds one forest in shared memory. Here each shard builds a
    forest from its own edges, and the client joins them.
    """
    root, sent = identity(len(labels)), [cluster.put(labels)] * len(shards.futures)
    for nodes, roots in cluster.each_result(cluster.map(_spanning_forest, shards.futures, sent)):
        union_pairs(root, nodes, roots)
    return root


def _spanning_forest(shard: Shard, labels: Indices) -> tuple[Indices, Indices]:
    """Return (node, parent) pairs that connect the same nodes as the shard's internal edges."""
    nodes, parent = identity(len(labels)), identity(len(labels))
    _union_internal_edges(shard.rows, shard.first, labels, parent)
    is_joined = parent != nodes
    return nodes[is_joined], parent[is_joined]


@kernel
def _union_internal_edges(rows: Adjacency, first: int, labels: Indices, parent: Indices) -> None:
    for row in range(rows.offsets.size - 1):
        node = np.uint32(first + row)
        root = find_root(parent, node)
        for edge in range(rows.offsets[row], rows.offsets[row + 1]):
            upcoming = rows.neighbours[min(edge + _PREFETCH_DISTANCE, rows.neighbours.size - 1)]
            prefetch(labels, upcoming)
            prefetch(parent, upcoming)
            neighbour = rows.neighbours[edge]
            # Only one end handles each edge. Parity decides whether that is the lower or the higher
            # end, which spreads the work evenly over the shards.
            is_handled_here = (neighbour < node) == ((neighbour ^ node) & 1)
            if is_handled_here and labels[neighbour] == labels[node]:
                root = union(parent, root, neighbour)
