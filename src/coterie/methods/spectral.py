"""Regularised spectral clustering."""

import numpy as np

from coterie.core.graph import Graph
from coterie.core.partition import Partition
from coterie.measures.modularity import scored_partition
from coterie.methods.effort import takes_seconds
from coterie.methods.registry import method, sums_directions
from coterie.runtime.arrays import Indices
from coterie.runtime.grouping import sum_by
from coterie.runtime.progress import Progress, reporter
from coterie.runtime.random import Seed, random_streams
from coterie.runtime.threads import Team
from coterie.structure.connectivity import component_labels, packed
from coterie.vectors.embedding import Embedding, spectral_embedding
from coterie.vectors.kmeans import kmeans_labels

# Without k, each of these ranges is searched if the best so far lies near the end of the last.
_RANGES = ((2, 3, 4, 6, 8, 10, 12), (15, 19, 24, 30, 38), (48, 60, 78, 102))
_MOST_ENTRIES = 10_000_000
# A component that holds no more than one eigenvector is not divided.
_ONE_VECTOR = 1.01


@method
@takes_seconds(
    lambda size: (
        5e-3 + 5e-6 * size.nodes + 5e-7 * size.edges
        if size.options.get("k")
        else 2e-2 + 1e-4 * size.nodes
    )
)
@sums_directions
def spectral(
    graph: Graph,
    *,
    k: int | None = None,
    regularization: float | None = None,
    seed: Seed = 0,
    threads: int | None = None,
    progress: Progress = False,
) -> Partition:
    """Cluster the nodes by k-means on the top k eigenvectors of the normalised adjacency matrix.

    Each node's row is scaled to length 1 (Ng, Jordan and Weiss, 2002). Every strength is first
    raised a little (Qin and Rohe, 2013), or the eigenvectors would only find dangling trees.

    >>> import coterie as co
    >>> co.spectral(co.datasets.karate(), k=2).sizes.tolist()
    [18, 16]

    Args:
        graph: The graph.
        k: The number of communities. By default, the one with the best modularity.
        regularization: The share of the mean strength that is added to each; 0 is the plain method.
            By default 0.5, and less on graphs with long paths, such as maps and meshes.
        seed: The same seed gives the same result.
        threads: How many to use, by default one for each core. It never changes the result.
        progress: Whether to draw a bar, or a function to call with the stage and its share done.
    """
    component, stream = component_labels(graph.links), next(random_streams(seed))
    with Team(threads) as team, reporter(progress) as report:

        def embedded(count: int) -> Embedding:
            report("Finding eigenvectors", 0.0)
            return spectral_embedding(team, graph, component, count, regularization, stream, report)

        def clustered(embedding: Embedding, count: int) -> Partition:
            report(f"Trying {count} clusters", 0.9)
            labels = _labels(team, graph, component, embedding, count, stream, bool(k))
            return scored_partition(team, graph, labels)

        if k:
            return clustered(embedded(k), k)
        tried = {1: scored_partition(team, graph, component)}

        def best() -> int:
            return max(sorted(tried), key=lambda count: round(tried[count].modularity, 12))

        for counts in _RANGES if len(graph.links.neighbours) else ():
            is_first = len(tried) == 1
            if not is_first and (
                best() < 0.75 * max(tried) or counts[-1] * graph.n_nodes > _MOST_ENTRIES
            ):
                break
            embedding = embedded(counts[-1])
            tried |= {count: clustered(embedding, count) for count in counts}
        while between := _halfway_to_neighbours(sorted(tried), best()):
            tried |= {count: clustered(embedding, count) for count in between}
        return tried[best()]


def _halfway_to_neighbours(tried: list[int], best: int) -> set[int]:
    place = tried.index(best)
    return {(best + other) // 2 for other in tried[max(place - 1, 0) : place + 2]} - set(tried)


def _labels(
    team: Team,
    graph: Graph,
    component: Indices,
    embedding: Embedding,
    k: int,
    stream: int,
    is_exact: bool,
) -> Indices:
    """Cluster the components that the first k vectors divide. The others stay whole."""
    nodes, vectors = embedding.nodes, embedding.vectors[:, :k]
    component_count = int(component.max()) + 1
    squares = np.einsum("ij,ij->i", vectors, vectors)
    shares = np.bincount(component[nodes], squares, component_count)
    is_divided = shares > _ONE_VECTOR
    if is_exact and np.count_nonzero(~is_divided) + np.count_nonzero(is_divided[component]) < k:
        is_divided = shares > 0
    whole, is_row = np.flatnonzero(~is_divided), is_divided[component[nodes]]
    cluster_count = max(round(shares[is_divided].sum()), (k - len(whole)) * is_exact)
    labels: Indices = component + np.uint32(k)
    if cluster_count:
        lengths = np.sqrt(np.maximum(squares[is_row], 1e-30))
        rows = vectors[is_row] / lengths[:, None]
        labels[nodes[is_row]] = kmeans_labels(team, rows, cluster_count, stream)
    if is_exact:
        weights = sum_by(labels, k + component_count, graph.strengths)
        bins = np.arange(k + component_count, dtype=np.uint32)
        bins[k + whole] = packed(weights[k + whole], weights[:k])
        return bins.take(labels)
    # No community gains by spanning components.
    if np.count_nonzero(is_divided) > 1:
        labels = np.unique(
            labels.astype(np.int64) * component_count + component, return_inverse=True
        )[1].astype(np.uint32)
    return labels
