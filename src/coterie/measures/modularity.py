"""Modularity: the weight inside communities, less what chance would put there."""

import math

import numpy as np

from coterie.core.adjacency import Adjacency, weight_of
from coterie.core.graph import Graph
from coterie.core.options import checked_option
from coterie.io.convert import GraphLike, as_graph
from coterie.io.labels import PartitionLike, as_labels
from coterie.runtime.arrays import Floats, Indices, Integers
from coterie.runtime.grouping import sum_by
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import kernel
from coterie.runtime.threads import Team, claim_range

_EDGES_AHEAD = 48


def modularity(
    graph: GraphLike,
    partition: PartitionLike,
    *,
    resolution: float = 1.0,
    threads: int | None = None,
) -> float:
    """Return the modularity Q of a partition, or NaN for a graph without edges.

    Q is the sum over communities of `inside / m - resolution * (strength / 2m)**2`, where m is the
    total weight (Newman and Girvan, 2004). With directions, the second term is
    `resolution * out_strength * in_strength / m**2` (Leicht and Newman, 2008).

    >>> modularity([(0, 1), (2, 3)], [{0, 1}, {2, 3}])
    0.5
    """
    resolution = checked_option("resolution", resolution)
    graph = as_graph(graph)
    with Team(checked_option("threads", threads)) as team:
        return modularity_of_labels(team, graph, as_labels(graph, partition), resolution)


def modularity_of_labels(team: Team, graph: Graph, labels: Indices, resolution: float = 1) -> float:
    """Return the modularity of labels that are known to fit the graph."""
    inside = inner_strengths(team, graph, labels).sum() / 2 + graph.loops.sum()
    return modularity_with_inside(graph, labels, inside, resolution)


def modularity_with_inside(
    graph: Graph, labels: Indices, inside: float, resolution: float = 1
) -> float:
    """Return the modularity of labels that put this much weight inside communities."""
    total = graph.total_weight
    if not total:
        return math.nan
    label_count = int(labels.max()) + 1
    both_ways = sum_by(labels, label_count, graph.strengths) / total
    leaving = (
        sum_by(labels, label_count, graph.out_strengths) / total
        if graph.directed
        else both_ways / 2
    )
    return float(inside / total - resolution * (leaving * (both_ways - leaving)).sum())


def inner_strengths(team: Team, graph: Graph, labels: Indices) -> Floats:
    """Return the weight between each node and the other members of its community."""
    inner = np.empty(graph.n_nodes)
    team.run(len(graph.links.neighbours), _inner_strengths, graph.links, labels, inner)
    return inner


@kernel
def _inner_strengths(
    counters: Integers, _worker: int, links: Adjacency, labels: Indices, inner: Floats
) -> None:
    while True:
        first, last = claim_range(counters, labels.size)
        if first == last:
            return
        for node in range(first, last):
            weight, label = 0.0, labels[node]
            for edge in range(links.offsets[node], links.offsets[node + 1]):
                if edge + _EDGES_AHEAD < links.neighbours.size:
                    prefetch(labels, links.neighbours[edge + _EDGES_AHEAD])
                is_inside = labels[links.neighbours[edge]] == label
                weight += weight_of(links, edge) * np.float64(is_inside)
            inner[node] = weight
