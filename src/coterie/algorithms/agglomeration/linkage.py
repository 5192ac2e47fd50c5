"""Hierarchical clustering of nodes by the similarity of their neighbours."""

from typing import Literal

import numpy as np

from coterie.algorithms.agglomeration.dendrogram import dendrogram_of
from coterie.algorithms.agglomeration.similarity import Measure, similarities
from coterie.core.adjacency import Adjacency, normalized_weights
from coterie.core.dendrogram import Dendrogram
from coterie.core.graph import Graph
from coterie.engine.aggregate import aggregate
from coterie.engine.merging.agglomerate import AVERAGE, COMPLETE, Merges, agglomerate
from coterie.engine.merging.gains import merges_by_gain
from coterie.engine.merging.groups import Rows
from coterie.engine.objectives.masses import finest_level
from coterie.runtime.arrays import Floats, empty_indices, identity
from coterie.runtime.grouping import renumber, union_pairs
from coterie.runtime.jit import kernel
from coterie.runtime.progress import ProgressCallback, report_nothing
from coterie.runtime.threads import Team
from coterie.runtime.tournament import ABSENT, best_priority, new_tournament, set_priority, winner

Linkage = Literal["average", "single", "complete"]


def linkage_dendrogram(
    team: Team,
    graph: Graph,
    links: Adjacency,
    measure: Measure,
    linkage: Linkage,
    report: ProgressCallback,
) -> Dendrogram:
    """Cluster the graph's nodes by the similarity of their rows in `links`.

    The heights of the dendrogram are distances.
    """
    report("Comparing neighbours", 0.0)
    rows, max_similarity = similarities(team, normalized_weights(links), measure)
    if linkage == "single":
        merges = _single_linkage(team, rows)
    else:
        rule = AVERAGE if linkage == "average" else COMPLETE
        merges = agglomerate(rows, rule, np.ones(graph.n_nodes), 1.0, report)
    del rows
    if len(merges.scores) < graph.n_nodes - 1:
        merges = _with_modularity_merges(team, graph, merges)
    # Only Euclidean distances depend on the scale of the weights, which were normalised above.
    unit = float(links.weights.max(initial=0)) if measure == "euclidean" else 1.0
    heights = (max_similarity - merges.scores) * unit
    return dendrogram_of(graph, merges.firsts, merges.seconds, heights, max_similarity * unit)


def _with_modularity_merges(team: Team, graph: Graph, merges: Merges) -> Merges:
    """Append merges of the groups whose similarity is zero, in the order of best modularity gain.

    Such groups are all tied, so the linkage rule allows any order.
    """
    group = identity(graph.n_nodes)
    union_pairs(group, merges.firsts, merges.seconds)
    count = renumber(group, graph.n_nodes)
    representative = empty_indices(count)
    representative[group] = identity(graph.n_nodes)
    finest = finest_level(graph, "modularity")
    level = aggregate(team, finest, group, count)
    extra = merges_by_gain(level, 1.0, report_nothing)
    return Merges(
        np.append(merges.firsts, representative[extra.firsts]),
        np.append(merges.seconds, representative[extra.seconds]),
        np.append(merges.scores, np.zeros_like(extra.scores)),
    )


def _single_linkage(team: Team, rows: Rows) -> Merges:
    """Return the edges of a maximum spanning forest, most similar first, as merges."""
    node_count = len(rows.start)
    forest = Merges(identity(node_count), identity(node_count), np.zeros(node_count))
    best_similarity, frontier = np.zeros(node_count), new_tournament(node_count)
    team.call(
        len(rows.neighbours), _maximum_spanning_forest, rows, forest, best_similarity, frontier
    )
    order = np.argsort(-forest.scores, kind="stable")[: np.count_nonzero(forest.scores)]
    return Merges(forest.firsts[order], forest.seconds[order], forest.scores[order])


@kernel
def _maximum_spanning_forest(
    rows: Rows, forest: Merges, best_similarity: Floats, frontier: Floats
) -> None:
    """Run Prim's algorithm, and record each node's parent and the similarity to that parent.

    `best_similarity` holds each node's strongest link to the forest. It becomes infinite when the
    node joins the forest, so that no later link replaces the parent.
    """
    for root in range(best_similarity.size):
        if not best_similarity[root]:
            set_priority(frontier, root, 0.0)
        while best_priority(frontier) > ABSENT:
            node = winner(frontier)
            set_priority(frontier, node, ABSENT)
            forest.scores[node], best_similarity[node] = best_similarity[node], np.inf
            for entry in range(rows.start[node], rows.stop[node]):
                other, similarity = rows.neighbours[entry], rows.values[entry]
                if similarity > best_similarity[other]:
                    best_similarity[other], forest.seconds[other] = similarity, node
                    set_priority(frontier, other, similarity)
